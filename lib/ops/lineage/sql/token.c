#include "ops/lineage/sql/token.h"

bool sql_skip_past(struct slice *rest, struct slice mark)
{
    const char *found = memmem(rest->data, rest->size, mark.data, mark.size);
    *rest = slice_between(found ? found + mark.size : slice_end(*rest), slice_end(*rest));
    return found;
}

/* The size of the comment that opens `text`, or 0 if it is never closed. They nest. */
static size_t comment_size(struct slice text)
{
    size_t depth = 0;
    for (size_t i = 0; i + 1 < text.size; i++) {
        if (text.data[i] == '/' && text.data[i + 1] == '*') {
            depth++;
            i++;
        } else if (text.data[i] == '*' && text.data[i + 1] == '/') {
            if (!--depth)
                return i + 2;
            i++;
        }
    }
    return 0;
}

static size_t gap_size(struct slice text)
{
    size_t size = 0;
    if (slice_starts_with(text, SLICE("/*")))
        return comment_size(text);
    if (!slice_starts_with(text, SLICE("--")))
        return text.size && (is_blank(text.data[0]) || text.data[0] == '\f');
    while (size < text.size && text.data[size] != '\n' && text.data[size] != '\r')
        size++;
    return size;
}

static size_t end_of_word(struct slice text, size_t at, bool takes_dollars)
{
    while (at < text.size &&
           (is_letter(text.data[at]) || is_digit(text.data[at]) || text.data[at] == '_' ||
            text.data[at] & 0x80 || (takes_dollars && text.data[at] == '$')))
        at++;
    return at;
}

static size_t end_of_quote(struct slice text, size_t at, bool has_escapes)
{
    char quote = text.data[at++];
    for (; at < text.size; at++) {
        bool is_doubled =
            text.data[at] == quote && at + 1 < text.size && text.data[at + 1] == quote;
        if (is_doubled || (has_escapes && text.data[at] == '\\'))
            at++;
        else if (text.data[at] == quote)
            return at + 1;
    }
    return text.size;
}

static size_t token_size(struct slice text)
{
    char first = text.data[0];
    if (first == '\'' || first == '"')
        return end_of_quote(text, 0, false);
    if (ascii_lower(first) == 'e' && text.size > 1 && text.data[1] == '\'')
        return end_of_quote(text, 1, true);
    if (slice_starts_with(text, SLICE("/*")))
        return text.size;
    if (first != '$')
        return MAX(end_of_word(text, 0, true), 1);
    size_t end = end_of_word(text, 1, false);
    if (end == text.size || text.data[end] != '$' || is_digit(text.data[1]))
        return 1;
    struct slice rest = slice_from(text, end + 1);
    sql_skip_past(&rest, (struct slice){text.data, end + 1});
    return text.size - rest.size;
}

struct slice sql_token_take(struct slice *rest)
{
    for (size_t gap; (gap = gap_size(*rest));)
        *rest = slice_from(*rest, gap);
    struct slice token = {rest->data, rest->size ? token_size(*rest) : 0};
    *rest = slice_from(*rest, token.size);
    return token;
}
