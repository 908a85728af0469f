#include "io/process/shell_run.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/memory.h"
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
    /* Our children from before the command. The shell that started us may have left some, as for
     * `2> >(logger)`, and they may well be waiting for us to end. */
    struct process_ids strangers;
    bool has_shell_ended;
    bool has_collected;     /* In the last round. */
    int of_shell, of_other; /* Wait statuses. The second is the first that shows a failure. */
};

static bool is_failure(int status)
{
    return WIFSIGNALED(status) ? WTERMSIG(status) != SIGPIPE : status != 0;
}

static bool is_stranger(const struct endings *endings, pid_t process)
{
    for (size_t i = 0; i < endings->strangers.count; i++)
        if (endings->strangers.items[i] == process)
            return true;
    return false;
}

/* Collects those of the command's processes that have ended. False once none is left. */
static bool collect(pid_t shell, struct endings *endings)
{
    if (!endings->has_shell_ended && waitpid(shell, &endings->of_shell, WNOHANG) == 0)
        return true;
    endings->has_shell_ended = true;
    struct process_ids children = {0};
    bool has_more = false;
    descendants_list_children(&children);
    for (size_t i = 0; i < children.count; i++) {
        int status = 0;
        if (is_stranger(endings, children.items[i]))
            continue;
        /* Even one that has ended may have left children, which the next round finds. */
        has_more = true;
        endings->has_collected |= waitpid(children.items[i], &status, WNOHANG) > 0;
        if (is_failure(status) && !endings->of_other)
            endings->of_other = status;
    }
    memory_free(children.items);
    return has_more;
}

static bool explain(const char *subject, int status, struct error *error)
{
    if (WIFEXITED(status))
        return error_data(error, "%sexited with status %d", subject, WEXITSTATUS(status));
    return error_data(error, "%swas killed by signal %d", subject, WTERMSIG(status));
}

bool shell_run_has_ended(pid_t shell)
{
    siginfo_t ending = {0};
    return waitid(P_PID, (id_t)shell, &ending, WEXITED | WNOHANG | WNOWAIT) != 0 || ending.si_pid;
}

bool shell_run(const struct shell_run *run, struct error *error)
{
    pid_t shell = 0;
    /* A process whose parent dies becomes our child, and so can still be waited for. */
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    struct endings endings = {0};
    descendants_list_children(&endings.strangers);
    int failure = start(run, &shell);
    if (failure) {
        memory_free(endings.strangers.items);
        return error_data(error, "could not be started: %s", strerror(failure));
    }

    stop_defer(true);
    run->meanwhile(run->context, shell);
    while (!stop_is_urgent() && collect(shell, &endings)) {
        run->tick(run->context);
        stop_wait(endings.has_collected ? 0 : TICK_NANOSECONDS);
        endings.has_collected = false;
    }
    memory_free(endings.strangers.items);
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
