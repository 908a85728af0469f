/* Same input, same bytes: one thread with large blocks against four with tiny ones. */
#include "copy.h"

#include "ops/cdc/apply.h"
#include "ops/diff/diff.h"
#include "ops/upsert/dedup.h"
#include "ops/watermark/marker.h"
#include "ops/window/window.h"

enum layout {
    LINES,
    PRETTY_ARRAY,
    CSV,
    CSV_WITH_TITLE,
    LAYOUTS
};

static void add_record(struct buffer *out, enum layout layout, int64_t time, bool bad)
{
    static const char *const keys[] = {"a", "b", "caf\xC3\xA9", "7"};
    static const char *const json_notes[] = {"\"plain\"", "\"a \\\"}\\\" b\"", "{\"x\":[1,{}]}",
                                             "null"};
    static const char *const csv_notes[] = {"plain", "\"two\nlines\"", "5\" nail",
                                            "\"a \"\"b\"\", c\"", ""};
    const char *key = PICK(keys), *amount = bad ? "\"many\"" : random_chance(2) ? "19.90" : "3";
    long long seconds = time;
    if (layout == LINES && random_chance(3))
        buffer_printf(out, "{\"k\": \"%s\", \"v\": %s, \"t\": %lld, \"note\": 0}\r\n", key, amount,
                      seconds);
    else if (layout == LINES)
        buffer_printf(out, "{\"t\":%lld,\"k\":\"%s\",\"v\":%s,\"note\":%s}\n", seconds, key, amount,
                      PICK(json_notes));
    else if (layout == PRETTY_ARRAY)
        buffer_printf(
            out,
            "  {\n    \"t\": %lld,\n    \"k\": \"%s\",\n    \"v\": %s,\n    \"note\": %s\n  },\n",
            seconds, key, amount, PICK(json_notes));
    else
        buffer_printf(out, "%lld,%s,%s,%s\r\n", seconds, key, amount, PICK(csv_notes));
    if (random_chance(20))
        buffer_add_byte(out, '\n');
}

static void make_input(struct buffer *out, bool with_bad_records)
{
    static const char *const openings[LAYOUTS] = {
        "", "\n[\n", "t,k,v,note\n", "\xEF\xBB\xBFReport\r\n,,,\r\n T ,k,V,\"note\"\r\n"};
    enum layout layout = (enum layout)random_below(LAYOUTS);
    buffer_add(out, slice_of(openings[layout]));
    for (int64_t time = 1767225600, left = random_between(20, 300); left--;
         time += random_between(0, 3)) {
        int64_t stray = random_chance(60) && with_bad_records ? 9000 : -random_between(0, 20);
        add_record(out, layout, time + stray, with_bad_records && random_chance(40));
    }
    if (layout == PRETTY_ARRAY)
        buffer_add(out, SLICE("]"));
}

static void run_with_side_files(struct settings settings, operator_opener *open, const void *config,
                                struct slice input, struct buffer *out)
{
    static const char *const side_files[] = {"late", "rejects", "stats", "plot"};
    run_operator(settings, open, config, input, out);
    for (size_t i = 0; i < COUNT_OF(side_files); i++)
        take_file(scratch_path(side_files[i]).text, out);
}

static void check_rounds(operator_opener *open, const void *config)
{
    struct phrase rejects = scratch_path("rejects"), stats = scratch_path("stats");
    struct slice assignment = SLICE("double=v * 2"), condition = SLICE("k <> 'b' or v > 5");
    size_t finished = 0;
    for (size_t round = 0; round < 120; round++) {
        struct buffer input = {0}, expected = {0}, got = {0};
        random_seed(round);
        bool has_bad_records = random_chance(2), computes = random_chance(2);
        make_input(&input, has_bad_records);
        struct settings settings = {
            .input = {.assignments = {&assignment, computes}, .conditions = {&condition, computes}},
            .format = (int)random_below(TO_SPREADSHEET + 1),
            .rejects = has_bad_records && !random_chance(4) ? rejects.text : NULL,
            .stats = stats.text,
            .jobs = 1,
            .memory = 1 << 30,
        };
        run_with_side_files(settings, open, config, buffer_slice(&input), &expected);
        settings.jobs = 4;
        settings.block_size = 1 + random_below(random_chance(2) ? 16 : 400);
        run_with_side_files(settings, open, config, buffer_slice(&input), &got);
        assert_same_text(&expected, &got, round);
        finished += strstr(buffer_text(&got), "records_in") != NULL;
        buffer_release(&input);
        buffer_release(&expected);
        buffer_release(&got);
    }
    assert_in_range(finished, 90, 119);
}

