/* min, max, first and last: each keeps one value, as it was spelled. */
#include "aggregate/state.h"

struct choice {
    struct cell cell; /* Its value is missing while there is none, and else points at `bytes`. */
    struct moment moment;
    char *bytes;
    size_t capacity;
};

static void keep(struct choice *choice, const struct cell *cell, struct moment moment)
{
    ARRAY_RESERVE(choice->bytes, choice->capacity, cell->value.size + 1);
    choice->cell = *cell;
    choice->cell.value.data = memcpy(choice->bytes, cell->value.data, cell->value.size);
    choice->moment = moment;
}

/* Of equal values, such as 1.5 and 1.50, the spelling decides, so that arrival order cannot. */
static void offer_extreme(struct choice *choice, const struct cell *cell, int direction)
{
    const struct value *held = &choice->cell.value;
    int order = value_is_null(held) ? direction : cell_compare(cell, &choice->cell);
    int tie = order ? 0 : slice_compare(value_spelling(&cell->value), value_spelling(held));
    if (order * direction > 0 || tie < 0 || (!order && !tie && cell->value.type < held->type))
        keep(choice, cell, (struct moment){0});
}

static void offer_by_time(struct choice *choice, const struct cell *cell, struct moment moment,
                          int direction)
{
    if (moment_compare(moment, choice->moment) == direction || value_is_null(&choice->cell.value))
        keep(choice, cell, moment);
}

static void add_least(void *state, const struct cell *cell, struct moment moment)
{
    (void)moment;
    offer_extreme(state, cell, -1);
}

static void add_greatest(void *state, const struct cell *cell, struct moment moment)
{
    (void)moment;
    offer_extreme(state, cell, 1);
}

static void add_first(void *state, const struct cell *cell, struct moment moment)
{
    offer_by_time(state, cell, moment, -1);
}

static void add_last(void *state, const struct cell *cell, struct moment moment)
{
    offer_by_time(state, cell, moment, 1);
}

static void merge_with(void (*add)(void *, const struct cell *, struct moment), void *into,
                       const struct choice *from)
{
    if (!value_is_null(&from->cell.value))
        add(into, &from->cell, from->moment);
}

static void merge_least(void *into, const void *from)
{
    merge_with(add_least, into, from);
}

static void merge_greatest(void *into, const void *from)
{
    merge_with(add_greatest, into, from);
}

static void merge_first(void *into, const void *from)
{
    merge_with(add_first, into, from);
}

static void merge_last(void *into, const void *from)
{
    merge_with(add_last, into, from);
}

static void encode(void *state, struct buffer *out)
{
    const struct choice *choice = state;
    codec_put_cell(out, &choice->cell);
    codec_put_integer(out, choice->moment.time);
}

static void decode(void *state, struct byte_reader *reader, uint64_t *arrivals)
{
    struct cell cell = codec_take_cell(reader);
    struct moment moment = {codec_take_integer(reader), ++*arrivals};

    if (!value_is_null(&cell.value))
        keep(state, &cell, moment);
}

static void release(void *state)
{
    memory_free(((struct choice *)state)->bytes);
}

const struct state_type least_state = {sizeof(struct choice),
                                       COLUMN_ORDERED,
                                       false,
                                       add_least,
                                       merge_least,
                                       encode,
                                       decode,
                                       release,
                                       NULL};
const struct state_type greatest_state = {sizeof(struct choice),
                                          COLUMN_ORDERED,
                                          false,
                                          add_greatest,
                                          merge_greatest,
                                          encode,
                                          decode,
                                          release,
                                          NULL};
const struct state_type first_state = {sizeof(struct choice),
                                       COLUMN_VALUE,
                                       false,
                                       add_first,
                                       merge_first,
                                       encode,
                                       decode,
                                       release,
                                       NULL};
const struct state_type last_state = {sizeof(struct choice),
                                      COLUMN_VALUE,
                                      false,
                                      add_last,
                                      merge_last,
                                      encode,
                                      decode,
                                      release,
                                      NULL};

struct value write_choice(const struct aggregate *aggregate, void *state, struct buffer *out)
{
    const struct value *value = &((struct choice *)state)->cell.value;
    (void)aggregate;
    if (number_is_json(value)) { /* With a decimal point, like the results beside it. */
        number_write_json(out, value);
        return result_of_type(VALUE_NUMBER);
    }
    buffer_add(out, value_spelling(value));
    return value_is_null(value) ? value_null() : *value;
}
