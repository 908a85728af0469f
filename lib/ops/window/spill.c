/* Windows that outgrow --memory while there is no watermark. Nothing is due before the end of
 * input then, so a sorter is a better way to disk than the table's own: all its I/O is sequential.
 *
 * In each round all the spans go to the sorter, by key and start. At the end each key's come back
 * in order, and its windows fire as they would behind a watermark, so even the largest key needs
 * little memory. The merger puts the rows of all keys in the order in which they would have fired.
 */
#include "ops/window/engine.h"

/* After the group in a sort key. Its values come first, as the earliest round spelled them. */
enum item_kind {
    KEY_VALUES,
    SPAN
};

/* More arrivals than one round can have. */
#define ROUND_ARRIVALS (UINT64_C(1) << 36)

static bool add_item(struct window_spill *spill, const struct keyed_row *row, enum item_kind kind,
                     int64_t start, struct slice value, struct error *error)
{
    struct map_key key = keyed_row_map_key(row);
    spill->key.size = 0;
    sort_key_add_group(&spill->key, &key);
    buffer_add_byte(&spill->key, (char)kind);
    sort_key_add_time(&spill->key, start);
    sort_key_add_number(&spill->key, spill->rounds);
    return sorter_add(&spill->spans, buffer_slice(&spill->key), value, error);
}

bool spill_span(struct engine *engine, const struct group *group, struct bounds bounds,
                struct accumulator *accumulator, struct error *error)
{
    struct window_spill *spill = &engine->spill;
    spill->value.size = 0;
    codec_put_integer(&spill->value, bounds.end);
    accumulator_spill(&engine->aggregates, accumulator, &engine->context->workspace, &spill->value);
    return add_item(spill, group_row(group), SPAN, bounds.start, buffer_slice(&spill->value),
                    error);
}

bool spill_timeline(struct engine *engine, struct group *group, struct error *error)
{
    for (struct span *span = group_first_span(group); span; span = group_first_span(group)) {
        struct bounds bounds = {span->node.start, span->end};
        if (!spill_span(engine, group, bounds, span_accumulator(span), error))
            return false;
        group_drop_span(&engine->groups, group, span);
    }
    return true;
}

static bool spill_group(void *context, struct keyed_row *row, struct error *error)
{
    struct engine *engine = context;
    if (!add_item(&engine->spill, row, KEY_VALUES, 0, keyed_row_contents(row).notes, error))
        return false;
    return engine->type->spill(engine, keyed_row_payload(row), error);
}

static bool spill_groups(struct spiller *spiller, struct error *error)
{
    struct engine *engine = ((struct window_spill *)spiller)->engine;
    if (engine->context->watermark != TIME_MIN)
        return true;
    if (!keyed_table_each(&engine->groups.table, spill_group, engine, error))
        return false;
    groups_clear(&engine->groups);
    engine->spill.rounds++;
    return true;
}

void spill_allow(struct engine *engine)
{
    struct keyed_table *table = &engine->groups.table;
    assert(!table->count);
    table->is_spilled_by_owner = true;
    engine->spill =
        (struct window_spill){.spiller = {.spill = spill_groups, .count = &table->map.count},
                              .engine = engine,
                              .spans.workspace = &engine->context->workspace};
    budget_join(&engine->context->budget, &engine->spill.spiller);
}

/* `place` is the rest of the item's sort key: the span's start, and its round. */
static bool merge_span(struct engine *engine, const struct map_key *key, const char *place,
                       struct error *error)
{
    struct byte_reader reader = {.rest = engine->spill.spans.value};
    struct bounds bounds = {.start = sort_key_time(place), .end = codec_take_integer(&reader)};
    uint64_t arrivals = sort_key_number(place + sizeof(int64_t)) * ROUND_ARRIVALS;
    if (!context_fire_timers(engine->context, time_subtract(bounds.start, 1), error))
        return false;
    struct accumulator *accumulator = engine->type->adopt(engine, key, bounds, error);
    if (!accumulator)
        return false;
    accumulator_clear(&engine->aggregates, engine->scratch);
    accumulator_recall(&engine->aggregates, engine->scratch, &reader, &arrivals);
    accumulator_merge(&engine->aggregates, accumulator, engine->scratch);
    return true;
}

static bool merge_group(struct engine *engine, struct error *error)
{
    /* The sorter's first item of a group is its key's values. Both are needed to its last item. */
    struct window_spill *spill = &engine->spill;
    struct sorter *spans = &spill->spans;
    spill->key.size = spill->value.size = 0;
    buffer_add(&spill->key, sort_key_group(spans->key));
    buffer_add(&spill->value, spans->value);
    struct map_key key = map_key_of(buffer_slice(&spill->key));
    struct byte_reader values = {.rest = buffer_slice(&spill->value)};
    for (size_t i = 0; i < engine->groups.table.value_count; i++)
        engine->key_values[i] = codec_take_own_value(&values);

    while (spans->has_item && slice_equal(sort_key_group(spans->key), key.bytes)) {
        const char *kind = slice_end(sort_key_group(spans->key));
        if (*kind == SPAN && !merge_span(engine, &key, kind + 1, error))
            return false;
        if (!sorter_advance(spans, error))
            return false;
    }
    if (!context_fire_timers(engine->context, TIME_MAX, error))
        return false;
    struct group *left = groups_find(&engine->groups, &key); /* With its last readings. */
    if (left)
        keyed_table_remove(&engine->groups.table, group_row(left));
    return true;
}

bool spill_finish(struct engine *engine, struct error *error)
{
    struct window_spill *spill = &engine->spill;
    struct merger *merger = &engine->context->merger;
    budget_leave(&engine->context->budget, &spill->spiller);
    if (!spill->rounds)
        return true;
    if (!spill_groups(&spill->spiller, error) || !sorter_finish(&spill->spans, error))
        return false;
    merger_hold(merger);
    for (size_t keys = 1; spill->spans.has_item; keys++) {
        if (engine->config->fill && !grid_check_whole_fill(engine, keys, error))
            return false;
        if (!merge_group(engine, error))
            return false;
    }
    sorter_release(&spill->spans);
    return merger_write_held(merger, error);
}

void spill_release(struct engine *engine)
{
    struct window_spill *spill = &engine->spill;
    budget_leave(&engine->context->budget, &spill->spiller);
    sorter_release(&spill->spans);
    buffer_release(&spill->key);
    buffer_release(&spill->value);
}
