#include "value/order.h"

#include "value/key.h"
#include "value/time/far.h"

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
    EXPONENT_BIAS = 0x8000,
    FRACTION_SIZE = 4,
    NUMBER_HEAD_SIZE = 11 /* The sign, the exponent and the leading digits. */
};

ALWAYS_INLINE void add_big_endian(struct buffer *out, uint64_t number, size_t size)
{
    uint64_t swapped = __builtin_bswap64(number << (8 - size) * 8);
    memcpy(buffer_reserve(out, sizeof swapped), &swapped, sizeof swapped);
    out->size += size;
}

/* The first eight bytes are written at once, or comparing them would have to wait. */
void order_add_time(struct buffer *out, int64_t time)
{
    add_big_endian(out, (uint64_t)TAG_TIME << 56 | ordered_bits(time) >> 8, 8);
    buffer_add_byte(out, (char)time);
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

/* The first 18 digits as a number of exactly that many. */
static inline uint64_t pad_digits(uint64_t leading, int digits)
{
    return leading * (uint64_t)number_powers_of_ten[LEADING_DIGITS - MIN(digits, LEADING_DIGITS)];
}

static inline int count_digits(uint64_t positive)
{
    int digits = (64 - __builtin_clzll(positive)) * 1233 >> 12; /* Times log10(2). */
    return digits + (positive >= (uint64_t)number_powers_of_ten[digits]);
}

/* The sign, the exponent, 18 digits, any further ones, and a 0; all inverted if negative. */
NEVER_INLINE void add_number(struct buffer *out, const struct cell *cell)
{
    const struct number *number = &cell->number;
    struct buffer rest = {0};
    int digits = 0;
    bool negative;
    uint64_t leading;
    if (number->wide) {
        struct slice spelling = value_spelling(&cell->value);
        negative = *slice_trim(spelling).data == '-';
        leading = split_digits(spelling, &digits, &rest);
    } else {
        negative = number->coefficient < 0;
        leading = (uint64_t)(negative ? -number->coefficient : number->coefficient);
        if (leading)
            digits = count_digits(leading);
    }
    if (!leading) {
        buffer_add_byte(out, TAG_ZERO);
        return;
    }
    buffer_add_byte(out, negative ? TAG_NEGATIVE : TAG_POSITIVE);
    size_t start = out->size;
    add_big_endian(out, (uint64_t)(EXPONENT_BIAS + digits - number->scale), 2);
    add_big_endian(out, pad_digits(leading, digits), 8);
    if (rest.data) {
        buffer_add(out, buffer_slice(&rest));
        buffer_release(&rest);
    }
    buffer_add_byte(out, 0);
    for (size_t i = start; negative && i < out->size; i++)
        out->data[i] = (char)~out->data[i];
}

/* The same bytes for the usual version, a narrow positive number. They are stored as two whole
 * words, since a comparison that follows at once would wait for many small stores. */
static inline void add_narrow_positive(struct buffer *out, const struct number *number)
{
    int digits = count_digits((uint64_t)number->coefficient);
    uint64_t exponent = (uint16_t)(EXPONENT_BIAS + digits - number->scale);
    uint64_t padded = pad_digits((uint64_t)number->coefficient, digits);
    uint64_t first =
        __builtin_bswap64((uint64_t)TAG_POSITIVE << 56 | exponent << 40 | padded >> 24);
    uint64_t second = __builtin_bswap64(padded << 40);
    char *to = buffer_reserve(out, sizeof first + sizeof second);
    out->size += NUMBER_HEAD_SIZE + 1;
    memcpy(to, &first, sizeof first);
    memcpy(to + sizeof first, &second, sizeof second);
}

void order_add_cell(struct buffer *out, const struct cell *cell, struct arena *arena)
{
    if (value_is_null(&cell->value)) {
        buffer_add_byte(out, TAG_NULL);
    } else if (cell_kind(cell) == VALUE_IS_NUMBER) {
        if (LIKELY(!cell->number.wide && cell->number.coefficient > 0))
            add_narrow_positive(out, &cell->number);
        else
            add_number(out, cell);
    } else if (cell_kind(cell) == VALUE_IS_TIME) {
        order_add_time(out, cell->time);
        if (UNLIKELY(time_rank_is_far(cell->time)))
            add_big_endian(out, (uint64_t)cell_far_nanoseconds(cell), FRACTION_SIZE);
    } else {
        buffer_add_byte(out, TAG_TEXT);
        key_add_text(out, value_text(&cell->value, arena));
    }
}

static int64_t time_in(struct slice part)
{
    return (int64_t)ordered_bits((int64_t)__builtin_bswap64(load_word(part.data + 1)));
}

static bool is_unranked(int64_t time)
{
    return time == TIME_MIN || time == TIME_MAX;
}

/* The size of the first cell, or of all the bytes if they are damaged. */
static size_t part_size(struct slice stored)
{
    enum {
        TIME_SIZE = 9
    };
    char tag = stored.data[0];
    if (tag == TAG_NULL || tag == TAG_ZERO)
        return 1;
    if (tag == TAG_TIME && stored.size >= TIME_SIZE) {
        bool has_fraction = time_rank_is_far(time_in(stored)) && !is_unranked(time_in(stored));
        return MIN(stored.size, TIME_SIZE + (has_fraction ? (size_t)FRACTION_SIZE : 0));
    }
    size_t head = MIN(stored.size, tag == TAG_TEXT ? 1 : (size_t)NUMBER_HEAD_SIZE);
    const char *last =
        memchr(stored.data + head, tag == TAG_NEGATIVE ? 0xFF : 0, stored.size - head);
    return last ? (size_t)(last + 1 - stored.data) : stored.size;
}

/* The cell that a part stands for, if cell_upgrade may change it; else a null one. */
static struct cell cell_of_part(struct slice part)
{
    struct cell cell = {0};
    if (part.data[0] == TAG_TEXT && part.size > 1) {
        cell.value = value_of(VALUE_TEXT, (struct slice){part.data + 1, part.size - 2});
    } else if (part.data[0] == TAG_TIME && part.size > 8 && is_unranked(time_in(part))) {
        cell.value =
            (struct value){.data = "", .size = 0, .type = VALUE_TEXT, .flags = VALUE_IS_TIME};
        cell.time = time_in(part);
    }
    return cell;
}

void order_upgrade(struct buffer *out, struct slice stored, const struct time_format *format,
                   order_lookup *lookup, void *context)
{
    for (size_t index = 0; stored.size; index++) {
        struct slice part = {stored.data, part_size(stored)};
        stored = slice_from(stored, part.size);
        struct cell cell = cell_of_part(part);
        if (cell_kind(&cell) == VALUE_IS_TIME && lookup) {
            cell.value = lookup(context, index);
            cell.value.flags |= VALUE_IS_TIME;
            if (value_is_null(&cell.value))
                cell = cell_of_part(part);
        }
        cell_upgrade(&cell, format);
        if (cell_kind(&cell) == VALUE_IS_TIME)
            order_add_cell(out, &cell, NULL);
        else
            buffer_add(out, part);
    }
}
