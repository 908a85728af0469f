#include "run/feed.h"

#include "base/containers/heap.h"
#include "io/process/followed.h"
#include "io/process/interrupt.h"
#include "run/pipeline.h"
#include "run/stray_files.h"
#include "trace/recorder.h"

/* Input from a pipe counts as live once the run has lasted this long. Before that, a pause is
 * just a producer starting up, and its failure should leave the side files as they were. */
#define LIVE_AFTER (500 * MILLISECOND)

/* How far one lane's current batch has been handed on. */
struct cursor {
    size_t input;
    struct batch *batch;
    const struct source_file *file;
    size_t entry, fault, watermark;
};

struct feed {
    struct stage stage;
    struct job *job;
    struct context *context;
    struct stream_operator *consumer;
    struct sequencer *sequencer;
    struct sink *main; /* If it can write behind. */
    struct cursor *cursors;
    size_t lane_count, lanes_ended;
    bool merging;
    size_t lanes_started; /* While merging: those that have offered an entry, or ended. */
    struct heap heads;    /* While merging: the cursors that have an entry, by its time. */
    struct stray_files stray_files;

    int64_t started, last_arrival;
};

static void begin_batch(struct feed *feed, struct cursor *cursor, struct batch *batch)
{
    struct input_facts *input = &feed->context->inputs[cursor->input];
    struct stats *stats = &feed->context->stats;
    batch->origin = (struct origin){batch->file->name, batch->file->next_line};
    job_note_batch(feed->job, cursor->input, batch, batch->file != cursor->file);
    *cursor = (struct cursor){.input = cursor->input, .batch = batch, .file = batch->file};
    batch->file->next_line += batch->lines;
    stray_files_see(&feed->stray_files, cursor->input, batch);
    review_batch(&feed->job->review, cursor->input, batch);
    key_spellings_see_entries(feed->context, batch_entries(batch), input->plan->request.key_count,
                              batch->may_have_pointed_key);
    input->records += batch->count + batch->fault_count + batch->filtered;
    trace_see_batch(feed->context->recorder, cursor->input, batch);
    input->filtered += batch->filtered;
    input->kept += batch->count;
    if (!input->settings->is_carried) {
        stats->records += batch->count + batch->fault_count + batch->filtered + batch->totals;
        if (batch->totals)
            *feed->job->totals_rows += batch->totals;
        stats->filtered += batch->filtered;
        stats->records += batch->empty_arrays;
        stats->empty_arrays += batch->empty_arrays;
    }
    if (!batch->part)
        stats->bytes += batch->has_more ? batch->rest_offset : batch->block.size;
    else if (!batch->has_more)
        stats->bytes += batch->part->stored_bytes;
    if (batch->count || batch->watermark_count)
        feed->last_arrival = machine_steady_clock();
    feed->context->reporter->progress(feed->context->reporter, stats->records, stats->bytes);
}

/* What is allocated between these two is the operator's. */
static void begin_call(struct feed *feed)
{
    memory_charge_to(&feed->context->budget.meter);
}

static bool end_call(struct feed *feed, bool succeeded, struct error *error)
{
    /* Whatever else went wrong may have come of the workspace's failure. */
    succeeded = workspace_check(&feed->context->workspace, error) && succeeded &&
                budget_check(&feed->context->budget, error);
    memory_charge_to(NULL);
    return succeeded;
}

static bool hand_over(struct feed *feed, struct cursor *cursor, size_t count, struct error *error)
{
    struct entries entries = entries_range(batch_entries(cursor->batch), cursor->entry, count);
    cursor->entry += count;
    begin_call(feed);
    return end_call(feed, sequencer_take(feed->sequencer, cursor->input, entries, error), error);
}

/* For the records of one input, taken in their order. Only those can go to side shards. */
static bool hand_over_up_to(struct feed *feed, struct cursor *cursor, size_t count,
                            struct error *error)
{
    begin_call(feed);
    bool is_prepared = shards_prepare(feed->stage.shards, cursor->input, &count, error);
    return end_call(feed, is_prepared, error) && hand_over(feed, cursor, count, error);
}

