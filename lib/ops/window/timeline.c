#include "ops/window/timeline.h"

struct branch {
    struct timeline_node node;
    struct timeline_node *children[2];
    struct accumulator *merged; /* Made on first use. */
};

static int64_t time_of(uint64_t bits)
{
    return (int64_t)(bits ^ UINT64_C(1) << 63);
}

static uint64_t low_bits(unsigned count)
{
    return count ? UINT64_MAX >> (64 - count) : 0;
}

static int64_t last_start(const struct timeline_node *node)
{
    return time_of(ordered_bits(node->start) | low_bits(node->bits));
}

static struct timeline_node **child_for(struct timeline_node *node, int64_t time)
{
    return &((struct branch *)node)->children[ordered_bits(time) >> (node->bits - 1) & 1];
}

void timeline_insert(struct timeline *timeline, struct span_store *store, struct span *span)
{
    int64_t start = span->node.start;
    struct timeline_node **place = &timeline->root;
    for (; *place && (*place)->bits && start >= (*place)->start && start <= last_start(*place);
         place = child_for(*place, start))
        (*place)->stale = true;
    if (*place) {
        unsigned bits =
            64 - (unsigned)__builtin_clzll(ordered_bits(start) ^ ordered_bits((*place)->start));
        struct branch *branch = pool_alloc(store->pool, sizeof *branch);
        *branch = (struct branch){
            {time_of(ordered_bits(start) & ~low_bits(bits)), (uint8_t)bits, .stale = true},
            {*place, *place},
            NULL};
        *place = &branch->node;
        place = child_for(*place, start);
    }
    span->node.stale = true;
    *place = &span->node;
}

/* Marks the way to the span as stale, and returns the place of its parent, or NULL. */
static struct timeline_node **descend(struct timeline *timeline, const struct span *span)
{
    struct timeline_node **parent = NULL;
    for (struct timeline_node **place = &timeline->root; (*place)->bits;
         place = child_for(*place, span->node.start)) {
        (*place)->stale = true;
        parent = place;
    }
    return parent;
}

void timeline_touch(struct timeline *timeline, struct span *span)
{
    descend(timeline, span);
    span->node.stale = true;
}

void timeline_remove(struct timeline *timeline, struct span_store *store, struct span *span)
{
    struct timeline_node **parent = descend(timeline, span);
    if (!parent) {
        timeline->root = NULL;
        return;
    }
    struct branch *branch = (struct branch *)*parent;
    *parent = branch->children[branch->children[0] == &span->node];
    if (branch->merged) {
        accumulator_clear(store->aggregates, branch->merged);
        memory_free(branch->merged);
    }
    pool_free(store->pool, branch, sizeof *branch);
}

/* The span nearest to `time` among those at or after it, or at or before it. */
static struct span *nearest(struct timeline_node *node, int64_t time, bool after)
{
    struct timeline_node *fallback = NULL;
    while (node && node->bits && time >= node->start && time <= last_start(node)) {
        struct timeline_node **children = ((struct branch *)node)->children;
        node = *child_for(node, time);
        if (node != children[after])
            fallback = children[after];
    }
    if (node && (after ? node->start < time : last_start(node) > time))
        node = fallback;
    while (node && node->bits)
        node = ((struct branch *)node)->children[!after];
    return (struct span *)node;
}

struct span *timeline_floor(const struct timeline *timeline, int64_t time)
{
    return nearest(timeline->root, time, false);
}

struct span *timeline_ceiling(const struct timeline *timeline, int64_t time)
{
    return nearest(timeline->root, time, true);
}

static struct accumulator *cached_merge(const struct aggregates *aggregates,
                                        struct timeline_node *node)
{
    struct branch *branch = (struct branch *)node;
    if (!node->bits)
        return span_accumulator((struct span *)node);
    if (!node->stale)
        return branch->merged;
    if (branch->merged)
        accumulator_clear(aggregates, branch->merged);
    else
        branch->merged = memory_zeroed(1, aggregates->size);
    for (int i = 0; i < 2; i++) {
        accumulator_merge(aggregates, branch->merged,
                          cached_merge(aggregates, branch->children[i]));
        branch->children[i]->stale = false;
    }
    node->stale = false;
    return branch->merged;
}

struct merge {
    const struct span_store *store;
    int64_t from, until;
    struct accumulator *scratch, *result;
};

static void merge_below(struct merge *merge, struct timeline_node *node)
{
    if (node->start >= merge->until || last_start(node) < merge->from)
        return;
    bool whole = node->start >= merge->from && last_start(node) < merge->until;
    if (node->bits && !(whole && merge->store->caches_merges)) {
        struct timeline_node **children = ((struct branch *)node)->children;
        if (!merge->store->caches_merges) {
            span_prefetch(merge->store, children[0]);
            span_prefetch(merge->store, children[1]);
        }
        merge_below(merge, children[0]);
        merge_below(merge, children[1]);
        return;
    }
    const struct aggregates *aggregates = merge->store->aggregates;
    struct accumulator *part = cached_merge(aggregates, node);
    if (merge->result && merge->result != merge->scratch)
        accumulator_merge(aggregates, merge->scratch, merge->result);
    if (merge->result)
        accumulator_merge(aggregates, merge->scratch, part);
    merge->result = merge->result ? merge->scratch : part;
}

struct accumulator *timeline_merge(struct timeline *timeline, const struct span_store *store,
                                   int64_t from, int64_t until, struct accumulator *scratch)
{
    struct merge merge = {store, from, until, scratch, NULL};
    if (scratch->records)
        accumulator_clear(store->aggregates, scratch);
    if (timeline->root)
        merge_below(&merge, timeline->root);
    return merge.result ? merge.result : scratch;
}

static void list_panes(struct timeline_node *node, int64_t from, int64_t until,
                       struct pane_list *panes)
{
    if (node->start >= until || last_start(node) < from)
        return;
    if (node->bits) {
        list_panes(((struct branch *)node)->children[0], from, until, panes);
        list_panes(((struct branch *)node)->children[1], from, until, panes);
        return;
    }
    struct accumulator *accumulator = span_accumulator((struct span *)node);
    ARRAY_RESERVE(panes->items, panes->capacity, panes->count + 8);
    if (accumulator->records)
        panes->items[panes->count++] = (struct listed_pane){node->start, accumulator};
}

struct accumulator *timeline_merge_in_turn(struct timeline *timeline,
                                           const struct span_store *store, int64_t from,
                                           int64_t until, struct accumulator *scratch)
{
    const struct aggregates *aggregates = store->aggregates;
    if (!aggregates->has_distinct || !timeline->root || !timeline->root->bits)
        return timeline_merge(timeline, store, from, until, scratch);
    struct pane_list panes = {0};
    list_panes(timeline->root, from, until, &panes);
    accumulator_clear(aggregates, scratch);
    struct accumulator *result = panes.count == 1 ? panes.items->accumulator : scratch;
    if (panes.count > 1)
        accumulator_merge_panes(aggregates, scratch, &panes);
    memory_free(panes.items);
    return result;
}
