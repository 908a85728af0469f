/* Recursive descent, loosest binding first: or, and, not, comparisons, ||, + -, * / %, signs, and
 * what follows a value: [0], .name and ::type. Beyond SQL's operators no word is reserved:
 * `interval` or `date` is a field unless what follows it could not follow a field. */
#include "expr/token.h"
#include "expr/tree.h"

#include "base/text/utf8.h"
#include "expr/functions/casts.h"
#include "value/exact.h"

enum {
    MOST_DEPTH = 500
};

/* After the first error every rule returns a placeholder, so that none needs to check. */
struct parser {
    struct token token;
    const char *end;
    const struct expr_binder *binder; /* Or NULL. */
    struct text_list *fields;
    struct arena *arena;
    struct error *error;
    bool failed;
    int nesting;
};

static struct token token_after(const struct parser *parser, struct token token)
{
    return token_read(slice_between(token.end, parser->end), parser->arena);
}

static void advance(struct parser *parser)
{
    parser->token = token_after(parser, parser->token);
}

/* Only the first failure is reported. */
static void fail_with(struct parser *parser, const struct error *reason)
{
    if (!parser->failed)
        error_write(parser->error, ERROR_USAGE, "%s", reason->message);
    parser->failed = true;
    parser->token = (struct token){TOKEN_END, {parser->end, 0}, parser->end, parser->end};
}

/* It keeps its error off the stack of the recursive rules. */
NEVER_INLINE void fail(struct parser *parser, const char *complaint)
{
    struct slice rest = slice_between(parser->token.start, parser->end);
    struct error reason;
    error_write(&reason, ERROR_USAGE, "%s at %s", complaint,
                rest.size ? phrase_quoted(rest).text : "the end");
    fail_with(parser, &reason);
}

static bool token_is(struct token token, const char *word)
{
    return (token.kind == TOKEN_WORD || token.kind == TOKEN_SYMBOL) &&
           slice_equal_ignoring_case(token.text, slice_of(word));
}

static bool accept(struct parser *parser, const char *word)
{
    bool found = token_is(parser->token, word);
    if (found)
        advance(parser);
    return found;
}

static void expect(struct parser *parser, const char *word, const char *complaint)
{
    if (!accept(parser, word))
        fail(parser, complaint);
}

static void check_depth(struct parser *parser, const struct expr *node)
{
    if (node->depth > MOST_DEPTH)
        fail(parser, "the expression is too deep");
}

static void add_operand(struct parser *parser, struct expr *node, const struct expr *operand)
{
    expr_add_operand(parser->arena, node, operand);
    check_depth(parser, node);
}

static struct expr *make(struct parser *parser, enum expr_kind kind, const struct expr *first,
                         const struct expr *second)
{
    struct expr *node = expr_make(parser->arena, kind, first, second);
    check_depth(parser, node);
    return node;
}

static struct expr *bind_if_constant(struct parser *parser, struct expr *node)
{
    if (parser->binder && node->is_constant)
        expr_bind_constant(parser->binder, &node->constant);
    return node;
}

static struct expr *literal(struct parser *parser, struct value value)
{
    return bind_if_constant(parser, expr_make_literal(parser->arena, value));
}

NEVER_INLINE struct expr *finish_call(struct parser *parser, struct expr *node)
{
    struct error reason;
    if (parser->failed)
        return node;
    if (node->function->prepare && !node->function->prepare(node, parser->arena, &reason)) {
        error_write_prefix(&reason, "%s: ", node->function->name);
        fail_with(parser, &reason);
        return node;
    }
    expr_fold(parser->arena, node);
    /* Under a pattern of times, a difference has to be looked at: see times_doubt_difference. */
    if (!expr_is_call(node, "-") || !parser->binder || !parser->binder->time_format.pattern)
        expr_mark_quick(node);
    return bind_if_constant(parser, node);
}

