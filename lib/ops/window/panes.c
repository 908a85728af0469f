/* Tumbling and sliding windows. A record goes into the one pane that holds its time, and a window
 * is the merge of its panes. A pane may change after some of its windows are forgotten, since
 * those are never merged again. */
#include "ops/window/engine.h"

#define MOST_FILLED_ROWS 100000000

static const struct pane *pane_of(struct engine *engine, int64_t time)
{
    struct pane *panes = engine->panes;
    if (time >= panes[1].from && time < panes[1].until)
        return &panes[1];
    if (time < panes[0].from || time >= panes[0].until) {
        panes[1] = panes[0];
        panes[0] = grid_pane(&engine->grid, time);
    }
    return &panes[0];
}

static int64_t first_ending_after(const struct grid *grid, struct frontier *frontier, int64_t time)
{
    if (time == TIME_MIN)
        return INT64_MIN;
    if (time >= frontier->end) {
        frontier->window = grid_first(grid, time);
        frontier->end = grid_end(grid, frontier->window);
    }
    return frontier->window;
}

static struct bounds bounds_of(const struct engine *engine, int64_t window)
{
    return (struct bounds){grid_start(&engine->grid, window), grid_end(&engine->grid, window)};
}

static struct accumulator *merged(struct engine *engine, struct group *group, struct bounds bounds)
{
    return timeline_merge(&group->timeline, &engine->groups.spans, bounds.start, bounds.end,
                          engine->scratch);
}

/* The first window from `window` on that has a record. */
static int64_t next_with_records(struct engine *engine, const struct group *group, int64_t window)
{
    const struct span *span = timeline_ceiling(&group->timeline, grid_start(&engine->grid, window));
    return span ? MAX(window, pane_of(engine, span->node.start)->first) : NO_WINDOW;
}

/* For its next window, or failing that to forget its last. */
static void schedule(struct engine *engine, struct group *group)
{
    if (group->next_window != NO_WINDOW) {
        groups_schedule(&engine->groups, group, grid_end(&engine->grid, group->next_window));
    } else if (group->timeline.root && !engine->context->is_ending) {
        int64_t last =
            pane_of(engine, timeline_floor(&group->timeline, TIME_MAX)->node.start)->last;
        groups_schedule(&engine->groups, group,
                        time_add(grid_end(&engine->grid, last), engine->lateness));
    }
}

static char op_of(const struct engine *engine, const struct accumulator *accumulator)
{
    return accumulator->records && accumulator->first_arrival <= engine->early_arrival ? 'u' : 'c';
}

static bool fire_again(struct engine *engine, struct group *group, int64_t newest, int64_t oldest,
                       struct error *error)
{
    for (int64_t window = newest; window >= oldest; window--) {
        struct bounds bounds = bounds_of(engine, window);
        struct accumulator *accumulator = merged(engine, group, bounds);
        bool written = accumulator->records > 1 || window >= group->first_filled;
        if (!results_write(&engine->results, group, bounds, accumulator, written ? 'u' : 'c',
                           error))
            return false;
    }
    return true;
}

static bool check_fill(int64_t windows, size_t keys, struct error *error)
{
    if ((int128)windows * keys <= MOST_FILLED_ROWS)
        return true;
    return error_data(
        error,
        "--fill would write %s windows for each key, past the limit of %s rows at a "
        "stretch; use larger windows, or keep stray times out with --max-jump or --where",
        phrase_count((uint64_t)windows).text, phrase_count(MOST_FILLED_ROWS).text);
}

static struct span *span_for(struct engine *engine, struct group *group, struct pane pane)
{
    struct span *span = timeline_floor(&group->timeline, pane.from);
    if (!span || span->node.start != pane.from)
        span = group_add_span(&engine->groups, group, pane.from, pane.until);
    if (!span->node.stale)
        timeline_touch(&group->timeline, span);
    group->recent = span;
    return span;
}

