/* The hot path of reading times: RFC 3339 in UTC, on the same day as the column's last. It is here
 * so that the decoder can have it inline. All else is in read.c. */
#ifndef ETIDE_VALUE_TIME_USUAL_H
#define ETIDE_VALUE_TIME_USUAL_H

#include "value/time/read.h"

/* The pairs of digits in a word such as "12:34:56", each in its first byte. Where `layout` has no
 * '0' the word must have the same byte, or the result is 0xFF throughout. */
static inline uint64_t read_pairs(uint64_t word, const char *layout)
{
    uint64_t marks = word_non_digits(load_word(layout)), literal = (marks >> 7) * 0xFF;
    uint64_t digits = word ^ load_word(layout);
    return (digits & literal) | word_non_digits(digits ^ '0' * EACH_BYTE)
               ? UINT64_MAX
               : digits * 10 + (digits >> 8);
}

/* Up to eight digits that end at `end`, with eight readable bytes before that; or -1. */
static inline int64_t read_fraction(const char *end, size_t digits)
{
    uint64_t kept = UINT64_MAX << (8 - digits) * 8,
             word = (load_word(end - 8) & kept) | ('0' * EACH_BYTE & ~kept);
    return word_non_digits(word)
               ? -1
               : (int64_t)number_of_eight_digits(word) * number_powers_of_ten[9 - digits];
}

/* `digits` is text with its layout taken off by exclusive or. This marks each byte that is above
 * the same byte of `most`, and perhaps later ones. */
static inline uint64_t digits_above(uint64_t digits, uint64_t most)
{
    return ((digits + (0x7F * EACH_BYTE - most)) | digits) & HIGH_BITS;
}

/* The commonest fraction, a point and three digits that end at `end`, in nanoseconds; or -1. */
ALWAYS_INLINE int64_t read_milliseconds(const char *end)
{
    uint64_t digits = (load_word(end - 8) ^ load_word("    .000")) >> 32;
    if (UNLIKELY(digits_above(digits, load_word("\0\11\11\11\0\0\0\0"))))
        return -1;
    uint64_t hundredths = (digits * 10 + (digits >> 8)) >> 8 & 0xFF;
    return (int64_t)(hundredths * 10 + (digits >> 24)) * MILLISECOND;
}

/* Whether `text` starts with the date that the cache holds. */
ALWAYS_INLINE bool is_cached_date(const struct time_cache *cache, const char *text)
{
    return load_word(text) == cache->year_and_month && load_word(text + 2) == cache->day &&
           cache->day;
}

/* YYYY-MM-DDTHH:MM:SS and up to eight digits of fraction, on the cache's day, as if in UTC. */
ALWAYS_INLINE bool read_on_known_day(const struct time_cache *cache, struct slice text,
                                     int64_t *time)
{
    enum {
        WHOLE = sizeof "YYYY-MM-DDTHH:MM:SS" - 1
    };
    const char *at = text.data;
    /* The difference wraps around for text that is too short. */
    if (text.size - WHOLE > 9 || !is_cached_date(cache, at))
        return false;
    if (at[10] != 'T' && at[10] != ' ')
        return false;
    uint64_t digits = load_word(at + 11) ^ load_word("00:00:00");
    uint64_t clock = digits * 10 + (digits >> 8);
    int64_t hour = (int64_t)(clock & 0xFF), minute = (int64_t)(clock >> 24 & 0xFF),
            second = (int64_t)(clock >> 48 & 0xFF);
    if (UNLIKELY(digits_above(digits, load_word("\2\11\0\5\11\0\5\11")) || hour > 23))
        return false;
    int64_t fraction = 0;
    if (text.size == WHOLE + strlen(".123")) {
        fraction = read_milliseconds(slice_end(text));
    } else if (text.size != WHOLE) {
        bool has_digits = at[WHOLE] == '.' && text.size > WHOLE + 1;
        fraction = has_digits ? read_fraction(slice_end(text), text.size - WHOLE - 1) : -1;
    }
    *time = (cache->midnight + hour * 3600 + minute * 60 + second) * SECOND + fraction;
    return fraction >= 0;
}

static inline bool time_format_takes_usual(const struct time_format *format)
{
    return !format->pattern && (!format->unit || format->also_auto);
}

/* For a format that takes such times. If it is false, time_parse must decide. */
ALWAYS_INLINE bool time_parse_usual(const struct time_format *format,
                                    const struct time_cache *cache, const struct value *value,
                                    int64_t *time)
{
    bool is_utc = value->size && value->data[value->size - 1] == 'Z';
    return (is_utc || !(format->zone || format->needs_zone)) &&
           read_on_known_day(cache, (struct slice){value->data, value->size - is_utc}, time);
}

#endif
