/* count, sum, mean and stddev, from exact moments. Each state begins with the one before. */
#include "aggregate/state.h"

static void add_count(void *state, const struct cell *cell, struct moment moment)
{
    (void)cell, (void)moment;
    ++*(uint64_t *)state;
}

static void remove_count(void *state, const struct cell *cell)
{
    (void)cell;
    --*(uint64_t *)state;
}

static void merge_count(void *into, const void *from)
{
    *(uint64_t *)into += *(const uint64_t *)from;
}

static void encode_count(void *state, struct buffer *out)
{
    codec_put_count(out, *(uint64_t *)state);
}

static void decode_count(void *state, struct byte_reader *reader, uint64_t *arrivals)
{
    (void)arrivals;
    *(uint64_t *)state = codec_take_count(reader);
}

const struct state_type count_state = {
    .size = sizeof(uint64_t),
    .column_type = COLUMN_VALUE,
    .add = add_count,
    .remove = remove_count,
    .merge = merge_count,
    .encode = encode_count,
    .decode = decode_count,
};

struct sum {
    uint64_t count;
    struct exact total;
};

static void add_sum(void *state, const struct cell *cell, struct moment moment)
{
    struct sum *sum = state;
    (void)moment;
    sum->count++;
    exact_add_number(&sum->total, &cell->number, &cell->value);
}

static void remove_sum(void *state, const struct cell *cell)
{
    struct sum *sum = state;
    struct number negated = cell->number;
    sum->count--;
    if (LIKELY(!negated.wide)) {
        negated.coefficient = -negated.coefficient;
        exact_add_number(&sum->total, &negated, &cell->value);
        return;
    }
    struct exact term = exact_of_number(&cell->number, &cell->value);
    exact_subtract(&sum->total, &term);
    exact_release(&term);
}

void sum_trim(void *state, int32_t scale)
{
    exact_trim(&((struct sum *)state)->total, scale);
}

static void merge_sum(void *into, const void *from)
{
    merge_count(into, from);
    exact_add(&((struct sum *)into)->total, &((const struct sum *)from)->total);
}

static void encode_sum(void *state, struct buffer *out)
{
    encode_count(state, out);
    codec_put_exact(out, &((struct sum *)state)->total);
}

static void decode_sum(void *state, struct byte_reader *reader, uint64_t *arrivals)
{
    decode_count(state, reader, arrivals);
    ((struct sum *)state)->total = codec_take_exact(reader);
}

static void release_sum(void *state)
{
    exact_release(&((struct sum *)state)->total);
}

const struct state_type sum_state = {
    .size = sizeof(struct sum),
    .column_type = COLUMN_NUMBER,
    .add = add_sum,
    .remove = remove_sum,
    .merge = merge_sum,
    .encode = encode_sum,
    .decode = decode_sum,
    .release = release_sum,
};

struct squares {
    struct sum sum;
    struct exact total;
};

static struct exact square_of(const struct cell *cell)
{
    struct exact square = exact_of_number(&cell->number, &cell->value);
    exact_multiply(&square, &square);
    return square;
}

static void add_squares(void *state, const struct cell *cell, struct moment moment)
{
    struct exact square = square_of(cell);
    exact_add(&((struct squares *)state)->total, &square);
    exact_release(&square);
    add_sum(state, cell, moment);
}

static void remove_squares(void *state, const struct cell *cell)
{
    struct exact square = square_of(cell);
    exact_subtract(&((struct squares *)state)->total, &square);
    exact_release(&square);
    remove_sum(state, cell);
}

static void merge_squares(void *into, const void *from)
{
    merge_sum(into, from);
    exact_add(&((struct squares *)into)->total, &((const struct squares *)from)->total);
}

static void encode_squares(void *state, struct buffer *out)
{
    encode_sum(state, out);
    codec_put_exact(out, &((struct squares *)state)->total);
}

static void decode_squares(void *state, struct byte_reader *reader, uint64_t *arrivals)
{
    decode_sum(state, reader, arrivals);
    ((struct squares *)state)->total = codec_take_exact(reader);
}

static void release_squares(void *state)
{
    release_sum(state);
    exact_release(&((struct squares *)state)->total);
}

const struct state_type squares_state = {
    .size = sizeof(struct squares),
    .column_type = COLUMN_NUMBER,
    .add = add_squares,
    .remove = remove_squares,
    .merge = merge_squares,
    .encode = encode_squares,
    .decode = decode_squares,
    .release = release_squares,
};

struct value write_count(const struct aggregate *aggregate, void *state, struct buffer *out)
{
    (void)aggregate;
    buffer_add_integer(out, *(int64_t *)state);
    return result_of_type(VALUE_NUMBER);
}

struct value write_sum(const struct aggregate *aggregate, void *state, struct buffer *out)
{
    const struct sum *sum = state;
    (void)aggregate;
    if (sum->count)
        exact_write(out, &sum->total);
    return result_of_type(sum->count ? VALUE_NUMBER : VALUE_NULL);
}

struct value write_mean(const struct aggregate *aggregate, void *state, struct buffer *out)
{
    const struct sum *sum = state;
    (void)aggregate;
    if (sum->count)
        exact_write_ratio(out, &sum->total, &(struct exact){.small = sum->count});
    return result_of_type(sum->count ? VALUE_NUMBER : VALUE_NULL);
}

/* Of a sample, as in SQL: the root of (n * sum of squares - square of sum) / (n * (n - 1)). */
struct value write_deviation(const struct aggregate *aggregate, void *state, struct buffer *out)
{
    const struct squares *squares = state;
    (void)aggregate;
    if (squares->sum.count < 2)
        return result_of_type(VALUE_NULL);
    struct exact spread = {.small = squares->sum.count}, pairs = {.small = squares->sum.count - 1};
    struct exact square_of_sum = exact_copy(&squares->sum.total);
    exact_multiply(&pairs, &spread);
    exact_multiply(&spread, &squares->total);
    exact_multiply(&square_of_sum, &square_of_sum);
    exact_subtract(&spread, &square_of_sum);
    exact_write_root_of_ratio(out, &spread, &pairs);
    exact_release(&spread);
    exact_release(&pairs);
    exact_release(&square_of_sum);
    return result_of_type(VALUE_NUMBER);
}
