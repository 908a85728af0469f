/* Each kind of change is made for all the files before any of them is synced. A file system with a
 * journal then commits a few times in all, and not a few times for each file. */
#include "io/staged_files.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/uuid.h"
#include "io/compressor.h"
#include "io/folder.h"
#include "io/output.h"
#include "io/scratch.h"
#include "io/storage.h"

#define STAGE_PREFIX ".etide-stage-"

struct staged_file {
    const char *path;
    uint64_t end; /* In the temporary file. */
};

struct staged_files {
    const char *folder;
    bool is_remote;
    struct staged_file *items;
    size_t count, capacity;
    struct arena arena;

    /* On a disk. */
    const char *stage; /* The hidden folder, once there is one. */
    int lock;          /* Its descriptor. The lock on it tells other runs that this one lives. */
    struct output *output; /* The file that is being written. */
    struct text_list made; /* Folders, outermost first. */
    struct buffer name;

    /* For a remote folder. */
    struct scratch scratch;
    uint64_t size;
};

/* Makes the folders on the way to the file `path`, and notes those that were missing. */
static bool make_folders(struct staged_files *files, const char *path, struct error *error)
{
    for (const char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        files->name.size = 0;
        buffer_add(&files->name, slice_between(path, slash));
        if (mkdir(buffer_text(&files->name), 0777) == 0)
            arena_append(&files->arena, &files->made,
                         arena_copy(&files->arena, buffer_slice(&files->name)));
        else if (errno != EEXIST)
            return error_system(error, buffer_text(&files->name), "make the folder");
    }
    return true;
}

static int open_stage(const char *path)
{
    return open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
}

static void remove_stage(const char *path, int descriptor)
{
    struct storage_listing listing = {0};
    storage_list(path, STORAGE_NAMES, &listing, &(struct error){0});
    for (size_t i = 0; i < listing.count; i++)
        unlinkat(descriptor, listing.entries[i].name.data, 0);
    storage_listing_release(&listing);
    rmdir(path);
}

static void remove_abandoned_stages(struct staged_files *files)
{
    struct storage_listing listing = {0};
    storage_list(files->folder, STORAGE_NAMES, &listing, &(struct error){0});
    for (size_t i = 0; i < listing.count; i++) {
        if (!slice_starts_with(listing.entries[i].name, SLICE(STAGE_PREFIX)))
            continue;
        const char *path = path_join(files->folder, listing.entries[i].name.data, &files->arena);
        int descriptor = open_stage(path);
        if (descriptor < 0)
            continue;
        if (flock(descriptor, LOCK_EX | LOCK_NB) == 0)
            remove_stage(path, descriptor);
        close(descriptor);
    }
    storage_listing_release(&listing);
}

/* Until it is locked, another run may take a new stage for an abandoned one, and remove it. Where
 * folders cannot be locked, no run removes another's. */
static bool make_stage(struct staged_files *files, struct error *error)
{
    for (;;) {
        char name[sizeof STAGE_PREFIX + sizeof(struct uuid)];
        snprintf(name, sizeof name, STAGE_PREFIX "%s", uuid_random().text);
        const char *path = path_join(files->folder, name, &files->arena);
        if (!make_folders(files, path_join(path, "", &files->arena), error))
            return false;
        int descriptor = open_stage(path);
        if (descriptor < 0 && errno != ENOENT)
            return error_system(error, files->folder, "write");
        if (descriptor < 0)
            continue;
        flock(descriptor, LOCK_EX);
        if (storage_kind_at(path) == STORAGE_FOLDER) {
            files->stage = path;
            files->lock = descriptor;
            return true;
        }
        close(descriptor);
    }
}

static bool open_on_disk(struct staged_files *files, struct error *error)
{
    const char *inside = path_join(files->folder, "", &files->arena);
    if (!make_folders(files, inside, error))
        return false;
    if (access(inside, W_OK) != 0)
        return error_system(error, files->folder, "write");
    remove_abandoned_stages(files);
    return true;
}

/* Wrong keys or a wrong bucket are found before any work is done. */
static bool reach_remote(struct staged_files *files, struct error *error)
{
    return storage_stat(path_join(files->folder, "", &files->arena), &(struct storage_status){0},
                        error);
}

struct staged_files *staged_files_open(const char *folder, struct error *error)
{
    struct staged_files *files = memory_zeroed(1, sizeof *files);
    files->folder = arena_copy(&files->arena, slice_of(folder)).data;
    files->is_remote = storage_is_remote(folder);
    if (files->is_remote ? reach_remote(files, error) : open_on_disk(files, error))
        return files;
    staged_files_close(files);
    return NULL;
}

static void close_output(struct staged_files *files)
{
    if (files->output)
        files->output->staged.close(&files->output->staged);
    files->output = NULL;
}

void staged_files_close(struct staged_files *files)
{
    close_output(files);
    if (files->stage) {
        remove_stage(files->stage, files->lock);
        close(files->lock);
    }
    for (size_t i = files->made.count; i--;)
        folder_remove_if_empty(files->made.items[i].data);
    scratch_release(&files->scratch);
    buffer_release(&files->name);
    arena_release(&files->arena);
    memory_free(files->items);
    memory_free(files);
}

