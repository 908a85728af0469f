#include "ops/over/sweep.h"

#include "ops/over/packing.h"
#include "store/sorter.h"

/* An event sorts by its key; when it counts; with -w, a byte that puts facts before subjects, and
 * its own time; and its position in the partition. It is packed as the size of all that but the
 * last, those bytes, and a fact's cells. */
enum {
    NUMBER_SIZE = 8,
    OWN_ORDER_SIZE = 2 * NUMBER_SIZE,
    RIGHT_ORDER_SIZE = 3 * NUMBER_SIZE + 1
};

struct sweep {
    const struct over_plan *plan;
    struct histories *histories;
    struct history *history; /* Of the key at hand. */
    struct buffer group;     /* That key, as it sorts. */
    struct sorter events, parts;
    struct buffer key, part;

    struct spool
        peers; /* The positions of the subjects at `peer_time`, which share their frames. */
    int64_t peer_time;
    struct buffer peer_answer;
    struct heap *leads; /* For each call of lead, the subjects that wait for its value. */
};

void sweep_pack_event(const struct over_plan *plan, const struct entry *entry, struct event event,
                      struct buffer *out)
{
    uint32_t size = 0;
    buffer_add(out, (struct slice){(const char *)&size, sizeof size});
    sort_key_add_group(out, &entry->key);
    sort_key_add_time(out, event.at);
    if (plan->has_right) {
        buffer_add_byte(out, (char)event.is_subject);
        sort_key_add_time(out, event.time);
    }
    size = (uint32_t)(out->size - sizeof size);
    memcpy(out->data, &size, sizeof size);
    if (!plan->has_right || !event.is_subject)
        pack_cells(plan, entry, out);
}

static bool sort_events(struct sweep *sweep, struct partitions *events, size_t index,
                        struct error *error)
{
    for (uint64_t position = 0; partitions_unread(events, index); position++) {
        struct slice item;
        uint32_t size;
        if (!partitions_read(events, index, &item, error))
            return false;
        memcpy(&size, item.data, sizeof size);
        sweep->key.size = 0;
        buffer_add(&sweep->key, (struct slice){item.data + sizeof size, size});
        sort_key_add_number(&sweep->key, position);
        struct slice cells = slice_from(item, sizeof size + size);
        if (!sorter_add(&sweep->events, buffer_slice(&sweep->key), cells, error))
            return false;
    }
    partitions_drop(events, index);
    return sorter_finish(&sweep->events, error);
}

static bool add_part(struct sweep *sweep, uint64_t position, size_t number, struct slice part,
                     struct error *error)
{
    uint64_t key = __builtin_bswap64(position * sweep_part_count(sweep->plan) + number);
    return sorter_add(&sweep->parts, (struct slice){(const char *)&key, sizeof key}, part, error);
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

static bool answer_call(struct sweep *sweep, size_t index, struct error *error)
{
    const struct sequence_call *call = &sweep->plan->calls[index];
    const struct fact *draft = sweep->histories->draft;
    if (call->function != CALL_LEAD) {
        sweep->part.size = 0;
        history_answer_call(sweep->histories, sweep->history, index, &sweep->part);
        return add_part_of_call(sweep, draft->moment.arrival, index, error);
    }
    struct heap *waiting = &sweep->leads[index];
    heap_push(waiting,
              (struct heap_item){.priority = draft->moment.time, .order = draft->moment.arrival});
    if (waiting->count <= call->distance)
        return true;
    return answer_lead(sweep, index, draft->cells[call->slot].value, error);
}

static void answer_frames(struct sweep *sweep, int64_t now, struct buffer *answer)
{
    answer->size = 0;
    history_answer_frames(sweep->histories, sweep->history, now, answer);
}

static bool answer_peers(struct sweep *sweep, struct error *error)
{
    if (!spool_size(&sweep->peers))
        return true;
    if (!sweep->plan->config->strict)
        answer_frames(sweep, sweep->peer_time, &sweep->peer_answer);
    struct spool_reader reader = {.spool = &sweep->peers};
    bool added = true;
    while (added && spool_has_more(&reader)) {
        struct slice position;
        added =
            spool_read(&reader, &position, error) &&
            add_part(sweep, load_word(position.data), 0, buffer_slice(&sweep->peer_answer), error);
    }
    spool_reader_release(&reader);
    spool_clear(&sweep->peers);
    return added;
}

/* The frames of a time are those before any of its records under --strict, and else after all. */
static bool add_peer(struct sweep *sweep, struct moment moment, struct error *error)
{
    if (moment.time != sweep->peer_time && !answer_peers(sweep, error))
        return false;
    if (sweep->plan->config->strict && !spool_size(&sweep->peers))
        answer_frames(sweep, moment.time, &sweep->peer_answer);
    sweep->peer_time = moment.time;
    history_add(sweep->histories, sweep->history, moment.time);
    struct slice position = {(const char *)&moment.arrival, sizeof moment.arrival};
    return spool_add(&sweep->peers, position, error);
}

static bool take_subject(struct sweep *sweep, struct error *error)
{
    const struct over_plan *plan = sweep->plan;
    struct moment moment = sweep->histories->draft->moment;
    for (size_t i = 0; i < plan->call_count; i++)
        if (!answer_call(sweep, i, error))
            return false;
    if (plan->has_right) {
        answer_frames(sweep, moment.time, &sweep->part);
    } else if (!plan->aggregates.count) {
        return true;
    } else if (plan->ends_at_record) {
        sweep->part.size = 0;
        history_add_and_answer_frames(sweep->histories, sweep->history, &sweep->part);
    } else {
        return add_peer(sweep, moment, error);
    }
    return !plan->aggregates.count ||
           add_part(sweep, moment.arrival, 0, buffer_slice(&sweep->part), error);
}

static bool end_key(struct sweep *sweep, struct error *error)
{
    if (!answer_peers(sweep, error))
        return false;
    for (size_t i = 0; i < sweep->plan->call_count; i++)
        while (sweep->leads[i].count)
            if (!answer_lead(sweep, i, value_null(), error))
                return false;
    history_clear(sweep->histories, sweep->history);
    return true;
}

static bool take_event(struct sweep *sweep, struct slice key, struct slice cells,
                       struct error *error)
{
    const struct over_plan *plan = sweep->plan;
    struct slice group = {key.data,
                          key.size - (plan->has_right ? RIGHT_ORDER_SIZE : OWN_ORDER_SIZE)};
    if (!slice_equal(group, buffer_slice(&sweep->group))) {
        if (!end_key(sweep, error))
            return false;
        sweep->group.size = 0;
        buffer_add(&sweep->group, group);
    }

