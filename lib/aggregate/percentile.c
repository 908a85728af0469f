/* median and pNN: exact, interpolated between the two nearest values. */
#include "aggregate/state.h"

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

static void encode(void *state, struct buffer *out)
{
    const struct numbers *numbers = state;
    codec_put_count(out, numbers->count);
    for (size_t i = 0; i < numbers->count; i++)
        codec_put_exact(out, &numbers->items[i]);
}

static void decode(void *state, struct codec_reader *reader, uint64_t *arrivals)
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

const struct state_type numbers_state = {
    sizeof(struct numbers), COLUMN_NUMBER, true, add, merge, encode, decode, release};

static inline int compare(const struct exact *a, const struct exact *b)
{
    return a->scale == b->scale && !a->is_big && !b->is_big ? COMPARE(a->small, b->small)
                                                            : exact_compare(a, b);
}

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

struct value write_percentile(const struct aggregate *aggregate, void *state, struct buffer *out)
{
    struct numbers *numbers = state;
    if (!numbers->count)
        return result_of_type(VALUE_NULL);
    int32_t scale = aggregate->percent.scale + 2, least_scale = INT32_MAX;
    int128 position = (int128)aggregate->percent.coefficient * (numbers->count - 1);
    size_t rank = (size_t)(position / number_powers_of_ten[scale]),
           next = MIN(rank + 1, numbers->count - 1);
    struct exact *items = numbers->items,
                 fraction = {.small = position % number_powers_of_ten[scale], .scale = scale};
    move_into_place(items, (ptrdiff_t)numbers->count, (ptrdiff_t)rank);
    for (size_t i = 0; i < numbers->count; i++) {
        least_scale = MIN(least_scale, items[i].scale);
        if (i > rank && compare(&items[i], &items[next]) < 0)
            next = i;
    }
    struct exact result = exact_copy(&items[next]);
    exact_subtract(&result, &items[rank]);
    exact_multiply(&result, &fraction);
    exact_add(&result, &items[rank]);
    exact_trim(&result, MAX(least_scale, 0));
    exact_write(out, &result);
    exact_release(&result);
    return result_of_type(VALUE_NUMBER);
}
