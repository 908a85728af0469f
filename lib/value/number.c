#include "value/number.h"

#include <inttypes.h>
#include <stdio.h>

enum {
    MOST_NARROW_DIGITS = 18
};

const int64_t number_powers_of_ten[19] = {
    1,
    10,
    100,
    1000,
    10000,
    100000,
    1000000,
    10000000,
    100000000,
    1000000000,
    10000000000,
    100000000000,
    1000000000000,
    10000000000000,
    100000000000000,
    1000000000000000,
    10000000000000000,
    100000000000000000,
    1000000000000000000,
};

static const char *skip_digits(const char *at, const char *end)
{
    while (at < end && is_digit(*at))
        at++;
    return at;
}

static const char *add_digits(const char *at, const char *end, uint64_t *sum)
{
    for (; at < end && is_digit(*at); at++)
        *sum = *sum * 10 + (uint64_t)(*at - '0');
    return at;
}

static const char *skip_sign(const char *at, const char *end)
{
    return at + (at < end && (*at == '-' || *at == '+'));
}

static enum number_result apply_exponent(const char *at, const char *end, struct number *number)
{
    const char *digits = skip_sign(at + 1, end);
    uint64_t exponent = 0;
    if (ascii_lower(*at) != 'e' || digits == end || add_digits(digits, end, &exponent) != end)
        return NUMBER_NOT_ONE;
    if (end - digits > MOST_NARROW_DIGITS || exponent > NUMBER_MOST_EXPONENT)
        return NUMBER_TOO_LARGE;
    number->scale += at[1] == '-' ? (int32_t)exponent : -(int32_t)exponent;
    return NUMBER_OK;
}

/* The first group has up to three digits, and no leading zero. */
static bool can_lead_groups(const char *first, const char *at)
{
    return at > first && at - first <= 3 && *first != '0';
}

/* Past a separator and three digits, or NULL. */
static const char *skip_group(const char *at, const char *end, char sign)
{
    const char *const separators[] = {(char[]){sign, '\0'}, " ", "'", "\xC2\xA0", "\xE2\x80\xAF"};
    for (size_t i = 0; i < COUNT_OF(separators); i++) {
        size_t size = strlen(separators[i]);
        if (slice_starts_with(slice_between(at, end), slice_of(separators[i])))
            return skip_digits(at + size, end) - at == (ptrdiff_t)size + 3 ? at + size + 3 : NULL;
    }
    return NULL;
}

/* Whether the digits from `first` to `at` are followed by a point and just three more, as in
 * 1.234. */
static bool may_be_thousands(const char *first, const char *at, const char *end)
{
    return end - at == 4 && *at == '.' && can_lead_groups(first, at) && skip_group(at, end, '.');
}

/* With a decimal comma a point is decimal too, unless the user has said that it groups digits. */
static bool is_decimal_sign(char c, bool comma, bool grouped)
{
    if (c == ',')
        return comma;
    return c == '.' && !(comma && grouped);
}

bool number_parse_negative(const struct value *value, struct number *number)
{
    struct value magnitude = *value;
    magnitude.data++;
    magnitude.size--;
    if (!magnitude.size || *magnitude.data == '-' || !number_parse_short(&magnitude, number))
        return false;
    number->coefficient = -number->coefficient;
    return true;
}

enum number_result number_parse(const struct value *value, struct number *number)
{
    if (value->type < VALUE_NUMBER)
        return NUMBER_NOT_ONE;
    if (number_parse_short(value, number))
        return NUMBER_OK;
    struct slice text = slice_trim(value_spelling(value));
    const char *end = slice_end(text), *first = skip_sign(text.data, end);
    uint64_t sum = 0;
    const char *at = add_digits(first, end, &sum);
    ptrdiff_t digits = at - first, scale = 0;
    bool comma = value->flags & VALUE_DECIMAL_COMMA, grouped = value->flags & VALUE_GROUPED;
    if (comma && !grouped && may_be_thousands(first, at, end))
        return NUMBER_AMBIGUOUS;
    if (grouped && can_lead_groups(first, at)) {
        for (;;) {
            const char *next = skip_group(at, end, comma ? '.' : ',');
            if (!next)
                break;
            at = add_digits(next - 3, next, &sum);
            digits += 3;
        }
    }
    if (at < end && is_decimal_sign(*at, comma, grouped)) {
        const char *fraction = at + 1;
        at = add_digits(fraction, end, &sum);
        scale = at - fraction;
        digits += scale;
    }
    if (!digits)
        return NUMBER_NOT_ONE;
    *number = (struct number){(int64_t)(*text.data == '-' ? -sum : sum), (int32_t)scale,
                              digits > MOST_NARROW_DIGITS};
    enum number_result result = at < end ? apply_exponent(at, end, number) : NUMBER_OK;
    return result == NUMBER_OK && digits > NUMBER_MOST_DIGITS ? NUMBER_TOO_LARGE : result;
}

