#include "aggregate/call.h"

#include "aggregate/spec.h"
#include "expr/expr.h"
#include "expr/token.h"

static struct token token_after(struct token token, struct slice text, struct arena *arena)
{
    return token_read(slice_between(token.end, slice_end(text)), arena);
}

static bool token_is(struct token token, const char *word)
{
    return (token.kind == TOKEN_WORD || token.kind == TOKEN_SYMBOL) &&
           slice_equal_ignoring_case(token.text, slice_of(word));
}

const char *call_end_of_operand(struct slice text, struct arena *arena)
{
    size_t depth = 0;
    struct token token = token_read(text, arena);
    for (; token.kind != TOKEN_END; token = token_after(token, text, arena)) {
        bool closes = token_is(token, ")") || token_is(token, "]");
        if (!depth && (closes || token_is(token, ",")))
            break;
        depth += token_is(token, "(") || token_is(token, "[");
        depth -= closes;
    }
    return token.start;
}

static struct slice in_small_letters(struct slice word, struct arena *arena)
{
    char *small = arena_alloc(arena, word.size + 1);
    for (size_t i = 0; i < word.size; i++)
        small[i] = ascii_lower(word.data[i]);
    return (struct slice){small, word.size};
}

static int find_own(const char *const *own_functions, struct slice name)
{
    for (int i = 0; own_functions && own_functions[i]; i++)
        if (slice_equal(name, slice_of(own_functions[i])))
            return i;
    return -1;
}

const char *call_find(struct slice text, const char *const *own_functions, struct arena *arena)
{
    struct token token = token_read(text, arena);
    while (token.kind != TOKEN_END) {
        struct token next = token_after(token, text, arena);
        if (token.kind == TOKEN_WORD && token_is(next, "(")) {
            struct slice name = in_small_letters(token.text, arena);
            if (find_own(own_functions, name) >= 0 || spec_function_named(name))
                return token.start;
        }
        token = next;
    }
    return NULL;
}

static bool refuse_at(const char *complaint, struct slice rest, struct error *error)
{
    rest = slice_trim(rest);
    return error_usage(error, "%s at %s", complaint,
                       rest.size ? phrase_quoted(rest).text : "the end");
}

/* `rest` starts after the opening parenthesis, and is left after the closing one. */
static bool read_operands(struct slice *rest, struct text_list *operands, struct arena *arena,
                          struct error *error)
{
    for (;;) {
        const char *end = call_end_of_operand(*rest, arena);
        if (end == slice_end(*rest) || *end == ']')
            return refuse_at("a parenthesis or a quote is not closed", *rest, error);
        arena_append(arena, operands, slice_trim(slice_between(rest->data, end)));
        *rest = slice_between(end + 1, slice_end(*rest));
        if (*end == ')')
            return true;
    }
}

/* Takes `filter (where CONDITION)` off `rest`, if that comes next. */
static bool read_filter(struct slice *rest, struct call *call, struct arena *arena,
                        struct error *error)
{
    struct token word = token_read(*rest, arena);
    if (!token_is(word, "filter"))
        return true;
    struct slice clause = *rest;
    struct token opening = token_after(word, clause, arena);
    struct token where = token_after(opening, clause, arena);
    if (!token_is(opening, "("))
        return refuse_at("expected filter (where CONDITION)", clause, error);
    /* As in DuckDB, the word `where` may be left out. */
    *rest = slice_between(token_is(where, "where") ? where.end : opening.end, slice_end(clause));
    struct text_list conditions = {0};
    if (!read_operands(rest, &conditions, arena, error))
        return false;
    if (conditions.count != 1 || !conditions.items[0].size)
        return refuse_at("expected filter (where CONDITION)", clause, error);
    call->filter = conditions.items[0];
    return true;
}

/* A field may be called distinct, so the word is SQL's only where it cannot be that. */
static void take_distinct(struct call *call, struct arena *arena)
{
    struct slice *first = &call->arguments.items[0];
    struct token word = token_read(*first, arena);
    struct error ignored;
    if (!token_is(word, "distinct") || expr_parse(*first, &(struct text_list){0}, arena, &ignored))
        return;
    call->is_distinct = true;
    *first = slice_trim(slice_between(word.end, slice_end(*first)));
}

/* An argument or a filter. NULL on failure. */
static const struct expr *parse_inner(struct slice text, const char *const *own_functions,
                                      struct text_list *fields, struct arena *arena,
                                      struct error *error)
{
    const char *inner = call_find(text, own_functions, arena);
    if (!inner)
        return expr_parse(text, fields, arena, error);
    error_write(error, ERROR_USAGE,
                "one call cannot be inside another, as at %s; pipe this run into a second",
                phrase_quoted(slice_between(inner, slice_end(text))).text);
    return NULL;
}

bool call_read(struct slice text, const char *const *own_functions, struct call *call,
               struct arena *arena, struct error *error)
{
    struct token name = token_read(text, arena);
    struct slice rest = slice_between(token_after(name, text, arena).end, slice_end(text));
    *call = (struct call){.name = in_small_letters(name.text, arena)};
    call->own_function = find_own(own_functions, call->name);
    if (!read_operands(&rest, &call->arguments, arena, error) ||
        !read_filter(&rest, call, arena, error))
        return false;
    call->text = slice_between(name.start, rest.data);

