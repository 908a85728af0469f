#include "value/time/now.h"

#include <pthread.h>
#include <time.h>

#include "value/time/calendar.h"

static int64_t now;
static bool is_set;

void time_set_now(int64_t time)
{
    now = time;
    is_set = true;
}

static void read_clock(void)
{
    if (is_set)
        return;
    struct timespec clock;
    clock_gettime(CLOCK_REALTIME, &clock);
    now = clock.tv_sec * SECOND + clock.tv_nsec / MICROSECOND * MICROSECOND;
}

int64_t time_now(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, read_clock);
    return now;
}
