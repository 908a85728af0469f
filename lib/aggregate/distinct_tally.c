#include "aggregate/distinct_tally.h"

#include "base/arena.h"
#include "base/containers/map.h"

struct tallied_pane {
    int64_t start;
    uint64_t records; /* When its values were last looked up. */
    uint64_t latest_count;
    struct tallied_pane *next;
};

struct tallied_value {
    struct map_key key;
    struct tallied_pane *latest;
    char bytes[];
};

/* Values and panes that have left the window stay until the tally is built anew. */
struct distinct_tally {
    struct map values;
    struct arena arena;
    struct tallied_pane *first; /* The last window's, by start. */
    int64_t last_start;
    uint64_t live_count, pane_count; /* Of that window's values, and of all the panes so far. */
};

struct visit {
    struct distinct_tally *tally;
    struct tallied_pane *pane;
};

static void note_value(void *context, struct slice text)
{
    struct distinct_tally *tally = ((struct visit *)context)->tally;
    struct tallied_pane *pane = ((struct visit *)context)->pane;
    struct map_key key = map_key_of(text);
    struct tallied_value *value = map_find(&tally->values, &key);
    if (!value) {
        value = arena_alloc(&tally->arena, sizeof *value + text.size);
        slice_copy(value->bytes, text);
        value->key = (struct map_key){{value->bytes, text.size}, key.hash};
        map_insert(&tally->values, &value->key);
    } else if (value->latest->start <= pane->start) {
        value->latest->latest_count--;
    } else {
        return;
    }
    value->latest = pane;
    pane->latest_count++;
}

/* A window that ends earlier would miss the values whose latest pane it lacks. */
static bool can_go_on(const struct distinct_tally *tally, const struct distinct_pane *panes,
                      size_t count)
{
    enum {
        LEAST_WASTE = 256
    };
    return tally->last_start <= panes[count - 1].start &&
           tally->values.count <= 2 * tally->live_count + LEAST_WASTE &&
           tally->pane_count <= 4 * count + tally->live_count;
}

/* Makes the tally's list that of these panes, and looks up the values of those that have grown. */
static void follow_panes(struct distinct_tally *tally, const struct distinct_pane *panes,
                         size_t count)
{
    struct tallied_pane **place = &tally->first;
    for (size_t i = 0; i < count; i++) {
        while (*place && (*place)->start < panes[i].start)
            *place = (*place)->next;
        if (!*place || (*place)->start > panes[i].start) {
            struct tallied_pane *added = arena_alloc(&tally->arena, sizeof *added);
            *added = (struct tallied_pane){.start = panes[i].start, .next = *place};
            *place = added;
            tally->pane_count++;
        }
        struct tallied_pane *pane = *place;
        if (pane->records != panes[i].records)
            text_set_each(panes[i].values, note_value, &(struct visit){tally, pane});
        pane->records = panes[i].records;
        place = &pane->next;
    }
    tally->last_start = panes[count - 1].start;
}

uint64_t distinct_tally_count(struct distinct_tally **kept, const struct distinct_pane *panes,
                              size_t count)
{
    if (!*kept || !can_go_on(*kept, panes, count)) {
        distinct_tally_free(*kept);
        *kept = memory_zeroed(1, sizeof **kept);
    }
    struct distinct_tally *tally = *kept;
    follow_panes(tally, panes, count);
    tally->live_count = 0;
    for (const struct tallied_pane *pane = tally->first; pane; pane = pane->next)
        tally->live_count += pane->latest_count;
    return tally->live_count;
}

void distinct_tally_free(struct distinct_tally *tally)
{
    if (!tally)
        return;
    map_release(&tally->values);
    arena_release(&tally->arena);
    memory_free(tally);
}
