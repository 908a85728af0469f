/* Walks a tree for one record. There are two walks, which call each other: `decide` gives the truth
 * of a condition, and `compute` gives a typed value. Neither spells anything; only expr_evaluate
 * does, for the final result. Operands are evaluated from the left, and no further than is needed,
 * so a bad value that cannot matter is no error. */
#include "expr/tree.h"

enum truth {
    UNKNOWN = -1,
    NO,
    YES
};

static bool decide(const struct expr *expr, struct expr_context *context, enum truth *truth,
                   struct error *error);

bool expr_blame_field(const struct expr *expr, struct error *error)
{
    if (expr->kind != EXPR_FIELD)
        return false;
    return error_prefix(error, "%.*s: ", SLICE_ARGS(expr->name));
}

static bool compute_call(const struct expr *expr, struct expr_context *context,
                         struct typed_value *result, struct error *error);

/* Most operands are leaves, which are not worth a call. */
ALWAYS_INLINE bool compute(const struct expr *expr, struct expr_context *context,
                           struct typed_value *result, struct error *error)
{
    if (expr->kind == EXPR_FIELD) {
        const struct value *value = &context->fields[expr->field].value;
        typed_set_value(result, value_is_null(value) ? value_null() : *value);
        return true;
    }
    if (expr->is_constant) {
        *result = expr->constant;
        return true;
    }
    if (expr->quick_operator) {
        struct number number = expr_compute_quickly(expr, context->fields);
        if (LIKELY(!number.wide)) {
            typed_set_small(result, number.coefficient, number.scale);
            return true;
        }
    }
    if (expr->kind == EXPR_CALL)
        return compute_call(expr, context, result, error);
    return expr_compute(expr, context, result, error);
}

static bool compute_call(const struct expr *expr, struct expr_context *context,
                         struct typed_value *result, struct error *error)
{
    const struct expr_function *function = expr->function;
    struct typed_value arguments[EXPR_MOST_ARGUMENTS];
    size_t count = function->is_lazy ? 0 : expr->count;
    typed_set_value(result, value_null());
    for (size_t i = 0; i < count; i++) {
        if (!compute(expr->operands[i], context, &arguments[i], error))
            return false;
        if (typed_is_null(&arguments[i]) && !function->takes_null)
            return true;
    }
    struct expr_call call = {
        .expr = expr, .context = context, .arguments = arguments, .count = count, .error = error};
    return function->apply(&call, result);
}

static bool compute_case(const struct expr *expr, struct expr_context *context,
                         struct typed_value *result, struct error *error)
{
    for (size_t i = 0; i + 1 < expr->count; i += 2) {
        enum truth truth;
        if (!decide(expr->operands[i], context, &truth, error))
            return false;
        if (truth == YES)
            return compute(expr->operands[i + 1], context, result, error);
    }
    return compute(expr->operands[expr->count - 1], context, result, error);
}

bool expr_compute(const struct expr *expr, struct expr_context *context, struct typed_value *result,
                  struct error *error)
{
    if (expr->kind == EXPR_LITERAL || expr->kind == EXPR_FIELD || expr->kind == EXPR_CALL)
        return compute(expr, context, result, error);
    if (expr->kind == EXPR_CASE)
        return compute_case(expr, context, result, error);
    enum truth truth;
    if (!decide(expr, context, &truth, error))
        return false;
    if (truth == UNKNOWN)
        typed_set_value(result, value_null());
    else
        typed_set_truth(result, truth == YES);
    return true;
}

/* `and` is settled by the first false operand, and `or` by the first true one. */
static bool decide_chain(const struct expr *expr, struct expr_context *context, enum truth *truth,
                         struct error *error)
{
    enum truth settles = expr->kind == EXPR_OR ? YES : NO;
    *truth = settles == YES ? NO : YES;
    for (size_t i = 0; i < expr->count && *truth != settles; i++) {
        enum truth link;
        if (!decide(expr->operands[i], context, &link, error))
            return false;
        if (link == settles || link == UNKNOWN)
            *truth = link;
    }
    return true;
}

static int outcome_of_order(int order)
{
    /* It has no branch, since a column's values would mispredict one. */
    return (order < 0) * WHEN_LESS + (order == 0) * WHEN_EQUAL + (order > 0) * WHEN_GREATER;
}

static inline bool is_under_suspicion(const struct expr *expr, const struct expr_context *context)
{
    return context->is_filtering && expr_is_under_suspicion(expr);
}

/* Beside a constant that is neither a number nor a time, plain text is equal only by its bytes. */
static inline bool are_plain_words(const struct typed_value *pair)
{
    return pair[1].form == TYPED_WORDS && pair[0].form != TYPED_INTERVAL && pair[0].is_spelled &&
           pair[0].value.type >= VALUE_STRING && !(pair[0].value.flags & VALUE_ESCAPED);
}

