/* The functions of expressions, case by case. The results are DuckDB's, or where it computes with
 * doubles, those of exact arithmetic. tests/interop/expressions.bats has the random cases. */
#include "evaluation.h"

#define EXPECT(...) expect_each((const struct example[]){__VA_ARGS__, {0}}, true)
#define EXPECT_MESSAGES(...) expect_each((const struct example[]){__VA_ARGS__, {0}}, false)

struct example {
    const char *expression, *result;
};

static void expect_each(const struct example *examples, bool succeeds)
{
    for (const struct example *example = examples; example->expression; example++) {
        struct buffer got = {0};
        bool is_done = evaluate(slice_of(example->expression), &got);
        bool is_right = succeeds ? strcmp(buffer_text(&got), example->result) == 0
                                 : strstr(buffer_text(&got), example->result) != NULL;
        if (is_done != succeeds || !is_right)
            fail_msg("%s gave %s", example->expression, got.data);
        buffer_release(&got);
    }
}

static void one_time_minus_another_is_exact_seconds(void **state)
{
    (void)state;
    EXPECT({"ts - '2026-03-02'", "5400"}, {"'2026-03-02 01:29:59.999999999' - ts", "-0.000000001"},
           {"ts - epoch", "0"}, {"epoch - 15", "1772414985"}, {"ts - none", "null"},
           {"'9999-12-31' - '0001-01-01'", "315537811200"}, {"'infinity' - ts", "null"},
           {"(ts - date(ts)) / 60", "90"}, {"epoch(ts - date(ts))", "5400"},
           {"ts - date(ts) > interval '1h'", "true"}, {"(ts - date(ts)) / interval 1 hour", "1.5"},
           {"ts + (ts - date(ts))", "\"2026-03-02T03:00:00.000Z\""},
           {"ts - date(ts) - interval '30m'", "3600"});
    EXPECT_MESSAGES({"ts - 5", "\"5\" has no unit"}, {"ts + n", "n: \"19.90\" has no unit"},
                    {"ts - 1772415000", "has no unit"}, {"ts + ts", "cannot be added to a time"},
                    {"ts - name", "name: \"Zo\\u00eb\" is not a time"},
                    {"n - name", "name: \"Zo\\u00eb\" is not a number"},
                    {"'03/04/2026' - '05/04/2026'", "--time-format"},
                    {"hour(ts - date(ts))", "is a length of time"});
}

static void intervals_move_times(void **state)
{
    (void)state;
    EXPECT({"ts + interval '90s'", "\"2026-03-02T01:31:30.000Z\""},
           {"interval 2 day + ts", "\"2026-03-04T01:30:00.000Z\""},
           {"ts - INTERVAL '1' Hours", "\"2026-03-02T00:30:00.000Z\""},
           {"ts + interval -2 minute", "\"2026-03-02T01:28:00.000Z\""},
           {"ts + -interval '1h30m'", "\"2026-03-02T00:00:00.000Z\""},
           {"ts + interval (n) second", "\"2026-03-02T01:30:19.900Z\""},
           {"ts + interval 1 day / 4", "\"2026-03-02T07:30:00.000Z\""},
           {"epoch + interval '1 day -01:30:00'", "\"2026-03-03T00:00:00.000Z\""},
           {"'2024-01-31' + interval 1 month", "\"2024-02-29T00:00:00.000Z\""},
           {"'2024-02-29' + interval '1.5 years'", "\"2025-08-29T00:00:00.000Z\""},
           {"'9999-12-30' + interval 1 day", "\"9999-12-31T00:00:00.000Z\""},
           {"'infinity' - interval 1 day", "\"infinity\""}, {"interval '1d 1.5s'", "86401.5"},
           {"interval 1 year - interval 2 day", "\"P12M-2D\""},
           {"ts + interval (none) day", "null"},
           {"ts + greatest(interval 1 hour, interval '2h') = '2026-03-02 03:30'", "true"});
    EXPECT_MESSAGES({"interval '90'", "is not an interval"}, {"interval 5 dais", "expected a unit"},
                    {"interval '-1h30m'", "put it outside"},
                    {"interval '1e9 d'", "not an interval"},
                    {"interval '20000 years'", "at most 10,000 years"},
                    {"ts + interval (n) month", "n: \"19.90\": a fraction of a month"},
                    {"ts + interval (big) day", "big: "}, {"n + interval 1 day", "n: \"19.90\""},
                    {"n > interval 1 month", "no fixed number of seconds"},
                    {"interval 2 month < interval 10 month", "no fixed number of seconds"});
}

