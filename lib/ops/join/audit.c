/* --audit: what two naive joins would have taken from the future. */
#include "ops/join/core.h"

#include "trace/recorder.h"
#include "value/time/far.h"

enum {
    MOST_EXAMPLES = 3,
    NAIVE_JOINS = 2
};

enum report_field {
    JOIN,
    FINDING,
    FIELD,
    ROWS,
    OF,
    LINE,
    KEY,
    TIME,
    LEAKED,
    CORRECT,
    KNOWN_AT,
    REPORT_FIELDS
};

static struct slice report_names[REPORT_FIELDS] = {
    {"join", 4}, {"finding", 7}, {"field", 5},  {"rows", 4},    {"of", 2},      {"line", 4},
    {"key", 3},  {"time", 4},    {"leaked", 6}, {"correct", 7}, {"known_at", 8}};
static const struct row_edits report_edits = {.set = {report_names, REPORT_FIELDS}};

struct leaks {
    uint64_t rows, *by_column;
    struct value examples[MOST_EXAMPLES][REPORT_FIELDS];
    size_t example_count;
};

struct audit {
    struct sink *sink;
    struct leaks leaks[NAIVE_JOINS];
    struct value *correct, *leaked;
    struct arena arena, scratch;
};

bool audit_open(struct join *join, struct error *error)
{
    for (size_t i = 0; i < join->config->keys.count; i++)
        trace_dependency(join->context->recorder, SLICE("key"), LEFT, join->config->keys.items[i],
                         DEPENDENCY_TRANSFORMATION, false);
    trace_dependency(join->context->recorder, SLICE("time"), LEFT, slice_of(join->config->time),
                     DEPENDENCY_TRANSFORMATION, false);
    trace_dependency(join->context->recorder, SLICE("leaked"), RIGHT, SLICE(EVERY_COLUMN),
                     DEPENDENCY_TRANSFORMATION, false);
    trace_dependency(join->context->recorder, SLICE("correct"), RIGHT, SLICE(EVERY_COLUMN),
                     DEPENDENCY_TRANSFORMATION, false);
    join->audit = memory_zeroed(1, sizeof *join->audit);
    join->audit->sink =
        context_open_main(join->context, (struct row_form){&report_edits, false}, error);
    return join->audit->sink != NULL;
}

void audit_close(struct audit *audit)
{
    if (!audit)
        return;
    arena_release(&audit->arena);
    arena_release(&audit->scratch);
    memory_free(audit);
}

static struct value copy_value(struct audit *audit, struct value value)
{
    value.data = arena_copy(&audit->arena, value_spelling(&value)).data;
    return value;
}

static struct value count_value(struct audit *audit, uint64_t count)
{
    struct buffer text = {0};
    buffer_add_integer(&text, (int64_t)count);
    struct value value = copy_value(audit, value_of(VALUE_NUMBER, buffer_slice(&text)));
    buffer_release(&text);
    return value;
}

static struct value time_value(struct join *join, int64_t time)
{
    if (time == TIME_MAX)
        return value_of(VALUE_TEXT, SLICE("infinity"));
    struct time_text text = {0};
    struct buffer out = {0};
    enum value_type type =
        time_far_write(&join->context->time_style, time_of_rank(time), &text, &out);
    struct value value = copy_value(join->audit, value_of(type, buffer_slice(&out)));
    buffer_release(&out);
    return value;
}

static struct value key_value(struct join *join, const struct entry *entry)
{
    if (!join->config->keys.count)
        return value_null();
    struct buffer text = {0};
    join_write_key(&text, entry->key.bytes);
    struct value value = copy_value(join->audit, value_of(VALUE_TEXT, buffer_slice(&text)));
    buffer_release(&text);
    return value;
}

static void add_example(struct join *join, struct leaks *leaks, const struct left_row *left,
                        size_t column, int64_t known_at)
{
    struct audit *audit = join->audit;
    struct value *example = leaks->examples[leaks->example_count++];
    example[FIELD] = value_of(VALUE_TEXT, join->columns.names.items[column]);
    example[LINE] = count_value(audit, record_line(&left->entry->record));
    example[KEY] = key_value(join, left->entry);
    example[TIME] = time_value(join, left->time);
    example[LEAKED] = copy_value(audit, audit->leaked[column]);
    example[CORRECT] = copy_value(audit, audit->correct[column]);
    example[KNOWN_AT] = time_value(join, known_at);
}

