/* Open addressing by the hash's highest bits, so that adding in the order of hashes, and growing,
 * both go through the file from front to back. A run of slots may pass the end; it never wraps. */
#include "store/disk_index.h"

#include <stdlib.h>

#include "base/memory.h"

/* Slots read at once: for a lookup, and where nearly every page will be needed. */
enum {
    NARROW = 16,
    WIDE = 4096,
    SLOTS_IN_PAGE = 256,
    LEAST_BITS = 8
};

static bool write_window(struct disk_index *index, struct error *error)
{
    struct slice bytes = {(const char *)index->window, index->window_count * sizeof *index->window};
    bool changed = index->window_changed;
    index->window_changed = false;
    return !changed ||
           scratch_write(&index->file, index->window_start * sizeof *index->window, bytes, error);
}

/* Moves the window to the `width` slots around `position`, unless it has that one. NULL on
 * failure. */
static struct index_slot *slot_at(struct disk_index *index, uint64_t position, size_t width,
                                  struct error *error)
{
    if (position - index->window_start >= index->window_count) {
        if (!write_window(index, error))
            return NULL;
        ARRAY_RESERVE(index->window, index->window_capacity, width);
        index->window_start = position - position % width;
        index->window_count = width;
        if (!scratch_read(&index->file, index->window_start * sizeof *index->window, index->window,
                          width * sizeof *index->window, error))
            return NULL;
    }
    return &index->window[position - index->window_start];
}

static uint64_t *filter_word(const struct disk_index *index, uint64_t hash)
{
    return &index->filter[hash >> (64 - index->filter_bits)];
}

static uint64_t filter_mask(uint64_t hash)
{
    return UINT64_C(1) << (hash & 63) | UINT64_C(1) << (hash >> 6 & 63) |
           UINT64_C(1) << (hash >> 12 & 63);
}

/* Where the search for a hash starts. */
static uint64_t home_of(const struct disk_index *index, uint64_t hash)
{
    return hash >> (64 - index->bits);
}

static bool place(struct disk_index *index, struct index_slot added, size_t width,
                  struct error *error)
{
    struct index_slot *slot;
    for (uint64_t position = home_of(index, added.hash);; position++) {
        slot = slot_at(index, position, width, error);
        if (!slot)
            return false;
        if (!slot->number)
            break;
    }
    *slot = added;
    *filter_word(index, added.hash) |= filter_mask(added.hash);
    index->window_changed = true;
    return true;
}

static bool copy_slots(struct disk_index *to, struct disk_index *from, struct error *error)
{
    for (uint64_t position = 0, copied = 0; copied < from->count; position++) {
        const struct index_slot *slot = slot_at(from, position, WIDE, error);
        if (!slot)
            return false;
        if (!slot->number)
            continue;
        if (!place(to, *slot, WIDE, error))
            return false;
        copied++;
    }
    return true;
}

/* Rebuilds the index in a larger file, if `count` slots would fill more than 5/8 of it. */
static bool reserve(struct disk_index *index, uint64_t count, struct error *error)
{
    struct disk_index old = *index;
    unsigned bits = MAX(old.bits, LEAST_BITS), filter_bits = 1;
    while (count > (UINT64_C(1) << bits) / 8 * 5)
        bits++;
    if (bits == old.bits)
        return true;
    /* The filter gets a word for every eight slots, as far as its memory goes. */
    while (filter_bits + 3 < bits && sizeof(uint64_t) << (filter_bits + 1) <= old.filter_bytes)
        filter_bits++;
    memory_free(old.filter);
    old.filter = NULL;
    *index =
        (struct disk_index){.filter_bytes = old.filter_bytes,
                            .count = old.count,
                            .filter = memory_zeroed((size_t)1 << filter_bits, sizeof(uint64_t)),
                            .bits = bits,
                            .filter_bits = filter_bits};
    bool copied = copy_slots(index, &old, error);
    disk_index_release(&old);
    return copied;
}

static int compare_slots(const void *a, const void *b)
{
    return COMPARE(((const struct index_slot *)a)->hash, ((const struct index_slot *)b)->hash);
}

bool disk_index_add(struct disk_index *index, struct index_slot *slots, size_t count,
                    struct error *error)
{
    if (!count)
        return true;
    if (!reserve(index, index->count + count, error))
        return false;
    qsort(slots, count, sizeof *slots, compare_slots);
    size_t slot_count = (size_t)1 << index->bits;
    bool touches_most_pages = count >= slot_count / SLOTS_IN_PAGE / 2;
    size_t width = touches_most_pages ? MIN(WIDE, slot_count) : NARROW;
    for (size_t i = 0; i < count; i++)
        if (!place(index, slots[i], width, error))
            return false;
    index->count += count;
    if (!write_window(index, error))
        return false;
    memory_free(index->window);
    index->window = NULL;
    index->window_count = index->window_capacity = 0;
    return true;
}

bool disk_index_find(struct disk_index *index, uint64_t hash, uint64_t *cursor, uint64_t *number,
                     struct error *error)
{
    *number = 0;
    if (!index->count || (*filter_word(index, hash) & filter_mask(hash)) != filter_mask(hash))
        return true;
    for (;;) {
        const struct index_slot *slot =
            slot_at(index, home_of(index, hash) + *cursor, NARROW, error);
        ++*cursor;
        if (!slot)
            return false;
        if (!slot->number || slot->hash == hash) {
            *number = slot->number;
            return true;
        }
    }
}

void disk_index_release(struct disk_index *index)
{
    scratch_release(&index->file);
    memory_free(index->filter);
    memory_free(index->window);
}
