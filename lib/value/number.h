/* Reading decimal numbers without rounding. Arithmetic is in value/exact.h. */
#ifndef ETIDE_VALUE_NUMBER_H
#define ETIDE_VALUE_NUMBER_H

#include "base/buffer.h"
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
    NUMBER_TOO_LARGE
};

/* Takes what JSON spells, and also a plus sign, leading zeros, `.5`, `5.`, blanks around it, and
 * a decimal comma where the value allows one. */
enum number_result number_parse(const struct value *value, struct number *number);

/* The same, with a message that names the fix. */
bool number_read(const struct value *value, struct number *number, struct error *error);

/* The length of the JSON number that `text` starts with, or 0. */
size_t number_json_length(struct slice text);

/* Whether the value is a JSON number, or a cell spelled like one apart from a decimal comma. */
bool number_is_json(const struct value *value);

/* Writes such a value as JSON spells it. */
void number_write_json(struct buffer *out, const struct value *value);

extern const int64_t number_powers_of_ten[19];

#endif
