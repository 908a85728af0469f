/* --check: the report of rows and totals. */
#include "ops/diff/sides.h"

#include "value/nested.h"

static struct slice report_names[] = {{"check", 5}, {"key", 3}, {"field", 5},
                                      {"old", 3},   {"new", 3}, {"note", 4}};
const struct row_edits report_edits = {.set = {report_names, COUNT_OF(report_names)}};

struct total {
    struct exact sums[2];
    bool has_number, has_other;
};

/* Finds or adds a column's total. `position` is a guess at its index, which spares a search. */
static struct total *total_of(struct sides *sides, struct slice name, size_t position)
{
    struct field_list *names = &sides->total_names;
    if (position < names->count && slice_equal(names->items[position].name, name))
        return &sides->totals[position];
    const struct field *known = field_finder_find(&sides->total_finder, name);
    if (known)
        return &sides->totals[known - names->items];
    fields_add(names, arena_copy(&names->arena, name), value_null());
    ARRAY_RESERVE(sides->totals, sides->total_capacity, names->count);
    return memset(&sides->totals[names->count - 1], 0, sizeof *sides->totals);
}

void reconcile_add_totals(struct sides *sides, enum side side, const struct record *record)
{
    size_t position = 0;
    struct field_list *fields = &sides->pair.left;
    fields_clear(fields);
    fields_add_record(fields, record);
    fields_apply_nulls(fields, sides->pair.nulls);
    if (fields->from_columns && !sides->total_names.from_columns) {
        field_finder_release(&sides->total_finder);
        sides->total_finder = (struct field_finder){.list = &sides->total_names};
        sides->total_names.from_columns = true;
    }
    for (size_t i = 0; i < fields->count; i++) {
        const struct value *value = &fields->items[i].value;
        if (value_is_null(value) || record_pair_names(&sides->pair, i, sides->config->keys) ||
            record_pair_names(&sides->pair, i, sides->ignored))
            continue;
        struct total *total = total_of(sides, fields->items[i].name, position++);
        struct number number;
        if (number_parse(value, &number) == NUMBER_OK) {
            exact_add_number(&total->sums[side], &number, value);
            total->has_number = true;
        } else {
            total->has_other = true;
        }
    }
}

void reconcile_release(struct sides *sides)
{
    for (size_t i = 0; i < sides->total_names.count; i++) {
        exact_release(&sides->totals[i].sums[OLD]);
        exact_release(&sides->totals[i].sums[NEW]);
    }
    memory_free(sides->totals);
    field_finder_release(&sides->total_finder);
    fields_release(&sides->total_names);
}

enum finding {
    MISSING,
    EXTRA,
    DUPLICATED,
    DIFFERING,
    TOTAL,
    CAUSE,
    FINDINGS
};

struct report {
    struct sides *sides;
    uint64_t counts[FINDINGS]; /* Of rows, and of totals that differ. */
    struct buffer key, numbers[2];
    struct field_list fields;
    bool has_key; /* Of the row at hand, which may have a finding for each of its columns. */
    struct value key_value;
    struct error *error;
};

static struct value text_or_null(struct slice text)
{
    return text.size ? value_of(VALUE_TEXT, text) : value_null();
}

static struct value find_key(struct report *report, const struct keyed_row *row)
{
    struct text_list keys = report->sides->config->keys;
    struct record record = keyed_row_contents(row).record;
    fields_clear(&report->fields);
    fields_add_record(&report->fields, &record);
    report->key.size = 0;
    for (size_t i = 0; i < keys.count; i++) {
        struct value value = fields_at_path(&report->fields, keys.items[i]);
        if (keys.count == 1)
            return value;
        if (i)
            buffer_add_byte(&report->key, ',');
        buffer_add(&report->key, value_text(&value, &report->fields.arena));
    }
    return value_of(VALUE_TEXT, buffer_slice(&report->key));
}

static struct value key_of(struct report *report, const struct keyed_row *row)
{
    if (!report->has_key)
        report->key_value = find_key(report, row);
    report->has_key = true;
    return report->key_value;
}

