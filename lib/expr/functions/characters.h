/* Counting and skipping the characters of valid UTF-8. */
#ifndef ETIDE_EXPR_FUNCTIONS_CHARACTERS_H
#define ETIDE_EXPR_FUNCTIONS_CHARACTERS_H

#include "base/slice.h"

static inline bool continues_character(char byte)
{
    return (byte & 0xC0) == 0x80;
}

/* The offset of the character after the one at `at`. */
static inline size_t next_character(struct slice text, size_t at)
{
    for (at++; at < text.size && continues_character(text.data[at]);)
        at++;
    return at;
}

static inline int64_t count_characters(struct slice text)
{
    int64_t count = 0;
    for (size_t at = 0; at < text.size; at++)
        count += !continues_character(text.data[at]);
    return count;
}

/* All of the text if it has fewer, and none of it if `count` is negative. */
static inline struct slice first_characters(struct slice text, int64_t count)
{
    size_t size = 0;
    for (; count > 0 && size < text.size; count--)
        size = next_character(text, size);
    return (struct slice){text.data, size};
}

static inline struct slice skip_characters(struct slice text, int64_t count)
{
    return slice_from(text, first_characters(text, count).size);
}

#endif
