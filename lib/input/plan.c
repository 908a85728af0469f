#include "input/plan.h"

#include "base/text/utf8.h"
#include "expr/binder.h"
#include "format/json/predict.h"
#include "format/writer.h"
#include "value/time/usual.h"

struct slice plan_assigned_name(struct slice assignment)
{
    const char *equals = memchr(assignment.data, '=', assignment.size);
    return slice_trim(slice_between(assignment.data, equals ? equals : assignment.data));
}

static bool is_output_in(const struct plan *plan, enum output_format format)
{
    return output_format_asked_for(plan->settings->format, plan->settings->output) == format;
}

static bool compile_assignment(struct plan *plan, struct slice text, struct expr_binder *binder,
                               struct error *error)
{
    const char *equals = memchr(text.data, '=', text.size);
    struct slice name = plan_assigned_name(text);
    const char *option = plan->time_format.is_right ? "--right-set" : "--set";
    if (!name.size || !utf8_valid(name))
        return error_usage(error, "%s %s: expected NAME=EXPR, as in 'net=amount - tax'", option,
                           phrase_quoted(text).text);
    const struct expr *expr = expr_bind(binder, slice_between(equals + 1, slice_end(text)), error);
    if (!expr)
        return error_prefix(error, "%s %.*s: ", option, SLICE_ARGS(name));

    if (text_list_find(plan->set_edits.set, name) < 0)
        arena_append(&plan->arena, &plan->set_edits.set, name);
    if (expr_is_cast(expr) && is_output_in(plan, TO_NDJSON))
        arena_append(&plan->arena, &plan->cast_for_json, name);
    plan->assignments[plan->assignment_count++] = (struct assignment){
        .expr = expr, .index = (size_t)text_list_find(plan->set_edits.set, name)};
    return true;
}

bool plan_set_reaches(struct slice set, struct slice path, bool ignoring_case)
{
    if (path.size > set.size && path.data[set.size] == '.')
        path.size = set.size;
    return ignoring_case ? slice_equal_ignoring_case(set, path) : slice_equal(set, path);
}

static void add_scanned(struct plan *plan, struct slice name, enum column_need need, bool in_header)
{
    for (size_t i = 0; i < plan->set_edits.set.count; i++)
        if (plan_set_reaches(plan->set_edits.set.items[i], name, true))
            need = NEED_OPTIONAL;
    /* A header cannot name what is inside the elements of a cell. */
    if (plan->explode.data && name.size > plan->explode.size &&
        plan_set_reaches(plan->explode, name, true))
        in_header = false;
    plan->needs[plan->scanned.count] = need;
    arena_append(&plan->arena, &plan->scanned, name);
    if (need != NEED_OPTIONAL && in_header)
        arena_append(&plan->arena, &plan->expected, name);
}

static void list_scanned(struct plan *plan, struct text_list variables, const char *unwrap)
{
    const struct request *request = &plan->request;
    plan->needs =
        arena_alloc(&plan->arena, (request->count + variables.count + 2) * sizeof *plan->needs);
    for (size_t i = 0; i < request->count; i++) {
        /* A computed column only needs its cell. Whatever the scanner puts there is replaced. */
        struct slice name =
            request_computed(request, i) ? SLICE("(computed)") : request->columns[i].name;
        add_scanned(plan, name, request->columns[i].need, !unwrap);
    }
    for (size_t i = 0; i < variables.count; i++)
        add_scanned(plan, variables.items[i], NEED_EXPECTED, !unwrap);
    if (plan->explode.data) {
        plan->explode_column = plan->scanned.count;
        plan->explode_is_absent = arena_zeroed(&plan->arena, sizeof *plan->explode_is_absent);
        add_scanned(plan, plan->explode, NEED_EXPECTED, !unwrap);
    }
    if (!unwrap)
        return;
    add_scanned(plan, slice_of(unwrap), NEED_PRESENT, true);
    arena_append(&plan->arena, &plan->unwrap_edits.drop, slice_of(unwrap));
    plan->unwrap_edits.clash = SLICE("_envelope");
}

static bool is_time_column(const struct request *request, size_t cell)
{
    if (cell >= request->count)
        return false;
    enum column_type type = request->columns[cell].type;
    return type == COLUMN_TIME || type == COLUMN_WRITTEN_TIME || type == COLUMN_BOUND;
}

static void list_assigned_cells(struct plan *plan, struct assignment *set)
{
    struct slice name = plan->set_edits.set.items[set->index];
    set->cells = arena_alloc(&plan->arena, plan->scanned.count * sizeof *set->cells);
    for (size_t i = 0; i < plan->scanned.count; i++)
        if (plan_set_reaches(name, plan->scanned.items[i], true))
            set->cells[set->cell_count++] =
                (struct assigned_cell){.index = i,
                                       .has_same_name = slice_equal(name, plan->scanned.items[i]),
                                       .is_time = is_time_column(&plan->request, i)};
}