static bool write_finding(struct report *report, enum finding finding, const struct keyed_row *row,
                          struct slice field, const struct value *pair, struct slice note)
{
    static const char *const names[FINDINGS] = {"missing",   "extra", "duplicated",
                                                "differing", "total", "cause"};
    struct value values[] = {text_or_null(slice_of(names[finding])),
                             row ? key_of(report, row) : value_null(),
                             text_or_null(field),
                             pair ? pair[OLD] : value_null(),
                             pair ? pair[NEW] : value_null(),
                             text_or_null(note)};
    return sink_write(report->sides->sink, &(struct row){.edits = &report_edits, .values = values},
                      report->error);
}

static bool write_numbers(struct report *report, enum finding finding, const struct keyed_row *row,
                          struct slice field, const struct exact *numbers, struct slice note)
{
    struct value pair[2];
    for (int side = OLD; side <= NEW; side++) {
        report->numbers[side].size = 0;
        exact_write(&report->numbers[side], &numbers[side]);
        pair[side] = value_of(VALUE_NUMBER, buffer_slice(&report->numbers[side]));
    }
    return write_finding(report, finding, row, field, pair, note);
}

static bool within(const struct exact *numbers, const struct exact *tolerance)
{
    int greater = exact_compare(&numbers[NEW], &numbers[OLD]) > 0;
    struct exact gap = exact_copy(&numbers[greater]);
    exact_subtract(&gap, &numbers[!greater]);
    bool close = exact_compare(&gap, tolerance) <= 0;
    exact_release(&gap);
    return close;
}

static bool agree_as_times(struct sides *sides, const struct value *old, const struct value *new)
{
    struct time_format format = sides->context->inputs[OLD].time_format;
    int128 times[2];
    format.also_auto = true;
    return time_parse_exact(&format, old, &times[OLD]) <= TIME_UNBOUNDED &&
           time_parse_exact(&format, new, &times[NEW]) <= TIME_UNBOUNDED &&
           times[OLD] == times[NEW];
}

static bool agree_by_value(void *context, const struct value *old, const struct value *new)
{
    struct sides *sides = context;
    struct number numbers[2];
    if (number_parse(old, &numbers[OLD]) != NUMBER_OK ||
        number_parse(new, &numbers[NEW]) != NUMBER_OK)
        return agree_as_times(sides, old, new);
    struct exact exacts[2] = {exact_of_number(&numbers[OLD], old),
                              exact_of_number(&numbers[NEW], new)};
    bool close = within(exacts, &sides->tolerance);
    exact_release(&exacts[OLD]);
    exact_release(&exacts[NEW]);
    return close;
}

/* Two systems seldom spell alike, so here numbers and times agree by value, at any depth. */
static bool agree(struct sides *sides, const struct value *pair)
{
    struct arena *arena = &sides->pair.left.arena;
    if (fields_same_value(&pair[OLD], &pair[NEW], arena))
        return true;
    if (value_is_null(&pair[OLD]) || value_is_null(&pair[NEW]))
        return false;
    if (agree_by_value(sides, &pair[OLD], &pair[NEW]))
        return true;
    /* A cell may be an object or array, but a JSON string is text. */
    return pair[OLD].type != VALUE_STRING && pair[NEW].type != VALUE_STRING &&
           nested_equal(value_text(&pair[OLD], arena), value_text(&pair[NEW], arena),
                        agree_by_value, sides);
}

/* Marks both rows if they differ. */
static bool compare_rows(struct report *report, struct keyed_row *old, struct keyed_row *new)
{
    struct sides *sides = report->sides;
    struct record records[] = {keyed_row_contents(old).record, keyed_row_contents(new).record};
    if (record_pair_same(&sides->pair, &records[OLD], &records[NEW], sides->ignored))
        return true;
    for (size_t i = 0; i < sides->pair.left.count; i++) {
        struct value pair[] = {sides->pair.left.items[i].value, sides->pair.right.items[i].value};
        if (record_pair_names(&sides->pair, i, sides->ignored) || agree(sides, pair))
            continue;
        old->marked = new->marked = true;
        if (!write_finding(report, DIFFERING, old, sides->pair.left.items[i].name, pair, SLICE("")))
            return false;
    }
    report->counts[DIFFERING] += old->marked;
    return true;
}

