#include "base/side_by_side.h"

#include <pthread.h>

#include "base/memory.h"

void run_side_by_side(void *(*work)(void *item), void *items, size_t count, size_t size)
{
    char *bytes = items;
    pthread_t *threads = memory_alloc(count * sizeof *threads);
    size_t started = 1;
    while (started < count &&
           pthread_create(&threads[started], NULL, work, bytes + started * size) == 0)
        started++;
    work(bytes);
    for (size_t i = started; i < count; i++)
        work(bytes + i * size);
    for (size_t i = 1; i < started; i++)
        pthread_join(threads[i], NULL);
    memory_free(threads);
}
