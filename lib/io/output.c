#include "io/output.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/buffer.h"
#include "base/hash.h"
#include "base/text/path.h"
#include "io/compressor.h"
#include "io/folder.h"
#include "io/lock.h"
#include "io/s3/output.h"
#include "io/storage.h"

static bool write_all(struct output *output, struct slice bytes, struct error *error)
{
    bytes = pipe_ring_write(&output->ring, output->descriptor, bytes);
    while (bytes.size) {
        ssize_t written = write(output->descriptor, bytes.data, bytes.size);
        if (written >= 0)
            bytes = slice_from(bytes, (size_t)written);
        else if (errno == EAGAIN)
            poll(&(struct pollfd){output->descriptor, POLLOUT, 0}, 1, -1);
        else if (errno != EINTR)
            return error_system(error, output->name, "write");
    }
    return true;
}

static bool write_step(struct output *output, struct slice bytes, enum compressor_step step,
                       struct error *error)
{
    if (output->compressor)
        bytes = compressor_take(output->compressor, bytes, step);
    return output->remote ? s3_output_write(output, bytes, error) : write_all(output, bytes, error);
}

bool output_write(struct output *output, struct slice bytes, struct error *error)
{
    return write_step(output, bytes, COMPRESSOR_GO_ON, error);
}

bool output_flush(struct output *output, struct error *error)
{
    if (!write_step(output, SLICE(""), COMPRESSOR_FLUSH, error))
        return false;
    if (output->remote && output->visible)
        return s3_output_publish(output, S3_REPLACE, &(bool){false}, error);
    return true;
}

static bool prepare(struct staged *staged, struct error *error)
{
    struct output *output = (struct output *)staged;
    if (!write_step(output, SLICE(""), COMPRESSOR_FINISH, error))
        return false;
    if (output->remote)
        return s3_output_prepare(output, error);
    if (output->target && fsync(output->descriptor) != 0)
        return error_system(error, output->name, "write");
    return true;
}

static int open_folder_of(const char *path, int flags)
{
    char folder[PATH_MAX];
    snprintf(folder, sizeof folder, "%.*s", SLICE_ARGS(path_folder(slice_of(path))));
    return open(folder, flags | O_CLOEXEC, 0666);
}

static char *temporary_name(const char *target, uint64_t (*hash)(struct slice))
{
    struct buffer name = {0};
    buffer_printf(&name, "%.*s.etide-%016llx", SLICE_ARGS(path_folder(slice_of(target))),
                  (unsigned long long)hash(path_name(slice_of(target))));
    return name.data;
}

static bool sync_folder(struct output *output, struct error *error)
{
    return folder_sync_for(output->target) || error_system(error, output->name, "sync its folder");
}

/* After a link or rename to `name` has reported failure, finds out whether it worked all the same.
 * Over NFS the reply can be lost, and the repeated request then meets its own result. If it did
 * not work, errno stays as it was. */
static bool has_name(struct output *output, const char *name)
{
    int failure = errno;
    struct stat ours, named;
    bool found = false;
    if (fstat(output->descriptor, &ours) != 0)
        output->is_in_doubt = true;
    else if (ours.st_nlink > (output->temporary ? 1 : 0))
        found = true;
    else if (stat(name, &named) == 0)
        found = named.st_dev == ours.st_dev && named.st_ino == ours.st_ino;
    else
        output->is_in_doubt = errno != ENOENT;
    errno = failure;
    return found;
}

/* By way of /proc, which is how a nameless file gets a name. */
static bool link_as(struct output *output, const char *name)
{
    char handle[32];
    snprintf(handle, sizeof handle, "/proc/self/fd/%d", output->descriptor);
    const char *source = output->temporary ? output->temporary : handle;
    return linkat(AT_FDCWD, source, AT_FDCWD, name, AT_SYMLINK_FOLLOW) == 0 ||
           has_name(output, name);
}

