#include "format/json/tree.h"

static int append(const char *text, size_t size, void *out)
{
    buffer_add(out, (struct slice){text, size});
    return 0;
}

void tree_write(struct buffer *out, const json_t *tree)
{
    json_dump_callback(tree, append, out, JSON_COMPACT | JSON_ENCODE_ANY);
}

void tree_write_sorted(struct buffer *out, const json_t *tree)
{
    json_dump_callback(tree, append, out, JSON_COMPACT | JSON_ENCODE_ANY | JSON_SORT_KEYS);
}

struct text_list tree_texts(const json_t *array, struct arena *arena)
{
    struct text_list texts = {0};
    for (size_t i = 0; i < json_array_size(array); i++)
        arena_append(arena, &texts, tree_text(json_array_get(array, i)));
    return texts;
}

json_t *tree_of_texts(struct text_list texts)
{
    json_t *array = json_array();
    for (size_t i = 0; i < texts.count; i++)
        json_array_append_new(array, tree_of_text(texts.items[i]));
    return array;
}

bool tree_lists(const json_t *array, struct slice text)
{
    for (size_t i = 0; i < json_array_size(array); i++)
        if (slice_equal(tree_text(json_array_get(array, i)), text))
            return true;
    return false;
}
