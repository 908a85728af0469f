#include "value/real.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "value/exact.h"

/* Most data has a few decimal places. Dividing two exact doubles rounds as reading the text
 * would. */
static bool write_short(struct buffer *out, double number)
{
    enum {
        MOST_PLACES = 6
    };
    for (int32_t scale = 0; fabs(number) >= 1e-4 && scale <= MOST_PLACES; scale++) {
        double power = (double)number_powers_of_ten[scale], scaled = number * power;
        if (fabs(scaled) >= 1e15)
            break;
        int64_t digits = (int64_t)(scaled + copysign(0.5, scaled));
        if ((double)digits / power == number) {
            struct exact exact = exact_of(digits, scale);
            exact_write(out, &exact);
            return true;
        }
    }
    return false;
}

__extension__ typedef unsigned __int128 uint128;

/* What the loop over snprintf in real_write finds, in whole numbers and about ten times as fast. It
 * takes the numbers that %g writes with no exponent, but for powers of two.
 *
 * The number is mantissa / 2^shift. Times 10^places, and rounded, that gives its digits. They read
 * back as the number if they are less than half of the mantissa's last bit from it. */
static bool write_usual(struct buffer *out, double number)
{
    int exponent;
    double fraction = frexp(fabs(number), &exponent);
    if (fabs(number) < 1e-4 || fabs(number) >= 1e15 || fraction == 0.5)
        return false;
    uint64_t mantissa = (uint64_t)ldexp(fraction, DBL_MANT_DIG);
    int shift = DBL_MANT_DIG - exponent;
    uint128 one = (uint128)1 << shift, power = 1;
    int32_t places = 0;
    for (; mantissa * power >> shift < (uint128)number_powers_of_ten[DBL_DIG - 1]; places++)
        power *= 10;
    for (int count = DBL_DIG; count <= DBL_DECIMAL_DIG; count++, places++, power *= 10) {
        int64_t digits = (int64_t)(mantissa * power >> shift);
        uint128 distance = mantissa * power & (one - 1);
        if (distance * 2 > one || (distance * 2 == one && digits % 2)) {
            digits++;
            distance = one - distance;
        }
        if (distance * 2 == power)
            return false;
        if (distance * 2 > power)
            continue;
        for (; places > 0 && digits % 10 == 0; places--)
            digits /= 10;
        struct exact exact = exact_of(number < 0 ? -digits : digits, places);
        exact_write(out, &exact);
        return true;
    }
    return false;
}

static double read_back(const char *text, bool is_single)
{
    return is_single ? strtof(text, NULL) : strtod(text, NULL);
}

/* Neighbours are twice as far above a power of two as below it, so there a spelling above may do
 * where the nearest does not. Subnormal numbers have fewer digits than the rest. */
void real_write(struct buffer *out, double number, bool is_single)
{
    char text[48];
    if (!is_single && (write_short(out, number) || write_usual(out, number)))
        return;
    bool is_power = fabs(frexp(number, &(int){0})) == 0.5,
         is_tiny = fabs(number) < (is_single ? FLT_MIN : DBL_MIN);
    int usual_digits = is_single ? FLT_DIG : DBL_DIG;
    for (int digits = is_tiny ? 1 : usual_digits; digits <= DBL_DECIMAL_DIG; digits++) {
        snprintf(text, sizeof text, "%.*g", digits, number);
        if (is_power && read_back(text, is_single) != number)
            snprintf(text, sizeof text, "%.*Lg", digits,
                     number * (1 + (long double)(is_single ? FLT_EPSILON : DBL_EPSILON) / 8));
        if (read_back(text, is_single) == number)
            break;
    }
    buffer_add(out, slice_of(text));
}

static int significant_digits(struct slice text)
{
    int count = 0, zeros = 0;
    for (size_t i = 0; i < text.size; i++) {
        if (text.data[i] == '0') {
            zeros += count > 0;
        } else if (is_digit(text.data[i])) {
            count += zeros + 1;
            zeros = 0;
        }
    }
    return count;
}

static bool convert_long(const struct number *number, const struct value *value, bool is_single,
                         double *real)
{
    struct exact exact = exact_of_number(number, value);
    struct buffer text = {0};
    exact_write(&text, &exact);
    exact_release(&exact);
    *real = read_back(buffer_text(&text), is_single);
    int digits = significant_digits(buffer_slice(&text));
    text.size = 0;
    buffer_printf(&text, "%.*e", MAX(digits - 1, 0), *real);
    struct value again = value_of(VALUE_NUMBER, buffer_slice(&text));
    struct number parsed;
    bool same = (number_parse(&again, &parsed) == NUMBER_OK &&
                 !exact_compare_numbers(number, value, &parsed, &again)) ||
                read_back(buffer_text(&text), is_single) != *real;
    buffer_release(&text);
    return same;
}

bool real_of_number(const struct number *number, const struct value *value, bool is_single,
                    double *real)
{
    if (!number->wide && !number->coefficient) {
        *real = *value->data == '-' ? -0.0 : 0.0;
        return true;
    }
    if (is_single || number->wide || number->scale < 0 ||
        number->scale >= (int)COUNT_OF(number_powers_of_ten) ||
        llabs(number->coefficient) >= number_powers_of_ten[DBL_DIG])
        return convert_long(number, value, is_single, real);
    *real = (double)number->coefficient / (double)number_powers_of_ten[number->scale];
    return true;
}
