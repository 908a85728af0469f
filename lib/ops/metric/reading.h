/* The sources that one run uses, and the job's inputs for them.
 *
 * A source is an input once if its records are aggregated (facts.h), and once more if it is joined
 * (lookup.h). The inputs are read one after another, and the joined ones come first. */
#ifndef ETIDE_OPS_METRIC_READING_H
#define ETIDE_OPS_METRIC_READING_H

#include "ops/metric/lookup.h"
#include "ops/metric/origin.h"

struct facts;

struct source_use {
    struct origin_state origin;
    bool is_tried;
    struct error failure;  /* Of opening the origin. */
    int facts_input;       /* Or -1. */
    struct lookup *lookup; /* Or NULL. */
    struct input_settings lookup_settings;
    struct file_list lookup_files;
};

/* A zeroed one is ready for reading_init, and can be released without that call. */
struct reading {
    struct context *context;
    struct model *model;
    bool ignores_op;
    struct source_use *uses; /* One for each source of the model. */
    size_t input_count;
    struct lookup *lookup_of[MOST_INPUTS]; /* Each input has one of these two. */
    struct facts *facts_of[MOST_INPUTS];
};

void reading_init(struct reading *reading, struct context *context, struct model *model,
                  bool ignores_op);
void reading_release(struct reading *reading);

/* Looks at the source the first time. NULL on failure, such as if -o would replace a file of it. */
struct origin_state *reading_origin(struct reading *reading, const struct model_source *source,
                                    struct error *error);

/* For facts_init. Makes the source's records an input, and sets `facts->input`. */
bool reading_add_facts(struct reading *reading, struct facts *facts, struct error *error);

/* Makes the source an input to be joined, unless it is one. NULL on failure. */
struct lookup *reading_lookup(struct reading *reading, const struct model_source *source,
                              struct error *error);

/* Call the first once the operator has all its inputs, and the second as each ends. They choose
 * the input that it wants next. */
bool reading_start(struct reading *reading, struct stream_operator *logic, struct error *error);
bool reading_end_input(struct reading *reading, size_t input, struct stream_operator *logic,
                       struct error *error);

#endif
