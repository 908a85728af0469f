/* The upsert core: one current record for each key. Deduplication and change logs both feed it.
 * Versions sort with memcmp, and of equal ones the later arrival is the newer. */
#ifndef ETIDE_OPS_UPSERT_UPSERT_H
#define ETIDE_OPS_UPSERT_UPSERT_H

#include "aggregate/formulas.h"
#include "aggregate/rows.h"
#include "format/pair.h"
#include "operator/context.h"
#include "store/keyed_table.h"

/* After the first, in the order of the choices of --merge. */
enum merge_engine {
    MERGE_UNSET,
    MERGE_LAST,
    MERGE_FIRST,
    MERGE_PARTIAL,
    MERGE_AGGREGATE
};

/* Fields that follow a sequence of their own. The first name is the sequence's. */
struct sequence_groups {
    struct text_list *items;
    size_t count;
};

struct upsert_change {
    struct map_key key;
    struct row_contents contents; /* Notes are kept only by MERGE_LAST, for its caller. */
    bool deletes;
    bool is_newest; /* For MERGE_LAST: the caller has judged so, and the versions are its own. */
    bool is_merged; /* It is a row that an earlier run merged, so its fields may be older. */
    const struct slice *sequences; /* For each group, as a version; empty where it is null. */
    const struct entry *entry;     /* For MERGE_AGGREGATE, with the time that orders it. */
    int64_t time;
    const struct fingerprint
        *fingerprint; /* These two are of the record, if a worker has made them. */
    const struct bare_values *bare_values;
};

/* Why a row may not be what all of its key's records would have made it. */
enum upsert_doubt {
    DOUBT_NONE,
    DOUBT_DROPPED_SUCCESSOR, /* A late delete should have left a record that was passed over. */
    DOUBT_KEPT_PREDECESSORS, /* A late delete cannot take the older records out of aggregates. */
    DOUBT_FIELD_ORDER        /* A change lost to a field of a row that `is_merged`. */
};

/* The last three are also the letters of `_op`. */
enum upsert_effect {
    EFFECT_STALE,
    EFFECT_NONE,
    EFFECT_CREATED = 'c',
    EFFECT_UPDATED = 'u',
    EFFECT_DELETED = 'd'
};

/* A row that outgrows its room takes twice the memory, and a cache miss more at each change. So
 * while that happens, new rows get the room that others have turned out to need. */
struct growth {
    size_t most_size, most_added;
    size_t rows_left; /* That are yet to get such room, unless another row outgrows its own. */
    uint64_t moved_rows;
};

/* Begin one with a designated initialiser that sets `table.workspace`, and any of the members up to
 * `groups`. */
struct upsert {
    enum merge_engine engine;
    bool compares; /* Keep `previous`, and report an update that changes nothing as EFFECT_NONE. */
    bool compares_ties;     /* The same, but only for a change whose version equals the row's. */
    struct text_list order; /* The fields that make up a version, if the records have them. */
    struct sequence_groups groups;
    struct formulas *formulas; /* These two through upsert_aggregate. */
    struct aggregates *aggregates;

    struct keyed_table table;
    struct keyed_row *row;  /* The one that the last change went to, */
    struct record previous; /* and what it held before, if it was live. */
    bool has_previous;
    bool was_tie;            /* With `compares_ties`: the change had the row's own version. */
    enum upsert_doubt doubt; /* A change may set it, and only the caller clears it. */
    struct accumulator_rows accumulators;
    struct record_pair pair;
    struct buffer previous_text, text, notes, stamp, results;
    const struct shape *plain_shape; /* A new row of those fields is its record as it stands. */
    size_t merged_size; /* A guess at that of the next row to be merged field by field. */
    struct growth growth;
    struct arena arena;
};

void upsert_aggregate(struct upsert *upsert, struct formulas *formulas,
                      struct aggregates *aggregates);

enum upsert_effect upsert_apply(struct upsert *upsert, const struct upsert_change *change);

/* The key's row. A new one has room for `size` bytes, and for what rows have lately grown by. */
static inline struct keyed_row *upsert_row(struct upsert *upsert, const struct map_key *key,
                                           size_t size)
{
    struct growth *growth = &upsert->growth;
    uint64_t count_before = upsert->table.count;
    if (!growth->rows_left)
        return keyed_table_row(&upsert->table, key, size);
    size_t roomy = MIN(growth->most_size, size + MIN(growth->most_added, size / 4));
    struct keyed_row *row = keyed_table_row(&upsert->table, key, MAX(size, roomy));
    growth->rows_left -= upsert->table.count - count_before;
    return row;
}

void upsert_note_growth(struct upsert *upsert, size_t old_size, size_t size);

static inline size_t size_of_contents(const struct row_contents *contents)
{
    return contents->version.size + contents->notes.size + contents->record.size;
}

/* As keyed_table_set. */
static inline void upsert_set(struct upsert *upsert, struct keyed_row *row,
                              const struct row_contents *contents)
{
    struct row_contents old = keyed_row_contents(row);
    bool had_moved = row->moved_out;
    keyed_table_set(&upsert->table, row, contents);
    if (UNLIKELY(row->moved_out != had_moved))
        upsert_note_growth(upsert, size_of_contents(&old), size_of_contents(contents));
}

/* A live row's record, with any aggregates in it. It lasts until the next call on `upsert`. If a
 * formula fails, that is noted in the workspace, which is to be checked before the record is used.
 */
struct record upsert_current(struct upsert *upsert, struct keyed_row *row);

/* Gives `to` the contents of each row of `from`, which is ordered and has no payload. */
void upsert_copy_rows(struct keyed_table *to, struct keyed_table *from);

/* The table is saved as any other is. */
void upsert_load(struct upsert *upsert, struct state *state);

/* Under MERGE_FIRST, after loading version 1 of state, whose notes were the newest delete alone. */
void upsert_upgrade_firsts(struct upsert *upsert);

void upsert_release(struct upsert *upsert);

/* In fieldwise.c: the engines that merge field by field. False if the change is stale. */
bool upsert_merge_fields(struct upsert *upsert, struct keyed_row *row,
                         const struct upsert_change *change);

#endif
