#include "format/parquet/spell_cells.h"

#include <assert.h>
#include <math.h>

#include "base/word.h"
#include "value/eight_digits.h"
#include "value/record.h"

enum {
    NUMBER_ROOM = 24,
    MOST_SMALL_SCALE = 17
};

/* What has this many digits or more is a wide number to number_parse. */
#define SMALL_LIMIT INT64_C(1000000000000000000)

static bool spell_any(struct datum_speller *speller, const struct data_type *type,
                      struct slice datum, struct cell *cell, struct arena *arena,
                      struct error *error)
{
    if (!datum.data) {
        cell->value = value_null();
        return true;
    }
    if (!datum_spell(speller, type, datum, &cell->value, error))
        return false;
    if (cell->value.data != datum.data)
        cell->value.data = arena_copy(arena, value_spelling(&cell->value)).data;
    return true;
}

/* It has no loop, since the lengths in a column vary. It may write on the 16 bytes before `end`. */
ALWAYS_INLINE char *put_short_magnitude(char *end, uint64_t magnitude, int scale)
{
    uint64_t digits = eight_digits_of(magnitude), text = digits + '0' * EACH_BYTE;
    int zeros = __builtin_ctzll(digits | UINT64_C(1) << (7 - scale) * 8) / 8;
    memcpy(end - 8, &text, sizeof text);
    if (!scale)
        return end - (8 - zeros);
    text <<= scale * 8;
    memcpy(end - scale - 9, &text, sizeof text);
    end[-scale - 1] = '.';
    return end - (9 - zeros);
}

ALWAYS_INLINE char *put_magnitude(char *end, uint64_t rest, int scale)
{
    if (LIKELY(rest < 100000000 && scale < 8))
        return put_short_magnitude(end, rest, scale);
    char *at = end;
    if (scale) {
        int left = scale;
        for (; left >= 2; left -= 2, rest /= 100)
            memcpy(at -= 2, digit_pairs + rest % 100 * 2, 2);
        if (left) {
            *--at = (char)('0' + rest % 10);
            rest /= 10;
        }
        *--at = '.';
    }
    for (; rest >= 100; rest /= 100)
        memcpy(at -= 2, digit_pairs + rest % 100 * 2, 2);
    memcpy(at - 2, digit_pairs + rest * 2, 2);
    return at - 1 - (rest >= 10);
}

/* Writes backwards from `end`, and returns the start. */
ALWAYS_INLINE char *put_decimal(char *end, int64_t coefficient, int scale)
{
    uint64_t magnitude = coefficient < 0 ? -(uint64_t)coefficient : (uint64_t)coefficient;
    char *at = put_magnitude(end, magnitude, scale);
    at[-1] = '-';
    return at - (coefficient < 0);
}

static size_t spell_numbers(struct datum_speller *speller, const struct data_type *type,
                            struct spelling spelling, struct arena *arena, struct error *error)
{
    int scale = type->kind == TYPE_DECIMAL ? type->scale : 0;
    size_t room = spelling.count * NUMBER_ROOM;
    char *end = (char *)arena_alloc(arena, room) + room;
    for (size_t i = 0; i < spelling.count; i++) {
        struct slice datum = spelling.datums[i];
        struct cell *cell = &spelling.cells[i];
        int64_t coefficient = LIKELY(datum.data) ? datum_integer(datum) : SMALL_LIMIT;
        if (UNLIKELY(coefficient >= SMALL_LIMIT || coefficient <= -SMALL_LIMIT)) {
            if (!spell_any(speller, type, datum, cell, arena, error))
                return i;
            continue;
        }
        char *start = put_decimal(end, coefficient, scale);
        cell->value = (struct value){start, (uint32_t)(end - start), VALUE_NUMBER, VALUE_IS_NUMBER};
        cell->number = (struct number){coefficient, scale, false};
        end = start;
    }
    return spelling.count;
}

/* Finds the number with the fewest places, from one to six, that reads back as `real`. That is
 * what real_write spells. Below this limit it is the only one with six places that does. */
ALWAYS_INLINE bool find_short_real(double real, struct number *number)
{
    if (!(fabs(real) >= 1e-4 && fabs(real) < 1e9))
        return false;
    int64_t digits = (int64_t)(real * 1e6 + copysign(0.5, real));
    if ((double)digits / 1e6 != real)
        return false;
    int32_t scale = 6;
    if (digits % 10000 == 0) {
        digits /= 10000;
        scale = 2;
    }
    for (; scale > 2 && digits % 10 == 0; scale--)
        digits /= 10;
    int64_t shorter[] = {digits, digits / 10};
    bool ends_in_zero = shorter[1] * 10 == digits;
    *number = (struct number){shorter[ends_in_zero], scale - ends_in_zero, false};
    return true;
}

