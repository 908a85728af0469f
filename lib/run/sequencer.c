#include "run/sequencer.h"

#include "base/machine.h"

#define IDLE_TICK (100 * MILLISECOND)

static bool has_two_inputs(const struct sequencer *sequencer)
{
    return sequencer->watermark.basis == FOLLOW_INPUTS;
}

static const char *find_memory_advice(const void *adviser)
{
    const struct sequencer *sequencer = adviser;
    const struct stream_operator *logic = sequencer->logic;
    const char *of_sources =
        watermark_memory_advice(&sequencer->watermark, &sequencer->context->budget);
    if (of_sources || !logic->type->memory_advice)
        return of_sources;
    return logic->type->memory_advice(logic);
}

void sequencer_init(struct sequencer *sequencer, struct context *context,
                    struct stream_operator *logic)
{
    assert(logic->type->take_one || !context->description.event_time.is_wanted);
    *sequencer = (struct sequencer){.context = context, .logic = logic};
    watermark_init(&sequencer->watermark, sequencer_event_time(sequencer));
    jumps_init(&sequencer->jumps, context);
    if (has_two_inputs(sequencer))
        waiting_init(&sequencer->waiting, context);
    context->budget.find_advice = find_memory_advice;
    context->budget.adviser = sequencer;
}

void sequencer_start(struct sequencer *sequencer, struct monitor *monitor)
{
    struct context *context = sequencer->context;
    struct stream_operator *logic = sequencer->logic;
    const struct event_time *event_time = sequencer_event_time(sequencer);
    shard_init(&sequencer->shard, context, logic);
    shards_init(&sequencer->shards, &sequencer->shard, monitor);
    followed_time_start(sequencer);
    if (event_time->use.idle.given)
        logic->idle_interval = MIN(event_time->use.idle.nanoseconds, IDLE_TICK);
    if (has_two_inputs(sequencer))
        turns_start(sequencer);
    if (sequencer->jumps.limit && !sequencer_ends_stream(sequencer))
        sequencer->awaiting = stats_counter(&context->stats, "awaiting_witnesses", COUNTER_REASON);
}

void sequencer_release(struct sequencer *sequencer)
{
    watermark_release(&sequencer->watermark);
    jumps_release(&sequencer->jumps);
    waiting_release(&sequencer->waiting);
}

/* The first record */

static bool accept_no_watermark(struct context *context, struct error *error)
{
    const char *advice = "add --delay D, or pipe the records through ewatermark";
    const struct event_time *event_time = &context->description.event_time;
    const char *option = event_time->config.until ? "--until" : event_time->use.needed_by;
    const struct late_config *late = context->late.config;
    if (option)
        return error_usage(error, "%s needs a watermark; %s", option, advice);
    if (late && (late->path || late->most))
        context_warn(context, "there is no watermark, so nothing can be late; %s", advice);
    return true;
}

static bool check_watermark_field(const struct sequencer *sequencer, const struct entry *first,
                                  const struct cell *field, struct error *error)
{
    if (sequencer->jumps.limit)
        return error_usage(
            error, "--max-jump is too late here, since a jump has already moved " WATERMARK_FIELD
                   "; give it to ewatermark, or add --delay D");
    int64_t time = first->cells[sequencer->context->description.inputs[0].time_column].time;
    if (!number_is_json(&field->value) || time_subtract(time, field->time) < 20 * 365 * DAY)
        return true;
    value_error(&field->value,
                "is not in the unit of the event time; leave out ewatermark's --time-output",
                error);
    error_write_prefix(error, WATERMARK_FIELD ": ");
    return record_locate(&first->record, error);
}

/* The first record shows whether the input has a watermark of its own, and if that can be read. */
static bool begin(struct sequencer *sequencer, const struct entry *first, struct error *error)
{
    const struct event_time *event_time = sequencer_event_time(sequencer);
    struct context *context = sequencer->context;
    sequencer->has_begun = true;
    context->has_watermark = event_time->basis != FOLLOW_NOTHING;
    if (event_time->basis != FOLLOW_FIELD)
        return true;
    const struct cell *field = &first->cells[event_time->field_column];
    context->has_watermark = !value_is_null(&field->value);
    if (!context->has_watermark)
        return accept_no_watermark(context, error);
    return check_watermark_field(sequencer, first, field, error);
}

