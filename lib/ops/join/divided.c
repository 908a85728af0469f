/* After its row, an item has a byte with the size of its key, the key, and perhaps its place. */
#include "ops/join/divided.h"

enum {
    LONG_KEY = 254, /* The size follows, in four bytes. */
    NO_KEY = 255,
    TAIL_PARTS = 32 /* A source's unfinished chunks may take this part of the budget. */
};

size_t divided_count_for(int64_t limit)
{
    return MAX(MIN((size_t)limit / TAIL_PARTS / DIVIDED_CHUNK, MOST_PARTITIONS), 1);
}

static void add_source(struct divided_rows *divided, struct partitions *source)
{
    if (divided->source_count == divided->source_capacity)
        divided->sources = memory_grow(divided->sources, &divided->source_capacity,
                                       divided->source_count + 1, sizeof(void *));
    divided->sources[divided->source_count++] = source;
}

void divided_init(struct divided_rows *divided, size_t count, size_t most_held, bool has_places)
{
    *divided = (struct divided_rows){.count = count, .has_places = has_places};
    add_source(divided, memory_alloc(sizeof(struct partitions)));
    partitions_init(divided->sources[0], count, DIVIDED_CHUNK, most_held);
}

void divided_release(struct divided_rows *divided)
{
    for (size_t i = 0; i < divided->source_count; i++) {
        partitions_release(divided->sources[i]);
        memory_free(divided->sources[i]);
    }
    memory_free(divided->sources);
    *divided = (struct divided_rows){0};
}

static char *put_key(char *to, struct slice key)
{
    uint32_t size = (uint32_t)key.size;
    *to++ = (char)MIN(size, LONG_KEY);
    if (size >= LONG_KEY)
        to = mempcpy(to, &size, sizeof size);
    return slice_copy(to, key);
}

bool divided_add(struct divided_rows *divided, const struct entry *entry,
                 const struct right_row *row, bool usable, struct error *error)
{
    struct partitions *own = divided->sources[0];
    size_t partition = usable ? partition_of_hash(own, entry->key.hash) : row->number % own->count;
    size_t most = row->size + 1 + sizeof(uint32_t) + entry->key.bytes.size + sizeof(struct origin);
    char *start = partitions_begin_item(own, partition, most, error);
    if (!start)
        return false;
    char *to = slice_copy(start, right_row_bytes(row));
    if (usable)
        to = put_key(to, entry->key.bytes);
    else
        *to++ = (char)NO_KEY;
    if (divided->has_places) {
        struct origin place = {entry->record.origin->file, record_line(&entry->record)};
        to = mempcpy(to, &place, sizeof place);
    }
    partitions_end_item(own, partition, most, to);
    divided->rows++;
    divided->bytes += (size_t)(to - start);
    return true;
}

struct slice divided_key_of(const struct right_row *row)
{
    const char *at = slice_end(right_row_bytes(row));
    uint32_t size = (uint8_t)*at++;
    if (size == NO_KEY)
        return (struct slice){0};
    if (size == LONG_KEY) {
        memcpy(&size, at, sizeof size);
        at += sizeof size;
    }
    return (struct slice){at, size};
}

struct origin divided_place_of(const struct right_row *row)
{
    struct origin place;
    struct slice key = divided_key_of(row);
    memcpy(&place, key.data ? slice_end(key) : slice_end(right_row_bytes(row)) + 1, sizeof place);
    return place;
}

void divided_take_over(struct divided_rows *divided, struct divided_rows *other)
{
    for (size_t i = 0; i < other->source_count; i++)
        add_source(divided, other->sources[i]);
    other->source_count = 0;
    divided->rows += other->rows;
    divided->bytes += other->bytes;
}

bool divided_move_to_disk(struct divided_rows *divided, size_t most_held, struct error *error)
{
    for (size_t i = 0; i < divided->source_count; i++)
        if (!partitions_move_to_disk(divided->sources[i], most_held, error))
            return false;
    return true;
}

struct divided_size divided_size_of(const struct divided_rows *divided, size_t partition)
{
    struct divided_size size = {0};
    for (size_t i = 0; i < divided->source_count; i++) {
        size.rows += partitions_unread(divided->sources[i], partition);
        size.bytes += partitions_bytes(divided->sources[i], partition);
    }
    return size;
}

void divided_drop(const struct divided_rows *divided, size_t partition)
{
    for (size_t i = 0; i < divided->source_count; i++)
        partitions_drop(divided->sources[i], partition);
}
