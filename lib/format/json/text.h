/* JSON text that has been made ready for scanning, and the steps over it that need no state. */
#ifndef ETIDE_FORMAT_JSON_TEXT_H
#define ETIDE_FORMAT_JSON_TEXT_H

#include "base/word.h"
#include "format/kernels.h"

/* A newline must follow the text, and SCAN_PADDING readable bytes. */
struct json_text {
    const char *start, *end;
    uint64_t *stops; /* See json_stops in format/kernels.h. */
    size_t capacity;
    const struct kernels *kernels;
};

void json_text_set(struct json_text *text, const struct kernels *kernels, struct slice bytes);
void json_text_release(struct json_text *text);

/* The first byte from `at` on that interrupts a string. */
ALWAYS_INLINE const char *json_next_stop(const struct json_text *text, const char *at)
{
    for (;; at += 56) {
        size_t offset = (size_t)(at - text->start);
        uint64_t stops = load_word((const char *)text->stops + offset / 8) >> offset % 8;
        if (LIKELY(stops))
            return at + word_lowest_bit(stops);
    }
}

/* Eight at a time: numbers vary in length, and a loop over bytes would mispredict its end. */
ALWAYS_INLINE const char *json_skip_digits(const char *at)
{
    for (;; at += 8) {
        uint64_t others = word_non_digits(load_word(at));
        if (LIKELY(others))
            return at + word_lowest_bit(others) / 8;
    }
}

/* The end of a number that starts with a digit and has no exponent, or NULL. */
ALWAYS_INLINE const char *json_skip_plain_number(const char *start)
{
    const char *at = json_skip_digits(start);
    if (UNLIKELY(at == start))
        return NULL;
    if (UNLIKELY(*start == '0') && at > start + 1)
        return NULL;
    if (*at == '.') {
        const char *fraction = at + 1;
        at = json_skip_digits(fraction);
        if (UNLIKELY(at == fraction))
            return NULL;
    }
    return UNLIKELY((*at | 0x20) == 'e') ? NULL : at;
}

/* The first 16 bytes of some known text, which two comparisons check. */
struct json_prefix {
    uint64_t text[2], mask[2];
};

static inline struct json_prefix json_prefix_of(struct slice known)
{
    struct json_prefix prefix = {0};
    memcpy(prefix.text, known.data, MIN(known.size, sizeof prefix.text));
    memset(prefix.mask, 0xFF, MIN(known.size, sizeof prefix.mask));
    return prefix;
}

ALWAYS_INLINE bool json_prefix_is_at(const struct json_prefix *prefix, const char *at)
{
    return !(((load_word(at) & prefix->mask[0]) ^ prefix->text[0]) |
             ((load_word(at + 8) & prefix->mask[1]) ^ prefix->text[1]));
}

/* Whether the rest of `known`, past its prefix, is there too. Only its last byte may be a newline,
 * so the comparison stops within the padding. */
ALWAYS_INLINE bool json_rest_is_at(struct slice known, const char *at)
{
    for (size_t i = sizeof(uint64_t[2]); i + 8 < known.size; i += 8)
        if (load_word(at + i) != load_word(known.data + i))
            return false;
    return load_word(at + known.size - 8) == load_word(slice_end(known) - 8);
}

#endif
