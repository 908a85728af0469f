/* Recursive descent, loosest binding first: or, and, not, comparisons, ||, + -, * / %, signs. */
#include "expr/token.h"
#include "expr/tree.h"

#include "base/utf8.h"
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

static void advance(struct parser *parser)
{
    parser->token = token_read(slice_between(parser->token.end, parser->end), parser->arena);
}

static void fail(struct parser *parser, const char *complaint)
{
    struct slice rest = slice_between(parser->token.start, parser->end);
    if (!parser->failed)
        error_write(parser->error, ERROR_USAGE, "%s at %s", complaint,
                    rest.size ? phrase_quoted(rest).text : "the end");
    parser->failed = true;
    parser->token = (struct token){TOKEN_END, {parser->end, 0}, parser->end, parser->end};
}

static bool accept(struct parser *parser, const char *word)
{
    bool found = (parser->token.kind == TOKEN_WORD || parser->token.kind == TOKEN_SYMBOL) &&
                 slice_equal_ignoring_case(parser->token.text, slice_of(word));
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

static struct expr *finish_call(struct parser *parser, struct expr *node)
{
    expr_fold(parser->arena, node);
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

static void fail_on_unknown_function(struct parser *parser)
{
    struct buffer complaint = {0};
    buffer_add(&complaint, SLICE("expected one of "));
    expr_list_functions(&complaint);
    fail(parser, buffer_text(&complaint));
    buffer_release(&complaint);
}

static struct expr *parse_call(struct parser *parser, struct token name)
{
    const struct expr_function *function = expr_function_named(name.text);
    struct expr *node = make(parser, EXPR_CALL, NULL, NULL);
    node->function = function;
    parse_list(parser, node);
    if (function && node->count >= function->fewest && node->count <= function->most)
        return finish_call(parser, node);
    parser->token = name;
    if (function)
        fail(parser, "wrong number of arguments");
    else
        fail_on_unknown_function(parser);
    return node;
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
    if (token.kind == TOKEN_WORD && accept(parser, "("))
        return parse_call(parser, token);
    return expr_make_field(parser->arena, parser->fields, token.text);
}

static struct expr *parse_signed(struct parser *parser)
{
    bool negative = false;
    while (accept(parser, "-"))
        negative = !negative;
    struct expr *node = parse_primary(parser);
    if (!negative)
        return node;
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

/* in, like or between, which `not` may precede. NULL if none of them follows. */
static struct expr *parse_membership(struct parser *parser, struct expr *left)
{
    if (accept(parser, "like"))
        return operation(parser, "like", left, parse_arithmetic(parser, 0));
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
