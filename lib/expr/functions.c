/* The operators and functions that work on values. */
#include "expr/tree.h"

#include "base/utf8.h"
#include "value/time/far.h"

static struct buffer *begin_result(const struct expr_call *call)
{
    call->context->scratch.size = 0;
    return &call->context->scratch;
}

static bool finish_result(const struct expr_call *call, enum value_type type, struct value *result)
{
    *result =
        value_of(type, arena_copy(call->context->arena, buffer_slice(&call->context->scratch)));
    return true;
}

static struct slice text_argument(const struct expr_call *call, size_t argument)
{
    return value_text(&call->arguments[argument], call->context->arena);
}

/* An absent second argument is 0. On success the caller must use finish_number. */
static bool number_arguments(const struct expr_call *call, struct exact *exacts)
{
    struct number numbers[EXPR_MOST_ARGUMENTS] = {{0}};
    for (size_t i = 0; i < call->count; i++)
        if (!number_read(&call->arguments[i], &numbers[i], call->error)) {
            expr_blame(call, i);
            return false;
        }
    for (size_t i = 0; i < EXPR_MOST_ARGUMENTS; i++)
        exacts[i] = exact_of_number(&numbers[i], &call->arguments[i]);
    return true;
}

static bool finish_number(const struct expr_call *call, struct exact *exacts, struct value *result)
{
    exact_release(&exacts[0]);
    exact_release(&exacts[1]);
    return !call->context->scratch.size || finish_result(call, VALUE_NUMBER, result);
}

/* Division by zero gives null. */
static bool arithmetic(const struct expr_call *call, struct value *result)
{
    struct exact exacts[EXPR_MOST_ARGUMENTS];
    if (!number_arguments(call, exacts))
        return false;
    struct buffer *out = begin_result(call);
    char symbol = call->expr->function->name[0];
    if ((symbol == '/' || symbol == '%') && !exact_sign(&exacts[1]))
        return finish_number(call, exacts, result);
    if (symbol == '/') {
        exact_write_quotient(out, &exacts[0], &exacts[1]);
    } else {
        (symbol == '+'   ? exact_add
         : symbol == '-' ? exact_subtract
         : symbol == '*' ? exact_multiply
                         : exact_remainder)(&exacts[0], &exacts[1]);
        exact_write(out, &exacts[0]);
    }
    return finish_number(call, exacts, result);
}

static bool absolute(const struct expr_call *call, struct value *result)
{
    struct exact exacts[EXPR_MOST_ARGUMENTS];
    if (!number_arguments(call, exacts))
        return false;
    (exact_sign(&exacts[0]) < 0 ? exact_subtract : exact_add)(&exacts[1], &exacts[0]);
    exact_write(begin_result(call), &exacts[1]);
    return finish_number(call, exacts, result);
}

static bool rounded(const struct expr_call *call, struct value *result)
{
    struct exact exacts[EXPR_MOST_ARGUMENTS];
    if (!number_arguments(call, exacts))
        return false;
    const struct exact *places = &exacts[1];
    bool sensible = !places->is_big && !places->scale && places->small >= -NUMBER_MOST_DIGITS &&
                    places->small <= NUMBER_MOST_DIGITS;
    if (sensible)
        exact_round(&exacts[0], (int32_t)places->small);
    exact_write(begin_result(call), &exacts[0]);
    finish_number(call, exacts, result);
    return sensible || value_error(&call->arguments[1],
                                   "is not a whole number of places to round to", call->error);
}

static bool date(const struct expr_call *call, struct value *result)
{
    struct expr_context *context = call->context;
    int128 time;
    enum time_result parsed = expr_time(call, 0, &time);
    if (parsed == TIME_OK && (time == TIME_INFINITY || time == -TIME_INFINITY)) {
        buffer_add(begin_result(call), time < 0 ? SLICE("-infinity") : SLICE("infinity"));
        return finish_result(call, VALUE_TEXT, result);
    }
    if (parsed != TIME_OK)
        return time_explain(&context->time_format, &call->arguments[0], parsed, call->error) ||
               expr_blame(call, 0);
    expr_weigh_digits(call, 0);
    struct time_text text = {0};
    struct buffer *out = begin_result(call);
    time_far_write(&(struct time_style){0}, time_far_local(context->zone, time), &text, out);
    out->size = (size_t)((char *)memchr(out->data, 'T', out->size) - out->data);
    return finish_result(call, VALUE_TEXT, result);
}

