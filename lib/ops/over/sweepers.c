#include "ops/over/sweepers.h"

#include <stdatomic.h>

#include "base/machine.h"
#include "base/side_by_side.h"

enum {
    /* A thread's share of the budget is for events, for answers and for its sorter, and some of
     * the budget is taken by the partitions themselves. */
    SHARE_PARTS = 4,
    LEAST_SHARE = 16 << 20,
    MOST_ROOM = 1 << 30,
    LEAST_EVENTS = 8192 /* For each thread, or it is not worth starting. */
};

struct shared_work {
    const struct event_sources *sources;
    size_t room;
    atomic_size_t next; /* The first partition that no thread has taken. */
    bool is_swept[MOST_PARTITIONS];
};

struct sweeper {
    _Alignas(CACHE_LINE) struct shared_work *work;
    struct budget budget;
    struct workspace workspace;
    struct sweep sweep;
};

static void *sweep_small_partitions(void *item)
{
    struct sweeper *sweeper = item;
    struct shared_work *work = sweeper->work;
    struct memory_meter *before = memory_charge_to(&sweeper->budget.meter);
    for (size_t index; (index = work->next++) < event_partition_count(work->sources);) {
        if (!events_unread(work->sources, index) ||
            sweep_size(sweeper->sweep.plan, work->sources, index) > work->room)
            continue;
        struct error error;
        if (!sweep_partition(&sweeper->sweep, work->sources, index, work->room, &error)) {
            workspace_fail(&sweeper->workspace, &error);
            break;
        }
        work->is_swept[index] = true;
    }
    sweep_release(&sweeper->sweep);
    memory_charge_to(before);
    return NULL;
}

static size_t count_threads(const struct context *context, const struct event_sources *sources)
{
    uint64_t total = 0;
    for (size_t i = 0; i < event_partition_count(sources); i++)
        total += events_unread(sources, i);
    uint64_t wanted = context->settings->jobs ? context->settings->jobs : machine_cores();
    uint64_t affordable = budget_share(&context->budget, 1) / LEAST_SHARE;
    return MAX(MIN(MIN(wanted, affordable), total / LEAST_EVENTS), 1);
}

static bool sweep_side_by_side(struct histories *histories, struct shared_work *work,
                               struct error *error)
{
    const struct context *context = histories->plan->context;
    size_t count = count_threads(context, work->sources);
    size_t room = MIN(budget_share(&context->budget, count * SHARE_PARTS), MOST_ROOM);
    work->room = room;
    struct sweeper *sweepers = memory_aligned(count * sizeof *sweepers, CACHE_LINE);
    for (struct sweeper *sweeper = sweepers; sweeper < sweepers + count; sweeper++) {
        *sweeper = (struct sweeper){.work = work, .workspace.budget = &sweeper->budget};
        budget_init(&sweeper->budget, room * SHARE_PARTS);
        sweep_init(&sweeper->sweep, histories->plan, &sweeper->workspace);
    }
    run_side_by_side(sweep_small_partitions, sweepers, count, sizeof *sweepers);

    bool swept = true;
    for (size_t i = 0; swept && i < count; i++) {
        histories->has_met_fact |= sweepers[i].sweep.histories.has_met_fact;
        swept = workspace_check(&sweepers[i].workspace, error);
    }
    memory_free(sweepers);
    return swept;
}

bool sweep_all(struct histories *histories, const struct event_sources *sources,
               struct error *error)
{
    struct shared_work work = {.sources = sources};
    if (!sweep_side_by_side(histories, &work, error))
        return false;
    struct sweep sweep;
    sweep_init(&sweep, histories->plan, &histories->plan->context->workspace);
    bool swept = true;
    for (size_t i = 0; swept && i < event_partition_count(sources); i++)
        if (!work.is_swept[i] && events_unread(sources, i))
            swept = sweep_partition(&sweep, sources, i, 0, error);
    histories->has_met_fact |= sweep.histories.has_met_fact;
    sweep_release(&sweep);
    return swept;
}
