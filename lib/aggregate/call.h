/* One call in the SQL form of `-a`, such as `count(distinct user) filter (where paid)`. Calls are
 * found among an expression's tokens, so the expression language knows nothing of them. Private to
 * this folder. All texts borrow from the expression and the arena. */
#ifndef ETIDE_AGGREGATE_CALL_H
#define ETIDE_AGGREGATE_CALL_H

#include "aggregate/aggregate.h"

struct call {
    struct slice text; /* All of it. */
    struct slice name; /* In small letters. */
    int own_function;  /* Its place among the tool's own functions, or -1 for an aggregate. */
    bool is_distinct;
    bool has_time_argument;     /* Some part of an argument computes a time. */
    struct text_list arguments; /* None for count(*). */
    struct slice filter;        /* The condition, or empty. */
    struct text_list argument_fields, filter_fields;
};

/* Where the first operand of `text` ends: at a comma or a closing bracket that is outside all
 * brackets and quotes, or else at the end. */
const char *call_end_of_operand(struct slice text, struct arena *arena);

/* The start of the first call in `text`, or NULL. `own_functions` is NULL, or ends with NULL. */
const char *call_find(struct slice text, const char *const *own_functions, struct arena *arena);

/* Reads the call that `text` starts with, and checks the expressions in it. */
bool call_read(struct slice text, const char *const *own_functions, struct call *call,
               struct arena *arena, struct error *error);

/* For a call of an aggregate function. The aggregate's name is the call's text. */
bool call_make_aggregate(const struct call *call, struct aggregate *aggregate, struct arena *arena,
                         struct error *error);

#endif
