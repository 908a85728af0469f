#include "io/process/followed_scope.h"

#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "io/folder.h"
#include "io/process/followed.h"
#include "io/storage.h"

#define START_NOTE "started"

static const char *const batch_variables[] = {FOLLOWED_INPUT, FOLLOWED_WITH};

/* The descriptor that the path stands for, or -1. */
static int descriptor_of(const char *path)
{
    if (strcmp(path, "-") == 0 || strcmp(path, "/dev/stdin") == 0)
        return STDIN_FILENO;
    if (!slice_starts_with(slice_of(path), SLICE("/dev/fd/")))
        return -1;
    return (int)strtol(path + strlen("/dev/fd/"), NULL, 10);
}

static const char *variable_naming(const struct stat *file)
{
    for (size_t i = 0; i < sizeof batch_variables / sizeof(void *); i++) {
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

void scope_note(int descriptor, enum scope scope)
{
    char path[PATH_MAX];
    struct stat file;
    if (!followed()->run_notes || scope == SCOPE_UNKNOWN || fstat(descriptor, &file) != 0)
        return;
    name_note(path, &file, scope);
    path_touch(path);
}

bool scope_note_start(const char *run_notes, struct error *error)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/" START_NOTE, run_notes);
    return path_touch(path) || error_system(error, path, "create");
}

static bool has_changed_during_run(const struct stat *file)
{
    char path[PATH_MAX];
    struct stat start;
    if (!followed()->run_notes)
        return false;
    snprintf(path, sizeof path, "%s/" START_NOTE, followed()->run_notes);
    if (stat(path, &start) != 0)
        return false;
    if (file->st_ctim.tv_sec != start.st_ctim.tv_sec)
        return file->st_ctim.tv_sec > start.st_ctim.tv_sec;
    return file->st_ctim.tv_nsec > start.st_ctim.tv_nsec;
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
    if (storage_is_remote(path) || (descriptor < 0 ? stat(path, &file) : fstat(descriptor, &file)))
        return SCOPE_WHOLE; /* An object, or a glob. */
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
    for (size_t i = 0; i < sizeof batch_variables / sizeof(void *); i++) {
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
