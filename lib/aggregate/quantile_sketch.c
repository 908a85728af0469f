/* approx_quantile: the exact quantile of the values rounded to three significant digits. Each of
 * them is then off by at most 0.5%.
 *
 * The sketch counts the values of each rounded number, its bucket. There are 900 for each power of
 * ten. Past MOST_BUCKETS, those nearest to zero count as zero. So the contents depend only on which
 * values there were, and neither order nor merging can change the result. */
#include "aggregate/state.h"

#include <stdlib.h>

#include "base/containers/prefix_sort.h"

/* These shape what is stored. A bucket's number is 0 for zero. For DDD * 10^E it is
 * (E + EXPONENT_BIAS) * 900 + DDD - 100, and it has the value's sign. */
enum {
    LEAST_DIGITS = 100,
    BUCKETS_PER_POWER = 900,
    EXPONENT_BIAS = 4096,
    HIGHEST_BUCKET = 2 * EXPONENT_BIAS * BUCKETS_PER_POWER,
    MOST_BUCKETS = 16000
};

struct bucket {
    int64_t number;
    uint64_t count;
};

/* Finding a bucket among many misses the cache, and adding one moves the rest. So a large sketch
 * lets new values wait, and merges them in together. */
enum {
    FEW_BUCKETS = 128,
    MOST_WAITING = 512
};

struct waiting_values {
    int32_t count;
    int32_t numbers[MOST_WAITING];
};

struct sketch {
    struct bucket *buckets; /* In ascending order, and never that of zero. */
    uint32_t count, capacity;
    uint64_t zeros;
    struct waiting_values *waiting; /* Or NULL. */
};

/* Of magnitude * 10^exponent, which is not zero. Halves are rounded up. */
static int64_t bucket_of_magnitude(uint64_t magnitude, int64_t exponent)
{
    for (; magnitude < 1000; exponent--)
        magnitude *= 10;
    for (; magnitude >= 10000; exponent++)
        magnitude /= 10;
    /* Digits that round up to 1000 give the number of the next power's 100, as they should. */
    int64_t digits = (int64_t)(magnitude + 5) / 10;
    return (exponent + 1 + EXPONENT_BIAS) * BUCKETS_PER_POWER + digits - LEAST_DIGITS;
}

/* The first four digits settle the rounding. */
static int64_t bucket_of_wide(const struct cell *cell)
{
    struct slice text = value_spelling(&cell->value);
    uint64_t magnitude = 0;
    int64_t exponent = -(int64_t)cell->number.scale;
    bool is_negative = false;
    for (size_t i = 0; i < text.size && ascii_lower(text.data[i]) != 'e'; i++) {
        is_negative |= text.data[i] == '-';
        if (!is_digit(text.data[i]))
            continue;
        if (magnitude < 1000)
            magnitude = magnitude * 10 + (uint64_t)(text.data[i] - '0');
        else
            exponent++;
    }
    if (!magnitude)
        return 0;
    int64_t number = bucket_of_magnitude(magnitude, exponent);
    return is_negative ? -number : number;
}

static int64_t bucket_of(const struct cell *cell)
{
    const struct number *number = &cell->number;
    if (number->wide)
        return bucket_of_wide(cell);
    if (!number->coefficient)
        return 0;
    int64_t bucket = bucket_of_magnitude((uint64_t)llabs(number->coefficient), -number->scale);
    return number->coefficient < 0 ? -bucket : bucket;
}

static struct exact value_of_bucket(int64_t number)
{
    if (!number)
        return exact_of(0, 0);
    int64_t digits = llabs(number) % BUCKETS_PER_POWER + LEAST_DIGITS;
    int64_t exponent = llabs(number) / BUCKETS_PER_POWER - EXPONENT_BIAS;
    return exact_of(number < 0 ? -digits : digits, (int32_t)-exponent);
}

/* The index of the first bucket whose number is not less. No branch depends on the comparisons,
 * which cannot be predicted. */
