/* The functions of numbers beyond arithmetic. A result is exact where it can be, and otherwise a
 * double, written in the fewest digits that identify it. */
#include "expr/functions/mathematics.h"

#include <math.h>
#include <stdlib.h>

#include "expr/tree.h"
#include "value/real.h"

/* A power with more digits than this is a double. 1.05 to the 360th has 728. */
enum {
    MOST_POWER_DIGITS = 100
};

static bool give_exact(const struct expr_call *call, struct exact *exact,
                       struct typed_value *result)
{
    typed_set_exact(result, exact, call->context);
    exact_release(exact);
    return true;
}

/* `side` is -1 to round down, and 1 to round up. */
static bool round_toward(const struct expr_call *call, int side, struct typed_value *result)
{
    struct exact number;
    if (!expr_read_exact(call, 0, &number))
        return false;
    if (!number.is_big && decimal_is_small(number.small, number.scale)) {
        int64_t unit = number_powers_of_ten[number.scale];
        typed_set_small(result, -side * floor_divide(-side * (int64_t)number.small, unit), 0);
        return true;
    }
    struct exact rounded = exact_copy(&number), step = exact_of(side, 0);
    exact_round(&rounded, 0);
    if (COMPARE(exact_compare(&number, &rounded), 0) == side)
        exact_add(&rounded, &step);
    exact_release(&number);
    return give_exact(call, &rounded, result);
}

static bool round_down(const struct expr_call *call, struct typed_value *result)
{
    return round_toward(call, -1, result);
}

static bool round_up(const struct expr_call *call, struct typed_value *result)
{
    return round_toward(call, 1, result);
}

static bool read_sign(const struct expr_call *call, size_t argument, int *sign)
{
    struct exact number;
    if (!expr_read_exact(call, argument, &number))
        return false;
    *sign = exact_sign(&number);
    exact_release(&number);
    return true;
}

static bool sign(const struct expr_call *call, struct typed_value *result)
{
    int found;
    if (!read_sign(call, 0, &found))
        return false;
    typed_set_small(result, found, 0);
    return true;
}

/* Doubles hold whole numbers below this exactly. */
#define EXACT_IN_DOUBLE (INT64_C(1) << 53)

static bool fits_double(const struct exact *number)
{
    return !number->is_big && number->small > -EXACT_IN_DOUBLE && number->small < EXACT_IN_DOUBLE;
}

bool expr_read_real(const struct expr_call *call, size_t argument, double *real)
{
    struct exact number;
    if (!expr_read_exact(call, argument, &number))
        return false;
    if (fits_double(&number) && decimal_is_small(number.small, number.scale)) {
        *real = (double)(int64_t)number.small / (double)number_powers_of_ten[number.scale];
        return true;
    }
    struct buffer *digits = expr_begin_result(call);
    exact_write(digits, &number);
    exact_release(&number);
    *real = strtod(buffer_text(digits), NULL);
    if (isinf(*real))
        return expr_refuse(call, argument, "is too large for a double; scale it down first");
    return true;
}

bool expr_give_real(const struct expr_call *call, double real, struct typed_value *result)
{
    if (!isfinite(real)) {
        error_write(call->error, ERROR_DATA,
                    "%s of %s is too large for a double; bound its arguments, as with least()",
                    call->expr->function->name, phrase_quoted(expr_text(call, 0)).text);
        return expr_blame(call, 0);
    }
    real_write(expr_begin_result(call), real == 0 ? 0 : real, false);
    return expr_finish_result(call, VALUE_NUMBER, result);
}

/* The true root is rounded once, so that of 0.0049 is 0.07, which that of its double is not. */
static bool square_root(const struct expr_call *call, struct typed_value *result)
{
    struct exact number, one = exact_of(1, 0);
    if (!expr_read_exact(call, 0, &number))
        return false;
    if (exact_sign(&number) < 0) {
        exact_release(&number);
        return expr_refuse(call, 0, "is negative, and has no square root; test for that with case");
    }
    if (fits_double(&number) && (number.scale == 0 || number.small == 0))
        return expr_give_real(call, sqrt((double)(int64_t)number.small), result);
    exact_write_root_of_ratio(expr_begin_result(call), &number, &one);
    exact_release(&number);
    return expr_finish_result(call, VALUE_NUMBER, result);
}

