#include "store/state_folder.h"

#include <stdlib.h>

#include "io/output.h"
#include "io/storage.h"
#include "io/url.h"

#define PREFIX "batch-"
#define ENDING ".state"

static struct slice take_number(struct slice *text)
{
    while (text->size > 1 && text->data[0] == '0' && is_digit(text->data[1]))
        *text = slice_from(*text, 1);
    struct slice digits = {text->data, 0};
    while (digits.size < text->size && is_digit(text->data[digits.size]))
        digits.size++;
    *text = slice_from(*text, digits.size);
    return digits;
}

int state_folder_compare(struct slice a, struct slice b)
{
    while (a.size && b.size) {
        int order = COMPARE((unsigned char)*a.data, (unsigned char)*b.data);
        if (is_digit(*a.data) && is_digit(*b.data)) {
            struct slice left = take_number(&a), right = take_number(&b);
            order = left.size != right.size ? COMPARE(left.size, right.size)
                                            : slice_compare(left, right);
        } else {
            a = slice_from(a, 1);
            b = slice_from(b, 1);
        }
        if (order)
            return order;
    }
    return COMPARE(a.size, b.size);
}

const char *state_folder_path(const char *folder, struct slice batch, struct arena *arena)
{
    struct buffer path = {0};
    buffer_printf(&path, "%s/" PREFIX, folder);
    output_add_safe_name(&path, batch);
    buffer_add(&path, SLICE(ENDING));
    const char *copy = arena_copy(arena, buffer_slice(&path)).data;
    buffer_release(&path);
    return copy;
}

static struct slice unescaped(struct slice name, struct arena *arena)
{
    struct buffer text = {0};
    url_add_unescaped(&text, name);
    struct slice copy = arena_copy(arena, buffer_slice(&text));
    buffer_release(&text);
    return copy;
}

static int compare_items(const void *a, const void *b)
{
    return state_folder_compare(*(const struct slice *)a, *(const struct slice *)b);
}

bool state_folder_list(const char *folder, struct text_list *batches, struct arena *arena,
                       struct error *error)
{
    struct storage_listing listing = {0};
    bool listed = storage_list(folder, STORAGE_NAMES, &listing, error);
    for (size_t i = 0; i < listing.count; i++) {
        struct slice name = listing.entries[i].name;
        if (slice_starts_with(name, SLICE(PREFIX)) && slice_ends_with(name, SLICE(ENDING)))
            arena_append(arena, batches,
                         unescaped(slice_between(name.data + strlen(PREFIX),
                                                 slice_end(name) - strlen(ENDING)),
                                   arena));
    }
    storage_listing_release(&listing);
    if (batches->count)
        qsort(batches->items, batches->count, sizeof *batches->items, compare_items);
    return listed;
}
