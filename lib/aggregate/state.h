/* What each kind of aggregate state must do. Zeroed bytes are an empty state, and no state is
 * given a null. Shared by the files of this folder and of sliding/ only. */
#ifndef ETIDE_AGGREGATE_STATE_H
#define ETIDE_AGGREGATE_STATE_H

#include "aggregate/aggregate.h"
#include "store/sorter.h"

struct state_type {
    size_t size;
    enum column_type column_type;
    bool keeps_values;
    void (*add)(void *state, const struct cell *cell, struct moment moment);
    /* Optional: takes out a cell that has been added. */
    void (*remove)(void *state, const struct cell *cell);
    /* Optional: where in its own memory the next cell will go, or NULL. */
    const void *(*next_place)(const void *state);
    void (*merge)(void *into, const void *from);
    void (*encode)(void *state, struct buffer *out);
    void (*decode)(void *state, struct byte_reader *reader, uint64_t *arrivals);
    void (*release)(void *state);
    /* Appends the key by which a value sorts. Only for a state that keeps values, and is encoded as
     * a count and then that many runs of bytes. */
    void (*add_sort_key)(struct buffer *key, struct slice value);
    bool sorts_by_arrival; /* Values with equal keys must come in the order of their arrival. */
    /* For one whose result depends on the order of its values. See rank.h. */
    void (*add_ranked)(void *state, const struct cell *cell, struct moment moment,
                       struct slice rank);
};

/* A result is appended to `out`, and its type and flags are returned. */
typedef struct value result_writer(const struct aggregate *aggregate, void *state,
                                   struct buffer *out);

/* The same from a finished sorter of `count` values. */
typedef struct value sorted_writer(const struct aggregate *aggregate, struct sorter *values,
                                   uint64_t count, struct buffer *out);

struct aggregate_function {
    const char *name;
    const struct state_type *type;
    result_writer *write;
    sorted_writer *write_sorted;
    enum {
        TAKES_VALUE,
        TAKES_TRUTH,
        TAKES_FRACTION, /* A value and then a constant, as in quantile_cont(x, 0.9). */
        TAKES_ORDER,    /* A value and then what to choose it by, as in arg_max(x, y). */
    } takes;
    enum {
        RESULT_IS_REAL, /* Such as a mean, which may have any number of decimal places. */
        RESULT_IS_COUNT,
        RESULT_IS_SUM,
        RESULT_IS_VALUE, /* One of those that it was given. */
        RESULT_IS_TRUTH,
        RESULT_IS_ARRAY,
    } gives;
};

static inline int moment_compare(struct moment a, struct moment b)
{
    return a.time != b.time ? COMPARE(a.time, b.time) : COMPARE(a.arrival, b.arrival);
}

static inline struct value result_of_type(enum value_type type)
{
    return (struct value){.type = (uint16_t)type};
}

/* moments.c */
extern const struct state_type count_state, sum_state, squares_state;
result_writer write_count, write_sum, write_mean, write_deviation;

/* After a removal: `scale` is the greatest among the terms that are left. */
void sum_trim(void *state, int32_t scale);

/* choices.c. A state of these types begins with the cell that it has chosen. */
extern const struct state_type least_state, greatest_state, first_state, last_state;
extern const struct state_type arg_min_state, arg_max_state;
result_writer write_choice, write_carried;

/* Negative if min and max would rather write `a`, of two equal values. */
int choice_compare_spellings(const struct value *a, const struct value *b);

/* truths.c */
extern const struct state_type truths_state;
result_writer write_all_true, write_any_true;

/* distinct_sketch.c and quantile_sketch.c */
extern const struct state_type distinct_sketch_state, quantile_sketch_state;
result_writer write_approximate_distinct, write_approximate_quantile;

/* increase.c. The first leaves `previous` with the later of its own reading and the last of
 * `readings`; both are states of this type. */
void readings_keep_latest(void *previous, const void *readings);
bool readings_are_empty(const void *readings);
extern const struct state_type readings_state;
result_writer write_increase;
sorted_writer write_sorted_increase;

/* percentile.c, distinct.c and collect.c */
extern const struct state_type numbers_state, distinct_state, collect_state;
result_writer write_percentile, write_distinct, write_collected;
sorted_writer write_sorted_percentile, write_sorted_distinct;

/* Gives an empty state the count, but not the values, of the states at `offset` in the panes. */
void distinct_count_panes(void *into, const struct pane_list *panes, size_t offset);

/* Among `count` sorted values, a percentile lies that fraction of the way from the value of one
 * rank to that of the next. */
struct percentile_place {
    size_t rank, next;
    struct exact fraction;
};

struct percentile_place percentile_place_among(const struct aggregate *aggregate, size_t count);
struct value percentile_interpolate(const struct exact *low, const struct exact *high,
                                    const struct exact *fraction, int32_t least_scale,
                                    struct buffer *out);

/* spilled_values.c. A state that keeps values is followed by a pointer to the list of those on
 * disk. */
static inline struct spilled **spilled_of(const struct state_type *type, const void *state)
{
    return (struct spilled **)((char *)state + type->size);
}

static inline bool has_spilled(const struct state_type *type, const void *state)
{
    return type->keeps_values && *spilled_of(type, state);
}

void spilled_merge(struct spilled **into, const struct spilled *from);
void spilled_put(struct aggregates *aggregates, const struct state_type *type, void *state,
                 struct workspace *workspace, struct buffer *out);
void spilled_take(const struct state_type *type, void *state, struct byte_reader *reader,
                  uint64_t *arrivals);
struct value spilled_write(struct value_store *store, const struct aggregate *aggregate,
                           void *state, struct buffer *out);
void spilled_encode(struct value_store *store, const struct state_type *type, void *state,
                    struct buffer *out);
/* Calls `visit` with a state for each piece on disk, which lasts for that call. */
void spilled_visit(struct value_store *store, const struct state_type *type, const void *state,
                   void (*visit)(void *context, const void *piece), void *context);
void value_store_close(struct value_store *store);

/* For a sorted_writer: a failure ends the values, and is noted in the workspace. */
void sorted_advance(struct sorter *values);

#endif
