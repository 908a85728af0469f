/* A group as it is stored, in --state and on disk; and what else ewindow keeps between batches. */
#include "ops/window/engine.h"

#include "store/kinds.h"

/* What comes before each span. These numbers are stored. */
enum span_mark {
    NO_MORE_SPANS,
    SPAN_UNWRITTEN,
    SPAN_WRITTEN
};

static bool was_written(const struct engine *engine, struct span *span)
{
    if (engine->type == &grid_windows)
        return span_accumulator(span)->first_arrival <= engine->early_arrival;
    return span->node.written;
}

static void save_group(void *owner, void *payload, struct buffer *out)
{
    const struct engine *engine = owner;
    const struct group *group = payload;
    codec_put_integer(out, group->next_window);
    codec_put_integer(out, group->first_filled);
    for (struct span *span = group_first_span(group); span; span = group_next_span(group, span)) {
        codec_put_count(out, was_written(engine, span) ? SPAN_WRITTEN : SPAN_UNWRITTEN);
        codec_put_integer(out, span->node.start);
        codec_put_integer(out, span->end);
        accumulator_encode(&engine->aggregates, span_accumulator(span), out);
    }
    codec_put_count(out, NO_MORE_SPANS);
    if (engine->aggregates.has_increase)
        accumulator_encode(&engine->aggregates, group_readings(&engine->groups, group), out);
}

static void load_span(struct engine *engine, struct group *group, bool is_written,
                      struct byte_reader *reader)
{
    int64_t start = codec_take_integer(reader);
    int64_t end = codec_take_integer(reader);
    reader->damaged |= start >= end || (group->recent && start <= group->recent->node.start);
    if (reader->damaged)
        return;
    struct span *span = group_add_span(&engine->groups, group, start, end);
    struct error ignored;
    group->recent = span;
    reader->damaged |= !accumulator_decode(&engine->aggregates, span_accumulator(span), reader,
                                           &engine->stored_arrivals, &ignored);
    span->node.written = is_written;
    if (is_written)
        span_accumulator(span)->first_arrival = WRITTEN_ARRIVAL;
}

static void load_group(void *owner, void *payload, struct byte_reader *reader)
{
    struct engine *engine = owner;
    struct group *group = payload;
    group->next_window = codec_take_integer(reader);
    group->first_filled = codec_take_integer(reader);
    for (uint64_t mark; (mark = codec_take_count(reader)) != NO_MORE_SPANS;)
        load_span(engine, group, mark >= SPAN_WRITTEN, reader);
    if (!engine->aggregates.has_increase)
        return;
    struct error ignored;
    uint64_t arrivals = 0; /* They came before any that a span has. */
    reader->damaged |= !accumulator_decode(
        &engine->aggregates, group_readings(&engine->groups, group), reader, &arrivals, &ignored);
}

/* Within a run, each span must also keep the number of the record that opened it. */
static void spill_group(void *owner, void *payload, struct buffer *out)
{
    const struct group *group = payload;
    save_group(owner, payload, out);
    for (struct span *span = group_first_span(group); span; span = group_next_span(group, span))
        codec_put_count(out, span_accumulator(span)->first_arrival);
}

static void recall_group(void *owner, void *payload, struct byte_reader *reader)
{
    const struct group *group = payload;
    load_group(owner, payload, reader);
    for (struct span *span = group_first_span(group); span; span = group_next_span(group, span))
        span_accumulator(span)->first_arrival = codec_take_count(reader);
}

static void release_group(void *owner, void *payload)
{
    struct engine *engine = owner;
    group_drop_spans(&engine->groups, payload);
    if (engine->aggregates.has_increase)
        accumulator_clear(&engine->aggregates, group_readings(&engine->groups, payload));
}

const struct payload_type stored_groups = {.save = save_group,
                                           .load = load_group,
                                           .spill = spill_group,
                                           .recall = recall_group,
                                           .release = release_group};

static bool save_kinds(void *aggregates, struct state *state, struct error *error)
{
    (void)error;
    aggregates_save_kinds(aggregates, state_body(state));
    return true;
}

/* Version 1 shows only the kinds that its open windows hold. */
static bool load_kinds(void *aggregates, struct state *state, struct error *error)
{
    (void)error;
    if (state_version(state) >= STATE_VERSION_WITH_KINDS)
        aggregates_load_kinds(aggregates, state_reader(state));
    return true;
}

/* --delay is not among the options that must stay the same: W never goes back, whatever it is. */
void window_describe_state(struct engine *engine, const struct partial_header *description,
                           int64_t *next_early)
{
    const struct window_config *config = engine->config;
    struct context *context = engine->context;
    context_depend_on_text(context, "the windows", description->windows.data);
    context_depend_on_text(context, "--time", config->watermark.time);
    context_depend_on_list(context, "--key", config->keys);
    context_depend_on_list(context, "--aggregate",
                           formulas_describe(&engine->formulas, &engine->results.arena));
    context_depend_on_text(context, "--source", config->watermark.source);
    context_depend_on_duration(context, "--lateness", &config->lateness);
    context_depend_on_duration(context, "--early", &config->early);
    context_depend_on_flag(context, "--max-jump", config->watermark.max_jump.given);
    context_depend_on_flag(context, "--fill", config->fill);

    context_keep_integer(context, next_early);
    context_keep_integer(context, &engine->first_window);
    context_keep_integer(context, &engine->last_window);
    context_keep_table(context, &engine->groups.table);
    context_keep(context, (struct state_part){save_kinds, load_kinds, &engine->aggregates});
}
