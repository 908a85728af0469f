/* Single values between text and Parquet's plain encoding. libc is the judge. */
#include <math.h>
#include <time.h>

#include "format/parquet/spell_cells.h"
#include "support.h"

static struct datum_caster caster;
static struct datum_speller speller;

static struct data_type type_of(enum type_kind kind, enum parquet_physical physical)
{
    return (struct data_type){.kind = kind,
                              .physical = physical,
                              .width = type_physical_width(physical),
                              .unit = MICROSECOND};
}

/* The text, or else the message. It lasts until the next. */
static const char *spell(const struct data_type *type, const void *bytes)
{
    static struct error result;
    struct value value;
    if (datum_spell(&speller, type, (struct slice){bytes, type->width}, &value, &result))
        snprintf(result.message, sizeof result.message, "%.*s", SLICE_ARGS(value_spelling(&value)));
    return result.message;
}

static void assert_casts(const struct data_type *type, const char *text, const void *bytes)
{
    struct value value =
        value_of(type->kind <= TYPE_DOUBLE ? VALUE_NUMBER : VALUE_STRING, slice_of(text));
    struct datum datum;
    struct error error;
    if (!datum_cast(&caster, type, &value, &datum, &error))
        fail_msg("%s", error.message);
    if (!slice_equal(datum_bytes(&datum), (struct slice){bytes, type->width}))
        fail_msg("%s became %s", text, spell(type, datum.own));
}

static void check_real(double full, float single)
{
    struct data_type doubles = type_of(TYPE_DOUBLE, PHYSICAL_DOUBLE),
                     floats = type_of(TYPE_FLOAT, PHYSICAL_FLOAT);
    char text[32];
    if (isfinite(full)) {
        assert_memory_equal(&(double){strtod(spell(&doubles, &full), NULL)}, &full, sizeof full);
        assert_casts(&doubles, spell(&doubles, &full), &full);
        snprintf(text, sizeof text, "%.17g", full);
        assert_casts(&doubles, text, &full);
    }
    if (isfinite(single)) {
        assert_memory_equal(&(float){strtof(spell(&floats, &single), NULL)}, &single,
                            sizeof single);
        assert_casts(&floats, spell(&floats, &single), &single);
    }
}

static void every_float_and_double_comes_back_bit_for_bit(void **state)
{
    (void)state;
    random_seed(0);
    check_real(0.0, 0.0F);
    check_real(-0.0, -0.0F);
    for (int power = -1074; power < 1024; power++)
        check_real(ldexp(1, power), ldexpf(-1, power % 150));
    for (size_t round = 0; round < 10000; round++) {
        union {
            uint64_t bits;
            double full;
            float single;
        } any = {random_bits()};
        double usual =
            (double)((int64_t)any.bits >> random_below(64)) / pow(10, (double)random_below(9));
        check_real(any.full, any.single);
        check_real(usual, (float)usual);
    }
}

/* The spellings are Python's. */
static void a_double_has_its_shortest_spelling(void **state)
{
    static const char *const texts[] = {"0.1",
                                        "0.30000000000000004",
                                        "100.0",
                                        "-0.0",
                                        "1e+23",
                                        "1e-05",
                                        "5e-324",
                                        "2.2250738585072014e-308",
                                        "1.7976931348623157e+308",
                                        "5.684341886080802e-14",
                                        "6.189700196426902e+26"};
    struct data_type type = type_of(TYPE_DOUBLE, PHYSICAL_DOUBLE);
    (void)state;
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        double real = strtod(texts[i], NULL);
        assert_casts(&type, texts[i], &real);
        assert_string_equal(spell(&type, &real), texts[i]);
    }
}

/* The date, and unless `microseconds` is negative the time. */
static struct phrase by_libc(time_t seconds, int64_t microseconds)
{
    struct phrase result;
    struct tm parts;
    gmtime_r(&seconds, &parts);
    int year = parts.tm_year + 1900;
    int size = snprintf(result.text, sizeof result.text,
                        year < 0 || year > 9999 ? "%+05d-%02d-%02d" : "%04d-%02d-%02d", year,
                        parts.tm_mon + 1, parts.tm_mday);
    if (microseconds >= 0)
        snprintf(result.text + size, sizeof result.text - (size_t)size, "T%02d:%02d:%02d.%0*dZ",
                 parts.tm_hour, parts.tm_min, parts.tm_sec, microseconds % 1000 ? 6 : 3,
                 (int)(microseconds % 1000 ? microseconds : microseconds / 1000));
    return result;
}

