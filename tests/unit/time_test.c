/* Times, zones and grids against libc and their definitions. */
#include "support.h"

#include <time.h>

#include "value/time/grid.h"

static const char *const zone_names[] = {"America/Anchorage",
                                         "Europe/Dublin",
                                         "Australia/Lord_Howe",
                                         "Asia/Kathmandu",
                                         "Pacific/Apia",
                                         "America/Sao_Paulo",
                                         "UTC"};

static enum time_result parse(const char *text, const struct time_format *format, bool cached,
                              int64_t *time)
{
    struct value value = value_of(VALUE_TEXT, slice_of(text));
    return time_parse(format, cached ? &(struct time_cache){0} : NULL, &value, time);
}

static struct zone *open_zone(const char *name)
{
    struct zone *zone = NULL;
    assert_true(zone_open(name, &zone, &(struct error){0}));
    return zone;
}

static void every_spelling_of_one_instant_reads_alike(void **state)
{
    static const char *const spellings[] = {
        "2022-03-08T17:05:00Z",
        "2022-03-08 17:05:00",
        "2022-03-08T17:05Z",
        "2022-03-08t17:05:00.000z",
        "2022-03-08T18:05:00+01:00",
        "2022-03-08 09:05:00-08",
        "2022-03-08T22:35:00+0530",
        "2022-03-08 17:05:00,000 UTC",
        "2022-03-08 18:05:00 +0100 CET",
        "2022-03-08T18:05:00+01:00[Europe/Paris]",
        "2022/03/08 17:05:00",
        "2022-3-8 5:05 PM",
        "20220308T170500Z",
        "20220308170500",
        "Tue, 08 Mar 2022 17:05:00 +0000",
        "8 Mar 2022 12:05:00 EST",
        "March 8, 2022 17:05",
        "08/Mar/2022:10:05:00 -0700",
        "[08/Mar/2022:17:05:00 +0000]",
        "1646759100",
        "1646759100.0",
        "1646759100000",
        "1646759100000000",
        "1646759100000000000",
        "1.6467591e9",
        " 2022-03-08T17:05:00Z ",
    };
    (void)state;
    for (size_t i = 0; i < COUNT_OF(spellings) * 2; i++) {
        int64_t time = 0;
        if (parse(spellings[i / 2], &(struct time_format){0}, i % 2, &time) != TIME_OK ||
            time != 1646759100 * SECOND)
            fail_msg("%s", spellings[i / 2]);
    }
}

static void what_is_not_one_instant_is_refused(void **state)
{
    static const char *const texts[] = {
        "",
        "03/04/2026",
        "25/03/2026",
        "2026-02-29",
        "2026-13-01T00:00:00Z",
        "2026-04-31T00:00:00Z",
        "2026-01-01T24:00:01Z",
        "2026-01-01T00:60:00Z",
        "2026-01-01T00:00:00.Z",
        "2026-01-01T00:00:00+25:00",
        "2026-01-01T00:00:00 Mars",
        "2026-01-01x",
        "12345",
        "5000000000",
        "2026",
        "13:00 PM",
        "1e999999999",
    };
    (void)state;
    for (size_t i = 0; i < COUNT_OF(texts) * 2; i++)
        if (parse(texts[i / 2], &(struct time_format){0}, i % 2, &(int64_t){0}) != TIME_UNREADABLE)
            fail_msg("%s", texts[i / 2]);
}

static void far_dates_and_infinity_are_bounds(void **state)
{
    static const char *const texts[] = {
        "9999-12-31", "0001-01-01",           "infinity",
        "-infinity",  "9999-12-31T23:59:59Z", "0001-01-01T00:00:00Z"};
    (void)state;
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        int64_t time;
        assert_int_equal(parse(texts[i], &(struct time_format){0}, true, &time), TIME_UNBOUNDED);
        assert_true(time == (i % 2 ? TIME_MIN : TIME_MAX));
    }
}

static void the_fast_path_agrees_with_the_general_one_on_damaged_text(void **state)
{
    static const char *const originals[] = {"2024-02-29T23:59:59.123456789Z", "1969-12-31 00:00:00",
                                            "2026-10-25T01:30:00.5+01:00"};
    static const char bytes[] = "0123456789-:.TZ +/x\x80\xFF";
    struct time_cache cache = {0};
    (void)state;
    for (size_t round = 0; round < 100000; round++) {
        char text[40];
        random_seed(round);
        size_t size = (size_t)snprintf(text, sizeof text, "%s", PICK(originals));
        for (size_t changes = random_below(3); changes; changes--)
            text[random_below(size)] = bytes[random_below(sizeof bytes - 1)];
        struct value value =
            value_of(VALUE_TEXT, (struct slice){text, size - random_chance(4) * random_below(12)});
        int64_t fast = 0, general = 0;
        enum time_result result = time_parse(&(struct time_format){0}, &cache, &value, &fast);
        if (result != time_parse(&(struct time_format){0}, NULL, &value, &general) ||
            (result == TIME_OK && fast != general))
            fail_msg("%.*s", (int)value.size, text);
    }
}

