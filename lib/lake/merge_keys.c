#include "lake/merge_keys.h"

json_t *merge_keys_write(struct text_list keys)
{
    struct buffer text = {0};
    json_t *array = tree_of_texts(keys);
    tree_write(&text, array);
    json_t *string = tree_of_text(buffer_slice(&text));
    json_decref(array);
    buffer_release(&text);
    return string;
}

struct text_list merge_keys_read(struct slice text, struct arena *arena)
{
    json_t *array = json_loadb(text.data, text.size, 0, NULL);
    struct text_list keys = tree_texts(array, arena);
    for (size_t i = 0; i < keys.count; i++)
        keys.items[i] = arena_copy(arena, keys.items[i]);
    json_decref(array);
    return keys;
}
