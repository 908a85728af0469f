#include "io/disk_space.h"

#include <fcntl.h>
#include <sys/statvfs.h>

uint64_t disk_space_free(const char *path)
{
    struct statvfs disk;
    return statvfs(path, &disk) == 0 ? (uint64_t)disk.f_bavail * disk.f_frsize : 0;
}

void disk_space_reserve(int descriptor, uint64_t offset, uint64_t size)
{
    fallocate(descriptor, FALLOC_FL_KEEP_SIZE, (off_t)offset, (off_t)size);
}
