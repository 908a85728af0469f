/* distinct: the exact number of different values, compared as keys are. */
#include "aggregate/state.h"

#include <stdlib.h>

#include "value/key.h"

static void include(struct map *set, struct map_key key)
{
    if (!map_find(set, &key))
        map_add_copy(set, key, sizeof key);
}

static void add(void *state, const struct cell *cell, struct moment moment)
{
    struct arena arena = {0};
    (void)moment;
    include(state, map_key_of(key_of_value(&cell->value, &arena)));
    if (arena.chunk)
        arena_release(&arena);
}

static void merge(void *into, const void *from)
{
    size_t cursor = 0;
    map_reserve(into, ((const struct map *)from)->count);
    for (const struct map_key *key; (key = map_next(from, &cursor));)
        include(into, *key);
}

static void encode(void *state, struct buffer *out)
{
    const struct map *set = state;
    struct slice *texts = memory_alloc(set->count * sizeof *texts);
    size_t cursor = 0, count = 0;
    for (const struct map_key *key; (key = map_next(set, &cursor));)
        texts[count++] = key->bytes;
    qsort(texts, count, sizeof *texts, slice_compare_at);
    codec_put_count(out, count);
    for (size_t i = 0; i < count; i++)
        codec_put_bytes(out, texts[i]);
    memory_free(texts);
}

static void decode(void *state, struct byte_reader *reader, uint64_t *arrivals)
{
    (void)arrivals;
    struct arena arena = {0};
    for (size_t count = codec_take_length(reader); count; count--)
        include(state, map_key_of(key_of_text(codec_take_bytes(reader), &arena)));
    if (arena.chunk)
        arena_release(&arena);
}

static void release(void *state)
{
    map_release_items(state);
}

const struct state_type distinct_state = {
    .size = sizeof(struct map),
    .column_type = COLUMN_VALUE,
    .keeps_values = true,
    .add = add,
    .merge = merge,
    .encode = encode,
    .decode = decode,
    .release = release,
    .add_sort_key = buffer_add,
};

struct value write_distinct(const struct aggregate *aggregate, void *state, struct buffer *out)
{
    return write_count(aggregate, &(uint64_t){((struct map *)state)->count}, out);
}

struct value write_sorted_distinct(const struct aggregate *aggregate, struct sorter *values,
                                   uint64_t count, struct buffer *out)
{
    struct buffer last = {0};
    for (count = 0; values->has_item; sorted_advance(values)) {
        if (count && slice_equal(values->key, buffer_slice(&last)))
            continue;
        last.size = 0;
        buffer_add(&last, values->key);
        count++;
    }
    buffer_release(&last);
    return write_count(aggregate, &count, out);
}