/* Each record */

static inline bool is_plain(const struct plain_records *plain, const struct entry *entry,
                            int64_t time)
{
    return time >= plain->from && time < plain->until &&
           (plain->column < 0 || value_is_null(&entry->cells[plain->column].value));
}

static void route_one(struct shards *shards, const struct arrival *arrival)
{
    struct round_filler filler = round_filler_begin(shards->open, 1, arrival->number - 1);
    round_add_record(&filler, shards_route(shards, arrival->entry), arrival->entry,
                     arrival->next_watermark);
    round_filler_end(&filler);
}

ALWAYS_INLINE bool sequence_one(struct sequencer *sequencer, struct arrival *arrival, bool is_split,
                                struct error *error)
{
    struct stream_operator *logic = sequencer->logic;
    arrival->number = sequencer->records + 1;
    arrival->watermark = sequencer->watermark.now;
    arrival->is_diverted = false;
    if (UNLIKELY(!is_plain(&logic->plain, arrival->entry, arrival->time)) && logic->type->admit) {
        enum admission admission = logic->type->admit(logic, arrival, error);
        if (admission == BAD_RECORD)
            return context_reject(sequencer->context, &arrival->entry->record, error);
        if (admission == FATAL_RECORD)
            return false;
    }

    sequencer->records++;
    watermark_advance(&sequencer->watermark, arrival);
    arrival->next_watermark = sequencer->watermark.now;
    if (!is_split)
        return shard_take(&sequencer->shard, arrival, error);
    route_one(&sequencer->shards, arrival);
    return true;
}

/* Routes the records from `first` on for as long as they need no admitting, and returns where it
 * has stopped. This is most of what stays serial, so it reads little and keeps all in registers. */
static size_t route_plain(struct sequencer *sequencer, struct entries entries, size_t first,
                          int time_column)
{
    static const struct plain_records all = {.from = TIME_MIN, .until = TIME_MAX, .column = -1};
    const struct plain_records plain =
        sequencer->logic->type->admit ? sequencer->logic->plain : all;
    const struct watermark *watermark = &sequencer->watermark;
    struct shards *shards = &sequencer->shards;
    if (!watermark_is_simple(watermark))
        return first;
    struct round_filler filler =
        round_filler_begin(shards->open, entries.count - first, sequencer->records);
    int64_t now = watermark->now;
    size_t next = first;
    for (; next < entries.count; next++) {
        const struct entry *entry = entries_at(entries, next);
        int64_t time = time_column < 0 ? 0 : entry_time(entry, time_column);
        if (!is_plain(&plain, entry, time))
            break;
        now = MAX(now, watermark_of_record(watermark, entry, time));
        round_add_record(&filler, shards_route(shards, entry), entry, now);
    }
    round_filler_end(&filler);
    watermark_raise(&sequencer->watermark, now);
    sequencer->records += next - first;
    return next;
}

static bool sequence_for_shards(struct sequencer *sequencer, size_t input, struct entries entries,
                                struct error *error)
{
    int time_column = sequencer->context->description.inputs[input].time_column;
    for (size_t i = 0; (i = route_plain(sequencer, entries, i, time_column)) < entries.count; i++) {
        struct arrival arrival = {.entry = entries_at(entries, i), .input = input};
        if (time_column >= 0)
            arrival.time = entry_time(arrival.entry, time_column);
        if (!sequence_one(sequencer, &arrival, true, error))
            return false;
    }
    return true;
}

/* The records have passed --max-jump. */
static bool sequence(struct sequencer *sequencer, size_t input, struct entries entries,
                     struct error *error)
{
    const struct input_description *description = &sequencer->context->description.inputs[input];
    const struct watermark_use *use = &sequencer_event_time(sequencer)->use;
    if (!sequencer->has_begun && !begin(sequencer, entries_at(entries, 0), error))
        return false;
    sequencer->followed_idle = 0;
    if (shards_are_split(&sequencer->shards))
        return sequence_for_shards(sequencer, input, entries, error);
    if (use->reads_clock && !sequencer->has_batch_clock) {
        int64_t now = machine_wall_clock();
        sequencer->clock = MAX(sequencer->clock, now - now % MILLISECOND);
    }

