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

/* Zero it, and set `workspace`, to begin. It must not move once it has items. */
struct sorter {
    struct spiller spiller;
    struct workspace *workspace;
    bool has_item;
    struct slice key, value; /* Not aligned. They last until sorter_advance. */

    struct arena arena;
    struct sorter_slot *slots;
    size_t count, capacity, bytes, taken;
    struct spool spool;
    uint64_t *run_ends;
    size_t run_count, run_capacity;
    struct sorter_run *runs, **heap;
    size_t open_count, heap_count;
};

bool sorter_add(struct sorter *sorter, struct slice key, struct slice value, struct error *error);
bool sorter_finish(struct sorter *sorter, struct error *error);
bool sorter_advance(struct sorter *sorter, struct error *error);

/* Leaves it as it began. */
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

/* Keeps equal groups together, in an order that differs from run to run. */
void sort_key_add_group(struct buffer *key, const struct map_key *group);

/* The text that sort_key_add_group put at the start of `key`. What follows it is the rest of the
 * key. */
struct slice sort_key_group(struct slice key);

#endif
