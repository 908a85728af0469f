#include "io/process/shell_run.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "io/process/bash.h"
#include "io/process/descendants.h"
#include "io/process/stop.h"

enum {
    TICK_NANOSECONDS = 1000000000,
    /* Scripts use the numbers below 10 for themselves, and would close the lock. */
    LEAST_LOCK_DESCRIPTOR = 100
};

/* Returns 0, or an errno. */
static int start(const struct shell_run *run, pid_t *shell)
{
    int lock = fcntl(run->lock, F_DUPFD, LEAST_LOCK_DESCRIPTOR);
    if (lock < 0)
        lock = dup(run->lock);
    if (lock < 0)
        return errno;
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, run->input, O_RDONLY, 0);

    /* The child inherits that Ctrl-C is ignored. One that comes meanwhile is blocked, and waits. */
    sigset_t interrupt, mask;
    struct sigaction before;
    sigemptyset(&interrupt);
    sigaddset(&interrupt, SIGINT);
    pthread_sigmask(SIG_BLOCK, &interrupt, &mask);
    sigaction(SIGINT, &(struct sigaction){.sa_handler = SIG_IGN}, &before);
    int failure = bash_spawn(run->command, &actions, &mask, shell);
    sigaction(SIGINT, &before, NULL);
    pthread_sigmask(SIG_SETMASK, &mask, NULL);

    posix_spawn_file_actions_destroy(&actions);
    close(lock);
    return failure;
}

struct endings {
    bool has_shell_ended;
    int of_shell, of_other; /* Wait statuses. The second is the first that shows a failure. */
};

static bool is_failure(int status)
{
    return WIFSIGNALED(status) ? WTERMSIG(status) != SIGPIPE : status != 0;
}

/* Collects what has ended in our process group. False once nothing is left there. */
static bool collect(pid_t shell, struct endings *endings)
{
    int status;
    if (!endings->has_shell_ended && waitpid(shell, &endings->of_shell, WNOHANG) == 0)
        return true;
    endings->has_shell_ended = true;
    pid_t ended;
    while ((ended = waitpid(0, &status, WNOHANG)) > 0)
        if (is_failure(status) && !endings->of_other)
            endings->of_other = status;
    return ended == 0;
}

static bool explain(const char *subject, int status, struct error *error)
{
    if (WIFEXITED(status))
        return error_data(error, "%sexited with status %d", subject, WEXITSTATUS(status));
    return error_data(error, "%swas killed by signal %d", subject, WTERMSIG(status));
}

bool shell_run(const struct shell_run *run, struct error *error)
{
    pid_t shell = 0;
    /* A process whose parent dies becomes our child, and so can still be waited for. */
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    int failure = start(run, &shell);
    if (failure)
        return error_data(error, "could not be started: %s", strerror(failure));

    struct endings endings = {0};
    stop_defer(true);
    run->meanwhile(run->context);
    while (!stop_is_urgent() && collect(shell, &endings)) {
        run->tick(run->context);
        stop_wait(TICK_NANOSECONDS);
    }
    stop_defer(false);
    if (stop_is_urgent()) {
        descendants_end();
        return error_set(error, ERROR_INTERRUPTED, "was interrupted");
    }
    while (waitpid(-1, NULL, WNOHANG) > 0) /* Those that had left the group. */
        continue;
    if (endings.of_shell)
        return explain("", endings.of_shell, error);
    if (endings.of_other)
        return explain("left a process running that ", endings.of_other, error);
    return true;
}
