#include "base/tasks.h"

#include <assert.h>
#include <pthread.h>
#include <stdatomic.h>

#include "base/timing.h"

/* The lock guards the rest, and each task's `is_taken`, `is_done` and `next`. */
static struct {
    pthread_mutex_t lock;
    pthread_cond_t queued, done;
    struct task *first, *last;
    atomic_size_t count;
    struct task_lender *lender;
    size_t helpers, idle_helpers;
    bool cannot_start_more;
} queue = {.lock = PTHREAD_MUTEX_INITIALIZER,
           .queued = PTHREAD_COND_INITIALIZER,
           .done = PTHREAD_COND_INITIALIZER};

static size_t most_threads = 1;

void tasks_allow_threads(size_t count)
{
    most_threads = MAX(count, 1);
}

size_t tasks_threads(void)
{
    return most_threads;
}

static void take_from_queue(struct task *task)
{
    struct task *before = NULL, **link = &queue.first;
    while (*link != task) {
        before = *link;
        link = &before->next;
    }
    *link = task->next;
    if (queue.last == task)
        queue.last = before;
    queue.count--;
    task->is_taken = true;
}

/* The lock is held before and after. */
static void run_queued(struct task *task)
{
    take_from_queue(task);
    pthread_mutex_unlock(&queue.lock);
    struct memory_meter *meter = memory_charge_to(&task->meter);
    int64_t began = timing_begin_parallel();
    task->run(task);
    timing_end_parallel(began);
    memory_charge_to(meter);
    pthread_mutex_lock(&queue.lock);
    task->is_done = true;
    pthread_cond_broadcast(&queue.done);
}

static void *help(void *unused)
{
    pthread_mutex_lock(&queue.lock);
    for (;;) {
        while (queue.first && !queue.lender)
            run_queued(queue.first);
        queue.idle_helpers++;
        pthread_cond_wait(&queue.queued, &queue.lock);
        queue.idle_helpers--;
    }
    return unused;
}

static void find_helper(void)
{
    if (queue.idle_helpers)
        pthread_cond_signal(&queue.queued);
    if (queue.count <= queue.idle_helpers || queue.helpers + 1 >= most_threads ||
        queue.cannot_start_more)
        return;
    pthread_t thread;
    queue.cannot_start_more = pthread_create(&thread, NULL, help, NULL) != 0;
    if (queue.cannot_start_more)
        return;
    pthread_detach(thread);
    queue.helpers++;
}

void task_start(struct task *task, void (*run)(struct task *task))
{
    assert(!task->is_started);
    *task = (struct task){.run = run, .is_started = true};
    pthread_mutex_lock(&queue.lock);
    if (queue.last)
        queue.last->next = task;
    else
        queue.first = task;
    queue.last = task;
    queue.count++;
    struct task_lender *lender = queue.lender;
    if (!lender)
        find_helper();
    pthread_mutex_unlock(&queue.lock);
    if (lender)
        lender->wake(lender);
}

static void charge_waiter(const struct task *task)
{
    struct memory_meter *meter = memory_charge_to(NULL);
    if (meter) {
        meter->now += task->meter.now;
        meter->peak = MAX(meter->peak, meter->now);
    }
    memory_charge_to(meter);
}

void task_wait(struct task *task)
{
    if (!task->is_started)
        return;
    pthread_mutex_lock(&queue.lock);
    while (!task->is_done) {
        if (!task->is_taken)
            run_queued(task);
        else if (queue.first)
            run_queued(queue.first);
        else
            pthread_cond_wait(&queue.done, &queue.lock);
    }
    pthread_mutex_unlock(&queue.lock);
    task->is_started = false;
    charge_waiter(task);
}

struct task_lender *tasks_use_lender(struct task_lender *lender)
{
    pthread_mutex_lock(&queue.lock);
    struct task_lender *before = queue.lender;
    queue.lender = lender;
    if (!lender && queue.first)
        find_helper();
    pthread_mutex_unlock(&queue.lock);
    return before;
}

bool tasks_are_queued(void)
{
    return queue.count > 0;
}

void tasks_run_one(void)
{
    pthread_mutex_lock(&queue.lock);
    if (queue.first)
        run_queued(queue.first);
    pthread_mutex_unlock(&queue.lock);
}
