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

struct token token_read(struct slice text, struct arena *arena)
{
    const char *start = text.data, *end = slice_end(text);
    while (start < end && is_blank(*start))
        start++;
    if (start == end)
        return (struct token){TOKEN_END, {end, 0}, end, end};
    if (*start == '\'' || *start == '"' || *start == '`')
        return read_quoted(start, end, arena);
    bool number = is_digit(*start) || (*start == '.' && start + 1 < end && is_digit(start[1]));
    enum token_kind kind = number ? TOKEN_NUMBER : starts_word(*start) ? TOKEN_WORD : TOKEN_SYMBOL;
    const char *at = start + (kind == TOKEN_SYMBOL ? symbol_size(slice_between(start, end)) : 1);
    while (kind != TOKEN_SYMBOL && at < end) {
        bool exponent_sign = number && (*at == '-' || *at == '+') && ascii_lower(at[-1]) == 'e';
        if (!starts_word(*at) && !is_digit(*at) && *at != '.' && !exponent_sign)
            break;
        at++;
    }
    return (struct token){kind, slice_between(start, at), start, at};
}
