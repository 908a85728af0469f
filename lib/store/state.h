/* Saved state, as what is stored sees it: the last batch's bytes to load from, and the next one's
 * to append to. run/batch_state.h chooses the files, and commits the new one. */
#ifndef ETIDE_STORE_STATE_H
#define ETIDE_STORE_STATE_H

#include "base/reporter.h"
#include "store/segment_files.h"
#include "store/state_file.h"
#include "value/shape.h"

struct keyed_table;

typedef void key_watcher(void *watcher, struct slice key);

struct state {
    struct state_file previous;
    struct state_writer writer;
    struct segment_files segments;

    /* For loading delimited rows: the run's shapes, and a draft with its --null and --decimal. */
    struct shape_table *shapes;
    struct shape cells;
    struct reporter *reporter;

    /* Optional: `see_key` is shown each key that is loaded into this table, or a sample. */
    const struct keyed_table *watched_table;
    key_watcher *see_key;
    void *watcher;
};

/* NULL if this run is the first. What is taken lasts only until state_loaded. */
static inline struct byte_reader *state_reader(struct state *state)
{
    return state->previous.header ? &state->previous.body : NULL;
}

/* The format of what state_reader gives: 1, 2 or 3, as etide-state(5) describes them. */
static inline uint64_t state_version(const struct state *state)
{
    return state->previous.version;
}

/* Call this now and then while loading, so that what has been read stops taking memory. */
static inline void state_let_go(struct state *state)
{
    state_file_let_go(&state->previous, state->previous.body.rest.data);
}

/* Append the new state here, calling state_drain now and then so that it is never held whole. */
static inline struct buffer *state_body(struct state *state)
{
    return &state->writer.text;
}

static inline bool state_drain(struct state *state, struct error *error)
{
    return state_writer_drain(&state->writer, error);
}

#endif
