/* The sequencer's clock under efollow. It is the batch's time, and so stands still within a run: a
 * batch that runs again writes the same rows, however long its input takes to come. */
#include "run/sequencer.h"

#include "io/process/followed.h"
#include "value/time/now.h"

void followed_time_start(struct sequencer *sequencer)
{
    struct context *context = sequencer->context;
    const struct event_time *event_time = sequencer_event_time(sequencer);
    if (!followed()->job)
        return;
    sequencer->has_batch_clock = true;
    sequencer->clock = time_now() - time_now() % MILLISECOND;
    sequencer->refuses_future = context->reads_batch && sequencer->logic->type->take_one;
    if (event_time->config.until && event_time->until > time_now())
        context_warn(context, "--until is after the batch's time, so it may close what later "
                              "batches still belong to; work it out from $ETIDE_BATCH_TIME");
}

/* One such record would move W for good, and make all that follow it late. */
size_t followed_time_find_future(const struct sequencer *sequencer, size_t input,
                                 struct entries entries, size_t start)
{
    bool is_lookup = input > 0 && sequencer->watermark.basis != FOLLOW_INPUTS;
    int column = sequencer->context->description.inputs[input].time_column;
    if (is_lookup || column < 0)
        return entries.count;
    int64_t latest = time_add(time_now(), DAY);
    for (size_t i = start; i < entries.count; i++) {
        const struct entry *entry = entries_at(entries, i);
        /* The first input's time is in its cell, unless that is null. */
        if (input == 0 && LIKELY(entry->cells[column].time <= latest))
            continue;
        if (sequencer_time_of(sequencer, input, entry) > latest)
            return i;
    }
    return entries.count;
}

bool followed_time_refuse(const struct sequencer *sequencer, size_t input,
                          const struct entry *entry, struct error *error)
{
    const struct time_style *style = &(struct time_style){0};
    struct time_text texts[2] = {0};
    struct value time = time_write(style, sequencer_time_of(sequencer, input, entry), &texts[0]);
    struct value now = time_write(style, time_now(), &texts[1]);
    error_write(error, ERROR_DATA,
                "the event time %.*s is over a day after the batch's, %.*s; check the sender's "
                "clock, and --time-format",
                SLICE_ARGS(value_spelling(&time)), SLICE_ARGS(value_spelling(&now)));
    return context_reject(sequencer->context, &entry->record, error);
}

/* A record that --where drops counts if it brings a watermark. */
static bool has_heard(const struct sequencer *sequencer, size_t input)
{
    const struct input_facts *facts = &sequencer->context->inputs[input];
    return facts->kept || (facts->filtered && sequencer->watermark.basis == FOLLOW_FIELD);
}

/* As turns_idle: the input that is behind stops holding the other back, and if both are silent, W
 * follows the clock. */
static bool pass_silence_of_two(struct sequencer *sequencer, const int64_t *silences,
                                struct error *error)
{
    size_t behind = (size_t)sequencer->watermark.input_behind;
    if (silences[behind] < sequencer_event_time(sequencer)->use.idle.nanoseconds)
        return true;
    return turns_give_up(sequencer, error) &&
           sequencer_follow_clock(sequencer, MIN(silences[0], silences[1]), error);
}

/* A silence is known only once a batch has found nothing more in any source. */
static bool pass_silence(struct sequencer *sequencer, struct error *error)
{
    struct followed_memory *memory = &sequencer->followed;
    int64_t silences[MOST_SIDES] = {0};
    for (size_t i = 0; i < sequencer->context->description.input_count; i++) {
        if (has_heard(sequencer, i)) {
            memory->heard_at[i] = time_now();
            memory->followed_idle = 0;
        }
        silences[i] = MAX(time_subtract(time_now(), memory->heard_at[i]), 0);
    }
    if (!sequencer_event_time(sequencer)->use.idle.given || !followed()->is_caught_up ||
        sequencer_ends_stream(sequencer))
        return true;
    sequencer->followed_idle = memory->followed_idle;
    bool has_passed = true;
    if (sequencer->watermark.basis == FOLLOW_INPUTS)
        has_passed = pass_silence_of_two(sequencer, silences, error);
    else if (silences[0] >= sequencer_event_time(sequencer)->use.idle.nanoseconds)
        has_passed = sequencer_pass_silence(sequencer, silences[0], error);
    memory->followed_idle = MAX(memory->followed_idle, sequencer->followed_idle);
    return has_passed;
}

static bool check_not_flushed(struct sequencer *sequencer, struct error *error)
{
    const struct description *description = &sequencer->context->description;
    struct followed_memory *memory = &sequencer->followed;
    if (memory->flushed_by && sequencer->records && description->batches.ends_with_flush)
        return error_data(
            error,
            "%s: batch %lld has flushed the totals, so these records would be counted "
            "from zero; give the tool a new --state if that is meant. For totals "
            "that go on, use ededup-upsert --merge aggregate",
            description->state.config.folder, (long long)memory->flushed_by);
    if (description->state.config.flush && !memory->flushed_by)
        memory->flushed_by = (int64_t)followed()->batch;
    return true;
}

bool followed_time_end(struct sequencer *sequencer, struct error *error)
{
    if (!sequencer->has_batch_clock)
        return true;
    return check_not_flushed(sequencer, error) && pass_silence(sequencer, error);
}

bool followed_time_has_backlog(void)
{
    return followed()->job && !followed()->is_caught_up;
}

void followed_time_count(struct sequencer *sequencer)
{
    if (!sequencer->has_batch_clock)
        return;
    struct late_records *late = &sequencer->context->late;
    struct followed_memory *memory = &sequencer->followed;
    late->earlier_count = (uint64_t)memory->late;
    late->earlier_records = (uint64_t)memory->records;
    memory->late += late->count ? (int64_t)*late->count : 0;
    memory->records += (int64_t)(sequencer->records - sequencer->earlier_records);
}
