#include "value/exact.h"

#include <float.h>
#include <gmp.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/digits.h"
#include "value/real.h"

__extension__ typedef unsigned __int128 uint128;

struct exact_integer {
    mpz_t digits;
};

/* Initialises `out` to the coefficient that `exact` has at `scale`, which is at least its own. */
static void load(mpz_t out, const struct exact *exact, int32_t scale)
{
    mpz_init(out);
    if (exact->is_big) {
        mpz_set(out, exact->big->digits);
    } else {
        uint128 magnitude = exact->small < 0 ? -(uint128)exact->small : (uint128)exact->small;
        mpz_import(out, 1, -1, sizeof magnitude, 0, 0, &magnitude);
        if (exact->small < 0)
            mpz_neg(out, out);
    }
    if (scale > exact->scale) {
        mpz_t power;
        mpz_init(power);
        mpz_ui_pow_ui(power, 10, (unsigned long)(scale - exact->scale));
        mpz_mul(out, out, power);
        mpz_clear(power);
    }
}

/* Replaces `exact`, and clears `coefficient`. */
static void store(struct exact *exact, mpz_t coefficient, int32_t scale)
{
    exact_release(exact);
    exact->scale = scale;
    if (mpz_sizeinbase(coefficient, 2) < 128) {
        uint128 magnitude = 0;
        mpz_export(&magnitude, NULL, -1, sizeof magnitude, 0, 0, coefficient);
        exact->small = mpz_sgn(coefficient) < 0 ? -(int128)magnitude : (int128)magnitude;
    } else {
        exact->is_big = true;
        exact->big = memory_alloc(sizeof *exact->big);
        mpz_init_set(exact->big->digits, coefficient);
    }
    mpz_clear(coefficient);
}

/* The digits and sign of `text` up to any exponent, as a coefficient. */
static struct exact of_digits(struct slice text, int32_t scale)
{
    struct buffer digits = {0};
    for (size_t i = 0; i < text.size && ascii_lower(text.data[i]) != 'e'; i++)
        if (is_digit(text.data[i]) || text.data[i] == '-')
            buffer_add_byte(&digits, text.data[i]);
    struct exact exact = {0};
    mpz_t coefficient;
    mpz_init_set_str(coefficient, buffer_text(&digits), 10);
    store(&exact, coefficient, scale);
    buffer_release(&digits);
    return exact;
}

struct exact exact_of_bytes(struct slice bytes, int32_t scale)
{
    struct exact number = exact_of(bytes.size ? (signed char)*bytes.data : 0, 0),
                 base = exact_of(256, 0);
    for (size_t i = 1; i < bytes.size; i++) {
        struct exact digit = exact_of((unsigned char)bytes.data[i], 0);
        exact_multiply(&number, &base);
        exact_add(&number, &digit);
    }
    number.scale = scale;
    return number;
}

struct exact exact_of_number(const struct number *number, const struct value *value)
{
    return number->wide ? of_digits(value_spelling(value), number->scale)
                        : exact_of(number->coefficient, number->scale);
}

bool exact_parse(struct slice text, struct exact *exact)
{
    if (!text.size || number_json_length(text) != text.size || slice_count(text, 'e') ||
        slice_count(text, 'E'))
        return false;
    struct value value = value_of(VALUE_NUMBER, text);
    struct number number;
    if (number_parse(&value, &number) == NUMBER_OK) {
        *exact = exact_of_number(&number, &value);
        return true;
    }
    const char *point = memchr(text.data, '.', text.size);
    *exact = of_digits(text, point ? (int32_t)(slice_end(text) - point - 1) : 0);
    return true;
}

struct exact exact_copy(const struct exact *source)
{
    if (!source->is_big)
        return *source;
    struct exact copy = {0};
    mpz_t coefficient;
    load(coefficient, source, source->scale);
    store(&copy, coefficient, source->scale);
    return copy;
}

void exact_release(struct exact *exact)
{
    if (exact->is_big) {
        mpz_clear(exact->big->digits);
        memory_free(exact->big);
    }
    *exact = (struct exact){0};
}

/* The coefficient at `scale`, if that is quick to get in 128 bits. */
static bool small_at(const struct exact *exact, int32_t scale, int128 *coefficient)
{
    size_t shift = (size_t)(scale - exact->scale);
    if (exact->is_big)
        return false;
    *coefficient = exact->small;
    if (!shift || !exact->small)
        return true;
    return shift < COUNT_OF(number_powers_of_ten) &&
           !__builtin_mul_overflow(exact->small, (int128)number_powers_of_ten[shift], coefficient);
}

typedef void integer_operation(mpz_ptr, mpz_srcptr, mpz_srcptr);

static void apply_aligned(integer_operation *operation, struct exact *left,
                          const struct exact *right)
{
    int32_t scale = MAX(left->scale, right->scale);
    mpz_t a, b;
    load(a, left, scale);
    load(b, right, scale);
    operation(a, a, b);
    mpz_clear(b);
    store(left, a, scale);
}

