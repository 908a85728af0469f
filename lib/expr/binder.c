#include "expr/binder.h"

#include "expr/tree.h"
#include "value/time/write.h"

void expr_binder_init(struct expr_binder *binder, const struct time_format *time_format,
                      struct zone *zone, struct arena *arena)
{
    *binder = (struct expr_binder){.time_format = *time_format, .zone = zone, .arena = arena};
}

/* A time that raises a doubt, such as one that occurs twice, or that cannot be read for want of a
 * zone, is left unread. The warning or error then names the first record that meets it. */
void expr_bind_constant(const struct expr_binder *binder, struct typed_value *constant)
{
    if (!typed_is_own_text(constant) || constant->form != TYPED_UNREAD ||
        typed_read_number(constant) != NUMBER_NOT_ONE)
        return;
    struct doubts doubts = {0};
    struct expr_context context = {
        .time_format = binder->time_format, .zone = binder->zone, .arena = binder->arena};
    context.time_format.doubts = &doubts;
    int128 time;
    enum time_result result = typed_read_time(constant, &context, &context.time_caches[0], &time);
    if (!doubts.count && result == TIME_OK) {
        constant->form = TYPED_TIME_TEXT;
        constant->time = time;
    } else if (!doubts.count && result == TIME_UNREADABLE) {
        constant->form = TYPED_WORDS;
    }
    doubts_release(&doubts);
}

const struct expr *expr_bind(struct expr_binder *binder, struct slice text, struct error *error)
{
    return expr_parse_for(binder, text, &binder->fields, binder->arena, error);
}

const struct expr **expr_bind_all(struct expr_binder *binder, const char *option,
                                  struct text_list texts, struct error *error)
{
    const struct expr **exprs = arena_alloc(binder->arena, texts.count * sizeof(void *));
    for (size_t i = 0; i < texts.count; i++) {
        exprs[i] = expr_bind(binder, texts.items[i], error);
        if (!exprs[i]) {
            error_write_prefix(error, "%s: ", option);
            return NULL;
        }
    }
    return exprs;
}

/* An `and` or an `or` that starts with the operand that changes nothing, so it is never empty. */
static struct expr *begin_chain(struct expr_binder *binder, enum expr_kind kind)
{
    struct value neutral =
        value_of(VALUE_BOOLEAN, kind == EXPR_AND ? SLICE("true") : SLICE("false"));
    return expr_make(binder->arena, kind, expr_make_literal(binder->arena, neutral), NULL);
}

static void add_bound(struct expr_binder *binder, struct expr *chain, struct slice field,
                      int outcomes, int64_t time)
{
    if (time == TIME_MIN || time == TIME_MAX)
        return;
    struct arena *arena = binder->arena;
    struct time_text text = {0};
    struct value spelled = time_write(&(struct time_style){0}, time, &text);
    struct expr *bound =
        expr_make_literal(arena, value_of(VALUE_TEXT, arena_copy(arena, value_spelling(&spelled))));
    expr_bind_constant(binder, &bound->constant);
    struct expr *comparison =
        expr_make(arena, EXPR_COMPARE, expr_make_field(arena, &binder->fields, field), bound);
    comparison->outcomes = outcomes;
    expr_add_operand(arena, chain, comparison);
}

const struct expr *expr_bind_within(struct expr_binder *binder, struct slice field, int64_t first,
                                    int64_t end)
{
    struct expr *chain = begin_chain(binder, EXPR_AND);
    add_bound(binder, chain, field, WHEN_GREATER | WHEN_EQUAL, first);
    add_bound(binder, chain, field, WHEN_LESS, end);
    return chain;
}

const struct expr *expr_bind_any(struct expr_binder *binder, const struct expr *const *conditions,
                                 size_t count)
{
    struct expr *chain = begin_chain(binder, EXPR_OR);
    for (size_t i = 0; i < count; i++)
        expr_add_operand(binder->arena, chain, conditions[i]);
    return chain;
}
