#include "follow/files/matching.h"

#include <stdarg.h>
#include <stdio.h>

#include "follow/files/names.h"

void matching_note(struct matching *matching, struct text_list *list, const char *format, ...)
{
    struct error note;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(note.message, sizeof note.message, format, arguments);
    va_end(arguments);
    struct arena *arena = &matching->findings->arena;
    arena_append(arena, list, arena_copy(arena, slice_of(note.message)));
}

void matching_take_over(struct matching *matching, struct tracked_file *file,
                        const struct tracked_file *earlier)
{
    tracked_inherit(file, earlier);
    if (file->seen < earlier->seen && !earlier->gone)
        matching_note(matching, &matching->findings->losses,
                      "%s lost its last %s bytes before they were read", earlier->path,
                      phrase_count(earlier->seen - file->seen).text);
}

/* A rename changes a local file's `changed`, and nothing else. */
static bool is_untouched(const struct tracked_file *file, const struct tracked_file *earlier)
{
    const struct storage_status *now = &file->status, *before = &earlier->status;
    return now->size == before->size && now->modified == before->modified &&
           (now->changed == before->changed || !storage_is_remote(file->path));
}

static void keep_as_known(struct tracked_file *file, const struct tracked_file *earlier)
{
    tracked_inherit(file, earlier);
    file->status = earlier->status;
    file->born = earlier->born;
    file->seen = earlier->seen;
    file->seen_head = earlier->seen_head;
    file->is_copy = earlier->is_copy;
    file->is_unfinished = earlier->is_unfinished;
    file->has_warned = earlier->has_warned;
}

enum content_result matching_recognise(struct matching *matching, struct tracked_file *file,
                                       const struct tracked_file *earlier, bool *is_same)
{
    *is_same = is_untouched(file, earlier) && !earlier->gone && !earlier->is_suspect;
    if (*is_same) {
        keep_as_known(file, earlier);
        return CONTENT_OK;
    }
    enum content_result result = inspect_size(&matching->inspector, file);
    bool is_reborn = file->born && earlier->born && file->born != earlier->born;
    /* A copy that has changed was still being made, and is compared anew. */
    if (result != CONTENT_OK || is_reborn || earlier->is_copy || !earlier->seen)
        return result;
    if (file->is_unfinished) { /* More is being added to a compressed file. */
        *is_same =
            file->status.size > earlier->status.size && !earlier->gone && !earlier->is_suspect;
        if (*is_same)
            keep_as_known(file, earlier);
        return CONTENT_OK;
    }
    /* Inodes are used again, so only a file that has simply grown is spared a full reading. */
    bool has_grown = file->status.size > earlier->status.size && !earlier->gone &&
                     strcmp(file->path, earlier->path) == 0 && !storage_is_remote(file->path);
    result = inspect_sameness(&matching->inspector, file, earlier,
                              has_grown ? CHECK_SAMPLES : CHECK_ALL, is_same);
    if (*is_same) {
        matching_take_over(matching, file, earlier);
        file->has_grown = has_grown;
    }
    return result;
}

/* Step 1 */

static bool is_known(const struct tracked_file *file)
{
    return tracked_is_settled(file) || file->is_unfinished;
}

static enum content_result recognise_all(struct matching *matching,
                                         const struct tracked_list *known)
{
    struct file_index known_files = {0}, recognised = {0};
    for (size_t i = 0; i < known->count; i++) /* Those that have gone come last. */
        if (is_known(known->items[i]))
            file_index_add_identity(&known_files, known->items[i]);

    enum content_result result = CONTENT_OK;
    for (size_t i = 0; result == CONTENT_OK && i < matching->found->count; i++) {
        struct tracked_file *file = matching->found->items[i];
        struct tracked_file *earlier = file_index_find_identity(&known_files, &file->status);
        bool is_same = false;
        if (earlier)
            result = matching_recognise(matching, file, earlier, &is_same);
        else
            result = inspect_size(&matching->inspector, file);
        if (is_same)
            file_index_add_identity(&recognised, earlier);
        else
            matching->newcomers[matching->newcomer_count++] = (struct newcomer){.file = file};
    }
    for (size_t i = 0; i < known->count; i++) {
        const struct tracked_file *file = known->items[i];
        if (is_known(file) && !file->is_unfinished &&
            file_index_find_identity(&recognised, &file->status) != file)
            matching->missing[matching->missing_count++] = file;
    }
    file_index_release(&known_files);
    file_index_release(&recognised);
    return result;
}

