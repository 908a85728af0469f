/* The context of a shard. It has its own counters and memory. What only the whole context can do
 * goes into the shard's transcript, as a call that is made on the whole one in its turn. */
#include "operator/context.h"

#include <stdio.h>

#include "operator/matching.h"
#include "output/packed_row.h"

void context_init_shard(struct context *context, struct context *whole, size_t shard_count)
{
    *context = (struct context){.whole = whole,
                                .settings = whole->settings,
                                .time_style = whole->time_style,
                                .input_zone = whole->input_zone,
                                .watermark = whole->watermark,
                                .has_watermark = whole->has_watermark,
                                .is_resumed = whole->is_resumed,
                                .main = whole->main,
                                .stored_digits = whole->stored_digits};
    budget_init(&context->budget, (uint64_t)whole->budget.limit / 2 / shard_count);
    context->budget.trigger = INT64_MAX; /* It is gathered before it would need to spill. */
    context->workspace.budget = &context->budget;
    memory_charge_to(&context->budget.meter);
    context->matching = arena_zeroed(&context->arena, sizeof *context->matching);
    merger_init(&context->merger, &context->workspace);
    shape_table_init(&context->shapes);
    context_add_input(context, whole->inputs[0].settings, &(struct error){0});
    context->inputs[0].time_format.doubts = &whole->doubts;
}

static bool reject(void *whole, struct slice bytes, struct error *error)
{
    struct byte_reader reader = {.rest = bytes};
    struct unpacked_record room;
    const struct record *record = record_unpack(&reader, &room);
    memcpy(error, reader.rest.data, sizeof *error);
    return context_reject(whole, record, error);
}

bool shard_context_reject(struct context *context, const struct record *record,
                          const struct error *error)
{
    struct buffer *bytes = transcript_begin_call(context->merger.transcript, reject);
    record_pack(bytes, record);
    buffer_add(bytes, (struct slice){(const char *)error, sizeof *error});
    transcript_end_call(context->merger.transcript);
    return context->whole->rejects != NULL;
}

static bool warn(void *whole, struct slice bytes, struct error *error)
{
    bool *has_warned;
    (void)error;
    memcpy(&has_warned, bytes.data, sizeof has_warned);
    context_warn_once(whole, has_warned, "%s", bytes.data + sizeof has_warned);
    return true;
}

/* While a shard opens it has no transcript, and nothing to say that has not been said. */
void shard_context_warn(struct context *context, bool *has_warned, const char *format,
                        va_list arguments)
{
    struct transcript *transcript = context->merger.transcript;
    char message[REPORTER_MESSAGE_SIZE];
    if (!transcript)
        return;
    vsnprintf(message, sizeof message, format, arguments);
    struct buffer *bytes = transcript_begin_call(transcript, warn);
    buffer_add(bytes, (struct slice){(const char *)&has_warned, sizeof has_warned});
    buffer_add(bytes, (struct slice){message, strlen(message) + 1});
    transcript_end_call(transcript);
}

static bool raise_doubt(void *whole, struct slice bytes, struct error *error)
{
    struct doubt doubt;
    (void)error;
    memcpy(&doubt, bytes.data, sizeof doubt);
    doubts_add(&((struct context *)whole)->doubts, &doubt);
    return true;
}

void shard_context_pass_on_doubts(struct context *context)
{
    struct doubts *doubts = &context->doubts;
    for (; doubts->placed < doubts->count; doubts->placed++) {
        buffer_add(
            transcript_begin_call(context->merger.transcript, raise_doubt),
            (struct slice){(const char *)&doubts->items[doubts->placed], sizeof *doubts->items});
        transcript_end_call(context->merger.transcript);
    }
}

/* The arrival's entry lasts until the transcript has been played. */
struct late_arrival {
    struct arrival arrival;
    int64_t late_from;
};

static bool drop_late(void *whole, struct slice bytes, struct error *error)
{
    struct late_arrival late;
    memcpy(&late, bytes.data, sizeof late);
    return context_drop_late(whole, &late.arrival, late.late_from, error);
}

void shard_context_drop_late(struct context *context, const struct arrival *arrival,
                             int64_t late_from)
{
    struct late_arrival late = {*arrival, late_from};
    buffer_add(transcript_begin_call(context->merger.transcript, drop_late),
               (struct slice){(const char *)&late, sizeof late});
    transcript_end_call(context->merger.transcript);
}