static bool check_row(struct report *report, enum side side, struct keyed_row *row)
{
    struct keyed_row *other = other_row(report->sides, side, row);
    struct exact copies[] = {exact_of(0, 0), exact_of(0, 0)};
    if (side == NEW && other)
        return true;
    report->has_key = false;
    copies[side].small = *row_copies(row);
    copies[!side].small = other ? *row_copies(other) : 0;
    if (copies[OLD].small > 1 || copies[NEW].small > 1) {
        report->counts[DUPLICATED]++;
        if (!write_numbers(report, DUPLICATED, row, SLICE(""), copies,
                           SLICE("records with this key")))
            return false;
    }
    if (other)
        return compare_rows(report, row, other);
    report->counts[side == OLD ? MISSING : EXTRA]++;
    return write_finding(report, side == OLD ? MISSING : EXTRA, row, SLICE(""), NULL,
                         side == OLD ? SLICE("only in OLD") : SLICE("only in NEW"));
}

static bool write_total(struct report *report, struct slice field, const struct exact *sums,
                        const struct exact *tolerance)
{
    bool close = within(sums, tolerance);
    report->counts[TOTAL] += !close;
    const char *note = close ? "sums agree" : "sums differ";
    if (!field.size) /* The total with no field is the count of rows. */
        note = close ? "rows agree" : "rows differ";
    return write_numbers(report, TOTAL, NULL, field, sums, slice_of(note));
}

/* Always fails: if nothing else does, with the error that says how the sides differ. */
static bool write_causes(struct report *report)
{
    struct buffer causes = {0};
    bool written = true;
    find_causes(report->sides, &causes);
    const char *line = buffer_text(&causes);
    while (written) {
        const char *end = strchr(line, '\n');
        if (!end)
            break;
        written = write_finding(report, CAUSE, NULL, SLICE(""), NULL, slice_between(line, end));
        line = end + 1;
    }
    const uint64_t *counts = report->counts;
    if (written)
        error_write(report->error, ERROR_CHECK,
                    "the sides differ: %s missing, %s extra, %s duplicated and %s differing rows, "
                    "and %s totals%s%.*s",
                    phrase_count(counts[MISSING]).text, phrase_count(counts[EXTRA]).text,
                    phrase_count(counts[DUPLICATED]).text, phrase_count(counts[DIFFERING]).text,
                    phrase_count(counts[TOTAL]).text, causes.size ? "; likely " : "",
                    (int)strcspn(causes.data, "\n"), causes.data);
    buffer_release(&causes);
    return false;
}

static bool write_report(struct report *report)
{
    struct sides *sides = report->sides;
    for (int side = OLD; side <= NEW; side++) {
        struct keyed_cursor cursor = {.table = &sides->tables[side]};
        for (struct keyed_row *row; (row = keyed_next(&cursor));)
            if (!check_row(report, (enum side)side, row))
                return false;
    }
    const struct exact records[] = {{.small = sides->records[OLD]}, {.small = sides->records[NEW]}};
    const struct exact no_tolerance = {0};
    if (!write_total(report, SLICE(""), records, &no_tolerance))
        return false;
    for (size_t i = 0; i < sides->total_names.count; i++) {
        const struct total *total = &sides->totals[i];
        if (total->has_number && !total->has_other &&
            !write_total(report, sides->total_names.items[i].name, total->sums, &sides->tolerance))
            return false;
    }
    for (int finding = 0; finding < FINDINGS; finding++)
        if (report->counts[finding])
            return write_causes(report);
    return true;
}

bool reconcile_finish(struct sides *sides, struct error *error)
{
    struct report report = {.sides = sides, .error = error};
    bool agreed = write_report(&report);
    buffer_release(&report.key);
    buffer_release(&report.numbers[OLD]);
    buffer_release(&report.numbers[NEW]);
    fields_release(&report.fields);
    return agreed;
}
