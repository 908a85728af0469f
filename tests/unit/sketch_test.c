/* approx_count_distinct and approx_quantile keep to the error and the size that the manual states,
 * and their contents do not depend on how the values came together. */
#include "support.h"

#include <math.h>

#include "aggregate/formulas.h"

enum {
    PARTS = 5
};

struct bench {
    struct formulas formulas;
    struct aggregates aggregates;
    struct accumulator *whole, *parts[PARTS];
    struct entry *entry;
    struct buffer text;
};

/* Every call of `list` is on the field v. */
static void bench_init(struct bench *bench, const char *list)
{
    struct slice text = slice_of(list);
    struct error error;
    *bench = (struct bench){.entry = memory_zeroed(1, entry_size(1))};
    assert_true(formulas_parse(&bench->formulas, &bench->aggregates, (struct text_list){&text, 1},
                               &(struct formula_options){0}, &error));
    bench->whole = memory_zeroed(1, bench->aggregates.size);
    for (size_t i = 0; i < PARTS; i++)
        bench->parts[i] = memory_zeroed(1, bench->aggregates.size);
}

static void free_accumulator(struct bench *bench, struct accumulator *accumulator)
{
    accumulator_clear(&bench->aggregates, accumulator);
    memory_free(accumulator);
}

static void bench_release(struct bench *bench)
{
    free_accumulator(bench, bench->whole);
    for (size_t i = 0; i < PARTS; i++)
        free_accumulator(bench, bench->parts[i]);
    aggregates_release(&bench->aggregates);
    formulas_release(&bench->formulas);
    memory_free(bench->entry);
    buffer_release(&bench->text);
}

/* Adds digits * 10^exponent to the whole, and to one of the parts. */
static void add(struct bench *bench, int64_t digits, int exponent)
{
    struct cell *cell = bench->entry->cells;
    bench->text.size = 0;
    buffer_add_integer(&bench->text, digits);
    if (exponent)
        buffer_printf(&bench->text, "e%d", exponent);
    cell->value = value_of(VALUE_NUMBER, buffer_slice(&bench->text));
    assert_int_equal(number_parse(&cell->value, &cell->number), NUMBER_OK);
    struct accumulator *part = bench->parts[random_below(1 + random_below(PARTS))];
    accumulator_add(&bench->aggregates, bench->whole, bench->entry, (struct moment){0});
    accumulator_add(&bench->aggregates, part, bench->entry, (struct moment){0});
}

static double result_of(struct bench *bench, size_t call)
{
    struct value *values = bench->formulas.calls;
    accumulator_results(&bench->aggregates, bench->whole, values, &bench->text);
    char *digits = memory_copy_text(values[call].data, values[call].size);
    double result = strtod(digits, NULL);
    memory_free(digits);
    return result;
}

/* Merges the parts by way of their stored form, and returns the size of that for the whole. */
static size_t assert_parts_make_whole(struct bench *bench)
{
    struct aggregates *aggregates = &bench->aggregates;
    struct accumulator *merged = memory_zeroed(1, aggregates->size);
    struct buffer expected = {0}, got = {0};
    struct error error;
    for (size_t i = 0, first = random_below(PARTS); i < PARTS; i++) {
        struct accumulator *part = bench->parts[(first + i) % PARTS];
        accumulator_encode(aggregates, part, &got);
        accumulator_clear(aggregates, part);
        struct byte_reader reader = {.rest = buffer_slice(&got)};
        assert_true(accumulator_decode(aggregates, part, &reader, &(uint64_t){0}, &error));
        assert_false(reader.damaged || reader.rest.size);
        accumulator_merge(aggregates, merged, part);
        got.size = 0;
    }
    accumulator_encode(aggregates, bench->whole, &expected);
    accumulator_encode(aggregates, merged, &got);
    assert_true(slice_equal(buffer_slice(&expected), buffer_slice(&got)));
    size_t size = got.size;
    free_accumulator(bench, merged);
    buffer_release(&expected);
    buffer_release(&got);
    return size;
}

