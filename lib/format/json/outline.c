#include "format/json/outline.h"

void json_outline_release(struct json_outline *outline)
{
    for (size_t i = 0; i < JSON_OUTLINE_DEPTH; i++)
        fields_release(&outline->levels[i]);
    memory_free(outline->containers);
}

/* The first container that does not end before `end`. Readers mostly ask for them in turn. */
static size_t search(const struct json_outline *outline, const char *end)
{
    size_t low = 0, high = outline->count - 1, next = outline->found + 1;
    if (next < high && outline->containers[next].end == end)
        return next;
    if (outline->containers[high].end == end)
        return high;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if ((uintptr_t)outline->containers[middle].end < (uintptr_t)end)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

bool json_outline_find(struct json_outline *outline, struct slice text, struct field_list *inside)
{
    if (!outline->count)
        return false;
    outline->found = search(outline, slice_end(text));
    const struct json_container *container = &outline->containers[outline->found];
    if (container->end != slice_end(text))
        return false;
    struct field *items = outline->levels[container->depth].items;
    *inside = (struct field_list){.items = container->count ? items + container->first : NULL,
                                  .count = container->count};
    return true;
}
