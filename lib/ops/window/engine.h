/* What the kinds of window share while a stream runs. Private to this folder. */
#ifndef ETIDE_OPS_WINDOW_ENGINE_H
#define ETIDE_OPS_WINDOW_ENGINE_H

#include "ops/window/results.h"
#include "store/sorter.h"
#include "value/time/grid.h"

/* The first window that ends after some time which only moves forward. */
struct frontier {
    int64_t window, end;
};

/* What spill.c keeps. */
struct window_spill {
    struct spiller spiller;
    uint64_t rounds;
    bool is_merging;
    struct sorter spans, rows;
    struct buffer key, value;
};

struct engine {
    struct window_spill spill;
    struct context *context;
    const struct window_config *config;
    struct watermark watermark;
    struct aggregates aggregates;
    struct groups groups;
    struct results results;
    struct value *key_values;
    int64_t lateness;
    uint64_t arrivals;
    uint64_t
        early_arrival;  /* Every window that had a record by this arrival has been written early. */
    int64_t next_early; /* TIME_MIN until there is a W; TIME_MAX without --early. */
    uint64_t carried_arrivals; /* Those that belong to what earlier batches left. */
    int64_t last_end;          /* Of all that have fired. */
    bool finishing;
    bool spans_merge; /* They are sessions. */

    /* For windows on a grid. */
    struct grid grid;
    struct pane panes[2]; /* The last two looked up. */
    struct frontier open, remembered;
    int64_t first_window, last_window; /* Of all the records so far. */
    struct accumulator *scratch;
    uint64_t *partly_late, *between_windows;
};

struct open_window {
    struct group *group;
    struct bounds bounds;
};

struct open_windows {
    struct open_window *items;
    size_t count, capacity;
};

static inline void open_windows_add(struct open_windows *list, struct group *group,
                                    struct bounds bounds)
{
    ARRAY_RESERVE(list->items, list->capacity, list->count + 1);
    list->items[list->count++] = (struct open_window){group, bounds};
}

/* What became of a record. */
struct placement {
    enum {
        PLACED,
        PLACED_LATE,
        PLACED_OUT_OF_RANGE
    } outcome;
    int64_t late_from; /* For a late one: the least W at which it is so. */
};

struct window_type {
    /* The general path. `group` is the key's, or NULL if it has none yet. */
    bool (*add)(struct engine *engine, struct group *group, const struct entry *entry,
                struct moment moment, struct placement *placement, struct error *error);
    group_timer *timer; /* Its context is the engine. */
    /* The span that a spilled one belongs in. NULL on failure. */
    struct span *(*adopt)(struct engine *engine, struct group *group, struct bounds bounds,
                          struct error *error);
    void (*list_open)(struct engine *engine, struct group *group, struct open_windows *list);
    bool (*write_early)(struct engine *engine, const struct open_window *window,
                        struct error *error);
};

extern const struct window_type grid_windows, session_windows;

/* Fails if --fill would write an absurd number of rows: to reach `until`, or in all. */
bool grid_check_fill(struct engine *engine, int64_t until, struct error *error);
bool grid_check_whole_fill(const struct engine *engine, size_t keys, struct error *error);

/* The span for `bounds` after merging with all that it touches, if `spans_merge`; else the one with
 * the same start. Merged spans that had been written are retracted. NULL on failure. */
struct span *sessions_span(struct engine *engine, struct group *group, struct bounds bounds,
                           struct error *error);

/* The whole input's one window. */
#define WHOLE_BOUNDS ((struct bounds){0, TIME_MAX})

struct group *engine_add_group(struct engine *engine, const struct entry *entry);

/* Writes a window that W has closed, and plots it. */
bool engine_fire(struct engine *engine, const struct group *group, struct bounds bounds,
                 struct accumulator *accumulator, char op, struct error *error);

void engine_plot(struct engine *engine, struct bounds bounds, uint64_t first_arrival);

/* What to change when the open windows outgrow --memory. `adviser` is the engine. */
const char *engine_memory_advice(const void *adviser);

void engine_release(struct engine *engine);

/* In spill.c: while there is no watermark, the groups may go to disk. If any has, spill_finish
 * fires all the windows, and engine_fire hands each to spill_hold_row. */
void spill_allow(struct engine *engine);
bool spill_finish(struct engine *engine, const struct window_type *type, struct error *error);
bool spill_hold_row(struct engine *engine, const struct group *group, struct bounds bounds,
                    uint64_t first_arrival, struct error *error);
void spill_release(struct engine *engine);

/* In carry.c: what waits in --state for the next batch. */
struct state *window_state_open(struct engine *engine, const struct partial_header *description,
                                struct error *error);
bool window_state_save(struct engine *engine, struct state *state, struct error *error);

/* In options.c: fails on options that cannot apply together. */
bool window_check_options(const struct window_config *config, struct error *error);

/* In combine.c: the operator for --combine. */
struct stream_operator *combine_open(struct context *context, const struct window_config *config,
                                     struct error *error);

#endif
