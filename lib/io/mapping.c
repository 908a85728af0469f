#include "io/mapping.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static bool map_descriptor(int descriptor, struct slice *bytes)
{
    struct stat status;
    if (fstat(descriptor, &status) != 0)
        return false;
    size_t size = (size_t)status.st_size;
    if (!size)
        return true;
    void *start = mmap(NULL, size, PROT_READ, MAP_PRIVATE, descriptor, 0);
    if (start == MAP_FAILED)
        return false;
    *bytes = (struct slice){start, size};
    return true;
}

bool mapping_open(const char *path, struct slice *bytes, struct error *error)
{
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return error_system(error, path, "read");
    bool is_mapped = map_descriptor(descriptor, bytes) || error_system(error, path, "read");
    close(descriptor);
    return is_mapped;
}

void mapping_close(struct slice bytes)
{
    if (bytes.size)
        munmap((void *)bytes.data, bytes.size);
}

void mapping_let_go(struct slice bytes, size_t size)
{
    madvise((void *)bytes.data, size, MADV_DONTNEED);
}
