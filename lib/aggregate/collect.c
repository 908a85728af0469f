/* collect: every value, as a JSON array in event-time order. */
#include "aggregate/state.h"

#include <stdlib.h>

#include "aggregate/rank.h"
#include "format/json/write.h"

struct collected {
    struct moment moment;
    struct value value; /* Owns its bytes, which the rank's follow. */
    size_t rank_size;
};

struct collection {
    struct collected *items;
    size_t count, capacity;
};

static struct slice rank_of(const struct collected *item)
{
    return (struct slice){item->value.data + item->value.size, item->rank_size};
}

static void push(struct collection *collection, struct value value, struct moment moment,
                 struct slice rank)
{
    ARRAY_RESERVE(collection->items, collection->capacity, collection->count + 1);
    char *bytes = memory_alloc(value.size + rank.size + 1);
    memcpy(bytes, value.data, value.size);
    if (rank.size)
        memcpy(bytes + value.size, rank.data, rank.size);
    bytes[value.size + rank.size] = '\0';
    value.data = bytes;
    collection->items[collection->count++] = (struct collected){moment, value, rank.size};
}

static void add_ranked(void *state, const struct cell *cell, struct moment moment,
                       struct slice rank)
{
    push(state, cell->value, moment, rank);
}

static void add(void *state, const struct cell *cell, struct moment moment)
{
    push(state, cell->value, moment, SLICE(""));
}

static void merge(void *into, const void *from)
{
    const struct collection *collection = from;
    for (size_t i = 0; i < collection->count; i++) {
        const struct collected *item = &collection->items[i];
        push(into, item->value, item->moment, rank_of(item));
    }
}

static int compare_collected(const void *left, const void *right)
{
    const struct collected *a = left, *b = right;
    return rank_compare(a->moment, rank_of(a), b->moment, rank_of(b));
}

static const struct collection *sorted(struct collection *collection)
{
    if (collection->count)
        qsort(collection->items, collection->count, sizeof *collection->items, compare_collected);
    return collection;
}

static void encode(void *state, struct buffer *out)
{
    const struct collection *collection = sorted(state);
    codec_put_count(out, collection->count);
    for (size_t i = 0; i < collection->count; i++) {
        rank_put(out, rank_of(&collection->items[i]));
        codec_put_value(out, &collection->items[i].value);
        codec_put_integer(out, collection->items[i].moment.time);
    }
}

static void decode(void *state, struct byte_reader *reader, uint64_t *arrivals)
{
    for (size_t count = codec_take_length(reader); count; count--) {
        struct slice rank = rank_take(reader);
        struct value value = codec_take_value(reader);
        push(state, value, (struct moment){codec_take_integer(reader), ++*arrivals}, rank);
    }
}

static void release(void *state)
{
    struct collection *collection = state;
    for (size_t i = 0; i < collection->count; i++)
        memory_free((char *)collection->items[i].value.data);
    memory_free(collection->items);
}

const struct state_type collect_state = {
    .size = sizeof(struct collection),
    .column_type = COLUMN_VALUE,
    .keeps_values = true,
    .add = add,
    .add_ranked = add_ranked,
    .merge = merge,
    .encode = encode,
    .decode = decode,
    .release = release,
};

struct value write_collected(const struct aggregate *aggregate, void *state, struct buffer *out)
{
    const struct collection *collection = sorted(state);
    (void)aggregate;
    buffer_add_byte(out, '[');
    for (size_t i = 0; i < collection->count; i++) {
        if (i)
            buffer_add_byte(out, ',');
        json_write_value(out, &collection->items[i].value);
    }
    buffer_add_byte(out, ']');
    return result_of_type(VALUE_NESTED);
}
