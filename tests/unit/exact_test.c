/* Decimal arithmetic against GMP's rationals, and its roundings against their definition. */
#include "support.h"

#include <gmp.h>
#include <math.h>

#include "value/exact.h"
#include "value/real.h"

/* Reads digits with an optional point and exponent, by itself. */
static void to_rational(mpq_t out, const char *text)
{
    struct buffer digits = {0};
    long exponent = 0;
    const char *at = text;
    for (bool fraction = false; *at && *at != 'e'; at++) {
        exponent -= fraction;
        fraction |= *at == '.';
        if (*at != '.')
            buffer_add_byte(&digits, *at);
    }
    exponent += *at ? strtol(at + 1, NULL, 10) : 0;
    buffer_repeat(&digits, '0', (size_t)MAX(exponent, 0));
    buffer_add(&digits, SLICE("/1"));
    buffer_repeat(&digits, '0', (size_t)MAX(-exponent, 0));
    assert_int_equal(mpq_set_str(out, buffer_text(&digits), 10), 0);
    mpq_canonicalize(out);
    buffer_release(&digits);
}

/* From one digit to well past 128 bits. */
static struct exact random_number(mpq_t rational)
{
    struct buffer text = {0};
    size_t most = random_chance(2) ? 4 : 30;
    if (random_chance(4))
        buffer_add_byte(&text, '-');
    for (size_t digits = 1 + random_below(most); digits; digits--)
        buffer_add_byte(&text, (char)('0' + random_below(10)));
    if (random_chance(2))
        buffer_add_byte(&text, '.');
    for (size_t digits = random_below(most); digits; digits--)
        buffer_add_byte(&text, (char)('0' + random_below(10)));
    if (random_chance(6))
        buffer_printf(&text, "e%d", (int)random_between(-40, 40));
    struct value value = value_of(VALUE_TEXT, buffer_slice(&text));
    struct number number;
    assert_int_equal(number_parse(&value, &number), NUMBER_OK);
    struct exact exact = exact_of_number(&number, &value);
    to_rational(rational, buffer_text(&text));
    buffer_release(&text);
    return exact;
}

static void assert_equals(const struct exact *exact, mpq_t expected)
{
    struct buffer text = {0};
    mpq_t got;
    mpq_init(got);
    exact_write(&text, exact);
    to_rational(got, buffer_text(&text));
    assert_int_equal(number_json_length(buffer_slice(&text)), text.size);
    if (!mpq_equal(got, expected))
        fail_msg("%s", text.data);
    mpq_clear(got);
    buffer_release(&text);
}

static void short_numbers_are_written_as_printf_does(void **state)
{
    struct buffer got = {0}, expected = {0};
    (void)state;
    for (long long step = 0; step < 2000000000; step += step / 200 + 1) {
        long long numbers[] = {step, -step, 100000000 - step % 20, step % 10 * 10000000};
        for (size_t i = 0; i < COUNT_OF(numbers); i++) {
            int scale = (int)(step % 9) + 1;
            long long unit = number_powers_of_ten[scale], size = llabs(numbers[i]);
            struct exact exact = exact_of(numbers[i], scale);
            got.size = expected.size = 0;
            buffer_add_integer(&got, numbers[i]);
            exact_write(&got, &exact);
            buffer_printf(&expected, "%lld%s%lld.%0*lld", numbers[i], numbers[i] < 0 ? "-" : "",
                          size / unit, scale, size % unit);
            assert_string_equal(buffer_text(&got), buffer_text(&expected));
        }
    }
    buffer_release(&got);
    buffer_release(&expected);
}

static void sums_differences_products_and_order_are_exact(void **state)
{
    mpq_t total, term;
    (void)state;
    mpq_inits(total, term, NULL);
    for (size_t round = 0; round < 5000; round++) {
        random_seed(round);
        struct exact result = random_number(total);
        for (int step = 0; step < 4; step++) {
            struct exact operand = random_number(term);
            size_t operation = random_below(3);
            assert_int_equal(COMPARE(exact_compare(&result, &operand), 0),
                             COMPARE(mpq_cmp(total, term), 0));
            (operation == 0   ? exact_add
             : operation == 1 ? exact_subtract
                              : exact_multiply)(&result, &operand);
            (operation == 0 ? mpq_add : operation == 1 ? mpq_sub : mpq_mul)(total, total, term);
            assert_equals(&result, total);
            exact_release(&operand);
        }
        exact_release(&result);
    }
    mpq_clears(total, term, NULL);
}

