/* Scheduling the side shards, and playing their transcripts. */
#include "run/shards.h"

#include <sched.h>

#include "base/side_by_side.h"
#include "base/timing.h"

enum {
    /* A shard rests while it has this much that waits to be played. The stage never waits for such
     * a shard, since its earliest transcript is the one that is needed next. */
    MOST_UNPLAYED = 4 * TRANSCRIPT_SIZE
};

/* Running shards. All of this has the monitor. */

static bool can_run(const struct shard_queue *queue)
{
    return queue->first && !queue->is_busy && !queue->has_failed &&
           queue->unplayed_size < MOST_UNPLAYED;
}

static void wake_for_work(struct shards *shards)
{
    for (size_t i = 0; i < shards->count; i++) {
        if (can_run(&shards->queues[i])) {
            monitor_wake_one(shards->monitor);
            return;
        }
    }
}

static struct transcript *take_transcript(const struct shards *shards, struct shard_queue *queue)
{
    struct transcript *transcript = queue->spares;
    if (transcript) {
        queue->spares = transcript->next;
    } else {
        struct memory_meter *meter = memory_charge_to(&queue->shard->context.budget.meter);
        transcript = memory_zeroed(1, sizeof *transcript);
        memory_charge_to(meter);
    }
    transcript_begin(transcript, shards->whole->context->main, queue->formatter);
    return transcript;
}

static void run(struct shards *shards, struct shard_queue *queue)
{
    struct round_part *part = queue->first;
    struct transcript *transcript = take_transcript(shards, queue);
    queue->is_busy = true;
    queue->core = sched_getcpu();
    wake_for_work(shards);
    monitor_unlock(shards->monitor);

    int64_t began = timing_begin_parallel();
    bool has_run = side_shard_run(queue->shard, part, transcript);
    timing_end_parallel(began);

    monitor_lock(shards->monitor);
    queue->is_busy = false;
    queue->has_failed |= !has_run;
    queue->memory = queue->shard->context.budget.meter.now;
    transcript->counted_size = transcript_size(transcript);
    queue->unplayed_size += transcript->counted_size;
    *(part->first ? &part->last->next : &part->first) = transcript;
    part->last = transcript;
    if (transcript->is_last)
        queue->first = part->next;
    pthread_cond_signal(&shards->progress);
}

bool shards_try_near(struct shards *shards)
{
    int core = sched_getcpu();
    for (size_t i = 0; shards->oldest && i < shards->count; i++) {
        if (shards->queues[i].core == core && can_run(&shards->queues[i])) {
            run(shards, &shards->queues[i]);
            return true;
        }
    }
    return false;
}

static bool shares_its_core(const struct shards *shards, const struct shard_queue *queue)
{
    for (size_t i = 0; i < shards->count; i++)
        if (&shards->queues[i] != queue && shards->queues[i].core == queue->core)
            return true;
    return false;
}

bool shards_try_far(struct shards *shards, bool is_alone)
{
    for (size_t i = 0; shards->oldest && i < shards->count; i++) {
        struct shard_queue *queue = &shards->queues[i];
        if (can_run(queue) &&
            (is_alone || !queue->shard->is_keyed || shares_its_core(shards, queue))) {
            run(shards, queue);
            return true;
        }
    }
    return false;
}

static bool try_any(struct shards *shards)
{
    return shards_try_near(shards) || shards_try_far(shards, true);
}

/* Giving out rounds */

static bool has_work(const struct round_part *part, bool has_timers)
{
    const struct round *round = part->round;
    bool moves_on = round_watermark(round) > round->watermarks[0];
    return part->count || part->entries.count || round->ends_stream || (has_timers && moves_on);
}

/* Only the stage may look at the sink. */
static void offer_formatter(const struct shards *shards, struct shard_queue *queue)
{
    if (!queue->formatter)
        queue->formatter = sink_open_formatter(shards->whole->context->main);
}

static void open_round(struct shards *shards, const struct batch *batch, int64_t watermark)
{
    struct round *round = shards->spares ? shards->spares : round_open(shards->count);
    shards->spares = round->next;
    round_begin(round, batch, watermark);
    shards->open = round;
}

