#include "expr/run.h"

#include "expr/quick.h"
#include "value/time/usual.h"

enum {
    /* Each level keeps numbers on the stack. */
    MOST_DEPTH = 16
};

static const struct value *value_at(const struct expr_run *run, const struct expr *field,
                                    size_t index)
{
    return &((const struct cell *)((const char *)run->first + index * run->stride))[field->field]
                .value;
}

/* Numbers */

/* A number for each record. A constant has one for all, and a step of 0. */
struct operand {
    const struct number *numbers;
    size_t step;
};

NEVER_INLINE void read_field(const struct expr *field, const struct expr_run *run,
                             struct number *numbers)
{
    const char *at = (const char *)value_at(run, field, 0);
    size_t stride = run->stride;
    for (struct number *end = numbers + run->count; numbers < end; numbers++, at += stride) {
        const struct value *value = (const struct value *)at;
        if (UNLIKELY(!quick_may_read(value) || !number_parse_scanned(value, numbers)))
            *numbers = QUICK_GIVEN_UP;
    }
}

ALWAYS_INLINE void apply_to_all(char sign, struct operand left, struct operand right, size_t count,
                                struct number *results)
{
    for (size_t i = 0; i < count; i++, left.numbers += left.step, right.numbers += right.step)
        results[i] = quick_apply(sign, *left.numbers, *right.numbers);
}

/* The result may be in `room`. */
static struct operand compute(const struct expr *expr, const struct expr_run *run,
                              struct expr_numbers *room)
{
    if (expr->is_constant)
        return (struct operand){&expr->constant.number, 0};
    if (expr->kind == EXPR_FIELD) {
        if (run->assigned[expr->field])
            return (struct operand){run->assigned[expr->field]->items, 1};
        read_field(expr, run, room->items);
        return (struct operand){room->items, 1};
    }
    struct expr_numbers second;
    struct operand left = compute(expr->operands[0], run, room);
    struct operand right = compute(expr->operands[1], run, &second);
    if (expr->quick_operator == '*')
        apply_to_all('*', left, right, run->count, room->items);
    else if (expr->quick_operator == '+')
        apply_to_all('+', left, right, run->count, room->items);
    else
        apply_to_all('-', left, right, run->count, room->items);
    return (struct operand){room->items, 1};
}

uint64_t expr_compute_run(const struct expr *expr, const struct expr_run *run,
                          struct expr_numbers *results)
{
    if (expr->is_constant || !expr->quick_operator || expr->depth > MOST_DEPTH)
        return 0;
    compute(expr, run, results);
    uint64_t known = 0;
    for (size_t i = run->count; i--;)
        known = known * 2 + !results->items[i].wide;
    return known;
}

struct value expr_spell_number(const struct expr_numbers *results, size_t index,
                               struct arena *arena)
{
    return typed_spell_small(&results->items[index], arena);
}

/* Comparisons */

/* The records that have been compared, and of those the ones with each outcome. */
struct orders {
    uint64_t known, less, greater;
};

static struct orders order_numbers(struct operand left, struct operand right, size_t count)
{
    struct orders orders = {0};
    for (size_t i = count; i--;) {
        int64_t terms[2] = {0, 0};
        bool is_known =
            quick_align(left.numbers[i * left.step], right.numbers[i * right.step], terms);
        orders.known = orders.known * 2 + is_known;
        orders.less = orders.less * 2 + (terms[0] < terms[1]);
        orders.greater = orders.greater * 2 + (terms[0] > terms[1]);
    }
    return orders;
}

static bool is_plain_text(const struct value *value)
{
    return value->type >= VALUE_STRING && !(value->flags & VALUE_ESCAPED);
}

/* Text that differs from the words counts as greater. */
static struct orders order_words(const struct expr *field, struct slice words,
                                 const struct expr_run *run, uint64_t wanted)
{
    struct orders orders = {0};
    for (; wanted; wanted &= wanted - 1) {
        size_t index = word_lowest_bit(wanted);
        const struct value *value = value_at(run, field, index);
        orders.known |= (uint64_t)is_plain_text(value) << index;
        orders.greater |= (uint64_t)!slice_equal(value_spelling(value), words) << index;
    }
    return orders;
}