/* A file can replace another only by way of a name. That name is the same in every run, so the next
 * removes one that a kill has left; a lock on the file tells such a one from another run's. */
static bool give_name(struct output *output)
{
    char *name = temporary_name(output->target, hash_checksum);
    flock(output->descriptor, LOCK_EX);
    bool linked = link_as(output, name);
    while (!linked && errno == EEXIST && !output->is_in_doubt && lock_remove_stale(name))
        linked = link_as(output, name);
    if (linked)
        output->temporary = name;
    else
        memory_free(name);
    return linked;
}

static bool publish(struct staged *staged, struct error *error)
{
    struct output *output = (struct output *)staged;
    if (output->remote)
        return s3_output_publish(output, S3_REPLACE, &(bool){false}, error);
    if (output->visible)
        return true;
    if (!output->temporary && !give_name(output))
        return error_system(error, output->name, "replace");
    if (rename(output->temporary, output->target) != 0 && !has_name(output, output->target))
        return error_system(error, output->name, "replace");
    output->visible = true;
    flock(output->descriptor, LOCK_UN);
    return sync_folder(output, error);
}

void output_rename(struct output *output, const char *path)
{
    if (!output->target)
        return;
    struct buffer target = {0};
    buffer_printf(&target, "%.*s%s", SLICE_ARGS(path_folder(slice_of(output->target))),
                  path_name(slice_of(path)).data);
    memory_free(output->target);
    output->target = target.data;
    output->name = path;
}

bool output_publish_new(struct output *output, bool *is_taken, struct error *error)
{
    *is_taken = false;
    if (!prepare(&output->staged, error))
        return false;
    if (output->remote)
        return s3_output_publish(output, S3_IF_ABSENT, is_taken, error);
    if (!output->target || !link_as(output, output->target)) {
        *is_taken = !output->target || (errno == EEXIST && !output->is_in_doubt);
        return *is_taken || error_system(error, output->name, "create");
    }
    output->visible = true;
    if (output->temporary)
        unlink(output->temporary);
    return sync_folder(output, error);
}

static void close_output(struct staged *staged)
{
    struct output *output = (struct output *)staged;
    if (output->temporary && !output->visible)
        unlink(output->temporary);
    if (output->descriptor >= 0)
        close(output->descriptor);
    if (output->remote)
        s3_output_close(output);
    pipe_ring_release(&output->ring);
    compressor_close(output->compressor);
    memory_free(output->temporary);
    memory_free(output->target);
    memory_free(output);
}

char *output_target(const char *path)
{
    char name[PATH_MAX], folder[PATH_MAX];
    struct buffer target = {0};
    buffer_printf(&target, "%s%s", *path == '/' ? "" : "./", path);
    for (int links = 0; links < PATH_MOST_LINKS && path_follow_link(&target); links++)
        continue;
    struct slice parent = path_folder(slice_of(buffer_text(&target)));
    snprintf(name, sizeof name, "%s", slice_end(parent));
    target.data[parent.size] = '\0';
    bool found = realpath(target.data, folder) != NULL;
    int failure = errno;
    buffer_release(&target);
    if (found)
        buffer_printf(&target, "%s/%s", folder, name);
    errno = failure;
    return target.data;
}

bool output_keep_access(struct output *output, const struct stat *existing)
{
    /* Only root can keep another user's ownership; others keep the group if they are in it. */
    if (fchown(output->descriptor, existing->st_uid, existing->st_gid) &&
        fchown(output->descriptor, (uid_t)-1, existing->st_gid))
        errno = 0;
    return fchmod(output->descriptor, existing->st_mode & 0777) == 0 || errno == EPERM;
}

/* Opens the hidden file that is to become `path`, with the owner and mode of any `existing` one.
 * False, with errno set, on failure. */
