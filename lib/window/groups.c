#include "window/groups.h"

#include <stdlib.h>

/* How a key's value is stored after the key's bytes, followed by its own. */
struct __attribute__((packed)) stored_value {
    uint32_t size;
    uint8_t type, flags;
};

struct group *groups_add(struct groups *groups, const struct map_key *key,
                         const struct value *values)
{
    size_t size = sizeof(struct group) + key->bytes.size;
    for (size_t i = 0; i < groups->key_count; i++)
        size += sizeof(struct stored_value) + values[i].size;
    struct group *group = memory_alloc(size);
    *group = (struct group){.key = {{(const char *)(group + 1), key->bytes.size}, key->hash},
                            .next_window = INT64_MAX,
                            .first_filled = INT64_MAX};
    char *to = mempcpy(group + 1, key->bytes.data, key->bytes.size);
    for (size_t i = 0; i < groups->key_count; i++) {
        to = mempcpy(to, &(struct stored_value){values[i].size, values[i].type, values[i].flags},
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

void group_drop_span(const struct groups *groups, struct group *group, struct span *span)
{
    if (group->recent == span)
        group->recent = NULL;
    timeline_remove(&group->timeline, groups->aggregates, span);
    span_free(groups->aggregates, span);
}

static void free_group(const struct groups *groups, struct group *group)
{
    while (group->timeline.root)
        group_drop_span(groups, group, timeline_ceiling(&group->timeline, TIME_MIN));
    memory_free(group);
}

void groups_release(struct groups *groups)
{
    size_t cursor = 0;
    for (struct group *group; (group = map_next(&groups->map, &cursor));)
        free_group(groups, group);
    map_release(&groups->map);
    heap_release(&groups->timers);
    memory_free(groups->ready);
}

void groups_schedule(struct groups *groups, struct group *group, int64_t due)
{
    if (group->scheduled && group->due <= due)
        return;
    group->scheduled = true;
    group->due = due;
    group->timers++;
    heap_push(&groups->timers, (struct heap_item){due, 0, group});
}

static void free_if_done(struct groups *groups, struct group *group)
{
    if (--group->timers)
        return;
    map_remove(&groups->map, &group->key);
    free_group(groups, group);
}

static int compare_keys(const void *a, const void *b)
{
    return slice_compare((*(struct group *const *)a)->key.bytes,
                         (*(struct group *const *)b)->key.bytes);
}

static size_t take_ready(struct groups *groups, int64_t due)
{
    size_t count = 0;
    while (heap_has_at_most(&groups->timers, due)) {
        struct group *group = heap_pop(&groups->timers).pointer;
        if (groups->timers.count)
            __builtin_prefetch(groups->timers.items[0].pointer);
        if (!group->scheduled || group->due != due) {
            free_if_done(groups, group);
            continue;
        }
        group->scheduled = false;
        if (count == groups->ready_capacity)
            groups->ready =
                memory_grow(groups->ready, &groups->ready_capacity, count + 1, sizeof(void *));
        groups->ready[count++] = group;
    }
    if (count > 1)
        qsort(groups->ready, count, sizeof(void *), compare_keys);
    return count;
}

bool groups_run_timers(struct groups *groups, int64_t until, group_timer *timer, void *context,
                       struct error *error)
{
    while (heap_has_at_most(&groups->timers, until)) {
        int64_t due = groups->timers.items[0].priority;
        for (size_t i = 0, count = take_ready(groups, due); i < count; i++) {
            if (!timer(context, groups->ready[i], due, error))
                return false;
            free_if_done(groups, groups->ready[i]);
        }
    }
    return true;
}