    struct fact *draft = sweep->histories->draft;
    const char *order = slice_end(group), *position = slice_end(key) - NUMBER_SIZE;
    bool is_subject = !plan->has_right || order[NUMBER_SIZE];
    draft->moment = (struct moment){.time = sort_key_time(position - NUMBER_SIZE),
                                    .arrival = sort_key_number(position)};
    if (!plan->has_right || !is_subject)
        unpack_own_cells(plan, &(struct byte_reader){.rest = cells}, draft->cells);
    if (is_subject)
        return take_subject(sweep, error);
    history_add(sweep->histories, sweep->history, sort_key_time(order));
    return true;
}

static bool take_events(struct sweep *sweep, struct error *error)
{
    struct sorter *events = &sweep->events;
    struct workspace *workspace = &sweep->plan->context->workspace;
    while (events->has_item)
        if (!take_event(sweep, events->key, events->value, error) ||
            !workspace_relieve(workspace, error) || !sorter_advance(events, error))
            return false;
    sorter_release(events);
    return end_key(sweep, error);
}

static bool move_parts(struct sorter *sorted, struct partitions *parts, size_t index,
                       struct error *error)
{
    if (!sorter_finish(sorted, error))
        return false;
    while (sorted->has_item)
        if (!partitions_add(parts, index, sorted->value, error) || !sorter_advance(sorted, error))
            return false;
    return true;
}

static void release(struct sweep *sweep)
{
    history_clear(sweep->histories, sweep->history);
    memory_free(sweep->history);
    for (size_t i = 0; i < sweep->plan->call_count; i++)
        heap_release(&sweep->leads[i]);
    memory_free(sweep->leads);
    sorter_release(&sweep->events);
    sorter_release(&sweep->parts);
    spool_release(&sweep->peers);
    buffer_release(&sweep->group);
    buffer_release(&sweep->key);
    buffer_release(&sweep->part);
    buffer_release(&sweep->peer_answer);
}

bool sweep_partition(struct histories *histories, struct partitions *events,
                     struct partitions *parts, size_t index, struct error *error)
{
    const struct over_plan *plan = histories->plan;
    struct workspace *workspace = &plan->context->workspace;
    if (!partitions_unread(events, index))
        return true;
    struct sweep sweep = {.plan = plan,
                          .histories = histories,
                          .history = memory_zeroed(1, histories->size),
                          .events.workspace = workspace,
                          .parts.workspace = workspace,
                          .leads = memory_zeroed(plan->call_count, sizeof *sweep.leads)};
    bool swept = sort_events(&sweep, events, index, error) && take_events(&sweep, error) &&
                 move_parts(&sweep.parts, parts, index, error);
    release(&sweep);
    return swept;
}