/* Where W stands among the windows. Those from `first_remembered` up to `first_open` have been
 * written, but --lateness lets them change. */
struct standing {
    int64_t first_open, first_remembered;
};

static struct standing standing_at(struct engine *engine, int64_t watermark)
{
    int64_t forgetting = time_subtract(watermark, engine->lateness);
    return (struct standing){
        .first_open = first_ending_after(&engine->grid, &engine->open, watermark),
        .first_remembered = first_ending_after(&engine->grid, &engine->remembered, forgetting)};
}

static bool is_between_windows(struct pane pane)
{
    return pane.first > pane.last;
}

static bool is_out_of_range(struct engine *engine, const struct arrival *arrival,
                            struct bounds *sound)
{
    struct pane pane = *pane_of(engine, arrival->time);
    if (is_between_windows(pane))
        return false;
    if (grid_start(&engine->grid, pane.first) == TIME_MIN ||
        grid_end(&engine->grid, pane.last) == TIME_MAX) {
        bool is_late = pane.last < standing_at(engine, arrival->watermark).first_remembered;
        return !is_late;
    }
    *sound = (struct bounds){MIN(sound->start, pane.from), MAX(sound->end, pane.until)};
    return false;
}

/* A record has joined windows that have been written, so they are written again. */
static bool revise(struct engine *engine, struct group *group, struct pane pane,
                   struct standing standing, struct error *error)
{
    int64_t oldest = MAX(pane.first, standing.first_remembered);
    int64_t newest = MIN(pane.last, standing.first_open - 1);
    if (!engine->config->fill)
        return fire_again(engine, group, newest, oldest, error);
    /* A late record from before the key's first window leaves a gap, which is filled now. */
    newest = MAX(newest, MIN(group->first_filled, standing.first_open) - 1);
    if (!check_fill(newest - oldest, 1, error) || !fire_again(engine, group, newest, oldest, error))
        return false;
    group->first_filled = MIN(group->first_filled, oldest);
    return true;
}

static bool pass_over(struct engine *engine, struct arrival *arrival, struct error *error)
{
    if (arrival->time < time_subtract(arrival->watermark, engine->lateness))
        return context_drop_late(engine->context, arrival, arrival->time + engine->lateness + 1,
                                 error);
    ++*engine->between_windows;
    return true;
}

static bool add(struct engine *engine, struct group *group, struct arrival *arrival,
                struct error *error)
{
    struct pane pane = *pane_of(engine, arrival->time);
    if (is_between_windows(pane))
        return pass_over(engine, arrival, error);
    struct standing standing = standing_at(engine, arrival->watermark);
    if (pane.last < standing.first_remembered)
        return context_drop_late(engine->context, arrival,
                                 grid_end(&engine->grid, pane.last) + engine->lateness, error);

    engine->first_window = MIN(engine->first_window, pane.first);
    engine->last_window = MAX(engine->last_window, pane.last);
    if (!group)
        group = group_begin(context_add_row(engine->context, arrival->entry));
    accumulator_add(&engine->aggregates, span_accumulator(span_for(engine, group, pane)),
                    arrival->entry, moment_of(arrival));
    *engine->partly_late += pane.first < standing.first_remembered;

    bool has_next = pane.last >= standing.first_open || engine->config->fill;
    int64_t next = has_next ? MAX(pane.first, standing.first_open) : NO_WINDOW;
    if (next < group->next_window || !group_is_scheduled(group)) {
        group->next_window = MIN(group->next_window, next);
        schedule(engine, group);
    }
    return pane.first >= standing.first_open || revise(engine, group, pane, standing, error);
}

/* For distinct, merging in turn keeps a tally beside the panes, which takes more memory than they
 * do. A spill loses it, and building it again would soon cause the next spill. So once the groups
 * have spilled, each window is merged anew. */