    const struct keyed_table *table = sequencer->shard.table;
    bool prefetches_rows = table && keyed_table_is_large(table);
    bool prefetches_text = description->request.writes_records;
    uint32_t spellings = description->request.read_spellings;
    int time_column = description->time_column;
    struct arrival arrival = {.input = input,
                              .time = use->clock_is_time ? sequencer->clock : 0,
                              .clock = sequencer->clock};
    for (size_t i = 0; i < entries.count; i++) {
        entries_prefetch_cells(entries, i);
        if (prefetches_text)
            entries_prefetch_text(entries, i);
        if (spellings)
            entry_prefetch_spellings(entries_at(entries, MIN(i + 8, entries.count - 1)), spellings);
        if (prefetches_rows)
            keyed_table_prefetch_rows(table, entries, i);
        arrival.entry = entries_at(entries, i);
        if (time_column >= 0)
            arrival.time = entry_time(arrival.entry, time_column);
        if (!sequence_one(sequencer, &arrival, false, error))
            return false;
    }
    shard_check_spill(&sequencer->shard);
    return true;
}

static int64_t time_of_turn(const struct sequencer *sequencer, size_t input,
                            const struct entry *entry)
{
    const struct description *description = &sequencer->context->description;
    const struct event_time *event_time = &description->event_time;
    if (input == 1 && event_time->read_second_time)
        return event_time->read_second_time(event_time->time_owner, entry);
    return entry_time(entry, description->inputs[input].time_column);
}

int64_t sequencer_time_of(const struct sequencer *sequencer, size_t input,
                          const struct entry *entry)
{
    return time_of_turn(sequencer, input, entry);
}

bool sequencer_pass(struct sequencer *sequencer, size_t input, const struct entry *entry,
                    struct error *error)
{
    struct arrival arrival = {
        .entry = entry, .input = input, .time = time_of_turn(sequencer, input, entry)};
    if (!sequence_one(sequencer, &arrival, false, error))
        return false;
    shard_check_spill(&sequencer->shard);
    return true;
}

/* Jumps */

static bool release_suspect(struct sequencer *sequencer, enum jump_verdict verdict,
                            struct error *error)
{
    struct entry *entry = jumps_take_first(&sequencer->jumps, verdict);
    struct entries alone = {.bytes = (const char *)entry,
                            .count = 1,
                            .cell_count = context_requested(sequencer->context, 0)->count};
    bool released = verdict == JUMP_REAL ? sequence(sequencer, 0, alone, error)
                                         : jumps_refuse(&sequencer->jumps, entry, error);
    released = shards_catch_up(&sequencer->shards, error) && released;
    memory_free(entry);
    return released;
}

static bool release_judged(struct sequencer *sequencer, bool is_final, struct error *error)
{
    for (;;) {
        enum jump_verdict verdict = jumps_judge(&sequencer->jumps, is_final);
        if (verdict == JUMP_UNDECIDED)
            return true;
        if (!release_suspect(sequencer, verdict, error))
            return false;
    }
}

static bool sequence_guarded(struct sequencer *sequencer, struct entries entries,
                             struct error *error)
{
    while (entries.count) {
        size_t count = jumps_pass(&sequencer->jumps, entries);
        if (count) {
            if (!sequence(sequencer, 0, entries_range(entries, 0, count), error))
                return false;
        } else {
            jumps_hold(&sequencer->jumps, entries_at(entries, 0));
            if (!release_judged(sequencer, false, error))
                return false;
            count = 1;
        }
        entries = entries_range(entries, count, entries.count - count);
    }
    return true;
}

static bool take_together(struct sequencer *sequencer, size_t input, struct entries entries,
                          struct error *error)
{
    struct stream_operator *logic = sequencer->logic;
    bool taken = shards_are_split(&sequencer->shards)
                     ? shards_add_entries(&sequencer->shards, entries, error)
                     : logic->type->take(logic, input, entries, error);
    sequencer->context->merger.record_number += entries.count;
    return taken;
}