static struct duration seconds(int count)
{
    return (struct duration){.given = true, .nanoseconds = count * SECOND};
}

static void windows_do_not_depend_on_threads_or_blocks(void **state)
{
    static struct slice key = {"k", 1}, aggregates[] = {{"sum:v", 5},
                                                        {"collect:note", 12},
                                                        {"p90:v", 5},
                                                        {"distinct:note", 13}};
    struct phrase late = scratch_path("late"), plot = scratch_path("plot");
    struct window_config config = {
        .watermark = {.time = "t",
                      .delay = seconds(4),
                      .max_jump = seconds(600),
                      .plot = plot.text},
        .late.path = late.text,
        .keys = {&key, 1},
        .aggregates = {aggregates, COUNT_OF(aggregates)},
        .session = seconds(5),
        .lateness = seconds(3),
    };
    (void)state;
    check_rounds(window_open, &config);
}

static void sorted_records_do_not_depend_on_threads_or_blocks(void **state)
{
    struct phrase behind = scratch_path("late");
    struct marker_config config = {
        .watermark = {.time = "t", .delay = seconds(12), .max_jump = seconds(600), .source = "k"},
        .behind = behind.text,
        .sort = true};
    (void)state;
    check_rounds(marker_open, &config);
}

/* Flat changes, which suit all three keyed tools. With `unique_keys` they are a snapshot. */
static void make_changes(struct buffer *out, bool unique_keys)
{
    static const char *const operations[] = {"c", "u", "u", "d"};
    bool is_csv = random_chance(2);
    if (is_csv)
        buffer_add(out, SLICE("k,t,v,_op\n"));
    for (int row = 0, rows = (int)random_between(50, 200); row < rows; row++) {
        int key = unique_keys ? 2 * row + (int)random_below(2) : (int)random_below(60);
        int time = 1767225600 + row - (int)random_below(20), value = (int)random_below(4);
        const char *operation = unique_keys ? "c" : PICK(operations);
        if (row > 20 && random_chance(80))
            buffer_add(out, SLICE("{,,,,,\n"));
        else if (is_csv)
            buffer_printf(out, "%d,%d,%d.50,%s\n", key, time, value, operation);
        else
            buffer_printf(out, "{\"k\":%d,\"t\":%d,\"v\":%d.50,\"_op\":\"%s\"}\n", key, time, value,
                          operation);
    }
}

/* Each run with four threads is made twice: with ample memory, and with so little that it spills.
 * With `has_two_sides` the operator gets two snapshots, and otherwise one log of changes. */
static void check_keyed_rounds(operator_opener *open, const void *config, bool has_two_sides)
{
    static const uint64_t memory_limits[] = {1 << 30, 1};
    struct phrase rejects = scratch_path("rejects"), stats = scratch_path("stats");
    struct phrase paths[] = {scratch_path("old"), scratch_path("input")};
    struct slice files[] = {slice_of(paths[0].text), slice_of(paths[1].text)};
    for (size_t round = 0; round < 8; round++) {
        struct buffer old = {0}, input = {0}, expected = {0};
        struct settings settings = {
            .rejects = rejects.text, .stats = stats.text, .jobs = 1, .memory = 1 << 30};
        random_seed(round);
        make_changes(&input, has_two_sides);
        if (has_two_sides) {
            make_changes(&old, true);
            write_file(paths[0].text, buffer_slice(&old));
            settings.input.files = (struct text_list){files, COUNT_OF(files)};
        }
        run_with_side_files(settings, open, config, buffer_slice(&input), &expected);
        if (!strstr(buffer_text(&expected), "records_in"))
            fail_msg("round %zu did not finish: %s", round, buffer_text(&expected));
        for (size_t i = 0; i < COUNT_OF(memory_limits); i++) {
            struct buffer got = {0};
            settings.jobs = 4;
            settings.block_size = 1 + random_below(200);
            settings.memory = memory_limits[i];
            run_with_side_files(settings, open, config, buffer_slice(&input), &got);
            assert_same_text(&expected, &got, round);
            buffer_release(&got);
        }
        remove(paths[0].text);
        buffer_release(&old);
        buffer_release(&input);
        buffer_release(&expected);
    }
}

