#include "base/containers/prefix_sort.h"

#include <stdlib.h>

#include "base/tasks.h"

enum {
    MOST_TO_INSERT = 24,
    MOST_DIGIT_BITS = 8,
    MOST_ROUNDS = 16, /* Of reading prefixes. Keys that are still tied are then compared whole. */
    ITEMS_AHEAD = 12
};

static void insertion_sort(struct sort_slot *slots, size_t count)
{
    for (size_t i = 1; i < count; i++) {
        struct sort_slot slot = slots[i];
        size_t place = i;
        for (; place && slot.prefix < slots[place - 1].prefix; place--)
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

static uint64_t differing_bits(const struct sort_slot *slots, size_t count)
{
    uint64_t differing = 0;
    for (size_t i = 1; i < count; i++)
        differing |= slots[i].prefix ^ slots[0].prefix;
    return differing;
}

static void sort_by_prefix(struct sort_slot *slots, size_t count)
{
    if (count <= MOST_TO_INSERT) {
        insertion_sort(slots, count);
        return;
    }
    uint64_t differing = differing_bits(slots, count);
    if (!differing)
        return;
    size_t ends[1 << MOST_DIGIT_BITS];
    struct digit digit = choose_digit(differing, count);
    distribute(slots, count, digit, ends);
    for (size_t value = 0, start = 0; value < digit.values; start = ends[value++])
        if (ends[value] - start > 1)
            sort_by_prefix(slots + start, ends[value] - start);
}

/* What the keys of some slots are known to share. */
struct agreement {
    sort_key_getter *key_of;
    size_t depth; /* The prefixes hold the eight bytes from here, and all before are equal. */
    size_t rounds;
};

/* The first place from `depth` on at which the keys are not all the same, or at which one ends. */
static size_t first_difference(const struct sort_slot *slots, size_t count, size_t depth,
                               sort_key_getter *key_of)
{
    struct slice first = key_of(slots[0].item);
    size_t shared = MAX(first.size, depth);
    for (size_t i = 1; i < count && shared > depth; i++) {
        __builtin_prefetch(slots[MIN(i + ITEMS_AHEAD, count - 1)].item);
        struct slice key = key_of(slots[i].item);
        size_t limit = MIN(shared, key.size), at = depth;
        while (at + 8 <= limit && load_word(key.data + at) == load_word(first.data + at))
            at += 8;
        while (at < limit && key.data[at] == first.data[at])
            at++;
        shared = at;
    }
    return shared;
}

/* For slots whose prefixes are all equal: gives them the next prefixes to sort by. If those will
 * settle the order, the result has no `key_of`. */
static struct agreement read_later_bytes(struct sort_slot *slots, size_t count,
                                         struct agreement agreement)
{
    sort_key_getter *key_of = agreement.key_of;
    size_t depth = first_difference(slots, count, agreement.depth + 8, key_of);
    bool has_more = false;
    for (size_t i = 0; i < count; i++) {
        __builtin_prefetch(slots[MIN(i + ITEMS_AHEAD, count - 1)].item);
        struct slice key = key_of(slots[i].item);
        has_more |= key.size > depth;
        slots[i].prefix = sort_prefix(key, depth);
    }
    /* Keys that have all ended can differ only in how many zero bytes they end with. */
    for (size_t i = 0; !has_more && i < count; i++)
        slots[i].prefix = key_of(slots[i].item).size;
    return (struct agreement){has_more ? key_of : NULL, depth, agreement.rounds + 1};
}

static void sort_slots(struct sort_slot *slots, size_t count, struct agreement agreement);

static void sort_by_later_bytes(struct sort_slot *slots, size_t count, struct agreement agreement)
{
    if (agreement.rounds < MOST_ROUNDS)
        sort_slots(slots, count, read_later_bytes(slots, count, agreement));
    else
        qsort_r(slots, count, sizeof *slots, compare_keys, &agreement.key_of);
}

/* The slots are in the order of their prefixes. This sorts each stretch of equal ones. */
static void sort_ties(struct sort_slot *slots, size_t count, struct agreement agreement)
{
    for (size_t start = 0, end, fetched = 1; start < count; start = end) {
        for (end = start + 1; end < count && slots[end].prefix == slots[start].prefix;)
            end++;
        for (fetched = MAX(fetched, end + 1); fetched < MIN(end + 2 * ITEMS_AHEAD, count);
             fetched++) {
            if (slots[fetched].prefix != slots[fetched - 1].prefix)
                continue;
            __builtin_prefetch(slots[fetched - 1].item);
            __builtin_prefetch(slots[fetched].item);
        }
        if (end - start > 1)
            sort_by_later_bytes(slots + start, end - start, agreement);
    }
}

static void sort_slots(struct sort_slot *slots, size_t count, struct agreement agreement)
{
    sort_by_prefix(slots, count);
    if (agreement.key_of)
        sort_ties(slots, count, agreement);
}

void prefix_sort(struct sort_slot *slots, size_t count, sort_key_getter *key_of)
{
    sort_slots(slots, count, (struct agreement){.key_of = key_of});
}

/* On many threads. The first steps of the same sort divide the slots, until a piece is small enough
 * to be a task. */

enum {
    LEAST_PIECE = 16 << 10,
    PIECES_FOR_THREAD = 4,
    MOST_PIECES = 64 /* At one time. */
};

struct piece {
    struct task task;
    struct sort_slot *slots;
    size_t count;
    struct agreement agreement;
};

struct division {
    struct piece pieces[MOST_PIECES];
    size_t started, most_slots;
};

static void sort_piece(struct task *task)
{
    struct piece *piece = (struct piece *)task;
    sort_slots(piece->slots, piece->count, piece->agreement);
}

static void start_piece(struct division *division, struct sort_slot *slots, size_t count,
                        struct agreement agreement)
{
    if (count < 2)
        return;
    struct piece *piece = &division->pieces[division->started++ % MOST_PIECES];
    task_wait(&piece->task);
    *piece = (struct piece){.slots = slots, .count = count, .agreement = agreement};
    task_start(&piece->task, sort_piece);
}

static void divide(struct division *division, struct sort_slot *slots, size_t count,
                   struct agreement agreement)
{
    if (count <= division->most_slots || agreement.rounds == MOST_ROUNDS) {
        start_piece(division, slots, count, agreement);
        return;
    }
    uint64_t differing = differing_bits(slots, count);
    if (!differing) {
        if (agreement.key_of)
            divide(division, slots, count, read_later_bytes(slots, count, agreement));
        return;
    }
    size_t ends[1 << MOST_DIGIT_BITS];
    struct digit digit = choose_digit(differing, count);
    distribute(slots, count, digit, ends);
    for (size_t value = 0, start = 0; value < digit.values; start = ends[value++])
        divide(division, slots + start, ends[value] - start, agreement);
}

void prefix_sort_in_tasks(struct sort_slot *slots, size_t count, sort_key_getter *key_of)
{
    if (tasks_threads() == 1 || count < (size_t)PIECES_FOR_THREAD * LEAST_PIECE) {
        prefix_sort(slots, count, key_of);
        return;
    }
    struct division division = {
        .most_slots = MAX(count / (tasks_threads() * PIECES_FOR_THREAD), LEAST_PIECE)};
    divide(&division, slots, count, (struct agreement){.key_of = key_of});
    for (size_t i = 0; i < MOST_PIECES; i++)
        task_wait(&division.pieces[i].task);
}
