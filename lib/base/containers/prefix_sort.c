#include "base/containers/prefix_sort.h"

#include <stdlib.h>

enum {
    MOST_TO_INSERT = 24,
    MOST_DIGIT_BITS = 8,
    DEEPEST_RADIX = 64, /* In bytes of the key. Keys that agree for longer are compared whole. */
    ITEMS_AHEAD = 12
};

static inline bool is_before(struct sort_slot a, struct sort_slot b, sort_key_getter *key_of)
{
    if (LIKELY(a.prefix != b.prefix) || !key_of)
        return a.prefix < b.prefix;
    return slice_compare(key_of(a.item), key_of(b.item)) < 0;
}

static void insertion_sort(struct sort_slot *slots, size_t count, sort_key_getter *key_of)
{
    for (size_t i = 1; i < count; i++) {
        struct sort_slot slot = slots[i];
        size_t place = i;
        for (; place && is_before(slot, slots[place - 1], key_of); place--)
            slots[place] = slots[place - 1];
        slots[place] = slot;
    }
}

static int compare_keys(const void *a, const void *b, void *getter)
{
    sort_key_getter *key_of = *(sort_key_getter **)getter;
    return slice_compare(key_of(((const struct sort_slot *)a)->item),
                         key_of(((const struct sort_slot *)b)->item));
}

/* Some bits of a prefix. */
struct digit {
    unsigned shift;
    size_t values;
};

/* It starts at the highest of the `differing` bits, and has about as many values as there are
 * slots.
 */
static struct digit choose_digit(uint64_t differing, size_t count)
{
    unsigned top = 64 - (unsigned)__builtin_clzll(differing);
    unsigned bits = MIN(64 - (unsigned)__builtin_clzll(count), MOST_DIGIT_BITS);
    bits = MIN(bits, top);
    return (struct digit){.shift = top - bits, .values = (size_t)1 << bits};
}

static size_t digit_of(struct sort_slot slot, struct digit digit)
{
    return slot.prefix >> digit.shift & (digit.values - 1);
}

/* Moves the slots into a bucket for each value of the digit, and sets `ends` to the index after
 * each bucket. */
static void distribute(struct sort_slot *slots, size_t count, struct digit digit, size_t *ends)
{
    size_t next[1 << MOST_DIGIT_BITS];
    memset(ends, 0, digit.values * sizeof *ends);
    for (size_t i = 0; i < count; i++)
        ends[digit_of(slots[i], digit)]++;
    for (size_t value = 0, sum = 0; value < digit.values; value++) {
        next[value] = sum;
        sum += ends[value];
        ends[value] = sum;
    }
    for (size_t value = 0; value < digit.values; value++) {
        while (next[value] < ends[value]) {
            struct sort_slot *from = &slots[next[value]], slot = *from;
            struct sort_slot *to = &slots[next[digit_of(slot, digit)]++];
            *from = *to;
            *to = slot;
        }
    }
}

static void read_prefixes(struct sort_slot *slots, size_t count, size_t depth,
                          sort_key_getter *key_of)
{
    for (size_t i = 0; i < count; i++) {
        __builtin_prefetch(slots[MIN(i + ITEMS_AHEAD, count - 1)].item);
        slots[i].prefix = sort_prefix(key_of(slots[i].item), depth);
    }
}

/* The keys agree in their first `depth` bytes, and the prefixes hold the next eight. */
static void sort_from(struct sort_slot *slots, size_t count, size_t depth, sort_key_getter *key_of)
{
    if (count <= MOST_TO_INSERT) {
        insertion_sort(slots, count, key_of);
        return;
    }
    uint64_t differing = 0;
    for (size_t i = 1; i < count; i++)
        differing |= slots[i].prefix ^ slots[0].prefix;

    if (differing) {
        size_t ends[1 << MOST_DIGIT_BITS];
        struct digit digit = choose_digit(differing, count);
        distribute(slots, count, digit, ends);
        for (size_t value = 0, start = 0; value < digit.values; start = ends[value++])
            if (ends[value] - start > 1)
                sort_from(slots + start, ends[value] - start, depth, key_of);
    } else if (key_of && depth < DEEPEST_RADIX) {
        read_prefixes(slots, count, depth + 8, key_of);
        sort_from(slots, count, depth + 8, key_of);
    } else if (key_of) {
        qsort_r(slots, count, sizeof *slots, compare_keys, &key_of);
    }
}

void prefix_sort(struct sort_slot *slots, size_t count, sort_key_getter *key_of)
{
    sort_from(slots, count, 0, key_of);
}
