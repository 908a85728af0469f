/* The upsert core: one current record for each key. Deduplication and change logs both feed it.
 * Versions sort with memcmp, and of equal ones the later arrival is the newer. */
#ifndef ETIDE_UPSERT_UPSERT_H
#define ETIDE_UPSERT_UPSERT_H

#include "aggregate/aggregate.h"
#include "format/pair.h"
#include "store/table.h"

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
    const struct slice *sequences; /* For each group, as a version; empty where it is null. */
    const struct entry *entry;     /* For MERGE_AGGREGATE, with the time that orders it. */
    int64_t time;
};

/* The last three are also the letters of `_op`. */
enum upsert_effect {
    EFFECT_STALE,
    EFFECT_NONE,
    EFFECT_CREATED = 'c',
    EFFECT_UPDATED = 'u',
    EFFECT_DELETED = 'd'
};

/* Zero it, and set the first four and the table's budget, to begin. */
struct upsert {
    enum merge_engine engine;
    bool compares; /* Keep `previous`, and report an update that changes nothing as EFFECT_NONE. */
    struct sequence_groups groups;
    struct aggregates *aggregates; /* Through upsert_aggregate. */

    struct keyed_table table;
    struct keyed_row *row;  /* The one that the last change went to, */
    struct record previous; /* and what it held before, if it was live. */
    uint64_t arrivals;
    struct record_pair pair;
    struct buffer previous_text, text, notes, results;
    struct arena arena;
};

void upsert_aggregate(struct upsert *upsert, struct aggregates *aggregates);

enum upsert_effect upsert_apply(struct upsert *upsert, const struct upsert_change *change);

/* A live row's record, with any aggregates in it. It lasts until the next call on `upsert`. */
struct record upsert_current(struct upsert *upsert, struct keyed_row *row);

/* The table is saved as any other is. */
void upsert_load(struct upsert *upsert, struct state *state, struct job *job);
void upsert_release(struct upsert *upsert);

/* In fieldwise.c: the engines that merge field by field. False if the change is stale. */
bool upsert_merge_fields(struct upsert *upsert, struct keyed_row *row,
                         const struct upsert_change *change);

#endif