static bool catch_up(struct feed *feed, struct error *error)
{
    begin_call(feed);
    bool has_caught_up = shards_catch_up(feed->stage.shards, error);
    memory_charge_to(NULL);
    return has_caught_up;
}

static bool go_on_with_shards(struct feed *feed, struct error *error)
{
    begin_call(feed);
    return end_call(feed, shards_go_on(feed->stage.shards, error), error);
}

/* The watermark of a dropped record that stands before the cursor's next entry, or NULL. */
static const struct dropped_watermark *next_watermark(const struct cursor *cursor)
{
    const struct batch *batch = cursor->batch;
    if (cursor->watermark == batch->watermark_count)
        return NULL;
    const struct dropped_watermark *next = &batch->watermarks[cursor->watermark];
    return next->before == cursor->entry ? next : NULL;
}

static bool hand_over_watermark(struct feed *feed, struct cursor *cursor, struct error *error)
{
    int64_t time = cursor->batch->watermarks[cursor->watermark++].time;
    begin_call(feed);
    return end_call(feed, sequencer_take_watermark(feed->sequencer, time, error), error);
}

/* The index of the entry that the cursor's next bad record stands before, or else of the end. */
static size_t next_fault_place(const struct cursor *cursor)
{
    const struct batch *batch = cursor->batch;
    return cursor->fault < batch->fault_count ? batch->faults[cursor->fault].before : batch->count;
}

static bool reject_fault(struct feed *feed, struct cursor *cursor, struct error *error)
{
    const struct fault *fault = &cursor->batch->faults[cursor->fault++];
    error_write(error, ERROR_DATA, "%s", fault->reason);
    if (feed->context->inputs[cursor->input].settings->is_carried)
        return record_locate(&fault->record, error);
    return context_reject(feed->context, &fault->record, error);
}

/* Deals with what stands before the cursor's next entry: bad records, or the batch's failure. */
static bool settle(struct feed *feed, struct cursor *cursor, struct error *error)
{
    const struct batch *batch = cursor->batch;
    while (cursor->fault < batch->fault_count && next_fault_place(cursor) == cursor->entry)
        if (!reject_fault(feed, cursor, error))
            return false;
    if (cursor->entry < batch->count || batch->has_more || !batch->failure.kind ||
        next_watermark(cursor))
        return true;
    *error = batch->failure;
    if (batch->failure_has_line)
        error_write_prefix(error, "%s:%llu: ", batch->file->name,
                           (unsigned long long)batch->file->next_line);
    return false;
}

static bool hand_over_batch(struct feed *feed, struct cursor *cursor, struct error *error)
{
    const struct batch *batch = cursor->batch;
    while (!early_end_ask_operator(&feed->job->early_end)) {
        if (!settle(feed, cursor, error))
            return false;
        if (next_watermark(cursor)) {
            if (!hand_over_watermark(feed, cursor, error))
                return false;
            continue;
        }
        if (cursor->entry == batch->count)
            return true;
        size_t until = next_fault_place(cursor);
        if (cursor->watermark < batch->watermark_count)
            until = MIN(until, batch->watermarks[cursor->watermark].before);
        if (!hand_over_up_to(feed, cursor, until - cursor->entry, error))
            return false;
    }
    return true;
}

/* A dropped record's watermark waits its turn too, or it would make the other files' records late.
 */
static int64_t time_of_head(const struct feed *feed, const struct cursor *cursor)
{
    const struct dropped_watermark *watermark = next_watermark(cursor);
    if (watermark)
        return watermark->time;
    const struct entry *head = entries_at(batch_entries(cursor->batch), cursor->entry);
    return head->cells[feed->context->description.inputs[cursor->input].merge_column].time;
}

