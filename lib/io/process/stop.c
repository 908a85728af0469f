#include "io/process/stop.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/eventfd.h>
#include <time.h>

#include "base/machine.h"
#include "io/process/interrupt.h"

enum {
    NANOSECONDS = 1000000000,
    /* timeout(1) signals its child and then the whole group. Two so close together count as one. */
    ECHO_NANOSECONDS = 250000000
};

static atomic_int first_signal, wakeups = -1;
static _Atomic int64_t first_time;
static atomic_bool is_deferred, is_urgent;

static void wake(int number)
{
    (void)number;
    int saved = errno;
    eventfd_write(wakeups, 1);
    errno = saved;
}

static void note_stop(int number)
{
    if (!first_signal) {
        first_time = machine_steady_clock();
        first_signal = number;
    } else if (machine_steady_clock() - first_time > ECHO_NANOSECONDS) {
        if (!is_deferred)
            interrupt_end_by(number);
        is_urgent = true;
    }
    wake(number);
}

void stop_watch(void)
{
    static const int numbers[] = {SIGINT, SIGTERM, SIGHUP};
    wakeups = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = wake, .sa_flags = SA_RESTART}, NULL);
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        struct sigaction action = {.sa_handler = note_stop, .sa_flags = SA_RESTART | SA_NODEFER};
        struct sigaction before;
        if (sigaction(numbers[i], NULL, &before) == 0 && before.sa_handler != SIG_IGN)
            sigaction(numbers[i], &action, NULL);
    }
}

int stop_signal(void)
{
    return first_signal;
}

void stop_defer(bool defers)
{
    is_deferred = defers;
}

bool stop_is_urgent(void)
{
    return is_urgent;
}

void stop_wait(int64_t nanoseconds)
{
    eventfd_t count;
    struct timespec limit = {nanoseconds / NANOSECONDS, nanoseconds % NANOSECONDS};
    ppoll(&(struct pollfd){wakeups, POLLIN, 0}, 1, &limit, NULL);
    eventfd_read(wakeups, &count);
}