static bool logarithm(const struct expr_call *call, struct typed_value *result)
{
    double real;
    if (!expr_read_real(call, 0, &real))
        return false;
    if (real <= 0)
        return expr_refuse(call, 0,
                           "is not above zero, and has no logarithm; test for that with case");
    return expr_give_real(call, log(real), result);
}

static bool exponential(const struct expr_call *call, struct typed_value *result)
{
    double real;
    if (!expr_read_real(call, 0, &real))
        return false;
    return expr_give_real(call, exp(real), result);
}

/* Whether the exponent is whole, and the power is short enough to write out. */
static bool has_exact_power(const struct expr_call *call, double base, double exponent)
{
    const struct number *number = &call->arguments[1].number;
    bool is_whole =
        !number->wide &&
        (number->scale <= 0 || (number->scale <= TYPED_MOST_DIGITS &&
                                number->coefficient % number_powers_of_ten[number->scale] == 0));
    double places = MAX(call->arguments[0].number.scale, 0);
    double digits = fabs(base) > 1 ? places + log10(fabs(base)) : places;
    return is_whole && fabs(exponent) * MAX(digits, 0.25) <= MOST_POWER_DIGITS;
}

static bool give_exact_power(const struct expr_call *call, int exponent, struct typed_value *result)
{
    struct exact base, power = exact_of(1, 0), one = exact_of(1, 0);
    if (!expr_read_exact(call, 0, &base))
        return false;
    for (int i = 0; i < abs(exponent); i++)
        exact_multiply(&power, &base);
    exact_release(&base);
    if (exponent >= 0)
        return give_exact(call, &power, result);
    exact_write_quotient(expr_begin_result(call), &one, &power);
    exact_release(&power);
    return expr_finish_result(call, VALUE_NUMBER, result);
}

static bool power(const struct expr_call *call, struct typed_value *result)
{
    double base, exponent;
    int base_sign;
    if (!expr_read_real(call, 0, &base) || !expr_read_real(call, 1, &exponent) ||
        !read_sign(call, 0, &base_sign))
        return false;
    if (base_sign == 0 && exponent < 0)
        return true; /* It is a division by zero. */
    if (has_exact_power(call, base, exponent))
        return give_exact_power(call, (int)exponent, result);
    if (base < 0 && exponent != floor(exponent))
        return expr_refuse(call, 0,
                           "is negative, and has no fractional power; test for that with case");
    return expr_give_real(call, pow(base, exponent), result);
}

/* The floor of a whole number is a double in both engines, which PostgreSQL's % does not take. */
const struct expr_function expr_mathematics[] = {
    {"ceil", 1, 1, round_up, GIVES_NUMBER, .sql = "CAST(ceil($1 + 0.0) AS BIGINT)",
     .is_pure = true},
    {"exp", 1, 1, exponential, GIVES_NUMBER, .sql = "exp($d1)", .is_pure = true},
    {"floor", 1, 1, round_down, GIVES_NUMBER, .sql = "CAST(floor($1 + 0.0) AS BIGINT)",
     .is_pure = true},
    {"ln", 1, 1, logarithm, GIVES_NUMBER, .sql = "ln($d1)", .is_pure = true},
    {"pow", 2, 2, power, GIVES_NUMBER,
     .sql = "(CASE WHEN $1 = 0 AND $2 < 0 THEN NULL ELSE power($d1, $d2) END)", .is_pure = true},
    {"sign", 1, 1, sign, GIVES_NUMBER, .sql = "CAST(sign($1) AS INTEGER)", .is_pure = true},
    {"sqrt", 1, 1, square_root, GIVES_NUMBER, .sql = "sqrt($d1)", .is_pure = true},
    {0},
};
