#include "json_oracle.h"

#include <jansson.h>

#include "format/json/members.h"
#include "format/json/write.h"

static struct slice columns[] = {
    {"a", 1},   {"b", 1},           {"a.b", 3}, {"a.b.c", 5},
    {"b.a", 3}, {"caf\xC3\xA9", 5}, {"a", 1},   {"a_name_longer_than_sixteen", 26}};

static json_t *load(struct slice text, json_error_t *error)
{
    /* JSON has no raw NUL, but jansson overlooks one after a number or a word. */
    if (memchr(text.data, '\0', text.size))
        return NULL;
    return json_loadb(text.data, text.size,
                      JSON_DECODE_ANY | JSON_DECODE_INT_AS_REAL | JSON_ALLOW_NUL, error);
}

/* jansson has limits that JSON does not, and refuses half of a surrogate pair. */
static bool is_past_limits(const json_error_t *complaint)
{
    return json_error_code(complaint) == json_error_numeric_overflow ||
           json_error_code(complaint) == json_error_null_byte_in_key ||
           strstr(complaint->text, "invalid Unicode");
}

void assert_json(struct slice text)
{
    json_error_t complaint = {0};
    json_t *value = load(text, &complaint);
    if (!value && !is_past_limits(&complaint))
        fail_msg("%s: %.*s", complaint.text, SLICE_ARGS(text));
    json_decref(value);
}

/* At each level the longest literal name wins. */
static json_t *at_path(json_t *object, struct slice path)
{
    for (size_t size = path.size; size; size--) {
        json_t *found = size == path.size || path.data[size] == '.'
                            ? json_object_getn(object, path.data, size)
                            : NULL;
        if (found)
            return size == path.size ? found : at_path(found, slice_from(path, size + 1));
    }
    return NULL;
}

static void assert_value(json_t *expected, const struct value *value, struct slice line)
{
    struct buffer text = {0};
    struct arena arena = {0};
    json_write_value(&text, value);
    json_t *got = value->type == VALUE_MISSING ? NULL : load(buffer_slice(&text), NULL);
    if (expected ? !json_equal(expected, got) : value->type != VALUE_MISSING)
        fail_msg("got %s from %.*s", buffer_text(&text), SLICE_ARGS(line));
    if (json_is_string(expected))
        assert_true(
            slice_equal(value_text(value, &arena),
                        (struct slice){json_string_value(expected), json_string_length(expected)}));
    json_decref(got);
    buffer_release(&text);
    arena_release(&arena);
}

static void check_record(json_t *expected, const struct record *record, const struct cell *cells)
{
    struct field_list fields = {0};
    fields_add_record(&fields, record);
    for (size_t i = 0; i < COUNT_OF(columns); i++) {
        struct value walked = fields_at_path(&fields, columns[i]);
        assert_value(at_path(expected, columns[i]), &cells[i].value, record_text(record));
        assert_value(at_path(expected, columns[i]), &walked, record_text(record));
    }
    if (record->shape != &shape_unlisted)
        assert_int_equal(record->shape->names.count, fields.count);
    for (size_t i = 0; i < record->shape->names.count; i++)
        assert_true(slice_equal(record->shape->names.items[i], fields.items[i].name));
    fields_release(&fields);
}

/* What the outline has of a container must be what a walk through its text finds. */
static void check_outline(struct json_bench *bench, struct value container)
{
    struct field_list walked = {0}, inside = {0};
    if (value_is_object(&container))
        json_add_members(&walked, value_spelling(&container));
    else
        json_add_elements(&walked, value_spelling(&container));
    if (json_outline_find(&bench->scanner.json.outline, value_spelling(&container), &inside)) {
        bench->outlined++;
        bench->in_parts += inside.layout != 0;
        assert_int_equal(inside.count, walked.count);
        for (size_t i = 0; i < walked.count; i++) {
            assert_true(slice_equal(inside.items[i].name, walked.items[i].name));
            assert_memory_equal(&inside.items[i].value, &walked.items[i].value,
                                sizeof(struct value));
        }
    }
    for (size_t i = 0; i < walked.count; i++)
        if (walked.items[i].value.type == VALUE_NESTED)
            check_outline(bench, walked.items[i].value);
    fields_release(&walked);
}

/* Checks what was made of the first line of `rest`, and moves past it. `record` is NULL if the line
 * was refused. */
static void check_line(struct json_bench *bench, struct slice *rest, const struct record *record,
                       const struct cell *cells)
{
    struct slice line = slice_between(rest->data, rawmemchr(rest->data, '\n'));
    json_error_t complaint = {0};
    json_t *expected = load(line, &complaint);
    bool comparable = expected || !is_past_limits(&complaint);
    if (comparable && (record != NULL) != json_is_object(expected))
        fail_msg("wrongly %s: %.*s", expected ? "refused" : "accepted", SLICE_ARGS(line));
    if (comparable && record)
        check_record(expected, record, cells);
    if (record)
        check_outline(bench, value_of(VALUE_NESTED, record_text(record)));
    ++*(record ? &bench->good : &bench->bad);
    json_decref(expected);
    *rest = slice_from(*rest, line.size + 1);
}

static void check_run(struct json_bench *bench, struct slice *rest)
{
    struct run run = {.stride = entry_size(COUNT_OF(columns))};
    run.bytes = memory_alloc(RUN_MOST_RECORDS * run.stride);
    scanner_next_run(&bench->scanner, &run);
    for (size_t i = 0; i < run.count; i++)
        check_line(bench, rest, &run_entry(&run, i)->record, run_entry(&run, i)->cells);
    bench->in_runs += run.count;
    memory_free(run.bytes);
}

void json_bench_check(struct json_bench *bench, struct buffer *block)
{
    static const struct dialect dialect = {.syntax = SYNTAX_JSON_LINES, .newline = '\n'};
    struct slice rest = {NULL, block->size};
    buffer_repeat(block, '\n', 1 + SCAN_PADDING);
    rest.data = block->data;
    scanner_begin(&bench->scanner, &dialect, rest, &bench->arena);
    while (rest.size) {
        struct cell cells[COUNT_OF(columns)];
        struct record record;
        struct error error;
        bench->scanner.json.outline.is_wanted =
            !bench->takes_runs && (bench->good + bench->bad) % 3 != 2;
        bench->scanner.json.outline.wants_arrays = bench->wants_arrays;
        enum scan_result result = scanner_next(&bench->scanner, &record, cells, &error);
        check_line(bench, &rest, result == SCAN_RECORD ? &record : NULL, cells);
        if (bench->takes_runs)
            check_run(bench, &rest);
    }
}

struct json_bench *json_bench_open(void)
{
    struct json_bench *bench = memory_zeroed(1, sizeof *bench + sizeof(bool[COUNT_OF(columns)]));
    shape_table_init(&bench->shapes);
    scanner_init(&bench->scanner, kernels_for(machine_instructions()),
                 (struct text_list){columns, COUNT_OF(columns)}, bench->seen, &bench->shapes);
    bench->scanner.json.outline.has_reader = true;
    return bench;
}

void json_bench_close(struct json_bench *bench)
{
    scanner_release(&bench->scanner);
    shape_table_release(&bench->shapes);
    arena_release(&bench->arena);
    memory_free(bench);
}