static void no_word_is_reserved(void **state)
{
    (void)state;
    EXPECT({"interval + cast + left + year + date + ilike", "45"}, {"interval - 2", "3"},
           {"interval-2 = 3 and interval in (5)", "true"}, {"left(left, 1) ilike left", "true"},
           {"case when interval > 1 then interval end", "5"}, {"cast(cast as text)", "\"6\""},
           {"interval (interval) second", "5"}, {"ilike not ilike '1_'", "false"});
}

static void the_calendar_takes_times_apart(void **state)
{
    (void)state;
    EXPECT({"concat(year(ts), month(ts), day(ts), hour(ts), minute(ts), second(ts), isodow(ts))",
            "\"20263213001\""},
           {"second('1969-12-31 23:59:59.5')", "59"}, {"year('9999-12-31')", "9999"},
           {"year('infinity')", "null"}, {"epoch('1969-12-31 23:59:59.5')", "-0.5"},
           {"epoch_ms(ts)", "1772415000000"}, {"epoch_ms(1500)", "\"1970-01-01T00:00:01.500Z\""},
           {"to_timestamp(n)", "\"1970-01-01T00:00:19.900Z\""},
           {"date_trunc('week', '2026-03-01 12:00')", "\"2026-02-23T00:00:00.000Z\""},
           {"date_trunc('Quarter', '2026-06-30')", "\"2026-04-01T00:00:00.000Z\""},
           {"date_trunc('minute', '1969-12-31 23:59:59')", "\"1969-12-31T23:59:00.000Z\""},
           {"date_diff('year', '2025-12-31', '2026-01-01')", "1"},
           {"date_diff('hour', '2026-01-01 10:59', '2026-01-01 09:00')", "-1"},
           {"date_diff('week', '2026-03-01', '2026-03-07')", "0"}, {"now() = now()", "true"},
           {"now() > ts", "true"},
           {"strftime('2027-01-03 00:05:07.123456789', '%a %-d %b %I%p %j %G-%V %U %W %g %n%%')",
            "\"Sun 3 Jan 12AM 003 2026-53 01 00 123 123456789%\""},
           {"strptime('2.3.26 1:30 PM +01', '%-d.%-m.%y %I:%M %p %z')",
            "\"2026-03-02T12:30:00.000Z\""},
           {"strptime(20260302, '%Y%m%d') = date '2026-03-02'", "true"});
    EXPECT_MESSAGES({"date_trunc(ts, 'day')", "is not a unit of time"},
                    {"date_trunc('fortnight', ts)", "date_trunc: \"fortnight\" is not a unit"},
                    {"strftime(ts, '%Y %Q')", "no such conversion as that at \"%Q\""},
                    {"strptime(zip, '%G%V')", "no such conversion"},
                    {"strptime(name, '%Y')", "name: \"Zoë\" is not a time as in \"%Y\""},
                    {"strptime('30.02.2026', '%d.%m.%Y')", "is not a time"},
                    {"to_timestamp(epoch * 1000)", "epoch_ms"}, {"now(1)", "wrong number"});
}