/* This needs the monitor. */
static void give_out(struct shards *shards)
{
    struct round *round = shards->open;
    struct context *context = shards->whole->context;
    bool is_given = false;
    for (size_t i = 0; i < shards->count; i++) {
        struct round_part *part = &round->parts[i];
        struct shard_queue *queue = &shards->queues[i];
        part->is_awaited = has_work(part, shards_have_timers(shards));
        if (!part->is_awaited)
            continue;
        *(queue->first ? &queue->last->next : &queue->first) = part;
        queue->last = part;
        offer_formatter(shards, queue);
        is_given = true;
    }
    context->watermark = round_watermark(round);
    if (!is_given) {
        round_begin(round, round->batch, context->watermark);
        return;
    }
    *(shards->oldest ? &shards->newest->next : &shards->oldest) = round;
    shards->newest = round;
    open_round(shards, round->batch, context->watermark);
}

void shards_begin_batch(struct shards *shards, const struct batch *batch, int decoding_core)
{
    shards->batch = batch;
    if (!shards_are_split(shards))
        return;
    shards->open->batch = batch;
    shards->batch_shard = (shards->batch_shard + 1) % shards->count;
    for (size_t i = 0; i < shards->count; i++)
        if (shards->queues[i].core == decoding_core && !shares_its_core(shards, &shards->queues[i]))
            shards->batch_shard = i;
}

/* Playing */

bool shards_can_play(const struct shards *shards)
{
    const struct round *round = shards->oldest;
    for (size_t i = 0; round && i < shards->count; i++)
        if (round->parts[i].is_awaited && !round->parts[i].first)
            return false;
    return round != NULL;
}

/* Lets go of the transcripts that have been played, and of the round once all have. */
static void tidy_oldest(struct shards *shards)
{
    struct round *round = shards->oldest;
    bool is_awaited = false;
    for (size_t i = 0; i < shards->count; i++) {
        struct round_part *part = &round->parts[i];
        struct shard_queue *queue = &shards->queues[i];
        struct transcript *transcript = part->first;
        if (transcript && transcript_is_played(transcript)) {
            part->first = transcript->next;
            part->is_awaited = !transcript->is_last;
            queue->unplayed_size -= transcript->counted_size;
            transcript->next = queue->spares;
            queue->spares = transcript;
        }
        is_awaited |= part->is_awaited;
        offer_formatter(shards, queue);
    }
    if (is_awaited)
        return;
    shards->oldest = round->next;
    round->next = shards->spares;
    shards->spares = round;
}

/* None if one has run out and is not its part's last, since the next may have the earliest item. */
static size_t list_playable(const struct round *round, struct transcript **transcripts)
{
    size_t count = 0;
    for (size_t i = 0; i < round->part_count; i++) {
        struct transcript *transcript = round->parts[i].first;
        if (transcript && !transcript_is_played(transcript))
            transcripts[count++] = transcript;
        else if (transcript && !transcript->is_last)
            return 0;
    }
    return count;
}

/* Call this with the monitor, once shards_can_play. It lets go of that meanwhile. */
static void play_oldest(struct shards *shards)
{
    struct transcript *transcripts[MOST_SHARDS];
    size_t count = list_playable(shards->oldest, transcripts);
    if (count) {
        monitor_unlock(shards->monitor);
        struct error error;
        int64_t began = timing_begin_serial();
        shards->is_playing = true;
        if (!transcripts_play(transcripts, count, shards->whole->context, &error))
            shards->failure = error;
        shards->is_playing = false;
        timing_end_serial(began);
        monitor_lock(shards->monitor);
    }
    tidy_oldest(shards);
}

static bool has_failed(const struct shards *shards)
{
    return shards->failure.kind != ERROR_NONE;
}

static bool check(const struct shards *shards, struct error *error)
{
    if (has_failed(shards))
        *error = shards->failure;
    return !has_failed(shards);
}

bool shards_go_on(struct shards *shards, struct error *error)
{
    if (!shards_are_split(shards))
        return true;
    monitor_lock(shards->monitor);
    give_out(shards);
    if (shards_can_play(shards))
        wake_for_work(shards);
    while (!has_failed(shards) && shards_can_play(shards))
        play_oldest(shards);
    shards->memory = 0;
    for (size_t i = 0; i < shards->count; i++)
        shards->memory += shards->queues[i].memory;
    monitor_unlock(shards->monitor);
    return check(shards, error);
}

