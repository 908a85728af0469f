#include "io/pipe_ring.h"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/uio.h>

#include "base/pages.h"
#include "io/process/pipe_locks.h"

enum {
    BYTES_BEFORE_RING = 4 << 20,
    RING_SIZE = HUGE_PAGE,
    HALF = RING_SIZE / 2, /* As much as the reader makes its pipe hold. */
    MAPPING_SIZE = 2 * RING_SIZE
};

/* The pages are mapped, and not allocated, so that nothing can write to them after this. */
void pipe_ring_release(struct pipe_ring *ring)
{
    if (ring->mapping)
        munmap(ring->mapping, MAPPING_SIZE);
    *ring = (struct pipe_ring){.is_given_up = true};
}

static bool open_ring(struct pipe_ring *ring, int descriptor)
{
    ring->reader = pipe_copying_reader(descriptor);
    if (!ring->reader)
        return false;
    char *mapping =
        mmap(NULL, MAPPING_SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapping == MAP_FAILED)
        return false;
    ring->mapping = mapping;
    ring->pages = mapping + -(uintptr_t)mapping % RING_SIZE;
    madvise(ring->pages, RING_SIZE, MADV_HUGEPAGE);
    return true;
}

/* Call it when one half has just been written. The reader is asked for last, so that it is known to
 * have been there when the other half left the pipe. */
static bool is_other_half_free(const struct pipe_ring *ring, int descriptor)
{
    int unread;
    return ioctl(descriptor, FIONREAD, &unread) == 0 && unread <= HALF &&
           pipe_copying_reader(descriptor) == ring->reader;
}

/* Returns how many of the bytes the pipe has taken. */
static size_t lend(int descriptor, char *bytes, size_t size)
{
    size_t done = 0;
    while (done < size) {
        ssize_t taken = vmsplice(descriptor, &(struct iovec){bytes + done, size - done}, 1, 0);
        if (taken <= 0)
            break;
        done += (size_t)taken;
    }
    return done;
}

struct slice pipe_ring_write(struct pipe_ring *ring, int descriptor, struct slice bytes)
{
    if (ring->is_given_up)
        return bytes;
    if (ring->bytes_before < BYTES_BEFORE_RING) {
        ring->bytes_before += bytes.size;
        return bytes;
    }
    bool is_usable = ring->mapping || open_ring(ring, descriptor);
    while (is_usable && bytes.size) {
        size_t size = MIN(bytes.size, HALF - ring->filled % HALF);
        size_t taken = lend(descriptor, memcpy(ring->pages + ring->filled, bytes.data, size), size);
        bytes = slice_from(bytes, taken);
        ring->filled = (ring->filled + size) % RING_SIZE;
        is_usable = taken == size && (ring->filled % HALF || is_other_half_free(ring, descriptor));
    }
    if (!is_usable)
        pipe_ring_release(ring);
    return bytes;
}