void exact_add(struct exact *sum, const struct exact *term)
{
    int32_t scale = MAX(sum->scale, term->scale);
    int128 a, b, total;
    if (small_at(sum, scale, &a) && small_at(term, scale, &b) &&
        !__builtin_add_overflow(a, b, &total))
        *sum = (struct exact){.small = total, .scale = scale};
    else
        apply_aligned(mpz_add, sum, term);
}

void exact_subtract(struct exact *difference, const struct exact *term)
{
    struct exact negated = exact_of(-1, 0);
    exact_multiply(&negated, term);
    exact_add(difference, &negated);
    exact_release(&negated);
}

void exact_remainder(struct exact *dividend, const struct exact *divisor)
{
    apply_aligned(mpz_tdiv_r, dividend, divisor);
}

void exact_multiply(struct exact *product, const struct exact *factor)
{
    int32_t scale = product->scale + factor->scale;
    int128 small;
    if (!product->is_big && !factor->is_big &&
        !__builtin_mul_overflow(product->small, factor->small, &small)) {
        *product = (struct exact){.small = small, .scale = scale};
        return;
    }
    mpz_t a, b;
    load(a, product, product->scale);
    load(b, factor, factor->scale);
    mpz_mul(a, a, b);
    mpz_clear(b);
    store(product, a, scale);
}

void exact_round(struct exact *exact, int32_t scale)
{
    if (scale >= exact->scale)
        return;
    struct exact half = exact_of(exact_sign(exact) * INT64_C(5), scale + 1),
                 unit = exact_of(1, scale);
    exact_add(exact, &half);
    mpz_t coefficient, divisor;
    load(coefficient, exact, exact->scale);
    load(divisor, &unit, exact->scale);
    mpz_tdiv_q(coefficient, coefficient, divisor);
    mpz_clear(divisor);
    store(exact, coefficient, scale);
}

void exact_trim(struct exact *exact, int32_t least_scale)
{
    int32_t scale = exact->scale;
    if (!exact->is_big && exact->small == (int64_t)exact->small) {
        int64_t small = (int64_t)exact->small;
        for (; scale > least_scale && small % 10 == 0; scale--)
            small /= 10;
        *exact = exact_of(small, scale);
        return;
    }
    mpz_t coefficient;
    load(coefficient, exact, scale);
    for (; scale > least_scale && mpz_divisible_ui_p(coefficient, 10); scale--)
        mpz_divexact_ui(coefficient, coefficient, 10);
    store(exact, coefficient, scale);
}

int exact_sign(const struct exact *exact)
{
    return exact->is_big ? mpz_sgn(exact->big->digits) : COMPARE(exact->small, 0);
}

int exact_compare(const struct exact *a, const struct exact *b)
{
    int32_t scale = MAX(a->scale, b->scale);
    int128 left, right;
    if (small_at(a, scale, &left) && small_at(b, scale, &right))
        return COMPARE(left, right);
    struct exact difference = exact_copy(a);
    exact_subtract(&difference, b);
    int sign = exact_sign(&difference);
    exact_release(&difference);
    return sign;
}

int exact_compare_numbers(const struct number *a, const struct value *a_value,
                          const struct number *b, const struct value *b_value)
{
    if (a->scale == b->scale && !a->wide && !b->wide)
        return COMPARE(a->coefficient, b->coefficient);
    int32_t scale = MAX(a->scale, b->scale), least = MIN(a->scale, b->scale);
    if (!a->wide && !b->wide && (size_t)(scale - least) < COUNT_OF(number_powers_of_ten))
        return COMPARE((int128)a->coefficient * number_powers_of_ten[scale - a->scale],
                       (int128)b->coefficient * number_powers_of_ten[scale - b->scale]);
    struct exact left = exact_of_number(a, a_value), right = exact_of_number(b, b_value);
    int order = exact_compare(&left, &right);
    exact_release(&left);
    exact_release(&right);
    return order;
}

static void add_magnitude(struct buffer *out, const struct exact *exact)
{
    if (!exact->is_big && exact->small > -INT64_MAX && exact->small < INT64_MAX) {
        buffer_add_integer(out, llabs((int64_t)exact->small));
        return;
    }
    mpz_t coefficient;
    load(coefficient, exact, exact->scale);
    mpz_abs(coefficient, coefficient);
    char *digits =
        mpz_get_str(buffer_reserve(out, mpz_sizeinbase(coefficient, 10) + 2), 10, coefficient);
    out->size += strlen(digits);
    mpz_clear(coefficient);
}

/* For at most eight digits, of which from one to seven are decimals. */
static void write_short_decimal(struct buffer *out, int64_t coefficient, size_t scale)
{
    uint64_t digits = eight_digits_of((uint64_t)llabs(coefficient));
    size_t zeros = leading_zero_digits(digits, scale + 1);
    uint64_t whole = (digits | EIGHT_ZEROS) >> zeros * 8;
    uint64_t decimals = (digits | EIGHT_ZEROS) >> (8 - scale) * 8;
    char *to = buffer_reserve(out, 2 * sizeof digits + strlen("-."));
    *to = '-';
    to += coefficient < 0;
    memcpy(to, &whole, sizeof whole);
    to += 8 - zeros - scale;
    *to++ = '.';
    memcpy(to, &decimals, sizeof decimals);
    out->size = (size_t)(to + scale - out->data);
}