/* After a failure no shard may go on, since the caller may free the entries that it has added. */
static void stop_all(struct shards *shards)
{
    for (size_t i = 0; i < shards->count; i++)
        shards->queues[i].has_failed = true;
    for (size_t i = 0; i < shards->count; i++)
        while (shards->queues[i].is_busy)
            pthread_cond_wait(&shards->progress, &shards->monitor->lock);
}

/* A transcript's call, such as a warning, may ask for this while it is played. All the earlier
 * records have had their effects by then, so there is nothing to wait for. */
bool shards_catch_up(struct shards *shards, struct error *error)
{
    if (!shards_are_split(shards) || shards->is_playing)
        return true;
    monitor_lock(shards->monitor);
    give_out(shards);
    while (!has_failed(shards) && shards->oldest) {
        if (shards_can_play(shards)) {
            play_oldest(shards);
            wake_for_work(shards);
        } else if (!try_any(shards)) {
            pthread_cond_wait(&shards->progress, &shards->monitor->lock);
        }
    }
    if (has_failed(shards))
        stop_all(shards);
    monitor_unlock(shards->monitor);
    return check(shards, error);
}

bool shards_add_entries(struct shards *shards, struct entries entries, struct error *error)
{
    struct stream_operator *logic = shards->whole->logic;
    const struct sharding *sharding = logic->type->sharding;
    if (sharding->hands_over && !sharding->hands_over(logic, entries))
        return shards_catch_up(shards, error) &&
               logic->type->take(logic, shards->input, entries, error);
    shards->open->parts[shards->batch_shard].entries = entries;
    shards->open->records_before = shards->whole->context->merger.record_number;
    return shards_go_on(shards, error);
}

/* After the pipeline */

struct finisher {
    struct shards *shards;
    size_t thread;
};

static void *finish(void *item)
{
    const struct finisher *self = item;
    struct shards *shards = self->shards;
    if (self->thread == 0)
        shards_catch_up(shards, &(struct error){0});
    monitor_lock(shards->monitor);
    if (self->thread == 0) {
        shards->is_over = true;
        monitor_wake_all(shards->monitor);
    }
    while (!shards->is_over)
        if (!try_any(shards))
            monitor_sleep(shards->monitor);
    monitor_unlock(shards->monitor);
    return NULL;
}

void shards_catch_up_side_by_side(struct shards *shards)
{
    struct finisher finishers[MOST_SHARDS];
    for (size_t i = 0; i < shards->count; i++)
        finishers[i] = (struct finisher){shards, i};
    shards->is_over = false;
    run_side_by_side(finish, finishers, shards->count, sizeof *finishers);
}

/* Starting and ending */

void shards_start_queues(struct shards *shards, struct side_shard **opened, size_t count)
{
    monitor_lock(shards->monitor);
    shards->queues = memory_zeroed(count, sizeof *shards->queues);
    shards->count = count;
    for (size_t i = 0; i < count; i++) {
        shards->queues[i].shard = opened[i];
        shards->queues[i].core = sched_getcpu();
    }
    monitor_unlock(shards->monitor);
    open_round(shards, shards->batch, shards->whole->context->watermark);
    shards->batch_shard = 0;
}

static void close_transcripts(struct transcript *first)
{
    for (struct transcript *next; first; first = next) {
        next = first->next;
        transcript_release(first);
        memory_free(first);
    }
}

static void close_rounds(struct round *first)
{
    for (struct round *next; first; first = next) {
        next = first->next;
        for (size_t i = 0; i < first->part_count; i++)
            close_transcripts(first->parts[i].first);
        round_close(first);
    }
}

/* Rounds are left only after a failure, and the threads have ended by then. */
void shards_end_queues(struct shards *shards)
{
    monitor_lock(shards->monitor);
    close_rounds(shards->open);
    close_rounds(shards->spares);
    close_rounds(shards->oldest);
    shards->open = shards->spares = shards->oldest = NULL;
    for (size_t i = 0; i < shards->count; i++) {
        struct shard_queue *queue = &shards->queues[i];
        close_transcripts(queue->spares);
        if (queue->formatter)
            queue->formatter->close(queue->formatter);
    }
    memory_free(shards->queues);
    shards->queues = NULL;
    shards->count = 0;
    monitor_unlock(shards->monitor);
}