static struct expr *operation(struct parser *parser, const char *name, const struct expr *left,
                              const struct expr *right)
{
    struct expr *node = make(parser, EXPR_CALL, left, right);
    node->function = expr_function_named(slice_of(name));
    return finish_call(parser, node);
}

static struct expr *comparison(struct parser *parser, int outcomes, const struct expr *left,
                               const struct expr *right)
{
    struct expr *node = make(parser, EXPR_COMPARE, left, right);
    node->outcomes = outcomes;
    expr_mark_quick(node);
    return node;
}

static struct expr *parse_or(struct parser *parser);

static void parse_list(struct parser *parser, struct expr *node)
{
    do
        add_operand(parser, node, parse_or(parser));
    while (accept(parser, ","));
    expect(parser, ")", "expected ',' or ')'");
}

/* A precision or a scale. */
static int32_t parse_digit_count(struct parser *parser, int32_t least, int32_t most)
{
    struct value value = value_of(VALUE_NUMBER, parser->token.text);
    struct number count;
    if (parser->token.kind != TOKEN_NUMBER || number_parse(&value, &count) != NUMBER_OK ||
        count.wide || count.scale || count.coefficient < least || count.coefficient > most) {
        fail(parser, "expected a precision of 1 to 38, and a scale that is no greater,");
        return least;
    }
    advance(parser);
    return (int32_t)count.coefficient;
}

static struct cast_type parse_type(struct parser *parser)
{
    struct cast_type type = {0};
    if (parser->token.kind != TOKEN_WORD || !cast_type_named(parser->token.text, &type))
        fail(parser, "expected bigint, decimal(P,S), double, varchar, boolean, date or timestamp");
    advance(parser);
    if (type.kind == CAST_DOUBLE)
        accept(parser, "precision");
    if (type.kind == CAST_DECIMAL && accept(parser, "(")) {
        type.precision = parse_digit_count(parser, 1, CAST_MOST_PRECISION);
        type.scale = accept(parser, ",") ? parse_digit_count(parser, 0, type.precision) : 0;
        expect(parser, ")", "expected ')'");
    }
    return type;
}

/* `name` is cast or try_cast. */
static struct expr *make_cast(struct parser *parser, struct slice name, const struct expr *operand,
                              struct cast_type type)
{
    struct expr *node = make(parser, EXPR_CALL, operand, NULL);
    struct cast_type *kept = arena_alloc(parser->arena, sizeof *kept);
    *kept = type;
    node->function = expr_function_named(name);
    node->prepared = kept;
    return finish_call(parser, node);
}

static struct expr *parse_cast(struct parser *parser, struct token name)
{
    struct expr *operand = parse_or(parser);
    expect(parser, "as", "expected 'as' and a type");
    struct cast_type type = parse_type(parser);
    expect(parser, ")", "expected ')'");
    return make_cast(parser, name.text, operand, type);
}

NEVER_INLINE void fail_on_unknown_function(struct parser *parser, struct slice name)
{
    struct nearest nearest = {.wanted = name};
    struct error reason;
    expr_offer_functions(&nearest);
    error_write(&reason, ERROR_USAGE, "no function is called %s%s (etide-expressions(7) has all)",
                phrase_quoted(name).text, nearest_advice(&nearest).text);
    fail_with(parser, &reason);
}

static struct expr *parse_call(struct parser *parser, struct token name)
{
    if (token_is(name, "cast") || token_is(name, "try_cast"))
        return parse_cast(parser, name);
    const struct expr_function *function = expr_function_named(name.text);
    if (!function) {
        fail_on_unknown_function(parser, name.text);
        return literal(parser, value_null());
    }
    struct expr *node = make(parser, EXPR_CALL, NULL, NULL);
    node->function = function;
    if (function->fewest > 0 || !accept(parser, ")"))
        parse_list(parser, node);
    if (node->count < function->fewest || node->count > function->most) {
        parser->token = name;
        fail(parser, "wrong number of arguments");
    }
    return finish_call(parser, node);
}

