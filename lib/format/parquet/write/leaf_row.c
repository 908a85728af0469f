#include "format/parquet/write/leaf_row.h"

#include <assert.h>

static_assert(TYPE_MOST_DEPTH * 2 + 2 < LEAF_IS_REPEATED, "a level fits in a byte");

size_t leaf_row_size(const struct shredder *row, size_t leaves)
{
    size_t size = leaves * (sizeof(uint32_t) + 1);
    if (row->count > leaves)
        size += row->count * LEAF_ENTRY_HEADER;
    for (size_t i = 0; i < row->count; i++)
        size += row->items[i].datum.size;
    if (size > UINT32_MAX) /* Its shreds would take several times as much. */
        memory_exhausted();
    return size;
}

static inline void set_number(char *numbers, size_t index, size_t number)
{
    memcpy(numbers + index * sizeof(uint32_t), &(uint32_t){(uint32_t)number}, sizeof(uint32_t));
}

/* Returns the offset after it. */
static inline size_t write_entry(const struct shred *shred, char *row, size_t offset)
{
    char *to = row + offset;
    to[0] = (char)shred->repetition;
    to[1] = (char)shred->definition;
    set_number(to + 2, 0, shred->datum.size);
    return (size_t)(slice_copy(to + LEAF_ENTRY_HEADER, datum_bytes(&shred->datum)) - row);
}

/* The items of a list of structs alternate between leaves. So each leaf's number holds first the
 * size of its entries, then where the next of them goes, and in the end where they end. */
static void write_repeated(const struct shredder *row, size_t leaves, char *to)
{
    const struct shred *end = row->items + row->count;
    memset(to, 0, leaves * sizeof(uint32_t));
    for (const struct shred *shred = row->items; shred < end; shred++)
        set_number(to, shred->leaf,
                   leaf_row_number(to, shred->leaf) + LEAF_ENTRY_HEADER + shred->datum.size);
    size_t offset = leaves * sizeof(uint32_t);
    for (size_t leaf = 0; leaf < leaves; leaf++) {
        size_t size = leaf_row_number(to, leaf);
        to[offset++] = (char)LEAF_IS_REPEATED;
        set_number(to, leaf, offset);
        offset += size;
    }
    for (const struct shred *shred = row->items; shred < end; shred++)
        set_number(to, shred->leaf, write_entry(shred, to, leaf_row_number(to, shred->leaf)));
}

void leaf_row_write(const struct shredder *row, size_t leaves, char *to)
{
    assert(leaves > 0 && row->count >= leaves);
    if (row->count > leaves) {
        write_repeated(row, leaves, to);
        return;
    }
    const struct shred *shreds = row->items;
    size_t offset = leaves * sizeof(uint32_t);
    for (size_t leaf = 0; leaf < leaves; leaf++) {
        to[offset] = (char)shreds[leaf].definition;
        offset = (size_t)(slice_copy(to + offset + 1, datum_bytes(&shreds[leaf].datum)) - to);
        set_number(to, leaf, offset);
    }
}

void leaf_row_add(const struct shredder *row, size_t leaves, struct buffer *out)
{
    size_t size = leaf_row_size(row, leaves);
    leaf_row_write(row, leaves, buffer_reserve(out, size));
    out->size += size;
}