/* The true result must lie between the midpoints on either side of the double that was written. */
static void assert_nearest(struct buffer *text, mpq_t truth, bool is_root)
{
    double written = strtod(buffer_text(text), NULL);
    mpq_t midpoint, neighbour;
    mpq_inits(midpoint, neighbour, NULL);
    for (int side = -1; side <= 1 && mpq_sgn(truth); side += 2) {
        mpq_set_d(midpoint, written);
        mpq_set_d(neighbour, nextafter(written, side < 0 ? -HUGE_VAL : HUGE_VAL));
        mpq_add(midpoint, midpoint, neighbour);
        mpq_div_2exp(midpoint, midpoint, 1);
        if (is_root)
            mpq_mul(midpoint, midpoint, midpoint);
        assert_true(COMPARE(mpq_cmp(midpoint, truth), 0) * side >= 0);
    }
    mpq_clears(midpoint, neighbour, NULL);
    text->size = 0;
}

static void ratios_and_roots_are_rounded_once_to_the_nearest_double(void **state)
{
    struct buffer text = {0};
    mpq_t top, bottom;
    (void)state;
    mpq_inits(top, bottom, NULL);
    for (size_t round = 0; round < 5000; round++) {
        random_seed(round);
        struct exact dividend = random_number(top), divisor = random_number(bottom);
        if (mpq_sgn(bottom)) {
            mpq_div(top, top, bottom);
            exact_write_ratio(&text, &dividend, &divisor);
            assert_nearest(&text, top, false);
            if (mpq_sgn(top) > 0) {
                exact_write_root_of_ratio(&text, &dividend, &divisor);
                assert_nearest(&text, top, true);
            }
        }
        exact_release(&dividend);
        exact_release(&divisor);
    }
    mpq_clears(top, bottom, NULL);
    buffer_release(&text);
}

static void short_numbers_parse_as_long_ones_do(void **state)
{
    static const char bytes[] = "0123456789000...-+e,/: \xFF\xB0";
    (void)state;
    for (size_t round = 0; round < 200000; round++) {
        char text[24] =
            "         "; /* Blanks are allowed, and make it too long for the short path. */
        random_seed(round);
        size_t size = 1 + random_below(8);
        for (size_t i = 0; i < size; i++)
            text[9 + i] = bytes[random_below(sizeof bytes - 1)];
        struct value bare = value_of(VALUE_CELL, (struct slice){text + 9, size}),
                     padded = value_of(VALUE_CELL, (struct slice){text, 9 + size});
        struct number quick, general;
        enum number_result result = number_parse(&bare, &quick);
        if (result != number_parse(&padded, &general) ||
            (result == NUMBER_OK &&
             (quick.coefficient != general.coefficient || quick.scale != general.scale)))
            fail_msg("%s", text);
    }
}

static double random_double(void)
{
    double quotient = (double)random_between(-100000, 100000) / (double)random_between(1, 100000);
    if (random_chance(2))
        return quotient;
    /* Few bits make digits that end in exactly a half. */
    uint64_t mantissa = random_bits() >> (11 + random_below(40));
    return ldexp((double)mantissa, (int)random_between(-70, 2));
}

static void a_double_is_written_as_the_shortest_of_printfs_that_reads_back(void **state)
{
    struct buffer got = {0};
    (void)state;
    for (uint64_t round = 0; round < 100000; round++) {
        random_seed(round);
        double number = random_double();
        char wanted[40];
        for (int digits = 15; digits <= 17; digits++) {
            snprintf(wanted, sizeof wanted, "%.*g", digits, number);
            if (strtod(wanted, NULL) == number)
                break;
        }
        got.size = 0;
        real_write(&got, number, false);
        if (fabs(frexp(number, &(int){0})) != 0.5)
            assert_string_equal(buffer_text(&got), wanted);
    }
    buffer_release(&got);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(short_numbers_are_written_as_printf_does),
        cmocka_unit_test(sums_differences_products_and_order_are_exact),
        cmocka_unit_test(ratios_and_roots_are_rounded_once_to_the_nearest_double),
        cmocka_unit_test(a_double_is_written_as_the_shortest_of_printfs_that_reads_back),
        cmocka_unit_test(short_numbers_parse_as_long_ones_do),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
