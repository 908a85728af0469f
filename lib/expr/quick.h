/* The steps of the short cut for small decimals, which quick.c takes for one record and run.c for
 * many. Numbers are passed by value, which keeps them in registers. A wide one means giving up. */
#ifndef ETIDE_EXPR_QUICK_H
#define ETIDE_EXPR_QUICK_H

#include "expr/tree.h"

#define QUICK_GIVEN_UP ((struct number){.wide = true})

/* Whether the two can be computed so, and are compared as numbers if both are. */
bool quick_may_compare(const struct expr *left, const struct expr *right);

/* Computed text is left out, since equality with that goes by spelling. */
ALWAYS_INLINE bool quick_may_read(const struct value *value)
{
    return value->type >= VALUE_NUMBER && value->type != VALUE_TEXT;
}

/* The coefficients that two numbers have at the greater of their scales. */
ALWAYS_INLINE bool quick_align(struct number left, struct number right, int64_t *coefficients)
{
    if (UNLIKELY(left.wide | right.wide))
        return false;
    coefficients[0] = left.coefficient;
    coefficients[1] = right.coefficient;
    int32_t more = left.scale - right.scale;
    if (more >= 0)
        return !__builtin_mul_overflow(right.coefficient, number_powers_of_ten[more],
                                       &coefficients[1]);
    return !__builtin_mul_overflow(left.coefficient, number_powers_of_ten[-more], &coefficients[0]);
}

/* `sign` is '+', '-' or '*'. */
ALWAYS_INLINE struct number quick_apply(char sign, struct number left, struct number right)
{
    int64_t coefficient, terms[2];
    int32_t scale;
    if (sign == '*') {
        if (UNLIKELY(left.wide | right.wide) ||
            __builtin_mul_overflow(left.coefficient, right.coefficient, &coefficient))
            return QUICK_GIVEN_UP;
        scale = left.scale + right.scale;
    } else {
        if (sign == '-')
            right.coefficient = -right.coefficient;
        if (!quick_align(left, right, terms) ||
            __builtin_add_overflow(terms[0], terms[1], &coefficient))
            return QUICK_GIVEN_UP;
        scale = MAX(left.scale, right.scale);
    }
    if (UNLIKELY(!decimal_is_small(coefficient, scale)))
        return QUICK_GIVEN_UP;
    return (struct number){coefficient, scale, false};
}

#endif
