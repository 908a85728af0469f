#include "ops/metric/cube.h"

#include "value/key.h"

enum {
    PERIOD_SIZE = 8
};

void cube_init(struct cube *cube, struct measures *measures, struct text_list by,
               struct grain grain, struct workspace *workspace)
{
    *cube = (struct cube){.measures = measures,
                          .by = by,
                          .grain = grain,
                          .first_period = INT64_MAX,
                          .last_period = INT64_MIN,
                          .columns = memory_zeroed(by.count, sizeof *cube->columns),
                          .values = memory_zeroed(by.count, sizeof *cube->values),
                          .cells = {.workspace = workspace, .value_count = by.count},
                          .order.workspace = workspace};
    accumulator_rows_init(&cube->accumulators, &cube->cells, &measures->aggregates);
}

void cube_release(struct cube *cube)
{
    keyed_table_release(&cube->cells);
    memory_free(cube->columns);
    memory_free(cube->values);
    buffer_release(&cube->key);
    arena_release(&cube->arena);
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
    struct keyed_row *row = keyed_table_find(&cube->cells, &key);
    if (LIKELY(row))
        return keyed_row_payload(row);
    for (size_t i = 0; i < cube->by.count; i++)
        if (value_is_null(&cube->values[i]))
            cube->values[i] = value_null(); /* However it was spelled. */
    row = keyed_table_add(&cube->cells, &key, cube->values);
    cube->first_period = MIN(cube->first_period, period);
    cube->last_period = MAX(cube->last_period, period);
    return keyed_row_payload(row);
}

void cube_add(struct cube *cube, const struct entry *entry, int64_t time)
{
    for (size_t i = 0; i < cube->by.count; i++)
        cube->values[i] = entry->cells[cube->columns[i]].value;
    accumulator_add(&cube->measures->aggregates, cube_cell(cube, grain_period(&cube->grain, time)),
                    entry, (struct moment){time, ++cube->accumulators.arrivals});
}

struct accumulator *cube_find(struct cube *cube, int64_t period, struct slice group)
{
    cube->key.size = 0;
    sort_key_add_time(&cube->key, period);
    buffer_add(&cube->key, group);
    struct map_key key = map_key_of(buffer_slice(&cube->key));
    struct keyed_row *row = keyed_table_find(&cube->cells, &key);
    if (!row)
        return NULL;
    keyed_row_values(&cube->cells, row, cube->values);
    return keyed_row_payload(row);
}

/* A cell's key is its period and then its group. To sort by group, they change places. */
static bool sort_cells(struct cube *cube, bool by_group, struct buffer *key, struct error *error)
{
    size_t moved = by_group ? PERIOD_SIZE : 0;
    struct keyed_cursor cursor = {.table = &cube->cells};
    for (const struct keyed_row *row; (row = keyed_next(&cursor));) {
        key->size = 0;
        buffer_add(key, slice_from(keyed_row_key(row), moved));
        buffer_add(key, (struct slice){keyed_row_key(row).data, moved});
        if (!sorter_add(&cube->order, buffer_slice(key), SLICE(""), error))
            return false;
    }
    return workspace_relieve(cube->cells.workspace, error) && sorter_finish(&cube->order, error);
}

bool cube_each(struct cube *cube, bool by_group, cube_visitor *visit, void *context,
               struct error *error)
{
    struct sorter *order = &cube->order;
    struct buffer key = {0};
    bool fine = sort_cells(cube, by_group, &key, error);
    while (fine && order->has_item) {
        key.size = 0;
        buffer_add(&key, order->key);
        struct slice group = {key.data + (by_group ? 0 : PERIOD_SIZE), key.size - PERIOD_SIZE};
        int64_t period = sort_key_time(by_group ? slice_end(group) : key.data);
        fine = visit(context, period, group, error) && sorter_advance(order, error) &&
               workspace_relieve(cube->cells.workspace, error);
    }
    sorter_release(order);
    buffer_release(&key);
    return fine;
}
