/* collect: every value, as a JSON array in event-time order. */
#include "aggregate/state.h"

#include <stdlib.h>

#include "aggregate/rank.h"
#include "format/json/write.h"

/* The items lie end to end in one buffer, as they came. */
struct collected {
    struct moment moment;
    uint32_t size, rank_size;
    uint16_t type, flags;
    char bytes[]; /* The value's, and then the rank's. */
} __attribute__((packed));

struct collection {
    struct buffer items;
    size_t count;
};

enum {
    FEW_ITEMS = 32
};

static struct value value_in(const struct collected *item)
{
    return (struct value){
        .data = item->bytes, .size = item->size, .type = item->type, .flags = item->flags};
}

static struct slice rank_of(const struct collected *item)
{
    return (struct slice){item->bytes + item->size, item->rank_size};
}

static void push(struct collection *collection, struct value value, struct moment moment,
                 struct slice rank)
{
    size_t size = sizeof(struct collected) + value.size + rank.size;
    struct collected *item = (struct collected *)buffer_reserve(&collection->items, size);
    *item = (struct collected){moment, value.size, (uint32_t)rank.size, value.type, value.flags};
    slice_copy(slice_copy(item->bytes, value_spelling(&value)), rank);
    collection->items.size += size;
    collection->count++;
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

static void merge(void *state, const void *other)
{
    struct collection *into = state;
    const struct collection *from = other;
    if (from->count)
        buffer_add(&into->items, buffer_slice(&from->items));
    into->count += from->count;
}

static int compare_collected(const void *left, const void *right)
{
    const struct collected *a = *(void *const *)left, *b = *(void *const *)right;
    return rank_compare(a->moment, rank_of(a), b->moment, rank_of(b));
}

typedef void item_writer(const struct collected *item, struct buffer *out);

static void write_in_order(const struct collection *collection, item_writer *write,
                           struct buffer *out)
{
    const void *few[FEW_ITEMS];
    size_t count = collection->count;
    const void **items = count <= FEW_ITEMS ? few : memory_alloc(count * sizeof *items);
    const char *at = collection->items.data;
    bool is_sorted = true;
    for (size_t i = 0; i < count; i++) {
        items[i] = at;
        is_sorted = is_sorted && (!i || compare_collected(&items[i - 1], &items[i]) <= 0);
        at = slice_end(rank_of(items[i]));
    }
    if (!is_sorted)
        qsort(items, count, sizeof *items, compare_collected);
    for (size_t i = 0; i < count; i++)
        write(items[i], out);
    if (items != few)
        memory_free(items);
}

static void encode_item(const struct collected *item, struct buffer *out)
{
    struct value value = value_in(item);
    rank_put(out, rank_of(item));
    codec_put_value(out, &value);
    codec_put_integer(out, item->moment.time);
}

static void encode(void *state, struct buffer *out)
{
    codec_put_count(out, ((const struct collection *)state)->count);
    write_in_order(state, encode_item, out);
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
    buffer_release(&((struct collection *)state)->items);
}

static const void *next_place(const void *state)
{
    const struct buffer *items = &((const struct collection *)state)->items;
    return items->data ? items->data + items->size : NULL;
}

const struct state_type collect_state = {
    .size = sizeof(struct collection),
    .column_type = COLUMN_VALUE,
    .keeps_values = true,
    .next_place = next_place,
    .add = add,
    .add_ranked = add_ranked,
    .merge = merge,
    .encode = encode,
    .decode = decode,
    .release = release,
};

static void write_element(const struct collected *item, struct buffer *out)
{
    struct value value = value_in(item);
    json_write_value(out, &value);
    buffer_add_byte(out, ',');
}

struct value write_collected(const struct aggregate *aggregate, void *state, struct buffer *out)
{
    const struct collection *collection = state;
    (void)aggregate;
    buffer_add_byte(out, '[');
    write_in_order(collection, write_element, out);
    if (collection->count)
        out->size--; /* The last comma. */
    buffer_add_byte(out, ']');
    return result_of_type(VALUE_NESTED);
}
