#include "ops/table/filter.h"

#include "input/plan.h"

/* One of the conditions that `and` joins. */
struct filter_part {
    const struct expr *expr;
    size_t *fields, count;
    int sole_column; /* If it reads just one that files store; else -1. */
    /* A dictionary's entries each have a memo, so that a value is tested once. There this bit says
     * that it has been, and the next bit has the result. It is 0 if no two bits were free. */
    unsigned char bit;
};

int row_filter_column(const struct data_type *columns, const char *option, struct slice field,
                      struct error *error)
{
    struct nearest nearest = {.wanted = field};
    int found = -1;
    for (size_t i = 0; i < columns->count; i++) {
        const struct data_type *column = &columns->children[i];
        bool reaches = type_is_nested(column) || column->kind == TYPE_JSON
                           ? plan_set_reaches(column->name, field, false)
                           : slice_equal(column->name, field);
        if (reaches && (found < 0 || column->name.size > columns->children[found].name.size))
            found = (int)i;
        nearest_offer(&nearest, column->name);
    }
    if (found < 0)
        error_write(error, ERROR_DATA, "%s: the table has no column %s%s%s", option,
                    phrase_quoted(field).text, nearest_advice(&nearest).text,
                    nearest_is_slip(&nearest) ? "" : ". Text goes in single quotes");
    return found;
}

static unsigned char free_bit(const struct row_filter *filter, int column)
{
    unsigned bit = 1;
    for (size_t i = 0; bit < 0x100 && i < filter->count; i++)
        if (filter->parts[i].sole_column == column)
            bit <<= 2;
    return (unsigned char)bit;
}

/* A part that names an overridden field is left out. */
static void add_part(void *context, const struct expr *expr)
{
    struct row_filter *filter = context;
    struct arena *arena = &filter->predicate.arena;
    bool *used = arena_zeroed(arena, filter->fields.count * sizeof *used);
    struct filter_part part = {.expr = expr, .sole_column = -1};
    part.fields = arena_alloc(arena, filter->fields.count * sizeof *part.fields);
    expr_mark_fields(expr, used);
    for (size_t i = 0; i < filter->fields.count; i++) {
        if (used[i] && filter->column_of[i] < 0)
            return;
        if (used[i])
            part.fields[part.count++] = i;
    }
    if (part.count == 1 && !filter->columns->children[filter->column_of[*part.fields]].is_omitted) {
        part.sole_column = filter->column_of[*part.fields];
        part.bit = free_bit(filter, part.sole_column);
    }
    ARRAY_RESERVE(filter->parts, filter->capacity, filter->count + 1);
    filter->parts[filter->count++] = part;
}

static bool is_overridden(const struct row_filter *filter, struct slice field)
{
    for (size_t i = 0; i < filter->overridden.count; i++)
        if (plan_set_reaches(filter->overridden.items[i], field, false))
            return true;
    return false;
}

bool row_filter_attach(struct row_filter *filter, const char *option,
                       const struct data_type *columns, const struct time_style *style,
                       struct error *error)
{
    struct predicate *predicate = &filter->predicate;
    filter->columns = columns;
    filter->fields = predicate->binder.fields;
    size_t count = filter->fields.count;
    filter->column_of = arena_alloc(&predicate->arena, count * sizeof *filter->column_of);
    filter->ranges = arena_zeroed(&predicate->arena, count * sizeof *filter->ranges);
    for (size_t i = 0; i < count; i++) {
        filter->column_of[i] = -1;
        if (is_overridden(filter, filter->fields.items[i]))
            continue;
        filter->column_of[i] = row_filter_column(columns, option, filter->fields.items[i], error);
        if (filter->column_of[i] < 0)
            return false;
    }
    for (size_t i = 0; i < predicate->count; i++)
        expr_split(predicate->conditions[i], add_part, filter);
    filter->statistics.respeller.speller.time_style = *style;
    return true;
}

bool row_filter_init(struct row_filter *filter, const char *option, struct text_list conditions,
                     const struct data_type *columns, const struct time_style *style,
                     const struct context *context, struct error *error)
{
    predicate_init(&filter->predicate, &context->inputs[0].time_format, context->time_style.zone);
    if (!predicate_bind(&filter->predicate, option, conditions, error))
        return false;
    return row_filter_attach(filter, option, columns, style, error);
}

void row_filter_release(struct row_filter *filter)
{
    memory_free(filter->parts);
    file_statistics_release(&filter->statistics);
    predicate_release(&filter->predicate);
    *filter = (struct row_filter){0};
}

bool row_filter_may_match(struct row_filter *filter, const struct data_file *file)
{
    file_statistics_load(&filter->statistics, file);
    arena_reset(&filter->predicate.results);
    for (size_t i = 0; i < filter->fields.count; i++) {
        if (filter->column_of[i] < 0)
            continue;
        const struct data_type *column = &filter->columns->children[filter->column_of[i]];
        struct expr_range *range = &filter->ranges[i];
        *range = statistics_as_compared(file_statistics_range(&filter->statistics, column), column,
                                        &filter->statistics.respeller.speller.time_style,
                                        &filter->predicate.context.time_format);
        filter->predicate.cells[i].value = range->least;
    }
    for (size_t i = 0; i < filter->count; i++)
        if (!expr_may_hold(filter->parts[i].expr, &filter->predicate.context, filter->ranges))
            return false;
    return true;
}

static void load_field(struct row_filter *filter, size_t index, const struct value *value)
{
    struct field column = {filter->columns->children[filter->column_of[index]].name, *value};
    struct slice name = filter->fields.items[index];
    filter->predicate.cells[index].value =
        name.size == column.name.size
            ? *value
            : fields_at_path(&(struct field_list){.items = &column, .count = 1}, name);
}

bool row_filter_test(struct row_filter *filter, struct file_scan *scan, bool *holds,
                     struct error *error)
{
    *holds = true;
    for (const struct filter_part *part = filter->parts;
         *holds && part < filter->parts + filter->count; part++) {
        for (size_t i = 0; i < part->count; i++) {
            const struct value *value =
                file_scan_value(scan, (size_t)filter->column_of[part->fields[i]], error);
            if (!value)
                return false;
            load_field(filter, part->fields[i], value);
        }
        dictionary_memo *memo =
            part->bit ? parquet_reader_memo(scan->reader, (size_t)part->sole_column) : NULL;
        if (memo && *memo & part->bit)
            *holds = *memo & part->bit << 1;
        else if (!predicate_test_part(&filter->predicate, part->expr, holds, error))
            return file_scan_locate(scan, error);
        else if (memo)
            *memo |= (unsigned char)(part->bit | (*holds ? part->bit << 1 : 0));
    }
    return true;
}

void row_filter_load(struct row_filter *filter, const struct value *row)
{
    for (size_t i = 0; i < filter->fields.count; i++)
        load_field(filter, i, &row[filter->column_of[i]]);
}

bool row_filter_test_values(struct row_filter *filter, const struct value *row, bool *holds,
                            struct error *error)
{
    *holds = true;
    row_filter_load(filter, row);
    for (size_t i = 0; *holds && i < filter->count; i++)
        if (!predicate_test_part(&filter->predicate, filter->parts[i].expr, holds, error))
            return false;
    return true;
}
