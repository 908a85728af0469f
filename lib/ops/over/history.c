#include "ops/over/history.h"

#include "ops/over/packing.h"

/* The frames follow it, and then the sequence. */
struct history {
    uint64_t facts; /* How many it has had. */
};

static size_t frame_count(const struct over_plan *plan)
{
    return plan->aggregates.count ? plan->frame_count : 0;
}

static struct frame *frame_of(const struct over_plan *plan, struct history *history, size_t index)
{
    return (struct frame *)((char *)(history + 1) + index * plan->layout.size);
}

static struct sequence *sequence_of(const struct over_plan *plan, struct history *history)
{
    return (struct sequence *)frame_of(plan, history, frame_count(plan));
}

void histories_init(struct histories *histories, const struct over_plan *plan)
{
    /* Each thread writes to a draft of its own, so no two may share a cache line. */
    size_t draft_size = (fact_size(plan->cell_count) / CACHE_LINE + 1) * CACHE_LINE;
    *histories =
        (struct histories){.plan = plan,
                           .size = sizeof(struct history) + frame_count(plan) * plan->layout.size +
                                   sequence_size(plan),
                           .draft = memory_aligned(draft_size, CACHE_LINE)};
    memset(histories->draft, 0, draft_size);
}

void histories_release(struct histories *histories)
{
    memory_free(histories->draft);
    arena_release(&histories->steps);
}

static inline void drop_old_facts(const struct histories *histories, size_t index,
                                  struct frame *frame, int64_t now)
{
    const struct over_plan *plan = histories->plan;
    const struct frame_bounds *bounds = &plan->frames[index];
    int64_t start = bounds->range == NO_RANGE ? INT64_MIN : time_subtract(now, bounds->range);
    while (frame_has_fact_before(frame, start) || frame->records > bounds->rows)
        frame_drop_oldest(&plan->layout, frame, histories->facts);
}

void history_add(struct histories *histories, struct history *history, int64_t now)
{
    const struct over_plan *plan = histories->plan;
    struct fact *fact = histories->draft;
    history->facts++;
    if (plan->has_right)
        sequence_add(plan, sequence_of(plan, history), fact);
    if (plan->step_count) {
        arena_reset(&histories->steps);
        sequence_take_steps(plan, sequence_of(plan, history), fact, &histories->steps);
    }

    for (size_t i = 0; i < frame_count(plan); i++) {
        struct frame *frame = frame_of(plan, history, i);
        frame_enter(&plan->layout, frame, fact, histories->facts);
        drop_old_facts(histories, i, frame, now);
    }
}

void history_answer_frames(struct histories *histories, struct history *history, int64_t now,
                           struct buffer *answer)
{
    const struct over_plan *plan = histories->plan;
    histories->has_met_fact |= history->facts > 0;
    for (size_t i = 0; i < frame_count(plan); i++) {
        struct frame *frame = frame_of(plan, history, i);
        drop_old_facts(histories, i, frame, now);
        for (size_t j = 0; j < plan->aggregates.count; j++) {
            size_t start = result_begin(answer);
            struct value kind = frame_write_result(&plan->layout, frame, j, answer);
            result_end(answer, start, kind);
        }
    }
}

void history_add_and_answer_frames(struct histories *histories, struct history *history,
                                   struct buffer *answer)
{
    bool is_strict = histories->plan->config->strict;
    int64_t now = histories->draft->moment.time;
    if (!is_strict)
        history_add(histories, history, now);
    history_answer_frames(histories, history, now, answer);
    if (is_strict)
        history_add(histories, history, now);
}

void history_answer_call(struct histories *histories, struct history *history, size_t call,
                         struct buffer *answer)
{
    const struct over_plan *plan = histories->plan;
    const struct fact *own = plan->has_right ? NULL : histories->draft;
    sequence_answer(plan, sequence_of(plan, history), call, own, answer);
}

void history_answer_calls(struct histories *histories, struct history *history,
                          struct buffer *answer)
{
    for (size_t i = 0; i < histories->plan->call_count; i++)
        history_answer_call(histories, history, i, answer);
}

void history_prefetch_facts(const struct histories *histories, struct history *history)
{
    for (size_t i = 0; i < frame_count(histories->plan); i++) {
        const struct frame *frame = frame_of(histories->plan, history, i);
        if (!frame->first)
            continue;
        prefetch_to_write(frame->first, fact_size(1));
        prefetch_to_write(&frame->last->next, 1);
    }
}

void history_clear(const struct histories *histories, struct history *history)
{
    const struct over_plan *plan = histories->plan;
    for (size_t i = 0; i < frame_count(plan); i++)
        frame_clear(&plan->layout, frame_of(plan, history, i), histories->facts);
    sequence_clear(plan, sequence_of(plan, history));
    history->facts = 0;
}

static void save(void *histories, void *payload, struct buffer *out)
{
    const struct over_plan *plan = ((const struct histories *)histories)->plan;
    struct history *history = payload;
    codec_put_count(out, history->facts);
    for (size_t i = 0; i < frame_count(plan); i++)
        frame_encode(&plan->layout, frame_of(plan, history, i), out);
    over_sequence_encode(plan, sequence_of(plan, history), out);
}

static void load(void *context, void *payload, struct byte_reader *reader)
{
    const struct histories *histories = context;
    const struct over_plan *plan = histories->plan;
    struct history *history = payload;
    history->facts = codec_take_count(reader);
    for (size_t i = 0; i < frame_count(plan); i++)
        frame_decode(&plan->layout, frame_of(plan, history, i), reader, histories->facts);
    over_sequence_decode(plan, sequence_of(plan, history), reader);
}

static void release(void *histories, void *payload)
{
    history_clear(histories, payload);
}

void histories_fill_table(struct histories *histories, struct keyed_table *table)
{
    static const struct payload_type type = {
        .save = save, .load = load, .spill = save, .recall = load, .release = release};
    *table = (struct keyed_table){.workspace = &histories->plan->context->workspace,
                                  .payload_size = histories->size,
                                  .payload_type = &type,
                                  .payload_context = histories,
                                  .holds_no_records = true};
    histories->facts = &table->pool;
}
