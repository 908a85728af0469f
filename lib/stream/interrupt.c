#include "stream/interrupt.h"

#include <errno.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "base/slice.h"

enum {
    GRACE_SECONDS = 5
};

static atomic_int caught, descriptor = -1;

static void note_signal(int number)
{
    int saved = errno;
    uint64_t one = 1;
    caught = number;
    /* SIGALRM ends a run that cannot act on this, such as one stuck on a full pipe. */
    alarm(write(descriptor, &one, sizeof one) > 0 ? GRACE_SECONDS : 1);
    errno = saved;
}

void interrupt_watch(void)
{
    static const int numbers[] = {SIGINT, SIGTERM, SIGHUP};
    if (descriptor < 0)
        descriptor = eventfd(0, EFD_CLOEXEC);
    for (size_t i = 0; descriptor >= 0 && i < COUNT_OF(numbers); i++) {
        struct sigaction action = {.sa_handler = note_signal, .sa_flags = SA_RESTART}, before;
        if (sigaction(numbers[i], NULL, &before) == 0 && before.sa_handler != SIG_IGN)
            sigaction(numbers[i], &action, NULL);
    }
}

int interrupt_signal(void)
{
    return caught;
}

int interrupt_descriptor(void)
{
    return descriptor;
}
