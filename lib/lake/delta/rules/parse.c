/* Reads a part of Spark's SQL by recursive descent. An obstacle ends the text, and so the descent.
 */
#include "lake/delta/rules/translate.h"

#include "base/text/search.h"

enum {
    MOST_DEPTH = 50,
    MOST_TERMS = 1000
};

/* The next byte that is not a blank, or 0 at the end. */
static char peek(struct translation *self)
{
    while (self->rest.size && *self->rest.data && strchr(" \t\r\n", *self->rest.data))
        self->rest = slice_from(self->rest, 1);
    return self->rest.size ? *self->rest.data : '\0';
}

static struct slice take_bytes(struct translation *self, size_t size)
{
    struct slice taken = {self->rest.data, size};
    self->rest = slice_from(self->rest, size);
    return taken;
}

static struct slice next_word(struct translation *self)
{
    peek(self);
    struct slice word = {self->rest.data, 0};
    while (word.size < self->rest.size && is_word_character(word.data[word.size]))
        word.size++;
    return word;
}

static bool take_keyword(struct translation *self, const char *keyword)
{
    if (!slice_equal_ignoring_case(next_word(self), slice_of(keyword)))
        return false;
    take_bytes(self, strlen(keyword));
    return true;
}

/* Two hyphens start a comment, and so are never taken. */
static bool take_sign(struct translation *self, const char *sign)
{
    peek(self);
    if (!slice_starts_with(self->rest, slice_of(sign)) ||
        slice_starts_with(self->rest, SLICE("--")))
        return false;
    take_bytes(self, strlen(sign));
    return true;
}

static struct term refuse_rest(struct translation *self)
{
    peek(self);
    if (!self->rest.size)
        return term_refuse(self, "it ends too soon");
    return term_refuse(self, translation_text(self, "it does not know Spark's SQL from %s on",
                                              phrase_quoted(self->rest).text));
}

static void expect_sign(struct translation *self, const char *sign)
{
    if (!take_sign(self, sign))
        refuse_rest(self);
}

/* What stands between the next quote and its match. Engines differ about escapes, so any of those
 * is an obstacle: a backslash here, and a doubled quote when the rest is read. */
static struct slice take_quoted(struct translation *self)
{
    const char *start = self->rest.data + 1;
    const char *end = memchr(start, *self->rest.data, self->rest.size - 1);
    if (!end || memchr(start, '\\', (size_t)(end - start))) {
        refuse_rest(self);
        return SLICE("");
    }
    take_bytes(self, (size_t)(end - start) + 2);
    return slice_between(start, end);
}

static size_t skip_digits(struct slice text, size_t at)
{
    while (at < text.size && is_digit(text.data[at]))
        at++;
    return at;
}

/* An exponent or a suffix would make it a double, or some other type. */
static struct term parse_number(struct translation *self)
{
    struct slice rest = self->rest;
    size_t size = skip_digits(rest, 1);
    if (size + 1 < rest.size && rest.data[size] == '.' && is_digit(rest.data[size + 1]))
        size = skip_digits(rest, size + 1);
    if (size < rest.size && is_word_character(rest.data[size]))
        return refuse_rest(self);
    return term_of_number(self, take_bytes(self, size));
}

static struct term parse_or(struct translation *self);

static struct term parse_in_brackets(struct translation *self)
{
    struct term term = parse_or(self);
    expect_sign(self, ")");
    return term;
}

static struct term parse_word(struct translation *self)
{
    if (take_keyword(self, "null"))
        return (struct term){.text = "null", .kind = TYPE_VOID};
    if (take_keyword(self, "true"))
        return term_of_truth("true");
    if (take_keyword(self, "false"))
        return term_of_truth("false");
    struct slice word = take_bytes(self, next_word(self).size);
    if (take_sign(self, "("))
        return term_call(self, word, parse_in_brackets(self));
    bool is_date = slice_equal_ignoring_case(word, SLICE("date"));
    if (peek(self) == '\'' && (is_date || slice_equal_ignoring_case(word, SLICE("timestamp"))))
        return term_as_time(self, term_of_string(self, take_quoted(self)),
                            is_date ? TYPE_DATE : TYPE_TIMESTAMP);
    return term_of_column(self, word);
}

/* Double quotes make a string in Spark and a name in deltalake, so they are an obstacle. */
static struct term parse_primary(struct translation *self)
{
    char next = peek(self);
    if (++self->terms > MOST_TERMS)
        return term_refuse(self, "it is too long");
    if (is_digit(next) || (next == '-' && skip_digits(self->rest, 1) > 1))
        return parse_number(self);
    if (next == '\'')
        return term_of_string(self, take_quoted(self));
    if (next == '`')
        return term_of_column(self, take_quoted(self));
    if (is_word_character(next))
        return parse_word(self);
    if (take_sign(self, "("))
        return parse_in_brackets(self);
    return refuse_rest(self);
}

