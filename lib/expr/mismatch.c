/* Comparisons that fell back on text, and were probably meant otherwise: a time with '09:30', or a
 * number with '1,000'. A column of text may hold some values that look like numbers or times, so
 * most of these are only suspicions, which the column's first plain text refutes. */
#include "expr/tree.h"

#include "value/time/spelling.h"

enum sort {
    SORT_TEXT,
    SORT_NUMBER,
    SORT_TIME
};

static const char *const sort_names[] = {"text", "a number", "a time"};

static enum sort sort_of(const struct expr_call *call, const bool *numeric, size_t argument)
{
    int128 time;
    if (numeric[argument])
        return SORT_NUMBER;
    return expr_time(call, argument, &time) == TIME_UNREADABLE ? SORT_TEXT : SORT_TIME;
}

static struct phrase quoted(const struct expr_call *call, size_t argument)
{
    return phrase_quoted(value_spelling(expr_argument(call, argument)));
}

static struct doubts *doubts_of(const struct expr_call *call)
{
    return call->context->time_format.doubts;
}

/* The argument that the expression spells itself, or else the second. */
static size_t fixed_argument(const struct expr_call *call)
{
    return call->expr->operands[0]->kind != EXPR_LITERAL;
}

static bool is_clock(struct slice text)
{
    size_t colon = text.size > 1 && text.data[1] == ':' ? 1 : 2;
    return text.size >= colon + 3 && is_digit(text.data[0]) && text.data[colon] == ':' &&
           is_digit(text.data[colon + 1]) && is_digit(text.data[colon + 2]);
}

/* Such as 03/04/2026. With a year of two digits and points, it may as well be a version. */
static bool is_date_with_year_last(struct slice text)
{
    struct date_guess guess;
    return time_spelling_guess(text, &guess) &&
           (strchr(guess.day_first, 'Y') || strchr(guess.day_first, '/'));
}

/* Such as $12, 1,200 or 15%. */
static bool is_amount(struct slice text)
{
    bool has_digit = false, has_mark = false;
    for (size_t i = 0; i < text.size; i++) {
        char byte = text.data[i];
        if (is_letter(byte) || byte == ':' || byte == '/')
            return false;
        has_digit |= is_digit(byte);
        has_mark |= byte == ',' || byte == '$' || byte == '%';
    }
    return has_digit && (has_mark || memmem(text.data, text.size, "€", strlen("€")) ||
                         memmem(text.data, text.size, "£", strlen("£")));
}

static bool has_digit(struct slice text)
{
    for (size_t i = 0; i < text.size; i++)
        if (is_digit(text.data[i]))
            return true;
    return false;
}

static bool may_be_date_or_amount(struct slice text)
{
    return text.size && (is_digit(text.data[0]) || is_amount(text));
}

/* As text, 2026-03 and 2026-03-02T09 stand in the right place among the times that start like them.
 */
static bool is_start_of_time(struct slice text, struct slice time)
{
    if (text.size >= time.size)
        return false;
    for (size_t i = 0; i < text.size; i++)
        if (is_digit(time.data[i]) ? !is_digit(text.data[i]) : text.data[i] != time.data[i])
            return false;
    return !text.size || (text.size > strlen("YYYY") && text.data[4] == '-');
}

static void suspect_order(const struct expr_call *call, size_t typed, enum sort sort)
{
    if (doubts_of(call) && !doubts_have(doubts_of(call), call->expr->suspicion))
        doubts_suspect(doubts_of(call), call->expr->suspicion, DOUBT_WARNS_AT_END,
                       "%s is %s and %s is not, so they were compared as text; correct it, or if "
                       "it means no value, say so with --null TEXT",
                       quoted(call, typed).text, sort_names[sort], quoted(call, !typed).text);
}

/* Neither is a number or a time, and both may be meant as one. */
static void doubt_two_texts(const struct expr_call *call)
{
    struct slice left = value_spelling(expr_argument(call, 0)),
                 right = value_spelling(expr_argument(call, 1));
    if (!has_digit(right) || !has_digit(left))
        return;
    time_doubt_unknown_zone(&call->context->time_format, expr_argument(call, 0));
    if (is_date_with_year_last(left) && is_date_with_year_last(right))
        doubts_raise(doubts_of(call),
                     "%s and %s were compared as text, not as dates; give their form with "
                     "--time-format PATTERN",
                     quoted(call, 0).text, quoted(call, 1).text);
    else if (is_amount(left) && is_amount(right))
        doubts_raise(doubts_of(call),
                     "%s and %s were compared as text, since they are not plain numbers; if a "
                     "comma is all that is wrong, say what it means with --decimal",
                     quoted(call, 0).text, quoted(call, 1).text);
    else if (is_clock(left) && is_clock(right) && (left.data[1] == ':') != (right.data[1] == ':'))
        doubts_raise(doubts_of(call),
                     "%s and %s were compared as text, which puts 9:00 after 10:00; write every "
                     "hour with two digits",
                     quoted(call, 0).text, quoted(call, 1).text);
}

