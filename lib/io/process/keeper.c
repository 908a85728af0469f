/* The tool and the keeper talk over a socket, one int at a time:
 *
 *   tool:   start the command
 *   keeper: 0, or why it could not be started; and later its wait status
 *   tool:   all is well
 *
 * If the socket closes before that last message, the keeper ends the command. */
#include "io/process/keeper.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "io/process/bash.h"
#include "io/process/descendants.h"

static struct keeper prepared[2]; /* By `is_right`. */

static void send_number(int channel, int number)
{
    while (send(channel, &number, sizeof number, MSG_NOSIGNAL) < 0 && errno == EINTR)
        continue;
}

/* False if the other side has gone. */
static bool receive_number(int channel, int *number)
{
    ssize_t got;
    do
        got = recv(channel, number, sizeof *number, MSG_WAITALL);
    while (got < 0 && errno == EINTR);
    return got == sizeof *number;
}

static int spawn_shell(const char *command, int output, const sigset_t *mask, pid_t *process)
{
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    int failure = bash_spawn(command, &actions, mask, process);
    posix_spawn_file_actions_destroy(&actions);
    return failure;
}

/* Reports the shell's end, and returns once the tool has spoken or gone. */
static void watch_shell(int channel, pid_t shell)
{
    sigset_t child_ended;
    sigemptyset(&child_ended);
    sigaddset(&child_ended, SIGCHLD);
    struct pollfd waits[] = {{channel, POLLIN, 0}, {signalfd(-1, &child_ended, 0), POLLIN, 0}};
    while (waits[1].fd >= 0 && poll(waits, COUNT_OF(waits), -1) > 0 && !waits[0].revents) {
        struct signalfd_siginfo ignored;
        if (read(waits[1].fd, &ignored, sizeof ignored) < 0)
            break;
        int status;
        for (pid_t ended; (ended = waitpid(-1, &status, WNOHANG)) > 0;)
            if (ended == shell)
                send_number(channel, status);
    }
    shutdown(channel, SHUT_WR);
}

static _Noreturn void keep(int channel, int output, const char *command, const sigset_t *mask)
{
    int message;
    pid_t shell = 0;
    if (!receive_number(channel, &message))
        _exit(0);
    /* A process whose parent dies becomes the keeper's child, and so can still be found. */
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    int failure = spawn_shell(command, output, mask, &shell);
    /* The keeper must outlive a kill of the tool's group, and hold none of its pipes and locks. */
    setpgid(0, 0);
    channel = dup2(channel, STDIN_FILENO);
    closefrom(STDOUT_FILENO);
    send_number(channel, failure);
    if (failure)
        _exit(0);
    watch_shell(channel, shell);
    if (!receive_number(channel, &message))
        descendants_end();
    _exit(0);
}

/* False, with errno set, on failure. */
static bool make_keeper(struct keeper *keeper, const char *command, bool is_right)
{
    int output[2], channel[2];
    if (pipe2(output, O_CLOEXEC))
        return false;
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, channel)) {
        close(output[0]);
        close(output[1]);
        return false;
    }
    /* The keeper starts with all signals blocked, since Ctrl-C reaches it too. */
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    pid_t process = fork();
    if (process == 0) {
        close(channel[0]);
        if (is_right)
            dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
        keep(channel[1], output[1], command, &before);
    }
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    close(output[1]);
    close(channel[1]);
    if (process < 0) {
        close(output[0]);
        close(channel[0]);
        return false;
    }
    *keeper = (struct keeper){.process = process, .output = output[0], .channel = channel[0]};
    return true;
}

void keeper_prepare(const char *command, bool is_right)
{
    /* If this fails, keeper_start tries again and says why. */
    make_keeper(&prepared[is_right], command, is_right);
}

void keeper_dismiss_unused(void)
{
    for (size_t i = 0; i < COUNT_OF(prepared); i++) {
        if (prepared[i].process)
            close(prepared[i].output);
        keeper_finish(&prepared[i]);
    }
}

bool keeper_start(struct keeper *keeper, const char *command, bool is_right, struct error *error)
{
    const char *option = is_right ? "--right-exec" : "--exec";
    *keeper = prepared[is_right];
    prepared[is_right] = (struct keeper){0};
    if (!keeper->process && !make_keeper(keeper, command, is_right))
        return error_system(error, option, "start bash");
    keeper->option = option;
    int failure = ECHILD;
    send_number(keeper->channel, 0);
    if (receive_number(keeper->channel, &failure) && !failure)
        return true;
    close(keeper->output);
    keeper_finish(keeper);
    errno = failure;
    return error_system(error, option, "start bash");
}

bool keeper_check(struct keeper *keeper, struct error *error)
{
    int status;
    if (!receive_number(keeper->channel, &status))
        return error_data(error,
                          "%s: the process that watches the command was killed, so its "
                          "output may not be whole",
                          keeper->option);
    if (status == 0) {
        send_number(keeper->channel, 0);
        return true;
    }
    return error_data(error, "%s: the command %s %d, so its output is not whole", keeper->option,
                      WIFEXITED(status) ? "exited with status" : "was killed by signal",
                      WIFEXITED(status) ? WEXITSTATUS(status) : WTERMSIG(status));
}

void keeper_finish(struct keeper *keeper)
{
    if (!keeper->process)
        return;
    /* The caller may hold a copy of the socket, which closing this one would leave open. */
    shutdown(keeper->channel, SHUT_WR);
    close(keeper->channel);
    while (waitpid(keeper->process, NULL, 0) < 0 && errno == EINTR)
        continue;
    keeper->process = 0;
}
