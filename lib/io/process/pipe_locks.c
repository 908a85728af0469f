#include "io/process/pipe_locks.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

/* Each writer locks a byte of its own, since write locks cannot be shared. */
enum {
    ENOUGH_BYTE,
    COPYING_BYTE,
    FIRST_WRITER_BYTE
};

static bool is_pipe(int descriptor)
{
    struct stat status;
    return fstat(descriptor, &status) == 0 && S_ISFIFO(status.st_mode);
}

static bool lock_byte(int descriptor, short type, off_t byte)
{
    struct flock lock = {.l_type = type, .l_whence = SEEK_SET, .l_start = byte, .l_len = 1};
    return is_pipe(descriptor) && fcntl(descriptor, F_SETLK, &lock) == 0;
}

/* Another process's lock there, if there is one. A `count` of 0 means every byte from `first` on.
 */
static struct flock find_lock(int descriptor, off_t first, off_t count)
{
    struct flock lock = {.l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = first, .l_len = count};
    return fcntl(descriptor, F_GETLK, &lock) == 0 ? lock : (struct flock){.l_type = F_UNLCK};
}

static bool is_locked(int descriptor, off_t first, off_t count)
{
    return find_lock(descriptor, first, count).l_type != F_UNLCK;
}

void pipe_promise_to_copy(int descriptor)
{
    lock_byte(descriptor, F_RDLCK, COPYING_BYTE);
}

/* One in another namespace has no id here. */
static pid_t holder_of(int descriptor, off_t first, off_t count)
{
    if (!is_pipe(descriptor))
        return 0;
    struct flock lock = find_lock(descriptor, first, count);
    return lock.l_type != F_UNLCK && lock.l_pid > 0 ? lock.l_pid : 0;
}

pid_t pipe_copying_reader(int descriptor)
{
    return holder_of(descriptor, COPYING_BYTE, 1);
}

pid_t pipe_writing_tool(int descriptor)
{
    return holder_of(descriptor, FIRST_WRITER_BYTE, 0);
}

bool enough_listen(void)
{
    return lock_byte(STDOUT_FILENO, F_WRLCK, FIRST_WRITER_BYTE + (off_t)getpid());
}

bool enough_is_said(void)
{
    return is_locked(STDOUT_FILENO, ENOUGH_BYTE, 1);
}

void enough_say(void)
{
    lock_byte(STDIN_FILENO, F_RDLCK, ENOUGH_BYTE);
}

bool enough_has_listener(void)
{
    return is_pipe(STDIN_FILENO) && is_locked(STDIN_FILENO, FIRST_WRITER_BYTE, 0);
}
