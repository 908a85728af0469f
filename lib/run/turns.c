/* The sequencer's work where W follows two inputs: whose turn it is.
 *
 * It is always the turn of the input that is behind. That one may be unable to go on:
 *
 *   - Its stream has ended. The other then moves W alone.
 *   - Its batch has ended, and the next will have more. The other's records go to a queue
 *     (run/waiting.h), unless --until says that it has reached a later time.
 *   - It has been silent for --idle. The other then moves W alone, but both are watched, and the
 *     idle one's next record gives it back its turn. If both are silent, W follows the clock. */
#include "run/sequencer.h"

#include "base/machine.h"
#include "format/csv/header.h"

static size_t input_behind(const struct sequencer *sequencer)
{
    return (size_t)sequencer->watermark.input_behind;
}

static bool awaits_next_batch(const struct sequencer *sequencer, size_t input)
{
    return sequencer->context->inputs[input].ended && !sequencer_ends_stream(sequencer);
}

/* Passes on the waiting records whose turn has come, and chooses the input to read next. */
static bool catch_up(struct sequencer *sequencer, struct error *error)
{
    while (UNLIKELY(waiting_has(&sequencer->waiting, input_behind(sequencer)))) {
        const struct entry *entry = waiting_take(&sequencer->waiting, error);
        if (!entry || !sequencer_pass(sequencer, sequencer->waiting.input, entry, error))
            return false;
    }
    const struct watermark *watermark = &sequencer->watermark;
    sequencer->logic->wanted_input =
        watermark_has_idle_input(watermark) ? OPERATOR_ANY_INPUT : watermark->input_behind;
    return true;
}

/* W may have moved, but by no record. */
static bool go_on(struct sequencer *sequencer, struct error *error)
{
    return shard_advance(&sequencer->shard, sequencer->watermark.now, error) &&
           catch_up(sequencer, error);
}

void turns_start(struct sequencer *sequencer)
{
    sequencer->context->has_watermark = true;
    sequencer->logic->takes_turns = true;
    sequencer->logic->wanted_input = sequencer->watermark.input_behind;
    if (!sequencer_ends_stream(sequencer))
        sequencer->awaiting =
            stats_counter(&sequencer->context->stats, "awaiting_other_side", COUNTER_REASON);
}

/* After a silence of both, they often resume together, as when one program writes to both. So the
 * other is then waited for anew, or this input's burst would run W past it. */
static void wake(struct sequencer *sequencer, size_t input)
{
    watermark_set_idle(&sequencer->watermark, input, false);
    if (sequencer->followed_idle)
        watermark_set_idle(&sequencer->watermark, !input, false);
    sequencer->followed_idle = 0;
}

static bool leave_waiting(struct sequencer *sequencer, size_t input, const struct entry *entry,
                          struct error *error)
{
    struct stream_operator *logic = sequencer->logic;
    bool is_first =
        !sequencer->watermark.inputs[input].has_heard && !waiting_has(&sequencer->waiting, input);
    if (logic->type->check_waiting &&
        !logic->type->check_waiting(logic, input, entry, is_first, error))
        return false;
    return waiting_add(&sequencer->waiting, input, entry, error);
}

bool turns_take(struct sequencer *sequencer, size_t input, const struct entry *entry,
                struct error *error)
{
    sequencer->stalled_since = 0;
    if (UNLIKELY(watermark_has_idle_input(&sequencer->watermark)))
        wake(sequencer, input);
    if (UNLIKELY(input != input_behind(sequencer)) && awaits_next_batch(sequencer, !input)) {
        if (!leave_waiting(sequencer, input, entry, error))
            return false;
    } else if (!sequencer_pass(sequencer, input, entry, error)) {
        return false;
    }
    return catch_up(sequencer, error);
}

bool turns_give_up(struct sequencer *sequencer, struct error *error)
{
    watermark_set_idle(&sequencer->watermark, input_behind(sequencer), true);
    return go_on(sequencer, error);
}