/* It is a number, so that no reader's *.parquet matches it. It lasts until `name` is next used. */
static const char *staged_name(struct staged_files *files, size_t index)
{
    const char *path = files->items[index].path;
    const char *compression = slice_end(compressor_strip_ending(slice_of(path)));
    files->name.size = 0;
    buffer_printf(&files->name, "%s/%zu%s", files->stage, index, compression);
    return buffer_text(&files->name);
}

bool staged_files_begin(struct staged_files *files, const char *path, struct error *error)
{
    ARRAY_RESERVE(files->items, files->capacity, files->count + 1);
    files->items[files->count++] = (struct staged_file){.path = path};
    if (files->is_remote)
        return true;
    if (!files->stage && !make_stage(files, error))
        return false;
    files->output = output_create(staged_name(files, files->count - 1), path, error);
    if (!files->output)
        return false;
    struct stat existing;
    if (lstat(path, &existing) != 0 || !S_ISREG(existing.st_mode))
        return true;
    if (access(path, W_OK) != 0 || !output_keep_access(files->output, &existing))
        return error_system(error, path, "write");
    return true;
}

bool staged_files_write(struct staged_files *files, struct slice bytes, struct error *error)
{
    if (!files->is_remote)
        return output_write(files->output, bytes, error);
    files->size += bytes.size;
    return !bytes.size || scratch_write(&files->scratch, files->size - bytes.size, bytes, error);
}

bool staged_files_end(struct staged_files *files, struct error *error)
{
    files->items[files->count - 1].end = files->size;
    if (files->is_remote)
        return true;
    bool ended = files->output->staged.prepare(&files->output->staged, error);
    sync_file_range(files->output->descriptor, 0, 0, SYNC_FILE_RANGE_WRITE); /* A head start. */
    close_output(files);
    return ended;
}

static bool sync_staged(struct staged_files *files, size_t index, struct error *error)
{
    int descriptor = open(staged_name(files, index), O_RDONLY | O_CLOEXEC);
    bool synced = descriptor >= 0 && fsync(descriptor) == 0;
    if (!synced)
        error_write_system(error, files->items[index].path, "write");
    if (descriptor >= 0)
        close(descriptor);
    return synced;
}

static bool sync_folder_of(const char *path, struct error *error)
{
    return folder_sync_for(path) || error_system(error, path, "sync its folder");
}

bool staged_files_prepare(struct staged_files *files, struct error *error)
{
    if (files->is_remote)
        return true;
    for (size_t i = 0; i < files->count; i++)
        if (!make_folders(files, files->items[i].path, error))
            return false;
    for (size_t i = 0; i < files->count; i++)
        if (!sync_staged(files, i, error))
            return false;
    for (size_t i = 0; i < files->made.count; i++)
        if (!sync_folder_of(files->made.items[i].data, error))
            return false;
    return true;
}

static bool copy_to(struct staged_files *files, size_t index, struct output *output,
                    struct error *error)
{
    enum {
        COPY_SIZE = 256 << 10
    };
    uint64_t end = files->items[index].end;
    files->name.size = 0;
    char *room = buffer_reserve(&files->name, COPY_SIZE);
    for (uint64_t at = index ? files->items[index - 1].end : 0; at < end; at += COPY_SIZE) {
        size_t size = MIN(end - at, COPY_SIZE);
        if (!scratch_read(&files->scratch, at, room, size, error) ||
            !output_write(output, (struct slice){room, size}, error))
            return false;
    }
    return true;
}

static bool upload(struct staged_files *files, size_t index, size_t *published, struct error *error)
{
    struct output *output = output_open(files->items[index].path, error);
    if (!output)
        return false;
    struct staged *staged = &output->staged;
    bool uploaded = copy_to(files, index, output, error) && staged->prepare(staged, error) &&
                    staged->publish(staged, error);
    *published += output->visible;
    staged->close(staged);
    return uploaded;
}

/* Over NFS a rename can work and still report failure. The staged file is then gone. */
static bool move(struct staged_files *files, size_t index, size_t *published, struct error *error)
{
    const char *name = staged_name(files, index), *path = files->items[index].path;
    struct stat staged;
    if (stat(name, &staged) != 0)
        return error_system(error, path, "replace");
    if (rename(name, path) != 0) {
        error_write_system(error, path, "replace");
        if (!path_names(path, &staged))
            return false;
    }
    ++*published;
    return true;
}

bool staged_files_publish(struct staged_files *files, size_t *published, struct error *error)
{
    *published = 0;
    for (size_t i = 0; i < files->count; i++) {
        bool is_published = files->is_remote ? upload(files, i, published, error)
                                             : move(files, i, published, error);
        if (!is_published)
            return false;
    }
    for (size_t i = 0; !files->is_remote && i < files->count; i++)
        if (!sync_folder_of(files->items[i].path, error))
            return false;
    return true;
}
