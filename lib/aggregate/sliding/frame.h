/* A frame holds the aggregates of some of one key's records. Facts enter it in any order, and the
 * oldest leaves first. A fact costs at most the logarithm of the frame's size, for every aggregate
 * but collect, whose result is itself that large.
 *
 * A frame that no fact will leave keeps none of them, unless it has an exact percentile. One that
 * keeps them gives exact results for the approximate aggregates too. For increase, a fact's cell is
 * to hold the step from the reading before it; the frame only adds those up. */
#ifndef ETIDE_AGGREGATE_SLIDING_FRAME_H
#define ETIDE_AGGREGATE_SLIDING_FRAME_H

#include "aggregate/sliding/fact.h"
#include "base/containers/heap.h"

/* What all the frames of one list of aggregates share. Only decoding changes it, so threads may
 * work on frames of their own side by side. */
struct frame_layout {
    struct aggregates *aggregates;
    bool keeps_facts;
    size_t size;       /* Of a frame. That many zeroed bytes are an empty one. */
    size_t cell_count; /* Of a fact. */
    size_t *columns;   /* For each of those cells, its place in an entry. */
    struct slide *slides;
    struct fact *draft;
};

/* It has no facts unless the layout `keeps_facts`. Most come in order, and wait in a list. */
struct frame {
    uint64_t records;
    struct fact *first, *last;
    struct moment latest; /* That of `last`, */
    int64_t first_time;   /* and the time of `first`, so that neither has to be fetched. */
    struct heap *others;  /* Those that came out of order, by moment. NULL if there are none. */
};

/* The aggregates have been requested, and are borrowed. The layout lives in `arena`. */
void frame_layout_init(struct frame_layout *layout, struct aggregates *aggregates, bool facts_leave,
                       struct arena *arena);

/* Whether this cell of a fact is one of increase. */
bool frame_layout_is_step(const struct frame_layout *layout, size_t slot);

/* If the layout keeps facts, the frame holds a copy. Those are in `pool`, here and below. */
void frame_enter(const struct frame_layout *layout, struct frame *frame, const struct fact *fact,
                 struct pool *pool);
void frame_drop_oldest(const struct frame_layout *layout, struct frame *frame, struct pool *pool);

static inline bool frame_has_fact_before(const struct frame *frame, int64_t time)
{
    return (frame->first && frame->first_time < time) ||
           (frame->others && frame->others->items[0].priority < time);
}

/* Appends the result of one of the aggregates to `out`, and returns its type and flags. */
struct value frame_write_result(const struct frame_layout *layout, struct frame *frame,
                                size_t index, struct buffer *out);

/* Frees what it holds and leaves it empty. */
void frame_clear(const struct frame_layout *layout, struct frame *frame, struct pool *pool);

/* Decoding fills an empty frame, and leaves damage for the caller to find in `reader`. */
void frame_encode(const struct frame_layout *layout, struct frame *frame, struct buffer *out);
void frame_decode(const struct frame_layout *layout, struct frame *frame,
                  struct byte_reader *reader, struct pool *pool);

/* For cells that come from a file: whether they are of the kinds that the aggregates need. */
bool frame_layout_accepts(const struct frame_layout *layout, const struct cell *cells);

#endif
