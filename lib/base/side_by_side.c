#include "base/side_by_side.h"

#include <pthread.h>

#include "base/memory.h"
#include "base/timing.h"

struct task {
    void *(*work)(void *item);
    void *item;
    pthread_t thread;
};

static void *run_task(void *argument)
{
    const struct task *task = argument;
    int64_t began = timing_begin_parallel();
    task->work(task->item);
    timing_end_parallel(began);
    return NULL;
}

void run_side_by_side(void *(*work)(void *item), void *items, size_t count, size_t size)
{
    struct task *tasks = memory_zeroed(MAX(count, 1), sizeof *tasks);
    for (size_t i = 0; i < MAX(count, 1); i++)
        tasks[i] = (struct task){.work = work, .item = (char *)items + i * size};
    size_t started = 1;
    while (started < count &&
           pthread_create(&tasks[started].thread, NULL, run_task, &tasks[started]) == 0)
        started++;
    run_task(&tasks[0]);
    for (size_t i = started; i < count; i++)
        run_task(&tasks[i]);
    for (size_t i = 1; i < started; i++)
        pthread_join(tasks[i].thread, NULL);
    memory_free(tasks);
}
