#include "operator/split_folder.h"

#include <stdlib.h>

#include "io/folder.h"
#include "io/storage.h"
#include "operator/run_lock.h"
#include "output/endings.h"
#include "output/old_file.h"

struct parts {
    struct staged staged;
    struct context *context;
    const char *folder, *list_path;
    struct text_list old, new;
    struct output *wide_list, *final_list;
    struct arena arena;
};

/* The name ends in NUL. */
static const char *path_of(struct parts *parts, struct slice name)
{
    return path_join(parts->folder, name.data, &parts->arena);
}

static struct output *stage_list(struct parts *parts, bool with_old, struct error *error)
{
    struct buffer text = {0};
    for (size_t i = 0; i < parts->new.count; i++)
        buffer_printf(&text, "%s\n", parts->new.items[i].data);
    for (size_t i = 0; with_old && i < parts->old.count; i++)
        buffer_printf(&text, "%s\n", parts->old.items[i].data);
    struct output *list = output_open(parts->list_path, error);
    if (list && !(output_write(list, buffer_slice(&text), error) &&
                  list->staged.prepare(&list->staged, error))) {
        list->staged.close(&list->staged);
        list = NULL;
    }
    buffer_release(&text);
    return list;
}

/* Old and new are listed together before any part appears, so a crash leaves none unlisted. */
static bool prepare(struct staged *staged, struct error *error)
{
    struct parts *parts = (struct parts *)staged;
    if (parts->new.count)
        qsort(parts->new.items, parts->new.count, sizeof *parts->new.items, slice_compare_at);
    parts->final_list = stage_list(parts, false, error);
    if (!parts->final_list)
        return false;
    parts->wide_list = stage_list(parts, true, error);
    return parts->wide_list && parts->wide_list->staged.publish(&parts->wide_list->staged, error);
}

static bool publish(struct staged *staged, struct error *error)
{
    struct parts *parts = (struct parts *)staged;
    for (size_t i = 0; i < parts->old.count; i++) {
        const char *path = path_of(parts, parts->old.items[i]);
        bool stays =
            parts->new.count &&bsearch(&parts->old.items[i], parts->new.items, parts->new.count,
                                       sizeof *parts->new.items, slice_compare_at);
        if (!stays && !storage_remove(path, error))
            return false;
    }
    return parts->final_list->staged.publish(&parts->final_list->staged, error);
}

static void close_parts(struct staged *staged)
{
    struct parts *parts = (struct parts *)staged;
    if (parts->wide_list)
        parts->wide_list->staged.close(&parts->wide_list->staged);
    if (parts->final_list)
        parts->final_list->staged.close(&parts->final_list->staged);
    arena_release(&parts->arena);
    memory_free(parts);
}

/* Without a list that can be read, no file is known to be an old part, and none is removed. */
static void read_list(struct parts *parts)
{
    struct buffer text = {0};
    storage_read_all(parts->list_path, &text, NULL, &(struct error){0});
    for (struct slice rest = buffer_slice(&text); rest.size;) {
        struct slice name = slice_take_line(&rest);
        if (name.size && !slice_count(name, '/'))
            arena_append(&parts->arena, &parts->old, arena_copy(&parts->arena, name));
    }
    buffer_release(&text);
}

struct parts *split_folder_open(struct context *context, const char *folder, struct error *error)
{
    if (!context_lock_folder(context, folder, error))
        return NULL;
    struct parts *parts = memory_alloc(sizeof *parts);
    *parts = (struct parts){{prepare, publish, close_parts}, .context = context, .folder = folder};
    parts->list_path = path_of(parts, SLICE(".etide-parts"));
    read_list(parts);
    commit_add(context->commit, &parts->staged, ROLE_MAIN);
    return parts;
}

/* Without its dot. */
static const char *ending_of(const struct context *context)
{
    const struct shape *first = context->inputs[0].first_shape;
    enum output_format format = (enum output_format)context->settings->format;
    if (format == TO_AUTO && first && first->delimiter)
        format = TO_CSV;
    return ending_of_format(format) + strlen(".");
}

bool split_folder_has_old_rows(struct parts *parts)
{
    for (size_t i = 0; i < parts->old.count; i++)
        if (old_file_has_rows(path_of(parts, parts->old.items[i])))
            return true;
    return false;
}

/* With no input to take a format from, a part keeps the name that it had. */
static struct slice old_ending_of(const struct parts *parts, struct slice stem)
{
    if (parts->context->settings->format || parts->context->inputs[0].first_shape)
        return SLICE("");
    for (size_t i = 0; i < parts->old.count; i++) {
        struct slice old = parts->old.items[i];
        if (slice_starts_with(old, stem) && !slice_count(slice_from(old, stem.size), '.'))
            return slice_from(old, stem.size);
    }
    return SLICE("");
}

struct sink *split_folder_add(struct parts *parts, struct slice name, struct row_form form,
                              struct error *error)
{
    struct buffer file = {0};
    output_add_safe_name(&file, name);
    buffer_add_byte(&file, '.');
    struct slice old_ending = old_ending_of(parts, buffer_slice(&file));
    buffer_add(&file, old_ending.size ? old_ending : slice_of(ending_of(parts->context)));
    arena_append(&parts->arena, &parts->new, arena_copy(&parts->arena, buffer_slice(&file)));
    buffer_release(&file);
    return context_open_output(parts->context,
                               path_of(parts, parts->new.items[parts->new.count - 1]), ROLE_MAIN,
                               form, error);
}
