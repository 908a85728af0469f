/* A filter's short cuts change no answer. The judge is the whole expression, tried on every row. */
#include <unistd.h>

#include "lake/delta/file.h"
#include "lake/delta/statistics.h"
#include "ops/table/filter.h"
#include "sample_file.h"

#define LONG "0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcde"

/* Each list is in order, so that neighbours make a narrow range. Rows and constants draw on them.
 */
static const char *const wholes[] = {"-9223372036854775808",
                                     "-10",
                                     "-9",
                                     "0",
                                     "1",
                                     "2",
                                     "7",
                                     "10",
                                     "9007199254740992",
                                     "9007199254740993",
                                     "9223372036854775807",
                                     NULL};
static const char *const decimals[] = {"-99999.99", "-0.01", "0",  "0.10",     "1",
                                       "2.5",       "7",     "10", "99999.99", NULL};
static const char *const reals[] = {
    "'-Infinity'",         "-1e300", "-10",  "-5",         "-0.0",  "0", "5e-324", "0.1",
    "0.30000000000000004", "7",      "1e23", "'Infinity'", "'NaN'", NULL};
static const char *const texts[] = {"''",
                                    "' 7'",
                                    "'007'",
                                    "'" LONG "'",
                                    "'" LONG "f'",
                                    "'" LONG "fa'",
                                    "'" LONG "fb'",
                                    "'" LONG "\xC3\xA9z'",
                                    "'10'",
                                    "'2026-03-02'",
                                    "'2026-03-02T00:00:00Z'",
                                    "'7'",
                                    "'7.0'",
                                    "'North'",
                                    "'a\\n'",
                                    "'north'",
                                    "'northeast'",
                                    "'south'",
                                    "'true'",
                                    "'\xC3\xA9'",
                                    "'\xF4\x8F\xBF\xBF'",
                                    NULL};
static const char *const dates[] = {"'-0001-01-01'",
                                    "'0001-01-01'",
                                    "'1500-01-01'",
                                    "'1969-12-31'",
                                    "'1970-01-01'",
                                    "'2026-03-02'",
                                    "'2026-03-29'",
                                    "'2026-03-30'",
                                    "'9999-12-31'",
                                    "'+10000-01-01'",
                                    NULL};
static const char *const times[] = {"'0001-01-01T00:00:00'",        "'1969-12-31T23:59:59.9995'",
                                    "'1970-01-01T00:00:00'",        "'2010-11-07T02:29:00'",
                                    "'2010-11-07T02:30:30'",        "'2010-11-07T02:45:00'",
                                    "'2026-03-01T23:30:00'",        "'2026-03-02T00:00:00'",
                                    "'2026-03-02T00:00:00.000001'", "'2026-03-02T00:00:00.000999'",
                                    "'2026-03-02T00:00:00.001'",    "'2026-03-29T01:59:00'",
                                    "'2026-03-29T02:30:00'",        "'2026-03-29T03:10:00'",
                                    "'9999-12-31T23:59:59.999999'", NULL};
static const char *const days[] = {"'2010-11-06'", "'2010-11-07'", "'2026-03-01'",
                                   "'2026-03-02'", "'2026-03-29'", NULL};
static const char *const years[] = {"-1", "1", "1969", "1970", "2026", "9999", NULL};
static const char *const epochs[] = {"-0.0005", "0", "1289097030", "1772409600.000999", NULL};
static const char *const truths[] = {"false", "true", NULL};

enum {
    PARTITIONS = 2,
    MOST_ROWS = 6
};

static const char schema[] = "part long, day date, n long, price decimal(7,2), x double, "
                             "name string, born date, ts timestamp, wall timestamp_ntz, ok boolean";

/* The columns, and then what is computed from them. */
static const struct operand {
    const char *text, *const *values;
} operands[] = {{"part", wholes},
                {"day", days},
                {"n", wholes},
                {"price", decimals},
                {"x", reals},
                {"name", texts},
                {"born", dates},
                {"ts", times},
                {"wall", times},
                {"ok", truths},
                {"date(ts)", days},
                {"date(wall)", days},
                {"date(born)", days},
                {"ts::date", days},
                {"wall::timestamp", times},
                {"date_trunc('day', ts)", days},
                {"date_trunc('hour', wall)", times},
                {"date_trunc('month', born)", dates},
                {"ts + interval '90m'", times},
                {"wall - interval 1 day", times},
                {"ts + interval 1 month", times},
                {"date(ts - interval '2h')", days},
                {"year(born)", years},
                {"epoch(ts)", epochs},
                {"ts - day", wholes},
                {"part + 1", wholes},
                {"-n", wholes},
                {"lower(name)", texts},
                {"coalesce(n, 7)", wholes}};

static size_t count_of(const char *const *values)
{
    size_t count = 1;
    while (values[count])
        count++;
    return count;
}

