/* min, max, first, last, arg_min and arg_max: each keeps one value, as it was spelled. */
#include "aggregate/rank.h"
#include "aggregate/state.h"

enum {
    INLINE_SIZE = 28 /* Enough for a time with milliseconds. */
};

/* The value's bytes are followed by the rank's. They are in `room` until they first outgrow it. */
struct choice {
    struct cell cell; /* Its value is missing while there is none. Read it through cell_of. */
    struct moment moment;
    uint32_t rank_size : 31;
    uint32_t is_allocated : 1;
    union {
        char room[INLINE_SIZE];
        uint32_t capacity; /* Of the allocation, which the cell's value points at. */
    };
};

/* The state may have moved since the value was put into its `room`. */
static inline char *bytes_of(const struct choice *choice)
{
    return (char *)(choice->is_allocated ? choice->cell.value.data : choice->room);
}

static inline struct cell cell_of(const struct choice *choice)
{
    struct cell cell = choice->cell;
    cell.value.data = bytes_of(choice);
    return cell;
}

static void make_room(struct choice *choice, size_t size)
{
    size_t capacity = choice->is_allocated ? choice->capacity : INLINE_SIZE;
    if (size <= capacity)
        return;
    choice->capacity = (uint32_t)MAX(size, 2 * capacity);
    choice->cell.value.data =
        memory_resize(choice->is_allocated ? bytes_of(choice) : NULL, choice->capacity);
    choice->is_allocated = true;
}

static inline void keep_ranked(struct choice *choice, const struct cell *cell, struct moment moment,
                               struct slice rank)
{
    if (cell->value.size + rank.size > INLINE_SIZE)
        make_room(choice, cell->value.size + rank.size);
    char *bytes = bytes_of(choice);
    slice_copy(slice_copy(bytes, value_spelling(&cell->value)), rank);
    choice->cell = *cell;
    choice->cell.value.data = bytes;
    choice->moment = moment;
    choice->rank_size = (uint32_t)rank.size;
}

static void keep(struct choice *choice, const struct cell *cell, struct moment moment)
{
    keep_ranked(choice, cell, moment, SLICE(""));
}

static struct slice rank_of(const struct choice *choice)
{
    if (!choice->rank_size)
        return SLICE("");
    return (struct slice){bytes_of(choice) + choice->cell.value.size, choice->rank_size};
}

/* Of equal values, such as 1.5 and 1.50, the spelling decides, so that arrival order cannot. */
int choice_compare_spellings(const struct value *a, const struct value *b)
{
    int order = slice_compare(value_spelling(a), value_spelling(b));
    return order ? order : COMPARE(a->type, b->type);
}

static void offer_extreme(struct choice *choice, const struct cell *cell, int direction)
{
    struct cell held = cell_of(choice);
    int order = value_is_null(&held.value) ? direction : cell_compare(cell, &held);
    bool wins =
        order ? order * direction > 0 : choice_compare_spellings(&cell->value, &held.value) < 0;
    if (wins)
        keep(choice, cell, (struct moment){0});
}

static void offer_by_time(struct choice *choice, const struct cell *cell, struct moment moment,
                          int direction)
{
    if (moment_compare(moment, choice->moment) == direction || value_is_null(&choice->cell.value))
        keep(choice, cell, moment);
}