static struct expr *parse_case(struct parser *parser)
{
    struct expr *node = make(parser, EXPR_CASE, NULL, NULL);
    expect(parser, "when", "expected 'when'");
    do {
        add_operand(parser, node, parse_or(parser));
        expect(parser, "then", "expected 'then'");
        add_operand(parser, node, parse_or(parser));
    } while (accept(parser, "when"));
    add_operand(parser, node,
                accept(parser, "else") ? parse_or(parser) : literal(parser, value_null()));
    expect(parser, "end", "expected 'end'");
    return node;
}

static struct expr *parse_number(struct parser *parser)
{
    struct value value = value_of(VALUE_NUMBER, parser->token.text);
    struct number number;
    if (number_parse(&value, &number) != NUMBER_OK) {
        fail(parser, "expected a number; put text in single quotes");
    } else if (number_json_length(parser->token.text) != value.size) { /* Such as .5 */
        struct exact exact = exact_of_number(&number, &value);
        struct buffer spelled = {0};
        exact_write(&spelled, &exact);
        value = value_of(VALUE_NUMBER, arena_copy(parser->arena, buffer_slice(&spelled)));
        buffer_release(&spelled);
        exact_release(&exact);
    }
    advance(parser);
    return literal(parser, value);
}

static const struct time_unit *unit_named_by(struct token token)
{
    return token.kind == TOKEN_WORD ? time_unit_find(token.text) : NULL;
}

/* Whether the word `interval`, which has just been read, starts one. Else it is a field, as in
 * `interval - 2`. */
static bool starts_interval(const struct parser *parser)
{
    struct token next = parser->token;
    if (!token_is(next, "-"))
        return next.kind == TOKEN_TEXT || next.kind == TOKEN_NUMBER || token_is(next, "(");
    next = token_after(parser, next);
    return next.kind == TOKEN_NUMBER && unit_named_by(token_after(parser, next));
}

NEVER_INLINE struct expr *parse_interval_text(struct parser *parser)
{
    struct interval interval = {0};
    struct error reason;
    if (!interval_parse(parser->token.text, &interval, &reason))
        fail_with(parser, &reason);
    advance(parser);
    return expr_make_interval(parser->arena, interval);
}

static struct expr *parse_signed(struct parser *parser);
static struct expr *parse_primary(struct parser *parser);

/* interval '90s'; or interval 2 day, interval '2' day or interval (n) day, which are products. */
static struct expr *parse_interval(struct parser *parser)
{
    if (parser->token.kind == TOKEN_TEXT && !unit_named_by(token_after(parser, parser->token)))
        return parse_interval_text(parser);
    if (parser->token.kind == TOKEN_TEXT)
        parser->token.kind = TOKEN_NUMBER;
    struct expr *amount = parse_signed(parser);
    const struct time_unit *unit = unit_named_by(parser->token);
    if (!unit) {
        fail(parser, "expected a unit, as in interval 2 day,");
        return amount;
    }
    advance(parser);
    return operation(parser, "*", amount, expr_make_interval(parser->arena, unit->size));
}

/* What starts with a word, which has been read. */
static struct expr *parse_word(struct parser *parser, struct token word)
{
    struct cast_type type;
    if (token_is(word, "interval") && starts_interval(parser))
        return parse_interval(parser);
    if (accept(parser, "("))
        return parse_call(parser, word);
    /* As in date '2026-03-02'. */
    if (parser->token.kind == TOKEN_TEXT && cast_type_named(word.text, &type) &&
        (type.kind == CAST_DATE || type.kind == CAST_TIMESTAMP))
        return make_cast(parser, SLICE("cast"), parse_primary(parser), type);
    return expr_make_field(parser->arena, parser->fields, word.text);
}

