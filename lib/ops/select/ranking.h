/* Holds records, and gives them back by key and then in order, at most so many of each key. Keys
 * come in the order in which they were first seen, and ties as they came. It spills.
 *
 * For each record call ranking_group_of and then ranking_add; then ranking_write. After that it
 * holds no records, and may take those of new keys. */
#ifndef ETIDE_OPS_SELECT_RANKING_H
#define ETIDE_OPS_SELECT_RANKING_H

#include "store/keyed_table.h"
#include "store/sorter.h"

#define NO_LIMIT UINT64_MAX

/* The payload of a key's row. */
struct ranked_group {
    uint64_t number;  /* From 1, in order of first appearance. */
    uint64_t records; /* How many ranking_add or its caller has taken. */
};

struct ranking {
    struct workspace *workspace;
    uint64_t limit;
    uint64_t *past_limit;      /* Counts the records that are left out. */
    struct keyed_table groups; /* A row's version, if it has one, is its cutoff. */
    struct sorter sorters[2];
    struct sorter *held; /* One of those. The other is for pruning. */
    uint64_t arrivals, held_count;
    uint64_t surplus; /* How many of those held are more than their keys may have. */
    bool has_shortlists;
    struct buffer item_key, scratch;
};

/* The ranking must not move. The pointers are borrowed. */
void ranking_init(struct ranking *ranking, struct workspace *workspace, uint64_t limit,
                  uint64_t *past_limit);
void ranking_release(struct ranking *ranking);

/* Says that the keys come mixed, and that ranking_write will be called just once. */
void ranking_expect_mixed_keys(struct ranking *ranking);

/* The key's row, which is made if need be. It lasts until ranking_add or ranking_write. */
struct keyed_row *ranking_group_of(struct ranking *ranking, const struct map_key *key);

static inline struct ranked_group *ranked_group_in(struct keyed_row *row)
{
    return keyed_row_payload(row);
}

/* Starts the cache misses of the entries a little after `index`. Call it for each. */
ALWAYS_INLINE void ranking_prefetch(const struct ranking *ranking, struct entries entries,
                                    size_t index)
{
    enum {
        LIST_AHEAD = 4,
        MOST_BYTES = 8 * CACHE_LINE
    };
    keyed_table_prefetch_rows(&ranking->groups, entries, index);
    if (!ranking->has_shortlists || index + LIST_AHEAD >= entries.count)
        return;
    const struct entry *entry = entries_at(entries, index + LIST_AHEAD);
    const struct keyed_row *row = row_map_find(&ranking->groups.map, &entry->key);
    if (row)
        keyed_row_prefetch_contents(row, MOST_BYTES);
    entries_prefetch_text(entries, index);
}

/* `place` orders the records of one key, and is empty if they have no order but their arrival. */
bool ranking_add(struct ranking *ranking, struct keyed_row *row, struct slice place,
                 const struct record *record, struct error *error);

typedef bool ranked_writer(void *owner, const struct record *record, struct error *error);
bool ranking_write(struct ranking *ranking, ranked_writer *write, void *owner, struct error *error);

#endif
