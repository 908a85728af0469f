/* --state: the open windows and the watermark wait for the next batch. */
#include "ops/window/engine.h"

#include <stdlib.h>

#include "store/kinds.h"
#include "value/key.h"

static bool on_grid(const struct engine *engine)
{
    return engine->config->tumble.given || engine->config->slide.given;
}

static void save_group(struct engine *engine, struct group *group, struct buffer *out)
{
    codec_put_bytes(out, group->key.bytes);
    group_key_values(&engine->groups, group, engine->key_values);
    for (size_t i = 0; i < engine->groups.key_count; i++)
        codec_put_value(out, &engine->key_values[i]);
    codec_put_integer(out, group->due);
    codec_put_integer(out, group->next_window);
    codec_put_integer(out, group->first_filled);
    for (struct span *span = timeline_ceiling(&group->timeline, TIME_MIN); span;
         span = timeline_ceiling(&group->timeline, span->node.start + 1)) {
        bool written = on_grid(engine)
                           ? span_accumulator(span)->first_arrival <= engine->early_arrival
                           : span->node.written;
        codec_put_count(out, 1 + written);
        codec_put_integer(out, span->node.start);
        codec_put_integer(out, span->end);
        accumulator_encode(&engine->aggregates, span_accumulator(span), out);
    }
    codec_put_count(out, 0);
}

static int compare_keys(const void *a, const void *b)
{
    return slice_compare((*(struct group *const *)a)->key.bytes,
                         (*(struct group *const *)b)->key.bytes);
}

bool window_state_save(struct engine *engine, struct state *state, struct error *error)
{
    struct buffer *out = state_body(state);
    void **groups = memory_alloc(engine->groups.map.count * sizeof *groups);
    size_t cursor = 0, count = 0;
    for (struct group *group; (group = map_next(&engine->groups.map, &cursor));)
        if (group->scheduled)
            groups[count++] = group;
    qsort(groups, count, sizeof *groups, compare_keys);
    watermark_save(&engine->watermark, out);
    codec_put_integer(out, engine->next_early);
    codec_put_integer(out, engine->first_window);
    codec_put_integer(out, engine->last_window);
    codec_put_count(out, count);
    bool saved = true;
    for (size_t i = 0; saved && i < count; i++) {
        save_group(engine, groups[i], out);
        saved = state_drain(state, error);
    }
    memory_free(groups);
    aggregates_save_kinds(&engine->aggregates, out);
    return saved;
}

/* Arrival 1 stands for all that has been written early. */
static void load_spans(struct engine *engine, struct group *group, struct byte_reader *reader)
{
    struct error ignored;
    for (uint64_t mark; (mark = codec_take_count(reader));) {
        int64_t start = codec_take_integer(reader), end = codec_take_integer(reader);
        reader->damaged |= start >= end || (group->recent && start <= group->recent->node.start);
        if (reader->damaged)
            return;
        struct span *span = group->recent = group_make_span(&engine->groups, group, start, end);
        timeline_insert(&group->timeline, &engine->groups.spans, span);
        reader->damaged |= !accumulator_decode(&engine->aggregates, span_accumulator(span), reader,
                                               &engine->arrivals, &ignored);
        span->node.written = mark > 1;
        if (span->node.written)
            span_accumulator(span)->first_arrival = 1;
    }
}

static struct map_key take_key(struct engine *engine, struct byte_reader *reader,
                               struct arena *arena)
{
    arena_reset(arena);
    struct map_key key = map_key_of(key_upgrade(codec_take_bytes(reader), arena));
    while (map_find(&engine->groups.map, &key)) {
        doubts_raise(engine->context->inputs[0].time_format.doubts, KEY_CLASH_WARNING);
        key = map_key_of(key_set_apart(key.bytes, arena));
    }
    return key;
}

static void load(struct engine *engine, struct byte_reader *reader)
{
    struct arena arena = {0};
    engine->arrivals = engine->early_arrival = 1;
    watermark_load(&engine->watermark, reader);
    engine->next_early = codec_take_integer(reader);
    engine->first_window = codec_take_integer(reader);
    engine->last_window = codec_take_integer(reader);
    for (size_t count = codec_take_length(reader); count; count--) {
        struct map_key key = take_key(engine, reader, &arena);
        for (size_t i = 0; i < engine->groups.key_count; i++)
            engine->key_values[i] = codec_take_value(reader);
        if (reader->damaged)
            break;
        key_spellings_see_key(engine->context, key.bytes, engine->groups.key_count, NULL);
        struct group *group = groups_add(&engine->groups, &key, engine->key_values);
        groups_schedule(&engine->groups, group, codec_take_integer(reader));
        group->next_window = codec_take_integer(reader);
        group->first_filled = codec_take_integer(reader);
        load_spans(engine, group, reader);
    }
    arena_release(&arena);
    engine->carried_arrivals = engine->arrivals;
}

static struct text_list duration_text(const struct duration *duration, struct arena *arena)
{
    return state_text(duration->given ? duration_phrase(duration->nanoseconds).text : NULL, arena);
}

/* --delay is not among the options that must stay the same: W never goes back, whatever it is. */
struct state *window_state_open(struct engine *engine, const struct partial_header *description,
                                struct error *error)
{
    const struct window_config *config = engine->config;
    struct arena arena = {0};
    const struct state_option options[] = {
        {"the windows", state_text(description->windows.data, &arena)},
        {"--time", state_text(config->watermark.time, &arena)},
        {"--key", config->keys},
        {"--aggregate", aggregates_describe(&engine->aggregates, &arena)},
        {"--source", state_text(config->watermark.source, &arena)},
        {"--lateness", duration_text(&config->lateness, &arena)},
        {"--early", duration_text(&config->early, &arena)},
        {"--max-jump", state_text(config->watermark.max_jump.given ? "on" : NULL, &arena)},
        {"--fill", state_text(config->fill ? "on" : NULL, &arena)},
    };
    struct state *state =
        state_open(engine->context, &config->state,
                   (struct state_owner){"ewindow", options, COUNT_OF(options), false}, error);
    arena_release(&arena);
    engine->watermark.jumps.waits = !config->flush;
    if (!state)
        return NULL;
    struct byte_reader *reader = state_reader(state);
    if (reader)
        load(engine, reader);
    /* Version 1 shows only the kinds that its open windows hold. */
    if (reader && state_version(state) >= STATE_VERSION_WITH_KINDS)
        aggregates_load_kinds(&engine->aggregates, reader);
    return state_loaded(state, error) ? state : NULL;
}
