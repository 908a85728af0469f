/* How the threads share a run.
 *
 * No thread has a fixed job. Each loops over the same few, under one lock that is held only while
 * it chooses:
 *
 *   Read    Take the next block from a lane's source, and decode it. One thread reads a lane at a
 *           time, but any number decode. A lane has a ring of slots, so reading ahead is bounded.
 *   Take    If the ordered stage is free and the next batch of a wanted lane is decoded, run the
 *           stage on it. Afterwards, write the rows that it set aside, outside the stage.
 *   Shard   Once the run is split (shards.h): run a shard that was last on this core before
 *           reading, and another after; and play their transcripts in the stage.
 *   Task    Run what the stage has left for any thread, such as compressing (base/tasks.h).
 *   Ahead   Failing those, have a source prepare what it will read next, such as a page or the next
 *           compressed file.
 *   Wait    If every wanted lane has nothing to read, have the stage flush its outputs and poll.
 *
 * A thread that finds none of them sleeps until another has changed something.
 * Without -j, some rest for as long as the next tools in a pipe keep their cores busy.
 *
 * Until the run is split, the operator's tables are in the cache of the last thread that ran the
 * stage, the keeper. So the keeper takes before it reads, and the others read before they take. A
 * keeper that leaves to write gives that up, or the stage would stand empty meanwhile.
 *
 * Threads start only once there is a second block, which keeps small runs quick. */
#include "run/pipeline.h"

#include <assert.h>
#include <pthread.h>
#include <sched.h>

#include "base/machine.h"
#include "base/pages.h"
#include "base/tasks.h"
#include "base/timing.h"
#include "input/decoder.h"
#include "io/process/neighbours.h"

enum {
    MOST_SLOTS = 64,
    FREE_BACKLOG = 64 << 20
};

/* One process may be writing to two inputs, and be stuck on the one that is not wanted. So once the
 * wanted one has been silent this long, the other is drained to disk: freely at first, and then a
 * little each time this passes, in case it is only a fast producer beside an idle one. */
#define STALL (100 * MILLISECOND)

/* It goes back to the worker that made it, whose cache still holds it. */
struct slot {
    struct batch batch;
    bool decoded;
    bool awaits_decoder; /* The thread that read it has gone on reading. */
    int core;            /* That decoded it. */
    struct worker *owner;
    struct slot *next_spare;
};

/* Batches numbered from `released` up to `read` are in slots; the stage has had those below
 * `taken`. */
struct queue {
    struct slot **slots;
    uint64_t released, taken, read;
    struct worker *inflater; /* The last to read, if the source has a window in its cache. */
    size_t awaiting;         /* How many slots await a decoder. */
    bool reading, blocked, exhausted, ended;
    bool is_full; /* While the stage waits: nobody else will read its source. */
};

struct worker {
    struct pipeline *pipeline;
    pthread_t thread;
    struct slot *spares;
    /* By lane, made on first use. Lanes of one plan share the first's. */
    struct decoder **decoders;
};

/* All below `monitor` is guarded by it. */
struct pipeline {
    struct task_lender lender;
    const struct lane *lanes;
    size_t lane_count, slot_count, most_threads;
    struct stage *stage;
    struct error *error;
    struct pollfd *waits;
    int64_t silent_since; /* 0 while batches are coming. These three are the stage's. */
    uint64_t drained;     /* In this silence. */
    bool has_stalled;

    struct monitor *monitor;
    struct queue *queues;
    struct worker *workers, *keeper; /* The keeper, if any, was the last in the stage. */
    size_t threads, last_taken;
    int want;
    bool in_stage, failed;
    struct neighbours neighbours;
    size_t resting;
    pthread_cond_t ended; /* For those. */
};

static bool is_wanted(const struct pipeline *pipeline, size_t lane)
{
    return !pipeline->queues[lane].ended &&
           (pipeline->want == WANT_ANY || pipeline->want == (int)lane);
}

static void put_spare(struct slot *slot)
{
    batch_drop_part(&slot->batch);
    slot->next_spare = slot->owner->spares;
    slot->owner->spares = slot;
}

/* A worker that has none takes another's, or each would come to own a whole ring of slots. */
static struct slot *take_spare(struct worker *worker)
{
    struct worker *lender = worker;
    for (size_t i = 0; !lender->spares && i < worker->pipeline->threads; i++)
        lender = &worker->pipeline->workers[i];
    struct slot *slot = lender->spares ? lender->spares : memory_zeroed(1, sizeof *slot);
    lender->spares = slot->next_spare;
    slot->owner = worker;
    slot->decoded = false;
    return slot;
}