/* The general evaluator keeps the date of the last time that it has read as a first operand. */
static struct orders order_times(const struct expr *field, int128 bound, const struct expr_run *run,
                                 uint64_t wanted)
{
    const struct expr_context *context = run->context;
    struct orders orders = {0};
    if (context->time_format.pattern || !field->suspicion->is_cleared)
        return orders;
    for (; wanted; wanted &= wanted - 1) {
        size_t index = word_lowest_bit(wanted);
        const struct value *value = value_at(run, field, index);
        int64_t time;
        if (!is_plain_text(value) ||
            !time_parse_usual(&context->time_format, &context->time_caches[0], value, &time))
            continue;
        orders.known |= UINT64_C(1) << index;
        orders.less |= (uint64_t)(time < bound) << index;
        orders.greater |= (uint64_t)(time > bound) << index;
    }
    return orders;
}

static bool is_scanned_field(const struct expr *expr, const struct expr_run *run)
{
    return expr->kind == EXPR_FIELD && !run->assigned[expr->field];
}

static struct orders order_by_constant(const struct expr *comparison, const struct expr *right,
                                       const struct expr_run *run, uint64_t wanted)
{
    const struct expr *left = comparison->operands[0];
    if (!is_scanned_field(left, run) || !right->is_constant)
        return (struct orders){0};
    if (right->constant.form == TYPED_TIME_TEXT)
        return order_times(left, right->constant.time, run, wanted);
    if (right->constant.form == TYPED_WORDS && outcomes_are_of_equality(comparison->outcomes))
        return order_words(left, value_spelling(&right->constant.value), run, wanted);
    return (struct orders){0};
}

static uint64_t with_outcomes(struct orders orders, int outcomes)
{
    uint64_t found = 0;
    if (outcomes & WHEN_LESS)
        found |= orders.less;
    if (outcomes & WHEN_EQUAL)
        found |= ~(orders.less | orders.greater);
    if (outcomes & WHEN_GREATER)
        found |= orders.greater;
    return found & orders.known;
}

/* Compares the first operand with each of the others, until one gives an outcome that is wanted. */
static struct expr_truths test_comparisons(const struct expr *expr, const struct expr_run *run,
                                           uint64_t wanted)
{
    struct expr_numbers first, second;
    struct operand left = {0};
    struct expr_truths truths = {.yes = 0, .no = wanted};
    if (expr_is_under_suspicion(expr))
        return (struct expr_truths){0};
    for (size_t i = 1; i < expr->count && truths.no; i++) {
        struct orders orders;
        if (quick_may_compare(expr->operands[0], expr->operands[i])) {
            if (!left.numbers)
                left = compute(expr->operands[0], run, &first);
            orders = order_numbers(left, compute(expr->operands[i], run, &second), run->count);
        } else {
            orders = order_by_constant(expr, expr->operands[i], run, truths.no);
        }
        truths.yes |= truths.no & with_outcomes(orders, expr->outcomes);
        truths.no &= orders.known & ~truths.yes;
    }
    return truths;
}

/* Other conditions */

static struct expr_truths opposite(struct expr_truths truths)
{
    return (struct expr_truths){.yes = truths.no, .no = truths.yes};
}

/* An `or` is the opposite of the `and` of its operands' opposites. */
static struct expr_truths test_chain(const struct expr *expr, const struct expr_run *run,
                                     uint64_t wanted)
{
    bool is_or = expr->kind == EXPR_OR;
    struct expr_truths all = {.yes = wanted, .no = 0};
    for (size_t i = 0; i < expr->count && all.yes; i++) {
        struct expr_truths link = expr_test_run(expr->operands[i], run, all.yes);
        if (is_or)
            link = opposite(link);
        all = (struct expr_truths){.yes = link.yes, .no = all.no | link.no};
    }
    return is_or ? opposite(all) : all;
}

static struct expr_truths test_is_null(const struct expr *field, const struct expr_run *run,
                                       uint64_t wanted)
{
    uint64_t nulls = 0;
    for (size_t i = run->count; i--;)
        nulls = nulls * 2 + value_is_null(value_at(run, field, i));
    return (struct expr_truths){.yes = wanted & nulls, .no = wanted & ~nulls};
}

static struct expr_truths test_text(const struct expr *call, const struct expr_run *run,
                                    uint64_t wanted)
{
    uint64_t known = 0, holds = 0;
    for (; wanted; wanted &= wanted - 1) {
        size_t index = word_lowest_bit(wanted);
        const struct value *value = value_at(run, call->operands[0], index);
        if (UNLIKELY(!is_plain_text(value)))
            continue;
        known |= UINT64_C(1) << index;
        holds |= (uint64_t)call->function->holds_for(call->prepared, value_spelling(value))
                 << index;
    }
    return (struct expr_truths){.yes = holds, .no = known & ~holds};
}

