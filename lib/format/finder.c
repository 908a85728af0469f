#include "format/finder.h"

enum {
    SHORT_LIST = 64,
    FEW_LOOKUPS = 32
};

struct place {
    struct map_key key;
    size_t index;
};

struct map_key field_folded_name(struct slice name, struct buffer *room)
{
    name = slice_trim(name);
    room->size = 0;
    buffer_add_byte(room, '\xFF');
    for (size_t i = 0; i < name.size; i++)
        buffer_add_byte(room, ascii_lower(name.data[i]));
    return map_key_of(buffer_slice(room));
}

static void note(struct field_finder *finder, struct map_key key)
{
    struct place *place = map_find(&finder->places, &key);
    if (!place)
        place = map_add_copy(&finder->places, key, sizeof *place);
    place->index = finder->indexed;
}

struct field *field_finder_find(struct field_finder *finder, struct slice name)
{
    const struct field_list *list = finder->list;
    if (list->count <= SHORT_LIST || ++finder->lookups <= FEW_LOOKUPS)
        return fields_named(list, name);
    for (; finder->indexed < list->count; finder->indexed++) {
        note(finder, map_key_of(list->items[finder->indexed].name));
        if (list->from_columns)
            note(finder, field_folded_name(list->items[finder->indexed].name, &finder->folded));
    }
    struct map_key key = map_key_of(name);
    const struct place *place = map_find(&finder->places, &key);
    if (!place && list->from_columns) {
        key = field_folded_name(name, &finder->folded);
        place = map_find(&finder->places, &key);
    }
    return place ? &list->items[place->index] : NULL;
}

void field_finder_release(struct field_finder *finder)
{
    if (!finder->indexed)
        return;
    map_release_items(&finder->places);
    buffer_release(&finder->folded);
}