static struct slot *slot_at(const struct pipeline *pipeline, const struct queue *queue,
                            uint64_t number)
{
    return queue->slots[number % pipeline->slot_count];
}

static void release_taken(const struct pipeline *pipeline, struct queue *queue)
{
    for (; queue->released < queue->taken; queue->released++) {
        struct slot *slot = slot_at(pipeline, queue, queue->released);
        if (shards_need_batch(pipeline->stage->shards, &slot->batch))
            return;
        put_spare(slot);
    }
}

static void release_all(const struct pipeline *pipeline, struct queue *queue)
{
    while (queue->released < queue->read)
        put_spare(slot_at(pipeline, queue, queue->released++));
}

static void enter_stage(struct pipeline *pipeline)
{
    assert(!pipeline->in_stage);
    pipeline->in_stage = true;
    pipeline->stage->afterwards = NULL;
    monitor_unlock(pipeline->monitor);
}

static void leave_stage(struct pipeline *pipeline, bool succeeded)
{
    monitor_lock(pipeline->monitor);
    pipeline->in_stage = false;
    pipeline->failed = !succeeded;
    pipeline->want = succeeded ? pipeline->stage->want : WANT_NOTHING;
    for (size_t lane = 0; lane < pipeline->lane_count; lane++) {
        struct queue *queue = &pipeline->queues[lane];
        queue->blocked = false;
        if (is_wanted(pipeline, lane))
            release_taken(pipeline, queue);
    }
    monitor_wake_one(pipeline->monitor);
    if (pipeline->want == WANT_NOTHING)
        monitor_wake_all(pipeline->monitor);
}

static struct decoder *decoder_for(struct worker *worker, size_t lane)
{
    const struct lane *lanes = worker->pipeline->lanes;
    size_t first = 0;
    while (lanes[first].plan != lanes[lane].plan)
        first++;
    if (!worker->decoders[first])
        worker->decoders[first] = decoder_open(lanes[first].plan);
    return worker->decoders[first];
}

/* Whether the stage can have the lane's next batch, or hear of its end. */
static bool is_ready(const struct pipeline *pipeline, size_t lane)
{
    const struct queue *queue = &pipeline->queues[lane];
    if (!is_wanted(pipeline, lane))
        return false;
    if (queue->taken == queue->read)
        return queue->exhausted;
    return slot_at(pipeline, queue, queue->taken)->decoded;
}

/* Leaves the stage, and then does what that has left for afterwards. */
static void end_turn(struct pipeline *pipeline, bool succeeded)
{
    struct stage *stage = pipeline->stage;
    void (*afterwards)(struct stage *) = stage->afterwards;
    leave_stage(pipeline, succeeded);
    if (!afterwards)
        return;
    pipeline->keeper = NULL;
    monitor_unlock(pipeline->monitor);
    afterwards(stage);
    monitor_lock(pipeline->monitor);
}

static void take_from(struct worker *worker, size_t lane)
{
    struct pipeline *pipeline = worker->pipeline;
    struct stage *stage = pipeline->stage;
    struct queue *queue = &pipeline->queues[lane];
    struct slot *slot = NULL;
    if (queue->taken == queue->read)
        queue->ended = true;
    else
        slot = slot_at(pipeline, queue, queue->taken);
    if (slot)
        shards_begin_batch(stage->shards, &slot->batch, slot->core);
    pipeline->last_taken = lane;
    pipeline->keeper = worker;
    pipeline->silent_since = 0;
    pipeline->drained = 0;

    enter_stage(pipeline);
    if (slot) {
        decoder_settle(decoder_for(worker, lane), &slot->batch);
        /* No other thread looks at `taken` while one is in the stage. */
        queue->taken += !slot->batch.has_more;
    }
    end_turn(pipeline, stage->take(stage, lane, slot ? &slot->batch : NULL, pipeline->error));
}

/* The try_ functions are called with the lock held, and say whether they found work. */
static bool try_take(struct worker *worker, bool only_near)
{
    const struct pipeline *pipeline = worker->pipeline;
    if (pipeline->in_stage)
        return false;
    for (size_t i = 1; i <= pipeline->lane_count; i++) {
        size_t lane = (pipeline->last_taken + i) % pipeline->lane_count;
        const struct queue *queue = &pipeline->queues[lane];
        if (!is_ready(pipeline, lane))
            continue;
        if (only_near && queue->taken < queue->read &&
            slot_at(pipeline, queue, queue->taken)->core != sched_getcpu())
            continue;
        take_from(worker, lane);
        return true;
    }
    return false;
}