static void offer_by_rank(struct choice *choice, const struct cell *cell, struct moment moment,
                          struct slice rank, int direction)
{
    if (value_is_null(&choice->cell.value) ||
        rank_compare(moment, rank, choice->moment, rank_of(choice)) == direction)
        keep_ranked(choice, cell, moment, rank);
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

static void add_first_ranked(void *state, const struct cell *cell, struct moment moment,
                             struct slice rank)
{
    offer_by_rank(state, cell, moment, rank, -1);
}

static void add_last_ranked(void *state, const struct cell *cell, struct moment moment,
                            struct slice rank)
{
    offer_by_rank(state, cell, moment, rank, 1);
}

static void merge_with(void (*add)(void *, const struct cell *, struct moment), void *into,
                       const struct choice *from)
{
    struct cell cell = cell_of(from);
    if (!value_is_null(&cell.value))
        add(into, &cell, from->moment);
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
    struct cell cell = cell_of(choice);
    rank_put(out, rank_of(choice));
    codec_put_cell(out, &cell);
    codec_put_integer(out, choice->moment.time);
}

static void decode(void *state, struct byte_reader *reader, uint64_t *arrivals)
{
    struct slice rank = rank_take(reader);
    struct cell cell = codec_take_cell(reader);
    struct moment moment = {codec_take_integer(reader), ++*arrivals};
    if (moment.time == TIME_MAX)
        moment.time = cell_upgrade_rank(moment.time);

    if (!value_is_null(&cell.value))
        keep_ranked(state, &cell, moment, rank);
}

static void decode_extreme(void *state, struct byte_reader *reader, uint64_t *arrivals)
{
    decode(state, reader, arrivals);
    cell_upgrade(&((struct choice *)state)->cell, &(struct time_format){0});
}

static void release(void *state)
{
    if (((struct choice *)state)->is_allocated)
        memory_free(bytes_of(state));
}

const struct state_type least_state = {
    .size = sizeof(struct choice),
    .column_type = COLUMN_ORDERED,
    .add = add_least,
    .merge = merge_least,
    .encode = encode,
    .decode = decode_extreme,
    .release = release,
};

const struct state_type greatest_state = {
    .size = sizeof(struct choice),
    .column_type = COLUMN_ORDERED,
    .add = add_greatest,
    .merge = merge_greatest,
    .encode = encode,
    .decode = decode_extreme,
    .release = release,
};

const struct state_type first_state = {
    .size = sizeof(struct choice),
    .column_type = COLUMN_VALUE,
    .add = add_first,
    .add_ranked = add_first_ranked,
    .merge = merge_first,
    .encode = encode,
    .decode = decode,
    .release = release,
};

const struct state_type last_state = {
    .size = sizeof(struct choice),
    .column_type = COLUMN_VALUE,
    .add = add_last,
    .add_ranked = add_last_ranked,
    .merge = merge_last,
    .encode = encode,
    .decode = decode,
    .release = release,
};

struct value write_choice(const struct aggregate *aggregate, void *state, struct buffer *out)
{
    struct cell cell = cell_of(state);
    const struct value *value = &cell.value;
    (void)aggregate;
    if (number_is_json(value)) { /* With a decimal point, like the results beside it. */
        number_write_json(out, value);
        return result_of_type(VALUE_NUMBER);
    }
    buffer_add(out, value_spelling(value));
    return value_is_null(value) ? value_null() : *value;
}

/* arg_min and arg_max. Of the records with the extreme order, the first one's value is kept. */
struct carried_choice {
    struct choice order; /* With the record's moment and rank. */
    struct choice carried;
};

static void offer_carried(struct carried_choice *choice, const struct cell *order,
                          const struct cell *carried, struct moment moment, struct slice rank,
                          int direction)
{
    const struct choice *held = &choice->order;
    if (!value_is_null(&held->cell.value)) {
        struct cell held_order = cell_of(held);
        int comparison = cell_compare(order, &held_order);
        bool wins = comparison ? COMPARE(comparison, 0) == direction
                               : rank_compare(moment, rank, held->moment, rank_of(held)) < 0;
        if (!wins)
            return;
    }
    keep_ranked(&choice->order, order, moment, rank);
    keep(&choice->carried, carried, (struct moment){0});
}

static void add_arg_min_ranked(void *state, const struct cell *cell, struct moment moment,
                               struct slice rank)
{
    offer_carried(state, cell, cell + 1, moment, rank, -1);
}

static void add_arg_max_ranked(void *state, const struct cell *cell, struct moment moment,
                               struct slice rank)
{
    offer_carried(state, cell, cell + 1, moment, rank, 1);
}

static void add_arg_min(void *state, const struct cell *cell, struct moment moment)
{
    add_arg_min_ranked(state, cell, moment, SLICE(""));
}

static void add_arg_max(void *state, const struct cell *cell, struct moment moment)
{
    add_arg_max_ranked(state, cell, moment, SLICE(""));
}

static void merge_carried(void *into, const struct carried_choice *from, int direction)
{
    struct cell order = cell_of(&from->order), carried = cell_of(&from->carried);
    if (!value_is_null(&order.value))
        offer_carried(into, &order, &carried, from->order.moment, rank_of(&from->order), direction);
}

static void merge_arg_min(void *into, const void *from)
{
    merge_carried(into, from, -1);
}

static void merge_arg_max(void *into, const void *from)
{
    merge_carried(into, from, 1);
}

static void encode_carried(void *state, struct buffer *out)
{
    struct carried_choice *choice = state;
    struct cell carried = cell_of(&choice->carried);
    encode(&choice->order, out);
    codec_put_value(out, &carried.value);
}

static void decode_carried(void *state, struct byte_reader *reader, uint64_t *arrivals)
{
    struct carried_choice *choice = state;
    decode(&choice->order, reader, arrivals);
    struct cell carried = {.value = codec_take_value(reader)};
    reader->damaged |= value_is_null(&carried.value) != value_is_null(&choice->order.cell.value);
    if (!value_is_null(&carried.value))
        keep(&choice->carried, &carried, (struct moment){0});
}

static void release_carried(void *state)
{
    struct carried_choice *choice = state;
    release(&choice->order);
    release(&choice->carried);
}

const struct state_type arg_min_state = {
    .size = sizeof(struct carried_choice),
    .column_type = COLUMN_ORDERED,
    .add = add_arg_min,
    .add_ranked = add_arg_min_ranked,
    .merge = merge_arg_min,
    .encode = encode_carried,
    .decode = decode_carried,
    .release = release_carried,
};

const struct state_type arg_max_state = {
    .size = sizeof(struct carried_choice),
    .column_type = COLUMN_ORDERED,
    .add = add_arg_max,
    .add_ranked = add_arg_max_ranked,
    .merge = merge_arg_max,
    .encode = encode_carried,
    .decode = decode_carried,
    .release = release_carried,
};

struct value write_carried(const struct aggregate *aggregate, void *state, struct buffer *out)
{
    return write_choice(aggregate, &((struct carried_choice *)state)->carried, out);
}
