#include "follow/source_names.h"

#include "follow/stored_text.h"
#include "io/folder.h"
#include "io/storage.h"
#include "io/url.h"

static bool is_server(struct slice name)
{
    return url_scheme(name).size && !storage_is_remote(name.data);
}

/* Replaces the buffer's contents. */
static void make_absolute(struct buffer *path, struct slice name)
{
    path->size = 0;
    path_add_absolute(path, name.data, &(struct error){0});
}

json_t *source_names_store(struct text_list names)
{
    if (is_server(names.items[0]))
        return NULL;
    json_t *list = json_array();
    struct buffer path = {0};
    for (size_t i = 0; i < names.count; i++) {
        make_absolute(&path, names.items[i]);
        json_array_append_new(list, stored_text_of(buffer_slice(&path)));
    }
    buffer_release(&path);
    return list;
}

/* A password may be before an @ or after a ?, and may hold either sign. If the two cannot be told
 * apart, only the scheme is kept. */
static void add_public_url(struct buffer *out, struct slice url)
{
    struct slice scheme = url_scheme(url);
    const char *start = slice_end(scheme) + strspn(slice_end(scheme), ":/");
    const char *at_sign = strrchr(start, '@'), *end = strchrnul(start, '?');
    buffer_printf(out, "%.*s://", SLICE_ARGS(scheme));
    if (!at_sign || at_sign < end)
        buffer_add(out, slice_between(at_sign ? at_sign + 1 : start, end));
}

void source_names_summarise(struct text_list names, struct buffer *out)
{
    if (is_server(names.items[0])) {
        add_public_url(out, names.items[0]);
        return;
    }
    struct buffer first = {0}, other = {0};
    make_absolute(&first, names.items[0]);
    for (size_t i = 1; i < names.count; i++) {
        make_absolute(&other, names.items[i]);
        while (!slice_starts_with(buffer_slice(&other), buffer_slice(&first)))
            first.size--;
    }
    buffer_add(out, buffer_slice(&first));
    buffer_repeat(out, '*', names.count > 1);
    buffer_release(&first);
    buffer_release(&other);
}