static bool try_play(struct pipeline *pipeline)
{
    if (pipeline->in_stage || !shards_can_play(pipeline->stage->shards))
        return false;
    enter_stage(pipeline);
    end_turn(pipeline, pipeline->stage->play(pipeline->stage, pipeline->error));
    return true;
}

static struct input *backlog_of(const struct pipeline *pipeline, size_t lane)
{
    struct input *backlog =
        pipeline->queues[lane].is_full ? pipeline->lanes[lane].source->backlog : NULL;
    return backlog && input_backlog_is_open(backlog) ? backlog : NULL;
}

static bool wait_or_drain(struct pipeline *pipeline, size_t count)
{
    int64_t timeout = TIME_MAX;
    if (!pipeline->silent_since)
        pipeline->silent_since = machine_steady_clock();
    for (size_t lane = 0; lane < pipeline->lane_count; lane++) {
        const struct input *backlog = backlog_of(pipeline, lane);
        if (backlog && pipeline->has_stalled && pipeline->drained < FREE_BACKLOG)
            pipeline->waits[count++] = (struct pollfd){backlog->descriptor, POLLIN, 0};
        else if (backlog)
            timeout = STALL;
    }
    if (!pipeline->stage->wait(pipeline->stage, pipeline->waits, count, timeout, pipeline->error))
        return false;
    pipeline->has_stalled |=
        timeout == STALL && machine_steady_clock() - pipeline->silent_since >= STALL;
    for (size_t lane = 0; pipeline->has_stalled && lane < pipeline->lane_count; lane++) {
        struct input *backlog = backlog_of(pipeline, lane);
        if (backlog && !input_backlog_drain(backlog, &pipeline->drained, pipeline->error))
            return false;
    }
    return true;
}

static bool try_wait(struct pipeline *pipeline)
{
    size_t count = 0;
    if (pipeline->in_stage)
        return false;
    for (size_t lane = 0; lane < pipeline->lane_count; lane++) {
        struct queue *queue = &pipeline->queues[lane];
        queue->is_full = queue->read - queue->released == pipeline->slot_count;
        bool may_have_batch = !queue->blocked || queue->taken < queue->read;
        if (queue->reading || (is_wanted(pipeline, lane) && may_have_batch))
            return false;
        if (queue->blocked)
            pipeline->waits[count++] =
                (struct pollfd){pipeline->lanes[lane].source->descriptor, POLLIN, 0};
    }
    enter_stage(pipeline);
    leave_stage(pipeline, wait_or_drain(pipeline, count));
    return true;
}

static void *work(void *argument);

static void find_thread(struct pipeline *pipeline, bool is_worth_starting)
{
    bool may_start = pipeline->threads < pipeline->most_threads && is_worth_starting &&
                     pipeline->want != WANT_NOTHING;
    if (pipeline->monitor->sleeping || !may_start) {
        monitor_wake_one(pipeline->monitor);
        return;
    }
    struct worker *worker = &pipeline->workers[pipeline->threads];
    if (pthread_create(&worker->thread, NULL, work, worker) == 0)
        pipeline->threads++;
    else
        pipeline->most_threads = pipeline->threads;
}

static void wake_for_task(struct task_lender *lender)
{
    struct pipeline *pipeline = (struct pipeline *)lender;
    monitor_lock(pipeline->monitor);
    find_thread(pipeline, true);
    monitor_unlock(pipeline->monitor);
}

static bool try_task(struct pipeline *pipeline)
{
    if (!tasks_are_queued())
        return false;
    monitor_unlock(pipeline->monitor);
    tasks_run_one();
    monitor_lock(pipeline->monitor);
    return true;
}

static void decode(struct worker *worker, size_t lane, struct slot *slot)
{
    monitor_unlock(worker->pipeline->monitor);
    int64_t began = timing_begin_parallel();
    decoder_decode(decoder_for(worker, lane), &slot->batch);
    timing_end_parallel(began);
    monitor_lock(worker->pipeline->monitor);
    slot->decoded = true;
    slot->core = sched_getcpu();
}