/* The estimate for `count` consecutive numbers, some of which come twice. */
static double estimate_of(int64_t count)
{
    struct bench bench;
    bench_init(&bench, "approx_count_distinct:v");
    int64_t first = random_between(0, INT64_C(1) << 40);
    for (int64_t i = 0; i < count; i++) {
        add(&bench, first + i, 0);
        if (random_chance(8))
            add(&bench, first + random_between(0, i), 0);
    }
    assert_true(assert_parts_make_whole(&bench) < 16384 + 16);
    double estimate = result_of(&bench, 0);
    bench_release(&bench);
    return estimate;
}

static void small_sets_are_counted_exactly(void **state)
{
    static const int64_t counts[] = {0, 1, 2, 100, 1023, 1024};
    (void)state;
    random_seed(0);
    for (size_t i = 0; i < COUNT_OF(counts); i++)
        assert_int_equal(estimate_of(counts[i]), counts[i]);
}

static void large_sets_have_the_stated_standard_error(void **state)
{
    enum {
        ROUNDS = 60
    };
    double squares = 0, sum = 0;
    (void)state;
    for (size_t round = 0; round < ROUNDS; round++) {
        random_seed(round);
        double count = floor(1025 * pow(1.1, (double)round)); /* Up to 280,000. */
        double relative_error = estimate_of((int64_t)count) / count - 1;
        assert_true(fabs(relative_error) < 5 * 0.0081);
        squares += relative_error * relative_error;
        sum += relative_error;
    }
    assert_true(sqrt(squares / ROUNDS) < 0.0081 * 1.2);
    assert_true(fabs(sum / ROUNDS) < 0.004);
}

static void quantiles_are_within_half_a_percent(void **state)
{
    (void)state;
    for (size_t round = 0; round < 200; round++) {
        random_seed(round);
        struct bench bench;
        char list[100];
        int thousandths = (int)random_between(0, 1000);
        snprintf(list, sizeof list, "a=approx_quantile(v, %de-3), b=quantile_cont(v, %de-3)",
                 thousandths, thousandths);
        bench_init(&bench, list);
        int sign = random_chance(3) ? -1 : 1, spread = (int)random_between(0, 12);
        for (int64_t left = random_between(1, 500); left--;)
            add(&bench, sign * random_between(0, number_powers_of_ten[random_between(1, 18)]),
                (int)random_between(-spread, spread));
        double exact = result_of(&bench, 1);
        assert_true(fabs(result_of(&bench, 0) - exact) <= 0.005 * fabs(exact));
        bench_release(&bench);
    }
}

static void too_many_buckets_lose_only_the_values_nearest_to_zero(void **state)
{
    struct bench bench;
    (void)state;
    random_seed(0);
    bench_init(&bench, "a=approx_quantile(v, 0), b=approx_quantile(v, .45), "
                       "c=approx_quantile(v, .75), d=approx_quantile(v, 1)");
    /* Each of 21,600 buckets once, in a scattered order. */
    for (int i = 0; i < 21600; i++) {
        int bucket = i * 7919 % 21600, magnitude = bucket / 2;
        add(&bench, (bucket % 2 ? -1 : 1) * (100 + magnitude % 900), magnitude / 900);
    }
    assert_true(assert_parts_make_whole(&bench) < 16000 * 2 + 32);
    assert_true(result_of(&bench, 0) == -999e11);
    assert_true(result_of(&bench, 1) == 0);
    assert_true(result_of(&bench, 2) == 999e5 * 0.75 + 100e6 * 0.25);
    assert_true(result_of(&bench, 3) == 999e11);
    bench_release(&bench);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(small_sets_are_counted_exactly),
        cmocka_unit_test(large_sets_have_the_stated_standard_error),
        cmocka_unit_test(quantiles_are_within_half_a_percent),
        cmocka_unit_test(too_many_buckets_lose_only_the_values_nearest_to_zero),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
