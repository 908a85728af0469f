/* Searching one record's worth of text. memmem spends longer than that on setting up. */
#ifndef ETIDE_BASE_TEXT_SEARCH_H
#define ETIDE_BASE_TEXT_SEARCH_H

#include "base/word.h"

/* As in a name that SQL needs no quotes for. */
static inline bool is_word_character(char c)
{
    return is_letter(c) || is_digit(c) || c == '_';
}

/* `part` has at least two bytes. It tests eight places at once for the first two. */
static inline bool text_contains(struct slice text, struct slice part)
{
    const char *at = text.data, *end = slice_end(text);
    for (; end - at > 8; at += 8) {
        uint64_t starts = word_bytes_equal(load_word(at), part.data[0]) &
                          word_bytes_equal(load_word(at + 1), part.data[1]);
        for (; starts; starts &= starts - 1)
            if (slice_starts_with(slice_between(at + __builtin_ctzll(starts) / 8, end), part))
                return true;
    }
    for (; at < end; at++)
        if (*at == part.data[0] && slice_starts_with(slice_between(at, end), part))
            return true;
    return false;
}

#endif