static const char *advice(const struct value *value)
{
    struct slice text = value_spelling(value);
    bool has_digit = false;
    for (size_t i = 0; i < text.size; i++)
        has_digit |= is_digit(text.data[i]);
    if (value->type == VALUE_NESTED)
        return "is not a number; name a field inside it, as in a.b";
    if (value->type == VALUE_BOOLEAN)
        return "is not a number; to count where a condition holds, write count(*) filter (where "
               "CONDITION), or for 1 and 0, cast(CONDITION as bigint)";
    bool has_separator = slice_count(text, ',') || slice_count(text, '.') > 1 ||
                         slice_count(slice_trim(text), ' ') || slice_count(text, '\'') ||
                         slice_count(text, '\xC2');
    if (has_digit && has_separator && value->type == VALUE_CELL && !(value->flags & VALUE_GROUPED))
        return "is not a plain number; if it has a decimal comma or groups of digits, say which "
               "sign is decimal with --decimal comma or --decimal point";
    if (has_digit && value->flags & VALUE_GROUPED)
        return "is not a number with the sign of --decimal; write it with that and no unit";
    if (has_digit && *text.data != '#') /* As in #DIV/0! */
        return "is not a number; write it with a decimal point and no unit or grouping";
    return "is not a number; if it means no value, say so with --null TEXT";
}

bool number_read(const struct value *value, struct number *number, struct error *error)
{
    enum number_result result = number_parse(value, number);
    if (result == NUMBER_AMBIGUOUS)
        return value_error(value,
                           "may be a fraction, or thousands in a file with semicolons; say which "
                           "sign is decimal with --decimal point or --decimal comma",
                           error);
    if (result == NUMBER_TOO_LARGE)
        return value_error(value,
                           "is past the limit for arithmetic, 1,000 digits and an exponent of "
                           "1,000",
                           error);
    if (result == NUMBER_NOT_ONE)
        return value_error(value, advice(value), error);
    return true;
}

static size_t json_length(struct slice text, bool comma)
{
    const char *end = slice_end(text), *first = text.data + (text.size && *text.data == '-');
    const char *at = first < end && *first == '0' ? first + 1 : skip_digits(first, end);
    if (at == first)
        return 0;
    if (end - at > 1 && (*at == '.' || (comma && *at == ',')) && is_digit(at[1]))
        at = skip_digits(at + 1, end);
    if (at < end && ascii_lower(*at) == 'e') {
        const char *digits = skip_sign(at + 1, end);
        if (digits < end && is_digit(*digits))
            at = skip_digits(digits, end);
    }
    return (size_t)(at - text.data);
}

size_t number_json_length(struct slice text)
{
    return json_length(text, false);
}

/* The high bytes are those of no-break spaces. */
static bool is_in_separator(char c)
{
    return c & 0x80 || strchr(".,' ", c);
}

/* Copies a number without its plus and what groups its digits, and with a point as its decimal
 * sign. The copy is never the longer. */
static char *put_plain(char *to, const struct value *value)
{
    char sign = value->flags & VALUE_DECIMAL_COMMA ? ',' : '.';
    for (const char *at = value->data; at < value->data + value->size; at++) {
        bool is_dropped = value->flags & VALUE_GROUPED && *at != sign &&
                          (is_in_separator(*at) || (*at == '+' && at == value->data));
        if (!is_dropped)
            *to++ = (char)(*at == sign ? '.' : *at);
    }
    return to;
}

/* With a decimal comma, 1.200 must not go into JSON as it is. Three points and no comma are rather
 * an address. */
static bool is_grouped_number(const struct value *value)
{
    struct slice text = value_spelling(value);
    struct number number;
    char plain[64];
    if (text.size > sizeof plain || number_parse(value, &number) != NUMBER_OK ||
        (slice_count(text, '.') == 3 && !slice_count(text, ',')))
        return false;
    struct slice digits = slice_between(plain, put_plain(plain, value));
    return json_length(digits, false) == digits.size;
}

bool number_is_json(const struct value *value)
{
    struct slice text = value_spelling(value);
    bool comma = value->flags & VALUE_DECIMAL_COMMA;
    if (value->type != VALUE_CELL || !text.size)
        return value->type == VALUE_NUMBER;
    bool is_plain = json_length(text, comma) == text.size;
    if (LIKELY(!(value->flags & VALUE_GROUPED)))
        return is_plain;
    if (is_plain && !(comma && slice_count(text, '.')))
        return true;
    /* A telephone number has a plus and spaces, but no sign that only a number would. */
    bool is_like_telephone =
        *text.data == '+' && !slice_count(text, ',') && !slice_count(text, '.');
    return !is_like_telephone && is_grouped_number(value);
}

void number_write_json(struct buffer *out, const struct value *value)
{
    if (LIKELY(!(value->flags & (VALUE_DECIMAL_COMMA | VALUE_GROUPED)))) {
        buffer_add(out, value_spelling(value));
        return;
    }
    char *end = put_plain(buffer_reserve(out, value->size), value);
    out->size = (size_t)(end - out->data);
}

bool number_is_ambiguous(struct slice text)
{
    struct value value = {.data = text.data,
                          .size = (uint32_t)text.size,
                          .type = VALUE_CELL,
                          .flags = VALUE_DECIMAL_COMMA};
    return text.size >= strlen("1.234") && text.data[text.size - 4] == '.' &&
           number_parse(&value, &(struct number){0}) == NUMBER_AMBIGUOUS;
}

struct value number_write_integer(int64_t integer, struct integer_text *text)
{
    int size = snprintf(text->bytes, sizeof text->bytes, "%" PRId64, integer);
    return value_of(VALUE_NUMBER, (struct slice){text->bytes, (size_t)size});
}
