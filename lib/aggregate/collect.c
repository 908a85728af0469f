/* collect: every value, as a JSON array in event-time order. */
#include "aggregate/state.h"

#include <stdlib.h>

#include "format/json/write.h"

struct collected {
    struct moment moment;
    struct value value; /* Owns its bytes. */
};

struct collection {
    struct collected *items;
    size_t count, capacity;
};

static void push(struct collection *collection, struct value value, struct moment moment)
{
    ARRAY_RESERVE(collection->items, collection->capacity, collection->count + 1);
    value.data = memory_copy_text(value.data, value.size);
    collection->items[collection->count++] = (struct collected){moment, value};
}

static void add(void *state, const struct cell *cell, struct moment moment)
{
    push(state, cell->value, moment);
}

static void merge(void *into, const void *from)
{
    const struct collection *collection = from;
    for (size_t i = 0; i < collection->count; i++)
        push(into, collection->items[i].value, collection->items[i].moment);
}

static int compare_collected(const void *a, const void *b)
{
    return moment_compare(((const struct collected *)a)->moment,
                          ((const struct collected *)b)->moment);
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
        codec_put_value(out, &collection->items[i].value);
        codec_put_integer(out, collection->items[i].moment.time);
    }
}

static void decode(void *state, struct byte_reader *reader, uint64_t *arrivals)
{
    for (size_t count = codec_take_length(reader); count; count--) {
        struct value value = codec_take_value(reader);
        push(state, value, (struct moment){codec_take_integer(reader), ++*arrivals});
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
    sizeof(struct collection), COLUMN_VALUE, true, add, merge, encode, decode, release, NULL};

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
