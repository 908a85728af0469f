#include "io/process/enough.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

/* Each writer locks a byte of its own, since write locks cannot be shared. */
enum {
    READER_BYTE,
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

/* A `count` of 0 means every byte from `first` on. */
static bool is_locked(int descriptor, off_t first, off_t count)
{
    struct flock lock = {.l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = first, .l_len = count};
    return fcntl(descriptor, F_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
}

bool enough_listen(void)
{
    return lock_byte(STDOUT_FILENO, F_WRLCK, FIRST_WRITER_BYTE + (off_t)getpid());
}

bool enough_is_said(void)
{
    return is_locked(STDOUT_FILENO, READER_BYTE, 1);
}

void enough_say(void)
{
    lock_byte(STDIN_FILENO, F_RDLCK, READER_BYTE);
}

bool enough_has_listener(void)
{
    return is_pipe(STDIN_FILENO) && is_locked(STDIN_FILENO, FIRST_WRITER_BYTE, 0);
}
