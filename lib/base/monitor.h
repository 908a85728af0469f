/* One lock for what some threads share, and a place for them to sleep until that has changed. */
#ifndef ETIDE_BASE_MONITOR_H
#define ETIDE_BASE_MONITOR_H

#include <pthread.h>
#include <stddef.h>
#include <stdint.h>

struct monitor {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    size_t sleeping;
    uint64_t wakings; /* How often a sleeping thread would have been woken. */
};

#define MONITOR_INITIALIZER \
    { \
        .lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER \
    }

static inline void monitor_lock(struct monitor *monitor)
{
    pthread_mutex_lock(&monitor->lock);
}

static inline void monitor_unlock(struct monitor *monitor)
{
    pthread_mutex_unlock(&monitor->lock);
}

/* The rest need the lock. */

static inline void monitor_sleep(struct monitor *monitor)
{
    monitor->sleeping++;
    pthread_cond_wait(&monitor->changed, &monitor->lock);
    monitor->sleeping--;
}

static inline void monitor_wake_one(struct monitor *monitor)
{
    monitor->wakings++;
    if (monitor->sleeping)
        pthread_cond_signal(&monitor->changed);
}

static inline void monitor_wake_all(struct monitor *monitor)
{
    monitor->wakings++;
    pthread_cond_broadcast(&monitor->changed);
}

#endif
