/* What the kinds of window share while a stream runs. Private to this folder.
 *
 * window.c takes each record and hands it to a `window_type`, which puts it in a span of its key's
 * group and sets the group's timer. When that fires, the type writes the windows that have closed.
 */
#ifndef ETIDE_OPS_WINDOW_ENGINE_H
#define ETIDE_OPS_WINDOW_ENGINE_H

#include "ops/window/results.h"
#include "value/time/grid.h"

/* Accumulators break ties by a number of arrival, and there are three ranges of those:
 *
 *     1                    the first record of a stored window that has been written early;
 *     up to LIVE_ARRIVALS  all else that is read back from state, from disk or from --partial;
 *     above that           this run's records, by the sequencer's numbers. */
#define WRITTEN_ARRIVAL 1
#define LIVE_ARRIVALS (UINT64_C(1) << 62)

/* The first window that ends after some time which only moves forward. */
struct frontier {
    int64_t window, end;
};

/* What spill.c keeps. */
struct window_spill {
    struct spiller spiller;
    struct engine *engine;
    uint64_t rounds;
    struct sorter spans;
    struct buffer key, value;
};

/* Takes the windows that fire to the plot, by way of the merger. */
struct plot_sink {
    struct sink sink;
    struct plot *plot;
};

struct engine {
    struct context *context;
    const struct window_config *config;
    const struct window_type *type;
    struct formulas formulas;
    struct aggregates aggregates; /* The formulas' calls. */
    struct groups groups;
    struct results results;
    struct window_spill spill;
    struct plot_sink plot_sink;
    struct value *key_values;
    struct accumulator *scratch;
    int64_t lateness;
    uint64_t stored_arrivals; /* The last number that was given to something read back. */
    uint64_t early_arrival;   /* Each window with a record by this arrival was written early. */
    int64_t last_end;         /* Of all that have fired. */
    bool spans_merge;         /* They are sessions. */

    /* For windows on a grid. */
    struct grid grid;
    struct pane panes[2]; /* The last two looked up. */
    struct frontier open, remembered;
    int64_t first_window, last_window; /* Of all the records so far. */
    uint64_t *partly_late, *between_windows;
};

/* Is given each open window of a group. */
typedef bool window_visitor(void *context, const struct group *group, struct bounds bounds,
                            struct error *error);

struct window_type {
    /* Whether a record at this time would need a window that reaches past the times there are. It
     * may widen `*sound`, a stretch of times for which that cannot be so. */
    bool (*is_out_of_range)(struct engine *engine, const struct arrival *arrival,
                            struct bounds *sound);
    /* The general path. `group` is the key's, or NULL if it has none yet. */
    bool (*add)(struct engine *engine, struct group *group, struct arrival *arrival,
                struct error *error);
    /* Writes and drops what is over by `due`, and schedules the group if anything is left. */
    bool (*on_timer)(struct engine *engine, struct group *group, int64_t due, struct error *error);
    /* For spill.c. The first gives all that the group holds to spill_span, and leaves it empty. The
     * second returns the accumulator that such a span belongs in when it comes back, or NULL on
     * failure. The key may have no row then, and its values are in the engine's `key_values`. */
    bool (*spill)(struct engine *engine, struct group *group, struct error *error);
    struct accumulator *(*adopt)(struct engine *engine, const struct map_key *key,
                                 struct bounds bounds, struct error *error);

    /* For --early, which totals are never used with. */
    bool (*each_open)(struct engine *engine, const struct group *group, window_visitor *visit,
                      void *context, struct error *error);
    bool (*write_early)(struct engine *engine, struct group *group, struct bounds bounds,
                        struct error *error);
};

extern const struct window_type grid_windows, session_windows, total_windows;

/* In totals.c. Call it for the whole input's window, once the groups are set up. */
void totals_use_if_enough(struct engine *engine);

/* Fails if --fill would write an absurd number of rows: to reach `until`, or in all. */
bool grid_check_fill(struct engine *engine, int64_t until, struct error *error);
bool grid_check_whole_fill(const struct engine *engine, size_t keys, struct error *error);

/* The span for `bounds` after merging with all that it touches, if `spans_merge`; else the one with
 * the same start. Merged spans that had been written are retracted. NULL on failure. */
struct span *sessions_span(struct engine *engine, struct group *group, struct bounds bounds,
                           struct error *error);

/* The whole input's one window. */
#define WHOLE_BOUNDS ((struct bounds){0, TIME_MAX})

/* How ewindow reads -a. */
struct formula_options engine_formula_options(const struct engine *engine);

/* The engine must not move. engine_set_up_groups comes once the aggregates are known. */
void engine_init(struct engine *engine, struct context *context, const struct window_config *config,
                 const struct window_type *type);
void engine_set_up_groups(struct engine *engine, size_t key_count);
void engine_release(struct engine *engine);

static inline struct moment moment_of(const struct arrival *arrival)
{
    return (struct moment){.time = arrival->time, .arrival = LIVE_ARRIVALS + arrival->number};
}

/* The key's group. If there is none, it is made with the engine's `key_values`. */
struct group *engine_group_of(struct engine *engine, const struct map_key *key);

/* Drops a span that no window will be merged from again. increase counts on from its readings. */
void engine_retire_span(struct engine *engine, struct group *group, struct span *span);

/* Writes a window that W has closed, and plots it. */
bool engine_fire(struct engine *engine, const struct group *group, struct bounds bounds,
                 struct accumulator *accumulator, char op, struct error *error);

/* What to change when the open windows outgrow --memory. */
const char *engine_memory_advice(const struct engine *engine);

/* In early.c: writes every open window as it stands, in the order in which they will close. */
bool early_write_all(struct engine *engine, struct error *error);

/* In spill.c: while there is no watermark, the groups may go to a sorter. At the end of input,
 * spill_finish fires all the windows if any has. */
void spill_allow(struct engine *engine);
bool spill_finish(struct engine *engine, struct error *error);
void spill_release(struct engine *engine);

/* Also there, for a type's `spill`: one span of a group, and all those of its timeline. */
bool spill_span(struct engine *engine, const struct group *group, struct bounds bounds,
                struct accumulator *accumulator, struct error *error);
bool spill_timeline(struct engine *engine, struct group *group, struct error *error);

/* In stored.c: how a group is written to state and to disk; and the rest of what --state keeps.
 * `next_early` is the W of the next early results. */
extern const struct payload_type stored_groups;
void window_describe_state(struct engine *engine, const struct partial_header *description,
                           int64_t *next_early);

/* In options.c: fails on options that cannot apply together. */
bool window_check_options(struct context *context, const struct window_config *config,
                          struct error *error);

/* Sets up the engine's grid from the options of --tumble or --slide. */
bool window_lay_out_grid(struct engine *engine, struct error *error);

/* In combine.c: the operator for --combine. */
struct stream_operator *combine_open(struct context *context, const struct window_config *config,
                                     struct error *error);

#endif
