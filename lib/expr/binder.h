/* The binder makes expressions ready for the records of one input. It gives each field that they
 * name one place in a shared list, and reads their constant times once, as that input's time format
 * and zone say. A bound expression must be evaluated
 * in a context with the same format and zone. */
#ifndef ETIDE_EXPR_BINDER_H
#define ETIDE_EXPR_BINDER_H

#include "expr/expr.h"

struct expr_binder {
    struct text_list fields; /* The context needs a cell for each, in this order. */
    struct time_format time_format;
    struct zone *zone;
    struct arena *arena; /* Holds the expressions and the list. They outlive the binder. */
};

void expr_binder_init(struct expr_binder *binder, const struct time_format *time_format,
                      struct zone *zone, struct arena *arena);

/* NULL on failure. */
const struct expr *expr_bind(struct expr_binder *binder, struct slice text, struct error *error);

/* One expression for each text. NULL on failure, with a message that starts with `option`. */
const struct expr **expr_bind_all(struct expr_binder *binder, const char *option,
                                  struct text_list texts, struct error *error);

/* The rest make conditions that no user has written. */

/* first <= field < end, where TIME_MIN and TIME_MAX are no bounds. The name is borrowed. */
const struct expr *expr_bind_within(struct expr_binder *binder, struct slice field, int64_t first,
                                    int64_t end);

/* Their `or`, which is false if there are none. */
const struct expr *expr_bind_any(struct expr_binder *binder, const struct expr *const *conditions,
                                 size_t count);

#endif