static void positions_count_characters(void **state)
{
    (void)state;
    EXPECT(
        {"substr('héllo', 2, 3)", "\"éll\""}, {"substr('héllo', -7, 3)", "\"h\""},
        {"substr('héllo', 0, 2)", "\"h\""}, {"substr('héllo', -2, -2)", "\"él\""},
        {"substr(name, 3.0)", "\"ë\""}, {"left(name, -1) || right(name, 1)", "\"Zoë\""},
        {"right(name, -9) || left(name, 1e3)", "\"Zoë\""}, {"strpos('ëëx', 'x')", "3"},
        {"split_part('a,b,c', ',', -1)", "\"c\""}, {"split_part('a,b', ',', 3)", "\"\""},
        {"split_part(name, '', 3)", "\"ë\""}, {"replace('aaa', 'aa', 'b')", "\"ba\""},
        {"replace(name, '', 'x')", "\"Zoë\""}, {"lpad(name, 6, 'éx')", "\"éxéZoë\""},
        {"rpad(zip, 2, '')", "\"00\""}, {"ltrim(zip, '0') || rtrim('èé', 'é')", "\"7è\""},
        {"trim('xaxx', 'x')", "\"a\""}, {"ltrim(' \u00A0a ')", "\"a \""},
        {"concat(none, n, yes, ts - ts)", "\"19.90true0\""}, {"name ilike 'z_Ë'", "true"},
        {"name not ilike upper(name)", "false"}, {"name like '%'", "true"},
        {"contains(name, '') and starts_with(n, 19) and ends_with(name, 'ë')", "true"},
        {"sha256('abc')", "\"ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad\""});
    EXPECT_MESSAGES({"left(name, n)", "n: \"19.90\" is not a whole number"},
                    {"lpad(name, 1e9, 'x')", "longer than the limit"},
                    {"lpad(name, 9, '')", "no character to pad with"});
}

static void patterns_match_extract_and_replace(void **state)
{
    (void)state;
    EXPECT({"regexp_matches(name, '^z.Ë$', 'i')", "true"}, {"regexp_matches(none, 'a')", "null"},
           {"regexp_extract(ts, 'T(\\d+):(\\d+)', 2)", "\"30\""},
           {"regexp_extract(name, '\\d')", "\"\""}, {"regexp_extract(name, '(x)?Z', 1)", "\"\""},
           {"regexp_replace(zip, '0', 'x')", "\"x07\""},
           {"regexp_replace('abc', 'b*', '-', 'g')", "\"-a-c-\""},
           {"regexp_replace(name, '', '.', 'g')", "\".Z.o.ë.\""},
           {"regexp_replace(name, '(.)(.)', '\\2\\1\\\\$0')", "\"oZ\\\\$0ë\""},
           {"regexp_replace('7 007', zip, n)", "\"7 19.90\""});
    EXPECT_MESSAGES({"regexp_matches(name, '(a')", "is not a regular expression"},
                    {"regexp_matches(name, zip || '(')", "is not a regular expression"},
                    {"regexp_extract(name, '(a)', 2)", "has no group 2"},
                    {"regexp_extract(name, '(a)', 'i')", "is not the number of a group"},
                    {"regexp_replace(name, 'a', '\\1')", "has no group 1"},
                    {"regexp_replace(name, 'a', '\\n')", "stray backslash"},
                    {"regexp_matches(name, 'a', 'g')", "are not the options"},
                    {"regexp_matches(big || big || '!', '^(\\d+)+$')", "backtracks too much"});
}

