/* What efollow's options have said. All text is borrowed. */
#ifndef ETIDE_FOLLOW_CONFIG_H
#define ETIDE_FOLLOW_CONFIG_H

#include "input/settings.h"
#include "value/time/duration.h"

/* Within the folder of --state, and within that. */
#define FOLLOW_FOLDER "efollow/"
#define FOLLOW_STATE_FILE "job.state"

/* In the order of the choices of --start. */
enum start_choice {
    START_UNSAID,
    START_BEGINNING,
    START_END
};

struct follow_config {
    const char *state, *command;
    struct text_list sources, with;
    const struct settings *settings; /* How files are read. */

    struct duration every, heartbeat;
    uint64_t max_batch;
    const char *time_field;
    int start; /* enum start_choice */
    bool once, flush;
    bool accepts_loss; /* Records that are gone from the source get a warning, not an error. */

    bool lines;       /* Each line of a file is a record, and none is a header. */
    bool whole_files; /* A file is finished when it appears, so its last line needs no end. */
    bool rereads;     /* A file that has been edited is a new one. */

    bool status, show;
    uint64_t skip;

    struct text_list kafka_settings; /* Each is NAME=VALUE. */
    const char *kafka_file;          /* It has more of them, one on a line. */
    const char *schema_registry;

    const char *slot;
    struct text_list tables;

    struct text_list keys; /* Of a table: a delete and an insert of one key are an update. */
};

#endif
