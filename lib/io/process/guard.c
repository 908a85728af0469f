#include "io/process/guard.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define OPENING "\"etide: "
#define CLOSING " failed"

static _Noreturn void stand_guard(int report, const char *tool)
{
    /* Without stdin, so that the guard does not keep the program before this one waiting. */
    close(STDIN_FILENO);
    close(STDERR_FILENO);
    char success;
    if (read(report, &success, 1) == 1)
        _exit(0);
    /* A full pipe is made larger, so that the guard need not stay behind for a slow reader. */
    if (poll(&(struct pollfd){STDOUT_FILENO, POLLOUT, 0}, 1, 0) == 0)
        fcntl(STDOUT_FILENO, F_SETPIPE_SZ, fcntl(STDOUT_FILENO, F_GETPIPE_SZ) + 1);
    /* Whoever made the pipe may have set it not to block. */
    poll(&(struct pollfd){STDOUT_FILENO, POLLOUT, 0}, 1, -1);
    dprintf(STDOUT_FILENO, "\n" OPENING "%s" CLOSING "\xFF", tool);
    _exit(0);
}

bool guard_start(struct guard *guard, const char *tool, struct error *error)
{
    struct stat status;
    int ends[2];
    *guard = (struct guard){0};
    if (fstat(STDOUT_FILENO, &status) || !(S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode)))
        return true;
    if (pipe2(ends, O_CLOEXEC))
        return error_system(error, "stdout", "guard the pipe");
    /* The guard starts with all signals blocked, since Ctrl-C reaches it too. */
    sigset_t all, before;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, &before);
    pid_t process = fork();
    if (process == 0) {
        close(ends[1]);
        stand_guard(ends[0], tool);
    }
    bool started = process > 0;
    /* It has a group of its own, since `timeout -s KILL` and others kill the tool's whole group. */
    if (started)
        setpgid(process, process);
    else
        error_write_system(error, "stdout", "guard the pipe");
    sigprocmask(SIG_SETMASK, &before, NULL);
    close(ends[0]);
    *guard = (struct guard){started ? process : 0, ends[1]};
    return started;
}

void guard_finish(struct guard *guard, bool succeeded)
{
    if (!guard->process)
        return;
    while (succeeded && write(guard->report, "", 1) < 0 && errno == EINTR)
        continue;
    close(guard->report);
    while (waitpid(guard->process, NULL, 0) < 0 && errno == EINTR)
        continue;
    guard->process = 0;
}

/* Any high byte will do for the 0xFF, which --encoding may have converted. */
static bool starts_with_closing(struct slice text)
{
    return slice_starts_with(text, SLICE(CLOSING)) && text.size > strlen(CLOSING) &&
           text.data[strlen(CLOSING)] & 0x80;
}

const char *guard_find(struct slice text, const char *input_name, struct error *error)
{
    const char *end = slice_end(text);
    for (const char *at = text.data;; at++) {
        at = memmem(at, (size_t)(end - at), OPENING, strlen(OPENING));
        if (!at)
            return NULL;
        const char *tool = at + strlen(OPENING), *tool_end = tool;
        while (tool_end < end && (is_letter(*tool_end) || *tool_end == '-'))
            tool_end++;
        struct slice rest = slice_between(tool_end, end);
        bool starts_line = at == text.data || at[-1] == '\n';
        if (starts_line && starts_with_closing(rest)) {
            error_write(error, ERROR_DATA,
                        "%s: %.*s failed earlier in the pipeline, so this input is not whole",
                        input_name, (int)MIN(tool_end - tool, 40), tool);
            return at;
        }
    }
}
