/* What lineage.c notes down during a run, for lineage_event.c. Sets of names are jansson objects.
 */
#ifndef ETIDE_STREAM_LINEAGE_NOTES_H
#define ETIDE_STREAM_LINEAGE_NOTES_H

#include "stream/job.h"
#include "stream/lineage.h"

/* Sees the names in records or rows, looking again only when their shape changes. */
struct name_watch {
    json_t *names; /* Each is true if it has come from a record. */
    const struct shape *shapes[2];
    const struct row_edits *edits;
    uint64_t revision;
};

struct noted_input {
    size_t input;
    json_t *place;

    uint64_t rows;
    struct name_watch watch;      /* After --unwrap and --set. */
    json_t *envelope, *unwrapped; /* Of a few records, as read and after --unwrap. */
    json_t *repeats;              /* For a header that has email twice, "email_2" is "email". */
    bool is_state, is_declared;
    struct noted_input *next;
};

struct noted_output {
    struct row_watcher watcher;
    struct lineage *lineage;
    struct file_sink *sink; /* Or else it has a path. */
    const char *path;
    enum output_role role;
    json_t *before; /* The place, if it is being appended to. */
    bool keeps_old, is_state;
    struct name_watch watch;
    struct noted_output *next;
};

struct noted_bearing {
    struct slice field;
    size_t input;
    enum bearing bearing;
    bool masks;
    struct noted_bearing *next;
};

struct bearings_of_column {
    struct map_key key;
    struct noted_bearing *first, **last;
};

struct lineage {
    const char *path;
    int descriptor;
    int64_t began; /* By the wall clock. */
    struct noted_input *inputs, **last_input;
    struct noted_output *outputs, **last_output;
    struct map columns;        /* Of bearings_of_column. */
    struct text_list declared; /* Their names, in order. */
    struct bearings_of_column all_rows;
    bool passes[JOB_MOST_INPUTS];
    const char *const *envelopes;
    struct text_list generated;
    bool hides_values;
    struct field_list fields;
    struct arena arena;
};

#endif
