/* The registry of functions and operators. A function is one row, in the table of its family's file
 * and beside its code. The parser, the evaluator, the SQL writer and range analysis know functions
 * only by their rows, so adding a row is all that a new function takes. */
#ifndef ETIDE_EXPR_FUNCTION_H
#define ETIDE_EXPR_FUNCTION_H

#include "base/text/nearest.h"
#include "expr/typed.h"

/* One application of a function, or one comparison. */
struct expr_call {
    const struct expr *expr;
    struct expr_context *context;
    struct typed_value *arguments;
    size_t count;
    struct error *error;
    bool is_required; /* It is an equality without which a filter keeps nothing. */
};

/* Fields have no stated types, so much is of no known type until it meets a record. */
enum expr_type {
    GIVES_ANY,
    GIVES_NUMBER,
    GIVES_TEXT,
    GIVES_TRUTH,
    GIVES_TIME,
    GIVES_DATE,
    GIVES_INTERVAL,
    GIVES_DIFFERENCE, /* The seconds from one time to another. */
};

struct expr_function {
    const char *name;
    size_t fewest, most; /* Arguments. Unless it `is_lazy`, at most EXPR_MOST_ARGUMENTS. */

    /* The result is null until this sets it. */
    bool (*apply)(const struct expr_call *call, struct typed_value *result);
    enum expr_type gives;

    bool is_operator; /* Messages do not offer it as a function. */
    bool takes_null;  /* Otherwise a null argument gives null, without a call. */
    bool is_lazy;     /* It gets no arguments, and evaluates the operands that it needs. */
    bool is_pure;     /* It uses no zone, format or clock, so on constants it is applied once. */

    /* SQL that PostgreSQL and DuckDB both run alike, as a pattern of sql.h, or where no one pattern
     * will do, code that writes it. A function that has neither is refused in SQL. */
    const char *sql;
    bool is_only_in_duckdb; /* PostgreSQL cannot run that SQL, or would give another answer. */
    void (*write_sql)(struct expr_sql *sql, const struct expr *call);

    /* Optional: checks the operands that are constant, once, so that a mistake in them is a usage
     * error. What it works out from them it may keep as the call's `prepared`. */
    bool (*prepare)(struct expr *call, struct arena *arena, struct error *error);

    /* Optional, for a test of one text against what has been prepared: its result. */
    bool (*holds_for)(const void *prepared, struct slice text);

    /* Optional: the range of the result, given that of the one argument that varies. The others are
     * set in the call, and are not null. Without this, nothing is known of the result. */
    struct expr_range (*range)(const struct expr_call *call, size_t varying,
                               const struct expr_range *range);
};

/* The families, each in the file of its name in functions/. A table ends with a row that has no
 * name. */
extern const struct expr_function expr_arithmetic[], expr_arrays[], expr_calendar[], expr_casts[],
    expr_choices[], expr_like[], expr_mathematics[], expr_patterns[], expr_texts[], expr_times[],
    expr_time_patterns[];

/* Every row in turn, and then NULL. */
const struct expr_function *expr_function_at(size_t index);

/* In either case. NULL if there is none. */
const struct expr_function *expr_function_named(struct slice name);

/* Offers the name of every function that is not an operator. */
void expr_offer_functions(struct nearest *nearest);

/* The rest is for the functions themselves. */

static inline const struct value *expr_argument(const struct expr_call *call, size_t argument)
{
    return typed_value(&call->arguments[argument], call->context);
}

static inline struct slice expr_text(const struct expr_call *call, size_t argument)
{
    return value_text(expr_argument(call, argument), call->context->arena);
}

/* An argument as a time. Errors are left to the caller. */
static inline enum time_result expr_time(const struct expr_call *call, size_t argument,
                                         int128 *time)
{
    return typed_read_time(&call->arguments[argument], call->context,
                           &call->context->time_caches[argument], time);
}

/* Notes that an argument has been read as a time; see value/time/digits.h. */
void expr_weigh_digits(const struct expr_call *call, size_t argument);

/* Computed text that names no zone is read in that of --tz. If the argument is such text, and has
 * been read as `time`, this warns where --input-tz would have made it another time. */
void expr_doubt_zone(const struct expr_call *call, size_t argument, int128 time);

static inline void expr_weigh_zone(const struct expr_call *call, size_t argument, int128 time)
{
    const struct typed_value *typed = &call->arguments[argument];
    if (UNLIKELY(typed_is_own_text(typed) && typed->form == TYPED_UNREAD))
        expr_doubt_zone(call, argument, time);
}

/* A result that is text is written to this buffer, and then finished. That returns true. */
static inline struct buffer *expr_begin_result(const struct expr_call *call)
{
    call->context->scratch.size = 0;
    return &call->context->scratch;
}

static inline bool expr_finish_result(const struct expr_call *call, enum value_type type,
                                      struct typed_value *result)
{
    struct expr_context *context = call->context;
    struct slice text = arena_copy(context->arena, buffer_slice(&context->scratch));
    typed_set_value(result, value_of(type, text));
    return true;
}

/* Fails if a result would be longer than a record may be. */
bool expr_check_size(const struct expr_call *call, size_t size);

/* These read an argument, or fail with why it could not be read. A whole number is below 10^18, and
 * the caller releases an exact one. */
bool expr_read_whole(const struct expr_call *call, size_t argument, int64_t *whole);
bool expr_read_exact(const struct expr_call *call, size_t argument, struct exact *exact);
bool expr_read_time(const struct expr_call *call, size_t argument, int128 *time);

/* Fails with the quoted argument, followed by `complaint`. */
bool expr_refuse(const struct expr_call *call, size_t argument, const char *complaint);

/* Fails, adding the field's name to the error if that argument is a field. */
bool expr_blame(const struct expr_call *call, size_t argument);

/* These fail with why an argument could not be read, and the fix. */
bool expr_refuse_number(const struct expr_call *call, size_t argument);
bool expr_refuse_time(const struct expr_call *call, size_t argument, enum time_result result);

#endif