static inline bool take_entries(struct sequencer *sequencer, size_t input, struct entries entries,
                                struct error *error)
{
    if (!sequencer->logic->type->take_one)
        return take_together(sequencer, input, entries, error);
    if (sequencer->jumps.limit)
        return sequence_guarded(sequencer, entries, error);
    if (!has_two_inputs(sequencer))
        return sequence(sequencer, input, entries, error);
    assert(entries.count == 1);
    return turns_take(sequencer, input, entries_at(entries, 0), error);
}

NEVER_INLINE bool take_all_but_future(struct sequencer *sequencer, size_t input,
                                      struct entries entries, struct error *error)
{
    for (size_t start = 0, end = 0; start < entries.count; start = ++end) {
        end = followed_time_find_future(sequencer, input, entries, start);
        if (end > start &&
            !take_entries(sequencer, input, entries_range(entries, start, end - start), error))
            return false;
        if (end < entries.count &&
            !followed_time_refuse(sequencer, input, entries_at(entries, end), error))
            return false;
    }
    return true;
}

bool sequencer_take(struct sequencer *sequencer, size_t input, struct entries entries,
                    struct error *error)
{
    if (UNLIKELY(sequencer->refuses_future))
        return take_all_but_future(sequencer, input, entries, error);
    return take_entries(sequencer, input, entries, error);
}

bool sequencer_take_turn(struct sequencer *sequencer, size_t input, const struct entry *entry,
                         struct error *error)
{
    if (LIKELY(has_two_inputs(sequencer) && !sequencer->refuses_future))
        return turns_take(sequencer, input, entry, error);
    struct entries alone = {.bytes = (const char *)entry,
                            .count = 1,
                            .cell_count = context_requested(sequencer->context, input)->count};
    return sequencer_take(sequencer, input, alone, error);
}

/* Moving W without a record */

static bool pass_on_watermark(struct sequencer *sequencer, struct error *error)
{
    if (!shards_are_split(&sequencer->shards))
        return shard_advance(&sequencer->shard, sequencer->watermark.now, error);
    struct round_filler filler = round_filler_begin(sequencer->shards.open, 1, sequencer->records);
    round_add_watermark(&filler, sequencer->watermark.now);
    round_filler_end(&filler);
    return true;
}

bool sequencer_take_watermark(struct sequencer *sequencer, int64_t time, struct error *error)
{
    sequencer->followed_idle = 0;
    watermark_raise(&sequencer->watermark, time);
    return pass_on_watermark(sequencer, error);
}

/* W moves at the clock's pace from where it stood. It does not leap to the present, which would
 * make the rest of a backlog late. */
bool sequencer_follow_clock(struct sequencer *sequencer, int64_t silence, struct error *error)
{
    struct watermark *watermark = &sequencer->watermark;
    if (silence < sequencer_event_time(sequencer)->use.idle.nanoseconds ||
        watermark->now == TIME_MIN)
        return true;
    watermark_raise(watermark, time_add(watermark->now, silence - sequencer->followed_idle));
    sequencer->followed_idle = silence;
    return pass_on_watermark(sequencer, error);
}

bool sequencer_pass_silence(struct sequencer *sequencer, int64_t silence, struct error *error)
{
    if (has_two_inputs(sequencer))
        return turns_idle(sequencer, silence, error);
    /* A suspect must not wait for witnesses that may never come. */
    while (silence >= sequencer->logic->idle_interval &&
           jumps_judge(&sequencer->jumps, true) == JUMP_REAL)
        if (!release_suspect(sequencer, JUMP_REAL, error))
            return false;
    return sequencer_follow_clock(sequencer, silence, error);
}

bool sequencer_idle(struct sequencer *sequencer, int64_t silence, struct error *error)
{
    struct stream_operator *logic = sequencer->logic;
    /* Under efollow a pause is only the tool before this one at work. */
    bool is_silence =
        sequencer_event_time(sequencer)->use.idle.given && !sequencer->has_batch_clock;
    if (is_silence && !sequencer_pass_silence(sequencer, silence, error))
        return false;
    if (!shards_catch_up(&sequencer->shards, error))
        return false;
    return !logic->type->idle || logic->type->idle(logic, silence, error);
}

