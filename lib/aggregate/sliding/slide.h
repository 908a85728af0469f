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
enum {
    USUAL_SCALES = 6
};

struct scales {
    uint32_t usual[USUAL_SCALES];
    struct other_scales *others; /* The rest, and what those counts have no room for; or NULL. */
};

void scales_add_other(struct scales *scales, int32_t scale);
bool scales_remove_other(struct scales *scales, int32_t scale);

/* 1e3 is written as 1000. */
static inline int32_t scale_of_cell(const struct cell *cell)
{
    return MAX(cell->number.scale, 0);
}

static inline void scales_add(struct scales *scales, const struct cell *cell)
{
    int32_t scale = scale_of_cell(cell);
    if (LIKELY(scale < USUAL_SCALES && scales->usual[scale] < UINT32_MAX))
        scales->usual[scale]++;
    else
        scales_add_other(scales, scale);
}

/* True if that may have been the last of its scale. */
static inline bool scales_remove(struct scales *scales, const struct cell *cell)
{
    int32_t scale = scale_of_cell(cell);
    if (LIKELY(scale < USUAL_SCALES && scales->usual[scale]))
        return !--scales->usual[scale];
    return scales_remove_other(scales, scale);
}

/* The first needs a number. The second is 0 if there is none. */
int32_t scales_least(const struct scales *scales);
int32_t scales_greatest(const struct scales *scales);
void scales_release(struct scales *scales);

#endif
