#include "follow/files/names.h"

#include <stdlib.h>

#include "base/buffer.h"

enum {
    MOST_ROTATION_DIGITS = 3 /* A longer number is a date, and grows with time. */
};

static bool has_digit(struct slice text)
{
    for (size_t i = 0; i < text.size; i++)
        if (is_digit(text.data[i]))
            return true;
    return false;
}

static void add_path(struct slice folder, struct slice before, struct slice after,
                     struct text_list *paths, struct arena *arena)
{
    size_t size = folder.size + before.size + after.size;
    char *path = arena_alloc(arena, size + 1);
    *slice_copy(slice_copy(slice_copy(path, folder), before), after) = '\0';
    arena_append(arena, paths, (struct slice){path, size});
}

/* Rotation puts a mark after a name, or a number before its extension. */
static void add_unrotated(struct slice folder, struct slice name, struct text_list *origins,
                          struct arena *arena)
{
    for (size_t start = name.size; start-- > 1;) {
        if (!strchr(".-_", name.data[start]))
            continue;
        struct slice before = {name.data, start};
        add_path(folder, before, SLICE(""), origins, arena);
        for (size_t end = start + 1; end < name.size; end++)
            if (name.data[end] == '.' && has_digit((struct slice){name.data + start, end - start}))
                add_path(folder, before, slice_from(name, end), origins, arena);
    }
}

void names_add_origins(struct slice path, struct text_list *origins, struct arena *arena)
{
    struct slice plain = path_without_compression(path), folder = path_folder(plain);
    if (plain.size < path.size)
        add_path(plain, SLICE(""), SLICE(""), origins, arena);
    add_unrotated(folder, path_name(plain), origins, arena);
    if (!folder.size)
        return;
    struct slice parent = path_folder((struct slice){folder.data, folder.size - 1});
    add_path(parent, path_name(plain), SLICE(""), origins, arena);
    add_unrotated(parent, path_name(plain), origins, arena);
}

bool name_is_rotation_of(struct slice path, struct slice origin)
{
    struct arena arena = {0};
    struct text_list origins = {0};
    names_add_origins(path, &origins, &arena);
    bool is_rotation = text_list_find(origins, origin) >= 0;
    arena_release(&arena);
    return is_rotation;
}

/* Takes a short number and its dot off the end of the path. 0 if it has none. */
static long take_rotation(struct slice *path)
{
    size_t digits = 0;
    while (digits < path->size && is_digit(path->data[path->size - 1 - digits]))
        digits++;
    if (!digits || digits > MOST_ROTATION_DIGITS || digits == path->size ||
        path->data[path->size - 1 - digits] != '.')
        return 0;
    path->size -= digits + 1;
    return strtol(slice_end(*path) + 1, NULL, 10);
}

int names_compare_rotations(struct slice a, struct slice b)
{
    a = path_without_compression(a);
    b = path_without_compression(b);
    long of_a = take_rotation(&a), of_b = take_rotation(&b);
    if (slice_equal(a, b))
        return COMPARE(of_b, of_a);
    if (slice_starts_with(a, b) && name_is_rotation_of(a, b))
        return -1;
    return slice_starts_with(b, a) && name_is_rotation_of(b, a);
}

bool names_are_kin(struct slice a, struct slice b)
{
    a = path_without_compression(path_name(a));
    b = path_without_compression(path_name(b));
    take_rotation(&a);
    take_rotation(&b);
    return slice_equal(a, b) || name_is_rotation_of(a, b) || name_is_rotation_of(b, a);
}
