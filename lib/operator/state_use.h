/* How an operator asks for --state DIR --batch ID: what it carries from one run to the next.
 *
 * While it opens, it says which options the state depends on and which parts it has. The runtime
 * (run/batch_state.h) locks the folder, refuses a state that does not fit, loads the parts before
 * the first record, and saves them after the last. The watermark, if there is one, is saved first,
 * and then the parts in the order in which they were named. That order is the stored format. */
#ifndef ETIDE_OPERATOR_STATE_USE_H
#define ETIDE_OPERATOR_STATE_USE_H

#include "store/state.h"
#include "value/time/duration.h"

struct context;

struct state_config {
    const char *folder, *batch, *after;
    bool rewind;
    bool flush; /* This batch ends the stream, so every timer fires. */
};

/* What differs between the tools. All of it may be left zero. */
struct state_use {
    bool needs_no_batch; /* Running it twice is harmless, so --batch may be left out. */
    /* A first batch starts from a carried input that it also replaces. What it has once that is
     * read is saved as well, so that a rerun can start from the same. */
    bool saves_start;
    /* Records that an earlier batch has had change nothing, so each batch may be given a whole
     * snapshot or log. */
    bool absorbs_repeats;
    bool only_reads; /* It loads the start of the newest state, with no lock, and saves nothing. */
};

/* Something to carry that is no table or integer. `load` may leave damage in the state's reader
 * instead of failing. */
struct state_part {
    bool (*save)(void *owner, struct state *state, struct error *error);
    bool (*load)(void *owner, struct state *state, struct error *error);
    void *owner;
};

/* An option that the state depends on. An empty value is one that was not given. */
struct state_option {
    const char *name;
    struct slice value;
};

enum {
    MOST_STATE_OPTIONS = 32,
    MOST_STATE_PARTS = 8
};

/* The part of a description that the functions below fill in. */
struct state_description {
    struct state_config config;
    struct state_use use;
    struct state_option options[MOST_STATE_OPTIONS];
    size_t option_count;
    struct state_part parts[MOST_STATE_PARTS];
    size_t part_count;
};

/* Checks the options. If they name no folder, all that follows here has no effect. */
bool context_use_state(struct context *context, const struct state_config *config,
                       struct state_use use, struct error *error);

/* A state that was made with another value is refused. Values are copied; a text may be NULL. */
void context_depend_on_list(struct context *context, const char *option, struct text_list value);
void context_depend_on_text(struct context *context, const char *option, const char *value);
void context_depend_on_flag(struct context *context, const char *option, bool is_given);
void context_depend_on_duration(struct context *context, const char *option,
                                const struct duration *value);

/* For state that keeps delimited records: the options that say what their cells mean. */
void context_depend_on_cells(struct context *context);

/* Each is borrowed until the operator closes. */
void context_keep_table(struct context *context, struct keyed_table *table);
void context_keep_integer(struct context *context, int64_t *integer);
void context_keep(struct context *context, struct state_part part);

#endif
