/* Tumbling and sliding windows. A record goes into the one pane that holds its time, and a window
 * is the merge of its panes. A pane may change after some of its windows are forgotten, since
 * those are never merged again. */
#include "ops/window/engine.h"

#define NO_WINDOW INT64_MAX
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
    return timeline_merge(&group->timeline, &engine->aggregates, bounds.start, bounds.end,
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
    } else if (group->timeline.root && !engine->finishing) {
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
    return (int128)windows * keys <= MOST_FILLED_ROWS ||
           error_data(
               error,
               "--fill would write %s windows for each key, past the limit of %s rows at a "
               "stretch; use larger windows, or keep stray times out with --max-jump or --where",
               phrase_count((uint64_t)windows).text, phrase_count(MOST_FILLED_ROWS).text);
}

static struct span *span_for(struct engine *engine, struct group *group, struct pane pane)
{
    struct span *span = timeline_floor(&group->timeline, pane.from);
    if (!span || span->node.start != pane.from)
        timeline_insert(&group->timeline, &engine->groups.spans,
                        span = group_make_span(&engine->groups, group, pane.from, pane.until));
    if (!span->node.stale)
        timeline_touch(&group->timeline, span);
    return group->recent = span;
}

static bool add(struct engine *engine, struct group *group, const struct entry *entry,
                struct moment moment, struct placement *placement, struct error *error)
{
    const struct grid *grid = &engine->grid;
    struct pane pane = *pane_of(engine, moment.time);
    int64_t now = engine->watermark.now, forgetting = time_subtract(now, engine->lateness);
    if (pane.first > pane.last) {
        if (moment.time < forgetting)
            *placement = (struct placement){PLACED_LATE, moment.time + engine->lateness + 1};
        else
            ++*engine->between_windows;
        return true;
    }
    int64_t first_open = first_ending_after(grid, &engine->open, now),
            first_remembered = first_ending_after(grid, &engine->remembered, forgetting);
    if (pane.last < first_remembered) {
        *placement = (struct placement){PLACED_LATE, grid_end(grid, pane.last) + engine->lateness};
        return true;
    }
    if (pane.last > engine->last_window || pane.first < engine->first_window) {
        if (grid_start(grid, pane.first) == TIME_MIN || grid_end(grid, pane.last) == TIME_MAX) {
            placement->outcome = PLACED_OUT_OF_RANGE;
            return true;
        }
        engine->first_window = MIN(engine->first_window, pane.first);
        engine->last_window = MAX(engine->last_window, pane.last);
    }
    if (!group)
        group = engine_add_group(engine, entry);
    accumulator_add(&engine->aggregates, span_accumulator(span_for(engine, group, pane)), entry,
                    moment);
    *engine->partly_late += pane.first < first_remembered;
    int64_t next =
        pane.last >= first_open || engine->config->fill ? MAX(pane.first, first_open) : NO_WINDOW;
    if (next < group->next_window || !group->scheduled) {
        group->next_window = MIN(group->next_window, next);
        schedule(engine, group);
    }
    if (pane.first >= first_open)
        return true;
    int64_t oldest = MAX(pane.first, first_remembered), newest = MIN(pane.last, first_open - 1);
    if (!engine->config->fill)
        return fire_again(engine, group, newest, oldest, error);
    /* A late record from before the key's first window leaves a gap, which is filled now. */
    newest = MAX(newest, MIN(group->first_filled, first_open) - 1);
    bool fired =
        check_fill(newest - oldest, 1, error) && fire_again(engine, group, newest, oldest, error);
    group->first_filled = MIN(group->first_filled, oldest);
    return fired;
}

static bool fire_next(struct engine *engine, struct group *group, struct bounds bounds,
                      struct error *error)
{
    int64_t window = group->next_window;
    struct accumulator *accumulator = merged(engine, group, bounds);
    if (engine->config->fill)
        group->first_filled = MIN(group->first_filled, window);
    group->next_window =
        engine->config->fill ? window + 1 : next_with_records(engine, group, window + 1);
    /* A zone that skips a whole day leaves a window with no time in it. */
    return bounds.start == bounds.end ||
           engine_fire(engine, group, bounds, accumulator, op_of(engine, accumulator), error);
}

static bool on_timer(void *context, struct group *group, int64_t due, struct error *error)
{
    struct engine *engine = context;
    while (group->next_window != NO_WINDOW) {
        struct bounds bounds = bounds_of(engine, group->next_window);
        if (engine->finishing && group->next_window > engine->last_window)
            group->next_window = NO_WINDOW;
        else if (bounds.end > due)
            break;
        else if (!fire_next(engine, group, bounds, error))
            return false;
    }
    int64_t forgetting = time_subtract(due, engine->lateness);
    int64_t keep_from = forgetting == TIME_MIN
                            ? TIME_MIN
                            : grid_start(&engine->grid, grid_first(&engine->grid, forgetting));
    for (struct span *span; (span = timeline_ceiling(&group->timeline, TIME_MIN)) &&
                            (span->node.start < keep_from || due == TIME_MAX);)
        group_drop_span(&engine->groups, group, span);
    schedule(engine, group);
    return true;
}

static void list_open(struct engine *engine, struct group *group, struct open_windows *list)
{
    for (int64_t window = group->next_window;
         window != NO_WINDOW && (window = next_with_records(engine, group, window)) != NO_WINDOW;
         window++)
        open_windows_add(list, group, bounds_of(engine, window));
}

static bool write_early(struct engine *engine, const struct open_window *window,
                        struct error *error)
{
    struct accumulator *accumulator = merged(engine, window->group, window->bounds);
    return results_write(&engine->results, window->group, window->bounds, accumulator,
                         op_of(engine, accumulator), error);
}

static struct span *adopt(struct engine *engine, struct group *group, struct bounds bounds,
                          struct error *error)
{
    struct pane pane = *pane_of(engine, bounds.start);
    (void)error;
    group->next_window = MIN(group->next_window, pane.first);
    schedule(engine, group);
    return span_for(engine, group, pane);
}

const struct window_type grid_windows = {add, on_timer, adopt, list_open, write_early};

bool grid_check_fill(struct engine *engine, int64_t until, struct error *error)
{
    int64_t first = grid_first(&engine->grid, engine->groups.timers.earliest - 1);
    int64_t last = engine->finishing ? engine->last_window : grid_first(&engine->grid, until);
    return check_fill(last - first, engine->groups.map.count, error);
}

bool grid_check_whole_fill(const struct engine *engine, size_t keys, struct error *error)
{
    return check_fill(engine->last_window - engine->first_window, keys, error);
}
