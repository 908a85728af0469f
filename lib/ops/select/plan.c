#include "ops/select/plan.h"

#include "expr/expr.h"
#include "input/op_field.h"
#include "trace/recorder.h"

#define OP_FIELD SLICE("_op")

static bool parse_limit(const char *text, uint64_t *limit, struct error *error)
{
    *limit = NO_LIMIT;
    if (!text)
        return true;
    struct value value = value_of(VALUE_TEXT, slice_of(text));
    struct number number;
    bool is_count = number_parse(&value, &number) == NUMBER_OK && !number.wide && !number.scale &&
                    number.coefficient >= 0;
    if (!is_count)
        return error_usage(error, "--limit: %s is not a whole number",
                           phrase_quoted(slice_of(text)).text);
    *limit = (uint64_t)number.coefficient;
    return true;
}

static bool check_options(const struct select_config *config, struct error *error)
{
    if (config->sort.items && !config->sort.count)
        return error_usage(error, "--sort names no field; give it some, as in 'amount desc,id'");
    if (config->keys.items && !config->keys.count)
        return error_usage(error, "-k names no field; leave it out to take all records together");
    if (config->grouped && !config->keys.count)
        return error_usage(error, "--grouped needs the key that groups the records; add -k A,B");
    return true;
}

static bool is_named_in_conditions(const struct settings *settings, struct slice field)
{
    struct arena arena = {0};
    struct text_list fields = {0};
    for (size_t i = 0; i < settings->input.conditions.count; i++)
        expr_parse(settings->input.conditions.items[i], &fields, &arena, &(struct error){0});
    bool is_named = shape_find_column(fields, field) != NAME_ABSENT;
    arena_release(&arena);
    return is_named;
}

/* Without its `_op`, a delete would pass for a row that meets the condition. And whoever tests
 * `_op` itself is choosing among the changes, not among the rows that they make. */
static bool filters_changes(const struct select_plan *plan, const struct settings *settings)
{
    bool is_picked = !settings->fields.count || text_list_find(settings->fields, OP_FIELD) >= 0;
    return settings->input.conditions.count && is_picked &&
           !reshaping_removes(&plan->reshaping, OP_FIELD) &&
           !is_named_in_conditions(settings, OP_FIELD);
}

static void request_present(struct request *request, struct text_list names)
{
    for (size_t i = 0; i < names.count; i++)
        request_column(request, (struct column){names.items[i], COLUMN_VALUE, NEED_EXPECTED});
}

/* A record's watermark speaks of the records after it, so it is false in any other order. */
static bool drop_watermark(struct select_plan *plan, struct context *context, struct error *error)
{
    struct slice name = SLICE(WATERMARK_FIELD);
    if (text_list_find(context->settings->fields, name) >= 0 ||
        text_list_find(plan->reshaping.new_names, name) >= 0)
        return error_usage(error,
                           "a " WATERMARK_FIELD " would be false once the records are in another "
                           "order; keep it under another name, as in --rename "
                           "watermark=" WATERMARK_FIELD);
    if (reshaping_removes(&plan->reshaping, name))
        return true;
    arena_append(&plan->arena, &plan->reshaping.drops, name);
    plan->watermark_column = (int)request_column(
        context_request(context, 0), (struct column){name, COLUMN_VALUE, NEED_OPTIONAL});
    return true;
}

/* --sort and -k take a field's new name as well as its old one. */
static void request_order(struct select_plan *plan, struct context *context, struct text_list keys)
{
    struct request *request = context_request(context, 0);
    struct ordering *ordering = &plan->ordering;
    bool is_limited = plan->limit != NO_LIMIT;
    for (size_t i = 0; i < ordering->count; i++) {
        struct slice field = reshaping_source(&plan->reshaping, ordering->terms[i].field);
        ordering->terms[i].field = field;
        trace_dependency(context->recorder, ALL_ROWS, 0, field, DEPENDENCY_SORT, false);
        if (is_limited)
            trace_dependency(context->recorder, ALL_ROWS, 0, field, DEPENDENCY_FILTER, false);
    }
    ordering_request(ordering, request);

    struct text_list sources = {0};
    for (size_t i = 0; i < keys.count; i++) {
        struct slice field = reshaping_source(&plan->reshaping, keys.items[i]);
        arena_append(&plan->arena, &sources, field);
        trace_dependency(context->recorder, ALL_ROWS, 0, field, DEPENDENCY_GROUP_BY, false);
    }
    request_key(request, sources, NEED_PRESENT);
}

static bool describe_input(struct select_plan *plan, struct context *context,
                           const struct select_config *config, struct error *error)
{
    struct request *request = context_request(context, 0);
    const struct reshaping *reshaping = &plan->reshaping;
    request->keeps_changes = !config->ignore_op && filters_changes(plan, context->settings);
    if (request->keeps_changes || plan->holds || plan->reshapes) {
        request->op_column = request_op(request);
        plan->op_column = config->ignore_op ? -1 : (int)request->op_column;
    }
    request_order(plan, context, config->keys);
    request_present(request, reshaping->drops);
    request_present(request, reshaping->old_names);
    if (plan->holds && !drop_watermark(plan, context, error))
        return false;
    for (size_t i = 0; i < reshaping->drops.count; i++)
        trace_renamed(context->recorder, reshaping->drops.items[i], SLICE(""));
    for (size_t i = 0; i < reshaping->old_names.count; i++)
        trace_renamed(context->recorder, reshaping->old_names.items[i],
                      reshaping->new_names.items[i]);
    return true;
}

bool select_plan_make(struct select_plan *plan, struct context *context,
                      const struct select_config *config, struct error *error)
{
    *plan = (struct select_plan){.op_column = -1, .watermark_column = -1};
    if (!check_options(config, error) || !parse_limit(config->limit, &plan->limit, error))
        return false;
    if (!reshaping_parse(&plan->reshaping, config->renames, config->drops, &plan->arena, error))
        return false;
    if (!ordering_parse(&plan->ordering, config->sort, &plan->arena, error))
        return false;
    plan->has_keys = config->keys.count > 0;
    plan->holds = plan->ordering.count || (plan->has_keys && !config->grouped);
    context_describe(context)->checks_to_the_end = config->grouped;
    plan->reshapes = config->renames.count || config->drops.count;
    /* --set may compute a time. */
    context_describe(context)->times = (struct time_use){
        .is_known = true, .writes = context->settings->input.assignments.count > 0};
    return describe_input(plan, context, config, error);
}