struct expr_truths expr_test_run(const struct expr *expr, const struct expr_run *run,
                                 uint64_t wanted)
{
    const struct expr_truths unsettled = {0};
    if (expr->is_constant && expr->constant.value.type == VALUE_BOOLEAN) {
        struct expr_truths all = {.yes = wanted, .no = 0};
        return value_truth(&expr->constant.value) == 1 ? all : opposite(all);
    }
    if (expr->is_constant || expr->depth > MOST_DEPTH)
        return unsettled;
    switch (expr->kind) {
    case EXPR_AND:
    case EXPR_OR:
        return test_chain(expr, run, wanted);
    case EXPR_IN:
    case EXPR_COMPARE:
        return test_comparisons(expr, run, wanted);
    case EXPR_NOT:
        return opposite(expr_test_run(expr->operands[0], run, wanted));
    case EXPR_IS_NULL:
        if (!is_scanned_field(expr->operands[0], run))
            return unsettled;
        return test_is_null(expr->operands[0], run, wanted);
    case EXPR_CALL:
        if (!expr->function->holds_for || !expr->prepared ||
            !is_scanned_field(expr->operands[0], run))
            return unsettled;
        return test_text(expr, run, wanted);
    default:
        return unsettled;
    }
}

/* Values */

static struct value *result_at(const struct expr_run *run, struct value *first, size_t index)
{
    return (struct value *)((char *)first + index * run->stride);
}

static uint64_t give_all(struct value value, const struct expr_run *run, uint64_t wanted,
                         struct value *results)
{
    for (uint64_t left = wanted; left; left &= left - 1)
        *result_at(run, results, word_lowest_bit(left)) = value;
    return wanted;
}

static uint64_t give_field(const struct expr *field, const struct expr_run *run, uint64_t wanted,
                           struct value *results)
{
    for (uint64_t left = wanted; left; left &= left - 1) {
        size_t index = word_lowest_bit(left);
        const struct value *value = value_at(run, field, index);
        *result_at(run, results, index) = value_is_null(value) ? value_null() : *value;
    }
    return wanted;
}

NEVER_INLINE uint64_t give_numbers(const struct expr *expr, const struct expr_run *run,
                                   uint64_t wanted, struct value *results)
{
    struct expr_numbers numbers;
    uint64_t known = wanted & expr_compute_run(expr, run, &numbers);
    for (uint64_t left = known; left; left &= left - 1) {
        size_t index = word_lowest_bit(left);
        *result_at(run, results, index) = expr_spell_number(&numbers, index, run->context->arena);
    }
    return known;
}

static uint64_t give_case(const struct expr *expr, const struct expr_run *run, uint64_t wanted,
                          struct value *results)
{
    uint64_t known = 0;
    for (size_t i = 0; i + 1 < expr->count && wanted; i += 2) {
        struct expr_truths truths = expr_test_run(expr->operands[i], run, wanted);
        known |= expr_evaluate_run(expr->operands[i + 1], run, truths.yes, results);
        wanted = truths.no;
    }
    return known | expr_evaluate_run(expr->operands[expr->count - 1], run, wanted, results);
}

uint64_t expr_evaluate_run(const struct expr *expr, const struct expr_run *run, uint64_t wanted,
                           struct value *results)
{
    if (!wanted || expr->depth > MOST_DEPTH)
        return 0;
    if (expr->is_constant) {
        bool is_final = expr->constant.is_spelled && expr->constant.form != TYPED_TIME;
        return is_final ? give_all(expr->constant.value, run, wanted, results) : 0;
    }
    if (expr->kind == EXPR_FIELD)
        return is_scanned_field(expr, run) ? give_field(expr, run, wanted, results) : 0;
    if (expr->quick_operator)
        return give_numbers(expr, run, wanted, results);
    if (expr->kind == EXPR_CASE)
        return give_case(expr, run, wanted, results);
    struct expr_truths truths = expr_test_run(expr, run, wanted);
    return give_all(value_of(VALUE_BOOLEAN, SLICE("true")), run, truths.yes, results) |
           give_all(value_of(VALUE_BOOLEAN, SLICE("false")), run, truths.no, results);
}