static struct expr *parse_primary(struct parser *parser)
{
    struct token token = parser->token;
    if (token.kind == TOKEN_NUMBER)
        return parse_number(parser);
    if (accept(parser, "null"))
        return literal(parser, value_null());
    if (accept(parser, "true"))
        return literal(parser, value_of(VALUE_BOOLEAN, SLICE("true")));
    if (accept(parser, "false"))
        return literal(parser, value_of(VALUE_BOOLEAN, SLICE("false")));
    if (accept(parser, "case"))
        return parse_case(parser);
    if (accept(parser, "(")) {
        struct expr *inner = parse_or(parser);
        expect(parser, ")", "expected ')'");
        return inner;
    }
    if (token.kind != TOKEN_WORD && token.kind != TOKEN_QUOTED_NAME && token.kind != TOKEN_TEXT) {
        fail(parser, token.kind == TOKEN_UNCLOSED ? "a quote is not closed" : "expected a value");
        return literal(parser, value_null());
    }
    advance(parser);
    if (token.kind == TOKEN_TEXT)
        return literal(parser, value_of(VALUE_TEXT, token.text));
    if (token.kind == TOKEN_WORD)
        return parse_word(parser, token);
    return expr_make_field(parser->arena, parser->fields, token.text);
}

/* The name after a dot. A word may have more dots of its own. */
static struct expr *parse_member(struct parser *parser, const struct expr *object)
{
    struct token name = parser->token;
    if (name.kind != TOKEN_WORD && name.kind != TOKEN_QUOTED_NAME)
        fail(parser, "expected the name of a field");
    /* The last dot of `of."x y"` belongs to the next name. */
    if (!parser->failed && name.kind == TOKEN_WORD && slice_ends_with(name.text, SLICE("."))) {
        name.text.size--;
        parser->token.end = slice_end(name.text);
    }
    advance(parser);
    return operation(parser, ".", object, literal(parser, value_of(VALUE_TEXT, name.text)));
}

static struct expr *parse_suffixed(struct parser *parser)
{
    struct expr *node = parse_primary(parser);
    for (;;) {
        if (accept(parser, "::")) {
            node = make_cast(parser, SLICE("cast"), node, parse_type(parser));
        } else if (accept(parser, "[")) {
            node = operation(parser, "[]", node, parse_or(parser));
            expect(parser, "]", "expected ']'");
        } else if (node->kind == EXPR_CALL && accept(parser, ".")) {
            node = parse_member(parser, node);
        } else {
            return node;
        }
    }
}

static struct expr *parse_signed(struct parser *parser)
{
    bool negative = false;
    while (accept(parser, "-"))
        negative = !negative;
    struct expr *node = parse_suffixed(parser);
    if (!negative || parser->failed)
        return node;
    if (expr_type_of(node, (struct text_list){0}) == GIVES_INTERVAL)
        return operation(parser, "*", literal(parser, value_of(VALUE_NUMBER, SLICE("-1"))), node);
    return operation(parser, "-", literal(parser, value_of(VALUE_NUMBER, SLICE("0"))), node);
}

static struct expr *parse_arithmetic(struct parser *parser, size_t level)
{
    static const char *const levels[][3] = {{"||"}, {"+", "-"}, {"*", "/", "%"}};
    if (level == COUNT_OF(levels))
        return parse_signed(parser);
    struct expr *left = parse_arithmetic(parser, level + 1);
    for (size_t i = 0; i < 3 && levels[level][i];) {
        const char *symbol = levels[level][i++];
        if (!accept(parser, symbol))
            continue;
        left = operation(parser, symbol, left, parse_arithmetic(parser, level + 1));
        i = 0;
    }
    return left;
}

/* in, like, ilike or between, which `not` may precede. NULL if none of them follows. */
static struct expr *parse_membership(struct parser *parser, struct expr *left)
{
    if (accept(parser, "like"))
        return operation(parser, "like", left, parse_arithmetic(parser, 0));
    if (accept(parser, "ilike"))
        return operation(parser, "ilike", left, parse_arithmetic(parser, 0));
    if (accept(parser, "between")) {
        struct expr *above =
            comparison(parser, WHEN_GREATER | WHEN_EQUAL, left, parse_arithmetic(parser, 0));
        expect(parser, "and", "expected 'and'");
        return make(parser, EXPR_AND, above,
                    comparison(parser, WHEN_LESS | WHEN_EQUAL, left, parse_arithmetic(parser, 0)));
    }
    if (!accept(parser, "in"))
        return NULL;
    struct expr *node = make(parser, EXPR_IN, left, NULL);
    node->outcomes = WHEN_EQUAL;
    expect(parser, "(", "expected '('");
    parse_list(parser, node);
    return node;
}

