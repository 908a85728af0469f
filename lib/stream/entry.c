#include "stream/entry.h"

static const char *keep(char **to, const char *data, size_t size)
{
    const char *copy = *to;
    if (size)
        *to = mempcpy(*to, data, size);
    return copy;
}

struct entry *entry_copy(const struct entry *entry, size_t cell_count)
{
    size_t fixed = entry_size(cell_count), bytes = entry->record.size + entry->key.bytes.size;
    for (size_t i = 0; i < cell_count; i++)
        bytes += entry->cells[i].value.size;
    struct entry *copy = memcpy(memory_alloc(fixed + sizeof(struct origin) + bytes), entry, fixed);
    char *to = (char *)copy + fixed;
    copy->record.origin =
        (const struct origin *)keep(&to, (const char *)entry->record.origin, sizeof(struct origin));
    copy->record.data = keep(&to, entry->record.data, entry->record.size);
    copy->key.bytes.data = keep(&to, entry->key.bytes.data, entry->key.bytes.size);
    for (size_t i = 0; i < cell_count; i++)
        copy->cells[i].value.data =
            keep(&to, entry->cells[i].value.data, entry->cells[i].value.size);
    return copy;
}
