#include "io/folder.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/memory.h"
#include "io/storage.h"

bool folder_sync_for(const char *path)
{
    char *copy = memory_copy_text(path, strlen(path));
    int folder = open(dirname(copy), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    memory_free(copy);
    if (folder < 0)
        return true; /* A folder that we may write but not read cannot be synced. */
    bool synced = fsync(folder) == 0 || errno == EINVAL;
    int failure = errno;
    close(folder);
    errno = failure;
    return synced;
}

bool folder_make_for(const char *path, struct error *error)
{
    char *copy = memory_copy_text(path, strlen(path));
    bool there = true;
    for (char *slash = strchr(copy + !!*copy, '/'); there && slash;
         slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        there = mkdir(copy, 0777) == 0 ? folder_sync_for(copy) : errno == EEXIST;
        if (!there)
            error_write_system(error, copy, "make the folder");
        *slash = '/';
    }
    memory_free(copy);
    return there;
}

bool folder_add_real_path(struct buffer *out, const char *path, struct error *error)
{
    char real[PATH_MAX];
    if (!realpath(path, real))
        return error_system(error, path, "open");
    buffer_add(out, slice_of(real));
    return true;
}

bool path_add_absolute(struct buffer *out, const char *path, struct error *error)
{
    bool is_relative = *path != '/' && !storage_is_remote(path);
    bool is_found = !is_relative || folder_add_real_path(out, ".", error);
    buffer_repeat(out, '/', is_relative && is_found);
    buffer_add(out, slice_of(path));
    return is_found;
}

bool path_touch(const char *path)
{
    int descriptor = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
    return descriptor >= 0 && close(descriptor) == 0;
}

bool folder_remove_files(const char *path, struct error *error)
{
    struct storage_listing listing = {0};
    struct buffer file = {0};
    bool is_good = storage_list(path, STORAGE_NAMES, &listing, error);
    for (size_t i = 0; is_good && i < listing.count; i++) {
        file.size = 0;
        buffer_printf(&file, "%s%s", path, listing.entries[i].name.data);
        is_good = storage_remove(buffer_text(&file), error);
    }
    buffer_release(&file);
    storage_listing_release(&listing);
    return is_good;
}

void folder_remove_if_empty(const char *path)
{
    rmdir(path);
}

bool path_expand(const char *pattern, struct text_list *paths, struct arena *arena)
{
    glob_t found;
    int result = glob(pattern, GLOB_ERR, NULL, &found);
    for (size_t i = 0; result == 0 && i < found.gl_pathc; i++)
        arena_append(arena, paths, arena_copy(arena, slice_of(found.gl_pathv[i])));
    globfree(&found);
    return result == 0 || result == GLOB_NOMATCH;
}

int64_t path_birth_time(const char *path, uint64_t inode)
{
    const uint64_t second = 1000000000;
    struct statx found;
    if (statx(AT_FDCWD, path, 0, STATX_BTIME | STATX_INO, &found) != 0 ||
        !(found.stx_mask & STATX_BTIME) || found.stx_ino != inode)
        return 0;
    return (int64_t)((uint64_t)found.stx_btime.tv_sec * second + found.stx_btime.tv_nsec);
}

const char *path_join(const char *folder, const char *name, struct arena *arena)
{
    size_t size = strlen(folder) + strlen(name) + sizeof "/";
    char *path = arena_alloc(arena, size);
    snprintf(path, size, "%s/%s", folder, name);
    return path;
}

bool path_follow_link(struct buffer *path)
{
    char link[PATH_MAX];
    ssize_t size = readlink(buffer_text(path), link, sizeof link);
    if (size <= 0)
        return false;
    path->size = *link == '/' ? 0 : (size_t)(strrchr(path->data, '/') + 1 - path->data);
    buffer_add(path, (struct slice){link, (size_t)size});
    return true;
}

static int descriptor_named(const char *path)
{
    static const char *const standard[] = {"/dev/stdin", "/dev/stdout", "/dev/stderr"};
    static const char *const folders[] = {"/dev/fd/", "/proc/self/fd/"};
    for (size_t i = 0; i < COUNT_OF(standard); i++)
        if (strcmp(path, standard[i]) == 0)
            return (int)i;
    for (size_t i = 0; i < COUNT_OF(folders); i++) {
        if (!slice_starts_with(slice_of(path), slice_of(folders[i])))
            continue;
        const char *digits = path + strlen(folders[i]);
        char *end;
        long number = strtol(digits, &end, 10);
        if (is_digit(*digits) && !*end && number <= INT_MAX)
            return (int)number;
    }
    return -1;
}

int path_descriptor(const char *path)
{
    struct buffer name = {0};
    buffer_printf(&name, "%s%s", *path == '/' ? "" : "./", path);
    int descriptor = descriptor_named(path);
    for (int links = 0; descriptor < 0 && links < PATH_MOST_LINKS && path_follow_link(&name);
         links++)
        descriptor = descriptor_named(buffer_text(&name));
    buffer_release(&name);
    return descriptor;
}

bool path_names(const char *path, const struct stat *file)
{
    struct stat named;
    return stat(path, &named) == 0 && named.st_dev == file->st_dev && named.st_ino == file->st_ino;
}
