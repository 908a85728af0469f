#include "ops/window/engine.h"

struct group *engine_add_group(struct engine *engine, const struct entry *entry)
{
    const struct request *request = context_requested(engine->context, 0);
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

/* A window is held for its own length, then the delay, then the lateness: the longest is to blame.
 */
const char *engine_memory_advice(const void *adviser)
{
    const struct engine *engine = adviser;
    const struct window_config *config = engine->config;
    const char *of_sources = watermark_memory_advice(&engine->watermark);
    if (of_sources || engine->watermark.now == TIME_MIN)
        return of_sources;
    int64_t length = MAX(config->tumble.nanoseconds, config->slide.nanoseconds);
    length = MAX(length, config->session.nanoseconds);
    if (!length)
        length = TIME_MAX;
    int64_t delay = engine->watermark.delay;
    if (engine->lateness > MAX(length, delay))
        return "forget windows sooner with a shorter --lateness";
    if (delay >= length)
        return "let windows close sooner with a shorter --delay; with no watermark at all, they "
               "spill to disk";
    if (engine->aggregates.keeps_values)
        return "keep fewer values for median, pNN, distinct and collect with shorter windows or "
               "--delay; with no watermark at all, they spill to disk";
    return "keep fewer windows open, with fewer keys, shorter windows or a shorter --delay; with "
           "no watermark at all, they spill to disk";
}
