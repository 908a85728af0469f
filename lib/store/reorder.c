#include "store/reorder.h"

#include <assert.h>

struct reorder_place {
    uint32_t start, size; /* In `bytes`. The size is 0 if the item is not there. */
};

void reorder_begin(struct reorder *reorder, uint64_t count, size_t room)
{
    room = MIN(room, UINT32_MAX);
    bool has_places = count * sizeof *reorder->places <= room / 2;
    reorder->room = has_places ? room / 2 : 0;
    reorder->place_count = has_places ? count : 0;
    reorder->bytes.size = 0;
    ARRAY_RESERVE(reorder->places, reorder->place_capacity, reorder->place_count + 1);
    memset(reorder->places, 0, reorder->place_count * sizeof *reorder->places);
}

bool reorder_add(struct reorder *reorder, uint64_t number, struct slice item, struct error *error)
{
    assert(item.size);
    if (reorder->bytes.size + item.size > reorder->room) {
        uint64_t key = __builtin_bswap64(number);
        struct slice bytes = {(const char *)&key, sizeof key};
        return sorter_add(&reorder->sorter, bytes, item, error);
    }
    reorder->places[number] =
        (struct reorder_place){.start = (uint32_t)reorder->bytes.size, .size = (uint32_t)item.size};
    buffer_add(&reorder->bytes, item);
    return true;
}

static bool take_sorted_before(struct sorter *sorter, uint64_t number, reorder_taker *take,
                               void *context, struct error *error)
{
    while (sorter->has_item && sort_key_number(sorter->key.data) < number)
        if (!take(context, sorter->value, error) || !sorter_advance(sorter, error))
            return false;
    return true;
}

bool reorder_finish(struct reorder *reorder, reorder_taker *take, void *context,
                    struct error *error)
{
    enum {
        AHEAD = 16
    };
    struct sorter *sorter = &reorder->sorter;
    if (!sorter_finish(sorter, error))
        return false;
    for (size_t number = 0; number < reorder->place_count; number++) {
        struct reorder_place place = reorder->places[number];
        if (number + AHEAD < reorder->place_count && reorder->bytes.size)
            __builtin_prefetch(reorder->bytes.data + reorder->places[number + AHEAD].start);
        if (!place.size)
            continue;
        struct slice item = {reorder->bytes.data + place.start, place.size};
        if (sorter->has_item && !take_sorted_before(sorter, number, take, context, error))
            return false;
        if (!take(context, item, error))
            return false;
    }
    if (!take_sorted_before(sorter, UINT64_MAX, take, context, error))
        return false;
    sorter_release(sorter);
    return true;
}

void reorder_release(struct reorder *reorder)
{
    sorter_release(&reorder->sorter);
    buffer_release(&reorder->bytes);
    memory_free(reorder->places);
}
