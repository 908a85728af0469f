/* One table, as the changes so far have left it. Each key keeps the stamps of its changes, deleted
 * keys too, so a change that comes again does nothing; ops/cdc/stamp.h has the rule. */
#ifndef ETIDE_OPS_CDC_REPLICA_H
#define ETIDE_OPS_CDC_REPLICA_H

#include "base/doubts.h"
#include "ops/cdc/apply.h"
#include "ops/cdc/columns.h"
#include "ops/cdc/matcher.h"
#include "ops/cdc/prepared.h"

/* The newest snapshot of the whole table. See snapshots.c. */
struct snapshots {
    uint16_t count;        /* Of the snapshots so far, and of the runs that went on with one. */
    uint16_t first_number; /* What `count` was when it began. */
    bool is_of_this_run;
    struct buffer first_stamp;  /* Of its first row, */
    struct version_times times; /* and that row's times. */
    bool is_open;               /* More of its rows may come. */
    bool end_is_marked;
    bool shares_position; /* Two of its rows had one position, so the rest will too. */
    bool follows_restore; /* Its position is below that of changes which came before it. */
    bool is_unsettled;    /* The table may have older rows that it lacks. */
    bool has_warned;      /* In this run. */
};

/* The change before the one at hand. */
struct previous_change {
    bool was_applied; /* Then its stamp is the first in the replica's `new_stamps`. */
    uint64_t line, transaction;
    bool is_of_this_run;
};

struct replica {
    struct context *context;
    struct replica_store *store; /* NULL if the replica has all of its rows itself. */
    const struct cdc_config *config;
    struct doubts *doubts; /* The caller turns them into warnings. */

    struct slice database, schema, table;
    bool is_named;
    bool is_from_format_1;
    bool is_namesake;          /* An earlier table has the same schema and name. */
    uint32_t connector, topic; /* Hashes of the names, or 0. */

    bool has_chosen_key;
    struct text_list key; /* With none, rows are numbered and found by the old row. */
    /* Those of the last change, if that was prepared for this table's key; else NULL. */
    const struct table_names *known_names;
    uint64_t last_number;
    struct keyed_table base; /* The rows of --base, until the key is chosen. */
    struct upsert upsert;
    /* Each row's payload is its latest valid_from. A state has those in the journal instead. */
    bool rows_have_times;
    struct journal journal;
    struct matcher matcher;

    struct buffer truncates; /* Their stamps. */
    struct keyed_table ties; /* The changes to one key that shared a position. */
    int64_t newest_time;     /* Of the changes that were not a snapshot's. */
    struct previous_change previous;
    bool went_back; /* The last change showed that the log's positions have started over. */
    struct snapshots snapshots;
    struct columns columns;
    const struct shape *usual_shape;   /* A row that is `marked` has its columns. See plain.c. */
    struct buffer deleted, deleted_at; /* The last deleted row, which a change of key may need. */
    const struct shape *deleted_shape; /* If set, that has yet to be spelled as JSON. */

    struct field_list fields;
    struct record_pair pair;
    struct buffer new_stamps; /* Those of the row that was last written, less any message's. */
    struct buffer keys[2], other_stamps, text, notes;
    struct arena arena, scratch;
};

/* `journal` is an initialised one to copy. */
struct replica *replica_open(struct context *context, const struct cdc_config *config,
                             const struct journal *journal, struct doubts *doubts);
void replica_close(struct replica *replica);

void replica_name(struct replica *replica, struct slice schema, struct slice table);
void replica_add_base(struct replica *replica, const struct record *record);

enum replica_result {
    REPLICA_APPLIED,
    REPLICA_REPLAYED,
    REPLICA_NO_CHANGE, /* Such as a tombstone that follows its delete. */
    REPLICA_DECLINED,  /* Only by the short way. */
    REPLICA_BAD,
    REPLICA_FAILED
};

/* A change, and how it reached the table. */
struct delivery {
    const struct change *change;
    const struct change *as_read; /* If a store has respelled the rows of `change`: the original. */
    const struct prepared_change *prepared; /* NULL unless it was, and for this table's key. */
    const struct record *record;            /* Of the log. */
    struct slice position;                  /* As bytes that sort; empty if the change has none. */
    uint64_t transaction;                   /* A number for the one being applied, or 0. */
    bool is_framed;                         /* Its commit has shown that it is no replay. */
    bool opens_record;                      /* It is the first of its record's changes. */
};

enum replica_result replica_apply(struct replica *replica, const struct delivery *delivery,
                                  struct error *error);

/* A plain change, and how it reached the table. */
struct plain_delivery {
    const struct prepared_change *change;
    const struct record *record;
    uint64_t transaction;
    int64_t commit_time; /* Unless it is TIME_MIN, it counts in place of the change's own. */
};

/* In plain.c: the same for a plain change whose names are known. With REPLICA_DECLINED nothing has
 * been done, and it needs replica_apply after all. */
enum replica_result replica_apply_plain(struct replica *replica,
                                        const struct plain_delivery *delivery, struct error *error);

/* A place outside the replica that has its rows and their stamps, as the table of --into does. It
 * puts those of the keys that are to change into the replica beforehand, and takes the result. */
struct replica_store {
    /* It is called in place of replica_apply, and calls that. */
    enum replica_result (*apply)(struct replica_store *store, const struct delivery *delivery,
                                 struct error *error);
    /* Puts all the other rows into the replica. Rows that the caller held may be gone after it. */
    bool (*fetch_all)(struct replica_store *store, struct error *error);
    bool has_rows;
    bool is_emptied; /* A truncate has removed the rows that the replica has not been given too. */
};

static inline bool replica_has_had_rows(const struct replica *replica)
{
    return replica->upsert.table.count || (replica->store && replica->store->has_rows);
}

/* Call this before going through all the rows. */
static inline bool replica_fetch_all(struct replica *replica, struct error *error)
{
    return !replica->store || replica->store->fetch_all(replica->store, error);
}

/* At the end of input: settles a snapshot, and warns of what the rows may lack. `name` is for
 * messages, and `is_saved` says that a later run may go on. */
bool replica_settle(struct replica *replica, struct slice name, bool is_saved, struct error *error);

/* Writes the table, unless its changes have been written as they came. */
bool replica_finish(struct replica *replica, struct error *error);

/* In replica_state.c. `by_time` says that the log is ordered by times, not by positions. */
bool replica_save(struct replica *replica, struct state *state, struct error *error);
void replica_load(struct replica *replica, struct state *state, bool by_time);

/* The same without its keyed tables, for a store. */
void replica_encode(const struct replica *replica, struct buffer *out);
void replica_decode(struct replica *replica, struct byte_reader *reader);

#endif
