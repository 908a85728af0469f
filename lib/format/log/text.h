/* Taking a line apart from the left. Each function moves `rest` past what it takes. */
#ifndef ETIDE_FORMAT_LOG_TEXT_H
#define ETIDE_FORMAT_LOG_TEXT_H

#include "format/dialect.h"

static inline bool text_starts_with(struct slice text, char byte)
{
    return text.size && text.data[0] == byte;
}

static inline struct slice text_take(struct slice *rest, size_t size)
{
    struct slice taken = {rest->data, size};
    *rest = slice_from(*rest, size);
    return taken;
}

static inline bool text_take_byte(struct slice *rest, char byte)
{
    return text_take(rest, text_starts_with(*rest, byte)).size;
}

static inline bool text_take_prefix(struct slice *rest, struct slice prefix)
{
    return text_take(rest, slice_starts_with(*rest, prefix) ? prefix.size : 0).size;
}

static inline struct slice text_take_blanks(struct slice *rest)
{
    size_t size = 0;
    while (size < rest->size && is_blank(rest->data[size]))
        size++;
    return text_take(rest, size);
}

static inline struct slice text_take_digits(struct slice *rest)
{
    size_t size = 0;
    while (size < rest->size && is_digit(rest->data[size]))
        size++;
    return text_take(rest, size);
}

/* The number that up to nine digits spell, or -1 if there are none or more. */
static inline int text_take_number(struct slice *rest)
{
    struct slice digits = text_take_digits(rest);
    if (!digits.size || digits.size > 9)
        return -1;
    int number = 0;
    for (size_t i = 0; i < digits.size; i++)
        number = number * 10 + digits.data[i] - '0';
    return number;
}

/* The text before `mark`, or all of it. The mark is taken too. */
static inline struct slice text_take_until(struct slice *rest, char mark)
{
    const char *found = memchr(rest->data, mark, rest->size);
    struct slice taken = text_take(rest, found ? (size_t)(found - rest->data) : rest->size);
    text_take(rest, found != NULL);
    return taken;
}

/* A line without its LF or CRLF, or the byte-order mark that `cat` may have left before it. */
static inline struct slice text_bare_line(struct slice line)
{
    text_take_prefix(&line, SLICE(BYTE_ORDER_MARK));
    line.size -= slice_ends_with(line, SLICE("\r"));
    return line;
}

#endif