bool turns_idle(struct sequencer *sequencer, int64_t silence, struct error *error)
{
    size_t behind = input_behind(sequencer);
    /* An input whose batch has ended is not silent: its next records are in the next batch. */
    if (awaits_next_batch(sequencer, behind))
        return true;
    if (watermark_has_idle_input(&sequencer->watermark))
        return sequencer_follow_clock(sequencer, silence, error);

    int64_t now = machine_steady_clock();
    if (!sequencer->stalled_since)
        sequencer->stalled_since = now;
    if (now - sequencer->stalled_since < sequencer_event_time(sequencer)->use.idle.nanoseconds)
        return true;
    return turns_give_up(sequencer, error);
}

bool turns_end_input(struct sequencer *sequencer, size_t input, struct error *error)
{
    if (sequencer_ends_stream(sequencer))
        watermark_end_input(&sequencer->watermark, input);
    else
        watermark_set_idle(&sequencer->watermark, input, false);
    return go_on(sequencer, error);
}

/* Each input is taken to have come far enough for that W, but only after its waiting records. Those
 * that are still ahead then go on waiting. */
bool turns_reach(struct sequencer *sequencer, int64_t watermark, struct error *error)
{
    int64_t reached = time_add(watermark, sequencer->watermark.delay);
    size_t ahead = sequencer->waiting.input;
    watermark_advance_input(&sequencer->watermark, !ahead, reached);
    if (!go_on(sequencer, error))
        return false;
    watermark_advance_input(&sequencer->watermark, ahead, reached);
    return go_on(sequencer, error);
}

/* State. A batch may write rows before it has read anything of one input, and may have nothing of
 * it at all. So the output's format is kept, and the fields that a header of --late needs. */

/* These numbers are stored. */
enum {
    FORMAT_UNKNOWN,
    FORMAT_JSON,
    FORMAT_DELIMITED
};

static void save_format(const struct shape *first_shape, struct buffer *out)
{
    if (!first_shape) {
        codec_put_count(out, FORMAT_UNKNOWN);
    } else if (!first_shape->delimiter) {
        codec_put_count(out, FORMAT_JSON);
    } else {
        codec_put_count(out, FORMAT_DELIMITED);
        codec_put_count(out, (unsigned char)first_shape->delimiter);
        codec_put_texts(out, first_shape->names);
    }
}

static const struct shape *load_format(struct context *context, struct state *state)
{
    struct byte_reader *reader = state_reader(state);
    uint64_t format = codec_take_count(reader);
    if (format != FORMAT_DELIMITED)
        return format == FORMAT_JSON ? &shape_unlisted : NULL;
    struct shape draft = state->cells;
    draft.delimiter = (char)codec_take_count(reader);
    draft.names = codec_take_texts(reader, &context->arena);
    reader->damaged |= !csv_is_delimiter(draft.delimiter);
    return reader->damaged ? NULL : shape_intern(state->shapes, &draft);
}

static void save_fields(const struct context *context, size_t input, struct buffer *out)
{
    const struct entry *sample = context->inputs[input].sample;
    if (!sample) {
        codec_put_texts(out, context->late.earlier_fields[input]);
        return;
    }
    struct field_list fields = {0};
    fields_add_record(&fields, &sample->record);
    codec_put_count(out, fields.count);
    for (size_t i = 0; i < fields.count; i++)
        codec_put_bytes(out, fields.items[i].name);
    fields_release(&fields);
}

bool turns_save(struct sequencer *sequencer, struct state *state, struct error *error)
{
    struct buffer *out = state_body(state);
    watermark_save_inputs(&sequencer->watermark, out);
    codec_put_count(out, sequencer->records);
    save_format(sequencer->context->inputs[0].first_shape, out);
    for (size_t i = 0; i < MOST_SIDES; i++)
        save_fields(sequencer->context, i, out);
    return waiting_save(&sequencer->waiting, state, error);
}

bool turns_load(struct sequencer *sequencer, struct state *state, struct error *error)
{
    struct context *context = sequencer->context;
    struct byte_reader *reader = state_reader(state);
    watermark_load_inputs(&sequencer->watermark, reader);
    sequencer->records = sequencer->earlier_records = codec_take_count(reader);
    context->inputs[0].first_shape = load_format(context, state);
    for (size_t i = 0; i < MOST_SIDES; i++)
        context->late.earlier_fields[i] = codec_take_texts(reader, &context->arena);
    return waiting_load(&sequencer->waiting, state, error);
}
