/* median and pNN: exact, interpolated between the two nearest values. */
#include "aggregate/state.h"

#include <stdlib.h>

#include "value/order.h"

/* While they fit, the numbers are packed into one word each: the coefficient at the greatest scale
 * among them, times SCALES, plus the number's own scale. Those words sort as the numbers do. After
 * the first number that does not fit, all are kept as exact numbers. */
struct numbers {
    union {
        int64_t *packed;
        struct exact *items;
    };
    size_t count, capacity;
    int32_t scale; /* The greatest, while they are packed. */
    bool is_unpacked;
};

enum {
    SCALE_BITS = 5,
    SCALES = 1 << SCALE_BITS,
    MOST_PACKED_SCALE = 18,
    FIRST_CAPACITY = 7 /* With malloc's own word, a cache line. */
};

#define MOST_PACKED (INT64_MAX / SCALES - 1)

static int32_t own_scale(int64_t packed)
{
    return (int32_t)(packed & (SCALES - 1));
}

static struct exact unpack(int64_t packed, int32_t common_scale)
{
    int32_t scale = own_scale(packed);
    int64_t factor = number_powers_of_ten[common_scale - scale];
    return exact_of((packed >> SCALE_BITS) / factor, scale);
}

static void unpack_all(struct numbers *numbers)
{
    struct exact *items = memory_alloc(numbers->count * sizeof *items);
    for (size_t i = 0; i < numbers->count; i++)
        items[i] = unpack(numbers->packed[i], numbers->scale);
    memory_free(numbers->packed);
    numbers->items = items;
    numbers->capacity = numbers->count;
    numbers->is_unpacked = true;
}

/* False if the coefficient with so many more digits is too large to pack. */
static inline bool add_digits(int64_t coefficient, int32_t digits, int64_t *result)
{
    return !__builtin_mul_overflow(coefficient, number_powers_of_ten[digits], result) &&
           *result <= MOST_PACKED && *result >= -MOST_PACKED;
}

/* False, with nothing changed, if one of the numbers would not fit. */
static bool raise_scale(struct numbers *numbers, int32_t scale)
{
    int32_t digits = scale - numbers->scale;
    int64_t coefficient;
    for (size_t i = 0; i < numbers->count; i++)
        if (!add_digits(numbers->packed[i] >> SCALE_BITS, digits, &coefficient))
            return false;
    for (size_t i = 0; i < numbers->count; i++) {
        add_digits(numbers->packed[i] >> SCALE_BITS, digits, &coefficient);
        numbers->packed[i] = coefficient * SCALES + own_scale(numbers->packed[i]);
    }
    numbers->scale = scale;
    return true;
}

static inline bool push_packed(struct numbers *numbers, int64_t coefficient, int32_t scale)
{
    if (UNLIKELY(numbers->is_unpacked || scale < 0 || scale > MOST_PACKED_SCALE))
        return false;
    if (UNLIKELY(scale > numbers->scale) && !raise_scale(numbers, scale))
        return false;
    if (UNLIKELY(!add_digits(coefficient, numbers->scale - scale, &coefficient)))
        return false;
    ARRAY_RESERVE(numbers->packed, numbers->capacity, MAX(numbers->count + 1, FIRST_CAPACITY));
    numbers->packed[numbers->count++] = coefficient * SCALES + scale;
    return true;
}

/* Takes over `exact`. */
static void push(struct numbers *numbers, struct exact exact)
{
    bool is_small = !exact.is_big && exact.small == (int64_t)exact.small;
    if (is_small && push_packed(numbers, (int64_t)exact.small, exact.scale))
        return;
    if (!numbers->is_unpacked)
        unpack_all(numbers);
    ARRAY_RESERVE(numbers->items, numbers->capacity, numbers->count + 1);
    numbers->items[numbers->count++] = exact;
}

static void add(void *state, const struct cell *cell, struct moment moment)
{
    const struct number *number = &cell->number;
    (void)moment;
    if (UNLIKELY(number->wide) || !push_packed(state, number->coefficient, number->scale))
        push(state, exact_of_number(number, &cell->value));
}

/* The caller releases it. */
static struct exact copy_of(const struct numbers *numbers, size_t index)
{
    return numbers->is_unpacked ? exact_copy(&numbers->items[index])
                                : unpack(numbers->packed[index], numbers->scale);
}

