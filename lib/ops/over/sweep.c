#include "ops/over/sweep.h"

#include "ops/over/packing.h"

void sweep_init(struct sweep *sweep, const struct over_plan *plan, struct workspace *workspace)
{
    *sweep = (struct sweep){.plan = plan,
                            .workspace = workspace,
                            .events = {.plan = plan, .sorter.workspace = workspace},
                            .parts.sorter.workspace = workspace,
                            .leads = memory_zeroed(plan->call_count, sizeof *sweep->leads)};
    histories_init(&sweep->histories, plan);
    sweep->histories.facts = &sweep->facts;
    sweep->history = memory_zeroed(1, sweep->histories.size);
}

void sweep_release(struct sweep *sweep)
{
    history_clear(&sweep->histories, sweep->history);
    memory_free(sweep->history);
    pool_release(&sweep->facts);
    histories_release(&sweep->histories);
    for (size_t i = 0; i < sweep->plan->call_count; i++)
        heap_release(&sweep->leads[i]);
    memory_free(sweep->leads);
    sorted_events_release(&sweep->events);
    reorder_release(&sweep->parts);
    spool_release(&sweep->other_peers);
    buffer_release(&sweep->part);
    buffer_release(&sweep->peer_answer);
}

/* At worst, all the events are of one key and in its frames together. */
uint64_t sweep_size(const struct over_plan *plan, const struct event_sources *sources, size_t index)
{
    enum {
        FOR_EACH_SLIDE = 64
    };
    size_t slides = plan->frame_count * (plan->aggregates.state_count + 1) + plan->call_count;
    size_t for_each = plan->frame_count * fact_size(plan->cell_count) + slides * FOR_EACH_SLIDE;
    return sorted_events_size(sources, index) + events_unread(sources, index) * for_each +
           events_bytes(sources, index) * plan->frame_count;
}

static bool add_part(struct sweep *sweep, uint64_t position, size_t number, struct slice part,
                     struct error *error)
{
    return reorder_add(&sweep->parts, position * sweep_part_count(sweep->plan) + number, part,
                       error);
}

static bool add_part_of_call(struct sweep *sweep, uint64_t position, size_t call,
                             struct error *error)
{
    size_t number = sweep_part_count(sweep->plan) - sweep->plan->call_count + call;
    return add_part(sweep, position, number, buffer_slice(&sweep->part), error);
}

/* Gives `value` to the subject that has waited longest. */
static bool answer_lead(struct sweep *sweep, size_t call, struct value value, struct error *error)
{
    sweep->part.size = 0;
    result_put(&sweep->part, value);
    struct heap_item waiting = heap_pop(&sweep->leads[call]);
    return add_part_of_call(sweep, waiting.order, call, error);
}

static bool answer_call(struct sweep *sweep, size_t index, uint64_t position, struct error *error)
{
    const struct sequence_call *call = &sweep->plan->calls[index];
    const struct fact *draft = sweep->histories.draft;
    if (call->function != CALL_LEAD) {
        sweep->part.size = 0;
        history_answer_call(&sweep->histories, sweep->history, index, &sweep->part);
        return add_part_of_call(sweep, position, index, error);
    }
    struct heap *waiting = &sweep->leads[index];
    heap_push(waiting,
              (struct heap_item){.priority = (int64_t)sweep->events.taken, .order = position});
    if (waiting->count <= call->distance)
        return true;
    return answer_lead(sweep, index, draft->cells[call->slot].value, error);
}

static void answer_frames(struct sweep *sweep, int64_t now, struct buffer *answer)
{
    answer->size = 0;
    history_answer_frames(&sweep->histories, sweep->history, now, answer);
}

static bool answer_other_peers(struct sweep *sweep, struct slice answer, struct error *error)
{
    struct spool_reader reader = {.spool = &sweep->other_peers};
    bool added = true;
    while (added && spool_has_more(&reader)) {
        struct slice position;
        added = spool_read(&reader, &position, error) &&
                add_part(sweep, load_word(position.data), 0, answer, error);
    }
    spool_reader_release(&reader);
    spool_clear(&sweep->other_peers);
    return added;
}

