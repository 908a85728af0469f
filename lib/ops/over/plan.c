#include "ops/over/plan.h"

#include "operator/matching.h"

static void warn_of_idle_frame(const struct over_plan *plan)
{
    const struct over_config *config = plan->config;
    bool has_frame = config->ranges.count || config->rows || (config->strict && !plan->has_right);
    if (has_frame && !plan->aggregates.count)
        context_warn(
            plan->context,
            "the options of the frame have no effect, since lag, lead, row_number and ewma "
            "ignore it; for the last value within a frame, use last(x) with --strict");
}

bool over_plan_init(struct over_plan *plan, struct context *context,
                    const struct over_config *config, struct error *error)
{
    bool has_right = right_is_given(&config->right);
    *plan = (struct over_plan){.context = context,
                               .config = config,
                               .has_right = has_right,
                               .fact_input = has_right ? RIGHT : LEFT,
                               .ends_at_record =
                                   !has_right && (config->rows || !config->watermark.time)};
    if (!over_read_options(plan, error))
        return false;

    struct formula_options options = {.time_format = context->inputs[LEFT].time_format,
                                      .zone = context->time_style.zone,
                                      .time_unit = context->time_style.unit,
                                      .own_functions = sequence_function_names,
                                      .takes_fields = true,
                                      .takes_outputs = true,
                                      .prefers_fields = true};
    struct slice count = SLICE("count");
    struct text_list lists =
        config->aggregates.count ? config->aggregates : (struct text_list){&count, 1};
    if (!formulas_parse(&plan->formulas, &plan->aggregates, lists, &options, error) ||
        !over_read_calls(plan, error))
        return error_prefix(error, "-a: ");
    for (size_t i = 0; i < plan->formulas.count; i++) {
        const struct formula *formula = &plan->formulas.items[i];
        plan->has_formula |= formula->expr != NULL;
    }
    warn_of_idle_frame(plan);
    return true;
}

void over_plan_release(struct over_plan *plan)
{
    aggregates_release(&plan->aggregates);
    formulas_release(&plan->formulas);
}

static void list_cells(struct over_plan *plan)
{
    const struct frame_layout *layout = &plan->layout;
    struct arena *arena = &plan->context->arena;
    plan->columns =
        arena_alloc(arena, (layout->cell_count + plan->call_count) * sizeof *plan->columns);
    plan->step_slots = arena_alloc(arena, layout->cell_count * sizeof *plan->step_slots);
    for (size_t slot = 0; slot < layout->cell_count; slot++) {
        plan->columns[plan->cell_count++] = layout->columns[slot];
        if (frame_layout_is_step(layout, slot))
            plan->step_slots[plan->step_count++] = slot;
    }
}

void over_plan_request(struct over_plan *plan)
{
    struct context *context = plan->context;
    const struct frame_bounds *first = &plan->frames[0];
    formulas_request(&plan->formulas, &plan->aggregates,
                     context_request(context, plan->fact_input));
    matching_add_distinct(context->matching, context, plan->fact_input, &plan->aggregates);
    frame_layout_init(&plan->layout, &plan->aggregates,
                      first->range != NO_RANGE || first->rows != ALL_THE_ROWS, &context->arena);
    list_cells(plan);
    over_request_calls(plan);

    struct text_list fields = plan->formulas.fields;
    plan->field_columns = arena_alloc(&context->arena, fields.count * sizeof *plan->field_columns);
    for (size_t i = 0; i < fields.count; i++) {
        bool is_needed = text_list_find(plan->formulas.needed_fields, fields.items[i]) >= 0;
        struct column column = {fields.items[i], COLUMN_VALUE,
                                is_needed ? NEED_EXPECTED : NEED_OPTIONAL};
        plan->field_columns[i] = request_column(context_request(context, LEFT), column);
    }
}

bool over_plan_calls(const struct over_plan *plan, enum sequence_function function)
{
    for (size_t i = 0; i < plan->call_count; i++)
        if (plan->calls[i].function == function)
            return true;
    return false;
}