static void load(const struct join *join, const struct right_row *row, struct value *values)
{
    memset(values, 0, join->columns.names.count * sizeof *values);
    if (row && !row->deletes)
        right_row_values(row, values);
}

/* Counts a leak if the naive join of `rule` answers with a row that was not known at the left time.
 * A key whose newest version has ended is gone from the current table, as if it had been deleted
 * then. */
static void add_naive(struct join *join, size_t rule, const struct left_row *left,
                      const struct right_row *const *answers)
{
    struct audit *audit = join->audit;
    struct leaks *leaks = &audit->leaks[rule - RULE_CURRENT];
    const struct right_row *row = answers[rule], *safe = answers[RULE_SAFE];
    if (!row)
        return;
    bool is_gone = rule == RULE_CURRENT && row->until != TIME_MAX;
    int64_t known_at = MAX(row->time, row->available);
    if (is_gone)
        known_at = MAX(known_at, row->until);
    bool naive_is_empty = is_gone || row->deletes;
    bool safe_is_empty = !safe || safe->deletes;
    if (known_at <= left->time || (naive_is_empty && safe_is_empty))
        return;
    leaks->rows++;
    load(join, safe, audit->correct);
    load(join, is_gone ? NULL : row, audit->leaked);
    arena_reset(&audit->scratch);
    bool wants_example = leaks->example_count < MOST_EXAMPLES;
    for (size_t i = join->columns.key_count; i < join->columns.names.count; i++) {
        if (fields_same_value(&audit->correct[i], &audit->leaked[i], &audit->scratch))
            continue;
        leaks->by_column[i]++;
        if (wants_example && !intake_is_time(join, join->columns.names.items[i])) {
            add_example(join, leaks, left, i, known_at);
            wants_example = false;
        }
    }
}

void audit_add(struct join *join, const struct left_row *left,
               const struct right_row *const *answers)
{
    struct audit *audit = join->audit;
    size_t columns = join->columns.names.count;
    if (!audit->correct) {
        audit->correct = arena_alloc(&audit->arena, columns * sizeof *audit->correct);
        audit->leaked = arena_alloc(&audit->arena, columns * sizeof *audit->leaked);
        for (size_t i = 0; i < NAIVE_JOINS; i++)
            audit->leaks[i].by_column = arena_zeroed(&audit->arena, columns * sizeof(uint64_t));
    }
    add_naive(join, RULE_CURRENT, left, answers);
    add_naive(join, RULE_EVENT_TIME, left, answers);
}

static bool write_finding(struct audit *audit, size_t naive, const char *finding,
                          struct value *values, struct error *error)
{
    for (size_t i = 0; i < REPORT_FIELDS; i++)
        values[i].type = MAX(values[i].type, VALUE_NULL);
    values[JOIN] = value_of(VALUE_TEXT, naive ? SLICE("event time") : SLICE("current version"));
    values[FINDING] = value_of(VALUE_TEXT, slice_of(finding));
    return sink_write(audit->sink, &(struct row){.edits = &report_edits, .values = values}, error);
}

static bool write_leaks(struct join *join, size_t naive, struct error *error)
{
    struct audit *audit = join->audit;
    struct leaks *leaks = &audit->leaks[naive];
    struct value values[REPORT_FIELDS] = {[ROWS] = count_value(audit, leaks->rows),
                                          [OF] = count_value(audit, join->sides[LEFT].records)};
    if (!write_finding(audit, naive, "rows", values, error))
        return false;
    for (size_t i = 0; leaks->rows && i < join->columns.names.count; i++) {
        if (!leaks->by_column[i] || intake_is_time(join, join->columns.names.items[i]))
            continue;
        values[FIELD] = value_of(VALUE_TEXT, join->columns.names.items[i]);
        values[ROWS] = count_value(audit, leaks->by_column[i]);
        if (!write_finding(audit, naive, "field", values, error))
            return false;
    }
    for (size_t i = 0; i < leaks->example_count; i++)
        if (!write_finding(audit, naive, "example", leaks->examples[i], error))
            return false;
    return true;
}

bool audit_write(struct join *join, struct error *error)
{
    return write_leaks(join, 0, error) && write_leaks(join, 1, error);
}
