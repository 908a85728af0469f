/* A slide is the state of one aggregate in a frame: facts enter it, and may leave it again. Each
 * gives the result, to the byte, that an accumulator of the facts now in it would. Zeroed bytes are
 * an empty slide, and none is given a null. Shared by the files of this folder only. */
#ifndef ETIDE_AGGREGATE_SLIDING_SLIDE_H
#define ETIDE_AGGREGATE_SLIDING_SLIDE_H

#include "aggregate/sliding/frame.h"
#include "aggregate/state.h"

struct slide {
    const struct slide_type *type;
    const struct state_type *state_type; /* Of the accumulator's state that it stands for. */
    size_t offset;                       /* In a frame. */
    size_t slot;                         /* Of its cell in a fact. */
};

struct slide_type {
    size_t size; /* If `ends_in_state`, not counting that. */
    bool ends_in_state;
    void (*enter)(const struct slide *slide, void *own, const struct fact *fact);
    void (*leave)(const struct slide *slide, void *own, const struct fact *fact);
    /* As a result_writer. */
    struct value (*write)(const struct slide *slide, void *own, const struct aggregate *aggregate,
                          struct buffer *out);
    void (*release)(const struct slide *slide, void *own);
};

/* totals.c: the accumulator's state itself; the same for a sum; and the count of each value. */
extern const struct slide_type plain_slide, sum_slide, distinct_slide;

/* ordered.c: those that keep their facts in order. */
extern const struct slide_type choice_slide, collect_slide, percentile_slide;

/* scales.c. How many numbers there are of each scale, since that of a result depends on them. */
struct scales {
    struct scale_count {
        int32_t scale;
        uint64_t count;
    } * items; /* The least scale first. */
    size_t count, capacity;
};

void scales_add(struct scales *scales, const struct cell *cell);
void scales_remove(struct scales *scales, const struct cell *cell);
void scales_release(struct scales *scales);

#endif
