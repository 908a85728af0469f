/* The whole input's one window, in the usual case that it is written once, at the end. A row's
 * payload is then a bare accumulator and not a `struct group`, which halves a small row. With
 * --state, --early, --lateness or increase, sessions.c has that window. */
#include "ops/window/engine.h"

static struct accumulator *total_of(const struct group *group)
{
    return keyed_row_payload(group_row(group));
}

static bool is_out_of_range(struct engine *engine, const struct arrival *arrival,
                            struct bounds *sound)
{
    (void)engine, (void)arrival;
    *sound = (struct bounds){TIME_MIN, TIME_MAX};
    return false;
}

/* The key has no row yet. */
static bool add(struct engine *engine, struct group *group, struct arrival *arrival,
                struct error *error)
{
    (void)group, (void)error;
    struct keyed_row *row = context_add_row(engine->context, arrival->entry);
    keyed_table_set_timer(&engine->groups.table, row, WHOLE_BOUNDS.end);
    accumulator_add(&engine->aggregates, keyed_row_payload(row), arrival->entry,
                    moment_of(arrival));
    return true;
}

static bool on_timer(struct engine *engine, struct group *group, int64_t due, struct error *error)
{
    (void)due;
    return engine_fire(engine, group, WHOLE_BOUNDS, total_of(group), 'c', error);
}

static bool spill(struct engine *engine, struct group *group, struct error *error)
{
    bool is_spilled = spill_span(engine, group, WHOLE_BOUNDS, total_of(group), error);
    accumulator_clear(&engine->aggregates, total_of(group));
    return is_spilled;
}

static struct accumulator *adopt(struct engine *engine, const struct map_key *key,
                                 struct bounds bounds, struct error *error)
{
    struct keyed_table *table = &engine->groups.table;
    (void)error;
    struct keyed_row *row = keyed_table_find(table, key);
    if (!row)
        row = keyed_table_add(table, key, engine->key_values);
    keyed_table_set_timer(table, row, bounds.end);
    return keyed_row_payload(row);
}

const struct window_type total_windows = {.is_out_of_range = is_out_of_range,
                                          .add = add,
                                          .on_timer = on_timer,
                                          .spill = spill,
                                          .adopt = adopt};

static void prefetch_total(void *owner, struct keyed_row *row)
{
    const struct engine *engine = owner;
    accumulator_prefetch(&engine->aggregates, keyed_row_payload(row));
}

static void spill_total(void *owner, void *payload, struct buffer *out)
{
    const struct engine *engine = owner;
    accumulator_encode(&engine->aggregates, payload, out);
}

static void recall_total(void *owner, void *payload, struct byte_reader *reader)
{
    struct engine *engine = owner;
    accumulator_decode(&engine->aggregates, payload, reader, &engine->stored_arrivals,
                       &(struct error){0});
}

static void release_total(void *owner, void *payload)
{
    const struct engine *engine = owner;
    accumulator_clear(&engine->aggregates, payload);
}

void totals_use_if_enough(struct engine *engine)
{
    static const struct payload_type stored_totals = {
        .spill = spill_total, .recall = recall_total, .release = release_total};
    const struct window_config *config = engine->config;
    if (config->state.folder || config->early.given || config->lateness.given ||
        engine->aggregates.has_increase)
        return;
    engine->type = &total_windows;
    engine->groups.table.payload_size = engine->aggregates.size;
    engine->groups.table.payload_type = &stored_totals;
    engine->groups.table.prefetch_parts = engine->aggregates.keeps_values ? prefetch_total : NULL;
}
