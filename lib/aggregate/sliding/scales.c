#include <assert.h>

#include "aggregate/sliding/slide.h"

/* 1e3 is written as 1000. */
static int32_t scale_of(const struct cell *cell)
{
    return MAX(cell->number.scale, 0);
}

/* A column has few scales, and mostly one. */
static size_t place_of(const struct scales *scales, int32_t scale)
{
    size_t place = 0;
    while (place < scales->count && scales->items[place].scale < scale)
        place++;
    return place;
}

void scales_add(struct scales *scales, const struct cell *cell)
{
    int32_t scale = scale_of(cell);
    size_t place = place_of(scales, scale);
    if (place == scales->count || scales->items[place].scale != scale) {
        ARRAY_RESERVE(scales->items, scales->capacity, scales->count + 1);
        for (size_t i = scales->count++; i > place; i--)
            scales->items[i] = scales->items[i - 1];
        scales->items[place] = (struct scale_count){.scale = scale};
    }
    scales->items[place].count++;
}

void scales_remove(struct scales *scales, const struct cell *cell)
{
    size_t place = place_of(scales, scale_of(cell));
    assert(place < scales->count);
    if (--scales->items[place].count)
        return;
    for (scales->count--; place < scales->count; place++)
        scales->items[place] = scales->items[place + 1];
}

void scales_release(struct scales *scales)
{
    memory_free(scales->items);
}
