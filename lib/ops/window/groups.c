#include "ops/window/groups.h"

#include <stdlib.h>

/* A collision costs a mispredicted branch, so a few hundred keys get a table that is mostly empty.
 */
enum {
    ROOMY_MAP = 1000
};

/* How a key's value is stored after the key's bytes, followed by its own. */
struct __attribute__((packed)) stored_value {
    uint32_t size;
    uint8_t type, flags;
};

static void prefetch_due(struct timers *timers, const struct timer_list *next,
                         const struct timer_list *after)
{
    const struct groups *groups = (const struct groups *)timers;
    for (size_t i = 0; i < after->count; i++)
        group_prefetch(after->items[i].pointer);
    for (size_t i = 0; next->count > 1 && i < next->count; i++) {
        const struct group *group = next->items[i].pointer;
        __builtin_prefetch((const char *)group + group->size - 1);
        span_prefetch(group->recent);
        map_prefetch(&groups->map, group->key.hash);
    }
}

void groups_init(struct groups *groups, const struct aggregates *aggregates, size_t key_count)
{
    *groups = (struct groups){.spans.aggregates = aggregates, .key_count = key_count};
    timers_init(&groups->timers);
    groups->timers.nearly_due = prefetch_due;
    map_reserve(&groups->map, ROOMY_MAP);
}

struct group *groups_add(struct groups *groups, const struct map_key *key,
                         const struct value *values)
{
    size_t fixed = sizeof(struct group) + span_size(&groups->spans), size = fixed + key->bytes.size;
    for (size_t i = 0; i < groups->key_count; i++)
        size += sizeof(struct stored_value) + values[i].size;
    struct group *group = pool_alloc(&groups->spans.pool, size);
    *group = (struct group){.key = {{(const char *)group + fixed, key->bytes.size}, key->hash},
                            .next_window = INT64_MAX,
                            .first_filled = INT64_MAX,
                            .size = (uint32_t)size};
    char *to = mempcpy((char *)group + fixed, key->bytes.data, key->bytes.size);
    for (size_t i = 0; i < groups->key_count; i++) {
        to = mempcpy(to,
                     &(struct stored_value){values[i].size, (uint8_t)values[i].type,
                                            (uint8_t)values[i].flags},
                     sizeof(struct stored_value));
        if (values[i].size)
            to = mempcpy(to, values[i].data, values[i].size);
    }
    map_insert(&groups->map, &group->key);
    return group;
}

void group_key_values(const struct groups *groups, const struct group *group, struct value *values)
{
    const char *at = slice_end(group->key.bytes);
    for (size_t i = 0; i < groups->key_count; i++) {
        const struct stored_value *stored = (const struct stored_value *)at;
        values[i] = (struct value){at + sizeof *stored, stored->size, MAX(stored->type, VALUE_NULL),
                                   stored->flags};
        at = values[i].data + values[i].size;
    }
}

struct span *group_make_span(struct groups *groups, struct group *group, int64_t start, int64_t end)
{
    struct span *span = group->room_is_used
                            ? pool_alloc(&groups->spans.pool, span_size(&groups->spans))
                            : (void *)(group + 1);
    group->room_is_used = true;
    *span = (struct span){{.start = start}, end};
    memset(span_accumulator(span), 0, groups->spans.aggregates->size);
    return span;
}

void group_drop_span(struct groups *groups, struct group *group, struct span *span)
{
    if (group->recent == span)
        group->recent = NULL;
    timeline_remove(&group->timeline, &groups->spans, span);
    accumulator_clear(groups->spans.aggregates, span_accumulator(span));
    if (span == (struct span *)(group + 1))
        group->room_is_used = false;
    else
        pool_free(&groups->spans.pool, span, span_size(&groups->spans));
}

static void free_group(struct groups *groups, struct group *group)
{
    while (group->timeline.root)
        group_drop_span(groups, group, timeline_ceiling(&group->timeline, TIME_MIN));
    pool_free(&groups->spans.pool, group, group->size);
}

void groups_release(struct groups *groups)
{
    size_t cursor = 0;
    for (struct group *group; (group = map_next(&groups->map, &cursor));)
        free_group(groups, group);
    map_release(&groups->map);
    timers_release(&groups->timers);
    pool_release(&groups->spans.pool);
}

void groups_schedule(struct groups *groups, struct group *group, int64_t due)
{
    if (group->scheduled && group->due <= due)
        return;
    group->scheduled = true;
    group->due = due;
    if (UNLIKELY(groups->has_no_timers))
        return;
    group->timers++;
    timers_add(&groups->timers, due, group);
}

static void free_if_done(struct groups *groups, struct group *group)
{
    if (--group->timers)
        return;
    map_remove(&groups->map, &group->key);
    free_group(groups, group);
}

static int compare_keys(const void *left, const void *right)
{
    const struct group *a = ((const struct timer *)left)->pointer,
                       *b = ((const struct timer *)right)->pointer;
    return slice_compare(a->key.bytes, b->key.bytes);
}

bool groups_run_timers(struct groups *groups, int64_t until, group_timer *timer, void *context,
                       struct error *error)
{
    while (timers_due_by(&groups->timers, until)) {
        struct timer_list *ready = timers_take(&groups->timers);
        if (ready->count > 1)
            qsort(ready->items, ready->count, sizeof *ready->items, compare_keys);
        for (const struct timer *item = ready->items; item < ready->items + ready->count; item++) {
            struct group *group = item->pointer;
            bool current = group->scheduled && group->due == item->due;
            group->scheduled &= !current;
            if (current && !timer(context, group, item->due, error))
                return false;
            free_if_done(groups, group);
        }
    }
    return true;
}

bool groups_run_alone(struct groups *groups, struct group *group, int64_t until, group_timer *timer,
                      void *context, struct error *error)
{
    while (group->scheduled && group->due <= until) {
        group->scheduled = false;
        if (!timer(context, group, group->due, error))
            return false;
    }
    if (until == TIME_MAX) {
        map_remove(&groups->map, &group->key);
        free_group(groups, group);
    }
    return true;
}
