#include "operator/condition.h"

bool condition_init(struct condition *condition, const char *option, const char *text,
                    struct context *context, size_t input, enum column_need need,
                    struct error *error)
{
    if (!text)
        return true;
    if (!(condition->expr =
              expr_parse(slice_of(text), &condition->fields, &condition->arena, error)))
        return error_prefix(error, "%s: ", option);
    condition->columns =
        arena_alloc(&condition->arena, condition->fields.count * sizeof *condition->columns);
    condition->cells =
        arena_alloc(&condition->arena, condition->fields.count * sizeof *condition->cells);
    for (size_t i = 0; i < condition->fields.count; i++)
        condition->columns[i] =
            request_column(context_request(context, input),
                           (struct column){condition->fields.items[i], COLUMN_VALUE, need});
    condition->context = (struct expr_context){.fields = condition->cells,
                                               .time_format = context->inputs[input].time_format,
                                               .zone = context->time_style.zone,
                                               .arena = &condition->results};
    return true;
}

void condition_release(struct condition *condition)
{
    buffer_release(&condition->context.scratch);
    arena_release(&condition->arena);
    arena_release(&condition->results);
}

bool condition_test(struct condition *condition, const struct entry *entry, bool *holds,
                    struct error *error)
{
    *holds = false;
    if (!condition->expr)
        return true;
    arena_reset(&condition->results);
    for (size_t i = 0; i < condition->fields.count; i++)
        condition->cells[i] = entry->cells[condition->columns[i]];
    return expr_test(condition->expr, &condition->context, holds, error);
}
