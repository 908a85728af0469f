/* The external sorter. Items have a key, which sorts with memcmp, and a value; equal keys come in
 * no set order. It sorts in memory while the budget allows, and else merges runs from a file.
 *
 * sorter_add for each item; sorter_finish; then while `has_item`, use `key` and `value` and call
 * sorter_advance. It never makes anything else spill, so its caller may hold rows of a table. */
#ifndef ETIDE_STORE_SORTER_H
#define ETIDE_STORE_SORTER_H

#include "base/arena.h"
#include "base/containers/map.h"
#include "store/spool.h"
#include "store/workspace.h"

/* Begin with `{.workspace = workspace}`. It must not move between sorter_add and sorter_release. */
struct sorter {
    struct spiller spiller;
    struct workspace *workspace;
    bool has_item;
    struct slice key, value; /* Not aligned. They last until sorter_advance. */

    /* The items in memory. */
    struct arena arena;
    struct sort_slot *slots;
    size_t count, capacity;
    size_t bytes; /* Of the items and their slots. */
    size_t taken; /* How many items sorter_advance has passed. */

    /* The runs on disk. */
    struct spool spool;
    uint64_t *run_ends;
    size_t run_count, run_capacity;

    /* The runs that are being merged. The heap has those with items left. */
    struct sorter_run *runs, **heap;
    size_t open_count, heap_count;
};

bool sorter_add(struct sorter *sorter, struct slice key, struct slice value, struct error *error);

/* Moves the items so far to disk, for a caller that would hold less than the budget allows. */
bool sorter_spill(struct sorter *sorter, struct error *error);

bool sorter_finish(struct sorter *sorter, struct error *error);
bool sorter_advance(struct sorter *sorter, struct error *error);

/* Leaves the sorter empty, and ready for sorter_add. */
void sorter_release(struct sorter *sorter);

/* Parts of a key, and reading them back. Numbers and times take eight bytes, and sort by value. */
static inline void sort_key_add_number(struct buffer *key, uint64_t number)
{
    number = __builtin_bswap64(number);
    buffer_add(key, (struct slice){(const char *)&number, sizeof number});
}

static inline uint64_t sort_key_number(const char *bytes)
{
    return __builtin_bswap64(load_word(bytes));
}

static inline void sort_key_add_time(struct buffer *key, int64_t time)
{
    sort_key_add_number(key, ordered_bits(time));
}

static inline int64_t sort_key_time(const char *bytes)
{
    return (int64_t)ordered_bits((int64_t)sort_key_number(bytes));
}

/* Keeps equal groups together. They sort by hash, so their order differs from process to
 * process. */
void sort_key_add_group(struct buffer *key, const struct map_key *group);

/* The text that sort_key_add_group put at the start of `key`. What follows it is the rest of the
 * key. */
struct slice sort_key_group(struct slice key);

#endif
