/* How one input is decoded: the operator's request, with --unwrap, --explode, --set and --where
 * compiled in. It does not change once made, so every worker shares it. */
#ifndef ETIDE_INPUT_PLAN_H
#define ETIDE_INPUT_PLAN_H

#include "expr/expr.h"
#include "format/row.h"
#include "input/settings.h"
#include "value/request.h"

/* One of the scanner's cells whose value an assignment may change. */
struct assigned_cell {
    size_t index;
    bool has_same_name; /* Otherwise its name differs in case, or is a path into the value. */
    bool is_time;       /* The operator wants it as one. */
};

struct assignment {
    const struct expr *expr;
    size_t index; /* Of its name in `set_edits`. */
    struct assigned_cell *cells;
    size_t cell_count;
};

/* One of the conditions that `and` joins, if it names nothing that --set changes. It can be tested
 * before a record has been put together. */
struct condition_part {
    const struct expr *expr;
    size_t *variables, variable_count; /* Those that it names. */
};

/* A copy of what decoding needs of a column for each record. */
struct parsed_column {
    uint32_t index;
    bool takes_null;
    bool takes_anything; /* That is not null. */
    bool takes_numbers;
    bool is_computed;
    bool mostly_repeats; /* As a watermark does. */
    bool takes_times;    /* It may be a number or a time, and its format takes the usual ones. */
    bool is_usual_time;  /* It is a time, and its format takes those of value/time/usual.h. */
};

struct file_list;
struct key_form;

struct plan {
    const struct settings *settings;
    struct dialect_options dialect;
    const char *encoding;
    const struct file_list *files;
    bool has_own_files;  /* The operator has listed them. See context_supply_files. */
    int totals;          /* enum totals_choice */
    bool sets_aside;     /* Bad records go to --rejects. */
    bool writes_parquet; /* So a marker of --null must not stay in a record's JSON. */
    const struct kernels *kernels;
    struct shape_table *shapes;
    struct request request; /* Its lists are borrowed. */
    struct time_format time_format;
    struct zone *zone;
    int64_t time_unit;           /* Of --time-output. */
    struct clock_trails *trails; /* NULL without --ambiguous infer. Only for the ordered stage. */

    /* The scanner's columns: the request's, the expressions' variables, the exploded field, and
     * then the unwrapped one. */
    struct text_list scanned;
    enum column_need *needs;
    struct text_list expected; /* Those that a CSV header should name. */

    bool has_sole_file, notes_places;
    bool reads_part; /* The input is only a part of the data, so a field may be absent from it all.
                      */
    bool is_right;
    bool is_survey;                   /* Files are opened only to learn their columns. */
    const struct key_form *key_forms; /* For each field of the key; NULL if none is respelled. */
    size_t threads;                   /* Of the run. */

    struct parsed_column
        *parsed; /* The request's columns that have a type, or must have a value. */
    size_t parsed_count;
    struct assignment *assignments;
    size_t assignment_count;
    /* If the output is NDJSON: the fields that are set to a cast. */
    struct text_list cast_for_json;
    const struct expr **conditions;
    size_t condition_count;
    struct condition_part *parts;
    size_t part_count, part_capacity;
    const struct expr **computed; /* One for each of the request's computed columns. */
    size_t record_variable_count; /* The first variables: those that --set and --where name. */

    struct slice explode; /* Its data is NULL without that option. */
    size_t explode_column;
    struct suspicion *explode_is_absent;

    struct row_edits set_edits, unwrap_edits;
    struct arena arena;
};

/* Whether --unwrap or --explode is given. */
static inline bool plan_spreads(const struct plan *plan)
{
    return plan->unwrap_edits.drop.count || plan->explode.data;
}

/* The field that one of the expressions' variables stands for. */
static inline struct slice plan_variable(const struct plan *plan, size_t variable)
{
    return plan->scanned.items[plan->request.count + variable];
}

/* The NAME of NAME=EXPR; empty if there is no equals sign. */
struct slice plan_assigned_name(struct slice assignment);

/* Whether setting the field `set` changes the value at `path`. */
bool plan_set_reaches(struct slice set, struct slice path, bool ignoring_case);

/* Compiles the rest, once the fields above `scanned` are set. */
bool plan_compile(struct plan *plan, const struct input_settings *input, struct error *error);
void plan_release(struct plan *plan);

#endif