static bool compile_computed(struct plan *plan, struct expr_binder *binder, struct error *error)
{
    const struct request *request = &plan->request;
    plan->record_variable_count = binder->fields.count;
    plan->computed = arena_alloc(&plan->arena, request->computed_count * sizeof(void *));
    for (size_t i = 0; i < request->computed_count; i++) {
        const struct computed_column *computed = &request->computed[i];
        plan->computed[i] = expr_bind(binder, request->columns[computed->column].name, error);
        if (!plan->computed[i])
            return error_prefix(error, "%.*s: ", SLICE_ARGS(computed->label));
    }
    return true;
}

static bool is_assigned(const struct plan *plan, struct slice field)
{
    for (size_t i = 0; i < plan->set_edits.set.count && !plan->request.computes; i++)
        if (plan_set_reaches(plan->set_edits.set.items[i], field, true))
            return true;
    return false;
}

static void add_part(void *context, const struct expr *expr)
{
    struct plan *plan = context;
    size_t count = plan->record_variable_count;
    bool *used = arena_zeroed(&plan->arena, count * sizeof *used);
    struct condition_part part = {
        .expr = expr, .variables = arena_alloc(&plan->arena, count * sizeof *part.variables)};
    expr_mark_fields(expr, used);
    for (size_t i = 0; i < count; i++) {
        if (used[i] && is_assigned(plan, plan_variable(plan, i)))
            return;
        if (used[i])
            part.variables[part.variable_count++] = i;
    }
    ARRAY_RESERVE(plan->parts, plan->part_capacity, plan->part_count + 1);
    plan->parts[plan->part_count++] = part;
}

/* The fields that the expressions name are scanned after the request's columns. */
static bool compile_expressions(struct plan *plan, const struct input_settings *input,
                                struct error *error)
{
    struct expr_binder binder;
    expr_binder_init(&binder, &plan->time_format, plan->zone, &plan->arena);
    plan->assignments =
        arena_alloc(&plan->arena, input->assignments.count * sizeof *plan->assignments);
    for (size_t i = 0; i < input->assignments.count; i++)
        if (!compile_assignment(plan, input->assignments.items[i], &binder, error))
            return false;
    const char *option = input->is_right ? "--right-where" : "--where";
    plan->conditions = expr_bind_all(&binder, option, input->conditions, error);
    if (!plan->conditions)
        return false;
    plan->condition_count = input->conditions.count;
    if (!compile_computed(plan, &binder, error))
        return false;
    list_scanned(plan, binder.fields, input->unwrap);
    for (size_t i = 0; i < plan->assignment_count; i++)
        list_assigned_cells(plan, &plan->assignments[i]);
    for (size_t i = 0; i < plan->condition_count; i++)
        expr_split(plan->conditions[i], add_part, plan);
    return true;
}

static struct parsed_column describe_parsed(const struct plan *plan, size_t index)
{
    enum column_type type = plan->request.columns[index].type;
    bool is_time = is_time_column(&plan->request, index);
    bool is_ordered = type == COLUMN_ORDERED || type == COLUMN_SORTED;
    return (struct parsed_column){
        .index = (uint32_t)index,
        .takes_null = plan->request.columns[index].need != NEED_VALUE,
        .takes_anything = type == COLUMN_VALUE,
        .takes_numbers = type == COLUMN_NUMBER || is_ordered,
        .takes_times = is_ordered && time_format_takes_usual(&plan->time_format),
        .is_computed = request_computed(&plan->request, index) != NULL,
        .mostly_repeats =
            plan->request.follows_watermark && index == plan->request.watermark_column,
        .is_usual_time = is_time && time_format_takes_usual(&plan->time_format)};
}

bool plan_compile(struct plan *plan, const struct input_settings *input, struct error *error)
{
    plan->is_right = input->is_right;
    plan->writes_parquet |= is_output_in(plan, TO_PARQUET);
    if (input->explode)
        plan->explode = slice_of(input->explode);
    if (!compile_expressions(plan, input, error))
        return false;
    plan->dialect.needs_year = text_list_find(plan->scanned, SLICE("time")) >= 0;
    plan->parsed = arena_alloc(&plan->arena, plan->request.count * sizeof *plan->parsed);
    for (size_t i = 0; i < plan->request.count; i++)
        if (plan->request.columns[i].type != COLUMN_VALUE ||
            plan->request.columns[i].need == NEED_VALUE)
            plan->parsed[plan->parsed_count++] = describe_parsed(plan, i);
    for (size_t i = 0; i < plan->scanned.count; i++)
        if (slice_count(plan->scanned.items[i], '.') > JSON_MOST_DOTS)
            return error_usage(error, "%s has more than %d dots",
                               phrase_quoted(plan->scanned.items[i]).text, JSON_MOST_DOTS);
    return true;
}

void plan_release(struct plan *plan)
{
    memory_free(plan->parts);
    arena_release(&plan->arena);
}