static bool are_packed_alike(const struct numbers *a, const struct numbers *b)
{
    return !a->is_unpacked && !b->is_unpacked && a->scale == b->scale;
}

static void merge(void *state, const void *other)
{
    struct numbers *into = state;
    const struct numbers *from = other;
    size_t i = 0;
    for (; i < from->count && !are_packed_alike(into, from); i++)
        push(into, copy_of(from, i));
    if (i == from->count)
        return;
    /* Both are packed in the same way, so the rest are copied as they are. */
    size_t rest = from->count - i;
    ARRAY_RESERVE(into->packed, into->capacity, into->count + rest);
    memcpy(into->packed + into->count, from->packed + i, rest * sizeof *into->packed);
    into->count += rest;
}

static inline int compare(const struct exact *a, const struct exact *b)
{
    return a->scale == b->scale && !a->is_big && !b->is_big ? COMPARE(a->small, b->small)
                                                            : exact_compare(a, b);
}

static int compare_spelled(const void *left, const void *right)
{
    const struct exact *a = left, *b = right;
    int order = compare(a, b);
    return order ? order : COMPARE(a->scale, b->scale);
}

static int compare_packed(const void *left, const void *right)
{
    return COMPARE(*(const int64_t *)left, *(const int64_t *)right);
}

/* In order, so that the bytes do not depend on how the values came together. */
static void encode(void *state, struct buffer *out)
{
    const struct numbers *numbers = state;
    if (numbers->is_unpacked)
        qsort(numbers->items, numbers->count, sizeof *numbers->items, compare_spelled);
    else if (numbers->count)
        qsort(numbers->packed, numbers->count, sizeof *numbers->packed, compare_packed);
    codec_put_count(out, numbers->count);
    for (size_t i = 0; i < numbers->count; i++) {
        struct exact number = copy_of(numbers, i);
        codec_put_exact(out, &number);
        exact_release(&number);
    }
}

static void decode(void *state, struct byte_reader *reader, uint64_t *arrivals)
{
    (void)arrivals;
    for (size_t count = codec_take_length(reader); count; count--)
        push(state, codec_take_exact(reader));
}

static void release(void *state)
{
    struct numbers *numbers = state;
    for (size_t i = 0; numbers->is_unpacked && i < numbers->count; i++)
        exact_release(&numbers->items[i]);
    memory_free(numbers->items);
}

static int32_t scale_of(struct slice digits)
{
    const char *point = memchr(digits.data, '.', digits.size);
    return point ? (int32_t)(slice_end(digits) - point - 1) : 0;
}

static void add_sort_key(struct buffer *key, struct slice digits)
{
    struct cell cell = {value_of(VALUE_NUMBER, digits),
                        .number = {.scale = scale_of(digits), .wide = true}};
    cell.value.flags = VALUE_IS_NUMBER;
    order_add_cell(key, &cell, NULL);
}

static const void *next_place(const void *state)
{
    const struct numbers *numbers = state;
    return numbers->packed && !numbers->is_unpacked ? numbers->packed + numbers->count : NULL;
}

const struct state_type numbers_state = {
    .size = sizeof(struct numbers),
    .column_type = COLUMN_NUMBER,
    .keeps_values = true,
    .next_place = next_place,
    .add = add,
    .merge = merge,
    .encode = encode,
    .decode = decode,
    .release = release,
    .add_sort_key = add_sort_key,
};

/* Pivots are random, so that no order of input is slow. */
static size_t random_below(uint64_t *random, size_t limit)
{
    *random = *random * UINT64_C(6364136223846793005) + 1;
    return (size_t)((*random >> 16) % limit);
}

/* Moves the words below `limit` to the front, and counts them. It has no branch to mispredict. */
static size_t partition(int64_t *words, size_t count, int64_t limit)
{
    size_t below = 0;
    for (size_t i = 0; i < count; i++) {
        int64_t word = words[i];
        words[i] = words[below];
        words[below] = word;
        below += word < limit;
    }
    return below;
}

/* Quickselect: the word of that rank goes to its place, with none greater before it. */
static void move_packed_into_place(int64_t *words, size_t count, size_t rank)
{
    uint64_t random = hash_bytes(SLICE("pivot"));
    while (count > 1) {
        int64_t pivot = words[random_below(&random, count)];
        size_t front = partition(words, count, pivot);
        if (rank < front) {
            count = front;
            continue;
        }
        if (!front) { /* The pivot is the least, so its equals are set apart. */
            front = partition(words, count, pivot + 1);
            if (rank < front)
                return;
        }
        words += front;
        count -= front;
        rank -= front;
    }
}

