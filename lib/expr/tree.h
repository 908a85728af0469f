/* The parsed form of an expression, shared by the files of this folder only. */
#ifndef ETIDE_EXPR_TREE_H
#define ETIDE_EXPR_TREE_H

#include "expr/binder.h"
#include "expr/function.h"

enum expr_kind {
    EXPR_LITERAL,
    EXPR_FIELD,
    EXPR_CALL,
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

struct expr {
    enum expr_kind kind;
    int depth;
    const struct expr **operands; /* Of a case: pairs of condition and result, then the default. */
    size_t count;

    /* A literal, or a pure function of constants, has its result here, read and spelled. */
    bool is_constant;
    struct typed_value constant;

    struct slice name; /* Of a field. */
    size_t field;      /* Its place in the list of fields. */
    int outcomes;      /* Of a comparison, or of `in`. */
    const struct expr_function *function;
    const void *prepared; /* What the function's `prepare` has worked out, or NULL. */

    /* '+', '-' or '*', if it is that operation on fields, numbers and other such nodes. */
    char quick_operator;
    bool is_quick_comparison; /* It compares two such with each other, or one with a number. */

    bool is_required;            /* The whole expression can be true only if this is. */
    struct suspicion *suspicion; /* Of a field's digits, or of what a comparison is given. */
};

/* = and <> do not tell less from greater. */
static inline bool outcomes_are_of_equality(int outcomes)
{
    return !(outcomes & WHEN_LESS) == !(outcomes & WHEN_GREATER);
}

/* A filter that keeps nothing warns of an equality that could never have held. Until a record shows
 * that it could, each must be compared in the general way. */
static inline bool expr_is_under_suspicion(const struct expr *expr)
{
    return expr->is_required && expr->outcomes == WHEN_EQUAL && !expr->suspicion->is_cleared;
}

/* In tree.c. Operands may be NULL, and more may be added. */
struct expr *expr_make(struct arena *arena, enum expr_kind kind, const struct expr *first,
                       const struct expr *second);
void expr_add_operand(struct arena *arena, struct expr *node, const struct expr *operand);
struct expr *expr_make_literal(struct arena *arena, struct value value);
struct expr *expr_make_interval(struct arena *arena, struct interval interval);
struct expr *expr_make_field(struct arena *arena, struct text_list *fields, struct slice name);

/* Makes a finished call a constant, if it is one. One that fails is left to fail on a record. */
void expr_fold(struct arena *arena, struct expr *call);

/* The text of an operand that is there, constant and not null. Otherwise false. */
bool expr_constant_text(const struct expr *call, size_t operand, struct slice *text);

/* Whether it is a call of the function or operator with this name; and whether any part is. */
bool expr_is_call(const struct expr *expr, const char *name);
bool expr_has_call(const struct expr *expr, const char *name);

/* In parse.c. As expr_parse; but if there is a binder, it is shown each constant. */
const struct expr *expr_parse_for(const struct expr_binder *binder, struct slice text,
                                  struct text_list *fields, struct arena *arena,
                                  struct error *error);

/* In types.c. What it gives, where that can be told without a record. */
enum expr_type expr_type_of(const struct expr *expr, struct text_list time_fields);

/* In quick.c: a short cut for the commonest work, which is arithmetic on small decimals. The first
 * marks a finished call or comparison that can take it. For a record that needs the general way,
 * the second gives a wide number, and the third false. */
void expr_mark_quick(struct expr *node);
struct number expr_compute_quickly(const struct expr *expr, const struct cell *fields);
bool expr_order_quickly(const struct expr *comparison, const struct cell *fields, int *order);

/* In binder.c. Settles whether a constant text is a time, and which. */
void expr_bind_constant(const struct expr_binder *binder, struct typed_value *constant);

/* In evaluate.c. The result may not be spelled yet. */
bool expr_compute(const struct expr *expr, struct expr_context *context, struct typed_value *result,
                  struct error *error);

/* Fails, adding the name to the error if `expr` is a field. */
bool expr_blame_field(const struct expr *expr, struct error *error);

/* In compare.c. Orders the call's two arguments, which are not null. With `for_equality`, values
 * that have no order between them are merely unequal. */
bool expr_compare(const struct expr_call *call, bool for_equality, int *order);

/* In mismatch.c, for arguments that have been compared as text. `numeric` says which of the two are
 * numbers. The first is for an order, and fails if that cannot have been meant. */
bool expr_check_text_order(const struct expr_call *call, const bool *numeric);
void expr_weigh_inequality(const struct expr_call *call, const bool *numeric);

#endif
