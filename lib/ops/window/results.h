/* The rows of ewindow: keys, bounds, the aggregates or their mergeable form, and `_op`. */
#ifndef ETIDE_OPS_WINDOW_RESULTS_H
#define ETIDE_OPS_WINDOW_RESULTS_H

#include "operator/context.h"
#include "ops/window/groups.h"
#include "ops/window/partial.h"

struct bounds {
    int64_t start, end;
};

struct result_layout {
    struct text_list keys;
    bool has_bounds, has_op;
    const struct partial_header *partial; /* If not NULL, rows hold accumulators, not results. */
    const struct matching *matching;      /* For those: how keys and values are spelled. */
    struct formulas *formulas;            /* The outputs. */
    struct aggregates *chosen;            /* Their calls, unless those are the accumulators' own. */
    struct slice time;                    /* For lineage: the field that the bounds come from. */
    bool is_combined;
};

/* engine_init begins it. */
struct results {
    struct context *context;
    const struct groups *groups;
    struct result_layout layout;
    struct row_edits edits;
    const struct row_edits *written_edits; /* Those, or in a shard the whole operator's. */
    struct aggregates shown;               /* A shallow copy of the list to write. */
    struct sink *sink;
    struct value *values; /* One for each of edits.set. */
    struct value *fields; /* One for each of the formulas' fields, which are keys or bounds. */
    size_t *field_places; /* Of those among `values`. */
    struct accumulator *previous; /* For increase: the readings before the window at hand. */
    struct time_text start_text, end_text;
    struct time_text bound_texts[2]; /* For formulas, whatever --time-output says. */
    struct buffer text, header;
    uint64_t matching_changes; /* As of when `header` was encoded. */
    struct arena arena;
};

/* The sink is opened first, since --combine learns the layout only from its first record. */
bool results_open(struct results *results, struct error *error);
bool results_lay_out(struct results *results, const struct groups *groups,
                     struct result_layout layout, struct error *error);
void results_release(struct results *results);

/* Makes a shard's rows go where the whole operator's do. */
void results_follow(struct results *results, const struct results *whole);

/* `op` is c, u or d. */
bool results_write(struct results *results, const struct group *group, struct bounds bounds,
                   struct accumulator *accumulator, char op, struct error *error);

#endif