static bool answer_peers(struct sweep *sweep, struct error *error)
{
    if (!sweep->has_peer)
        return true;
    sweep->has_peer = false;
    if (!sweep->plan->config->strict)
        answer_frames(sweep, sweep->peer_time, &sweep->peer_answer);
    struct slice answer = buffer_slice(&sweep->peer_answer);
    if (!add_part(sweep, sweep->first_peer, 0, answer, error))
        return false;
    return !spool_size(&sweep->other_peers) || answer_other_peers(sweep, answer, error);
}

/* The frames of a time are those before any of its records under --strict, and else after all. */
static bool add_peer(struct sweep *sweep, int64_t time, uint64_t position, struct error *error)
{
    if (time != sweep->peer_time && !answer_peers(sweep, error))
        return false;
    if (sweep->plan->config->strict && !sweep->has_peer)
        answer_frames(sweep, time, &sweep->peer_answer);
    history_add(&sweep->histories, sweep->history, time);
    if (sweep->has_peer) {
        struct slice bytes = {(const char *)&position, sizeof position};
        return spool_add(&sweep->other_peers, bytes, error);
    }
    sweep->has_peer = true;
    sweep->peer_time = time;
    sweep->first_peer = position;
    return true;
}

static bool take_subject(struct sweep *sweep, const struct event *event, struct error *error)
{
    const struct over_plan *plan = sweep->plan;
    for (size_t i = 0; i < plan->call_count; i++)
        if (!answer_call(sweep, i, event->position, error))
            return false;
    if (plan->has_right) {
        answer_frames(sweep, event->time, &sweep->part);
    } else if (!plan->aggregates.count) {
        return true;
    } else if (plan->ends_at_record) {
        sweep->part.size = 0;
        history_add_and_answer_frames(&sweep->histories, sweep->history, &sweep->part);
    } else {
        return add_peer(sweep, event->time, event->position, error);
    }
    return !plan->aggregates.count ||
           add_part(sweep, event->position, 0, buffer_slice(&sweep->part), error);
}

static bool end_key(struct sweep *sweep, struct error *error)
{
    if (!answer_peers(sweep, error))
        return false;
    for (size_t i = 0; i < sweep->plan->call_count; i++)
        while (sweep->leads[i].count)
            if (!answer_lead(sweep, i, value_null(), error))
                return false;
    history_clear(&sweep->histories, sweep->history);
    if (!sweep->events.is_in_memory)
        pool_release(&sweep->facts);
    return true;
}

static bool take_event(struct sweep *sweep, const struct event *event, struct error *error)
{
    const struct over_plan *plan = sweep->plan;
    struct fact *draft = sweep->histories.draft;
    if (event->starts_key && !end_key(sweep, error))
        return false;
    draft->moment.time = event->time;
    draft->moment.arrival = event->arrival;
    if (!plan->has_right || !event->is_subject)
        take_own_cells(event->cells.data, plan, draft->cells);
    if (event->is_subject)
        return take_subject(sweep, event, error);
    history_add(&sweep->histories, sweep->history, event->at);
    return true;
}

/* The parts come back for one source after another. The last source has all that are left. */
struct destination {
    const struct event_sources *sources;
    size_t index, source;
    uint64_t awaited[MOST_SHARDS + 1];
};

static bool move_part(void *context, struct slice part, struct error *error)
{
    struct destination *to = context;
    while (!to->awaited[to->source])
        to->source++;
    to->awaited[to->source]--;
    return partitions_add(to->sources->items[to->source], to->index, part, error);
}

bool sweep_partition(struct sweep *sweep, const struct event_sources *sources, size_t index,
                     size_t room, struct error *error)
{
    struct destination destination = {.sources = sources, .index = index};
    for (size_t i = 0; i < sources->count; i++)
        destination.awaited[i] =
            partitions_unread(sources->items[i], index) * sweep_part_count(sweep->plan);
    struct sorted_events *sorted = &sweep->events;
    if (!sorted_events_load(sorted, sources, index, room > 0, error))
        return false;
    reorder_begin(&sweep->parts, sorted->count * sweep_part_count(sweep->plan), room);
    for (uint64_t i = 0; i < sorted->count; i++) {
        struct event event;
        if (!sorted_events_next(sorted, &event, error) || !take_event(sweep, &event, error))
            return false;
        if (!room && !workspace_relieve(sweep->workspace, error))
            return false;
    }
    return end_key(sweep, error) && reorder_finish(&sweep->parts, move_part, &destination, error);
}
