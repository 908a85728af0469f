#include "io/process/followed_scope.h"

#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/hash.h"
#include "base/text/path.h"
#include "io/folder.h"
#include "io/mapping.h"
#include "io/process/descendants.h"
#include "io/process/followed.h"
#include "io/storage.h"

#define START_NOTE "started"
#define NANOSECONDS INT64_C(1000000000) /* In a second. */

static const char *const batch_variables[] = {FOLLOWED_INPUT, FOLLOWED_WITH};

/* The descriptor that the path stands for, or -1. */
static int descriptor_of(const char *path)
{
    return strcmp(path, "-") == 0 ? STDIN_FILENO : path_descriptor(path);
}

static const char *variable_naming(const struct stat *file)
{
    for (size_t i = 0; i < COUNT_OF(batch_variables); i++) {
        const char *path = getenv(batch_variables[i]);
        if (path && path_names(path, file))
            return batch_variables[i];
    }
    return NULL;
}

const char *scope_batch_variable(int descriptor)
{
    struct stat file;
    return fstat(descriptor, &file) == 0 ? variable_naming(&file) : NULL;
}

static bool find_file(const char *path, struct stat *file)
{
    int descriptor = descriptor_of(path);
    return (descriptor < 0 ? stat(path, file) : fstat(descriptor, file)) == 0;
}

const char *scope_columns_of(const char *path)
{
    struct stat file;
    const char *variable = find_file(path, &file) ? variable_naming(&file) : NULL;
    if (!variable)
        return NULL;
    bool is_main = strcmp(variable, FOLLOWED_INPUT) == 0;
    return getenv(is_main ? FOLLOWED_INPUT_COLUMNS : FOLLOWED_WITH_COLUMNS);
}

/* In the notes, an object is a file on no device, with the hash of its URL for an inode. */
static struct stat file_of_object(const char *url)
{
    return (struct stat){.st_ino = (ino_t)hash_checksum(slice_of(url))};
}

/* A note is an empty file, whose name says all. */
static void name_note(char path[PATH_MAX], const struct stat *file, enum scope scope)
{
    snprintf(path, PATH_MAX, "%s/%s-%llx-%llx", followed()->run_notes,
             scope == SCOPE_WHOLE ? "whole" : "part", (unsigned long long)file->st_dev,
             (unsigned long long)file->st_ino);
}

static bool has_note(const struct stat *file, enum scope scope)
{
    char path[PATH_MAX];
    if (!followed()->run_notes)
        return false;
    name_note(path, file, scope);
    return access(path, F_OK) == 0;
}

static void add_note(const struct stat *file, enum scope scope)
{
    char path[PATH_MAX];
    if (!followed()->run_notes || scope == SCOPE_UNKNOWN)
        return;
    name_note(path, file, scope);
    path_touch(path);
}

void scope_note(int descriptor, enum scope scope)
{
    struct stat file;
    if (fstat(descriptor, &file) == 0)
        add_note(&file, scope);
}

void scope_note_object(const char *url, enum scope scope)
{
    struct stat file = file_of_object(url);
    add_note(&file, scope);
}

bool scope_note_start(const char *run_notes, struct error *error)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/" START_NOTE, run_notes);
    return path_touch(path) || error_system(error, path, "create");
}

/* In nanoseconds since 1970. INT64_MAX if it is not known. */
static int64_t start_of_run(void)
{
    char path[PATH_MAX];
    struct storage_status start;
    if (!followed()->run_notes)
        return INT64_MAX;
    snprintf(path, sizeof path, "%s/" START_NOTE, followed()->run_notes);
    return storage_require(path, &start, &(struct error){0}) ? start.changed : INT64_MAX;
}

static bool has_changed_during_run(const struct stat *file)
{
    return file->st_ctim.tv_sec * NANOSECONDS + file->st_ctim.tv_nsec > start_of_run();
}

