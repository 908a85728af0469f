#include "base/side_by_side.h"

#include <pthread.h>

#include "base/memory.h"
#include "base/timing.h"

struct runner {
    void *(*work)(void *item);
    void *item;
    pthread_t thread;
};

static void *run(void *argument)
{
    const struct runner *runner = argument;
    int64_t began = timing_begin_parallel();
    runner->work(runner->item);
    timing_end_parallel(began);
    return NULL;
}

void run_side_by_side(void *(*work)(void *item), void *items, size_t count, size_t size)
{
    struct runner *runners = memory_zeroed(MAX(count, 1), sizeof *runners);
    for (size_t i = 0; i < MAX(count, 1); i++)
        runners[i] = (struct runner){.work = work, .item = (char *)items + i * size};
    size_t started = 1;
    while (started < count &&
           pthread_create(&runners[started].thread, NULL, run, &runners[started]) == 0)
        started++;
    run(&runners[0]);
    for (size_t i = started; i < count; i++)
        run(&runners[i]);
    for (size_t i = 1; i < started; i++)
        pthread_join(runners[i].thread, NULL);
    memory_free(runners);
}
