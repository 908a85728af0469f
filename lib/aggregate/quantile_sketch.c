/* approx_quantile: the exact quantile of the values rounded to three significant digits. Each of
 * them is then off by at most 0.5%.
 *
 * The sketch counts the values of each rounded number, its bucket. There are 900 for each power of
 * ten. Past MOST_BUCKETS, those nearest to zero count as zero. So the contents depend only on which
 * values there were, and neither order nor merging can change the result. */
#include "aggregate/state.h"

#include <stdlib.h>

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

struct sketch {
    struct bucket *buckets; /* In ascending order, and never that of zero. */
    size_t count, capacity;
    uint64_t zeros;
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
    size_t low = 0, left = sketch->count;
    /* Three comparisons at once wait for the memory only once. */
    for (; left >= 4; left -= left / 4 * 3) {
        const struct bucket *first = &sketch->buckets[low];
        size_t step = left / 4;
        low += step * (size_t)((first[step].number < number) + (first[2 * step].number < number) +
                               (first[3 * step].number < number));
    }
    for (; left > 1; left -= left / 2)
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
    sketch->count -= until - from;
}

static void add(void *state, const struct cell *cell, struct moment moment)
{
    struct sketch *sketch = state;
    int64_t number = bucket_of(cell);
    (void)moment;
    if (!number) {
        sketch->zeros++;
        return;
    }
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
    shrink(sketch);
}

static void merge(void *into, const void *from)
{
    struct sketch *sketch = into;
    const struct sketch *other = from;
    sketch->zeros += other->zeros;
    if (!other->count)
        return;
    struct bucket *merged = memory_alloc((sketch->count + other->count) * sizeof *merged);
    size_t count = 0, own = 0;
    for (size_t i = 0; i < other->count; i++) {
        struct bucket bucket = other->buckets[i];
        while (own < sketch->count && sketch->buckets[own].number < bucket.number)
            merged[count++] = sketch->buckets[own++];
        if (own < sketch->count && sketch->buckets[own].number == bucket.number)
            bucket.count += sketch->buckets[own++].count;
        merged[count++] = bucket;
    }
    while (own < sketch->count)
        merged[count++] = sketch->buckets[own++];
    memory_free(sketch->buckets);
    sketch->buckets = merged;
    sketch->count = count;
    shrink(sketch);
    sketch->buckets = memory_resize(merged, sketch->count * sizeof *merged);
    sketch->capacity = sketch->count;
}

/* Each bucket's number is stored as the step from the one before, which is mostly one byte. */
static void encode(void *state, struct buffer *out)
{
    const struct sketch *sketch = state;
    int64_t before = -HIGHEST_BUCKET;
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
    memory_free(((struct sketch *)state)->buckets);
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
    const struct sketch *sketch = state;
    uint64_t count = sketch->zeros;
    for (size_t i = 0; i < sketch->count; i++)
        count += sketch->buckets[i].count;
    if (!count)
        return result_of_type(VALUE_NULL);
    struct percentile_place place = percentile_place_among(aggregate, count);
    struct exact low = value_at(sketch, place.rank), high = value_at(sketch, place.next);
    return percentile_interpolate(&low, &high, &place.fraction, 0, out);
}
