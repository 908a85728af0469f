#include "format/json/document.h"

#include "base/word.h"

static bool is_punctuation(char c)
{
    return is_blank(c) || c == ',' || c == '[' || c == ']';
}

static inline uint64_t marks_quote_or_backslash(uint64_t word, char quote)
{
    return word_bytes_equal(word, quote) | word_bytes_equal(word, '\\');
}

const char *json_framer_past_string(struct json_framer *framer, const char *at, const char *end)
{
    at += !framer->in_string;
    framer->in_string = true;
    while (at < end) {
        if (framer->after_backslash) {
            framer->after_backslash = false;
            at++;
        }
        at = word_find(at, end, marks_quote_or_backslash, '"');
        if (at == end)
            break;
        if (*at++ == '"') {
            framer->in_string = false;
            break;
        }
        framer->after_backslash = true;
    }
    return at;
}

const char *json_framer_to_record(struct json_framer *framer, const char *at, const char *end)
{
    for (; at < end && is_punctuation(*at) && !json_framer_is_too_deep(framer); at++)
        framer->open_arrays += (*at == '[') - (*at == ']');
    framer->in_record = at < end;
    return at;
}

const char *json_framer_past_record(struct json_framer *framer, const char *at, const char *end)
{
    struct json_framer state = *framer;
    while (at < end && state.in_record) {
        if (state.in_string || *at == '"') {
            at = json_framer_past_string(&state, at, end);
        } else if (!state.depth && is_punctuation(*at)) {
            state.in_record = false;
        } else {
            state.in_record = *at != '}' || state.depth > 1;
            state.depth += (size_t)((*at == '{') - (*at == '}' && state.depth));
            at++;
        }
    }
    *framer = state;
    return at;
}

const char *json_frame(struct json_framer *framer, struct slice text)
{
    const char *at = text.data, *end = slice_end(text), *boundary = NULL;
    for (;;) {
        if (!framer->in_record)
            boundary = at = json_framer_to_record(framer, at, end);
        if (at == end || json_framer_is_too_deep(framer))
            return boundary;
        at = json_framer_past_record(framer, at, end);
    }
}

static bool is_in_word(char c)
{
    return is_letter(c) || is_digit(c) || c == '.' || c == '-' || c == '+';
}

void json_compact(struct buffer *out, struct slice text)
{
    struct json_framer state = {0};
    char *start = buffer_reserve(out, text.size), *to = start;
    for (const char *at = text.data, *end = slice_end(text), *next; at < end; at = next) {
        next = at + 1;
        if (*at == '"') {
            next = json_framer_past_string(&state, at, end);
            to = slice_copy(to, slice_between(at, next));
        } else if (!is_blank(*at)) {
            *to++ = *at;
        } else if (to > start && next < end && is_in_word(to[-1]) && is_in_word(*next)) {
            *to++ = ' '; /* Or "1 2" would become a valid number. */
        }
    }
    out->size += (size_t)(to - start);
}
