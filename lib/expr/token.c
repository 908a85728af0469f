#include "expr/token.h"

static bool starts_word(char c)
{
    return is_letter(c) || c == '_' || c == '@' || c == '$' || c & 0x80;
}

/* A doubled quote stands for one. */
static struct token read_quoted(const char *start, const char *end, struct arena *arena)
{
    const char *close = start + 1;
    for (; close < end && (*close != *start || (close + 1 < end && close[1] == *start)); close++)
        close += *close == *start;
    if (close >= end)
        return (struct token){TOKEN_UNCLOSED, slice_between(start, end), start, end};
    char *text = arena_alloc(arena, (size_t)(close - start)), *to = text;
    for (const char *at = start + 1; at < close; at += *at == *start ? 2 : 1)
        *to++ = *at;
    return (struct token){*start == '\'' ? TOKEN_TEXT : TOKEN_QUOTED_NAME, slice_between(text, to),
                          start, close + 1};
}

static size_t symbol_size(struct slice text)
{
    static const char *const pairs[] = {"<=", ">=", "<>", "!=", "==", "||", "::"};
    for (size_t i = 0; i < COUNT_OF(pairs); i++)
        if (slice_starts_with(text, slice_of(pairs[i])))
            return 2;
    return 1;
}

/* A number takes any letters that follow it too, so that 5x is one bad token. */
static const char *skip_word(const char *at, const char *end, bool is_number)
{
    for (; at < end; at++) {
        bool is_exponent_sign =
            is_number && (*at == '-' || *at == '+') && ascii_lower(at[-1]) == 'e';
        if (!starts_word(*at) && !is_digit(*at) && *at != '.' && !is_exponent_sign)
            break;
    }
    return at;
}

struct token token_read(struct slice text, struct arena *arena)
{
    const char *start = text.data, *end = slice_end(text);
    while (start < end && is_blank(*start))
        start++;
    if (start == end)
        return (struct token){TOKEN_END, {end, 0}, end, end};
    if (*start == '\'' || *start == '"' || *start == '`')
        return read_quoted(start, end, arena);
    bool is_number = is_digit(*start) || (*start == '.' && start + 1 < end && is_digit(start[1]));
    if (is_number || starts_word(*start)) {
        const char *past = skip_word(start + 1, end, is_number);
        return (struct token){is_number ? TOKEN_NUMBER : TOKEN_WORD, slice_between(start, past),
                              start, past};
    }
    const char *past = start + symbol_size(slice_between(start, end));
    return (struct token){TOKEN_SYMBOL, slice_between(start, past), start, past};
}
