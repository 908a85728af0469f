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

static void make_constant(struct expr *node, struct value value)
{
    node->is_constant = true;
    if (value.type == VALUE_BOOLEAN) {
        typed_set_truth(&node->constant, value_truth(&value));
        return;
    }
    typed_set_value(&node->constant, value);
    typed_read_number(&node->constant);
}

struct expr *expr_make_literal(struct arena *arena, struct value value)
{
    struct expr *node = expr_make(arena, EXPR_LITERAL, NULL, NULL);
    make_constant(node, value);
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

/* The node keeps its operands, so that SQL shows it as it was written. */
void expr_fold(struct arena *arena, struct expr *call)
{
    if (!call->function->is_pure)
        return;
    for (size_t i = 0; i < call->count; i++)
        if (!call->operands[i]->is_constant)
            return;
    struct expr_context context = {.arena = arena};
    struct error ignored;
    struct value result;
    if (expr_evaluate(call, &context, &result, &ignored))
        make_constant(call, result);
    buffer_release(&context.scratch);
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
