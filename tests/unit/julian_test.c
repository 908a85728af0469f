/* Dates and timestamps in the files of Spark and Hive that use the Julian calendar. */
#include "format/parquet/julian.h"
#include "support.h"

/* A column of this kind in a file whose footer has these keys and values, ended by NULL. */
static struct data_type column_in(enum type_kind kind, enum parquet_physical physical,
                                  const char *const *texts)
{
    struct thrift list = {0}, pairs[4] = {{0}}, parts[8] = {{0}};
    for (size_t i = 0; texts[2 * i]; i++) {
        parts[2 * i] = (struct thrift){
            .id = PAIR_KEY, .bytes = slice_of(texts[2 * i]), .next = &parts[2 * i + 1]};
        parts[2 * i + 1] = (struct thrift){.id = PAIR_VALUE, .bytes = slice_of(texts[2 * i + 1])};
        pairs[i] = (struct thrift){.first = &parts[2 * i], .next = list.first};
        list.first = &pairs[i];
    }
    struct data_type column = {.kind = kind, .physical = physical};
    julian_mark_columns(&(struct data_type){.kind = TYPE_ARRAY, .children = &column, .count = 1},
                        &list);
    return column;
}

#define VERSION "org.apache.spark.version"
#define LEGACY "org.apache.spark.legacyDateTime", ""
#define LEGACY_INT96 "org.apache.spark.legacyINT96", ""
#define ZONE "org.apache.spark.timeZone"

static void the_footer_tells_the_calendar(void **state)
{
    /* The first letter of the calendar for dates, timestamps and INT96, and then the footer. */
    static const char *const files[][8] = {
        {"GGG"},
        {"GGG", VERSION, "4.1.2"},
        {"GGG", VERSION, "10.0.0"},
        {"JUU", VERSION, "2.4.8"},
        {"GGU", VERSION, "3.0.3"},
        {"JJG", VERSION, "3.5.0", LEGACY, ZONE, "UTC"},
        {"JUG", VERSION, "3.5.0", LEGACY, ZONE, "Europe/Paris"},
        {"GGJ", VERSION, "3.5.0", LEGACY_INT96, ZONE, "UTC"},
        {"UUU", "org.apache.spark.sql.parquet.row.metadata", "{}"},
        {"JGG", "writer.date.proleptic", "false"},
        {"GGG", "writer.date.proleptic", "true"},
    };
    static const char letters[] = {
        [CALENDAR_GREGORIAN] = 'G', [CALENDAR_JULIAN] = 'J', [CALENDAR_UNKNOWN] = 'U'};
    (void)state;
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        const char *const *footer = files[i] + 1;
        char found[] = {letters[column_in(TYPE_DATE, PHYSICAL_INT32, footer).calendar],
                        letters[column_in(TYPE_TIMESTAMP, PHYSICAL_INT64, footer).calendar],
                        letters[column_in(TYPE_TIMESTAMP, PHYSICAL_INT96, footer).calendar], '\0'};
        assert_string_equal(found, files[i][0]);
    }
}

/* Walks back from 4 October 1582, which 15 October followed. A 29 February that the Gregorian
 * calendar lacks becomes 1 March, as in Spark. */
static void every_julian_day_keeps_its_date(void **state)
{
    struct data_type type = {.kind = TYPE_TIMESTAMP, .calendar = CALENDAR_JULIAN};
    struct date date = {1582, 10, 4};
    struct error error;
    (void)state;
    for (int64_t day = calendar_days((struct date){1582, 10, 15}) - 1; date.year > 0; day--) {
        int128 time = (int128)day * DAY + 13 * HOUR;
        int64_t expected = calendar_days((struct date){date.year, date.month, 1}) + date.day - 1;
        assert_true(julian_correct(&type, &time, &error));
        assert_true(time == (int128)expected * DAY + 13 * HOUR);
        if (--date.day > 0)
            continue;
        if (--date.month == 0)
            date = (struct date){date.year - 1, 12, 0};
        date.day = calendar_month_length(date.year % 4 ? 2001 : 2004, date.month);
    }
}

static void an_unknown_calendar_is_refused_only_where_it_matters(void **state)
{
    const struct {
        enum type_kind kind;
        struct date first;
    } limits[] = {{TYPE_DATE, {1582, 10, 15}}, {TYPE_TIMESTAMP, {1900, 1, 1}}};
    struct error error;
    (void)state;
    for (size_t i = 0; i < COUNT_OF(limits); i++) {
        struct data_type type = {.kind = limits[i].kind, .calendar = CALENDAR_UNKNOWN};
        int128 first = (int128)calendar_days(limits[i].first) * DAY, time = first;
        assert_true(julian_correct(&type, &time, &error) && time == first);
        time -= DAY;
        assert_false(julian_correct(&type, &time, &error));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_footer_tells_the_calendar),
        cmocka_unit_test(every_julian_day_keeps_its_date),
        cmocka_unit_test(an_unknown_calendar_is_refused_only_where_it_matters),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
