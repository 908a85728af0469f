#include "store/segment_files.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "io/folder.h"
#include "io/storage.h"
#include "store/state_file.h"
#include "store/state_folder.h"

#define PREFIX "rows-"
#define ENDING ".segment"

enum {
    BLOCK_SIZE = 4 << 10,
    ID_DIGITS = 16
};

struct segment_name {
    char text[sizeof PREFIX + ID_DIGITS + sizeof ENDING];
};

static struct segment_name name_of(uint64_t id)
{
    struct segment_name name;
    snprintf(name.text, sizeof name.text, PREFIX "%016" PRIx64 ENDING, id);
    return name;
}

/* False if the name, which ends in NUL, is not a segment's. */
static bool read_name(struct slice name, uint64_t *id)
{
    if (!slice_starts_with(name, SLICE(PREFIX)))
        return false;
    *id = strtoull(name.data + strlen(PREFIX), NULL, 16);
    return strcmp(name.data, name_of(*id).text) == 0;
}

const char *segment_files_path(const char *folder, uint64_t id, struct arena *arena)
{
    return path_join(folder, name_of(id).text, arena);
}

void segment_files_init(struct segment_files *files, const char *folder)
{
    const char *forced = getenv("ETIDE_SEGMENT_BLOCK");
    *files = (struct segment_files){.folder = folder, .block_size = BLOCK_SIZE};
    if (!forced || !*forced)
        return;
    files->block_size = MIN(strtoul(forced, NULL, 10), BLOCK_SIZE);
    files->is_for_every_table = true;
}

struct output *segment_files_begin(struct segment_files *files, struct error *error)
{
    /* Where a staged file needs a name, that follows from this one, so no two may be the same. */
    struct segment_name name;
    snprintf(name.text, sizeof name.text, PREFIX "%zu" ENDING, files->count + 1);
    struct output *output = output_open(path_join(files->folder, name.text, &files->arena), error);
    if (!output)
        return NULL;
    /* NOLINTNEXTLINE(bugprone-sizeof-expression) */
    ARRAY_RESERVE(files->outputs, files->capacity, files->count + 1);
    files->outputs[files->count++] = output;
    return output;
}

void segment_files_name_last(struct segment_files *files, uint64_t id)
{
    struct output *output = files->outputs[files->count - 1];
    output_rename(output, segment_files_path(files->folder, id, &files->arena));
}

void segment_files_drop_last(struct segment_files *files)
{
    struct staged *staged = &files->outputs[--files->count]->staged;
    staged->close(staged);
}

bool segment_files_prepare(struct segment_files *files, struct error *error)
{
    for (size_t i = 0; i < files->count; i++)
        if (!files->outputs[i]->staged.prepare(&files->outputs[i]->staged, error))
            return false;
    return true;
}

/* A file that has the name already should be the same. It is replaced in case it is damaged. */
static bool publish(struct output *output, struct error *error)
{
    bool is_taken;
    if (!output_publish_new(output, &is_taken, error))
        return false;
    return !is_taken || output->staged.publish(&output->staged, error);
}

bool segment_files_publish(struct segment_files *files, struct error *error)
{
    for (size_t i = 0; i < files->count; i++)
        if (!publish(files->outputs[i], error))
            return false;
    return true;
}

void segment_files_release(struct segment_files *files)
{
    while (files->count)
        segment_files_drop_last(files);
    memory_free(files->outputs);
    arena_release(&files->arena);
}

/* Sweeping */

/* Appends the IDs that the folder's states list. */
static bool list_needed(const char *folder, struct buffer *ids, struct arena *arena)
{
    struct error ignored;
    struct text_list batches = {0};
    if (!state_folder_list(folder, &batches, arena, &ignored))
        return false;
    for (size_t i = 0; i < batches.count; i++)
        if (!state_file_list_segments(state_folder_path(folder, batches.items[i], arena), ids))
            return false;
    return true;
}

static bool is_among(struct slice ids, uint64_t id)
{
    for (size_t at = 0; at < ids.size; at += sizeof id)
        if (load_word(ids.data + at) == id)
            return true;
    return false;
}

static void remove_unneeded(const char *folder, struct slice present)
{
    struct arena arena = {0};
    struct buffer needed = {0};
    bool is_known = list_needed(folder, &needed, &arena);
    for (size_t at = 0; is_known && at < present.size; at += sizeof(uint64_t)) {
        uint64_t id = load_word(present.data + at);
        if (!is_among(buffer_slice(&needed), id))
            storage_remove(segment_files_path(folder, id, &arena), &(struct error){0});
    }
    buffer_release(&needed);
    arena_release(&arena);
}

void segment_files_sweep(const char *folder)
{
    struct storage_listing listing = {0};
    struct buffer present = {0};
    storage_list(folder, STORAGE_NAMES, &listing, &(struct error){0});
    for (size_t i = 0; i < listing.count; i++) {
        uint64_t id;
        if (read_name(listing.entries[i].name, &id))
            bytes_put_number(&present, id, sizeof id);
    }
    if (present.size)
        remove_unneeded(folder, buffer_slice(&present));
    buffer_release(&present);
    storage_listing_release(&listing);
}
