/* The keys that have something open, and when each next needs attention. A group exists only
 * while it has a timer, so memory follows the open windows and not the keys ever seen. */
#ifndef ETIDE_OPS_WINDOW_GROUPS_H
#define ETIDE_OPS_WINDOW_GROUPS_H

#include "base/containers/timers.h"
#include "ops/window/timeline.h"

/* Room for one span follows it, since most keys have just one and it is then found with no other
 * miss; then the key's bytes, and the spelling of its values. */
struct group {
    struct map_key key;
    struct span *recent; /* The span that the next record most likely belongs to, or NULL. */
    struct timeline timeline;
    int64_t due;                       /* If `scheduled`. It may be early, never late. */
    int64_t next_window, first_filled; /* For windows on a grid. */
    uint32_t timers;    /* Its places among the timers; those not at `due` are left over. */
    uint32_t size : 30; /* With all that follows it. */
    uint32_t scheduled : 1;
    uint32_t room_is_used : 1;
};

struct groups {
    struct timers timers;
    struct span_store spans;
    size_t key_count;
    struct map map;
    bool has_no_timers; /* Groups are taken one at a time, with groups_run_alone. */
};

/* `aggregates` is borrowed. A zeroed `struct groups` may be released without this. */
void groups_init(struct groups *groups, const struct aggregates *aggregates, size_t key_count);

/* A new group, which the caller must schedule. `values` are the key's, as this record spells them.
 */
struct group *groups_add(struct groups *groups, const struct map_key *key,
                         const struct value *values);
void groups_release(struct groups *groups);

void group_key_values(const struct groups *groups, const struct group *group, struct value *values);

/* An empty span, not yet in the group's timeline. */
struct span *group_make_span(struct groups *groups, struct group *group, int64_t start,
                             int64_t end);
void group_drop_span(struct groups *groups, struct group *group, struct span *span);

/* Asks for a call once W reaches `due`, unless an earlier one is coming. */
void groups_schedule(struct groups *groups, struct group *group, int64_t due);

typedef bool group_timer(void *context, struct group *group, int64_t due, struct error *error);

/* Calls `timer` for what is due by `until`, in order of time and then key. A group that is not
 * scheduled again is freed. */
bool groups_run_timers(struct groups *groups, int64_t until, group_timer *timer, void *context,
                       struct error *error);

/* The same for the one group that there is. With TIME_MAX, it is then freed. */
bool groups_run_alone(struct groups *groups, struct group *group, int64_t until, group_timer *timer,
                      void *context, struct error *error);

ALWAYS_INLINE void group_prefetch(const struct group *group)
{
    prefetch_to_write(group, 3 * CACHE_LINE);
}

/* With many keys each lookup is two cache misses. This starts them for entries still
 * ahead. */
ALWAYS_INLINE void groups_prefetch(const struct groups *groups, struct entries entries,
                                   size_t index)
{
    enum {
        SLOT_AHEAD = 24,
        GROUP_AHEAD = 12
    };
    entries_prefetch_slots(entries, index, SLOT_AHEAD, &groups->map);
    if (index + GROUP_AHEAD >= entries.count)
        return;
    const struct map_key *key = &entries_at(entries, index + GROUP_AHEAD)->key;
    const struct group *group = map_guess(&groups->map, key->hash);
    if (group)
        group_prefetch(group);
    else
        __builtin_prefetch(key->bytes.data); /* A new group copies them. */
}

#endif