static struct expr *parse_comparison(struct parser *parser)
{
    static const struct {
        const char *symbol;
        int outcomes;
    } comparisons[] = {
        {"=", WHEN_EQUAL},
        {"==", WHEN_EQUAL},
        {"<>", WHEN_LESS | WHEN_GREATER},
        {"!=", WHEN_LESS | WHEN_GREATER},
        {"<", WHEN_LESS},
        {"<=", WHEN_LESS | WHEN_EQUAL},
        {">", WHEN_GREATER},
        {">=", WHEN_GREATER | WHEN_EQUAL},
    };
    struct expr *left = parse_arithmetic(parser, 0);
    for (size_t i = 0; i < COUNT_OF(comparisons); i++)
        if (accept(parser, comparisons[i].symbol))
            return comparison(parser, comparisons[i].outcomes, left, parse_arithmetic(parser, 0));
    bool is = accept(parser, "is");
    bool negated = accept(parser, "not");
    if (is)
        expect(parser, "null", "expected 'null'");
    struct expr *test =
        is ? make(parser, EXPR_IS_NULL, left, NULL) : parse_membership(parser, left);
    if (test)
        return negated ? make(parser, EXPR_NOT, test, NULL) : test;
    if (negated)
        fail(parser, "expected 'in', 'like' or 'between'");
    return left;
}

static struct expr *parse_not(struct parser *parser)
{
    size_t negations = 0;
    while (accept(parser, "not"))
        negations++;
    struct expr *node = parse_comparison(parser);
    while (negations--)
        node = make(parser, EXPR_NOT, node, NULL);
    return node;
}

static struct expr *parse_chain(struct parser *parser, enum expr_kind kind, const char *word,
                                struct expr *(*parse_link)(struct parser *))
{
    struct expr *first = parse_link(parser), *chain = NULL;
    while (accept(parser, word)) {
        if (!chain)
            chain = make(parser, kind, first, NULL);
        add_operand(parser, chain, parse_link(parser));
    }
    return chain ? chain : first;
}

static struct expr *parse_and(struct parser *parser)
{
    return parse_chain(parser, EXPR_AND, "and", parse_not);
}

static struct expr *parse_or(struct parser *parser)
{
    if (++parser->nesting > MOST_DEPTH)
        fail(parser, "the expression is too deep");
    struct expr *node = parse_chain(parser, EXPR_OR, "or", parse_and);
    parser->nesting--;
    return node;
}

static void mark_required(void *context, const struct expr *part)
{
    (void)context;
    ((struct expr *)part)->is_required = true;
}

const struct expr *expr_parse_for(const struct expr_binder *binder, struct slice text,
                                  struct text_list *fields, struct arena *arena,
                                  struct error *error)
{
    text = arena_copy(arena, text);
    struct parser parser = {.token = token_read(text, arena),
                            .end = slice_end(text),
                            .binder = binder,
                            .fields = fields,
                            .arena = arena,
                            .error = error};
    if (!utf8_valid(text))
        fail(&parser, "expected UTF-8");
    const struct expr *expr = parse_or(&parser);
    if (parser.token.kind != TOKEN_END)
        fail(&parser, "expected an operator");
    if (parser.failed)
        return NULL;
    expr_split(expr, mark_required, NULL);
    return expr;
}

const struct expr *expr_parse(struct slice text, struct text_list *fields, struct arena *arena,
                              struct error *error)
{
    return expr_parse_for(NULL, text, fields, arena, error);
}