static struct term parse_product(struct translation *self)
{
    struct term term = parse_primary(self);
    for (char sign = peek(self); take_sign(self, "*") || take_sign(self, "%"); sign = peek(self))
        term = term_calculate(self, term, sign, parse_primary(self));
    return term;
}

static struct term parse_sum(struct translation *self)
{
    struct term term = parse_product(self);
    for (char sign = peek(self); take_sign(self, "+") || take_sign(self, "-"); sign = peek(self))
        term = term_calculate(self, term, sign, parse_product(self));
    return term;
}

static struct term join(struct translation *self, struct term a, const char *word, struct term b)
{
    return term_of_truth(translation_text(self, "(%s %s %s)", term_condition(self, a), word,
                                          term_condition(self, b)));
}

static struct term negate(struct translation *self, struct term term)
{
    return term_of_truth(translation_text(self, "(not %s)", term_condition(self, term)));
}

static struct term parse_list(struct translation *self, struct term term)
{
    struct buffer choices = {0};
    expect_sign(self, "(");
    do {
        struct term equal = term_compare(self, term, "=", parse_sum(self));
        buffer_printf(&choices, "%s%s", choices.size ? " or " : "", equal.text);
    } while (take_sign(self, ","));
    expect_sign(self, ")");
    struct term any = term_of_truth(translation_text(self, "(%s)", buffer_text(&choices)));
    buffer_release(&choices);
    return any;
}

static struct term parse_between(struct translation *self, struct term term)
{
    struct term above = term_compare(self, term, ">=", parse_sum(self));
    if (!take_keyword(self, "and"))
        return refuse_rest(self);
    return join(self, above, "and", term_compare(self, term, "<=", parse_sum(self)));
}

static struct term parse_is(struct translation *self, struct term term)
{
    bool is_negated = take_keyword(self, "not");
    if (take_keyword(self, "null"))
        term = term_of_truth(translation_text(self, "(%s is null)", term.text));
    else if (take_keyword(self, "true"))
        term = term_compare(self, term, "<=>", term_of_truth("true"));
    else if (take_keyword(self, "false"))
        term = term_compare(self, term, "<=>", term_of_truth("false"));
    else
        return refuse_rest(self);
    return is_negated ? negate(self, term) : term;
}

static struct term parse_comparison(struct translation *self)
{
    static const char *const signs[][2] = {{"<=>", "<=>"}, {"<=", "<="}, {">=", ">="},
                                           {"<>", "<>"},   {"!=", "<>"}, {"==", "="},
                                           {"=", "="},     {"<", "<"},   {">", ">"}};
    struct term term = parse_sum(self);
    for (size_t i = 0; i < COUNT_OF(signs); i++)
        if (take_sign(self, signs[i][0]))
            return term_compare(self, term, signs[i][1], parse_sum(self));
    if (take_keyword(self, "is"))
        return parse_is(self, term);
    bool is_negated = take_keyword(self, "not");
    if (take_keyword(self, "in"))
        term = parse_list(self, term);
    else if (take_keyword(self, "between"))
        term = parse_between(self, term);
    else if (take_keyword(self, "like"))
        term = term_like(self, term, parse_sum(self));
    else if (is_negated)
        return refuse_rest(self);
    return is_negated ? negate(self, term) : term;
}

static struct term parse_not(struct translation *self)
{
    if (++self->depth > MOST_DEPTH)
        return term_refuse(self, "it is nested too deeply");
    struct term term =
        take_keyword(self, "not") ? negate(self, parse_not(self)) : parse_comparison(self);
    self->depth--;
    return term;
}

static struct term parse_and(struct translation *self)
{
    struct term term = parse_not(self);
    while (take_keyword(self, "and"))
        term = join(self, term, "and", parse_not(self));
    return term;
}

static struct term parse_or(struct translation *self)
{
    struct term term = parse_and(self);
    while (take_keyword(self, "or"))
        term = join(self, term, "or", parse_and(self));
    return term;
}

const char *translate_condition(struct translation *self, struct slice sql)
{
    self->rest = sql;
    if (sql.size && memchr(sql.data, '\0', sql.size))
        refuse_rest(self);
    const char *condition = term_condition(self, parse_or(self));
    if (peek(self))
        refuse_rest(self);
    return self->obstacle ? NULL : condition;
}