bool expr_check_text_order(const struct expr_call *call, const bool *numeric)
{
    size_t fixed = fixed_argument(call), varying = !fixed;
    struct slice fixed_text = value_spelling(expr_argument(call, fixed)),
                 varying_text = value_spelling(expr_argument(call, varying));
    if (numeric[fixed]) {
        if (is_amount(varying_text) || !has_digit(varying_text))
            suspect_order(call, fixed, SORT_NUMBER);
        return true;
    }
    bool is_literal = call->expr->operands[fixed]->kind == EXPR_LITERAL;
    if (is_literal && call->expr->suspicion->is_cleared && !may_be_date_or_amount(fixed_text))
        return true;
    enum sort sort = sort_of(call, numeric, varying);
    if (sort == SORT_TEXT && !is_literal && sort_of(call, numeric, fixed) == SORT_TIME) {
        if (!is_start_of_time(varying_text, fixed_text))
            suspect_order(call, fixed, SORT_TIME);
        return true;
    }
    if (sort == SORT_TEXT) {
        doubts_refute(doubts_of(call), call->expr->suspicion);
        doubt_two_texts(call);
        return true;
    }
    if (sort == SORT_TIME && (is_clock(fixed_text) || is_date_with_year_last(fixed_text))) {
        error_write(call->error, ERROR_DATA,
                    "%s is a time, and cannot be compared with %s; write a date and time, such "
                    "as '2026-03-02 09:30'",
                    quoted(call, varying).text, quoted(call, fixed).text);
        return expr_blame(call, varying);
    }
    if (sort == SORT_NUMBER || !is_start_of_time(fixed_text, varying_text))
        suspect_order(call, varying, sort);
    return true;
}

/* 1.50 and '1.5'. Whole numbers in quotes are codes, and '007' is not meant to match 7. */
static void weigh_spellings(const struct expr_call *call)
{
    const struct typed_value *left = &call->arguments[0], *right = &call->arguments[1];
    if (left->number.scale != right->number.scale &&
        exact_compare_numbers(&left->number, &left->value, &right->number, &right->value) == 0)
        doubts_suspect(doubts_of(call), call->expr->suspicion, DOUBT_WARNS_AT_END,
                       "nothing matched: %s and %s are compared by their spelling; leave out the "
                       "quotes to compare numbers",
                       quoted(call, 0).text, quoted(call, 1).text);
}

void expr_weigh_inequality(const struct expr_call *call, const bool *numeric)
{
    size_t fixed = fixed_argument(call), varying = !fixed;
    enum sort sort = sort_of(call, numeric, varying), other = sort_of(call, numeric, fixed);
    struct slice text = value_spelling(expr_argument(call, varying));
    if (sort == SORT_NUMBER && other == SORT_NUMBER)
        weigh_spellings(call);
    else if (sort == SORT_TEXT && other == SORT_TIME && has_digit(text))
        doubts_suspect(doubts_of(call), call->expr->suspicion, DOUBT_WARNS_AT_END,
                       "nothing matched: %s is a time, and %s was not read as one; give its form "
                       "with --time-format PATTERN, or its zone with --input-tz ZONE",
                       quoted(call, fixed).text, quoted(call, varying).text);
    else if (sort == SORT_TEXT && other == SORT_NUMBER && is_amount(text))
        doubts_suspect(doubts_of(call), call->expr->suspicion, DOUBT_WARNS_AT_END,
                       "nothing matched: %s is a number, and %s is not a plain one; if a comma is "
                       "all that is wrong, say what it means with --decimal",
                       quoted(call, fixed).text, quoted(call, varying).text);
    else if (sort != SORT_TEXT && other != sort)
        doubts_suspect(doubts_of(call), call->expr->suspicion, DOUBT_WARNS_AT_END,
                       "nothing matched: %s is %s, like every value of its field, and %s is not",
                       quoted(call, varying).text, sort_names[sort], quoted(call, fixed).text);
    else
        doubts_refute(doubts_of(call), call->expr->suspicion);
}