    struct slice first = call->arguments.items[0];
    bool is_star = slice_equal(first, SLICE("*")) && slice_equal(call->name, SLICE("count"));
    if (call->arguments.count == 1 && (!first.size || is_star))
        call->arguments.count = 0;
    else
        take_distinct(call, arena);
    if (call->is_distinct && !slice_equal(call->name, SLICE("count")))
        return refuse_at("only count takes distinct", call->text, error);

    for (size_t i = 0; i < call->arguments.count; i++) {
        const struct expr *argument = parse_inner(call->arguments.items[i], own_functions,
                                                  &call->argument_fields, arena, error);
        if (!argument)
            return error_prefix(error, "%.*s: ", SLICE_ARGS(call->name));
        call->has_time_argument |= expr_computes_time(argument);
    }
    if (call->filter.size &&
        !parse_inner(call->filter, own_functions, &call->filter_fields, arena, error))
        return error_prefix(error, "filter: ");
    return true;
}

static bool check_argument_count(const struct call *call, const struct aggregate_function *function,
                                 struct error *error)
{
    size_t count = call->arguments.count;
    const char *example = "(amount)";
    bool fits = count == 1 || (!count && function->type == &count_state);
    if (function->takes == TAKES_FRACTION || function->takes == TAKES_ORDER) {
        example = function->takes == TAKES_FRACTION ? "(amount, 0.9)" : "(page, amount)";
        fits = count == 2;
    }
    if (fits)
        return true;
    return error_usage(error, "%s has the wrong number of arguments; write it as in %.*s%s",
                       phrase_quoted(call->text).text, SLICE_ARGS(call->name), example);
}

/* A fraction from 0 to 1, as the percent of pNN. */
static bool read_fraction(struct slice text, struct number *percent, struct error *error)
{
    struct value digits = value_of(VALUE_TEXT, text);
    bool read = number_parse(&digits, percent) == NUMBER_OK && !percent->wide &&
                percent->scale >= 0 && percent->scale <= 11;
    if (!read || percent->coefficient < 0 ||
        percent->coefficient > number_powers_of_ten[percent->scale])
        return error_usage(error, "%s is not a fraction from 0 to 1, such as 0.95",
                           phrase_quoted(text).text);
    for (; percent->scale < 2; percent->scale++)
        percent->coefficient *= 10;
    percent->scale -= 2;
    return true;
}

/* `(operand) rest` */
static struct slice followed_by(struct slice operand, const char *rest, struct arena *arena)
{
    struct buffer text = {0};
    buffer_printf(&text, "(%.*s) %s", SLICE_ARGS(operand), rest);
    struct slice expression = arena_copy(arena, buffer_slice(&text));
    buffer_release(&text);
    return expression;
}

/* The expression that is `value` where the condition holds, if there is one, and null elsewhere. */
static struct slice only_where(struct slice condition, struct slice value, struct arena *arena)
{
    if (!condition.size)
        return value;
    struct buffer text = {0};
    buffer_printf(&text, "case when (%.*s) then (%.*s) end", SLICE_ARGS(condition),
                  SLICE_ARGS(value));
    struct slice expression = arena_copy(arena, buffer_slice(&text));
    buffer_release(&text);
    return expression;
}

/* States skip a null cell, so that is what a record gets that the call is to leave out. */
static struct computed_argument compute_argument(const struct call *call,
                                                 const struct aggregate_function *function,
                                                 struct arena *arena)
{
    struct slice value = call->arguments.count ? call->arguments.items[0] : SLICE("1");
    struct computed_argument computed = {.expression = value};
    if (function->takes == TAKES_TRUTH)
        computed.expression = followed_by(value, "and true", arena);
    if (function->takes == TAKES_ORDER) {
        struct slice has_value = followed_by(value, "is not null", arena);
        computed.expression = only_where(has_value, call->arguments.items[1], arena);
        computed.carried = only_where(call->filter, value, arena);
    }
    computed.expression = only_where(call->filter, computed.expression, arena);
    return computed;
}

/* The name of the field that `text` consists of, or an empty one. */
static struct slice sole_field(struct slice text, struct arena *arena)
{
    struct error ignored;
    return expr_field_name(expr_parse(text, &(struct text_list){0}, arena, &ignored));
}

bool call_make_aggregate(const struct call *call, struct aggregate *aggregate, struct arena *arena,
                         struct error *error)
{
    *aggregate = (struct aggregate){
        .name = call->text, .function_name = call->is_distinct ? SLICE("distinct") : call->name};
    if (!spec_find_function(aggregate, error))
        return false;
    const struct aggregate_function *function = aggregate->function;
    if (!check_argument_count(call, function, error))
        return false;
    if (function->takes == TAKES_FRACTION &&
        !read_fraction(call->arguments.items[1], &aggregate->percent, error))
        return false;
    if (!call->arguments.count && !call->filter.size) {
        aggregate->field = SLICE("");
        return true;
    }

    struct slice argument = SLICE("*");
    if (call->arguments.count)
        argument = call->arguments.items[function->takes == TAKES_ORDER ? 1 : 0];
    struct slice field = call->arguments.count ? sole_field(argument, arena) : SLICE("");
    bool reads_as_is = function->takes == TAKES_VALUE || function->takes == TAKES_FRACTION;
    aggregate->field = field.size ? field : argument;
    if (!field.size || call->filter.size || !reads_as_is)
        aggregate->computed = compute_argument(call, function, arena);
    return true;
}