/* Hands on the earliest head until some lane needs another batch. Ties go to the earlier file. */
static bool merge(struct feed *feed, struct cursor *cursor, struct error *error)
{
    for (;;) {
        size_t lane = (size_t)(cursor - feed->cursors);
        if (cursor->batch) {
            if (!settle(feed, cursor, error))
                return false;
            feed->stage.want = (int)lane;
            if (cursor->entry == cursor->batch->count && !next_watermark(cursor))
                return true;
            heap_push(&feed->heads, (struct heap_item){time_of_head(feed, cursor), lane, cursor});
        }
        feed->lanes_started = MAX(feed->lanes_started, lane + 1);
        if (feed->lanes_started < feed->lane_count) {
            feed->stage.want = (int)feed->lanes_started;
            return true;
        }
        if (!feed->heads.count) {
            feed->stage.want = WANT_NOTHING;
            return true;
        }
        cursor = heap_pop(&feed->heads).pointer;
        bool handed = next_watermark(cursor) ? hand_over_watermark(feed, cursor, error)
                                             : hand_over(feed, cursor, 1, error);
        if (!handed)
            return false;
    }
}

static struct cursor *cursor_in_turn(const struct feed *feed)
{
    int wanted = feed->consumer->wanted_input;
    if (wanted == OPERATOR_ANY_INPUT)
        return &feed->cursors[feed->cursors[0].batch ? 0 : 1];
    return &feed->cursors[feed->context->inputs[wanted].ended ? !wanted : wanted];
}

/* Hands on one entry after another, until the wanted input has a bad record or no more. */
static bool hand_over_in_turns(struct feed *feed, struct error *error)
{
    struct stream_operator *consumer = feed->consumer;
    bool taken = true;
    begin_call(feed);
    while (taken) {
        struct cursor *cursor = cursor_in_turn(feed);
        if (!cursor->batch || cursor->entry == next_fault_place(cursor))
            break;
        struct entries entries = batch_entries(cursor->batch);
        entries_prefetch(entries, cursor->entry);
        if (consumer->type->look_ahead)
            consumer->type->look_ahead(consumer, cursor->input, &entries, cursor->entry);
        taken = sequencer_take_turn(feed->sequencer, cursor->input,
                                    entries_at(entries, cursor->entry++), error) &&
                workspace_check(&feed->context->workspace, error) &&
                budget_check(&feed->context->budget, error);
    }
    return end_call(feed, taken, error);
}

/* Hands on entries of whichever of two inputs is wanted, until that needs another batch. */
static bool take_turns(struct feed *feed, struct error *error)
{
    for (;;) {
        struct cursor *cursor = cursor_in_turn(feed);
        if (!cursor->batch)
            return true;
        if (!settle(feed, cursor, error))
            return false;
        if (cursor->entry == cursor->batch->count)
            cursor->batch = NULL;
        else if (!hand_over_in_turns(feed, error))
            return false;
    }
}

/* Unless they are merged, there is one lane for each input. */
static void follow_operator(struct feed *feed)
{
    int wanted = feed->consumer->wanted_input;
    if (feed->merging)
        return;
    if (feed->lanes_ended == feed->lane_count)
        feed->stage.want = WANT_NOTHING;
    else if (wanted < 0 || feed->context->inputs[wanted].ended)
        feed->stage.want = WANT_ANY;
    else
        feed->stage.want = wanted;
}

static bool end_lane(struct feed *feed, struct cursor *cursor, struct error *error)
{
    cursor->batch = NULL;
    feed->lanes_ended++;
    if (feed->merging)
        return true;
    feed->context->inputs[cursor->input].ended = true;
    begin_call(feed);
    bool ended = sequencer_end_input(feed->sequencer, cursor->input, error) &&
                 job_save_start(feed->job, error);
    return end_call(feed, ended, error);
}

static bool hand_over_what_is_due(struct feed *feed, struct cursor *cursor, struct error *error)
{
    if (feed->merging)
        return merge(feed, cursor, error);
    if (feed->consumer->takes_turns)
        return take_turns(feed, error);
    return !cursor->batch || hand_over_batch(feed, cursor, error);
}

static void write_behind(struct stage *stage)
{
    struct sink *main = ((struct feed *)stage)->main;
    main->behind->write(main);
}

/* No more records are wanted, but a pipe's writer may still be ending, or turn out to have failed.
 * `batch` may be NULL. */