void exact_write(struct buffer *out, const struct exact *exact)
{
    bool is_short =
        !exact->is_big && exact->small > -PAST_EIGHT_DIGITS && exact->small < PAST_EIGHT_DIGITS;
    if (is_short && exact->scale > 0 && exact->scale < 8) {
        write_short_decimal(out, (int64_t)exact->small, (size_t)exact->scale);
        return;
    }
    int sign = exact_sign(exact);
    if (sign < 0)
        buffer_add_byte(out, '-');
    size_t start = out->size;
    add_magnitude(out, exact);
    if (exact->scale <= 0) {
        buffer_repeat(out, '0', sign ? (size_t)-exact->scale : 0);
        return;
    }
    size_t digits = out->size - start, scale = (size_t)exact->scale;
    size_t zeros = digits > scale ? 0 : scale + 1 - digits, moved = MIN(digits, scale);
    buffer_repeat(out, '0', zeros + 1);
    char *end = out->data + out->size;
    memmove(end - moved, out->data + start + digits - moved, moved);
    memset(out->data + start, '0', zeros ? zeros + 1 : 0);
    *(end - scale - 1) = '.';
}

/* `number` has a double's precision but may lie outside a double's range. */
static void write_shortest(struct buffer *out, long double number)
{
    if (number != 0 && (fabsl(number) > DBL_MAX || fabsl(number) < DBL_MIN))
        buffer_printf(out, "%.17Lg", number);
    else
        real_write(out, (double)number, false);
}

/* Works in long doubles, whose few roundings stay within `margin`. False if the true result might
 * round to another double than that does, which is so for about one in a hundred. */
static bool round_quickly(const struct exact *dividend, const struct exact *divisor, long degree,
                          double *result)
{
    const long double margin = 4 * LDBL_EPSILON;
    int32_t scale = MAX(dividend->scale, divisor->scale);
    int128 top, bottom;
    if (!small_at(dividend, scale, &top) || !small_at(divisor, scale, &bottom))
        return false;
    long double near = top ? (long double)top / (long double)bottom : 0;
    if (degree == 2)
        near = copysignl(sqrtl(fabsl(near)), near);
    *result = (double)(near * (1 - margin));
    return *result == (double)(near * (1 + margin));
}

/* Takes 60 bits or so of the true result, and sets the last if any are left over. Converting that
 * to a double rounds exactly as the true result would. */
static void write_rounded(struct buffer *out, const struct exact *dividend,
                          const struct exact *divisor, long degree)
{
    double quick;
    if (round_quickly(dividend, divisor, degree, &quick)) {
        real_write(out, quick, false);
        return;
    }
    int32_t scale = MAX(dividend->scale, divisor->scale);
    mpz_t top, bottom, rest;
    load(top, dividend, scale);
    load(bottom, divisor, scale);
    mpz_init(rest);
    int sign = mpz_sgn(top) * mpz_sgn(bottom);
    long shift = 60 - ((long)mpz_sizeinbase(top, 2) - (long)mpz_sizeinbase(bottom, 2)) / degree;
    mpz_ptr shifted = shift > 0 ? top : bottom;
    mpz_mul_2exp(shifted, shifted, (mp_bitcnt_t)(labs(shift) * degree));
    mpz_tdiv_qr(top, rest, top, bottom);
    mpz_abs(top, top);
    bool inexact = mpz_sgn(rest) != 0;
    inexact |= !mpz_root(top, top, (unsigned long)degree);
    write_shortest(out, ldexpl(sign * (double)(mpz_get_ui(top) | inexact), (int)-shift));
    mpz_clears(top, bottom, rest, NULL);
}

void exact_write_ratio(struct buffer *out, const struct exact *dividend,
                       const struct exact *divisor)
{
    write_rounded(out, dividend, divisor, 1);
}

void exact_write_root_of_ratio(struct buffer *out, const struct exact *dividend,
                               const struct exact *divisor)
{
    write_rounded(out, dividend, divisor, 2);
}

void exact_write_quotient(struct buffer *out, const struct exact *dividend,
                          const struct exact *divisor)
{
    mpz_t top, bottom;
    load(bottom, divisor, divisor->scale);
    /* A quotient that ends has no more extra digits than the divisor has factors of 2 or 5. */
    int32_t scale = dividend->scale + (int32_t)mpz_sizeinbase(bottom, 2);
    load(top, dividend, scale);
    if (mpz_divisible_p(top, bottom)) {
        struct exact quotient = {0};
        mpz_divexact(top, top, bottom);
        store(&quotient, top, scale - divisor->scale);
        exact_trim(&quotient, 0);
        exact_write(out, &quotient);
        exact_release(&quotient);
    } else {
        mpz_clear(top);
        exact_write_ratio(out, dividend, divisor);
    }
    mpz_clear(bottom);
}