/* A store gives its times in whole seconds, so the second in which the run began counts too. */
static enum scope scope_of_object(const char *url)
{
    struct stat file = file_of_object(url);
    struct storage_status status;
    if (has_note(&file, SCOPE_FROM_BATCH))
        return SCOPE_FROM_BATCH;
    if (has_note(&file, SCOPE_WHOLE) || !storage_stat(url, &status, &(struct error){0}) ||
        status.kind != STORAGE_FILE)
        return SCOPE_WHOLE;
    bool is_new = status.modified / NANOSECONDS >= start_of_run() / NANOSECONDS;
    return is_new ? SCOPE_UNKNOWN : SCOPE_WHOLE;
}

static void wait_for_writer(int descriptor)
{
    while (poll(&(struct pollfd){descriptor, POLLIN, 0}, 1, -1) < 0 && errno == EINTR)
        continue;
}

enum scope scope_of_file(const char *path, bool may_wait)
{
    if (!getenv(FOLLOWED_INPUT))
        return SCOPE_UNKNOWN;
    int descriptor = descriptor_of(path);
    struct stat file;
    if (storage_is_remote(path))
        return scope_of_object(path);
    if (!find_file(path, &file))
        return SCOPE_WHOLE; /* It is a glob. */
    if (variable_naming(&file))
        return SCOPE_BATCH;
    if (S_ISFIFO(file.st_mode) && descriptor >= 0 && may_wait)
        wait_for_writer(descriptor);
    if (has_note(&file, SCOPE_FROM_BATCH))
        return SCOPE_FROM_BATCH;
    if (S_ISDIR(file.st_mode) || has_note(&file, SCOPE_WHOLE))
        return SCOPE_WHOLE;
    return S_ISREG(file.st_mode) && !has_changed_during_run(&file) ? SCOPE_WHOLE : SCOPE_UNKNOWN;
}

static bool is_between_fields(struct slice text, const char *at)
{
    return at == slice_end(text) || strchr("\n\r\t ,;|\"", *at);
}

/* `found` is where the text has `name`, which is the last part of `path`. */
static bool is_field_at(struct slice text, const char *found, const char *path, const char *name)
{
    if (!is_between_fields(text, found + strlen(name)))
        return false;
    while (name > path && found > text.data && name[-1] == found[-1]) {
        name--;
        found--;
    }
    bool is_whole_part = name == path || name[-1] == '/';
    return is_whole_part && (found == text.data || is_between_fields(text, found - 1));
}

static bool has_path_as_field(struct slice text, const char *path)
{
    const char *name = path_name(slice_of(path)).data, *found;
    for (struct slice rest = text; (found = memmem(rest.data, rest.size, name, strlen(name)));) {
        if (is_field_at(text, found, path, name))
            return true;
        rest = slice_between(found + 1, slice_end(text));
    }
    return false;
}

bool scope_batch_names(const char *path)
{
    const char *batch = getenv(FOLLOWED_INPUT);
    if (!batch || descriptor_of(path) >= 0 || storage_kind_at(path) != STORAGE_FILE)
        return false;
    struct slice text = SLICE("");
    if (!mapping_open(batch, &text, &(struct error){0}))
        return false;
    bool is_named = has_path_as_field(text, path);
    mapping_close(text);
    return is_named;
}

bool scope_has_xargs(void)
{
    return getenv(FOLLOWED_INPUT) && descendants_is_below("xargs", "efollow");
}

bool scope_stdin_is_spent(void)
{
    struct stat file;
    return fstat(STDIN_FILENO, &file) == 0 && variable_naming(&file) && file.st_size &&
           lseek(STDIN_FILENO, 0, SEEK_CUR) >= file.st_size;
}

bool scope_stdin_is_null(void)
{
    struct stat file;
    return getenv(FOLLOWED_INPUT) && fstat(STDIN_FILENO, &file) == 0 && S_ISCHR(file.st_mode);
}

enum scope scope_of_command(const char *command)
{
    for (size_t i = 0; i < COUNT_OF(batch_variables); i++) {
        const char *path = getenv(batch_variables[i]);
        if (strstr(command, batch_variables[i]) || (path && *path && strstr(command, path)))
            return SCOPE_FROM_BATCH;
    }
    return SCOPE_UNKNOWN;
}

bool scope_is_named_pipe(const char *path)
{
    struct stat file;
    return descriptor_of(path) < 0 && stat(path, &file) == 0 && S_ISFIFO(file.st_mode);
}
