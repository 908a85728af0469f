#include "window/engine.h"

struct group *engine_add_group(struct engine *engine, const struct entry *entry)
{
    const struct request *request = job_request(engine->job, 0);
    for (size_t i = 0; i < request->key_count; i++)
        engine->key_values[i] = entry->cells[request->keys[i]].value;
    return groups_add(&engine->groups, &entry->key, engine->key_values);
}

void engine_plot(struct engine *engine, struct bounds bounds, uint64_t first_arrival)
{
    if (engine->watermark.plot && engine->results.layout.has_bounds)
        plot_window(engine->watermark.plot, bounds.start, bounds.end, first_arrival);
}

bool engine_fire(struct engine *engine, const struct group *group, struct bounds bounds,
                 struct accumulator *accumulator, char op, struct error *error)
{
    uint64_t first_arrival =
        MAX(accumulator->first_arrival, engine->carried_arrivals + !!accumulator->records) -
        engine->carried_arrivals;
    engine->last_end = MAX(engine->last_end, bounds.end);
    results_make(&engine->results, group, bounds, accumulator, op);
    if (UNLIKELY(engine->spill.is_merging))
        return spill_hold_row(engine, group, bounds, first_arrival, error);
    engine_plot(engine, bounds, first_arrival);
    return results_send(&engine->results, error);
}

void engine_release(struct engine *engine)
{
    if (engine->scratch)
        accumulator_clear(&engine->aggregates, engine->scratch);
    spill_release(engine);
    memory_free(engine->scratch);
    memory_free(engine->key_values);
    groups_release(&engine->groups);
    results_release(&engine->results);
    aggregates_release(&engine->aggregates);
    watermark_release(&engine->watermark);
}
