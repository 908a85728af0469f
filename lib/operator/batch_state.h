/* --state DIR --batch ID: what a tool carries from one run to the next.
 *
 * A run starts from the state of the greatest earlier ID and saves its own, last of all its
 * outputs, so running the newest batch again does the same again. Call state_open; if there is a
 * state_reader, load from it; call state_loaded; and at the end write to state_body. */
#ifndef ETIDE_OPERATOR_BATCH_STATE_H
#define ETIDE_OPERATOR_BATCH_STATE_H

#include "operator/context.h"
#include "store/state.h"

struct state_config {
    const char *folder, *batch, *after;
    bool rewind;
};

/* An option that the state depends on. An empty value is one that was not given. */
struct state_option {
    const char *name;
    struct text_list value;
};

struct state_owner {
    const char *tool;
    const struct state_option *options;
    size_t option_count;
    bool needs_start; /* A first batch starts from something that it also replaces: see state_start.
                       */
};

bool state_check_options(const struct state_config *config, bool needs_batch, struct error *error);

/* Locks the folder. The run's commit owns the result, which is NULL on failure. */
struct state *state_open(struct context *context, const struct state_config *config,
                         struct state_owner owner, struct error *error);

/* The newest state, only to read: it is not locked, its options are not checked, and none is saved.
 */
struct state *state_peek(struct context *context, const char *folder, const char *tool,
                         struct error *error);

/* Where a first batch saves what it started from, so that a rerun can too; or NULL. It is published
 * before all else, as the state of a run with no ID. */
struct state *state_start(struct state *stored);

/* Fails if what has been loaded was damaged, or is not all that there was. */
bool state_loaded(struct state *stored, struct error *error);

/* The value of an option that has one text, which may be NULL. */
struct text_list state_text(const char *text, struct arena *arena);

#endif
