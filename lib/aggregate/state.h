/* What each kind of aggregate state must do. Zeroed bytes are an empty state, and no state is
 * given a null. Shared by the files of this folder only. */
#ifndef ETIDE_AGGREGATE_STATE_H
#define ETIDE_AGGREGATE_STATE_H

#include "aggregate/aggregate.h"

struct state_type {
    size_t size;
    enum column_type column_type;
    bool keeps_values;
    void (*add)(void *state, const struct cell *cell, struct moment moment);
    void (*merge)(void *into, const void *from);
    void (*encode)(void *state, struct buffer *out);
    void (*decode)(void *state, struct codec_reader *reader, uint64_t *arrivals);
    void (*release)(void *state);
};

/* A result is appended to `out`, and its type and flags are returned. */
typedef struct value result_writer(const struct aggregate *aggregate, void *state,
                                   struct buffer *out);

struct aggregate_function {
    const char *name;
    const struct state_type *type;
    result_writer *write;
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

/* choices.c. A state of these types begins with the cell that it has chosen. */
extern const struct state_type least_state, greatest_state, first_state, last_state;
result_writer write_choice;

/* percentile.c, distinct.c and collect.c */
extern const struct state_type numbers_state, distinct_state, collect_state;
result_writer write_percentile, write_distinct, write_collected;

#endif
