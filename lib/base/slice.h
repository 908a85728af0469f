/* Borrowed bytes. A slice owns nothing and need not end in NUL. */
#ifndef ETIDE_BASE_SLICE_H
#define ETIDE_BASE_SLICE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define COUNT_OF(array) (sizeof(array) / sizeof(*(array)))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))
#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)

/* A function that only prefetches must be inlined, or GCC drops the calls as having no effect. */
#define ALWAYS_INLINE static inline __attribute__((always_inline))
#define NEVER_INLINE static __attribute__((noinline))

struct slice {
    const char *data;
    size_t size;
};

#define SLICE(literal) ((struct slice){literal, sizeof(literal) - 1})

/* The arguments of a "%.*s". */
#define SLICE_ARGS(slice) (int)(slice).size, (slice).data

static inline struct slice slice_of(const char *text)
{
    return (struct slice){text, strlen(text)};
}

static inline struct slice slice_between(const char *start, const char *end)
{
    return (struct slice){start, (size_t)(end - start)};
}

static inline struct slice slice_from(struct slice slice, size_t offset)
{
    return (struct slice){slice.data + offset, slice.size - offset};
}

static inline const char *slice_end(struct slice slice)
{
    return slice.data + slice.size;
}

static inline bool slice_equal(struct slice a, struct slice b)
{
    return a.size == b.size && (!a.size || memcmp(a.data, b.data, a.size) == 0);
}

/* Eight bytes from any address, the first in the lowest bits. */
static inline uint64_t load_word(const void *bytes)
{
    uint64_t word;
    _Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "etide needs a little-endian CPU");
    memcpy(&word, bytes, sizeof word);
    return word;
}

static inline int slice_compare(struct slice a, struct slice b)
{
    /* Most keys and versions differ early, and so need no call. */
    if (a.size >= 8 && b.size >= 8 && load_word(a.data) != load_word(b.data))
        return __builtin_bswap64(load_word(a.data)) < __builtin_bswap64(load_word(b.data)) ? -1 : 1;
    int order = a.size && b.size ? memcmp(a.data, b.data, MIN(a.size, b.size)) : 0;
    return order ? order : COMPARE(a.size, b.size);
}

/* For qsort. */
static inline int slice_compare_at(const void *a, const void *b)
{
    return slice_compare(*(const struct slice *)a, *(const struct slice *)b);
}

static inline bool slice_starts_with(struct slice slice, struct slice prefix)
{
    return slice.size >= prefix.size &&
           slice_equal((struct slice){slice.data, prefix.size}, prefix);
}

static inline bool slice_ends_with(struct slice slice, struct slice suffix)
{
    return slice.size >= suffix.size &&
           slice_equal(slice_from(slice, slice.size - suffix.size), suffix);
}

static inline bool is_digit(char c)
{
    return (unsigned char)(c - '0') < 10;
}

static inline bool is_letter(char c)
{
    return (unsigned char)((c | 0x20) - 'a') < 26;
}

static inline bool is_blank(char c)
{
    return c == ' ' || c == '\t' || c == '\r' || c == '\n';
}

static inline char ascii_lower(char c)
{
    return (char)(is_letter(c) ? c | 0x20 : c);
}

static inline bool slice_equal_ignoring_case(struct slice a, struct slice b)
{
    if (a.size != b.size)
        return false;
    for (size_t i = 0; i < a.size; i++)
        if (ascii_lower(a.data[i]) != ascii_lower(b.data[i]))
            return false;
    return true;
}

static inline struct slice slice_trim(struct slice slice)
{
    while (slice.size && is_blank(slice.data[0]))
        slice = slice_from(slice, 1);
    while (slice.size && is_blank(slice.data[slice.size - 1]))
        slice.size--;
    return slice;
}

/* Removes the first line from `text`, and returns it without its newline. */
static inline struct slice slice_take_line(struct slice *text)
{
    const char *end = memchr(text->data, '\n', text->size);
    struct slice line = end ? slice_between(text->data, end) : *text;
    *text = slice_from(*text, line.size + (end != NULL));
    return line;
}

static inline size_t slice_count(struct slice slice, char byte)
{
    size_t count = 0;
    for (size_t i = 0; i < slice.size; i++)
        count += slice.data[i] == byte;
    return count;
}

enum {
    CACHE_LINE = 64
};

/* Starts taking `size` bytes from any other core that has them. For x86-64 compilers emit a plain
 * prefetch instead, which leaves a second round trip for the write; old chips ignore this one. */
ALWAYS_INLINE void prefetch_to_write(const void *start, size_t size)
{
    for (const char *at = start; at < (const char *)start + size; at += CACHE_LINE) {
#ifdef __x86_64__
        __asm__ volatile("prefetchw (%0)" : : "r"(at));
#else
        __builtin_prefetch(at, 1);
#endif
    }
}

/* Up to eight bytes, padded with zeros, without reading beyond them. */
static inline uint64_t load_short(struct slice bytes)
{
    const unsigned char *at = (const unsigned char *)bytes.data;
    size_t size = bytes.size;
    if (size < 4)
        return size ? at[0] | (uint64_t)at[size / 2] << size / 2 * 8 |
                          (uint64_t)at[size - 1] << (size - 1) * 8
                    : 0;
    uint32_t low, high;
    memcpy(&low, at, sizeof low);
    memcpy(&high, at + size - 4, sizeof high);
    return low | (uint64_t)high << (size - 4) * 8;
}

/* Copies the bytes and returns their end there. Most values are short enough to need no call. */
ALWAYS_INLINE char *slice_copy(char *to, struct slice bytes)
{
    size_t size = bytes.size;
    if (size > 32) {
        memcpy(to, bytes.data, size);
    } else if (size >= 16) {
        memcpy(to, bytes.data, 16);
        memcpy(to + size - 16, bytes.data + size - 16, 16);
    } else if (size >= 8) {
        memcpy(to, bytes.data, 8);
        memcpy(to + size - 8, bytes.data + size - 8, 8);
    } else if (size >= 4) {
        memcpy(to, bytes.data, 4);
        memcpy(to + size - 4, bytes.data + size - 4, 4);
    } else if (size) {
        to[0] = bytes.data[0];
        to[size / 2] = bytes.data[size / 2];
        to[size - 1] = bytes.data[size - 1];
    }
    return to + size;
}

/* An unsigned number that sorts as `number` does. */
static inline uint64_t ordered_bits(int64_t number)
{
    return (uint64_t)number ^ UINT64_C(1) << 63;
}

/* Names or other short texts given on the command line. */
struct text_list {
    struct slice *items;
    size_t count;
};

/* The index of `text`, or -1. */
static inline int text_list_find(struct text_list list, struct slice text)
{
    for (size_t i = 0; i < list.count; i++)
        if (slice_equal(list.items[i], text))
            return (int)i;
    return -1;
}

static inline bool text_list_equal(struct text_list a, struct text_list b)
{
    for (size_t i = 0; a.count == b.count && i < a.count; i++)
        if (!slice_equal(a.items[i], b.items[i]))
            return false;
    return a.count == b.count;
}

#endif