static size_t place_of(const struct sketch *sketch, int64_t number)
{
    if (!sketch->count)
        return 0;
    size_t low = 0;
    for (size_t left = sketch->count; left > 1; left -= left / 2)
        low += sketch->buckets[low + left / 2].number < number ? left / 2 : 0;
    return low + (sketch->buckets[low].number < number);
}

/* For one more bucket. The room doubles, but never past what the sketch can need. */
static void make_room(struct sketch *sketch)
{
    if (sketch->count < sketch->capacity)
        return;
    sketch->capacity = MIN(2 * sketch->count + 4, MOST_BUCKETS + 1);
    sketch->buckets = memory_resize(sketch->buckets, sketch->capacity * sizeof *sketch->buckets);
}

/* Counts the buckets nearest to zero as zero, the negative one first, until few enough are left. */
static void shrink(struct sketch *sketch)
{
    if (sketch->count <= MOST_BUCKETS)
        return;
    struct bucket *buckets = sketch->buckets;
    size_t from = place_of(sketch, 0), until = from;
    while (sketch->count - (until - from) > MOST_BUCKETS) {
        bool takes_negative =
            from && (until == sketch->count || -buckets[from - 1].number <= buckets[until].number);
        sketch->zeros += takes_negative ? buckets[--from].count : buckets[until++].count;
    }
    memmove(buckets + from, buckets + until, (sketch->count - until) * sizeof *buckets);
    sketch->count -= (uint32_t)(until - from);
}

/* `others` are in ascending order. No branch depends on the comparisons. */
static void merge_buckets(struct sketch *sketch, const struct bucket *others, size_t other_count)
{
    struct bucket *merged = memory_alloc((sketch->count + other_count) * sizeof *merged);
    size_t count = 0, own = 0, other = 0;
    while (own < sketch->count && other < other_count) {
        struct bucket first = sketch->buckets[own], second = others[other];
        bool takes_first = first.number <= second.number;
        bool takes_second = second.number <= first.number;
        merged[count++] = (struct bucket){MIN(first.number, second.number),
                                          first.count * takes_first + second.count * takes_second};
        own += takes_first;
        other += takes_second;
    }
    while (own < sketch->count)
        merged[count++] = sketch->buckets[own++];
    while (other < other_count)
        merged[count++] = others[other++];
    memory_free(sketch->buckets);
    sketch->buckets = merged;
    sketch->count = (uint32_t)count;
    shrink(sketch);
    sketch->buckets = memory_resize(merged, sketch->count * sizeof *merged);
    sketch->capacity = sketch->count;
}

/* Call it before the buckets are read. */
static void count_waiting(struct sketch *sketch)
{
    struct waiting_values *waiting = sketch->waiting;
    if (!waiting || !waiting->count)
        return;
    struct sort_slot slots[MOST_WAITING];
    struct bucket buckets[MOST_WAITING];
    size_t values = (size_t)waiting->count, count = 0;
    for (size_t i = 0; i < values; i++)
        slots[i] = (struct sort_slot){.prefix = (uint64_t)(waiting->numbers[i] + HIGHEST_BUCKET)};
    prefix_sort(slots, values, NULL);
    for (size_t i = 0; i < values; i++) {
        int64_t number = (int64_t)slots[i].prefix - HIGHEST_BUCKET;
        if (!count || buckets[count - 1].number != number)
            buckets[count++] = (struct bucket){.number = number};
        buckets[count - 1].count++;
    }
    waiting->count = 0;
    merge_buckets(sketch, buckets, count);
}

static void add_to_few(struct sketch *sketch, int64_t number)
{
    size_t place = place_of(sketch, number);
    if (place < sketch->count && sketch->buckets[place].number == number) {
        sketch->buckets[place].count++;
        return;
    }
    make_room(sketch);
    memmove(sketch->buckets + place + 1, sketch->buckets + place,
            (sketch->count - place) * sizeof *sketch->buckets);
    sketch->buckets[place] = (struct bucket){.number = number, .count = 1};
    sketch->count++;
}

