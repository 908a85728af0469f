/* Times, numbers and durations. The first line is a --time-format, and each further one is read as
 * all three. */
#include <time.h>

#include "harness.h"
#include "value/exact.h"
#include "value/nested.h"
#include "value/time/duration.h"
#include "value/time/far.h"

static void check_written_time(struct zone *zone, int64_t time)
{
    struct time_text text = {0};
    struct value written = time_write(&(struct time_style){.zone = zone}, time, &text);
    int64_t again = 0;
    if (time_parse(&(struct time_format){0}, NULL, &written, &again) != TIME_OK || again != time)
        fail_msg("%lld was written as %.*s", (long long)time, (int)written.size, written.data);
}

static void check_time_with_libc(const char *text, int64_t time)
{
    struct tm parts = {0};
    const char *end = strptime(text, "%Y-%m-%dT%H:%M:%SZ", &parts);
    if (end && !*end && parts.tm_sec < 60)
        assert_int_equal(time / SECOND, timegm(&parts));
}

static void check_time(const struct time_format *format, struct time_cache *cache,
                       const struct value *value, const char *text)
{
    int64_t time = 0, cached = 0;
    enum time_result result = time_parse(format, NULL, value, &time);
    assert_int_equal(time_parse(format, cache, value, &cached), result);
    int128 exact = 0;
    assert_int_equal(time_parse_exact(format, value, &exact), result);
    if (result == TIME_UNBOUNDED) {
        int128 lost = exact - time_of_rank(time_rank(exact));
        assert_true(lost >= 0 && lost < SECOND);
    }
    if (result != TIME_OK) {
        time_explain(format, value, result, &(struct error){0});
        return;
    }
    assert_int_equal(cached, time);
    check_written_time(format->zone, time);
    if (!format->pattern)
        check_time_with_libc(text, time);
}

static void check_nested(const struct value *value)
{
    struct arena arena = {0};
    struct slice canonical = nested_canonical(value_spelling(value), &arena);
    assert_ptr_equal(nested_canonical(canonical, &arena).data, canonical.data);
    if (canonical.data != value->data)
        assert_true(nested_equal(canonical, value_spelling(value), NULL, NULL));
    arena_release(&arena);
}

static void check_number(const struct value *value, const char *text)
{
    struct number number;
    struct slice trimmed = slice_trim(slice_of(text));
    char *end;
    double expected = strtod(text, &end);
    bool is_decimal = trimmed.size && end == slice_end(trimmed) &&
                      strspn(trimmed.data, "0123456789+-.eE") == trimmed.size;
    assert_int_equal(number_parse(value, &number) != NUMBER_NOT_ONE, is_decimal);
    if (!number_read(value, &number, &(struct error){0}))
        return;
    struct buffer written = {0};
    struct exact exact = exact_of_number(&number, value), again = {0};
    exact_write(&written, &exact);
    if (strtod(buffer_text(&written), NULL) != expected)
        fail_msg("%s was read as %s", text, written.data);
    assert_true(exact_parse(buffer_slice(&written), &again));
    assert_int_equal(exact_compare(&exact, &again), 0);
    exact_release(&exact);
    exact_release(&again);
    buffer_release(&written);
}

static void check_duration(const char *text)
{
    struct duration duration, again;
    struct error error;
    if (!duration_parse(text, &duration, &error))
        return;
    assert_true(duration_parse(duration_phrase(duration.nanoseconds).text, &again, &error));
    assert_int_equal(again.nanoseconds, duration.nanoseconds);
}

static struct zone *choose_zone(struct slice *choices)
{
    static const char *const names[] = {"UTC", "Europe/Dublin", "Pacific/Apia", "-03:30"};
    static struct zone *zones[COUNT_OF(names)];
    size_t index = choose(choices, COUNT_OF(names));
    if (!zones[index])
        assert_true(zone_open(names[index], &zones[index], &(struct error){0}));
    return zones[index];
}

void fuzz(struct slice choices, struct slice input)
{
    static const enum value_type types[] = {VALUE_CELL, VALUE_TEXT};
    struct time_format format = {.zone = choose_zone(&choices)};
    struct time_cache cache = {0};
    const char *name = argument_of(slice_take_line(&input));
    if (!name || !time_format_parse(name, &format, &(struct error){0}))
        return;
    format.also_auto = choose(&choices, 2);
    format.needs_zone = choose(&choices, 2);
    enum value_type type = CHOOSE(&choices, types);
    while (input.size) {
        struct slice line = slice_take_line(&input);
        const char *text = argument_of(line);
        if (!text)
            continue;
        /* With nothing after it, so that reading too far is caught. */
        char *bytes = memcpy(memory_alloc(line.size), line.data, line.size);
        struct cell cell = {.value = value_of(type, (struct slice){bytes, line.size})};
        check_time(&format, &cache, &cell.value, text);
        check_nested(&cell.value);
        check_number(&cell.value, text);
        check_duration(text);
        cell_parse_ordered(&cell, &format, &cache, &(struct error){0});
        memory_free(bytes);
    }
}
