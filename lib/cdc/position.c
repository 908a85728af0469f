/* Each number of a position is its decimal digits after their count, so that any size compares. */
#include "cdc/change.h"

#include "base/word.h"

enum {
    MOST_DIGITS = 100
};

static bool add_decimal(struct buffer *out, struct slice digits)
{
    size_t checked = 0;
    for (; checked + 8 <= digits.size; checked += 8)
        if (word_non_digits(load_word(digits.data + checked)))
            return false;
    size_t rest = digits.size - checked;
    if (word_non_digits(load_short(slice_from(digits, checked)) | '0' * EACH_BYTE << rest * 8))
        return false;
    if (!digits.size || digits.size > MOST_DIGITS)
        return false;
    while (digits.size && *digits.data == '0')
        digits = slice_from(digits, 1);
    buffer_add_byte(out, (char)(digits.size + 1));
    buffer_add(out, digits);
    return true;
}

static bool read_hex(struct slice digits, uint64_t *number)
{
    for (size_t i = 0; i < digits.size; i++) {
        int32_t digit = value_hex_escape((char[]){'0', '0', '0', digits.data[i]});
        if (digit < 0)
            return false;
        *number = (i ? *number << 4 : 0) | (uint64_t)digit;
    }
    return digits.size && digits.size <= 8;
}

static bool add_number(struct buffer *out, uint64_t number)
{
    char digits[20], *at = digits + sizeof digits;
    do
        *--at = (char)('0' + number % 10);
    while (number /= 10);
    return add_decimal(out, slice_between(at, digits + sizeof digits));
}

static struct slice take_part(struct slice *rest, char separator)
{
    const char *end = memchr(rest->data, separator, rest->size);
    struct slice part = slice_between(rest->data, end ? end : slice_end(*rest));
    *rest = slice_from(*rest, part.size + (end != NULL));
    return part;
}

bool position_add(struct buffer *out, struct slice text)
{
    uint64_t high = 0, low = 0;
    if (add_decimal(out, text))
        return true;
    const char *dot = memrchr(text.data, '.', text.size);
    if (!dot && slice_count(text, '/'))
        return read_hex(take_part(&text, '/'), &high) && read_hex(text, &low) &&
               add_number(out, high << 32 | low);
    if (dot)
        text = slice_between(dot + 1, slice_end(text)); /* A binlog file counts by its ending. */
    if (!slice_count(text, ':'))
        return false;
    while (text.size) {
        struct slice part = take_part(&text, ':');
        if (dot ? !add_decimal(out, part) : !(read_hex(part, &low) && add_number(out, low)))
            return false;
    }
    return true;
}