static bool stage(struct output *output, const char *path, const struct stat *existing)
{
    output->target = output_target(path);
    if (!output->target || (existing && access(path, W_OK)))
        return false;
    output->descriptor =
        access("/proc/self/fd", F_OK) ? -1 : open_folder_of(output->target, O_TMPFILE | O_WRONLY);
    if (output->descriptor < 0) { /* NFS, for one, has no nameless files. */
        output->temporary = temporary_name(output->target, hash_bytes);
        output->descriptor = open(output->temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    }
    if (output->descriptor < 0 || !existing)
        return output->descriptor >= 0;
    return output_keep_access(output, existing);
}

static bool open_descriptor(struct output *output, const char *path)
{
    /* A descriptor is shared, and not opened again, so that a shell's `>>` keeps its meaning. */
    int shared = strcmp(path, "-") == 0 ? STDOUT_FILENO : path_descriptor(path);
    struct stat status;
    bool exists = shared < 0 && stat(path, &status) == 0;
    if (shared < 0 && !exists)
        return errno == ENOENT && *path && stage(output, path, NULL);
    if (exists && S_ISREG(status.st_mode))
        return stage(output, path, &status);
    output->visible = true;
    output->descriptor =
        shared >= 0 ? fcntl(shared, F_DUPFD_CLOEXEC, 3) : open(path, O_WRONLY | O_CLOEXEC);
    return output->descriptor >= 0;
}

static bool open_place(struct output *output, const char *path, struct error *error)
{
    if (storage_is_remote(path))
        return s3_output_open(output, path, error);
    return open_descriptor(output, path) || error_system(error, output->name, "write");
}

static struct output *new_output(const char *name)
{
    struct output *output = memory_alloc(sizeof *output);
    *output =
        (struct output){.staged = {.prepare = prepare, .publish = publish, .close = close_output},
                        .name = name,
                        .descriptor = -1};
    return output;
}

struct output *output_open(const char *path, struct error *error)
{
    struct output *output = new_output(strcmp(path, "-") == 0 ? "stdout" : path);
    if (open_place(output, path, error) && compressor_open(path, &output->compressor, error))
        return output;
    close_output(&output->staged);
    return NULL;
}

struct output *output_create(const char *path, const char *name, struct error *error)
{
    struct output *output = new_output(name);
    output->visible = true;
    output->descriptor = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (output->descriptor < 0)
        error_write_system(error, name, "write");
    else if (compressor_open(path, &output->compressor, error))
        return output;
    close_output(&output->staged);
    return NULL;
}

struct output *output_open_over(const char *path, const char *spare, struct error *error)
{
    struct stat status;
    /* A file with a second name is somebody else's too. */
    if (stat(spare, &status) != 0 || status.st_nlink != 1)
        return output_open(path, error);
    struct output *output = new_output(path);
    output->temporary = memory_copy_text(spare, strlen(spare));
    output->target = output_target(path);
    output->descriptor = open(spare, O_WRONLY | O_CLOEXEC);
    if (output->target && output->descriptor >= 0)
        return output;
    close_output(&output->staged);
    return output_open(path, error);
}

bool output_cut(struct output *output, struct error *error)
{
    if (!output->target ||
        ftruncate(output->descriptor, lseek(output->descriptor, 0, SEEK_CUR)) == 0)
        return true;
    return error_system(error, output->name, "write");
}

bool output_keep_as_spare(const char *path, const char *spare, struct error *error)
{
    if (!storage_remove(spare, error))
        return false;
    return rename(path, spare) == 0 || errno == ENOENT || error_system(error, path, "remove");
}

bool output_check_place(const struct output *output, struct error *error)
{
    return !output->remote || s3_output_check_place(output, error);
}

void output_add_safe_name(struct buffer *out, struct slice text)
{
    for (size_t i = 0; i < text.size; i++) {
        char c = text.data[i];
        bool may_lead = is_letter(c) || is_digit(c) || c == '_' || c & 0x80;
        bool may_follow = c == '.' || c == '-';
        if (may_lead || (i && may_follow))
            buffer_add_byte(out, c);
        else
            buffer_printf(out, "%%%02X", c);
    }
}
