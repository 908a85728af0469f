#include "expr/predicate.h"

#include <assert.h>

void predicate_init(struct predicate *predicate, const struct time_format *time_format,
                    struct zone *zone)
{
    *predicate = (struct predicate){
        .context = {.time_format = *time_format, .zone = zone, .arena = &predicate->results}};
    expr_binder_init(&predicate->binder, time_format, zone, &predicate->arena);
}

void predicate_release(struct predicate *predicate)
{
    buffer_release(&predicate->context.scratch);
    arena_release(&predicate->arena);
    arena_release(&predicate->results);
    *predicate = (struct predicate){0};
}

static void take_conditions(struct predicate *predicate, const struct expr **conditions,
                            size_t count)
{
    assert(predicate->binder.arena == &predicate->arena); /* It has not moved. */
    assert(!predicate->conditions);
    predicate->conditions = conditions;
    predicate->count = count;
    predicate->cells =
        arena_zeroed(&predicate->arena, predicate->binder.fields.count * sizeof *predicate->cells);
    predicate->context.fields = predicate->cells;
}

bool predicate_bind(struct predicate *predicate, const char *option, struct text_list conditions,
                    struct error *error)
{
    const struct expr **bound = expr_bind_all(&predicate->binder, option, conditions, error);
    if (!bound)
        return false;
    take_conditions(predicate, bound, conditions.count);
    return true;
}

void predicate_adopt(struct predicate *predicate, const struct expr *condition)
{
    const struct expr **list = arena_alloc(&predicate->arena, sizeof(void *));
    list[0] = condition;
    take_conditions(predicate, list, 1);
}

bool predicate_test_part(struct predicate *predicate, const struct expr *part, bool *holds,
                         struct error *error)
{
    if (predicate->results.used)
        arena_reset(&predicate->results);
    return expr_test(part, &predicate->context, holds, error);
}

bool predicate_test(struct predicate *predicate, bool *holds, struct error *error)
{
    *holds = true;
    for (size_t i = 0; *holds && i < predicate->count; i++)
        if (!predicate_test_part(predicate, predicate->conditions[i], holds, error))
            return false;
    return true;
}
