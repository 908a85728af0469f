#include "io/input.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdatomic.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/memory.h"
#include "io/process/keeper.h"
#include "io/process/pipe_locks.h"
#include "io/s3/reader.h"
#include "io/url.h"

struct descriptor_input {
    struct input input;
    struct keeper keeper; /* It has no process for a file, or once the command has ended. */
    bool watching;
    atomic_int shares;
    uint64_t first_offset, first_size; /* Of a regular file, when it was opened. */
};

static bool refuse_shrunk(const struct input *input, struct error *error)
{
    return error_data(error,
                      "%s became shorter while it was being read; run again once it is written, or "
                      "follow it with efollow",
                      input->name);
}

/* For a regular file that has ended. Some in /sys always end before their size, which is no loss.
 */
static bool has_lost_bytes(const struct descriptor_input *self)
{
    off_t offset = lseek(self->input.descriptor, 0, SEEK_CUR);
    return (uint64_t)offset < self->first_size && input_size(&self->input) < self->first_size;
}

/* A command may close its output long before it ends. From then on the descriptor stands for its
 * keeper, so that it is polled like any input. */
static enum read_result end_of_command(struct descriptor_input *self, struct error *error)
{
    if (!self->watching && dup3(self->keeper.channel, self->input.descriptor, O_CLOEXEC) >= 0) {
        self->watching = true;
        return READ_BLOCKED;
    }
    bool succeeded = keeper_check(&self->keeper, error);
    keeper_finish(&self->keeper);
    return succeeded ? READ_END : READ_FAILED;
}

static enum read_result read_descriptor(struct input *input, char *to, size_t *size,
                                        struct error *error)
{
    struct descriptor_input *self = (struct descriptor_input *)input;
    struct pollfd ready = {input->descriptor, POLLIN, 0};
    if (input->may_block && poll(&ready, 1, 0) <= 0)
        return READ_BLOCKED;
    ssize_t got = self->watching ? 0 : read(input->descriptor, to, *size);
    if (got < 0 && (errno == EINTR || errno == EAGAIN))
        return READ_BLOCKED;
    if (got < 0) {
        error_write_system(error, input->name, "read");
        return READ_FAILED;
    }
    *size = (size_t)got;
    if (got)
        return READ_DATA;
    if (!input->may_block && has_lost_bytes(self)) {
        refuse_shrunk(input, error);
        return READ_FAILED;
    }
    return self->keeper.process ? end_of_command(self, error) : READ_END;
}

static void close_descriptor(struct input *input)
{
    struct descriptor_input *self = (struct descriptor_input *)input;
    if (atomic_fetch_sub(&self->shares, 1) > 1)
        return;
    if (input->descriptor != STDIN_FILENO)
        close(input->descriptor);
    keeper_finish(&self->keeper);
    memory_free(self);
}

static struct input *of_descriptor(int descriptor, const char *name)
{
    struct stat status;
    bool regular = fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode);
    /* Only a hint. The default of 64 KiB makes a fast pipeline switch processes all the time. */
    if (!regular) {
        fcntl(descriptor, F_SETPIPE_SZ, 1 << 20);
        pipe_promise_to_copy(descriptor);
    }
    struct descriptor_input *self = memory_alloc(sizeof *self);
    *self = (struct descriptor_input){
        .input = {read_descriptor, close_descriptor, name, descriptor, !regular}, .shares = 1};
    if (regular) {
        off_t offset = lseek(descriptor, 0, SEEK_CUR);
        self->first_offset = (uint64_t)MAX(offset, 0);
        self->first_size = (uint64_t)status.st_size;
    }
    return &self->input;
}

struct input *input_open_file(const char *path, struct error *error)
{
    if (strcmp(path, "-") == 0)
        return of_descriptor(STDIN_FILENO, "stdin");
    if (storage_is_remote(path))
        return s3_open_input(path, error);
    if (!url_check_is_path(slice_of(path), error))
        return NULL;
    /* O_NONBLOCK, or opening a named pipe would wait for its writer. */
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor >= 0)
        return of_descriptor(descriptor, path);
    error_write_system(error, path, "open");
    return NULL;
}

struct input *input_open_command(const char *command, bool is_right, struct error *error)
{
    struct keeper keeper;
    if (!keeper_start(&keeper, command, is_right, error))
        return NULL;
    struct input *input = of_descriptor(keeper.output, keeper.option);
    ((struct descriptor_input *)input)->keeper = keeper;
    return input;
}

bool input_is_regular(const struct input *input)
{
    return input->read == read_descriptor && !input->may_block;
}

struct input *input_share(struct input *input)
{
    ((struct descriptor_input *)input)->shares++;
    return input;
}

uint64_t input_first_offset(const struct input *input)
{
    return ((const struct descriptor_input *)input)->first_offset;
}

uint64_t input_size(const struct input *input)
{
    struct stat status;
    if (fstat(input->descriptor, &status))
        return ((const struct descriptor_input *)input)->first_size;
    return (uint64_t)status.st_size;
}

bool input_read_at(const struct input *input, uint64_t offset, char *to, size_t size,
                   struct error *error)
{
    for (size_t done = 0; done < size;) {
        ssize_t got = pread(input->descriptor, to + done, size - done, (off_t)(offset + done));
        if (got == 0)
            return refuse_shrunk(input, error);
        if (got > 0)
            done += (size_t)got;
        else if (errno != EINTR)
            return error_system(error, input->name, "read");
    }
    return true;
}

void input_seek(struct input *input, uint64_t offset)
{
    lseek(input->descriptor, (off_t)offset, SEEK_SET);
}

bool input_read_all(struct input *input, struct buffer *out, struct error *error)
{
    enum read_result result = input ? READ_DATA : READ_FAILED;
    while (result == READ_DATA || result == READ_BLOCKED) {
        size_t size = 1 << 16;
        result = input->read(input, buffer_reserve(out, size), &size, error);
        out->size += result == READ_DATA ? size : 0;
        if (result == READ_BLOCKED)
            poll(&(struct pollfd){input->descriptor, POLLIN, 0}, 1, -1);
    }
    if (input)
        input->close(input);
    return result == READ_END;
}
