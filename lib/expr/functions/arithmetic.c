/* Exact arithmetic. Each function has two ways to the same digits. Nearly all decimals are small
 * (see typed.h), and are worked on in machine integers. The rest go to value/exact.h. Times and
 * intervals are left to times.c. */
#include "expr/functions/times.h"

#include "expr/sql.h"
#include "value/real.h"

ALWAYS_INLINE bool read_numbers(const struct expr_call *call)
{
    for (size_t i = 0; i < call->count; i++)
        if (UNLIKELY(typed_read_number(&call->arguments[i]) != NUMBER_OK))
            return expr_refuse_number(call, i);
    return true;
}

static bool is_interval(const struct expr_call *call, size_t argument)
{
    return call->arguments[argument].form == TYPED_INTERVAL;
}

/* Whether both arguments are numbers. An interval is left as it is. */
ALWAYS_INLINE bool read_plain_numbers(const struct expr_call *call)
{
    return !is_interval(call, 0) && !is_interval(call, 1) &&
           typed_read_number(&call->arguments[0]) == NUMBER_OK &&
           typed_read_number(&call->arguments[1]) == NUMBER_OK;
}

static bool is_small(const struct number *number)
{
    return !number->wide && number->scale >= 0 && number->scale < TYPED_MOST_DIGITS;
}

static bool are_both_small(const struct expr_call *call)
{
    return is_small(&call->arguments[0].number) && is_small(&call->arguments[1].number);
}

/* The coefficient that a small number has at a small scale, which is at least its own. */
static int128 coefficient_at(const struct number *number, int32_t scale)
{
    return (int128)number->coefficient * number_powers_of_ten[scale - number->scale];
}

/* Two small arguments, at the greater of their scales. */
struct aligned {
    int128 left, right;
    int32_t scale;
};

ALWAYS_INLINE struct aligned align(const struct expr_call *call)
{
    const struct number *left = &call->arguments[0].number;
    const struct number *right = &call->arguments[1].number;
    int32_t scale = MAX(left->scale, right->scale);
    return (struct aligned){coefficient_at(left, scale), coefficient_at(right, scale), scale};
}

ALWAYS_INLINE bool give_decimal(const struct expr_call *call, int128 coefficient, int32_t scale,
                                struct typed_value *result)
{
    if (LIKELY(decimal_is_small(coefficient, scale)))
        typed_set_small(result, (int64_t)coefficient, scale);
    else
        typed_set_exact(result, &(struct exact){.small = coefficient, .scale = scale},
                        call->context);
    return true;
}

/* The caller releases it. */
static struct exact exact_argument(const struct expr_call *call, size_t argument)
{
    const struct typed_value *typed = &call->arguments[argument];
    return exact_of_number(&typed->number, &typed->value);
}

static bool is_zero(const struct expr_call *call, size_t argument)
{
    const struct number *number = &call->arguments[argument].number;
    if (!number->wide)
        return number->coefficient == 0;
    struct exact exact = exact_argument(call, argument);
    int sign = exact_sign(&exact);
    exact_release(&exact);
    return sign == 0;
}

static bool apply_exactly(void (*operation)(struct exact *, const struct exact *),
                          const struct expr_call *call, struct typed_value *result)
{
    struct exact left = exact_argument(call, 0);
    struct exact right = exact_argument(call, 1);
    operation(&left, &right);
    typed_set_exact(result, &left, call->context);
    exact_release(&left);
    exact_release(&right);
    return true;
}

static bool add(const struct expr_call *call, struct typed_value *result)
{
    if (UNLIKELY(!read_plain_numbers(call)))
        return times_add(call, result);
    if (!are_both_small(call))
        return apply_exactly(exact_add, call, result);
    struct aligned terms = align(call);
    return give_decimal(call, terms.left + terms.right, terms.scale, result);
}

static bool subtract(const struct expr_call *call, struct typed_value *result)
{
    if (UNLIKELY(!read_plain_numbers(call)))
        return times_subtract(call, result);
    if (UNLIKELY(call->context->time_format.pattern))
        times_doubt_difference(call);
    if (!are_both_small(call))
        return apply_exactly(exact_subtract, call, result);
    struct aligned terms = align(call);
    return give_decimal(call, terms.left - terms.right, terms.scale, result);
}

static bool multiply(const struct expr_call *call, struct typed_value *result)
{
    if (UNLIKELY(is_interval(call, 0) != is_interval(call, 1)))
        return times_multiply_interval(call, result);
    if (!read_numbers(call))
        return false;
    if (!are_both_small(call))
        return apply_exactly(exact_multiply, call, result);
    const struct number *left = &call->arguments[0].number;
    const struct number *right = &call->arguments[1].number;
    return give_decimal(call, (int128)left->coefficient * right->coefficient,
                        left->scale + right->scale, result);
}

/* Like a quotient, it is null if the divisor is zero. */
static bool take_remainder(const struct expr_call *call, struct typed_value *result)
{
    if (!read_numbers(call))
        return false;
    if (is_zero(call, 1))
        return true;
    if (!are_both_small(call))
        return apply_exactly(exact_remainder, call, result);
    struct aligned terms = align(call);
    return give_decimal(call, terms.left % terms.right, terms.scale, result);
}