/* The end */

bool sequencer_end_input(struct sequencer *sequencer, size_t input, struct error *error)
{
    struct stream_operator *logic = sequencer->logic;
    if (!shards_catch_up(&sequencer->shards, error))
        return false;
    if (logic->type->end_input && (!shards_end_input(&sequencer->shards, error) ||
                                   !logic->type->end_input(logic, input, error)))
        return false;
    return !has_two_inputs(sequencer) || turns_end_input(sequencer, input, error);
}

/* --until shows that a jump up to its time is real. Nor may a record before that time go on waiting
 * behind a suspect, since it would then be late. */
static bool release_before(struct sequencer *sequencer, int64_t until, struct error *error)
{
    struct jumps *jumps = &sequencer->jumps;
    jumps_vouch(jumps, until);
    while (jumps_hold_any_before(jumps, until))
        if (!release_suspect(sequencer, jumps_judge(jumps, true), error))
            return false;
    return release_judged(sequencer, false, error);
}

static bool move_to_until(struct sequencer *sequencer, struct error *error)
{
    int64_t until = sequencer_event_time(sequencer)->until;
    if (has_two_inputs(sequencer))
        return turns_reach(sequencer, until, error);
    if (!release_before(sequencer, until, error))
        return false;
    if (sequencer_ends_stream(sequencer) && !release_judged(sequencer, true, error))
        return false;
    return sequencer_take_watermark(sequencer, until, error);
}

static bool end_stream(struct sequencer *sequencer, struct error *error)
{
    if (!release_judged(sequencer, true, error) ||
        !shards_finish(&sequencer->shards, true, error) || !shard_end(&sequencer->shard, error))
        return false;
    /* Should another batch follow, it must not reach back among the records that were flushed. */
    if (has_two_inputs(sequencer))
        context_raise_watermark(sequencer->context,
                                time_add(watermark_newest(&sequencer->watermark), 1));
    return true;
}

bool sequencer_end(struct sequencer *sequencer, struct error *error)
{
    struct context *context = sequencer->context;
    struct stream_operator *logic = sequencer->logic;
    if (!followed_time_end(sequencer, error))
        return false;
    bool moves_on = sequencer_event_time(sequencer)->config.until && !followed_time_has_backlog();
    if (moves_on && !move_to_until(sequencer, error))
        return false;
    if (sequencer->awaiting)
        *sequencer->awaiting = sequencer->jumps.held_count + waiting_count(&sequencer->waiting);
    if (sequencer_ends_stream(sequencer) && !end_stream(sequencer, error))
        return false;
    if (!shards_finish(&sequencer->shards, false, error))
        return false;
    if (logic->type->settle && !logic->type->settle(logic, error))
        return false;
    watermark_raise(&sequencer->watermark, context->watermark);
    followed_time_count(sequencer);
    if (context->plot)
        plot_write(context->plot, context->plot_file);
    return true;
}

/* State */

bool sequencer_save(struct sequencer *sequencer, struct state *state, struct error *error)
{
    struct buffer *out = state_body(state);
    if (!sequencer_event_time(sequencer)->is_wanted)
        return true;
    watermark_save(&sequencer->watermark, out);
    if (has_two_inputs(sequencer))
        return turns_save(sequencer, state, error);
    jumps_save(&sequencer->jumps, out);
    watermark_save_sources(&sequencer->watermark, out);
    return true;
}

bool sequencer_load(struct sequencer *sequencer, struct state *state, struct error *error)
{
    struct byte_reader *reader = state_reader(state);
    if (!sequencer_event_time(sequencer)->is_wanted)
        return true;
    watermark_load(&sequencer->watermark, reader);
    sequencer->context->watermark = sequencer->watermark.now;
    if (has_two_inputs(sequencer))
        return turns_load(sequencer, state, error);
    jumps_load(&sequencer->jumps, reader);
    watermark_load_sources(&sequencer->watermark, reader);
    /* Where --max-jump has only now been added, it measures from what the earlier batches saw. */
    if (sequencer->jumps.newest == TIME_MIN)
        jumps_vouch(&sequencer->jumps, watermark_newest(&sequencer->watermark));
    return true;
}
