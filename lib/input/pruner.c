#include "input/pruner.h"

void pruner_init(struct pruner *pruner, const struct plan *plan, struct doubts *doubts)
{
    *pruner = (struct pruner){.plan = plan,
                              .context = {.time_format = plan->time_format,
                                          .zone = plan->zone,
                                          .time_unit = plan->time_unit,
                                          .arena = &pruner->results,
                                          .doubts = doubts},
                              .statistics.respeller.speller.time_style = plan->files->style};
    size_t count = plan->record_variable_count;
    pruner->context.time_format.doubts = doubts;
    pruner->cells = arena_zeroed(&pruner->arena, count * sizeof *pruner->cells);
    pruner->ranges = arena_zeroed(&pruner->arena, count * sizeof *pruner->ranges);
    pruner->context.fields = pruner->cells;
}

void pruner_release(struct pruner *pruner)
{
    file_statistics_release(&pruner->statistics);
    buffer_release(&pruner->context.scratch);
    arena_release(&pruner->arena);
    arena_release(&pruner->results);
}

/* Whether records may have the field, from a column or from --set. */
static bool has_field(const struct data_type *columns, const struct plan *plan, size_t cell)
{
    struct slice name = plan->scanned.items[cell];
    return type_child(columns, name) || text_list_find(plan->set_edits.set, name) >= 0;
}

/* A dropped record's watermark still counts, and a change passes whatever its fields are. */
bool pruner_applies_to(const struct plan *plan, const struct data_type *columns)
{
    const struct request *request = &plan->request;
    if (!plan->part_count || plan_spreads(plan) || plan->dialect.nulls.count || plan->trails)
        return false;
    if (request->follows_watermark && has_field(columns, plan, request->watermark_column))
        return false;
    return !(request->keeps_changes || request->skips_changes) ||
           !has_field(columns, plan, request->op_column);
}

/* Begins with a file: all that is known is its constants. */
static void know_constants(struct pruner *pruner, const struct input_file *file)
{
    const struct plan *plan = pruner->plan;
    arena_reset(&pruner->results);
    for (size_t i = 0; i < plan->record_variable_count; i++) {
        int found = text_list_find(file->constants.names, plan_variable(plan, i));
        pruner->ranges[i] = (struct expr_range){0};
        if (found < 0)
            continue;
        struct value value = file->constants.values[found];
        if (is_null_marker(plan->dialect.nulls, value_spelling(&value)))
            value = value_null();
        pruner->ranges[i] = (struct expr_range){.kind = RANGE_EXACT, .least = value, .most = value};
    }
}

/* The column that is just this variable, unless a constant takes its place; or NULL. */
static const struct data_type *column_of(const struct pruner *pruner,
                                         const struct data_type *columns, size_t variable)
{
    struct slice name = plan_variable(pruner->plan, variable);
    const struct data_type *found = NULL;
    for (size_t i = 0; i < columns->count && !pruner->ranges[variable].kind; i++)
        if (slice_equal(columns->children[i].name, name))
            found = &columns->children[i];
    return found;
}

static void know_range(struct pruner *pruner, size_t variable, const struct data_type *column,
                       struct expr_range range)
{
    pruner->ranges[variable] = statistics_as_compared(range, column, &pruner->plan->files->style,
                                                      &pruner->plan->time_format);
}

static bool may_hold(struct pruner *pruner)
{
    const struct plan *plan = pruner->plan;
    for (size_t i = 0; i < plan->record_variable_count; i++)
        pruner->cells[i].value = pruner->ranges[i].least;
    for (size_t i = 0; i < plan->part_count; i++)
        if (!expr_may_hold(plan->parts[i].expr, &pruner->context, pruner->ranges))
            return false;
    return true;
}

/* Changes pass --where whatever their values. So a file must be read if its records get an `_op`
 * from --set, from a folder's name or from its table's columns. */
static bool may_have_changes(const struct plan *plan, const struct input_file *file)
{
    if (!plan->request.keeps_changes)
        return false;
    struct slice name = plan->scanned.items[plan->request.op_column];
    return text_list_find(plan->set_edits.set, name) >= 0 ||
           text_list_find(file->constants.names, name) >= 0 ||
           (file->table && type_child(&file->table->schema.root, name));
}

