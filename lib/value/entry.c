#include "value/entry.h"

/* A copy is the entry with its cells, the origin, and then all the bytes that those point at. */
static size_t copy_size(const struct entry *entry, size_t cell_count)
{
    size_t size =
        entry_size(cell_count) + sizeof(struct origin) + entry->record.size + entry->key.bytes.size;
    for (size_t i = 0; i < cell_count; i++)
        size += entry->cells[i].value.size;
    return size;
}

static void *write_copy(void *copy, const struct entry *entry, size_t cell_count)
{
    char *to = mempcpy(copy, entry, entry_size(cell_count));
    to = mempcpy(to, entry->record.origin, sizeof(struct origin));
    to = slice_copy(slice_copy(to, record_text(&entry->record)), entry->key.bytes);
    for (size_t i = 0; i < cell_count; i++)
        to = slice_copy(to, value_spelling(&entry->cells[i].value));
    return copy;
}

static struct entry *point_at_own(struct entry *copy, size_t cell_count)
{
    copy->record.origin = (const struct origin *)&copy->cells[cell_count];
    copy->record.data = (const char *)(copy->record.origin + 1);
    copy->key.bytes.data = copy->record.data + copy->record.size;
    const char *at = slice_end(copy->key.bytes);
    for (size_t i = 0; i < cell_count; at += copy->cells[i++].value.size)
        copy->cells[i].value.data = at;
    return copy;
}

struct entry *entry_copy(const struct entry *entry, size_t cell_count)
{
    return point_at_own(write_copy(memory_alloc(copy_size(entry, cell_count)), entry, cell_count),
                        cell_count);
}

struct slice entry_pack(const struct entry *entry, size_t cell_count, struct buffer *room)
{
    size_t size = copy_size(entry, cell_count);
    room->size = 0;
    return (struct slice){write_copy(buffer_reserve(room, size), entry, cell_count), size};
}

const struct entry *entry_unpack(struct slice packed, size_t cell_count, struct buffer *room)
{
    room->size = 0;
    buffer_add(room, packed);
    return point_at_own((struct entry *)room->data, cell_count);
}
