/* What a worker works out about a change, so that the ordered stage is left with a lookup and a
 * copy. None of it depends on the changes before. It lasts as long as the change's batch.
 *
 * Most changes are *plain*: each puts a whole row at one key or deletes it, and says nothing of
 * snapshots. If its stamp is also ahead of the key's in every way, the ordered stage needs only
 * what is here, and never reads the change itself. Any other takes the general way, with the keys
 * that were found. */
#ifndef ETIDE_OPS_CDC_PREPARED_H
#define ETIDE_OPS_CDC_PREPARED_H

#include "format/fields.h"
#include "ops/cdc/apply.h"
#include "ops/cdc/stamp.h"

/* The names of a change's table and connector, and of the key that it would give that table. A
 * worker makes one of each, so the ordered stage can tell by its address that it has met them. */
struct table_names {
    struct slice database, schema, table;
    uint32_t connector;
    struct text_list named, key; /* As the log names it, and as that and the options choose it. */
    /* The columns of the first new row whose names were needed. It is set once. */
    const struct shape *usual;
};

struct prepared_change {
    /* NULL for one that is plain, a begin or a commit: what is here can make those again. */
    const struct change *change;
    const struct table_names *names; /* NULL if the keys were not looked for. */
    enum change_op op;               /* These two are the change's, */
    unsigned flags;
    struct slice transaction, position; /* and so are these. */

    bool is_plain;
    bool commits;       /* A commit follows it, with its position and time. */
    bool has_given_key; /* The runtime has seen `new_key`, as the entry's. */
    /* For a partial change: the new row is spelled as we would write it, and the old row has no
     * other columns. */
    bool stands_alone;
    bool has_usual_columns; /* The new row is known to have those in `names`. */
    struct map_key new_key; /* Its `bytes.data` is NULL if it was not found. */

    /* These are set only if it is plain. */
    struct record row;  /* Of a delete: the old one, whose key is in `new_key` too. */
    struct stamp stamp; /* As it is to be stored, but for the count of snapshots. */
    char position_bytes[24];

    const struct shape *shape; /* Of the new row, if that is known and will be written at once. */

    /* A plain change mostly needs none of the rest. */
    struct map_key old_key;
    union {
        struct slice before, commit_start;
    };
    int64_t time, seen;
    uint64_t detail;
};

/* The change that it was prepared from, which is put in `room` if it has to be made again. */
const struct change *prepared_original(const struct prepared_change *prepared, struct change *room);

/* The key of a table whose first change names this one. */
static inline struct text_list cdc_choose_key(const struct cdc_config *config,
                                              struct text_list named)
{
    return named.count && (!config->keys.count || config->split) ? named : config->keys;
}

/* The bytes of a row's key, as value/key.h makes them. False if a part of it is null. */
bool cdc_key_of_row(const struct field_list *row, struct text_list names, struct buffer *scratch,
                    struct arena *arena, struct map_key *key);

/* One thread's. Zero it and set `config` to begin. */
struct preparer {
    const struct cdc_config *config;
    struct table_names *tables;
    size_t table_count, recent;
    uint32_t usual_layout; /* The last that was found to have the usual columns of `recent`. */
    struct buffer text;
    struct field_list fields;
    struct arena lasting;
};

struct log;

/* For a change that `log` has just read. What it makes goes in the log's arena, and so does a copy
 * of the change if that is needed. */
void prepare_change(struct preparer *preparer, struct log *log, struct change *change,
                    struct prepared_change *prepared);
void preparer_release(struct preparer *preparer);

#endif
