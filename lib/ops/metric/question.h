/* A query: the options of `query` and `sql`, held against the model. */
#ifndef ETIDE_OPS_METRIC_QUESTION_H
#define ETIDE_OPS_METRIC_QUESTION_H

#include "ops/metric/config.h"
#include "ops/metric/model/grain.h"
#include "ops/metric/model/reach.h"

#define ALL_PERIODS INT64_MAX

/* A zeroed one is ready for question_init, and can be released without that call. */
struct question {
    struct text_list metrics, by, conditions;
    struct text_list tested; /* The fields in the conditions. */
    struct grain grain;
    int64_t since, until; /* Half open; TIME_MIN and TIME_MAX where not given. */
    /* `since` and `until` again, if they are far times and so count as not given; or else 0. */
    int128 far_bounds[2];
    /* How many periods one row spans, if a metric is cumulative or an offset; else 0. */
    int64_t most_periods;
    int64_t read_since; /* It is earlier than `since` by as much as that needs. */
    uint64_t sources;   /* A bit for each that the metrics read. */
    struct measures measures;
    struct formula *formulas;
};

/* Release it even if this fails. It borrows from the model. */
bool question_init(struct question *question, struct model *model,
                   const struct metric_config *config, const struct context *context,
                   struct error *error);
void question_release(struct question *question);

static inline bool question_reads(const struct question *question,
                                  const struct model_source *source)
{
    return question->sources & source_bit(source);
}

/* Resolves all the names that the question asks of the reach's source. */
void question_reach(const struct question *question, struct reach *reach);

/* The operands after the model, split at commas. The list is in `arena`. */
struct text_list question_operands(const struct context *context, struct arena *arena);

/* The names of the output's fields. */
struct text_list question_columns(const struct question *question, struct arena *arena);

#endif
