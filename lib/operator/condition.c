#include "operator/condition.h"

bool condition_init(struct condition *condition, const char *option, const char *text,
                    struct context *context, size_t input, enum column_need need,
                    struct error *error)
{
    if (!text)
        return true;
    struct predicate *predicate = &condition->predicate;
    struct slice source = slice_of(text);
    predicate_init(predicate, &context->inputs[input].time_format, context->time_style.zone);
    if (!predicate_bind(predicate, option, (struct text_list){&source, 1}, error))
        return false;
    condition->expr = predicate->conditions[0];

    struct text_list fields = predicate->binder.fields;
    struct request *request = context_request(context, input);
    condition->columns = arena_alloc(&predicate->arena, fields.count * sizeof *condition->columns);
    for (size_t i = 0; i < fields.count; i++)
        condition->columns[i] =
            request_column(request, (struct column){fields.items[i], COLUMN_VALUE, need});
    return true;
}

void condition_release(struct condition *condition)
{
    predicate_release(&condition->predicate);
}

bool condition_test(struct condition *condition, const struct entry *entry, bool *holds,
                    struct error *error)
{
    *holds = false;
    if (!condition->expr)
        return true;
    struct predicate *predicate = &condition->predicate;
    for (size_t i = 0; i < predicate->binder.fields.count; i++)
        predicate->cells[i] = entry->cells[condition->columns[i]];
    return predicate_test_part(predicate, condition->expr, holds, error);
}