bool pruner_keeps_file(struct pruner *pruner, const struct input_file *file)
{
    const struct plan *plan = pruner->plan;
    if (!plan->part_count || (!file->constants.names.count && !file->data_file) ||
        may_have_changes(plan, file))
        return true;
    know_constants(pruner, file);
    if (file->data_file && pruner_applies_to(plan, &file->table->schema.root)) {
        file_statistics_load(&pruner->statistics, file->data_file);
        for (size_t i = 0; i < plan->record_variable_count; i++) {
            const struct data_type *column = column_of(pruner, &file->table->schema.root, i);
            if (column)
                know_range(pruner, i, column, file_statistics_range(&pruner->statistics, column));
        }
    }
    return may_hold(pruner);
}

/* Row groups */

/* Bounds of decimals that are stored as bytes are wrong in files from some writers. The stored
 * column is otherwise trusted only if it is what the table says it is. */
static bool has_usable_bounds(const struct data_type *stored, const struct data_type *wanted)
{
    bool is_bytes = stored->physical == PHYSICAL_BYTES || stored->physical == PHYSICAL_FIXED;
    return stored->kind == wanted->kind && stored->physical != PHYSICAL_INT96 &&
           stored->calendar == CALENDAR_GREGORIAN && !(stored->kind == TYPE_DECIMAL && is_bytes);
}

static bool is_ordered_by_type(const struct parquet_file *file, size_t leaf)
{
    const struct thrift *order = file->orders->first;
    for (size_t i = 0; order && i < leaf; i++)
        order = order->next;
    return order && thrift_field(order, ORDER_BY_TYPE)->id;
}

static struct value bound_of(struct pruner *pruner, const struct data_type *stored,
                             const struct thrift *bound)
{
    struct value value;
    struct error ignored;
    bool is_whole =
        bound->id && bound->bytes.data && (!stored->width || bound->bytes.size == stored->width);
    if (!is_whole ||
        !respell_datum(&pruner->statistics.respeller, stored, bound->bytes, &value, &ignored))
        return value_null();
    bool is_of_kind =
        (value.type == VALUE_NUMBER) == (statistics_range_kind(stored) == RANGE_NUMBERS);
    return is_of_kind ? value : value_null();
}

static struct expr_range range_in_group(struct pruner *pruner, struct row_group group,
                                        const struct data_type *wanted)
{
    const struct data_type *stored = type_find_stored(&group.file->root, group.columns, wanted);
    if (wanted->is_omitted || !stored || !statistics_range_kind(stored) ||
        !has_usable_bounds(stored, wanted))
        return (struct expr_range){0};
    const struct thrift *statistics =
        thrift_field(thrift_field(group.chunks[stored->leaf], CHUNK_COLUMN), COLUMN_STATISTICS);
    const struct thrift *nulls = thrift_field(statistics, STATISTICS_NULLS);
    /* The first kind of bounds compared bytes as signed, and so holds only for numbers. */
    bool has_newer = is_ordered_by_type(group.file, stored->leaf) &&
                     thrift_field(statistics, STATISTICS_LEAST)->id;
    if (!has_newer && stored->kind == TYPE_STRING)
        return (struct expr_range){0};
    int least = has_newer ? STATISTICS_LEAST : STATISTICS_SIGNED_LEAST;
    int most = has_newer ? STATISTICS_MOST : STATISTICS_SIGNED_MOST;
    return (struct expr_range){.kind = statistics_range_kind(stored),
                               .least = bound_of(pruner, stored, thrift_field(statistics, least)),
                               .most = bound_of(pruner, stored, thrift_field(statistics, most)),
                               .has_no_nulls = nulls->id && !nulls->number};
}

bool pruner_keeps_group(struct pruner *pruner, const struct input_file *file,
                        struct row_group group)
{
    know_constants(pruner, file);
    respeller_clear(&pruner->statistics.respeller);
    for (size_t i = 0; i < pruner->plan->record_variable_count; i++) {
        const struct data_type *column = column_of(pruner, group.columns, i);
        if (column)
            know_range(pruner, i, column, range_in_group(pruner, group, column));
    }
    return may_hold(pruner);
}
