/* --advise: how many records each of a ladder of delays would lose, counted exactly in one pass. */
#ifndef ETIDE_OPS_WATERMARK_ADVICE_H
#define ETIDE_OPS_WATERMARK_ADVICE_H

#include "output/sink.h"
#include "value/time/grid.h"

enum {
    ADVICE_MOST_RUNGS = 40
};

struct advice {
    const struct grid *grid; /* Borrowed. If NULL, a record is lost by being behind W. */
    size_t count;
    int64_t delays[ADVICE_MOST_RUNGS];
    uint64_t needing[ADVICE_MOST_RUNGS + 1]; /* Records for which this rung is the first enough. */
    int64_t proposed, longest;
    uint64_t records;
};

extern const struct row_edits advice_edits;

/* `proposed` is always among the delays written. */
void advice_init(struct advice *advice, const struct grid *grid, int64_t proposed);

/* `watermark` is what W would be with no delay. */
void advice_add(struct advice *advice, int64_t time, int64_t watermark);

bool advice_write(const struct advice *advice, struct sink *sink, struct error *error);

#endif
