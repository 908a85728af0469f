#include "io/folder_lock.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <time.h>
#include <unistd.h>

#include "io/folder.h"

enum {
    TRIES = 500,
    PAUSE_NANOSECONDS = 2000000
};

static const int operations[] = {
    [LOCK_RELEASED] = LOCK_UN, [LOCK_SHARED] = LOCK_SH, [LOCK_ALONE] = LOCK_EX};

bool folder_lock_open(struct folder_lock *lock, const char *folder, struct error *error)
{
    if (!folder_make_for(folder, error))
        return false;
    lock->descriptor = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    lock->is_open = lock->descriptor >= 0;
    return lock->is_open || error_system(error, folder, "open");
}

void folder_lock_close(struct folder_lock *lock)
{
    if (lock->is_open)
        close(lock->descriptor);
    lock->is_open = false;
}

bool folder_lock_try(struct folder_lock *lock, enum lock_mode mode)
{
    for (int tries = 0; tries < TRIES; tries++) {
        if (flock(lock->descriptor, operations[mode] | LOCK_NB) == 0 || errno != EWOULDBLOCK)
            return true;
        nanosleep(&(struct timespec){.tv_nsec = PAUSE_NANOSECONDS}, NULL);
    }
    return false;
}

void folder_lock_wait(struct folder_lock *lock, enum lock_mode mode)
{
    while (flock(lock->descriptor, operations[mode]) && errno == EINTR)
        continue;
}

/* A mark is a lock on one byte of the folder. */
static struct flock byte_of(uint64_t mark, short type)
{
    return (struct flock){
        .l_type = type, .l_whence = SEEK_SET, .l_start = (off_t)(mark >> 2), .l_len = 1};
}

static bool may_be_locked(const struct folder_lock *lock, struct flock range)
{
    return fcntl(lock->descriptor, F_OFD_GETLK, &range) != 0 || range.l_type != F_UNLCK;
}

void folder_lock_mark(struct folder_lock *lock, uint64_t mark)
{
    struct flock byte = byte_of(mark, F_RDLCK);
    fcntl(lock->descriptor, F_OFD_SETLK, &byte);
}

bool folder_lock_has_mark(const struct folder_lock *lock, uint64_t mark)
{
    return may_be_locked(lock, byte_of(mark, F_WRLCK));
}

bool folder_lock_has_marks(const struct folder_lock *lock)
{
    return may_be_locked(lock, (struct flock){.l_type = F_WRLCK, .l_whence = SEEK_SET});
}