/* Divides every `factor` out of a number that is not zero, and returns how many there were. */
static int32_t remove_factors(int64_t *number, int64_t factor)
{
    int32_t count = 0;
    for (; *number % factor == 0; *number /= factor)
        count++;
    return count;
}

/* A quotient ends if all factors of the divisor but 2 and 5 cancel, and then it is given in full.
 * Otherwise it is the nearest double. False if machine numbers do not suffice for that. */
static bool divide_small(const struct expr_call *call, struct typed_value *result)
{
    const struct number *dividend = &call->arguments[0].number;
    const struct number *divisor = &call->arguments[1].number;
    int64_t other_factors = divisor->coefficient;
    int32_t twos = remove_factors(&other_factors, 2);
    int32_t fives = remove_factors(&other_factors, 5);
    if (dividend->coefficient % other_factors == 0) {
        int32_t places = MAX(twos, fives);
        if (places > TYPED_MOST_DIGITS)
            return false;
        int128 quotient =
            (int128)dividend->coefficient * number_powers_of_ten[places] / divisor->coefficient;
        int32_t scale = dividend->scale + places - divisor->scale;
        for (; scale > 0 && quotient % 10 == 0; scale--)
            quotient /= 10;
        return give_decimal(call, quotient, scale, result);
    }
    /* Doubles hold whole numbers below 2^53 exactly, so their quotient is rounded only once. */
    const int128 limit = (int128)1 << 53;
    struct aligned terms = align(call);
    if (terms.left <= -limit || terms.left >= limit || terms.right <= -limit ||
        terms.right >= limit)
        return false;
    double quotient = (double)(int64_t)terms.left / (double)(int64_t)terms.right;
    real_write(expr_begin_result(call), quotient, false);
    return expr_finish_result(call, VALUE_NUMBER, result);
}

static bool divide(const struct expr_call *call, struct typed_value *result)
{
    if (UNLIKELY(is_interval(call, 0) && !is_interval(call, 1) &&
                 !call->arguments[1].is_difference))
        return times_divide_interval(call, result);
    if (!read_numbers(call))
        return false;
    if (is_zero(call, 1))
        return true;
    if (are_both_small(call) && divide_small(call, result))
        return true;
    struct exact dividend = exact_argument(call, 0);
    struct exact divisor = exact_argument(call, 1);
    exact_write_quotient(expr_begin_result(call), &dividend, &divisor);
    exact_release(&dividend);
    exact_release(&divisor);
    return expr_finish_result(call, VALUE_NUMBER, result);
}

static bool absolute(const struct expr_call *call, struct typed_value *result)
{
    if (!read_numbers(call))
        return false;
    struct exact number = exact_argument(call, 0);
    struct exact sign = exact_of(exact_sign(&number) < 0 ? -1 : 1, 0);
    exact_multiply(&number, &sign);
    typed_set_exact(result, &number, call->context);
    exact_release(&number);
    return true;
}

/* The second argument of round, which is 0 if it is left out. */
static bool read_places(const struct expr_call *call, int32_t *places)
{
    struct exact exact = call->count > 1 ? exact_argument(call, 1) : exact_of(0, 0);
    bool is_sensible = !exact.is_big && !exact.scale && exact.small >= -NUMBER_MOST_DIGITS &&
                       exact.small <= NUMBER_MOST_DIGITS;
    *places = is_sensible ? (int32_t)exact.small : 0;
    exact_release(&exact);
    if (is_sensible)
        return true;
    return value_error(expr_argument(call, 1), "is not a whole number of places to round to",
                       call->error);
}

/* Halves go away from zero. */
static bool round_to_places(const struct expr_call *call, struct typed_value *result)
{
    int32_t places;
    if (!read_numbers(call) || !read_places(call, &places))
        return false;
    const struct number *number = &call->arguments[0].number;
    if (is_small(number) && places >= 0 && places < number->scale) {
        int64_t unit = number_powers_of_ten[number->scale - places];
        int64_t half = number->coefficient < 0 ? -unit / 2 : unit / 2;
        return give_decimal(call, (number->coefficient + half) / unit, places, result);
    }
    struct exact exact = exact_argument(call, 0);
    exact_round(&exact, places);
    typed_set_exact(result, &exact, call->context);
    exact_release(&exact);
    return true;
}

/* Adding and subtracting are not pure, since they may read times. expr_fold knows when they do not.
 */
const struct expr_function expr_arithmetic[] = {
    {"+", 2, 2, add, .write_sql = sql_write_sum, .range = times_range_of_shift,
     .is_operator = true},
    {"-", 2, 2, subtract, .write_sql = sql_write_sum, .range = times_range_of_shift,
     .is_operator = true},
    {"*", 2, 2, multiply, .sql = "($1 * $2)", .is_operator = true, .is_pure = true},
    {"/", 2, 2, divide, .sql = "($d1 / NULLIF($2, 0))", .is_operator = true, .is_pure = true},
    {"%", 2, 2, take_remainder, GIVES_NUMBER, .sql = "($1 % NULLIF($2, 0))", .is_operator = true,
     .is_pure = true},
    {"abs", 1, 1, absolute, GIVES_NUMBER, .sql = "abs($1)", .is_pure = true},
    /* PostgreSQL rounds no double to a number of places. */
    {"round", 1, 2, round_to_places, GIVES_NUMBER,
     .sql = "round(CAST($1 AS DECIMAL(38, 12)){, $2})", .is_pure = true},
    {0},
};
