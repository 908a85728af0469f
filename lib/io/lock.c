#include "io/lock.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "io/folder.h"

#include "base/memory.h"

struct lock {
    struct staged staged;
    int descriptor;
    char *path;
};

static void release(struct staged *staged)
{
    struct lock *lock = (struct lock *)staged;
    unlink(lock->path);
    close(lock->descriptor);
    memory_free(lock->path);
    memory_free(lock);
}

/* The run before this one removes the file as it lets go, and a lock on that keeps nobody out. */
static bool is_still_at(int descriptor, const char *path)
{
    struct stat held;
    return fstat(descriptor, &held) == 0 && path_names(path, &held);
}

/* Returns the locked descriptor, or -1. */
static int open_locked(const char *path, void (*waiting)(void *context), void *context,
                       struct error *error)
{
    bool has_waited = false;
    for (;;) {
        int descriptor = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
        if (descriptor < 0) {
            error_write_system(error, path, "lock");
            return -1;
        }
        bool is_locked = flock(descriptor, LOCK_EX | LOCK_NB) == 0;
        if (!is_locked && errno == EWOULDBLOCK) {
            if (!has_waited)
                waiting(context);
            has_waited = true;
            is_locked = flock(descriptor, LOCK_EX) == 0;
        }
        if (!is_locked) {
            error_write_system(error, path, "lock");
            close(descriptor);
            return -1;
        }
        if (is_still_at(descriptor, path))
            return descriptor;
        close(descriptor);
    }
}

struct staged *lock_take(const char *path, void (*waiting)(void *context), void *context,
                         struct error *error)
{
    int descriptor = open_locked(path, waiting, context, error);
    if (descriptor < 0)
        return NULL;
    struct lock *lock = memory_alloc(sizeof *lock);
    *lock = (struct lock){.staged.close = release,
                          .descriptor = descriptor,
                          .path = memory_copy_text(path, strlen(path))};
    return &lock->staged;
}

bool lock_remove_stale(const char *path)
{
    int descriptor = open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (descriptor < 0)
        return errno == ENOENT;
    bool gone =
        flock(descriptor, LOCK_EX) == 0 && (!is_still_at(descriptor, path) || unlink(path) == 0);
    close(descriptor);
    return gone;
}