/* Step 2 */

static bool leads_to(const struct tracked_file *file, const struct tracked_file *original)
{
    while (file && file != original)
        file = file->original;
    return file != NULL;
}

static enum content_result try_original(struct matching *matching, struct newcomer *newcomer,
                                        struct slice path)
{
    struct tracked_file *file = newcomer->file;
    const struct tracked_file *original = file_index_find_path(&matching->by_path, path);
    if (!original || original->seen < file->seen || leads_to(original, file))
        return CONTENT_OK;
    struct mark whole;
    enum content_result result = inspect_copy(&matching->inspector, file, original, &whole);
    if (result != CONTENT_OK || !whole.size)
        return result;
    file->taken = whole;
    file->original = original;
    file->is_copy = newcomer->is_claimed = true;
    bool is_compression =
        slice_equal(path_without_compression(slice_of(file->path)), path_without_compression(path));
    if (!is_compression)
        matching_note(matching, &matching->findings->warnings,
                      "%s is taken for a copy of %s, so its records are not read twice", file->path,
                      original->path);
    return CONTENT_OK;
}

static void add_compressed_names(struct slice path, struct text_list *paths, struct arena *arena)
{
    struct buffer name = {0};
    for (const char *const *ending = compressed_endings; *ending; ending++) {
        name.size = 0;
        buffer_printf(&name, "%.*s%s", SLICE_ARGS(path), *ending);
        arena_append(arena, paths, arena_copy(arena, buffer_slice(&name)));
    }
    buffer_release(&name);
}

typedef void path_lister(struct slice path, struct text_list *paths, struct arena *arena);

static enum content_result find_copies(struct matching *matching, path_lister *list_originals)
{
    struct arena arena = {0};
    enum content_result result = CONTENT_OK;
    for (size_t i = 0; result == CONTENT_OK && i < matching->newcomer_count; i++) {
        struct newcomer *newcomer = &matching->newcomers[i];
        struct text_list paths = {0};
        arena_reset(&arena);
        if (newcomer->file->seen)
            list_originals(slice_of(newcomer->file->path), &paths, &arena);
        for (size_t j = 0; result == CONTENT_OK && !newcomer->is_claimed && j < paths.count; j++)
            result = try_original(matching, newcomer, paths.items[j]);
    }
    arena_release(&arena);
    return result;
}

enum content_result match_files(struct tracked_list *found, const struct tracked_list *known,
                                const struct follow_config *config, struct findings *findings,
                                struct error *error)
{
    struct matching matching = {
        .found = found,
        .config = config,
        .findings = findings,
        .inspector = {.encoding = config->settings->encoding, .error = error}};
    matching.newcomers = arena_alloc(&matching.arena, found->count * sizeof(struct newcomer));
    matching.missing = arena_alloc(&matching.arena, known->count * sizeof(void *));
    for (size_t i = 0; i < found->count; i++) {
        file_index_add_identity(&matching.by_identity, found->items[i]);
        file_index_add_path(&matching.by_path, found->items[i]);
    }
    enum content_result result = recognise_all(&matching, known);
    findings->has_surprises = matching.newcomer_count > 0;
    if (result == CONTENT_OK)
        result = find_copies(&matching, names_add_origins);
    if (result == CONTENT_OK) /* A file may be being unpacked, too. */
        result = find_copies(&matching, add_compressed_names);
    if (result == CONTENT_OK)
        result = matching_find_missing(&matching);
    file_index_release(&matching.by_identity);
    file_index_release(&matching.by_path);
    buffer_release(&matching.neighbours.folder);
    storage_listing_release(&matching.neighbours.listing);
    inspector_release(&matching.inspector);
    arena_release(&matching.arena);
    return result;
}
