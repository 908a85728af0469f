/* Reading decimal numbers without rounding. Arithmetic is in value/exact.h. */
#ifndef ETIDE_VALUE_NUMBER_H
#define ETIDE_VALUE_NUMBER_H

#include "base/buffer.h"
#include "base/word.h"
#include "value/value.h"

/* Past these a number is refused, so that 1e999999999 cannot ask for a gigabyte of zeros. */
enum {
    NUMBER_MOST_DIGITS = 1000,
    NUMBER_MOST_EXPONENT = 1000
};

/* coefficient / 10^scale. A wide number has too many digits for that: its arithmetic starts again
 * from the value's text. */
struct number {
    int64_t coefficient;
    int32_t scale;
    bool wide;
};

enum number_result {
    NUMBER_OK,
    NUMBER_NOT_ONE,
    NUMBER_TOO_LARGE,
    NUMBER_AMBIGUOUS /* 1.234, where the decimal sign may be a comma. */
};

/* Takes what JSON spells, and also a plus sign, leading zeros, `.5`, `5.`, blanks around it, and
 * a decimal comma or groups of digits where the value allows them. */
enum number_result number_parse(const struct value *value, struct number *number);

static inline uint64_t number_of_eight_digits(uint64_t word)
{
    word = (word & 0x0F * EACH_BYTE) * (10 << 8 | 1) >> 8;
    word = (word & UINT64_C(0x00FF00FF00FF00FF)) * (100 << 16 | 1) >> 16;
    return (word & UINT64_C(0x0000FFFF0000FFFF)) * (UINT64_C(10000) << 32 | 1) >> 32;
}

/* Ids, versions and epoch times: nine to sixteen digits and nothing else. */
static inline bool number_parse_long(const struct value *value, struct number *number)
{
    unsigned size = value->size;
    if (size - 9 >= 8)
        return false;
    uint64_t high = load_word(value->data), low = load_word(value->data + size - 8);
    if (word_non_digits(high) | word_non_digits(low))
        return false;
    *number =
        (struct number){(int64_t)(number_of_eight_digits(high << (16 - size) * 8) * 100000000 +
                                  number_of_eight_digits(low)),
                        0, false};
    return true;
}

/* In number.c, for the next: a minus sign, and then what that takes. */
bool number_parse_negative(const struct value *value, struct number *number);

/* `bytes` starts with the value's text, of one to eight bytes; what follows that is ignored. */
ALWAYS_INLINE bool number_parse_word(uint64_t bytes, const struct value *value,
                                     struct number *number)
{
    unsigned size = value->size;
    uint64_t word = (bytes ^ '0' * EACH_BYTE) << (8 - size) * 8 ^ '0' * EACH_BYTE;
    uint64_t others = word_non_digits(word);
    int32_t scale = 0;
    if (others) {
        unsigned shift = (unsigned)__builtin_ctzll(others) - 7;
        if (UNLIKELY(others & (others - 1) || (word >> shift & 0xFF) != '.' || size == 1 ||
                     value->flags & VALUE_DECIMAL_COMMA))
            return (char)bytes == '-' && number_parse_negative(value, number);
        uint64_t before = (UINT64_C(1) << shift) - 1;
        word = (word & before) << 8 | (word & ~before << 8);
        scale = (int32_t)(7 - shift / 8);
    }
    *number = (struct number){(int64_t)number_of_eight_digits(word), scale, false};
    return true;
}

/* The hot path: up to eight bytes of digits with a sign and a point at most, or a long whole
 * number. False for anything else. It has no loop, since the lengths in a column vary and a loop
 * would mispredict its end. */
ALWAYS_INLINE bool number_parse_short(const struct value *value, struct number *number)
{
    if (value->size - 1 >= 8)
        return number_parse_long(value, number);
    return number_parse_word(load_short(value_spelling(value)), value, number);
}

/* The same, for a value in a block of input, past whose end eight bytes may be read. */
ALWAYS_INLINE bool number_parse_scanned(const struct value *value, struct number *number)
{
    if (UNLIKELY(value->size - 1 >= 8))
        return number_parse_long(value, number);
    return number_parse_word(load_word(value->data), value, number);
}

/* As number_parse, but it fails with a message that names the fix. */
bool number_read(const struct value *value, struct number *number, struct error *error);

/* The length of the JSON number that `text` starts with, or 0. */
size_t number_json_length(struct slice text);

/* Whether the value is a JSON number, or a cell spelled like one apart from a decimal comma and its
 * groups. */
bool number_is_json(const struct value *value);

/* Writes such a value as JSON spells it. */
void number_write_json(struct buffer *out, const struct value *value);

/* Holds a written integer. */
struct integer_text {
    char bytes[24];
};

/* The value borrows `text`. */
struct value number_write_integer(int64_t integer, struct integer_text *text);

/* Whether `text` would be NUMBER_AMBIGUOUS in a file with semicolons. */
bool number_is_ambiguous(struct slice text);

extern const int64_t number_powers_of_ten[19];

#endif