static bool wind_down(struct feed *feed, const struct batch *batch, struct error *error)
{
    if (batch && batch->failure.kind && feed->job->reads_stream) {
        *error = batch->failure;
        return false;
    }
    if (!catch_up(feed, error))
        return false;
    bool is_over =
        feed->lanes_ended == feed->lane_count || early_end_is_over(&feed->job->early_end);
    feed->stage.want = is_over ? WANT_NOTHING : WANT_ANY;
    return commit_flush(feed->context->commit, error) && interrupt_check(error);
}

/* What follows once the operator has had some records. `batch` may be NULL. */
static bool pass_on_rows(struct feed *feed, const struct batch *batch, struct error *error)
{
    struct stage *stage = &feed->stage;
    if (!go_on_with_shards(feed, error))
        return false;
    /* The next share of the batch takes the place of this one. */
    if (batch && batch->has_more && !catch_up(feed, error))
        return false;
    if (feed->job->is_live && !commit_show_dead_letters(feed->context->commit, error))
        return false;
    if (stage->want != WANT_NOTHING && early_end_ask_reader(&feed->job->early_end))
        return wind_down(feed, batch, error);
    if (feed->main && feed->main->behind->set_aside(feed->main))
        stage->afterwards = write_behind;
    return interrupt_check(error);
}

static bool take_batch(struct feed *feed, struct cursor *cursor, struct batch *batch,
                       struct error *error)
{
    if (feed->job->early_end.cause) {
        feed->lanes_ended += !batch;
        return wind_down(feed, batch, error);
    }
    if (batch)
        begin_batch(feed, cursor, batch);
    else if (!end_lane(feed, cursor, error))
        return false;
    if (!hand_over_what_is_due(feed, cursor, error))
        return false;
    follow_operator(feed);
    return pass_on_rows(feed, batch, error);
}

/* The records before a failure have their effects first, and may turn out to have failed sooner. */
static bool fail_in_turn(struct feed *feed, struct error *error)
{
    catch_up(feed, error);
    return false;
}

static bool take(struct stage *stage, size_t lane, struct batch *batch, struct error *error)
{
    struct feed *feed = (struct feed *)stage;
    return take_batch(feed, &feed->cursors[lane], batch, error) || fail_in_turn(feed, error);
}

static bool play(struct stage *stage, struct error *error)
{
    struct feed *feed = (struct feed *)stage;
    return pass_on_rows(feed, NULL, error) || fail_in_turn(feed, error);
}

/* What a command writes is committed only if it succeeds, however long it takes. Once that of
 * --right-exec has, the left side may well be live. */
static bool depends_on_command(const struct context *context)
{
    const struct input_facts *right = &context->inputs[1];
    bool awaits_right = right->settings && right->settings->command && !right->ended;
    return context->settings->input.command || awaits_right;
}

/* A pause that lasts past the run's start shows that the input is a stream, and not a file. */
static void note_pause(struct feed *feed)
{
    struct context *context = feed->context;
    if (machine_steady_clock() - feed->started < LIVE_AFTER || followed()->job)
        return;
    feed->job->is_live = !depends_on_command(context) && context->stats.records;
}

/* Returns once there is input, `timeout` has passed, or the run is to end early. */
static void poll_input(struct feed *feed, struct pollfd *waits, size_t count, int64_t timeout)
{
    struct early_end *early_end = &feed->job->early_end;
    waits[count] = (struct pollfd){interrupt_descriptor(), POLLIN, 0};
    for (;;) {
        int64_t step = MIN(timeout, early_end_patience(early_end));
        int ready = poll(waits, count + 1, step == TIME_MAX ? -1 : (int)(step / MILLISECOND + 1));
        if (early_end_ask_reader(early_end) || ready || step == timeout)
            return;
        if (timeout != TIME_MAX)
            timeout -= step;
    }
}

