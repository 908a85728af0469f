/* Windows that outgrow --memory while there is no watermark. In each round all the spans go to a
 * sorter, by key and start. At the end each key's come back in order, and its windows fire as they
 * would behind a watermark, so even the largest key needs little memory. A second sorter puts the
 * rows in the order in which they would have fired. */
#include "ops/window/engine.h"

#include "value/key.h"

/* After the group in a sort key. Its values come first, as the earliest round spelled them. */
enum item_kind {
    KEY_VALUES,
    SPAN
};

/* More arrivals than one round can have. */
#define ROUND_ARRIVALS (UINT64_C(1) << 36)

static bool add_item(struct window_spill *spill, const struct group *group, enum item_kind kind,
                     int64_t start, struct error *error)
{
    spill->key.size = 0;
    sort_key_add_group(&spill->key, &group->key);
    buffer_add_byte(&spill->key, (char)kind);
    sort_key_add_time(&spill->key, start);
    sort_key_add_number(&spill->key, spill->rounds);
    struct slice value = buffer_slice(&spill->value);
    spill->value.size = 0;
    return sorter_add(&spill->spans, buffer_slice(&spill->key), value, error);
}

static bool spill_group(struct engine *engine, struct group *group, struct error *error)
{
    struct window_spill *spill = &engine->spill;
    group_key_values(&engine->groups, group, engine->key_values);
    for (size_t i = 0; i < engine->groups.key_count; i++)
        codec_put_value(&spill->value, &engine->key_values[i]);
    if (!add_item(spill, group, KEY_VALUES, 0, error))
        return false;
    for (struct span *span; (span = timeline_ceiling(&group->timeline, TIME_MIN));
         group_drop_span(&engine->groups, group, span)) {
        codec_put_integer(&spill->value, span->end);
        accumulator_spill(&engine->aggregates, span_accumulator(span), &engine->context->workspace,
                          &spill->value);
        if (!add_item(spill, group, SPAN, span->node.start, error))
            return false;
    }
    return true;
}

static bool spill_groups(struct spiller *spiller, struct error *error)
{
    struct engine *engine = (struct engine *)spiller;
    size_t cursor = 0, key_count = engine->groups.key_count;
    if (engine->watermark.now != TIME_MIN)
        return true;
    for (struct group *group; (group = map_next(&engine->groups.map, &cursor));)
        if (!spill_group(engine, group, error))
            return false;
    groups_release(&engine->groups);
    groups_init(&engine->groups, &engine->aggregates, key_count);
    engine->spill.rounds++;
    return true;
}

void spill_allow(struct engine *engine)
{
    struct window_spill *spill = &engine->spill;
    spill->spiller = (struct spiller){spill_groups, &engine->groups.map.count, NULL};
    spill->spans.workspace = spill->rows.workspace = &engine->context->workspace;
    budget_join(&engine->context->budget, &spill->spiller);
}

bool spill_hold_row(struct engine *engine, const struct group *group, struct bounds bounds,
                    uint64_t first_arrival, struct error *error)
{
    struct window_spill *spill = &engine->spill;
    struct value key = value_of(VALUE_TEXT, group->key.bytes);
    spill->key.size = spill->value.size = 0;
    sort_key_add_time(&spill->key, bounds.end);
    key_add_part(&spill->key, &key, NULL);
    sort_key_add_time(&spill->key, bounds.start);
    codec_put_count(&spill->value, first_arrival);
    for (size_t i = 0; i < engine->results.edits.set.count; i++)
        codec_put_value(&spill->value, &engine->results.values[i]);
    return sorter_add(&spill->rows, buffer_slice(&spill->key), buffer_slice(&spill->value),
                      error) &&
           workspace_relieve(&engine->context->workspace, error);
}

static bool merge_span(struct engine *engine, const struct window_type *type, struct group *group,
                       const char *place, struct error *error)
{
    struct byte_reader reader = {engine->spill.spans.value, false};
    struct bounds bounds = {sort_key_time(place), codec_take_integer(&reader)};
    uint64_t arrivals = sort_key_number(place + sizeof(uint64_t)) * ROUND_ARRIVALS;
    struct span *span = groups_run_alone(&engine->groups, group, time_subtract(bounds.start, 1),
                                         type->timer, engine, error)
                            ? type->adopt(engine, group, bounds, error)
                            : NULL;
    if (!span)
        return false;
    accumulator_clear(&engine->aggregates, engine->scratch);
    accumulator_recall(&engine->aggregates, engine->scratch, &reader, &arrivals);
    accumulator_merge(&engine->aggregates, span_accumulator(span), engine->scratch);
    return true;
}

static bool merge_group(struct engine *engine, const struct window_type *type, struct error *error)
{
    struct sorter *spans = &engine->spill.spans;
    struct byte_reader reader = {spans->value, false};
    struct map_key key = map_key_of(sort_key_group(spans->key));
    for (size_t i = 0; i < engine->groups.key_count; i++)
        engine->key_values[i] = codec_take_own_value(&reader);
    struct group *group = groups_add(&engine->groups, &key, engine->key_values);
    for (struct slice bytes;
         spans->has_item && slice_equal(bytes = sort_key_group(spans->key), group->key.bytes);)
        if ((*slice_end(bytes) == SPAN &&
             !merge_span(engine, type, group, slice_end(bytes) + 1, error)) ||
            !sorter_advance(spans, error))
            return false;
    return groups_run_alone(&engine->groups, group, TIME_MAX, type->timer, engine, error);
}

static bool write_row(struct engine *engine, struct error *error)
{
    const struct sorter *rows = &engine->spill.rows;
    struct byte_reader reader = {rows->value, false};
    struct bounds bounds = {sort_key_time(slice_end(rows->key) - sizeof(uint64_t)),
                            sort_key_time(rows->key.data)};
    engine_plot(engine, bounds, codec_take_count(&reader));
    for (size_t i = 0; i < engine->results.edits.set.count; i++)
        engine->results.values[i] = codec_take_own_value(&reader);
    return results_send(&engine->results, error);
}

bool spill_finish(struct engine *engine, const struct window_type *type, struct error *error)
{
    struct window_spill *spill = &engine->spill;
    budget_leave(&engine->context->budget, &spill->spiller);
    if (!spill_groups(&spill->spiller, error) || !sorter_finish(&spill->spans, error))
        return false;
    if (!engine->scratch)
        engine->scratch = memory_zeroed(1, engine->aggregates.size);
    spill->is_merging = engine->groups.has_no_timers = true;
    for (size_t keys = 1; spill->spans.has_item; keys++)
        if ((engine->config->fill && !grid_check_whole_fill(engine, keys, error)) ||
            !merge_group(engine, type, error))
            return false;
    sorter_release(&spill->spans);
    if (!sorter_finish(&spill->rows, error))
        return false;
    while (spill->rows.has_item)
        if (!write_row(engine, error) || !sorter_advance(&spill->rows, error))
            return false;
    return true;
}

void spill_release(struct engine *engine)
{
    struct window_spill *spill = &engine->spill;
    budget_leave(&engine->context->budget, &spill->spiller);
    sorter_release(&spill->spans);
    sorter_release(&spill->rows);
    buffer_release(&spill->key);
    buffer_release(&spill->value);
}
