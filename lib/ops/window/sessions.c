/* Windows that are each one span: sessions, the whole input's window, and combined results. */
#include "ops/window/engine.h"

static struct bounds bounds_of(const struct span *span)
{
    return (struct bounds){span->node.start, span->end};
}

static struct span *following(const struct group *group, const struct span *span)
{
    return timeline_ceiling(&group->timeline, span->node.start + 1);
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
    for (struct span *next; (next = following(group, span)) && next->node.start <= span->end;) {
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

struct span *sessions_span(struct engine *engine, struct group *group, struct bounds bounds,
                           struct error *error)
{
    bool merges = engine->spans_merge;
    struct span *span =
        merges ? first_touching(group, bounds) : timeline_floor(&group->timeline, bounds.start);
    if (!span || (!merges && span->node.start != bounds.start))
        timeline_insert(&group->timeline, &engine->groups.spans,
                        span = group_make_span(&engine->groups, group, bounds.start, bounds.end));
    else if (merges && (bounds.start < span->node.start || bounds.end > span->end) &&
             !widen(engine, group, span, bounds, error))
        return NULL;
    group->recent = timeline_floor(&group->timeline, TIME_MAX);
    groups_schedule(&engine->groups, group,
                    span->end > engine->watermark.now ? span->end
                                                      : time_add(span->end, engine->lateness));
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

static bool add(struct engine *engine, struct group *group, const struct entry *entry,
                struct moment moment, struct placement *placement, struct error *error)
{
    int64_t gap = engine->config->session.nanoseconds, now = engine->watermark.now;
    struct bounds bounds =
        gap ? (struct bounds){moment.time, time_add(moment.time, gap)} : WHOLE_BOUNDS;
    if (gap && bounds.end == TIME_MAX) {
        placement->outcome = PLACED_OUT_OF_RANGE;
        return true;
    }
    /* Whatever is remembered is not late, so neither is what merges with it. */
    if (time_add(bounds.end, engine->lateness) <= now &&
        !(group && first_touching(group, bounds))) {
        *placement = (struct placement){PLACED_LATE, bounds.end + engine->lateness};
        return true;
    }
    if (!group)
        group = engine_add_group(engine, entry);
    struct span *span = sessions_span(engine, group, bounds, error);
    if (!span)
        return false;
    accumulator_add(&engine->aggregates, span_accumulator(span), entry, moment);
    return span->end > now || write_span(engine, group, span, true, error);
}

static bool on_timer(void *context, struct group *group, int64_t due, struct error *error)
{
    struct engine *engine = context;
    struct timeline *timeline = &group->timeline;
    struct span *span;
    if (!engine->lateness) {
        for (; (span = timeline_ceiling(timeline, TIME_MIN)) && span->end <= due;
             group_drop_span(&engine->groups, group, span))
            if (!write_span(engine, group, span, true, error))
                return false;
        if (span)
            groups_schedule(&engine->groups, group, span->end);
        return true;
    }
    /* Sessions that have fired linger at the front, and a key's sessions never overlap. */
    span = timeline_floor(timeline, due - 1);
    if (span && span->end == due && !write_span(engine, group, span, true, error))
        return false;
    struct span *open = span && span->end > due ? span : timeline_ceiling(timeline, due);
    while ((span = timeline_ceiling(timeline, TIME_MIN)) &&
           time_add(span->end, engine->lateness) <= due)
        group_drop_span(&engine->groups, group, span);
    if (span)
        groups_schedule(&engine->groups, group,
                        MIN(open ? open->end : TIME_MAX, time_add(span->end, engine->lateness)));
    return true;
}

static void list_open(struct engine *engine, struct group *group, struct open_windows *list)
{
    for (struct span *span = timeline_ceiling(&group->timeline, TIME_MIN); span;
         span = following(group, span))
        if (span->end > engine->watermark.now)
            open_windows_add(list, group, bounds_of(span));
}

static bool write_early(struct engine *engine, const struct open_window *window,
                        struct error *error)
{
    return write_span(engine, window->group,
                      timeline_floor(&window->group->timeline, window->bounds.start), false, error);
}

const struct window_type session_windows = {add, on_timer, sessions_span, list_open, write_early};
