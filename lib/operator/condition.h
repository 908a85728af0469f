/* A condition that an operator itself tests on the records of one input. Unlike --where, it drops
 * nothing. */
#ifndef ETIDE_OPERATOR_CONDITION_H
#define ETIDE_OPERATOR_CONDITION_H

#include "expr/predicate.h"
#include "operator/context.h"

/* A zeroed condition never holds. */
struct condition {
    const struct expr *expr; /* NULL if none was given. */
    struct predicate predicate;
    size_t *columns; /* The requested column of each of its fields. */
};

/* `text` may be NULL. Call condition_release even if this fails. */
bool condition_init(struct condition *condition, const char *option, const char *text,
                    struct context *context, size_t input, enum column_need need,
                    struct error *error);
void condition_release(struct condition *condition);

bool condition_test(struct condition *condition, const struct entry *entry, bool *holds,
                    struct error *error);

#endif