static bool try_decode_lane(struct worker *worker, size_t lane)
{
    const struct pipeline *pipeline = worker->pipeline;
    struct queue *queue = &pipeline->queues[lane];
    if (!queue->awaiting)
        return false;
    uint64_t oldest = queue->released;
    while (!slot_at(pipeline, queue, oldest)->awaits_decoder)
        oldest++;
    struct slot *slot = slot_at(pipeline, queue, oldest);
    slot->awaits_decoder = false;
    queue->awaiting--;
    decode(worker, lane, slot);
    return true;
}

static bool try_read_lane(struct worker *worker, size_t lane)
{
    struct pipeline *pipeline = worker->pipeline;
    struct queue *queue = &pipeline->queues[lane];
    if (queue->reading || queue->blocked || queue->exhausted ||
        queue->read - queue->released == pipeline->slot_count)
        return false;
    struct slot *slot = take_spare(worker);
    struct source *source = pipeline->lanes[lane].source;
    queue->reading = true;
    monitor_unlock(pipeline->monitor);
    enum read_result result = source->read(source, &slot->batch);
    monitor_lock(pipeline->monitor);
    queue->reading = false;
    queue->blocked = result == READ_BLOCKED;
    queue->exhausted = result == READ_END;
    if (result != READ_DATA) {
        put_spare(slot);
        return true;
    }
    queue->slots[queue->read++ % pipeline->slot_count] = slot;
    find_thread(pipeline, queue->read >= 2);
    queue->inflater = source->has_window ? worker : NULL;
    slot->awaits_decoder = source->has_window;
    if (slot->awaits_decoder)
        queue->awaiting++;
    else
        decode(worker, lane, slot);
    return true;
}

/* Inflating takes several times as long if its window has to move between cores for each block. So
 * one thread goes on with that while the lane has room, and leaves the decoding to the others. */
static bool try_inflate(struct worker *worker)
{
    const struct pipeline *pipeline = worker->pipeline;
    for (size_t lane = 0; lane < MIN(pipeline->lane_count, MOST_SIDES); lane++)
        if (pipeline->queues[lane].inflater == worker && try_read_lane(worker, lane))
            return true;
    return false;
}

static bool try_read(struct worker *worker)
{
    const struct pipeline *pipeline = worker->pipeline;
    size_t first = pipeline->want >= 0 ? (size_t)pipeline->want : pipeline->last_taken + 1;
    for (size_t i = 0; i < pipeline->lane_count; i++) {
        size_t lane = (first + i) % pipeline->lane_count;
        if (try_decode_lane(worker, lane) || try_read_lane(worker, lane))
            return true;
    }
    return false;
}

static bool try_prepare_page(struct pipeline *pipeline)
{
    if (!pages_take_request())
        return false;
    monitor_unlock(pipeline->monitor);
    pages_prepare();
    monitor_lock(pipeline->monitor);
    return true;
}

/* Files that are merged have a lane each, and are read side by side already. The lock is let go
 * meanwhile, so this is also true if there may be other work by now. */
static bool try_work_ahead(struct pipeline *pipeline)
{
    uint64_t wakings = pipeline->monitor->wakings;
    bool has_worked = false;
    if (pipeline->most_threads == 1 || pipeline->lane_count > MOST_SIDES)
        return false;
    monitor_unlock(pipeline->monitor);
    int64_t began = timing_begin_parallel();
    for (size_t lane = 0; lane < pipeline->lane_count && !has_worked; lane++)
        has_worked = pipeline->lanes[lane].source->work_ahead(pipeline->lanes[lane].source);
    timing_end_parallel(began);
    monitor_lock(pipeline->monitor);
    return has_worked || wakings != pipeline->monitor->wakings;
}

/* What is in this core's cache comes first. */
static bool try_work_with_shards(struct worker *worker)
{
    struct pipeline *pipeline = worker->pipeline;
    struct shards *shards = pipeline->stage->shards;
    if (try_take(worker, true) || try_play(pipeline) || shards_try_near(shards))
        return true;
    bool is_alone = pipeline->monitor->sleeping + pipeline->resting + 1 == pipeline->threads;
    return try_read(worker) || try_take(worker, false) || shards_try_far(shards, is_alone);
}

