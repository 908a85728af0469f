/* Exact decimal arithmetic. A zeroed `struct exact` is 0. It lives in 128 bits and moves to a GMP
 * integer only when it outgrows them, so the owner must call exact_release. */
#ifndef ETIDE_VALUE_EXACT_H
#define ETIDE_VALUE_EXACT_H

#include "base/buffer.h"
#include "value/number.h"

__extension__ typedef __int128 int128 __attribute__((aligned(8)));

/* coefficient / 10^scale */
struct exact {
    union {
        int128 small;
        struct exact_integer *big;
    };
    int32_t scale;
    bool is_big;
};

static inline struct exact exact_of(int64_t coefficient, int32_t scale)
{
    return (struct exact){.small = coefficient, .scale = scale};
}

/* `number` is what number_parse made of `value`. */
struct exact exact_of_number(const struct number *number, const struct value *value);

/* From a coefficient in big-endian two's complement. */
struct exact exact_of_bytes(struct slice bytes, int32_t scale);
struct exact exact_copy(const struct exact *source);
void exact_release(struct exact *exact);

/* A sum has the greater of the two scales, as in SQL: 19.90 + 0.10 is 20.00. */
void exact_add(struct exact *sum, const struct exact *term);
void exact_subtract(struct exact *difference, const struct exact *term);
void exact_multiply(struct exact *product, const struct exact *factor);

/* The remainder has the dividend's sign. The divisor is not zero. */
void exact_remainder(struct exact *dividend, const struct exact *divisor);

/* Rounds to `scale` fraction digits, halves away from zero. */
void exact_round(struct exact *exact, int32_t scale);

/* Drops trailing zeros while the scale is above `least_scale`. */
void exact_trim(struct exact *exact, int32_t least_scale);

int exact_sign(const struct exact *exact);
int exact_compare(const struct exact *a, const struct exact *b);

/* The hot path of a sum: a column's numbers mostly share one scale. */
static inline void exact_add_number(struct exact *sum, const struct number *number,
                                    const struct value *value)
{
    int128 total;
    if (LIKELY(!number->wide && !sum->is_big && sum->scale == number->scale &&
               !__builtin_add_overflow(sum->small, (int128)number->coefficient, &total))) {
        sum->small = total;
        return;
    }
    struct exact term = exact_of_number(number, value);
    exact_add(sum, &term);
    exact_release(&term);
}

/* Orders two parsed numbers. */
int exact_compare_numbers(const struct number *a, const struct value *a_value,
                          const struct number *b, const struct value *b_value);

/* Every digit, with no exponent. exact_parse reads back any such text, however long. */
void exact_write(struct buffer *out, const struct exact *exact);
bool exact_parse(struct slice text, struct exact *exact);

/* dividend / divisor, or its square root, rounded once to the nearest double and written in the
 * fewest digits that identify it. The divisor is not zero. */
void exact_write_ratio(struct buffer *out, const struct exact *dividend,
                       const struct exact *divisor);
void exact_write_root_of_ratio(struct buffer *out, const struct exact *dividend,
                               const struct exact *divisor);

/* Every digit of the quotient if it has an end, else as exact_write_ratio. */
void exact_write_quotient(struct buffer *out, const struct exact *dividend,
                          const struct exact *divisor);

#endif
