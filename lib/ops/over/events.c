/* A packed event is how far its record's number is past that of the one before, its key's size and
 * bytes, its order, and a fact's cells. Its order is when it counts; and with -w, whether it is a
 * subject, and its own time. Those bytes sort with memcmp. */
#include "ops/over/events.h"

#include <assert.h>
#include <stdlib.h>

#include "ops/over/packing.h"

enum {
    TIME_SIZE = 8,
    NUMBER_SIZE = 8,
    ROOM_FOR_KEYS = 1500,
    MOST_SHIFTS = 16 /* For each event, before sorting by insertion is given up. */
};

struct placed_event {
    int64_t at;
    uint32_t start, end; /* Of its order and cells, in `bytes`. Those are in order of arrival. */
    uint32_t position;
    uint32_t group; /* The number of its key. */
};

struct key_group {
    struct map_key key;
    uint32_t number, count;
};

static size_t order_size(const struct over_plan *plan)
{
    return plan->has_right ? 2 * TIME_SIZE + 1 : TIME_SIZE;
}

static char *put_time(char *to, int64_t time)
{
    uint64_t bits = __builtin_bswap64(ordered_bits(time));
    memcpy(to, &bits, TIME_SIZE);
    return to + TIME_SIZE;
}

/* A gap is two bytes, or if those are all ones, the eight after them. Its length would be hard to
 * predict as a count. */
static char *put_gap(char *to, uint64_t gap)
{
    uint16_t head = (uint16_t)MIN(gap, UINT16_MAX);
    memcpy(to, &head, sizeof head);
    if (LIKELY(head < UINT16_MAX))
        return to + sizeof head;
    memcpy(to + sizeof head, &gap, sizeof gap);
    return to + sizeof head + sizeof gap;
}

static inline uint64_t take_gap(const char **from)
{
    uint16_t head;
    memcpy(&head, *from, sizeof head);
    *from += sizeof head;
    if (LIKELY(head < UINT16_MAX))
        return head;
    *from += sizeof(uint64_t);
    return load_word(*from - sizeof(uint64_t));
}

bool events_add(struct events *events, const struct over_plan *plan, const struct entry *entry,
                const struct event *event, struct error *error)
{
    size_t index = partition_of_hash(&events->partitions, entry->key.hash);
    bool has_cells = !plan->has_right || !event->is_subject;
    size_t most = 2 * MOST_COUNT_SIZE + entry->key.bytes.size + order_size(plan) +
                  (has_cells ? most_cells_size(plan, entry) : 0);
    char *to = partitions_begin_item(&events->partitions, index, most, error);
    if (!to)
        return false;
    to = put_gap(to, event->arrival - events->last_arrivals[index]);
    events->last_arrivals[index] = event->arrival;
    to = slice_copy(put_own_count(to, entry->key.bytes.size), entry->key.bytes);
    to = put_time(to, event->at);
    if (plan->has_right) {
        *to++ = (char)event->is_subject;
        to = put_time(to, event->time);
    }
    if (has_cells)
        to = put_cells(to, plan, entry);
    partitions_end_item(&events->partitions, index, most, to);
    return true;
}

/* Leaves the order and the cells in `item`. */
ALWAYS_INLINE struct map_key take_key(struct slice *item)
{
    const char *at = item->data;
    size_t size = take_own_count(&at);
    struct slice key = {at, size};
    *item = slice_between(slice_end(key), slice_end(*item));
    return map_key_of(key);
}

static void unpack_order(const struct over_plan *plan, const char *order, struct event *event)
{
    event->at = sort_key_time(order);
    event->is_subject = !plan->has_right || order[TIME_SIZE];
    event->time = plan->has_right ? sort_key_time(order + TIME_SIZE + 1) : event->at;
}

uint64_t sorted_events_size(const struct event_sources *sources, size_t index)
{
    size_t for_each =
        2 * sizeof(struct placed_event) + sizeof(struct key_group) + 4 * sizeof(struct map_slot);
    return events_bytes(sources, index) + events_unread(sources, index) * for_each;
}

/* In memory */

