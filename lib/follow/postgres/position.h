/* All that a job remembers of its slot, and that as JSON. */
#ifndef ETIDE_FOLLOW_POSTGRES_POSITION_H
#define ETIDE_FOLLOW_POSTGRES_POSITION_H

#include <jansson.h>

#include "base/uuid.h"
#include "follow/copy.h"
#include "follow/postgres/transactions.h"

enum {
    SLOT_NAME_SIZE = 64
};

struct server_identity {
    char system[24];  /* The number that initdb chose, in decimal. */
    int64_t database; /* Its OID. */
    int64_t timeline;
};

struct snapshot_file {
    uint64_t lsn;
    struct copy_place copy;
};

/* A zeroed one can be released. */
struct slot_position {
    char slot[SLOT_NAME_SIZE];
    char temporary_slot[SLOT_NAME_SIZE]; /* A random name, which is this job's own. */
    bool takes_snapshots;

    /* How often the job has made its slot. While that is 0, what follows means nothing. */
    int64_t slots_made;
    struct server_identity server;
    struct log_progress progress;

    /* The tables that are streamed: an object with what catalog_remember gave for each. */
    json_t *tables;
    /* If set, these take their place once the progress is at `next_lsn`. The snapshot comes then,
     * and before any more of the stream. */
    json_t *next_tables;
    uint64_t next_lsn;
    struct snapshot_file snapshot;
};

/* PostgreSQL allows only a-z, 0-9 and _, so such a name is safe in any statement. */
bool slot_name_is_valid(struct slice name);

/* That of a new job. The slot's name must be valid. */
void slot_position_init(struct slot_position *position, const char *slot);

/* False if it is malformed. Release the position in any case. */
bool slot_position_read(struct slot_position *position, const json_t *tree);
json_t *slot_position_write(const struct slot_position *position);
void slot_position_release(struct slot_position *position);

static inline bool slot_position_has_snapshot(const struct slot_position *position)
{
    return position->snapshot.copy.offset < position->snapshot.copy.size;
}

#endif
