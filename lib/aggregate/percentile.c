/* median and pNN: exact, interpolated between the two nearest values. */
#include "aggregate/state.h"

#include <stdlib.h>

#include "value/order.h"

struct numbers {
    struct exact *items;
    size_t count, capacity;
};

static void push(struct numbers *numbers, struct exact exact)
{
    ARRAY_RESERVE(numbers->items, numbers->capacity, numbers->count + 1);
    numbers->items[numbers->count++] = exact;
}

static void add(void *state, const struct cell *cell, struct moment moment)
{
    (void)moment;
    push(state, exact_of_number(&cell->number, &cell->value));
}

static void merge(void *into, const void *from)
{
    const struct numbers *numbers = from;
    for (size_t i = 0; i < numbers->count; i++)
        push(into, exact_copy(&numbers->items[i]));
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

/* In order, so that the bytes do not depend on how the values came together. */
static void encode(void *state, struct buffer *out)
{
    const struct numbers *numbers = state;
    if (numbers->count)
        qsort(numbers->items, numbers->count, sizeof *numbers->items, compare_spelled);
    codec_put_count(out, numbers->count);
    for (size_t i = 0; i < numbers->count; i++)
        codec_put_exact(out, &numbers->items[i]);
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
    for (size_t i = 0; i < numbers->count; i++)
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

const struct state_type numbers_state = {
    .size = sizeof(struct numbers),
    .column_type = COLUMN_NUMBER,
    .keeps_values = true,
    .add = add,
    .merge = merge,
    .encode = encode,
    .decode = decode,
    .release = release,
    .add_sort_key = add_sort_key,
};

/* Quickselect. The pivots are random, so no order of input is slow. */
static void move_into_place(struct exact *items, ptrdiff_t count, ptrdiff_t rank)
{
    uint64_t random = hash_bytes(SLICE("pivot"));
    for (ptrdiff_t low = 0, high = count - 1; low < high;) {
        random = random * UINT64_C(6364136223846793005) + 1;
        struct exact pivot = items[low + (ptrdiff_t)((random >> 16) % (uint64_t)(high - low + 1))];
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

struct value write_percentile(const struct aggregate *aggregate, void *state, struct buffer *out)
{
    struct numbers *numbers = state;
    if (!numbers->count)
        return result_of_type(VALUE_NULL);
    struct percentile_place place = percentile_place_among(aggregate, numbers->count);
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
