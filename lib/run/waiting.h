/* The records of one of two inputs that wait for the other input's next batch.
 *
 * A run always takes the next record of the input that is behind. When that input's batch has run
 * out, one long run would wait for more of it, and would not look at the other. So the rest of the
 * other is put in this queue, which spills and is saved, and a later batch takes it from here. The
 * operator then sees the records in the same order wherever the batches were cut. */
#ifndef ETIDE_RUN_WAITING_H
#define ETIDE_RUN_WAITING_H

#include "operator/context.h"

struct waiting {
    struct context *context;
    size_t input;            /* Whose records they are. */
    uint64_t first, end;     /* Their places in the queue, which are the keys of the table. */
    struct keyed_table rows; /* A row's version is its key in the join; its notes are the rest. */
    struct buffer notes, packed, unpacked;
    struct entry *draft;
    struct text_list file_names;
    struct arena arena;
};

/* The queue must not move. A zeroed one may be released too. */
void waiting_init(struct waiting *waiting, struct context *context);
void waiting_release(struct waiting *waiting);

static inline uint64_t waiting_count(const struct waiting *waiting)
{
    return waiting->end - waiting->first;
}

static inline bool waiting_has(const struct waiting *waiting, size_t input)
{
    return waiting_count(waiting) && waiting->input == input;
}

/* Adds a copy. The queue must hold no record of the other input. */
bool waiting_add(struct waiting *waiting, size_t input, const struct entry *entry,
                 struct error *error);

/* Takes out the oldest, which lasts until the next call. NULL on failure. */
const struct entry *waiting_take(struct waiting *waiting, struct error *error);

/* Loading leaves damage for the caller to find in the state's reader. */
bool waiting_save(struct waiting *waiting, struct state *state, struct error *error);
bool waiting_load(struct waiting *waiting, struct state *state, struct error *error);

#endif
