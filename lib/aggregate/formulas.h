/* The list of `-a`: named outputs, each of which is one call or a formula over calls.
 *
 *     n=count, errors=count(*) filter (where status >= 500), vwap=sum(price * size) / sum(size)
 *
 * formulas_parse puts the calls in a `struct aggregates`, which the caller accumulates as it likes.
 * formulas_evaluate then makes the outputs from the calls' results. A tool may have functions of
 * its own, and may let a formula name fields outside any call; it supplies the values of both. */
#ifndef ETIDE_AGGREGATE_FORMULAS_H
#define ETIDE_AGGREGATE_FORMULAS_H

#include "aggregate/aggregate.h"
#include "expr/expr.h"

struct formula_options {
    struct time_format time_format; /* Of the input. Its doubts get the formulas' too. */
    struct zone *zone;
    int64_t time_unit;                /* Of --time-output. */
    const char *const *own_functions; /* NULL, or names in small letters that end with NULL. */
    bool takes_fields;                /* A formula may name fields outside its calls. */
    bool takes_outputs;               /* A name there that an earlier output has means that. */
    bool prefers_fields;              /* But only for a record with no field of that name. */
    bool keeps_field_names; /* With no name, a call on a field has that, not FIELD_FUNCTION. */
};

/* A call of one of the tool's own functions. Its expressions parse, and hold no other call. */
struct own_call {
    size_t function; /* Its place in `own_functions`. */
    struct slice text;
    struct text_list arguments;
    struct slice filter; /* The condition, or empty. */
};

/* An input field that an output depends on, for lineage. */
struct formula_source {
    struct slice field;
    enum source_use {
        SOURCE_AGGREGATED,
        SOURCE_FILTERS,      /* It is in the condition of a call. */
        SOURCE_OWN_ARGUMENT, /* Of one of the tool's own functions. */
        SOURCE_OUTSIDE,      /* It is named outside any call. */
    } use;
    bool masks; /* See aggregate_masks. */
};

/* Where a formula gets one of its values. */
struct formula_operand {
    enum {
        OPERAND_AGGREGATE,
        OPERAND_OWN_CALL,
        OPERAND_FIELD,
        OPERAND_OUTPUT,
        OPERAND_FIELD_OR_OUTPUT
    } kind;
    size_t index;  /* Among those of its kind. */
    size_t output; /* For the last kind, whose `index` is the field's. */
};

struct formula {
    struct slice name;
    struct slice stored; /* As state and partial results have it. */
    bool uses_aggregates;
    bool has_time_argument;  /* An argument of one of its calls computes a time. */
    const struct expr *expr; /* NULL if the output is just its one operand. */
    struct formula_operand *operands;
    size_t operand_count;
    struct formula_source *sources;
    size_t source_count, source_capacity;
};

/* Zero it to begin. It must not move once it has been parsed. */
struct formulas {
    struct formula *items;
    size_t count, capacity;
    size_t aggregate_count;
    struct own_call *own_calls;
    size_t own_call_count, own_call_capacity;
    struct text_list fields;        /* Those named outside any call. */
    struct text_list needed_fields; /* Those of them for which no output can stand in. */
    /* For the caller to fill in: the result of each aggregate, and then that of each own call. */
    struct value *calls;

    struct cell *cells;
    struct expr_context context;
    struct arena arena, results;
};

/* Each of `lists` is one argument of -a, not yet split at its commas. `aggregates` is zeroed, and
 * then borrows from `formulas`. Release both even on failure. Messages do not name the option. */
bool formulas_parse(struct formulas *formulas, struct aggregates *aggregates,
                    struct text_list lists, const struct formula_options *options,
                    struct error *error);

/* The text that identifies the list in what is stored, and the same as formulas_parse from that. */
struct text_list formulas_describe(const struct formulas *formulas, struct arena *arena);
bool formulas_parse_described(struct formulas *formulas, struct aggregates *aggregates,
                              struct text_list described, const struct formula_options *options,
                              struct error *error);

/* As aggregates_request. If the input lacks the FIELD of a short form, and that looks like an
 * expression, the message then shows how to write it as SQL. */
void formulas_request(struct formulas *formulas, struct aggregates *aggregates,
                      struct request *request);

/* Makes one value for each output, from `formulas->calls` and one value for each of
 * `formulas->fields`. They borrow from those, and last until the next call. It fails as an
 * expression may, such as on text where a number is needed; the message names the output. */
bool formulas_evaluate(struct formulas *formulas, const struct value *fields, struct value *outputs,
                       struct error *error);

void formulas_release(struct formulas *formulas);

/* Whether one of them computes a time, which --time-output then applies to. */
bool formulas_compute_time(const struct formulas *formulas);

#endif
