#include "io/process/coprocess.h"

#include <errno.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    READ_SIZE = 64 << 10
};

bool coprocess_start(struct coprocess *self, const char *const *arguments, struct error *error)
{
    int ends[2];
    *self = (struct coprocess){.name = arguments[0]};
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return error_system(error, self->name, "run");
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
    pid_t process;
    int failure =
        posix_spawnp(&process, self->name, &actions, NULL, (char *const *)arguments, environ);
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    if (failure) {
        close(ends[0]);
        errno = failure;
        return error_system(error, self->name, "run");
    }
    self->process = process;
    self->channel = ends[0];
    return true;
}

bool coprocess_send(struct coprocess *self, struct slice line, struct error *error)
{
    while (line.size) {
        ssize_t sent = send(self->channel, line.data, line.size, MSG_NOSIGNAL);
        if (sent < 0 && errno != EINTR)
            return error_data(error, "%s ended before it had answered", self->name);
        if (sent > 0)
            line = slice_from(line, (size_t)sent);
    }
    return true;
}

bool coprocess_receive(struct coprocess *self, struct buffer *line, struct error *error)
{
    line->size = 0;
    while (!slice_ends_with(buffer_slice(line), SLICE("\n"))) {
        ssize_t got = read(self->channel, buffer_reserve(line, READ_SIZE), READ_SIZE);
        if (got > 0)
            line->size += (size_t)got;
        else if (got == 0 || errno != EINTR)
            return error_data(error, "%s ended before it had answered", self->name);
    }
    return true;
}

void coprocess_stop(struct coprocess *self)
{
    if (!self->process)
        return;
    close(self->channel);
    while (waitpid(self->process, NULL, 0) < 0 && errno == EINTR)
        continue;
    self->process = 0;
}
