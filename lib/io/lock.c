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

static bool do_nothing(struct staged *staged, struct error *error)
{
    (void)staged, (void)error;
    return true;
}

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

struct staged *lock_take(const char *path, void (*waiting)(void *context), void *context,
                         struct error *error)
{
    for (bool waited = false;;) {
        int descriptor = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
        bool locked = descriptor >= 0 && flock(descriptor, LOCK_EX | LOCK_NB) == 0;
        if (descriptor >= 0 && !locked && errno == EWOULDBLOCK) {
            if (!waited)
                waiting(context);
            waited = true;
            locked = flock(descriptor, LOCK_EX) == 0;
        }
        if (locked && is_still_at(descriptor, path)) {
            struct lock *lock = memory_alloc(sizeof *lock);
            *lock = (struct lock){{do_nothing, do_nothing, release},
                                  descriptor,
                                  memory_copy_text(path, strlen(path))};
            return &lock->staged;
        }
        if (!locked)
            error_write_system(error, path, "lock");
        if (descriptor >= 0)
            close(descriptor);
        if (!locked)
            return NULL;
    }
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
