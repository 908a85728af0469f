/* The storage of this machine's file systems. */
#include "io/local_storage.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <time.h>
#include <unistd.h>

#include "io/folder.h"
#include "io/output.h"

enum {
    NANOSECONDS = 1000000000,
    GATHERED_SIZE = 1 << 16 /* Pieces are joined up to this size, to spare calls. */
};

struct local_reader {
    struct storage_reader base;
    int descriptor;
};

/* Words the failure, and leaves errno as it was. */
static bool fail(const char *path, const char *action, struct error *error)
{
    int failure = errno;
    error_write_system(error, path, action);
    errno = failure;
    return false;
}

static int64_t nanoseconds_of(struct timespec time)
{
    int64_t total;
    if (__builtin_mul_overflow(time.tv_sec, NANOSECONDS, &total) ||
        __builtin_add_overflow(total, time.tv_nsec, &total))
        return time.tv_sec < 0 ? INT64_MIN : INT64_MAX;
    return total;
}

static struct storage_status status_of(const struct stat *found)
{
    struct storage_status status = {.kind = STORAGE_OTHER,
                                    .size = (uint64_t)found->st_size,
                                    .modified = nanoseconds_of(found->st_mtim),
                                    .changed = nanoseconds_of(found->st_ctim),
                                    .identity = {found->st_dev, found->st_ino}};
    if (S_ISREG(found->st_mode))
        status.kind = STORAGE_FILE;
    else if (S_ISDIR(found->st_mode))
        status.kind = STORAGE_FOLDER;
    return status;
}

static bool read_range(struct storage_reader *reader, uint64_t offset, void *to, size_t size,
                       struct error *error)
{
    int descriptor = ((struct local_reader *)reader)->descriptor;
    for (size_t done = 0; done < size;) {
        ssize_t got = pread(descriptor, (char *)to + done, size - done, (off_t)(offset + done));
        if (got > 0)
            done += (size_t)got;
        else if (!got)
            return error_data(error, "cannot read: the file ends too soon");
        else if (errno != EINTR)
            return error_data(error, "cannot read: %s", strerror(errno));
    }
    return true;
}

static void close_reader(struct storage_reader *reader)
{
    close(((struct local_reader *)reader)->descriptor);
    memory_free(reader);
}

static struct storage_reader *open_range(const char *path, struct error *error)
{
    /* O_NONBLOCK, or opening a named pipe would wait for its writer. */
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    struct stat found;
    if (descriptor < 0 || fstat(descriptor, &found) != 0) {
        fail(path, "open", error);
        if (descriptor >= 0)
            close(descriptor);
        return NULL;
    }
    struct local_reader *reader = memory_alloc(sizeof *reader);
    *reader = (struct local_reader){
        .base = {.read = read_range, .close = close_reader, .status = status_of(&found)},
        .descriptor = descriptor};
    return &reader->base;
}

static bool write_pieces(struct output *output, struct text_list pieces, struct error *error)
{
    struct buffer gathered = {0};
    bool written = true;
    for (size_t i = 0; written && i < pieces.count; i++) {
        if (gathered.size + pieces.items[i].size < GATHERED_SIZE) {
            buffer_add(&gathered, pieces.items[i]);
            continue;
        }
        written = output_write(output, buffer_slice(&gathered), error) &&
                  output_write(output, pieces.items[i], error);
        gathered.size = 0;
    }
    written = written && output_write(output, buffer_slice(&gathered), error);
    buffer_release(&gathered);
    return written;
}

/* Writes the content where nobody sees it yet. NULL on failure. */
static struct output *stage(const char *path, struct storage_content content, struct error *error)
{
    if (content.makes_folders && !folder_make_for(path, error))
        return NULL;
    struct output *output = output_open(path, error);
    if (output && !write_pieces(output, content.pieces, error)) {
        output->staged.close(&output->staged);
        return NULL;
    }
    return output;
}

static bool put(const char *path, struct storage_content content, struct error *error)
{
    struct output *output = stage(path, content, error);
    if (!output)
        return false;
    struct staged *staged = &output->staged;
    bool is_put = staged->prepare(staged, error) && staged->publish(staged, error);
    staged->close(staged);
    return is_put;
}

/* A commit's time is its file's, and the kernel's own is a few milliseconds behind the clock. */
static void set_time(const struct output *output)
{
    struct timespec times[2] = {{.tv_nsec = UTIME_OMIT}};
    if (clock_gettime(CLOCK_REALTIME, &times[1]) == 0)
        futimens(output->descriptor, times);
}

static bool put_if_absent(const char *path, struct storage_content content,
                          struct storage_receipt *receipt, struct error *error)
{
    struct output *output = stage(path, content, error);
    if (!output)
        return false;
    set_time(output);
    bool is_settled = output_publish_new(output, &receipt->is_taken, error);
    receipt->is_visible = output->target && output->visible;
    receipt->is_in_doubt = output->target && !output->visible && output->is_in_doubt;
    output->staged.close(&output->staged);
    return is_settled;
}

static void add_entry(struct storage_listing *listing, DIR *folder, const char *name,
                      enum storage_detail detail)
{
    struct storage_entry entry = {.name = arena_copy(&listing->arena, slice_of(name))};
    struct stat found;
    if (detail == STORAGE_STATUSES &&
        fstatat(dirfd(folder), name, &found, AT_SYMLINK_NOFOLLOW) == 0)
        entry.status = status_of(&found);
    storage_listing_add(listing, entry);
}

static bool list(const char *path, enum storage_detail detail, struct storage_listing *listing,
                 struct error *error)
{
    DIR *folder = opendir(path);
    if (!folder)
        return errno == ENOENT || fail(path, "list", error);
    for (;;) {
        errno = 0;
        const struct dirent *item = readdir(folder);
        if (!item)
            break;
        if (strcmp(item->d_name, ".") != 0 && strcmp(item->d_name, "..") != 0)
            add_entry(listing, folder, item->d_name, detail);
    }
    int failure = errno;
    closedir(folder);
    errno = failure;
    return !failure || fail(path, "list", error);
}

static bool stat_path(const char *path, struct storage_status *status, struct error *error)
{
    struct stat found;
    if (stat(path, &found) != 0)
        return errno == ENOENT || fail(path, "open", error);
    *status = status_of(&found);
    return true;
}

bool local_stat_descriptor(int descriptor, struct storage_status *status)
{
    struct stat found;
    bool is_open = fstat(descriptor, &found) == 0;
    *status = is_open ? status_of(&found) : (struct storage_status){.kind = STORAGE_ABSENT};
    return is_open;
}

bool local_check_readable(const char *path, struct storage_status *status, struct error *error)
{
    if (strcmp(path, "-") == 0)
        return local_stat_descriptor(STDIN_FILENO, status) || fail(path, "open", error);
    if (access(path, R_OK) != 0)
        return fail(path, "open", error);
    return storage_require(path, status, error);
}

static bool remove_path(const char *path, struct error *error)
{
    return unlink(path) == 0 || errno == ENOENT || fail(path, "remove", error);
}

const struct storage local_storage = {.open_range = open_range,
                                      .put = put,
                                      .put_if_absent = put_if_absent,
                                      .list = list,
                                      .stat = stat_path,
                                      .identify = stat_path,
                                      .remove = remove_path};