static bool try_work(struct worker *worker)
{
    struct pipeline *pipeline = worker->pipeline;
    if (try_inflate(worker))
        return true;
    if (pipeline->stage->shards->count)
        return try_work_with_shards(worker);
    if (!pipeline->keeper || pipeline->keeper == worker)
        return try_take(worker, false) || try_read(worker);
    return try_prepare_page(pipeline) || try_read(worker) || try_take(worker, false);
}

static bool try_rest(struct pipeline *pipeline)
{
    size_t working = pipeline->threads - pipeline->resting, cores = pipeline->stage->shared_cores;
    if (working == 1 || !cores || working + neighbours_busy_cores(&pipeline->neighbours) <= cores)
        return false;
    int64_t until = machine_steady_clock() + NEIGHBOURS_INTERVAL;
    monitor_wake_one(pipeline->monitor); /* This thread may have been woken for some work. */
    pipeline->resting++;
    pthread_cond_clockwait(&pipeline->ended, &pipeline->monitor->lock, CLOCK_MONOTONIC,
                           &(struct timespec){until / SECOND, until % SECOND});
    pipeline->resting--;
    return true;
}

static void *work(void *argument)
{
    struct worker *worker = argument;
    struct pipeline *pipeline = worker->pipeline;
    monitor_lock(pipeline->monitor);
    while (pipeline->want != WANT_NOTHING) {
        if (try_rest(pipeline) || try_work(worker) || try_task(pipeline) || try_wait(pipeline) ||
            try_work_ahead(pipeline))
            continue;
        monitor_sleep(pipeline->monitor);
    }
    pthread_cond_broadcast(&pipeline->ended);
    monitor_unlock(pipeline->monitor);
    return NULL;
}

static void retire(struct worker *worker)
{
    while (worker->spares) {
        struct slot *slot = take_spare(worker);
        batch_release(&slot->batch);
        memory_free(slot);
    }
    for (size_t lane = 0; lane < worker->pipeline->lane_count; lane++) {
        struct decoder *decoder = worker->decoders[lane];
        for (size_t i = 0; decoder && i < decoder->plan->scanned.count; i++)
            worker->pipeline->lanes[lane].seen[i] |= decoder->seen[i];
        if (decoder)
            decoder_close(decoder);
    }
}

/* One for the batch that the stage has, and a few for each core to read ahead into. Any more would
 * only push each other out of the cache, but each thread gets one, since it may wait for a disk. */
static size_t slots_for_lane(size_t threads, size_t lane_count)
{
    size_t wanted = MAX(MIN(threads, machine_cores()) * 4, threads);
    size_t ahead = threads > 1 ? MAX(wanted / lane_count, 1) : 0;
    return MIN(1 + ahead, MOST_SLOTS);
}

bool pipeline_run(const struct lane *lanes, size_t lane_count, size_t threads, struct stage *stage,
                  struct error *error)
{
    struct arena arena = {0};
    struct pipeline pipeline = {
        .lender.wake = wake_for_task,
        .lanes = lanes,
        .lane_count = lane_count,
        .most_threads = threads,
        .stage = stage,
        .error = error,
        .slot_count = slots_for_lane(threads, lane_count),
        .waits = arena_alloc(&arena, (lane_count + 1) * sizeof *pipeline.waits),
        .monitor = stage->monitor,
        .queues = arena_zeroed(&arena, lane_count * sizeof *pipeline.queues),
        .workers = arena_zeroed(&arena, threads * sizeof *pipeline.workers),
        .threads = 1,
        .want = stage->want,
        .ended = PTHREAD_COND_INITIALIZER,
    };
    for (size_t i = 0; i < lane_count; i++)
        pipeline.queues[i].slots = arena_zeroed(&arena, pipeline.slot_count * sizeof(void *));
    for (size_t i = 0; i < threads; i++)
        pipeline.workers[i] = (struct worker){
            .pipeline = &pipeline, .decoders = arena_zeroed(&arena, lane_count * sizeof(void *))};
    pipeline.keeper = &pipeline.workers[0];
    struct task_lender *outer_lender = tasks_use_lender(&pipeline.lender);
    work(&pipeline.workers[0]);
    for (size_t i = 1; i < pipeline.threads; i++)
        pthread_join(pipeline.workers[i].thread, NULL);
    tasks_use_lender(outer_lender);
    for (size_t lane = 0; lane < lane_count; lane++)
        release_all(&pipeline, &pipeline.queues[lane]);
    for (size_t i = 0; i < pipeline.threads; i++)
        retire(&pipeline.workers[i]);
    arena_release(&arena);
    return !pipeline.failed;
}
