#include "ops/metric/cube.h"

#include "value/key.h"

enum {
    PERIOD_SIZE = 8
};

void cube_init(struct cube *cube, struct measures *measures, struct text_list by,
               struct grain grain, struct workspace *workspace)
{
    *cube = (struct cube){measures,
                          by,
                          grain,
                          INT64_MAX,
                          INT64_MIN,
                          memory_zeroed(by.count, sizeof *cube->columns),
                          memory_zeroed(by.count, sizeof *cube->values),
                          .core.table.workspace = workspace,
                          .order.workspace = workspace};
    upsert_aggregate(&cube->core, &measures->aggregates);
}

void cube_release(struct cube *cube)
{
    upsert_release(&cube->core);
    memory_free(cube->columns);
    memory_free(cube->values);
    buffer_release(&cube->key);
    buffer_release(&cube->notes);
    arena_release(&cube->arena);
}

void cube_request(struct cube *cube, struct request *request)
{
    aggregates_request(&cube->measures->aggregates, request);
    for (size_t i = 0; i < cube->by.count; i++)
        cube->columns[i] = request_column(
            request, (struct column){cube->by.items[i], COLUMN_VALUE, NEED_EXPECTED});
}

struct accumulator *cube_cell(struct cube *cube, int64_t period)
{
    cube->key.size = 0;
    sort_key_add_time(&cube->key, period);
    for (size_t i = 0; i < cube->by.count; i++)
        key_add_part(&cube->key, &cube->values[i], &cube->arena);
    if (UNLIKELY(cube->arena.used))
        arena_reset(&cube->arena);
    struct map_key key = map_key_of(buffer_slice(&cube->key));
    struct keyed_row *row = keyed_table_find(&cube->core.table, &key);
    if (LIKELY(row))
        return keyed_row_payload(row);
    cube->notes.size = 0;
    for (size_t i = 0; i < cube->by.count; i++)
        codec_put_value(&cube->notes, value_is_null(&cube->values[i])
                                          ? &(struct value){"", 0, VALUE_NULL, 0}
                                          : &cube->values[i]);
    row = keyed_table_row(&cube->core.table, &key, cube->notes.size);
    keyed_table_set(&cube->core.table, row,
                    &(struct row_contents){.notes = buffer_slice(&cube->notes)});
    cube->first_period = MIN(cube->first_period, period);
    cube->last_period = MAX(cube->last_period, period);
    return keyed_row_payload(row);
}

void cube_add(struct cube *cube, const struct entry *entry, int64_t time)
{
    for (size_t i = 0; i < cube->by.count; i++)
        cube->values[i] = entry->cells[cube->columns[i]].value;
    accumulator_add(&cube->measures->aggregates, cube_cell(cube, grain_period(&cube->grain, time)),
                    entry, (struct moment){time, ++cube->core.arrivals});
}

struct accumulator *cube_find(struct cube *cube, int64_t period, struct slice group)
{
    cube->key.size = 0;
    sort_key_add_time(&cube->key, period);
    buffer_add(&cube->key, group);
    struct map_key key = map_key_of(buffer_slice(&cube->key));
    struct keyed_row *row = keyed_table_find(&cube->core.table, &key);
    if (!row)
        return NULL;
    struct byte_reader notes = {keyed_row_contents(row).notes, false};
    for (size_t i = 0; i < cube->by.count; i++)
        cube->values[i] = codec_take_own_value(&notes);
    return keyed_row_payload(row);
}

bool cube_each(struct cube *cube, bool by_group, cube_visitor *visit, void *context,
               struct error *error)
{
    struct sorter *order = &cube->order;
    struct keyed_cursor cursor = {.table = &cube->core.table};
    struct buffer key = {0};
    bool fine = true;
    for (const struct keyed_row *row; fine && (row = keyed_next(&cursor)); key.size = 0) {
        buffer_add(&key, slice_from(row->key.bytes, by_group ? PERIOD_SIZE : 0));
        buffer_add(&key, (struct slice){row->key.bytes.data, by_group ? PERIOD_SIZE : 0});
        fine = sorter_add(order, buffer_slice(&key), SLICE(""), error);
    }
    fine = fine && workspace_relieve(order->workspace, error) && sorter_finish(order, error);
    for (; fine && order->has_item; key.size = 0) {
        buffer_add(&key, order->key);
        struct slice group = {key.data + (by_group ? 0 : PERIOD_SIZE), key.size - PERIOD_SIZE};
        fine =
            visit(context, sort_key_time(by_group ? slice_end(group) : key.data), group, error) &&
            sorter_advance(order, error) && workspace_relieve(order->workspace, error);
    }
    sorter_release(order);
    buffer_release(&key);
    return fine;
}