static size_t spell_doubles(struct datum_speller *speller, const struct data_type *type,
                            struct spelling spelling, struct arena *arena, struct error *error)
{
    size_t room = spelling.count * NUMBER_ROOM;
    char *end = (char *)arena_alloc(arena, room) + room;
    for (size_t i = 0; i < spelling.count; i++) {
        struct slice datum = spelling.datums[i];
        struct cell *cell = &spelling.cells[i];
        struct number number;
        if (!datum.data || !find_short_real(datum_real(datum), &number)) {
            if (!spell_any(speller, type, datum, cell, arena, error))
                return i;
            continue;
        }
        char *start = put_decimal(end, number.coefficient, number.scale);
        cell->value = (struct value){start, (uint32_t)(end - start), VALUE_NUMBER, VALUE_IS_NUMBER};
        cell->number = number;
        end = start;
    }
    return spelling.count;
}

static size_t spell_times(struct datum_speller *speller, const struct data_type *type,
                          struct spelling spelling, struct arena *arena, struct error *error)
{
    bool is_instant = type->kind == TYPE_TIMESTAMP, is_date = type->kind == TYPE_DATE;
    struct time_style style = is_instant ? speller->time_style : (struct time_style){0};
    struct time_text *text = is_instant ? &speller->styled : &speller->plain;
    int64_t unit = is_date ? DAY : type->unit;
    size_t unwanted = is_instant ? 0 : strlen(is_date ? "T00:00:00.000Z" : "Z");
    char *to = arena_alloc(arena, spelling.skips_times ? 0 : spelling.count * TIME_MOST_BYTES);
    for (size_t i = 0; i < spelling.count; i++) {
        struct slice datum = spelling.datums[i];
        struct cell *cell = &spelling.cells[i];
        int128 time = LIKELY(datum.data) ? (int128)datum_integer(datum) * unit : TIME_INFINITY;
        bool is_plain = time_is_near(time) && (type->calendar == CALENDAR_GREGORIAN || time >= 0);
        if (UNLIKELY(!is_plain || style.unit)) {
            if (!spell_any(speller, type, datum, cell, arena, error))
                return i;
            continue;
        }
        char *end = spelling.skips_times
                        ? to
                        : time_put_iso(to, style.zone, (int64_t)time, text) - unwanted;
        cell->value = (struct value){to, (uint32_t)(end - to), VALUE_STRING, VALUE_IS_TIME};
        cell->time = (int64_t)time;
        to = end;
    }
    return spelling.count;
}

/* Marks the bytes that JSON escapes, and those that are not ASCII. */
static inline uint64_t marks_unusual(uint64_t word, char backslash)
{
    return word_bytes_below(word, ' ') | word_bytes_equal(word, '"') |
           word_bytes_equal(word, backslash) | (word & 0x80 * EACH_BYTE);
}

static size_t spell_strings(struct datum_speller *speller, const struct data_type *type,
                            struct spelling spelling, struct arena *arena, struct error *error)
{
    for (size_t i = 0; i < spelling.count; i++) {
        struct slice datum = spelling.datums[i];
        bool is_usual =
            datum.data && datum.size <= RECORD_MOST_BYTES &&
            word_find(datum.data, slice_end(datum), marks_unusual, '\\') == slice_end(datum);
        if (LIKELY(is_usual))
            spelling.cells[i].value = value_of(VALUE_STRING, datum);
        else if (!spell_any(speller, type, datum, &spelling.cells[i], arena, error))
            return i;
    }
    return spelling.count;
}

static bool is_small_number(const struct data_type *type)
{
    if (type->kind == TYPE_DECIMAL)
        return type->scale <= MOST_SMALL_SCALE;
    return type->kind >= TYPE_BYTE && type->kind <= TYPE_LONG;
}

size_t spell_cells(struct datum_speller *speller, const struct data_type *type,
                   struct spelling spelling, struct arena *arena, struct error *error)
{
    assert(spelling.count <= MOST_SPELLED);
    bool is_integer =
        (type->physical == PHYSICAL_INT32 || type->physical == PHYSICAL_INT64) && !type->promoted;
    if (is_integer && is_small_number(type))
        return spell_numbers(speller, type, spelling, arena, error);
    if (is_integer && type->kind >= TYPE_DATE && type->kind <= TYPE_LOCAL_TIMESTAMP)
        return spell_times(speller, type, spelling, arena, error);
    if (type->kind == TYPE_DOUBLE && type->physical == PHYSICAL_DOUBLE && !type->promoted)
        return spell_doubles(speller, type, spelling, arena, error);
    if (type->kind == TYPE_STRING)
        return spell_strings(speller, type, spelling, arena, error);
    for (size_t i = 0; i < spelling.count; i++)
        if (!spell_any(speller, type, spelling.datums[i], &spelling.cells[i], arena, error))
            return i;
    return spelling.count;
}