static bool null_if(const struct expr_call *call, struct value *result)
{
    int order = 1;
    if (!value_is_null(&call->arguments[0]) && !value_is_null(&call->arguments[1]) &&
        !expr_compare(call, true, &order))
        return false;
    if (order)
        *result = call->arguments[0];
    return true;
}

static bool concatenate(const struct expr_call *call, struct value *result)
{
    struct buffer *out = begin_result(call);
    buffer_add(out, text_argument(call, 0));
    buffer_add(out, text_argument(call, 1));
    return finish_result(call, VALUE_TEXT, result);
}

static bool change_case(const struct expr_call *call, struct value *result)
{
    enum letter_case wanted = call->expr->function->name[0] == 'u' ? CASE_UPPER : CASE_LOWER;
    utf8_add_in_case(begin_result(call), text_argument(call, 0), wanted);
    return finish_result(call, VALUE_TEXT, result);
}

static bool trim(const struct expr_call *call, struct value *result)
{
    *result = value_of(VALUE_TEXT, slice_trim(text_argument(call, 0)));
    return true;
}

static size_t next_character(struct slice text, size_t at)
{
    for (at++; at < text.size && (text.data[at] & 0xC0) == 0x80;)
        at++;
    return at;
}

static bool length(const struct expr_call *call, struct value *result)
{
    struct slice text = text_argument(call, 0);
    int64_t characters = 0;
    for (size_t at = 0; at < text.size; at = next_character(text, at))
        characters++;
    buffer_add_integer(begin_result(call), characters);
    return finish_result(call, VALUE_NUMBER, result);
}

/* On a mismatch only the last % need take one more character, so there is no deep backtracking. */
static bool is_like(struct slice text, struct slice pattern)
{
    size_t at = 0, next = 0, after_percent = 0, resume = 0;
    while (at < text.size) {
        char wanted = (char)(next < pattern.size ? pattern.data[next] : '\xFF');
        bool escaped = wanted == '\\' && next + 1 < pattern.size;
        if (wanted == '%') {
            after_percent = ++next;
            resume = at;
        } else if (wanted == '_' || (escaped ? pattern.data[next + 1] : wanted) == text.data[at]) {
            at = wanted == '_' ? next_character(text, at) : at + 1;
            next += 1 + escaped;
        } else if (after_percent) {
            next = after_percent;
            at = resume = next_character(text, resume);
        } else {
            return false;
        }
    }
    return slice_count(slice_from(pattern, next), '%') == pattern.size - next;
}

static bool like(const struct expr_call *call, struct value *result)
{
    *result = expr_boolean(is_like(text_argument(call, 0), text_argument(call, 1)));
    return true;
}

const struct expr_function *expr_function_named(struct slice name)
{
    static const struct expr_function functions[] = {
        {"+", 2, 2, arithmetic, false},      {"-", 2, 2, arithmetic, false},
        {"*", 2, 2, arithmetic, false},      {"/", 2, 2, arithmetic, false},
        {"%", 2, 2, arithmetic, false},      {"||", 2, 2, concatenate, false},
        {"like", 2, 2, like, false},         {"abs", 1, 1, absolute, false},
        {"date", 1, 1, date, false},         {"length", 1, 1, length, false},
        {"lower", 1, 1, change_case, false}, {"nullif", 2, 2, null_if, true},
        {"round", 1, 2, rounded, false},     {"trim", 1, 1, trim, false},
        {"upper", 1, 1, change_case, false},
    };
    for (size_t i = 0; i < COUNT_OF(functions); i++)
        if (slice_equal_ignoring_case(name, slice_of(functions[i].name)))
            return &functions[i];
    return NULL;
}
