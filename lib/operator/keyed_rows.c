#include "operator/context.h"

void context_use_table(struct context *context, struct keyed_table *table, timer_handler *on_timer,
                       void *owner)
{
    struct description *description = context_describe(context);
    assert(!description->table.rows);
    description->table =
        (struct table_description){.rows = table, .on_timer = on_timer, .owner = owner};
}

void context_depend_on_key_and_time(struct context *context)
{
    const struct request *request = context_requested(context, 0);
    const struct watermark_config *time = &context->description.event_time.config;
    struct text_list names = {0};
    for (size_t i = 0; i < request->key_count; i++)
        arena_append(&context->arena, &names, request->columns[request->keys[i]].name);
    context_depend_on_list(context, "--key", names);
    context_depend_on_cells(context);
    context_depend_on_text(context, "--time", time->time);
    context_depend_on_text(context, "--source", time->source);
    context_depend_on_flag(context, "--max-jump", time->max_jump.given);
}

struct keyed_table *context_open_table(struct context *context, size_t payload_size,
                                       timer_handler *on_timer, void *owner)
{
    struct keyed_table *table = &context->own_table;
    *table = (struct keyed_table){.workspace = &context->workspace,
                                  .payload_size = payload_size,
                                  .value_count = context_requested(context, 0)->key_count};
    keyed_table_use_timers(table);
    context_use_table(context, table, on_timer, owner);
    context_keep_table(context, table);
    context_depend_on_key_and_time(context);
    return table;
}

struct keyed_row *context_add_row(struct context *context, const struct entry *entry)
{
    const struct request *request = context_requested(context, 0);
    struct keyed_table *table = context->description.table.rows;
    assert(table->value_count == request->key_count);
    if (UNLIKELY(!context->key_values))
        context->key_values =
            arena_alloc(&context->arena, request->key_count * sizeof *context->key_values);
    for (size_t i = 0; i < request->key_count; i++)
        context->key_values[i] = entry->cells[request->keys[i]].value;
    return keyed_table_add(table, &entry->key, context->key_values);
}

struct keyed_row *context_row_of(struct context *context, const struct entry *entry)
{
    struct keyed_row *row = keyed_table_find(context->description.table.rows, &entry->key);
    return row ? row : context_add_row(context, entry);
}

bool context_fire_timers(struct context *context, int64_t until, struct error *error)
{
    const struct table_description *table = &context->description.table;
    int64_t due;
    for (struct keyed_row *row; (row = keyed_table_take_due(table->rows, until, &due));) {
        merger_tag_timer(&context->merger, due, keyed_row_key(row));
        if (!table->on_timer(table->owner, row, due, error) ||
            !workspace_relieve(&context->workspace, error))
            return false;
        if (merger_is_full(&context->merger))
            break;
    }
    return workspace_check(&context->workspace, error);
}