ALWAYS_INLINE struct key_group *group_of(struct sorted_events *sorted, struct map_key key)
{
    struct key_group *group = map_find(&sorted->groups, &key);
    if (group)
        return group;
    group = arena_alloc(&sorted->arena, sizeof *group);
    key.bytes = arena_copy(&sorted->arena, key.bytes);
    *group = (struct key_group){.key = key, .number = (uint32_t)sorted->groups.count};
    map_insert(&sorted->groups, &group->key);
    return group;
}

ALWAYS_INLINE void hold(struct sorted_events *sorted, struct slice item, uint32_t rank,
                        uint32_t position)
{
    struct key_group *group = group_of(sorted, take_key(&item));
    group->count++;
    sorted->unsorted[rank] =
        (struct placed_event){.at = sort_key_time(item.data),
                              .start = (uint32_t)sorted->bytes.size,
                              .end = (uint32_t)(sorted->bytes.size + item.size),
                              .position = position,
                              .group = group->number};
    buffer_add(&sorted->bytes, item);
}

static inline int compare_events(const void *left, const void *right, void *owner)
{
    const struct placed_event *a = left, *b = right;
    const struct sorted_events *sorted = owner;
    if (a->at != b->at)
        return COMPARE(a->at, b->at);
    const char *bytes = sorted->bytes.data;
    int order = memcmp(bytes + a->start, bytes + b->start, order_size(sorted->plan));
    return order ? order : COMPARE(a->start, b->start);
}

static void sort_group(struct sorted_events *sorted, struct placed_event *events, size_t count)
{
    size_t shifts = 0;
    for (size_t i = 1; i < count; i++) {
        struct placed_event event = events[i];
        size_t place = i;
        for (; place && compare_events(&event, &events[place - 1], sorted) < 0; place--)
            events[place] = events[place - 1];
        events[place] = event;
        shifts += i - place;
        if (shifts > MOST_SHIFTS * (i + MOST_SHIFTS)) {
            qsort_r(events, count, sizeof *events, compare_events, sorted);
            return;
        }
    }
}

static void sort_held(struct sorted_events *sorted)
{
    size_t group_count = sorted->groups.count, cursor = 0;
    uint32_t *next = arena_alloc(&sorted->arena, (group_count + 1) * sizeof *next);
    next[0] = 0;
    for (const struct key_group *group; (group = map_next(&sorted->groups, &cursor));)
        next[group->number + 1] = group->count;
    for (size_t i = 1; i < group_count; i++)
        next[i] += next[i - 1];
    /* Each group's `next` goes from its start to its end. */
    for (size_t i = 0; i < sorted->count; i++)
        sorted->sorted[next[sorted->unsorted[i].group]++] = sorted->unsorted[i];
    for (size_t i = 0, start = 0; i < group_count; start = next[i++])
        sort_group(sorted, sorted->sorted + start, next[i] - start);
    map_release(&sorted->groups);
    arena_reset(&sorted->arena);
}

static void next_held(struct sorted_events *sorted, struct event *event)
{
    enum {
        AHEAD = 8
    };
    const struct placed_event *placed = &sorted->sorted[sorted->taken];
    const char *bytes = sorted->bytes.data;
    if (sorted->taken + AHEAD < sorted->count)
        __builtin_prefetch(bytes + placed[AHEAD].start);
    unpack_order(sorted->plan, bytes + placed->start, event);
    event->starts_key = !sorted->taken || placed[-1].group != placed->group;
    event->position = placed->position;
    event->arrival = placed->start;
    event->cells =
        slice_between(bytes + placed->start + order_size(sorted->plan), bytes + placed->end);
}

/* Through the sorter, by key, order and arrival. The position only comes along. */

static bool send_to_sorter(struct sorted_events *sorted, struct slice item, uint64_t rank,
                           uint64_t position, struct error *error)
{
    struct map_key key = take_key(&item);
    struct slice order = {item.data, order_size(sorted->plan)};
    sorted->bytes.size = 0;
    sort_key_add_group(&sorted->bytes, &key);
    buffer_add(&sorted->bytes, order);
    sort_key_add_number(&sorted->bytes, rank);
    sort_key_add_number(&sorted->bytes, position);
    return sorter_add(&sorted->sorter, buffer_slice(&sorted->bytes), slice_from(item, order.size),
                      error);
}

