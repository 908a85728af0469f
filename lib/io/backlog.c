/* Lets a pipe's writer go on while its reader is busy with another input. */
#include "io/input.h"

#include "base/memory.h"
#include "io/scratch.h"

enum {
    DRAIN_SIZE = 64 << 10,
    MOST_AT_ONCE = 1 << 20
};

struct backlog {
    struct input input;
    struct input *inner;
    struct scratch file;
    uint64_t read, written;
    enum read_result after; /* What follows the file: READ_DATA, unless the pipe ended or failed. */
    struct error failure;
};

static enum read_result read_backlog(struct input *input, char *to, size_t *size,
                                     struct error *error)
{
    struct backlog *self = (struct backlog *)input;
    if (self->read == self->written) {
        if (self->after == READ_FAILED)
            *error = self->failure;
        return self->after == READ_DATA ? self->inner->read(self->inner, to, size, error)
                                        : self->after;
    }
    *size = MIN(*size, self->written - self->read);
    if (!scratch_read(&self->file, self->read, to, *size, error))
        return READ_FAILED;
    self->read += *size;
    if (self->read == self->written) {
        scratch_release(&self->file);
        self->read = self->written = 0;
    }
    return READ_DATA;
}

bool input_backlog_drain(struct input *input, uint64_t *bytes, struct error *error)
{
    struct backlog *self = (struct backlog *)input;
    char chunk[DRAIN_SIZE];
    for (size_t total = 0, size; total < MOST_AT_ONCE && self->after == READ_DATA; total += size) {
        size = sizeof chunk;
        enum read_result result = self->inner->read(self->inner, chunk, &size, &self->failure);
        if (result != READ_DATA) {
            self->after = result == READ_BLOCKED ? READ_DATA : result;
            break;
        }
        if (!scratch_write(&self->file, self->written, (struct slice){chunk, size}, error))
            return false;
        self->written += size;
        *bytes += size;
    }
    return true;
}

bool input_backlog_is_open(const struct input *input)
{
    return ((const struct backlog *)input)->after == READ_DATA;
}

static void close_backlog(struct input *input)
{
    struct backlog *self = (struct backlog *)input;
    self->inner->close(self->inner);
    scratch_release(&self->file);
    memory_free(self);
}

struct input *input_backlog(struct input *inner)
{
    struct backlog *self = memory_alloc(sizeof *self);
    *self = (struct backlog){
        .input = {read_backlog, close_backlog, inner->name, inner->descriptor, true},
        .inner = inner,
        .after = READ_DATA};
    return &self->input;
}
