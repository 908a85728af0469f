/* The table of functions, the short form of a call, and the layout of an accumulator. Private to
 * this folder. */
#ifndef ETIDE_AGGREGATE_SPEC_H
#define ETIDE_AGGREGATE_SPEC_H

#include "aggregate/state.h"

/* For messages. */
#define SPEC_FUNCTIONS \
    "count, sum, min, max, mean, avg, stddev, first, last, distinct, median, pNN, collect, " \
    "quantile_cont, arg_min, arg_max, bool_and, bool_or, approx_count_distinct, approx_quantile " \
    "and increase"

/* The function of this name, in small letters, or NULL. Any such as p95 is the one called pNN. */
const struct aggregate_function *spec_function_named(struct slice name);

/* Sets `function` and `percent` from `function_name`. */
bool spec_find_function(struct aggregate *aggregate, struct error *error);

/* FIELD_FUNCTION, or for a plain count just the function. */
struct slice spec_default_name(const struct aggregate *aggregate, struct arena *arena);

/* Reads [NAME=]FUNCTION[:FIELD]. The aggregate borrows from `spec` and `arena`. */
bool spec_parse(struct slice spec, struct aggregate *aggregate, struct arena *arena,
                struct error *error);

/* Makes `aggregates` a list of copies of these, and gives each a state. */
void spec_lay_out(struct aggregates *aggregates, const struct aggregate *items, size_t count);

#endif