static void check_time(int64_t count)
{
    struct data_type times = type_of(TYPE_TIMESTAMP, PHYSICAL_INT64),
                     dates = type_of(TYPE_DATE, PHYSICAL_INT32);
    int32_t day = (int32_t)(count >> 32);
    struct phrase time =
                      by_libc(floor_divide(count, 1000000), (count % 1000000 + 1000000) % 1000000),
                  date = by_libc((time_t)day * 86400, -1);
    assert_string_equal(spell(&times, &count), time.text);
    assert_casts(&times, time.text, &count);
    assert_string_equal(spell(&dates, &day), date.text);
    assert_casts(&dates, date.text, &day);
}

static void every_date_and_timestamp_is_spelled_as_by_libc_and_comes_back(void **state)
{
    (void)state;
    random_seed(0);
    check_time(INT64_MIN);
    check_time(INT64_MAX);
    for (size_t round = 0; round < 30000; round++) {
        int64_t edge =
            INT64_MAX / 1000 + random_between(-800, 800) * (DAY / 1000) + random_between(-2, 2);
        check_time((int64_t)random_bits() >> random_below(16));
        check_time(round % 2 ? edge : -edge); /* Where 64 bits of nanoseconds end. */
    }
}

/* Spark adds the microseconds from the Julian epoch to 1970, and lets the sum wrap. */
static void an_int96_is_the_time_that_spark_meant(void **state)
{
    struct data_type type = type_of(TYPE_TIMESTAMP, PHYSICAL_INT96);
    const int64_t day = DAY / MICROSECOND, times[] = {0, -1, 1704141296123456, 9089380393200000000};
    (void)state;
    for (size_t i = 0; i < COUNT_OF(times); i++) {
        int64_t julian = (int64_t)((uint64_t)times[i] + (uint64_t)(2440588 * day)),
                stored[] = {julian % day * 1000, julian / day};
        assert_string_equal(spell(&type, stored), by_libc(floor_divide(times[i], 1000000),
                                                          (times[i] % 1000000 + 1000000) % 1000000)
                                                      .text);
    }
}

static void a_time_of_day_does_not_wrap_at_midnight(void **state)
{
    struct data_type type = type_of(TYPE_TIME, PHYSICAL_INT64);
    const int64_t day = DAY / MICROSECOND;
    (void)state;
    assert_string_equal(spell(&type, &(int64_t){day - 1}), "23:59:59.999999");
    assert_string_equal(spell(&type, &day), "24:00:00.000");
    assert_non_null(strstr(spell(&type, &(int64_t){day + 1}), "is not from"));
    assert_non_null(strstr(spell(&type, &(int64_t){-1}), "is not from"));
}

static void assert_cell_is_as_spelled(const struct data_type *type, const void *bytes)
{
    struct arena arena = {0};
    struct slice datum = {bytes, type->width};
    struct cell cell;
    struct error error;
    struct spelling spelling = {.datums = &datum, .cells = &cell, .count = 1};
    assert_int_equal(spell_cells(&speller, type, spelling, &arena, &error), 1);
    assert_string_equal(arena_copy(&arena, value_spelling(&cell.value)).data, spell(type, bytes));
    struct number number;
    if (cell.value.flags & VALUE_IS_NUMBER) {
        assert_int_equal(number_parse(&cell.value, &number), NUMBER_OK);
        assert_int_equal(cell.number.coefficient, number.coefficient);
        assert_int_equal(cell.number.scale, number.scale);
    }
    arena_release(&arena);
}

static void a_cell_has_the_spelling_and_the_number_of_its_datum(void **state)
{
    struct data_type doubles = type_of(TYPE_DOUBLE, PHYSICAL_DOUBLE),
                     decimals = type_of(TYPE_DECIMAL, PHYSICAL_INT64);
    (void)state;
    random_seed(0);
    for (size_t round = 0; round < 30000; round++) {
        int64_t whole = (int64_t)random_bits() >> random_below(64);
        if (random_chance(2))
            whole -= whole % number_powers_of_ten[random_below(8)];
        double real = (double)whole / (double)number_powers_of_ten[random_below(9)];
        decimals.scale = (int)random_below(12);
        assert_cell_is_as_spelled(&decimals, &whole);
        assert_cell_is_as_spelled(&doubles, &real);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_float_and_double_comes_back_bit_for_bit),
        cmocka_unit_test(a_double_has_its_shortest_spelling),
        cmocka_unit_test(every_date_and_timestamp_is_spelled_as_by_libc_and_comes_back),
        cmocka_unit_test(a_cell_has_the_spelling_and_the_number_of_its_datum),
        cmocka_unit_test(an_int96_is_the_time_that_spark_meant),
        cmocka_unit_test(a_time_of_day_does_not_wrap_at_midnight),
    };
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    datum_caster_release(&caster);
    datum_speller_release(&speller);
    return failures;
}