static struct slice key_field = {"k", 1}, time_field = {"t", 1};

static void upserts_do_not_depend_on_threads_or_blocks(void **state)
{
    struct slice sum = SLICE("sum:v");
    struct text_list keys = {&key_field, 1}, order = {&time_field, 1};
    const struct dedup_config configs[] = {
        {.keys = keys, .order = order},
        {.keys = keys, .merge = MERGE_FIRST},
        {.keys = keys, .order = order, .merge = MERGE_PARTIAL, .journal.changes = true},
        {.keys = keys, .merge = MERGE_AGGREGATE, .aggregates = {&sum, 1}},
        {.keys = keys, .time = "t", .journal.scd2 = true},
    };
    (void)state;
    for (size_t i = 0; i < COUNT_OF(configs); i++)
        check_keyed_rounds(dedup_open, &configs[i], false);
}

static void change_logs_do_not_depend_on_threads_or_blocks(void **state)
{
    struct text_list keys = {&key_field, 1};
    const struct cdc_config configs[] = {
        {.keys = keys},
        {.keys = keys, .journal.changes = true},
    };
    (void)state;
    for (size_t i = 0; i < COUNT_OF(configs); i++)
        check_keyed_rounds(cdc_open, &configs[i], false);
}

static void differences_do_not_depend_on_threads_or_blocks(void **state)
{
    struct diff_config config = {.keys = {&key_field, 1}, .ignored = {&time_field, 1}};
    (void)state;
    check_keyed_rounds(diff_open, &config, true);
    config.check = true;
    check_keyed_rounds(diff_open, &config, true);
}

/* Reads all of its second input before any of its first, as a join would. */
static struct stream_operator *open_two_inputs(struct context *context, const void *second,
                                               struct error *error)
{
    assert_true(context_add_input(context, second, error));
    struct stream_operator *copy = copy_open(context, NULL, error);
    copy->wanted_input = 1;
    return copy;
}

static void an_operator_chooses_which_input_comes_first(void **state)
{
    struct buffer sides[2] = {{0}}, got = {0};
    struct phrase path = scratch_path("second");
    struct slice file = slice_of(path.text);
    (void)state;
    for (int i = 0; i < 4000; i++)
        buffer_printf(&sides[i % 2], "{\"n\":%d}\n", i);
    write_file(path.text, buffer_slice(&sides[1]));
    run_operator((struct settings){.jobs = 4, .block_size = 50}, open_two_inputs,
                 &(struct input_settings){.files = {&file, 1}}, buffer_slice(&sides[0]), &got);
    remove(path.text);
    buffer_add(&sides[1], buffer_slice(&sides[0]));
    assert_same_text(&sides[1], &got, 0);
    buffer_release(&sides[0]);
    buffer_release(&sides[1]);
    buffer_release(&got);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(windows_do_not_depend_on_threads_or_blocks),
        cmocka_unit_test(sorted_records_do_not_depend_on_threads_or_blocks),
        cmocka_unit_test(upserts_do_not_depend_on_threads_or_blocks),
        cmocka_unit_test(change_logs_do_not_depend_on_threads_or_blocks),
        cmocka_unit_test(differences_do_not_depend_on_threads_or_blocks),
        cmocka_unit_test(an_operator_chooses_which_input_comes_first),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
