/* Conditions that must all hold, with everything that one thread needs to test them. Initialise it,
 * bind it once, and then for each record fill in `cells`, one for each of `binder.fields`, and
 * test. It must not move. A zeroed predicate has no conditions, and may be released. */
#ifndef ETIDE_EXPR_PREDICATE_H
#define ETIDE_EXPR_PREDICATE_H

#include "expr/binder.h"

struct predicate {
    struct expr_binder binder;
    const struct expr **conditions;
    size_t count;
    struct cell *cells;
    struct expr_context context;
    struct arena arena, results;
};

void predicate_init(struct predicate *predicate, const struct time_format *time_format,
                    struct zone *zone);
void predicate_release(struct predicate *predicate);

/* A message starts with `option`. */
bool predicate_bind(struct predicate *predicate, const char *option, struct text_list conditions,
                    struct error *error);

/* Instead of that, takes one condition that its binder has made. */
void predicate_adopt(struct predicate *predicate, const struct expr *condition);

bool predicate_test(struct predicate *predicate, bool *holds, struct error *error);

/* Tests just one of the conditions, or a part that expr_split has found in one. */
bool predicate_test_part(struct predicate *predicate, const struct expr *part, bool *holds,
                         struct error *error);

#endif