static void add_constant(struct buffer *out, const struct operand *operand)
{
    const char *const *values = random_chance(8) ? PICK(operands).values : operand->values;
    const char *value = random_chance(30) ? "null" : values[random_below(count_of(values))];
    buffer_printf(out, *value != '\'' && random_chance(5) ? "'%s'" : "%s", value);
}

static void add_comparison(struct buffer *out)
{
    static const char *const signs[] = {"=", "=", "!=", "<", "<=", ">", ">="};
    const struct operand *operand = &PICK(operands);
    const char *not = random_chance(3) ? " not" : "";
    size_t choice = random_below(12);
    if (choice == 0) {
        buffer_printf(out, "%s is%s null", operand->text, not );
    } else if (choice == 1) {
        buffer_printf(out, "%s %s ", operand->text, PICK(signs));
        buffer_add(out, slice_of(PICK(operands).text));
    } else if (choice <= 3) {
        buffer_printf(out, "%s%s %s", operand->text, not, choice == 2 ? "in (" : "between ");
        add_constant(out, operand);
        buffer_add(out, slice_of(choice == 2 ? ", " : " and "));
        add_constant(out, operand);
        buffer_repeat(out, ')', choice == 2);
    } else if (choice <= 5) {
        add_constant(out, operand);
        buffer_printf(out, " %s %s", PICK(signs), operand->text);
    } else {
        buffer_printf(out, "%s %s ", operand->text, PICK(signs));
        add_constant(out, operand);
    }
}

static void add_condition(struct buffer *out, size_t depth)
{
    buffer_add(out, slice_of(random_chance(4) ? "not (" : "("));
    if (depth) {
        add_condition(out, random_below(depth));
        buffer_add(out, slice_of(random_chance(2) ? " and " : " or "));
        add_condition(out, random_below(depth));
    } else {
        add_comparison(out);
    }
    buffer_add_byte(out, ')');
}

static void add_row(struct sample_file *file, const size_t *starts, size_t spread,
                    json_t *partition)
{
    struct buffer row = {0};
    struct error error;
    for (size_t i = 0; i < file->root.count; i++) {
        size_t count = count_of(operands[i].values),
               at = starts[i] + (i < PARTITIONS ? 0 : random_below(spread));
        const char *value =
            at >= count || (i >= PARTITIONS && random_chance(12)) ? "null" : operands[i].values[at];
        size_t quoted = *value == '\'';
        struct slice bare = {value + quoted, strlen(value) - 2 * quoted};
        buffer_printf(&row, quoted ? "%c\"%.*s\"" : "%c%.*s", i ? ',' : '[', SLICE_ARGS(bare));
        if (i < PARTITIONS)
            json_object_set_new(partition, operands[i].text,
                                at >= count ? json_null() : tree_of_text(bare));
    }
    buffer_add_byte(&row, ']');
    if (!sample_file_add(file, buffer_slice(&row), &error))
        fail_msg("%s", error.message);
    buffer_release(&row);
}

/* Returns its add action. */
static json_t *write_random_file(struct sample_file *file)
{
    size_t starts[COUNT_OF(operands)], spread = 1 + random_below(4);
    json_t *partition = json_object();
    sample_file_begin(file, schema, PARTITIONS, CODEC_SNAPPY);
    for (size_t i = 0; i < COUNT_OF(operands); i++)
        starts[i] = random_below(count_of(operands[i].values) + 1);
    for (size_t rows = 1 + random_below(MOST_ROWS); rows; rows--)
        add_row(file, starts, spread, partition);
    sample_file_finish(file, scratch_path("part").text);
    return json_pack("{s:s,s:o,s:o}", "path", "part", "partitionValues", partition, "stats",
                     delta_statistics_of(&file->writer, NULL));
}

/* 1 or 0; or -1 if it cannot be evaluated. */
static int judge(struct slice condition, struct file_scan *scan, const struct context *context)
{
    struct arena arena = {0};
    struct text_list fields = {0};
    struct cell cells[COUNT_OF(operands)] = {0};
    struct expr_context evaluation = {cells, context->inputs[0].time_format,
                                      context->time_style.zone, .arena = &arena};
    struct error error;
    bool holds;
    const struct expr *expr = expr_parse(condition, &fields, &arena, &error);
    for (size_t i = 0; i < fields.count; i++) {
        const struct data_type *column = type_child(scan->columns, fields.items[i]);
        const struct value *value =
            file_scan_value(scan, (size_t)(column - scan->columns->children), &error);
        assert_non_null(value);
        cells[i].value = *value;
    }
    int verdict = expr_test(expr, &evaluation, &holds, &error) ? holds : -1;
    buffer_release(&evaluation.scratch);
    arena_release(&arena);
    return verdict;
}

struct tally {
    size_t without_match, pruned, with_match;
};

