/* What the options of eover come to: the frames, the calls, and the cells that those read. It does
 * not change once the operator has opened. */
#ifndef ETIDE_OPS_OVER_PLAN_H
#define ETIDE_OPS_OVER_PLAN_H

#include "aggregate/formulas.h"
#include "aggregate/sliding/frame.h"
#include "ops/over/over.h"

#define NO_RANGE INT64_MAX
#define ALL_THE_ROWS UINT64_MAX

struct frame_bounds {
    int64_t range;         /* Or NO_RANGE. */
    uint64_t rows;         /* Or ALL_THE_ROWS. */
    struct slice spelling; /* Of the range. */
};

/* In the order of sequence_function_names. */
enum sequence_function {
    CALL_LAG,
    CALL_LEAD,
    CALL_ROW_NUMBER,
    CALL_EWMA
};

/* A call that goes by the order of a key's records, and has no frame. */
struct sequence_call {
    enum sequence_function function;
    size_t slot;       /* Of its cell in a fact; row_number has none. */
    uint64_t distance; /* For lag and lead. */
    double alpha;      /* For ewma. */
};

struct over_plan {
    struct context *context;
    const struct over_config *config;
    bool has_right;
    size_t fact_input;
    /* A record's frame ends at the record itself, and not at its time. Never so with -w. */
    bool ends_at_record;

    struct frame_bounds *frames;
    size_t frame_count;
    struct formulas formulas;
    struct aggregates aggregates;
    struct frame_layout layout;
    struct sequence_call *calls; /* One for each of the formulas' own calls. */
    size_t call_count;

    /* A fact has the layout's cells, and then those of the calls. */
    size_t cell_count;
    size_t *columns;    /* For each, its place in an entry. */
    size_t *step_slots; /* The cells of increase. */
    size_t step_count;

    size_t *field_columns; /* Of the fields that formulas name outside their calls. */
    bool has_formula;      /* Some output is more than one call, and so may fail. */
};

/* Reads the options. The plan must not move, and is to be released even if this fails. */
bool over_plan_init(struct over_plan *plan, struct context *context,
                    const struct over_config *config, struct error *error);
void over_plan_release(struct over_plan *plan);

/* Once the inputs have been added: requests the cells, and lays out the frames. */
void over_plan_request(struct over_plan *plan);

bool over_plan_calls(const struct over_plan *plan, enum sequence_function function);

/* In options.c: which options go together, and the frames that they ask for. */
bool over_read_options(struct over_plan *plan, struct error *error);

/* In calls.c: reading `calls` from the formulas, and requesting their cells. */
extern const char *const sequence_function_names[];
bool over_read_calls(struct over_plan *plan, struct error *error);
void over_request_calls(struct over_plan *plan);

#endif