/* The same for exact numbers. */
static void move_into_place(struct exact *items, ptrdiff_t count, ptrdiff_t rank)
{
    uint64_t random = hash_bytes(SLICE("pivot"));
    for (ptrdiff_t low = 0, high = count - 1; low < high;) {
        struct exact pivot = items[(size_t)low + random_below(&random, (size_t)(high - low + 1))];
        ptrdiff_t left = low, right = high;
        while (left <= right) {
            while (compare(&items[left], &pivot) < 0)
                left++;
            while (compare(&items[right], &pivot) > 0)
                right--;
            if (left > right)
                break;
            struct exact swapped = items[left];
            items[left++] = items[right];
            items[right--] = swapped;
        }
        if (rank >= left)
            low = left;
        else
            high = rank <= right ? right : low;
    }
}

struct percentile_place percentile_place_among(const struct aggregate *aggregate, size_t count)
{
    int32_t scale = aggregate->percent.scale + 2;
    int128 position = (int128)aggregate->percent.coefficient * (count - 1);
    size_t rank = (size_t)(position / number_powers_of_ten[scale]);
    struct exact fraction = {.small = position % number_powers_of_ten[scale], .scale = scale};
    return (struct percentile_place){
        .rank = rank, .next = MIN(rank + 1, count - 1), .fraction = fraction};
}

struct value percentile_interpolate(const struct exact *low, const struct exact *high,
                                    const struct exact *fraction, int32_t least_scale,
                                    struct buffer *out)
{
    struct exact result = exact_copy(high);
    exact_subtract(&result, low);
    exact_multiply(&result, fraction);
    exact_add(&result, low);
    exact_trim(&result, MAX(least_scale, 0));
    exact_write(out, &result);
    exact_release(&result);
    return result_of_type(VALUE_NUMBER);
}

static struct value write_of_packed(struct numbers *numbers, struct percentile_place place,
                                    struct buffer *out)
{
    int64_t *words = numbers->packed;
    move_packed_into_place(words, numbers->count, place.rank);
    int64_t next = words[place.next];
    for (size_t i = place.next; i < numbers->count; i++)
        next = MIN(next, words[i]);
    int32_t least_scale = INT32_MAX;
    for (size_t i = 0; i < numbers->count; i++)
        least_scale = MIN(least_scale, own_scale(words[i]));
    struct exact low = unpack(words[place.rank], numbers->scale);
    struct exact high = unpack(next, numbers->scale);
    return percentile_interpolate(&low, &high, &place.fraction, least_scale, out);
}

struct value write_percentile(const struct aggregate *aggregate, void *state, struct buffer *out)
{
    struct numbers *numbers = state;
    if (!numbers->count)
        return result_of_type(VALUE_NULL);
    struct percentile_place place = percentile_place_among(aggregate, numbers->count);
    if (!numbers->is_unpacked)
        return write_of_packed(numbers, place, out);
    struct exact *items = numbers->items;
    int32_t least_scale = INT32_MAX;
    move_into_place(items, (ptrdiff_t)numbers->count, (ptrdiff_t)place.rank);
    for (size_t i = 0; i < numbers->count; i++) {
        least_scale = MIN(least_scale, items[i].scale);
        if (i > place.rank && compare(&items[i], &items[place.next]) < 0)
            place.next = i;
    }
    return percentile_interpolate(&items[place.rank], &items[place.next], &place.fraction,
                                  least_scale, out);
}

struct value write_sorted_percentile(const struct aggregate *aggregate, struct sorter *values,
                                     uint64_t count, struct buffer *out)
{
    struct percentile_place place = percentile_place_among(aggregate, MAX(count, 1));
    struct exact low = {0}, high = {0};
    int32_t least_scale = INT32_MAX;
    for (size_t i = 0; values->has_item; i++) {
        least_scale = MIN(least_scale, scale_of(values->value));
        if (i == place.rank)
            exact_parse(values->value, &low);
        if (i == place.next)
            exact_parse(values->value, &high);
        sorted_advance(values);
    }
    struct value result = percentile_interpolate(&low, &high, &place.fraction, least_scale, out);
    exact_release(&low);
    exact_release(&high);
    return result;
}
