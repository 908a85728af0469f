/* Work that another thread may do while its owner goes on, such as compressing a block.
 *
 *     task_start(&task, run);
 *     ...                       Touch nothing that `run` does.
 *     task_wait(&task);
 *
 * A task that nobody has taken is run by whoever waits, so with one thread it is only a late call.
 * The process has one queue, which is how -j bounds the threads at work. While the input is being
 * read, its threads take the tasks (`struct task_lender`). At other times helpers do, which start
 * when they are first needed. A task must not wait for another. */
#ifndef ETIDE_BASE_TASKS_H
#define ETIDE_BASE_TASKS_H

#include <stdbool.h>

#include "base/memory.h"

/* Embed it in what it works on, and zero it to begin. */
struct task {
    void (*run)(struct task *task);
    bool is_started; /* And not yet waited for. Only its owner uses this. */
    bool is_taken, is_done;
    struct memory_meter meter;
    struct task *next;
};

/* How many threads may be at work, which is one until this is called. */
void tasks_allow_threads(size_t count);
size_t tasks_threads(void);

void task_start(struct task *task, void (*run)(struct task *task));

/* Returns once it has run, or at once if it was not started. Meanwhile this thread runs tasks. What
 * the task allocated and freed is charged as if this thread had done that. */
void task_wait(struct task *task);

/* Threads that have other work too, and call tasks_run_one when they are free. */
struct task_lender {
    void (*wake)(struct task_lender *lender); /* A task has been queued. */
};

/* With NULL the helpers take over again. Returns the lender before. */
struct task_lender *tasks_use_lender(struct task_lender *lender);

/* The first takes no lock, and the second may find that the queue has emptied since. */
bool tasks_are_queued(void);
void tasks_run_one(void);

#endif
