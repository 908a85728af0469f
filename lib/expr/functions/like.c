/* like and ilike, in whose patterns % is any text, _ any character, and a backslash an escape. */
#include "expr/tree.h"

#include "base/text/utf8.h"
#include "expr/functions/characters.h"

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

/* Most patterns are a word, perhaps with % before or after it, and need no more than a search. */
struct pattern {
    struct slice whole, word;
    bool is_word, is_open_before, is_open_after;
};

static struct pattern pattern_of(struct slice whole)
{
    struct pattern pattern = {.whole = whole, .word = whole};
    pattern.is_open_before = slice_starts_with(whole, SLICE("%"));
    pattern.word = slice_from(whole, pattern.is_open_before);
    pattern.is_open_after = slice_ends_with(pattern.word, SLICE("%"));
    pattern.word.size -= pattern.is_open_after;
    pattern.is_word = !slice_count(pattern.word, '%') && !slice_count(pattern.word, '_') &&
                      !slice_count(pattern.word, '\\');
    return pattern;
}

static bool matches(const void *prepared, struct slice text)
{
    const struct pattern *pattern = prepared;
    struct slice word = pattern->word;
    if (!pattern->is_word)
        return is_like(text, pattern->whole);
    if (pattern->is_open_before && pattern->is_open_after)
        return memmem(text.data, text.size, word.data, word.size) != NULL;
    if (pattern->is_open_before)
        return slice_ends_with(text, word);
    return pattern->is_open_after ? slice_starts_with(text, word) : slice_equal(text, word);
}

static struct slice in_lower_case(struct slice text, struct buffer *scratch, struct arena *arena)
{
    scratch->size = 0;
    utf8_add_in_case(scratch, text, CASE_LOWER);
    return arena_copy(arena, buffer_slice(scratch));
}

static bool prepare_pattern(struct expr *call, struct arena *arena, struct error *error)
{
    struct slice text;
    (void)error;
    if (!expr_constant_text(call, 1, &text))
        return true;
    struct buffer scratch = {0};
    struct pattern *pattern = arena_alloc(arena, sizeof *pattern);
    *pattern =
        pattern_of(expr_is_call(call, "ilike") ? in_lower_case(text, &scratch, arena) : text);
    call->prepared = pattern;
    buffer_release(&scratch);
    return true;
}

static bool like(const struct expr_call *call, struct typed_value *result)
{
    const struct pattern *pattern = call->expr->prepared;
    struct slice text = expr_text(call, 0);
    typed_set_truth(result, pattern ? matches(pattern, text) : is_like(text, expr_text(call, 1)));
    return true;
}

static bool ilike(const struct expr_call *call, struct typed_value *result)
{
    const struct pattern *pattern = call->expr->prepared;
    struct expr_context *context = call->context;
    struct slice text = in_lower_case(expr_text(call, 0), &context->scratch, context->arena);
    if (pattern) {
        typed_set_truth(result, matches(pattern, text));
        return true;
    }
    struct slice lowered = in_lower_case(expr_text(call, 1), &context->scratch, context->arena);
    typed_set_truth(result, is_like(text, lowered));
    return true;
}

const struct expr_function expr_like[] = {
    {"like", 2, 2, like, GIVES_TRUTH, .sql = "(CAST($1 AS TEXT) LIKE $2 ESCAPE '\\')",
     .prepare = prepare_pattern, .holds_for = matches, .is_operator = true, .is_pure = true},
    {"ilike", 2, 2, ilike, GIVES_TRUTH, .sql = "($s1 ILIKE $2 ESCAPE '\\')",
     .prepare = prepare_pattern, .is_operator = true, .is_pure = true},
    {0},
};
