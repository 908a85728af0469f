/* The parsed form of an expression, shared by the files of this folder only. */
#ifndef ETIDE_EXPR_TREE_H
#define ETIDE_EXPR_TREE_H

#include "expr/expr.h"

enum expr_kind {
    EXPR_LITERAL,
    EXPR_FIELD,
    EXPR_CALL,
    EXPR_COALESCE,
    EXPR_CASE,
    EXPR_AND,
    EXPR_OR,
    EXPR_NOT,
    EXPR_IS_NULL,
    EXPR_IN,
    EXPR_COMPARE,
};

/* A comparison is the set of outcomes that make it true. */
enum {
    WHEN_LESS = 1,
    WHEN_EQUAL = 2,
    WHEN_GREATER = 4
};

enum {
    EXPR_MOST_ARGUMENTS = 2
};

struct expr_call {
    const struct expr *expr;
    struct expr_context *context;
    struct value arguments[EXPR_MOST_ARGUMENTS];
    size_t count;
    struct error *error;
    bool is_required; /* It is an equality without which a filter keeps nothing. */
};

/* A function or operator. Unless it `takes_null`, a null argument gives null without a call. */
struct expr_function {
    const char *name;
    size_t fewest, most;
    bool (*apply)(const struct expr_call *call, struct value *result);
    bool takes_null;
};

struct expr {
    enum expr_kind kind;
    int depth;
    struct value literal;
    struct slice name; /* Of a field. */
    int index;         /* Of a field; or a comparison's outcomes. */
    const struct expr_function *function;
    const struct expr **operands; /* Of a case: pairs of condition and result, then the default. */
    size_t count;
    bool is_required;            /* The whole expression can be true only if this is. */
    struct suspicion *suspicion; /* Of a field's digits, or of what a comparison is given. */
};

const struct expr_function *expr_function_named(struct slice name);

static inline struct value expr_boolean(bool truth)
{
    return value_of(VALUE_BOOLEAN, truth ? SLICE("true") : SLICE("false"));
}

/* Text that the expression itself spells or computes, as opposed to a field's. */
static inline bool expr_is_own_text(const struct value *value)
{
    return value->type == VALUE_TEXT;
}

/* Orders the call's two arguments, which are not null. With `for_equality`, values that have no
 * order between them are merely unequal. */
bool expr_compare(const struct expr_call *call, bool for_equality, int *order);

/* An argument as a time. Errors are left to the caller. */
enum time_result expr_time(const struct expr_call *call, size_t argument, int128 *time);

/* Notes that an argument has been read as a time; see value/time/digits.h. */
void expr_weigh_digits(const struct expr_call *call, size_t argument);

/* In mismatch.c, for arguments that have been compared as text. `numeric` says which of the two are
 * numbers. The first is for an order, and fails if that cannot have been meant. */
bool expr_check_text_order(const struct expr_call *call, const bool *numeric);
void expr_weigh_inequality(const struct expr_call *call, const bool *numeric);

/* Fails, adding the field's name to the error if that argument is a field. */
bool expr_blame(const struct expr_call *call, size_t argument);

#endif