static bool wait_for_input(struct stage *stage, struct pollfd *waits, size_t count, int64_t timeout,
                           struct error *error)
{
    struct feed *feed = (struct feed *)stage;
    struct stream_operator *consumer = feed->consumer;
    struct commit *commit = feed->context->commit;
    int64_t now = machine_steady_clock();
    int wanted = stage->want;
    if (feed->job->early_end.cause) {
        poll_input(feed, waits, count, timeout);
        return wind_down(feed, NULL, error);
    }
    begin_call(feed);
    if (!end_call(feed, sequencer_idle(feed->sequencer, now - feed->last_arrival, error), error))
        return false;
    /* --idle may have given up on one input, and so let the other's records through. */
    if (consumer->takes_turns && !take_turns(feed, error))
        return false;
    note_pause(feed);
    /* Dead letters go first, since the reader of stdout may keep this waiting. */
    if (feed->job->is_live && !commit_show_dead_letters(commit, error))
        return false;
    if (!commit_flush(commit, error))
        return false;
    if (!depends_on_command(feed->context) && !followed()->job && commit_hides_dead_letters(commit))
        timeout = MIN(timeout, MAX(feed->started + LIVE_AFTER - now, 0));
    if (now - feed->started >= LIVE_AFTER)
        review_pause(&feed->job->review);
    if (consumer->idle_interval)
        timeout = MIN(timeout, consumer->idle_interval);
    follow_operator(feed);
    if (stage->want == wanted)
        poll_input(feed, waits, count, timeout);
    note_pause(feed);
    return interrupt_check(error);
}

/* Each input has one lane, unless its files are merged: then each file has. The caller frees them.
 */
static struct lane *open_lanes(struct feed *feed)
{
    const struct context *context = feed->context;
    size_t most_lanes = 0;
    for (size_t i = 0; i < context->description.input_count; i++)
        most_lanes += context->inputs[i].plan->files->count + 1;
    struct lane *lanes = memory_alloc(most_lanes * sizeof *lanes);
    feed->cursors = memory_zeroed(most_lanes, sizeof *feed->cursors);
    for (size_t i = 0; i < context->description.input_count; i++) {
        const struct input_facts *input = &context->inputs[i];
        size_t files = input->plan->files->count, count = feed->merging ? MAX(files, 1) : 1;
        for (size_t file = 0; file < count; file++) {
            feed->cursors[feed->lane_count].input = i;
            lanes[feed->lane_count++] =
                (struct lane){.source = source_of_files(input->plan, file, count > 1 ? 1 : files),
                              .plan = input->plan,
                              .seen = feed->job->seen[i]};
        }
    }
    return lanes;
}

bool feed_run(struct job *job, struct error *error)
{
    struct context *context = &job->context;
    struct feed feed = {.stage = {.take = take,
                                  .play = play,
                                  .wait = wait_for_input,
                                  .shards = &job->sequencer.shards,
                                  .monitor = &job->monitor},
                        .job = job,
                        .context = context,
                        .consumer = job->consumer,
                        .sequencer = &job->sequencer,
                        .merging = context->description.inputs[0].merge_column >= 0};
    struct memory_meter *meter = memory_charge_to(NULL);
    if (context->main && context->main->behind) {
        feed.main = context->main;
        feed.main->behind->start(feed.main);
    }
    feed.started = feed.last_arrival = machine_steady_clock();
    stray_files_init(&feed.stray_files, context);
    early_end_init(&job->early_end, context, job->consumer, job->reads_stream);
    struct lane *lanes = open_lanes(&feed);
    follow_operator(&feed);
    size_t threads = 1;
    for (size_t i = 0; i < context->description.input_count; i++)
        threads = MAX(threads, context->inputs[i].plan->threads);
    feed.stage.shards->threads = context->settings->jobs ? threads : machine_cores();
    feed.stage.shared_cores = context->settings->jobs ? 0 : machine_cores();
    bool fed = pipeline_run(lanes, feed.lane_count, threads, &feed.stage, error);
    if (!fed)
        trace_conceal(context->recorder, error);
    for (size_t i = 0; i < feed.lane_count; i++)
        lanes[i].source->close(lanes[i].source);
    stray_files_release(&feed.stray_files);
    heap_release(&feed.heads);
    memory_free(feed.cursors);
    memory_free(lanes);
    memory_charge_to(meter);
    return fed;
}
