#include "format/json/outline.h"

void json_outline_release(struct json_outline *outline)
{
    for (size_t i = 0; i < JSON_OUTLINE_DEPTH; i++)
        fields_release(&outline->levels[i]);
    memory_free(outline->containers);
}

size_t json_outline_search(const struct json_outline *outline, const char *end)
{
    enum {
        FEW = 8
    };
    size_t low = 0, high = outline->count;
    while (high - low > FEW) {
        size_t middle = (low + high) / 2;
        if ((uintptr_t)outline->containers[middle].end > (uintptr_t)end)
            high = middle;
        else
            low = middle;
    }
    while (high-- > low)
        if (outline->containers[high].end == end)
            return high;
    return outline->count;
}