/* Compares the first operand with each of the others, until one gives an outcome that is wanted. */
static bool decide_comparisons(const struct expr *expr, struct expr_context *context,
                               enum truth *truth, struct error *error)
{
    struct typed_value pair[2];
    struct expr_call call = {.expr = expr,
                             .context = context,
                             .arguments = pair,
                             .count = 2,
                             .error = error,
                             .is_required = expr->outcomes == WHEN_EQUAL && expr->is_required &&
                                            context->is_filtering};
    bool for_equality = outcomes_are_of_equality(expr->outcomes);
    *truth = NO;
    if (!compute(expr->operands[0], context, &pair[0], error))
        return false;
    for (size_t i = 1; i < expr->count && *truth != YES; i++) {
        if (!compute(expr->operands[i], context, &pair[1], error))
            return false;
        if (typed_is_null(&pair[0]) || typed_is_null(&pair[1])) {
            *truth = UNKNOWN;
            continue;
        }
        int order;
        if (for_equality && are_plain_words(pair) && !is_under_suspicion(expr, context))
            order = !slice_equal(value_spelling(&pair[0].value), value_spelling(&pair[1].value));
        else if (!expr_compare(&call, for_equality, &order))
            return false;
        if (expr->outcomes & outcome_of_order(order))
            *truth = YES;
    }
    return true;
}

static bool decide_not(const struct expr *expr, struct expr_context *context, enum truth *truth,
                       struct error *error)
{
    if (!decide(expr->operands[0], context, truth, error))
        return false;
    if (*truth != UNKNOWN)
        *truth = *truth == YES ? NO : YES;
    return true;
}

static bool decide_is_null(const struct expr *expr, struct expr_context *context, enum truth *truth,
                           struct error *error)
{
    struct typed_value typed;
    if (!compute(expr->operands[0], context, &typed, error))
        return false;
    *truth = typed_is_null(&typed) ? YES : NO;
    return true;
}

/* A value that stands where a condition should, such as a field of `yes` and `no`. */
static bool decide_value(const struct expr *expr, struct expr_context *context, enum truth *truth,
                         struct error *error)
{
    struct typed_value typed;
    *truth = UNKNOWN;
    if (!compute(expr, context, &typed, error))
        return false;
    if (typed_is_null(&typed))
        return true;
    *truth = (enum truth)typed_read_truth(&typed, context);
    if (*truth != UNKNOWN)
        return true;
    value_error(typed_value(&typed, context), "is not true or false; compare it with something",
                error);
    return expr_blame_field(expr, error);
}

static bool decide(const struct expr *expr, struct expr_context *context, enum truth *truth,
                   struct error *error)
{
    int order;
    if (expr->is_quick_comparison && !is_under_suspicion(expr, context) &&
        expr_order_quickly(expr, context->fields, &order)) {
        *truth = expr->outcomes & outcome_of_order(order) ? YES : NO;
        return true;
    }
    switch (expr->kind) {
    case EXPR_AND:
    case EXPR_OR:
        return decide_chain(expr, context, truth, error);
    case EXPR_IN:
    case EXPR_COMPARE:
        return decide_comparisons(expr, context, truth, error);
    case EXPR_NOT:
        return decide_not(expr, context, truth, error);
    case EXPR_IS_NULL:
        return decide_is_null(expr, context, truth, error);
    default:
        return decide_value(expr, context, truth, error);
    }
}

/* For a result that is just a field with EXPR_WRITTEN_TIME. */
NEVER_INLINE void take_written_time(struct typed_value *typed, struct expr_context *context,
                                    int64_t *time)
{
    int128 read;
    if (typed_read_time(typed, context, NULL, &read) == TIME_OK && time_is_near(read))
        *time = (int64_t)read;
    typed->value.flags &= (uint16_t)~EXPR_WRITTEN_TIME;
}

bool expr_evaluate_timed(const struct expr *expr, struct expr_context *context,
                         struct value *result, int64_t *time, struct error *error)
{
    struct typed_value typed;
    *time = TIME_MIN;
    if (!compute(expr, context, &typed, error)) {
        *result = value_null();
        return false;
    }
    if (typed.form == TYPED_TIME && time_is_near(typed.time))
        *time = (int64_t)typed.time;
    if (UNLIKELY(typed.value.flags & EXPR_WRITTEN_TIME))
        take_written_time(&typed, context, time);
    if (!typed.is_spelled && typed.form == TYPED_NUMBER)
        *result = typed_spell_small(&typed.number, context->arena);
    else
        *result = typed_result(&typed, context);
    return true;
}

bool expr_evaluate(const struct expr *expr, struct expr_context *context, struct value *result,
                   struct error *error)
{
    int64_t ignored;
    return expr_evaluate_timed(expr, context, result, &ignored, error);
}

bool expr_test(const struct expr *expr, struct expr_context *context, bool *holds,
               struct error *error)
{
    enum truth truth = UNKNOWN;
    context->is_filtering = true;
    bool decided = decide(expr, context, &truth, error);
    context->is_filtering = false;
    *holds = decided && truth == YES;
    return decided;
}
