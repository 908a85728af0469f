/* bool_and and bool_or. Their cells are computed, so each is the word true or false. */
#include "aggregate/state.h"

struct truths {
    uint64_t trues, falses;
};

static void add(void *state, const struct cell *cell, struct moment moment)
{
    struct truths *truths = state;
    (void)moment;
    bool is_true = cell->value.data[0] == 't';
    truths->trues += is_true;
    truths->falses += !is_true;
}

static void remove_truth(void *state, const struct cell *cell)
{
    struct truths *truths = state;
    bool is_true = cell->value.data[0] == 't';
    truths->trues -= is_true;
    truths->falses -= !is_true;
}

static void merge(void *into, const void *from)
{
    ((struct truths *)into)->trues += ((const struct truths *)from)->trues;
    ((struct truths *)into)->falses += ((const struct truths *)from)->falses;
}

static void encode(void *state, struct buffer *out)
{
    const struct truths *truths = state;
    codec_put_count(out, truths->trues);
    codec_put_count(out, truths->falses);
}

static void decode(void *state, struct byte_reader *reader, uint64_t *arrivals)
{
    struct truths *truths = state;
    (void)arrivals;
    truths->trues = codec_take_count(reader);
    truths->falses = codec_take_count(reader);
}

const struct state_type truths_state = {
    .size = sizeof(struct truths),
    .column_type = COLUMN_VALUE,
    .add = add,
    .remove = remove_truth,
    .merge = merge,
    .encode = encode,
    .decode = decode,
};

static struct value write_truth(const struct truths *truths, bool truth, struct buffer *out)
{
    if (!truths->trues && !truths->falses)
        return result_of_type(VALUE_NULL);
    buffer_add(out, truth ? SLICE("true") : SLICE("false"));
    return result_of_type(VALUE_BOOLEAN);
}

struct value write_all_true(const struct aggregate *aggregate, void *state, struct buffer *out)
{
    const struct truths *truths = state;
    (void)aggregate;
    return write_truth(truths, !truths->falses, out);
}

struct value write_any_true(const struct aggregate *aggregate, void *state, struct buffer *out)
{
    const struct truths *truths = state;
    (void)aggregate;
    return write_truth(truths, truths->trues > 0, out);
}
