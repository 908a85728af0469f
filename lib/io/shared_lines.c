#include "io/shared_lines.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

int shared_lines_open(const char *path)
{
    return open(path, O_RDWR | O_APPEND | O_CREAT | O_CLOEXEC, 0666);
}

static bool ends_in_mid_line(int descriptor)
{
    off_t size = lseek(descriptor, 0, SEEK_END);
    char last;
    return size > 0 && pread(descriptor, &last, 1, size - 1) == 1 && last != '\n';
}

/* False, with errno set, on failure. */
static bool write_lines(int descriptor, struct slice lines)
{
    /* A line that a killed run left unfinished must not swallow the next. */
    if (ends_in_mid_line(descriptor) && write(descriptor, "\n", 1) < 0)
        return false;
    while (lines.size) {
        ssize_t written = write(descriptor, lines.data, lines.size);
        if (written < 0)
            return false;
        lines = slice_from(lines, (size_t)written);
    }
    return true;
}

bool shared_lines_append(int descriptor, struct slice lines)
{
    while (flock(descriptor, LOCK_EX) && errno == EINTR)
        continue;
    bool is_appended = write_lines(descriptor, lines);
    int failure = errno;
    flock(descriptor, LOCK_UN);
    errno = failure;
    return is_appended;
}
