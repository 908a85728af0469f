/* Metrics taken apart. A measure is one aggregate of one expression, with every filter on the way
 * to it; a formula says how a metric comes from measures. So a ratio is divided only after summing.
 */
#ifndef ETIDE_OPS_METRIC_MODEL_MEASURE_H
#define ETIDE_OPS_METRIC_MODEL_MEASURE_H

#include "aggregate/aggregate.h"
#include "ops/metric/model/model.h"

struct measure {
    const struct metric *metric; /* The simple one that it comes from. */
    struct slice text;  /* Its expression, null where a filter is not true; empty to count rows. */
    struct slice field; /* The column that has that; empty likewise. */
    bool is_computed;   /* Else the field is the source's own. */
};

/* A zeroed one is empty. */
struct measures {
    struct measure *items;
    size_t count, capacity;
    struct aggregates aggregates; /* One for each, after measures_settle. */
};

struct offset {
    const struct metric *metric;
    const struct offset *outer;
};

struct formula {
    const struct metric *metric;
    struct formula *parts;           /* One for each of a computed metric's. */
    size_t measure;                  /* Of a simple one. */
    const struct metric *cumulative; /* The one that this is within, or NULL. */
    const struct offset *offsets;    /* Likewise, the nearest first. */
    /* For its user: how many periods a simple one covers, and how many before the row's it ends. */
    int64_t periods, shift;
};

/* Adds the measures that the metric needs. The formula is in the model's arena. */
struct formula measures_add(struct measures *measures, struct model *model,
                            const struct metric *metric);

/* Adds those of `all` that are of one source. */
void measures_select(struct measures *measures, const struct measures *all,
                     const struct model_source *source);

/* The index of an equal measure, or -1. */
int measures_find(const struct measures *measures, const struct measure *measure);

void measures_settle(struct measures *measures);
void measures_release(struct measures *measures);

#endif