static bool next_of_sorter(struct sorted_events *sorted, struct event *event, struct error *error)
{
    struct sorter *sorter = &sorted->sorter;
    if (sorted->taken && !sorter_advance(sorter, error))
        return false;
    const char *position = slice_end(sorter->key) - NUMBER_SIZE, *rank = position - NUMBER_SIZE;
    struct slice group = slice_between(sorter->key.data, rank - order_size(sorted->plan));
    unpack_order(sorted->plan, slice_end(group), event);
    event->starts_key = !sorted->taken || !slice_equal(group, buffer_slice(&sorted->bytes));
    event->position = sort_key_number(position);
    event->arrival = sort_key_number(rank);
    event->cells = sorter->value;
    if (event->starts_key) {
        sorted->bytes.size = 0;
        buffer_add(&sorted->bytes, group);
    }
    return true;
}

/* Loading */

/* The next event of one source. */
struct head {
    struct partitions *events;
    struct slice item;
    uint64_t arrival; /* UINT64_MAX once there is none. */
    uint64_t position, end;
};

ALWAYS_INLINE bool read_head(struct head *head, size_t index, struct error *error)
{
    if (head->position == head->end) {
        head->arrival = UINT64_MAX;
        return true;
    }
    struct slice item = partitions_read(head->events, index, error);
    if (!item.data)
        return false;
    const char *end = slice_end(item);
    head->arrival += take_gap(&item.data);
    head->item = slice_between(item.data, end);
    return true;
}

static bool load_in_order(struct sorted_events *sorted, struct head *heads, size_t count,
                          size_t index, struct error *error)
{
    for (uint64_t rank = 0; rank < sorted->count; rank++) {
        struct head *first = heads;
        for (struct head *head = heads + 1; head < heads + count; head++)
            first = head->arrival < first->arrival ? head : first;
        if (sorted->is_in_memory)
            hold(sorted, first->item, (uint32_t)rank, (uint32_t)first->position);
        else if (!send_to_sorter(sorted, first->item, rank, first->position, error))
            return false;
        first->position++;
        if (!read_head(first, index, error))
            return false;
    }
    return true;
}

bool sorted_events_load(struct sorted_events *sorted, const struct event_sources *sources,
                        size_t index, bool in_memory, struct error *error)
{
    struct head heads[MOST_SHARDS + 1] = {0};
    assert(sources->count > 0);
    sorter_release(&sorted->sorter);
    sorted->is_in_memory = in_memory;
    sorted->count = sorted->taken = sorted->bytes.size = 0;
    for (size_t i = 0; i < sources->count; i++) {
        heads[i] = (struct head){.events = sources->items[i], .position = sorted->count};
        heads[i].end = sorted->count += partitions_unread(heads[i].events, index);
        if (!read_head(&heads[i], index, error))
            return false;
    }
    if (in_memory) {
        /* In a sparse map a lookup seldom meets another key first, which cannot be predicted. */
        map_reserve(&sorted->groups, MIN(sorted->count, ROOM_FOR_KEYS));
        ARRAY_RESERVE(sorted->unsorted, sorted->unsorted_capacity, sorted->count);
        ARRAY_RESERVE(sorted->sorted, sorted->sorted_capacity, sorted->count);
    }
    if (!load_in_order(sorted, heads, sources->count, index, error))
        return false;
    for (size_t i = 0; i < sources->count; i++)
        partitions_drop(sources->items[i], index);
    if (!in_memory)
        return sorter_finish(&sorted->sorter, error);
    sort_held(sorted);
    return true;
}

bool sorted_events_next(struct sorted_events *sorted, struct event *event, struct error *error)
{
    if (sorted->is_in_memory)
        next_held(sorted, event);
    else if (!next_of_sorter(sorted, event, error))
        return false;
    sorted->taken++;
    return true;
}

void sorted_events_release(struct sorted_events *sorted)
{
    sorter_release(&sorted->sorter);
    buffer_release(&sorted->bytes);
    memory_free(sorted->unsorted);
    memory_free(sorted->sorted);
    map_release(&sorted->groups);
    arena_release(&sorted->arena);
}
