/* Windows that are each one span: sessions, the whole input's window, and combined results. */
#include "ops/window/engine.h"

static struct bounds bounds_of(const struct span *span)
{
    return (struct bounds){span->node.start, span->end};
}

/* The first span that overlaps or touches `bounds`. */
static struct span *first_touching(const struct group *group, struct bounds bounds)
{
    struct span *span = timeline_floor(&group->timeline, bounds.start);
    if (!span || span->end < bounds.start)
        span = timeline_ceiling(&group->timeline, bounds.start);
    return span && span->node.start <= bounds.end ? span : NULL;
}

static bool retract(struct engine *engine, const struct group *group, struct span *span,
                    struct error *error)
{
    bool written = span->node.written;
    span->node.written = false;
    return !written || results_write(&engine->results, group, bounds_of(span),
                                     span_accumulator(span), 'd', error);
}

/* Widens `span` to cover `bounds`, and takes in the later spans that it then touches. */
static bool widen(struct engine *engine, struct group *group, struct span *span,
                  struct bounds bounds, struct error *error)
{
    if (!retract(engine, group, span, error))
        return false;
    span->end = MAX(span->end, bounds.end);
    struct span *next = group_next_span(group, span);
    for (; next && next->node.start <= span->end; next = group_next_span(group, span)) {
        if (!retract(engine, group, next, error))
            return false;
        span->end = MAX(span->end, next->end);
        accumulator_merge(&engine->aggregates, span_accumulator(span), span_accumulator(next));
        group_drop_span(&engine->groups, group, next);
    }
    if (bounds.start < span->node.start) {
        timeline_remove(&group->timeline, &engine->groups.spans, span);
        span->node.start = bounds.start;
        timeline_insert(&group->timeline, &engine->groups.spans, span);
    }
    return true;
}

/* NULL on failure. */
static struct span *find_or_add(struct engine *engine, struct group *group, struct bounds bounds,
                                struct error *error)
{
    if (!engine->spans_merge) {
        struct span *same = timeline_floor(&group->timeline, bounds.start);
        if (same && same->node.start == bounds.start)
            return same;
        return group_add_span(&engine->groups, group, bounds.start, bounds.end);
    }
    struct span *span = first_touching(group, bounds);
    if (!span)
        return group_add_span(&engine->groups, group, bounds.start, bounds.end);
    bool covers = span->node.start <= bounds.start && bounds.end <= span->end;
    return covers || widen(engine, group, span, bounds, error) ? span : NULL;
}

struct span *sessions_span(struct engine *engine, struct group *group, struct bounds bounds,
                           struct error *error)
{
    struct span *span = find_or_add(engine, group, bounds, error);
    if (!span)
        return NULL;
    group->recent = timeline_floor(&group->timeline, TIME_MAX);
    bool is_open = span->end > engine->context->watermark;
    groups_schedule(&engine->groups, group,
                    is_open ? span->end : time_add(span->end, engine->lateness));
    return span;
}

static bool write_span(struct engine *engine, const struct group *group, struct span *span,
                       bool closed, struct error *error)
{
    char op = span->node.written ? 'u' : 'c';
    span->node.written = true;
    if (closed)
        return engine_fire(engine, group, bounds_of(span), span_accumulator(span), op, error);
    return results_write(&engine->results, group, bounds_of(span), span_accumulator(span), op,
                         error);
}

static bool is_out_of_range(struct engine *engine, const struct arrival *arrival,
                            struct bounds *sound)
{
    int64_t gap = engine->config->session.nanoseconds;
    *sound = (struct bounds){TIME_MIN, TIME_MAX - gap};
    return gap && arrival->time >= sound->end;
}

static bool add(struct engine *engine, struct group *group, struct arrival *arrival,
                struct error *error)
{
    int64_t gap = engine->config->session.nanoseconds;
    struct bounds bounds = gap ? (struct bounds){arrival->time, arrival->time + gap} : WHOLE_BOUNDS;
    /* Whatever is remembered is not late, so neither is what merges with it. */
    int64_t late_from = time_add(bounds.end, engine->lateness);
    if (late_from <= arrival->watermark && !(group && first_touching(group, bounds)))
        return context_drop_late(engine->context, arrival, late_from, error);

    if (!group)
        group = group_begin(context_add_row(engine->context, arrival->entry));
    struct span *span = sessions_span(engine, group, bounds, error);
    if (!span)
        return false;
    accumulator_add(&engine->aggregates, span_accumulator(span), arrival->entry,
                    moment_of(arrival));
    return span->end > arrival->watermark || write_span(engine, group, span, true, error);
}

/* Without --lateness a span is dropped as soon as it has been written. */
static bool close_spans(struct engine *engine, struct group *group, int64_t due,
                        struct error *error)
{
    struct span *span = group_first_span(group);
    for (; span && span->end <= due; span = group_first_span(group)) {
        if (!write_span(engine, group, span, true, error))
            return false;
        engine_retire_span(engine, group, span);
    }
    if (span)
        groups_schedule(&engine->groups, group, span->end);
    return true;
}

static bool on_timer(struct engine *engine, struct group *group, int64_t due, struct error *error)
{
    if (!engine->lateness)
        return close_spans(engine, group, due, error);

    /* A key's sessions never overlap, so at most one ends now. Those before it have fired. */
    struct span *last_begun = timeline_floor(&group->timeline, due - 1);
    if (last_begun && last_begun->end == due && !write_span(engine, group, last_begun, true, error))
        return false;
    bool goes_on = last_begun && last_begun->end > due;
    const struct span *open = goes_on ? last_begun : timeline_ceiling(&group->timeline, due);
    int64_t next_end = open ? open->end : TIME_MAX;

    struct span *oldest = group_first_span(group);
    for (; oldest && time_add(oldest->end, engine->lateness) <= due;
         oldest = group_first_span(group))
        group_drop_span(&engine->groups, group, oldest);
    if (oldest)
        groups_schedule(&engine->groups, group,
                        MIN(next_end, time_add(oldest->end, engine->lateness)));
    return true;
}

static struct accumulator *adopt(struct engine *engine, const struct map_key *key,
                                 struct bounds bounds, struct error *error)
{
    struct span *span = sessions_span(engine, engine_group_of(engine, key), bounds, error);
    return span ? span_accumulator(span) : NULL;
}

static bool each_open(struct engine *engine, const struct group *group, window_visitor *visit,
                      void *context, struct error *error)
{
    for (struct span *span = group_first_span(group); span; span = group_next_span(group, span))
        if (span->end > engine->context->watermark &&
            !visit(context, group, bounds_of(span), error))
            return false;
    return true;
}

static bool write_early(struct engine *engine, struct group *group, struct bounds bounds,
                        struct error *error)
{
    return write_span(engine, group, timeline_floor(&group->timeline, bounds.start), false, error);
}

const struct window_type session_windows = {.is_out_of_range = is_out_of_range,
                                            .add = add,
                                            .on_timer = on_timer,
                                            .spill = spill_timeline,
                                            .adopt = adopt,
                                            .each_open = each_open,
                                            .write_early = write_early};