static void try_condition(struct slice condition, const struct data_type *columns, json_t *add,
                          const struct context *context, struct tally *tally)
{
    struct phrase folder = scratch_path("");
    const struct data_file *stored = delta_file_new(add);
    struct file_scan scan = {folder.text, columns, .style = context->time_style};
    struct row_filter filter = {0};
    struct error error;
    if (!row_filter_init(&filter, "--where", (struct text_list){&condition, 1}, columns,
                         &scan.style, context, &error) ||
        !file_scan_open(&scan, stored, &error))
        fail_msg("%s: %s", condition.data, error.message);
    bool is_pruned = !row_filter_may_match(&filter, stored), has_match = false;
    while (file_scan_next(&scan)) {
        bool holds, is_tested = row_filter_test(&filter, &scan, &holds, &error);
        int verdict = judge(condition, &scan, context);
        if (verdict >= 0 && ((is_tested && holds != verdict) || (verdict && is_pruned)))
            fail_msg("%s is %d in row %d of a file that is %s: %s", condition.data, verdict,
                     (int)scan.row, is_pruned ? "pruned" : "read", tree_text_at(add, "stats").data);
        has_match |= verdict > 0;
    }
    tally->pruned += is_pruned;
    tally->with_match += has_match;
    tally->without_match += !has_match;
    file_scan_release(&scan);
    data_file_release(stored);
    row_filter_release(&filter);
}

static void check_pruning(struct settings settings, size_t rounds)
{
    struct tally tally = {0};
    struct buffer condition = {0};
    struct reporter reporter = {0};
    struct error error;
    struct context context;
    settings.jobs = 1;
    assert_true(context_init(&context, &settings, &reporter, NULL, &error));
    for (size_t round = 0; round < rounds; round++) {
        struct sample_file file;
        random_seed(round);
        json_t *add = write_random_file(&file);
        for (size_t i = 0; i < 40; i++) {
            condition.size = 0;
            add_condition(&condition, random_below(3));
            try_condition(slice_of(buffer_text(&condition)), &file.root, add, &context, &tally);
        }
        json_decref(add);
        sample_file_release(&file);
    }
    /* Times that are written as numbers prune nothing, and most conditions are on times. */
    assert_in_range(tally.pruned, tally.without_match / (settings.time_output ? 8 : 4),
                    tally.without_match);
    assert_in_range(tally.with_match, tally.without_match / 4, SIZE_MAX);
    unlink(scratch_path("part").text);
    buffer_release(&condition);
    memory_charge_to(NULL);
    context_release(&context);
}

static void a_pruned_file_has_no_matching_row_and_many_are_pruned(void **state)
{
    (void)state;
    check_pruning((struct settings){0}, 400);
}

/* In 2010 the clocks of St John's went back a minute after midnight, into the day before. */
static void the_same_holds_in_zones_whose_clocks_change(void **state)
{
    (void)state;
    check_pruning((struct settings){.zone = "Europe/Berlin", .input_zone = "Europe/Berlin"}, 150);
    check_pruning((struct settings){.zone = "America/St_Johns", .input_zone = "UTC"}, 150);
}

static void the_same_holds_when_times_are_written_as_numbers(void **state)
{
    (void)state;
    check_pruning((struct settings){.time_output = 3}, 100);
}

/* The protocol lets a writer cut a timestamp to its millisecond, and a string to its start. */
static void a_greatest_value_that_was_cut_short_still_covers_the_whole(void **state)
{
    static const struct {
        const char *condition;
        bool may_match;
    } cases[] = {{"ts = '2026-03-02T09:00:00.001999Z'", true},
                 {"ts > '2026-03-02T09:00:00.003Z'", false},
                 {"name = 'northeast'", true},
                 {"name > 'northeast'", true},
                 {"name >= 'norti'", false},
                 {"n > 7", true}};
    json_t *add = json_pack("{s:s}", "stats",
                            "{\"maxValues\":{\"ts\":\"2026-03-02T10:00:00.001+01:00\",\"name\":"
                            "\"north\",\"n\":\"many\"}}");
    const struct data_file *stored = delta_file_new(add);
    struct settings settings = {.jobs = 1};
    struct reporter reporter = {0};
    struct sample_file file;
    struct error error;
    struct context context;
    (void)state;
    assert_true(context_init(&context, &settings, &reporter, NULL, &error));
    sample_file_begin(&file, schema, PARTITIONS, CODEC_SNAPPY);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct slice condition = slice_of(cases[i].condition);
        struct row_filter filter = {0};
        assert_true(row_filter_init(&filter, "--where", (struct text_list){&condition, 1},
                                    &file.root, &context.time_style, &context, &error));
        if (row_filter_may_match(&filter, stored) != cases[i].may_match)
            fail_msg("%s", cases[i].condition);
        row_filter_release(&filter);
    }
    sample_file_release(&file);
    memory_charge_to(NULL);
    context_release(&context);
    data_file_release(stored);
    json_decref(add);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_pruned_file_has_no_matching_row_and_many_are_pruned),
        cmocka_unit_test(the_same_holds_in_zones_whose_clocks_change),
        cmocka_unit_test(the_same_holds_when_times_are_written_as_numbers),
        cmocka_unit_test(a_greatest_value_that_was_cut_short_still_covers_the_whole),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
