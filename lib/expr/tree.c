/* Making the nodes of an expression, and walking them. */
#include "expr/tree.h"

/* The room for operands doubles whenever their count reaches a power of two. */
void expr_add_operand(struct arena *arena, struct expr *node, const struct expr *operand)
{
    if ((node->count & (node->count - 1)) == 0) {
        const struct expr **operands = arena_alloc(arena, MAX(node->count * 2, 1) * sizeof(void *));
        for (size_t i = 0; i < node->count; i++)
            operands[i] = node->operands[i];
        node->operands = operands;
    }
    node->operands[node->count++] = operand;
    node->depth = MAX(node->depth, operand->depth + 1);
}

struct expr *expr_make(struct arena *arena, enum expr_kind kind, const struct expr *first,
                       const struct expr *second)
{
    struct expr *node = arena_zeroed(arena, sizeof *node);
    node->kind = kind;
    node->suspicion = arena_zeroed(arena, sizeof *node->suspicion);
    if (first)
        expr_add_operand(arena, node, first);
    if (second)
        expr_add_operand(arena, node, second);
    return node;
}

/* A constant is spelled and read once, so that no record need do either. */
static void make_constant(struct expr *node, struct typed_value typed, struct expr_context *context)
{
    typed_value(&typed, context);
    if (typed.value.type == VALUE_BOOLEAN)
        typed_set_truth(&typed, value_truth(&typed.value));
    else if (typed.form == TYPED_UNREAD)
        typed_read_number(&typed);
    node->is_constant = true;
    node->constant = typed;
}

struct expr *expr_make_literal(struct arena *arena, struct value value)
{
    struct expr *node = expr_make(arena, EXPR_LITERAL, NULL, NULL);
    struct typed_value typed = {0};
    typed_set_value(&typed, value);
    make_constant(node, typed, &(struct expr_context){.arena = arena});
    return node;
}

struct expr *expr_make_interval(struct arena *arena, struct interval interval)
{
    struct expr *node = expr_make(arena, EXPR_LITERAL, NULL, NULL);
    struct expr_context context = {.arena = arena};
    struct typed_value typed = {0};
    typed_set_interval(&typed, interval, &context);
    make_constant(node, typed, &context);
    buffer_release(&context.scratch);
    return node;
}

struct expr *expr_make_field(struct arena *arena, struct text_list *fields, struct slice name)
{
    if (text_list_find(*fields, name) < 0)
        arena_append(arena, fields, name);
    struct expr *node = expr_make(arena, EXPR_FIELD, NULL, NULL);
    node->name = name;
    node->field = (size_t)text_list_find(*fields, name);
    return node;
}

/* Arithmetic reads a zone and a format only if it is given text, or adds an interval to a number.
 */
static bool is_plain_arithmetic(const struct expr *call)
{
    if (!expr_is_call(call, "+") && !expr_is_call(call, "-"))
        return false;
    enum typed_form left = call->operands[0]->constant.form;
    return left == call->operands[1]->constant.form &&
           (left == TYPED_NUMBER || left == TYPED_INTERVAL);
}

/* The node keeps its operands, so that SQL shows it as it was written. */
void expr_fold(struct arena *arena, struct expr *call)
{
    for (size_t i = 0; i < call->count; i++)
        if (!call->operands[i]->is_constant)
            return;
    if (!call->function->is_pure && !is_plain_arithmetic(call))
        return;
    struct expr_context context = {.arena = arena};
    struct error ignored;
    struct typed_value result = {0};
    if (expr_compute(call, &context, &result, &ignored))
        make_constant(call, result, &context);
    buffer_release(&context.scratch);
}

bool expr_constant_text(const struct expr *call, size_t operand, struct slice *text)
{
    if (operand >= call->count || !call->operands[operand]->is_constant)
        return false;
    const struct value *value = &call->operands[operand]->constant.value;
    *text = value_spelling(value);
    /* An element of a constant array may have escapes. */
    return !value_is_null(value) && !(value->flags & VALUE_ESCAPED);
}

bool expr_is_call(const struct expr *expr, const char *name)
{
    return expr->kind == EXPR_CALL && strcmp(expr->function->name, name) == 0;
}

bool expr_is_cast(const struct expr *expr)
{
    return expr_is_call(expr, "cast") || expr_is_call(expr, "try_cast");
}

bool expr_has_call(const struct expr *expr, const char *name)
{
    for (size_t i = 0; i < expr->count; i++)
        if (expr_has_call(expr->operands[i], name))
            return true;
    return expr_is_call(expr, name);
}

bool expr_reads_clock(const struct expr *expr)
{
    return expr_has_call(expr, "now");
}

bool expr_computes_time(const struct expr *expr)
{
    for (size_t i = 0; i < expr->count; i++)
        if (expr_computes_time(expr->operands[i]))
            return true;
    return expr_type_of(expr, (struct text_list){0}) == GIVES_TIME ||
           expr_is_call(expr, "epoch_ms");
}

struct slice expr_field_name(const struct expr *expr)
{
    return expr->name;
}

void expr_split(const struct expr *expr, void (*visit)(void *context, const struct expr *part),
                void *context)
{
    if (expr->kind != EXPR_AND) {
        visit(context, expr);
        return;
    }
    for (size_t i = 0; i < expr->count; i++)
        expr_split(expr->operands[i], visit, context);
}

void expr_mark_fields(const struct expr *expr, bool *used)
{
    if (expr->kind == EXPR_FIELD)
        used[expr->field] = true;
    for (size_t i = 0; i < expr->count; i++)
        expr_mark_fields(expr->operands[i], used);
}