static void add_number(struct sketch *sketch, int64_t number)
{
    if (!number) {
        sketch->zeros++;
        return;
    }
    if (sketch->count < FEW_BUCKETS) {
        add_to_few(sketch, number);
        return;
    }
    if (!sketch->waiting)
        sketch->waiting = memory_zeroed(1, sizeof *sketch->waiting);
    sketch->waiting->numbers[sketch->waiting->count++] = (int32_t)number;
    if (sketch->waiting->count == MOST_WAITING)
        count_waiting(sketch);
}

static void add(void *state, const struct cell *cell, struct moment moment)
{
    (void)moment;
    add_number(state, bucket_of(cell));
}

static void merge(void *into, const void *from)
{
    struct sketch *sketch = into;
    const struct sketch *other = from;
    sketch->zeros += other->zeros;
    if (other->count)
        merge_buckets(sketch, other->buckets, other->count);
    for (int32_t i = 0; other->waiting && i < other->waiting->count; i++)
        add_number(sketch, other->waiting->numbers[i]);
}

/* Each bucket's number is stored as the step from the one before, which is mostly one byte. */
static void encode(void *state, struct buffer *out)
{
    struct sketch *sketch = state;
    int64_t before = -HIGHEST_BUCKET;
    count_waiting(sketch);
    codec_put_count(out, sketch->zeros);
    codec_put_count(out, sketch->count);
    for (size_t i = 0; i < sketch->count; i++) {
        codec_put_count(out, (uint64_t)(sketch->buckets[i].number - before));
        codec_put_count(out, sketch->buckets[i].count);
        before = sketch->buckets[i].number;
    }
}

static void decode(void *state, struct byte_reader *reader, uint64_t *arrivals)
{
    struct sketch *sketch = state;
    int64_t number = -HIGHEST_BUCKET;
    (void)arrivals;
    sketch->zeros = codec_take_count(reader);
    size_t count = codec_take_length(reader);
    reader->damaged |= count > MOST_BUCKETS;
    for (size_t i = 0; i < count && !reader->damaged; i++) {
        uint64_t step = codec_take_count(reader);
        reader->damaged |= !step || step > (uint64_t)(HIGHEST_BUCKET - number);
        if (reader->damaged)
            return;
        number += (int64_t)step;
        make_room(sketch);
        sketch->buckets[sketch->count++] = (struct bucket){number, codec_take_count(reader)};
        reader->damaged |= !number;
    }
}

static void release(void *state)
{
    struct sketch *sketch = state;
    memory_free(sketch->buckets);
    memory_free(sketch->waiting);
}

const struct state_type quantile_sketch_state = {
    .size = sizeof(struct sketch),
    .column_type = COLUMN_NUMBER,
    .add = add,
    .merge = merge,
    .encode = encode,
    .decode = decode,
    .release = release,
};

/* The rounded value that has `rank` values before it. */
static struct exact value_at(const struct sketch *sketch, uint64_t rank)
{
    size_t negatives = place_of(sketch, 0);
    uint64_t passed = 0;
    for (size_t i = 0; i < sketch->count; i++) {
        if (i == negatives)
            passed += sketch->zeros;
        if (rank < passed)
            break;
        passed += sketch->buckets[i].count;
        if (rank < passed)
            return value_of_bucket(sketch->buckets[i].number);
    }
    return value_of_bucket(0);
}

struct value write_approximate_quantile(const struct aggregate *aggregate, void *state,
                                        struct buffer *out)
{
    struct sketch *sketch = state;
    count_waiting(sketch);
    uint64_t count = sketch->zeros;
    for (size_t i = 0; i < sketch->count; i++)
        count += sketch->buckets[i].count;
    if (!count)
        return result_of_type(VALUE_NULL);
    struct percentile_place place = percentile_place_among(aggregate, count);
    struct exact low = value_at(sketch, place.rank), high = value_at(sketch, place.next);
    return percentile_interpolate(&low, &high, &place.fraction, 0, out);
}
