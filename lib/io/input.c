#include "io/input.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/memory.h"
#include "io/url.h"

struct descriptor_input {
    struct input input;
    pid_t command; /* 0 for a file, or once the command has been waited for. */
    bool watching;
};

/* A command may close its output long before it ends. From then on the descriptor stands for the
 * process, so that it is polled like any input. */
static bool watch_command(struct descriptor_input *self)
{
    int process = (int)syscall(SYS_pidfd_open, self->command, 0);
    self->watching = process >= 0 && dup3(process, self->input.descriptor, O_CLOEXEC) >= 0;
    if (process >= 0)
        close(process);
    return self->watching;
}

static enum read_result end_of_command(struct descriptor_input *self, struct error *error)
{
    if (!self->watching && watch_command(self))
        return READ_BLOCKED;
    int status = 0;
    while (waitpid(self->command, &status, 0) < 0 && errno == EINTR)
        continue;
    self->command = 0;
    if (status == 0)
        return READ_END;
    error_write(error, ERROR_DATA, "--exec: the command %s %d, so its output is not whole",
                WIFEXITED(status) ? "exited with status" : "was killed by signal",
                WIFEXITED(status) ? WEXITSTATUS(status) : WTERMSIG(status));
    return READ_FAILED;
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
    return got ? READ_DATA : self->command ? end_of_command(self, error) : READ_END;
}

static void close_descriptor(struct input *input)
{
    struct descriptor_input *self = (struct descriptor_input *)input;
    if (input->descriptor != STDIN_FILENO)
        close(input->descriptor);
    if (self->command)
        kill(self->command, SIGTERM);
    memory_free(self);
}

static struct input *of_descriptor(int descriptor, const char *name, pid_t command)
{
    struct stat status;
    bool regular = fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode);
    /* Only a hint. The default of 64 KiB makes a fast pipeline switch processes all the time. */
    if (!regular)
        fcntl(descriptor, F_SETPIPE_SZ, 1 << 20);
    struct descriptor_input *self = memory_alloc(sizeof *self);
    *self = (struct descriptor_input){
        {read_descriptor, close_descriptor, name, descriptor, !regular}, command, false};
    return &self->input;
}

struct input *input_open_file(const char *path, struct error *error)
{
    if (strcmp(path, "-") == 0)
        return of_descriptor(STDIN_FILENO, "stdin", 0);
    if (!url_check_is_path(slice_of(path), error))
        return NULL;
    /* O_NONBLOCK, or opening a named pipe would wait for its writer. */
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor >= 0)
        return of_descriptor(descriptor, path, 0);
    error_write_system(error, path, "open");
    return NULL;
}

static int spawn_shell(const char *command, int output, pid_t *process)
{
    char *const arguments[] = {"bash", "-e", "-o", "pipefail", "-c", "--", (char *)command, NULL};
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    sigset_t defaults;
    sigemptyset(&defaults);
    sigaddset(&defaults, SIGPIPE);
    sigaddset(&defaults, SIGXFSZ);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigdefault(&attributes, &defaults);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF);
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    int failure = posix_spawnp(process, "bash", &actions, &attributes, arguments, environ);
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    return failure;
}

struct input *input_open_command(const char *command, struct error *error)
{
    int ends[2];
    pid_t process;
    if (pipe2(ends, O_CLOEXEC) == 0) {
        int failure = spawn_shell(command, ends[1], &process);
        close(ends[1]);
        if (!failure)
            return of_descriptor(ends[0], "--exec", process);
        close(ends[0]);
        errno = failure;
    }
    error_write_system(error, "--exec", "start bash");
    return NULL;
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
