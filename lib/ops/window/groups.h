/* The keys that have something open. Each is a row of a timed table, and its timer says when it
 * next needs attention. A group exists only while it has a timer, so memory follows the open
 * windows and not the keys ever seen. The exception is increase, which needs each key's last
 * reading. */
#ifndef ETIDE_OPS_WINDOW_GROUPS_H
#define ETIDE_OPS_WINDOW_GROUPS_H

#include "ops/window/timeline.h"
#include "store/keyed_timers.h"

#define NO_WINDOW INT64_MAX

/* A row's payload. Room for one span follows it, since most keys have just one, and that is then
 * found with no other cache miss. For increase, group_readings follows that. */
struct group {
    struct span *recent; /* The span that the next record most likely belongs to, or NULL. */
    struct timeline timeline;
    int64_t next_window, first_filled; /* For windows on a grid. */
};

struct groups {
    struct keyed_table table;
    struct span_store spans;
};

/* `aggregates` is borrowed. `type` says how groups are stored, and is given `owner`. A zeroed
 * `struct groups` may be released without this. */
void groups_init(struct groups *groups, struct workspace *workspace,
                 const struct aggregates *aggregates, size_t key_count,
                 const struct payload_type *type, void *owner);

/* Frees every group. */
void groups_clear(struct groups *groups);
void groups_release(struct groups *groups);

static inline struct keyed_row *group_row(const struct group *group)
{
    return (struct keyed_row *)group - 1;
}

static inline struct group *groups_find(struct groups *groups, const struct map_key *key)
{
    struct keyed_row *row = keyed_table_find(&groups->table, key);
    return row ? keyed_row_payload(row) : NULL;
}

static inline size_t group_size(const struct groups *groups)
{
    const struct aggregates *aggregates = groups->spans.aggregates;
    size_t readings_size = aggregates->has_increase ? aggregates->size : 0;
    return sizeof(struct group) + span_size(&groups->spans) + readings_size;
}

/* Only with increase: an accumulator with the last readings of the spans that are gone. */
static inline struct accumulator *group_readings(const struct groups *groups,
                                                 const struct group *group)
{
    return (struct accumulator *)((char *)(group + 1) + span_size(&groups->spans));
}

/* The room is free while its span covers no time. Its accumulator is then empty too. */
static inline struct span *group_room(struct group *group)
{
    return (struct span *)(group + 1);
}

/* The group of a row that has just been added. The caller must schedule it. */
struct group *group_begin(struct keyed_row *row);

/* Adds an empty span to the group's timeline. No other may have the same start. */
struct span *group_add_span(struct groups *groups, struct group *group, int64_t start, int64_t end);
void group_drop_span(struct groups *groups, struct group *group, struct span *span);
void group_drop_spans(struct groups *groups, struct group *group);

static inline struct span *group_first_span(const struct group *group)
{
    return timeline_ceiling(&group->timeline, TIME_MIN);
}

static inline struct span *group_next_span(const struct group *group, const struct span *span)
{
    return timeline_ceiling(&group->timeline, span->node.start + 1);
}

/* The last span that starts before `time`, or NULL. */
static inline struct span *group_span_before(const struct group *group, int64_t time)
{
    return time == TIME_MIN ? NULL : timeline_floor(&group->timeline, time - 1);
}

static inline bool group_is_scheduled(const struct group *group)
{
    return group_row(group)->due != NO_TIMER;
}

/* Asks for a call once W reaches `due`, unless an earlier one is coming. */
static inline void groups_schedule(struct groups *groups, struct group *group, int64_t due)
{
    if (!group_is_scheduled(group) || due < group_row(group)->due)
        keyed_table_set_timer(&groups->table, group_row(group), due);
}

#endif
