#include <assert.h>

#include "aggregate/sliding/slide.h"

struct other_scales {
    struct scale_count {
        int32_t scale;
        uint64_t count;
    } * items; /* The least scale first. */
    size_t count, capacity;
};

/* A column has few scales, and mostly one. */
static size_t place_of(const struct other_scales *others, int32_t scale)
{
    size_t place = 0;
    while (place < others->count && others->items[place].scale < scale)
        place++;
    return place;
}

void scales_add_other(struct scales *scales, int32_t scale)
{
    if (!scales->others)
        scales->others = memory_zeroed(1, sizeof *scales->others);
    struct other_scales *others = scales->others;
    size_t place = place_of(others, scale);
    if (place == others->count || others->items[place].scale != scale) {
        ARRAY_RESERVE(others->items, others->capacity, others->count + 1);
        for (size_t i = others->count++; i > place; i--)
            others->items[i] = others->items[i - 1];
        others->items[place] = (struct scale_count){.scale = scale};
    }
    others->items[place].count++;
}

bool scales_remove_other(struct scales *scales, int32_t scale)
{
    struct other_scales *others = scales->others;
    size_t place = place_of(others, scale);
    assert(place < others->count);
    if (--others->items[place].count)
        return false;
    for (others->count--; place < others->count; place++)
        others->items[place] = others->items[place + 1];
    return true;
}

int32_t scales_least(const struct scales *scales)
{
    const struct other_scales *others = scales->others;
    int32_t least = others && others->count ? others->items[0].scale : INT32_MAX;
    for (int32_t scale = 0; scale < USUAL_SCALES; scale++)
        if (scales->usual[scale])
            return MIN(scale, least);
    return least;
}

int32_t scales_greatest(const struct scales *scales)
{
    const struct other_scales *others = scales->others;
    int32_t greatest = others && others->count ? others->items[others->count - 1].scale : 0;
    for (int32_t scale = USUAL_SCALES - 1; scale > greatest; scale--)
        if (scales->usual[scale])
            return scale;
    return greatest;
}

void scales_release(struct scales *scales)
{
    if (!scales->others)
        return;
    memory_free(scales->others->items);
    memory_free(scales->others);
}
