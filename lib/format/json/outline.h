/* The members of a record's objects and the elements of its arrays, as the scanner met them. A
 * reader that goes all through nested records takes them from here, and need not walk the text.
 *
 * Containers at one depth never overlap, so the values of each are consecutive in that depth's
 * list. A line that fits a skeleton has that one's parts instead (format/json/parts.h). All of it
 * lasts until the scanner's next record. */
#ifndef ETIDE_FORMAT_JSON_OUTLINE_H
#define ETIDE_FORMAT_JSON_OUTLINE_H

#include "format/json/parts.h"

enum {
    JSON_OUTLINE_DEPTH = 5,      /* What lies deeper is left out. */
    JSON_OUTLINE_MOST = 1 << 14, /* So is a container with more values, and those after it. */
};

struct json_container {
    const char *end;
    uint32_t depth, first, count;
};

/* Zero it to begin. */
struct json_outline {
    bool has_reader; /* Skeletons are then learnt with their parts. */
    /* Its reader may change these between records: whether lines that fit no skeleton get one, and
     * whether arrays are in those of the others. An array's length then makes another skeleton. */
    bool is_wanted, wants_arrays;
    struct json_parts *parts; /* Or NULL. */
    struct field_list levels[JSON_OUTLINE_DEPTH];
    struct json_container *containers; /* In the order in which they end. */
    size_t count, capacity;
    size_t found; /* The container that was last asked for. */
};

void json_outline_release(struct json_outline *outline);

/* The index of the container that ends there, or else `count`. */
size_t json_outline_search(const struct json_outline *outline, const char *end);

/* What is inside the object or array that `text` spells, as json_add_members and json_add_elements
 * would give it. False if it is not in the outline. `inside`, zeroed, then borrows its list. */
static inline bool json_outline_find(struct json_outline *outline, struct slice text,
                                     struct field_list *inside)
{
    if (LIKELY(outline->parts))
        return json_parts_find(outline->parts, text, inside);
    /* Readers mostly ask for them in turn. */
    size_t index = outline->found + 1;
    if (index >= outline->count || outline->containers[index].end != slice_end(text))
        index = json_outline_search(outline, slice_end(text));
    if (index == outline->count)
        return false;
    const struct json_container *container = &outline->containers[index];
    outline->found = index;
    inside->items =
        container->count ? outline->levels[container->depth].items + container->first : NULL;
    inside->count = container->count;
    return true;
}

/* The rest is for the scanner. */

static inline void json_outline_clear(struct json_outline *outline)
{
    for (size_t i = 0; i < JSON_OUTLINE_DEPTH; i++)
        outline->levels[i].count = 0;
    outline->count = 0;
    outline->parts = NULL;
}

/* The list for the values of a container, or NULL if they are not noted. The record has depth 1. */
static inline struct field_list *json_outline_level(struct json_outline *outline, int depth)
{
    return outline->is_wanted && depth <= JSON_OUTLINE_DEPTH ? &outline->levels[depth - 1] : NULL;
}

ALWAYS_INLINE void json_outline_add(struct field_list *level, struct slice name, struct value value)
{
    if (level && LIKELY(level->count < JSON_OUTLINE_MOST))
        fields_add(level, name, value);
}

/* A container ends just before `end`. Its values are those of `level` from `first` on. */
static inline void json_outline_close(struct json_outline *outline, const struct field_list *level,
                                      size_t first, const char *end)
{
    if (!level ||
        UNLIKELY(level->count == JSON_OUTLINE_MOST || outline->count == JSON_OUTLINE_MOST))
        return;
    ARRAY_RESERVE(outline->containers, outline->capacity, outline->count + 1);
    outline->containers[outline->count++] =
        (struct json_container){.end = end,
                                .depth = (uint32_t)(level - outline->levels),
                                .first = (uint32_t)first,
                                .count = (uint32_t)(level->count - first)};
}

#endif
