/* increase: how much a counter has grown. Each reading adds what it has over the one before, or
 * all of itself if it is less, since the counter was then reset to zero.
 *
 * A reading that comes out of order may land between any two others, so all of them are kept until
 * the result is written. The reading before the first comes from `previous`, if there is one. */
#include "aggregate/state.h"

#include <stdlib.h>

#include "aggregate/rank.h"
#include "value/key.h"

struct reading {
    struct moment moment;
    struct exact value;
    struct slice rank; /* Owned, unless it is empty. */
};

struct readings {
    struct reading *items;
    size_t count, capacity;
};

/* Takes over `value`, and copies `rank`. */
static void push(struct readings *readings, struct exact value, struct moment moment,
                 struct slice rank)
{
    ARRAY_RESERVE(readings->items, readings->capacity, readings->count + 1);
    rank.data = rank.size ? memory_copy_text(rank.data, rank.size) : "";
    readings->items[readings->count++] = (struct reading){moment, value, rank};
}

static void push_copy(struct readings *readings, const struct reading *reading)
{
    push(readings, exact_copy(&reading->value), reading->moment, reading->rank);
}

static void forget_all(struct readings *readings)
{
    for (size_t i = 0; i < readings->count; i++) {
        exact_release(&readings->items[i].value);
        if (readings->items[i].rank.size)
            memory_free((char *)readings->items[i].rank.data);
    }
    readings->count = 0;
}

static void add_ranked(void *state, const struct cell *cell, struct moment moment,
                       struct slice rank)
{
    push(state, exact_of_number(&cell->number, &cell->value), moment, rank);
}

static void add(void *state, const struct cell *cell, struct moment moment)
{
    add_ranked(state, cell, moment, SLICE(""));
}

static void merge(void *into, const void *from)
{
    const struct readings *readings = from;
    for (size_t i = 0; i < readings->count; i++)
        push_copy(into, &readings->items[i]);
}

static int compare_readings(const void *left, const void *right)
{
    const struct reading *a = left, *b = right;
    return rank_compare(a->moment, a->rank, b->moment, b->rank);
}

/* Most counters arrive in order. */
static const struct readings *sorted(struct readings *readings)
{
    size_t in_order = 1;
    while (in_order < readings->count &&
           compare_readings(&readings->items[in_order - 1], &readings->items[in_order]) <= 0)
        in_order++;
    if (in_order < readings->count)
        qsort(readings->items, readings->count, sizeof *readings->items, compare_readings);
    return readings;
}

/* Each reading is one run of bytes, so that spilled_values.c can sort them. */
static void encode(void *state, struct buffer *out)
{
    const struct readings *readings = sorted(state);
    struct buffer run = {0};
    codec_put_count(out, readings->count);
    for (size_t i = 0; i < readings->count; i++) {
        run.size = 0;
        codec_put_integer(&run, readings->items[i].moment.time);
        codec_put_bytes(&run, readings->items[i].rank);
        exact_write(&run, &readings->items[i].value);
        codec_put_bytes(out, buffer_slice(&run));
    }
    buffer_release(&run);
}

struct stored_reading {
    int64_t time;
    struct slice rank, digits;
};

static struct stored_reading take_apart(struct slice run)
{
    struct byte_reader reader = {.rest = run};
    struct stored_reading stored = {.time = codec_take_integer(&reader)};
    stored.rank = codec_take_bytes(&reader);
    stored.digits = reader.damaged ? SLICE("") : reader.rest;
    return stored;
}

static void decode(void *state, struct byte_reader *reader, uint64_t *arrivals)
{
    for (size_t count = codec_take_length(reader); count && !reader->damaged; count--) {
        struct stored_reading stored = take_apart(codec_take_bytes(reader));
        struct exact value = {0};
        reader->damaged |= !exact_parse(stored.digits, &value);
        push(state, value, (struct moment){stored.time, ++*arrivals}, stored.rank);
    }
}

static void add_sort_key(struct buffer *key, struct slice run)
{
    struct stored_reading stored = take_apart(run);
    sort_key_add_time(key, stored.time);
    key_add_text(key, stored.rank);
}

static void release(void *state)
{
    forget_all(state);
    memory_free(((struct readings *)state)->items);
}

const struct state_type readings_state = {
    .size = sizeof(struct readings),
    .column_type = COLUMN_NUMBER,
    .keeps_values = true,
    .add = add,
    .add_ranked = add_ranked,
    .merge = merge,
    .encode = encode,
    .decode = decode,
    .release = release,
    .add_sort_key = add_sort_key,
    .sorts_by_arrival = true,
};

bool readings_are_empty(const void *readings)
{
    return !((const struct readings *)readings)->count;
}

void readings_keep_latest(void *previous, const void *readings)
{
    struct readings *kept = previous;
    const struct readings *offered = readings;
    if (!offered->count)
        return;
    const struct reading *latest = offered->items;
    for (size_t i = 1; i < offered->count; i++)
        if (compare_readings(&offered->items[i], latest) > 0)
            latest = &offered->items[i];
    if (kept->count && compare_readings(latest, kept->items) < 0)
        return;
    forget_all(kept);
    if (!kept->items) { /* Every key keeps one of these, so it gets no room to grow. */
        kept->items = memory_alloc(sizeof *kept->items);
        kept->capacity = 1;
    }
    push_copy(kept, latest);
}

/* The sum so far, as the readings go by in order. */
struct growth {
    struct exact total, last;
    int64_t counted_until; /* The time of the previous reading, or TIME_MIN. */
    bool has_last;
};

static struct growth begin_growth(const struct aggregate *aggregate)
{
    const struct readings *previous = aggregate->previous;
    if (!previous || !previous->count)
        return (struct growth){.counted_until = TIME_MIN};
    return (struct growth){.last = exact_copy(&previous->items->value),
                           .counted_until = previous->items->moment.time,
                           .has_last = true};
}

static void grow(struct growth *growth, int64_t time, const struct exact *value)
{
    /* An open session can reach back into one that has been written, and has counted this far. */
    if (time < growth->counted_until)
        return;
    if (!growth->has_last)
        growth->last = exact_copy(value);
    exact_add(&growth->total, value);
    if (exact_compare(value, &growth->last) >= 0)
        exact_subtract(&growth->total, &growth->last);
    exact_release(&growth->last);
    growth->last = exact_copy(value);
    growth->has_last = true;
}

static struct value write_growth(struct growth *growth, struct buffer *out)
{
    exact_write(out, &growth->total);
    exact_release(&growth->total);
    exact_release(&growth->last);
    return result_of_type(VALUE_NUMBER);
}

struct value write_increase(const struct aggregate *aggregate, void *state, struct buffer *out)
{
    const struct readings *readings = sorted(state);
    if (!readings->count)
        return result_of_type(VALUE_NULL);
    struct growth growth = begin_growth(aggregate);
    for (size_t i = 0; i < readings->count; i++)
        grow(&growth, readings->items[i].moment.time, &readings->items[i].value);
    return write_growth(&growth, out);
}

struct value write_sorted_increase(const struct aggregate *aggregate, struct sorter *values,
                                   uint64_t count, struct buffer *out)
{
    struct growth growth = begin_growth(aggregate);
    (void)count;
    for (; values->has_item; sorted_advance(values)) {
        struct stored_reading stored = take_apart(values->value);
        struct exact value = {0};
        exact_parse(stored.digits, &value);
        grow(&growth, stored.time, &value);
        exact_release(&value);
    }
    return write_growth(&growth, out);
}
