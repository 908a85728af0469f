/* The functions of text. Any other argument is taken as it is spelled. */
#include "expr/function.h"

#include "base/utf8.h"

static bool concatenate(const struct expr_call *call, struct typed_value *result)
{
    struct slice left = expr_text(call, 0), right = expr_text(call, 1);
    size_t size = left.size + right.size;
    char *joined = arena_alloc(call->context->arena, size + 1);
    memcpy(joined, left.data, left.size);
    memcpy(joined + left.size, right.data, right.size);
    joined[size] = '\0';
    typed_set_value(result, value_of(VALUE_TEXT, (struct slice){joined, size}));
    return true;
}

static bool change_case(const struct expr_call *call, enum letter_case wanted,
                        struct typed_value *result)
{
    struct slice text = expr_text(call, 0);
    utf8_add_in_case(expr_begin_result(call), text, wanted);
    return expr_finish_result(call, VALUE_TEXT, result);
}

static bool lower(const struct expr_call *call, struct typed_value *result)
{
    return change_case(call, CASE_LOWER, result);
}

static bool upper(const struct expr_call *call, struct typed_value *result)
{
    return change_case(call, CASE_UPPER, result);
}

static bool trim(const struct expr_call *call, struct typed_value *result)
{
    typed_set_value(result, value_of(VALUE_TEXT, slice_trim(expr_text(call, 0))));
    return true;
}

static size_t next_character(struct slice text, size_t at)
{
    for (at++; at < text.size && (text.data[at] & 0xC0) == 0x80;)
        at++;
    return at;
}

static bool length(const struct expr_call *call, struct typed_value *result)
{
    struct slice text = expr_text(call, 0);
    int64_t characters = 0;
    for (size_t at = 0; at < text.size; at = next_character(text, at))
        characters++;
    typed_set_small(result, characters, 0);
    return true;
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

static bool like(const struct expr_call *call, struct typed_value *result)
{
    typed_set_truth(result, is_like(expr_text(call, 0), expr_text(call, 1)));
    return true;
}

const struct expr_function expr_text_functions[] = {
    {"||", 2, 2, concatenate, "(CAST($1 AS TEXT) || CAST($2 AS TEXT))", .is_operator = true,
     .is_pure = true},
    {"like", 2, 2, like, "(CAST($1 AS TEXT) LIKE $2 ESCAPE '\\')", .is_operator = true,
     .is_pure = true},
    {"length", 1, 1, length, "length(CAST($1 AS TEXT))", .is_pure = true},
    {"lower", 1, 1, lower, "lower($1)", .is_pure = true},
    {"trim", 1, 1, trim, "trim($1)", .is_pure = true},
    {"upper", 1, 1, upper, "upper($1)", .is_pure = true},
    {0},
};