static struct accumulator *merged_in_turn(struct engine *engine, struct group *group,
                                          struct bounds bounds)
{
    if (engine->config->partial || engine->groups.table.overflow)
        return merged(engine, group, bounds);
    return timeline_merge_in_turn(&group->timeline, &engine->groups.spans, bounds.start, bounds.end,
                                  engine->scratch);
}

static bool fire_next(struct engine *engine, struct group *group, struct bounds bounds,
                      struct error *error)
{
    int64_t window = group->next_window;
    struct accumulator *accumulator = merged_in_turn(engine, group, bounds);
    if (engine->config->fill)
        group->first_filled = MIN(group->first_filled, window);
    group->next_window =
        engine->config->fill ? window + 1 : next_with_records(engine, group, window + 1);
    /* A zone that skips a whole day leaves a window with no time in it. */
    return bounds.start == bounds.end ||
           engine_fire(engine, group, bounds, accumulator, op_of(engine, accumulator), error);
}

/* Drops the panes that no window will be merged from once W has reached `due`. */
static void forget(struct engine *engine, struct group *group, int64_t due)
{
    if (due == TIME_MAX) {
        while (group->timeline.root)
            engine_retire_span(engine, group, group_first_span(group));
        return;
    }
    int64_t forgetting = time_subtract(due, engine->lateness);
    if (forgetting == TIME_MIN)
        return;
    int64_t keep_from = grid_start(&engine->grid, grid_first(&engine->grid, forgetting));
    struct span *span = group_first_span(group);
    for (; span && span->node.start < keep_from; span = group_first_span(group))
        engine_retire_span(engine, group, span);
}

static bool on_timer(struct engine *engine, struct group *group, int64_t due, struct error *error)
{
    while (group->next_window != NO_WINDOW) {
        struct bounds bounds = bounds_of(engine, group->next_window);
        if (engine->context->is_ending && group->next_window > engine->last_window)
            group->next_window = NO_WINDOW;
        else if (bounds.end > due)
            break;
        else if (!fire_next(engine, group, bounds, error))
            return false;
    }
    forget(engine, group, due);
    schedule(engine, group);
    return true;
}

static bool each_open(struct engine *engine, const struct group *group, window_visitor *visit,
                      void *context, struct error *error)
{
    if (group->next_window == NO_WINDOW)
        return true;
    int64_t window = next_with_records(engine, group, group->next_window);
    for (; window != NO_WINDOW; window = next_with_records(engine, group, window + 1))
        if (!visit(context, group, bounds_of(engine, window), error))
            return false;
    return true;
}

static bool write_early(struct engine *engine, struct group *group, struct bounds bounds,
                        struct error *error)
{
    struct accumulator *accumulator = merged(engine, group, bounds);
    return results_write(&engine->results, group, bounds, accumulator, op_of(engine, accumulator),
                         error);
}

static struct accumulator *adopt(struct engine *engine, const struct map_key *key,
                                 struct bounds bounds, struct error *error)
{
    struct group *group = engine_group_of(engine, key);
    struct pane pane = *pane_of(engine, bounds.start);
    (void)error;
    group->next_window = MIN(group->next_window, pane.first);
    schedule(engine, group);
    return span_accumulator(span_for(engine, group, pane));
}

const struct window_type grid_windows = {.is_out_of_range = is_out_of_range,
                                         .add = add,
                                         .on_timer = on_timer,
                                         .spill = spill_timeline,
                                         .adopt = adopt,
                                         .each_open = each_open,
                                         .write_early = write_early};

bool grid_check_fill(struct engine *engine, int64_t until, struct error *error)
{
    const struct keyed_table *table = &engine->groups.table;
    if (!table->count)
        return true;
    int64_t first = grid_first(&engine->grid, table->next_due - 1);
    int64_t last =
        engine->context->is_ending ? engine->last_window : grid_first(&engine->grid, until);
    return check_fill(last - first, table->count, error);
}

bool grid_check_whole_fill(const struct engine *engine, size_t keys, struct error *error)
{
    return check_fill(engine->last_window - engine->first_window, keys, error);
}