static void written_times_match_libc_and_read_back(void **state)
{
    (void)state;
    for (size_t z = 0; z < COUNT_OF(zone_names); z++) {
        struct time_style style = {.zone = open_zone(zone_names[z])};
        struct time_text text = {0};
        for (size_t round = 0; round < 3000; round++) {
            random_seed(round);
            time_t seconds =
                random_between(round % 2 ? -9000000000 : 0, round % 2 ? 9000000000 : 2000000000);
            int64_t time = seconds * SECOND +
                           random_between(0, 999) * number_powers_of_ten[random_below(3) * 3],
                    read;
            struct value value = time_write(&style, time, &text);
            struct tm local;
            char expected[32];
            setenv("TZ", zone_names[z], 1);
            tzset();
            strftime(expected, sizeof expected, "%Y-%m-%dT%H:%M:%S.",
                     localtime_r(&seconds, &local));
            assert_int_equal(zone_offset(style.zone, seconds), local.tm_gmtoff);
            if (local.tm_gmtoff % 60 == 0)
                assert_memory_equal(value.data, expected, strlen(expected));
            assert_int_equal(
                time_parse(&(struct time_format){0}, &(struct time_cache){0}, &value, &read),
                TIME_OK);
            assert_int_equal(read, time);
        }
        zone_close(style.zone);
    }
}

static void a_repeated_hour_is_its_first_and_a_skipped_one_moves_forward(void **state)
{
    static const char *const pairs[][2] = {
        {"2026-11-01 01:30:00", "2026-11-01T01:30:00-04:00"},
        {"2026-11-01 02:00:00", "2026-11-01T02:00:00-05:00"},
        {"2026-03-08 02:30:00", "2026-03-08T03:30:00-04:00"},
        {"2026-03-08 03:00:00", "2026-03-08T03:00:00-04:00"},
        {"2026-03-08 01:59:59", "2026-03-08T01:59:59-05:00"},
    };
    struct time_format format = {.zone = open_zone("America/New_York")};
    (void)state;
    for (size_t i = 0; i < COUNT_OF(pairs) * 2; i++) {
        int64_t local = 0, stated = 1;
        parse(pairs[i / 2][0], &format, i % 2, &local);
        parse(pairs[i / 2][1], &format, i % 2, &stated);
        assert_int_equal(local, stated);
    }
    zone_close(format.zone);
}

static void a_time_lies_in_exactly_the_windows_of_its_pane(void **state)
{
    static const char *const shapes[][2] = {
        {"1d", "1d"}, {"1w", "1w"},  {"1mo", "1mo"}, {"1y", "1q"},   {"1mo", "1d"},
        {"3d", "1d"}, {"8h", "1d"},  {"1d", "7m"},   {"90s", "90s"}, {"1h", "1h"},
        {"2h", "2h"}, {"6h", "90m"}, {"45m", "45m"}, {"24h", "24h"}};
    struct error error;
    (void)state;
    for (size_t round = 0; round < 400; round++) {
        struct duration size = {0}, step = {0};
        struct grid grid;
        random_seed(round);
        struct zone *zone = open_zone(PICK(zone_names));
        const char *const *shape = PICK(shapes);
        assert_true(duration_parse(shape[0], &size, &error) &&
                    duration_parse(shape[1], &step, &error));
        assert_true(grid_init(
            &grid, size, step,
            (struct duration){.nanoseconds = random_between(-60, 60) * 30 * MINUTE}, zone, &error));
        if (random_chance(2))
            grid_align_locally(&grid);
        for (int i = 0; i < 100; i++) {
            int64_t time = (1293840000 + random_between(0, INT64_C(17600) * 2) * 900) * SECOND -
                           random_between(0, 1); /* 2011, when Samoa skipped a day. */
            struct pane pane = grid_pane(&grid, time);
            assert_true(pane.from <= time && time < pane.until);
            assert_true(grid_start(&grid, pane.last) <= pane.from &&
                        grid_start(&grid, pane.last + 1) >= pane.until);
            assert_true(grid_end(&grid, pane.first - 1) <= pane.from &&
                        grid_end(&grid, pane.first) >= pane.until);
        }
        zone_close(zone);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_spelling_of_one_instant_reads_alike),
        cmocka_unit_test(what_is_not_one_instant_is_refused),
        cmocka_unit_test(far_dates_and_infinity_are_bounds),
        cmocka_unit_test(the_fast_path_agrees_with_the_general_one_on_damaged_text),
        cmocka_unit_test(written_times_match_libc_and_read_back),
        cmocka_unit_test(a_repeated_hour_is_its_first_and_a_skipped_one_moves_forward),
        cmocka_unit_test(a_time_lies_in_exactly_the_windows_of_its_pane),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
