#include "value/order.h"

#include "value/key.h"

enum {
    TAG_NULL,
    TAG_NEGATIVE,
    TAG_ZERO,
    TAG_POSITIVE,
    TAG_TIME,
    TAG_TEXT
};
enum {
    LEADING_DIGITS = 18,
    EXPONENT_BIAS = 0x8000
};

static void add_big_endian(struct buffer *out, uint64_t number, size_t size)
{
    uint64_t swapped = __builtin_bswap64(number << (8 - size) * 8);
    memcpy(buffer_reserve(out, sizeof swapped), &swapped, sizeof swapped);
    out->size += size;
}

void order_add_time(struct buffer *out, int64_t time)
{
    buffer_add_byte(out, TAG_TIME);
    add_big_endian(out, ordered_bits(time), 8);
}

/* The first 18 significant digits, and their count in all. Any more go to `rest`. */
static uint64_t split_digits(struct slice text, int *digits, struct buffer *rest)
{
    uint64_t leading = 0;
    for (size_t i = 0; i < text.size && ascii_lower(text.data[i]) != 'e'; i++) {
        if (!is_digit(text.data[i]) || (!*digits && text.data[i] == '0'))
            continue;
        if (++*digits <= LEADING_DIGITS)
            leading = leading * 10 + (uint64_t)(text.data[i] - '0');
        else
            buffer_add_byte(rest, text.data[i]);
    }
    while (rest->size && rest->data[rest->size - 1] == '0')
        rest->size--;
    return leading;
}

/* The sign, the exponent, 18 digits, any further ones, and a 0; all inverted if negative. */
static void add_number(struct buffer *out, const struct cell *cell)
{
    const struct number *number = &cell->number;
    struct buffer rest = {0};
    int digits = 0;
    bool negative = number->wide ? *slice_trim(value_spelling(&cell->value)).data == '-'
                                 : number->coefficient < 0;
    uint64_t leading = number->wide
                           ? split_digits(value_spelling(&cell->value), &digits, &rest)
                           : (uint64_t)(negative ? -number->coefficient : number->coefficient);
    if (!number->wide && leading) {
        digits = (64 - __builtin_clzll(leading)) * 1233 >> 12; /* Times log10(2). */
        digits += leading >= (uint64_t)number_powers_of_ten[digits];
    }
    buffer_add_byte(out, (char)(!leading ? TAG_ZERO : negative ? TAG_NEGATIVE : TAG_POSITIVE));
    if (!leading)
        return;
    size_t start = out->size;
    add_big_endian(out, (uint64_t)(EXPONENT_BIAS + digits - number->scale), 2);
    add_big_endian(
        out, leading * (uint64_t)number_powers_of_ten[LEADING_DIGITS - MIN(digits, LEADING_DIGITS)],
        8);
    if (rest.data) {
        buffer_add(out, buffer_slice(&rest));
        buffer_release(&rest);
    }
    buffer_add_byte(out, 0);
    for (size_t i = start; negative && i < out->size; i++)
        out->data[i] = (char)~out->data[i];
}

void order_add_cell(struct buffer *out, const struct cell *cell, struct arena *arena)
{
    if (value_is_null(&cell->value)) {
        buffer_add_byte(out, TAG_NULL);
    } else if (cell_kind(cell) == VALUE_IS_NUMBER) {
        add_number(out, cell);
    } else if (cell_kind(cell) == VALUE_IS_TIME) {
        order_add_time(out, cell->time);
    } else {
        buffer_add_byte(out, TAG_TEXT);
        key_add_part(out, &cell->value, arena);
    }
}