static void numbers_stay_exact_where_they_can(void **state)
{
    (void)state;
    EXPECT({"floor(n)", "19"}, {"floor(-n)", "-20"}, {"ceil(-0.5)", "0"}, {"ceil(1e2)", "100"},
           {"ceil(big + 0.1)", "123456789012345678901234567891"}, {"floor(-1e-40)", "-1"},
           {"sign(-n)", "-1"}, {"sqrt(0.0049)", "0.07"}, {"sqrt(2)", "1.4142135623730951"},
           {"ln(exp(2))", "2"}, {"pow(1.1, 2)", "1.21"}, {"pow(2, 64)", "18446744073709551616"},
           {"pow(2, -2)", "0.25"}, {"pow(4, 0.5)", "2"}, {"pow(0, 0)", "1"}, {"pow(0, -1)", "null"},
           {"pow(-1, 1000000001)", "-1"}, {"greatest(9, none, 10, n - 15)", "10"},
           {"least(none, absent)", "null"}, {"least(name, 'a')", "\"Zo\\u00eb\""},
           {"least(ts, '2026-03-02T01:00:00Z')", "\"2026-03-02T01:00:00Z\""});
    EXPECT_MESSAGES({"sqrt(-n)", "is negative"}, {"ln(0)", "has no logarithm"},
                    {"exp(epoch)", "epoch: exp of \"1772415000\" is too large"},
                    {"pow(-8, 0.5)", "no fractional power"}, {"ln(1e999)", "too large"},
                    {"greatest(1, 2, name)", "name: \"Zo\\u00eb\" is not a number"});
}

static void casts_check_and_respell(void **state)
{
    (void)state;
    EXPECT({"cast(n as bigint)", "20"}, {"-2.5::bigint", "-3"}, {"zip::int", "7"},
           {"yes::bigint", "1"}, {"n::decimal(5,1)", "19.9"}, {"7::decimal", "7.000"},
           {"cast(big as double precision)", "1.2345678901234568e+29"}, {"n::varchar", "\"19.90\""},
           {"n::boolean", "true"}, {"' No '::boolean", "false"}, {"ts::date", "\"2026-03-02\""},
           {"epoch::timestamp", "\"2026-03-02T01:30:00.000Z\""}, {"none::date", "null"},
           {"'-9223372036854775808'::bigint", "-9223372036854775808"},
           {"try_cast(9223372036854775808 as bigint)", "null"}, {"try_cast(name as date)", "null"},
           {"try_cast(99.95 as decimal(3,1))", "null"}, {"try_cast(zip as boolean)", "null"});
    EXPECT_MESSAGES({"name::bigint", "name: \"Zo\\u00eb\" is not a number"},
                    {"name::bigint", "try_cast gives null"}, {"big::bigint", "too large"},
                    {"try_cast(name + 1 as bigint)", "is not a number"},
                    {"n::money", "expected bigint"}, {"n::decimal(2,3)", "expected a precision"},
                    {"cast(n, bigint)", "expected 'as'"});
}

static void arrays_count_from_zero(void **state)
{
    (void)state;
    EXPECT({"items[0].sku", "\"a\""}, {"items[-1].sku", "\"]\\\"\""}, {"items[1].sku", "null"},
           {"items[3]", "null"}, {"items[-4]", "null"}, {"items[0].of.\"x y\"[1 + 0]", "6"},
           {"items[0]['of']", "{\"x y\":[5, 6]}"}, {"items[0].sku.more", "null"},
           {"array_length(items)", "3"}, {"array_length(' [ ]')", "0"}, {"absent[0]", "null"},
           {"'[1,\n [2,\n3]]'[-1]", "[2,3]"}, {"user['id']", "7"});
    EXPECT_MESSAGES({"n[0]", "n: \"19.90\" is not an array"}, {"user[0]", "is an object"},
                    {"'[1,'[0]", "is not an array"}, {"items[0.5]", "is not a whole number"},
                    {"items['sku']", "is not a number"}, {"items[0", "expected ']'"});
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_time_minus_another_is_exact_seconds),
        cmocka_unit_test(intervals_move_times),
        cmocka_unit_test(no_word_is_reserved),
        cmocka_unit_test(the_calendar_takes_times_apart),
        cmocka_unit_test(positions_count_characters),
        cmocka_unit_test(patterns_match_extract_and_replace),
        cmocka_unit_test(numbers_stay_exact_where_they_can),
        cmocka_unit_test(casts_check_and_respell),
        cmocka_unit_test(arrays_count_from_zero),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
