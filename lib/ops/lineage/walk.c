#include "ops/lineage/walk.h"

/* A cycle could otherwise make a path ever longer. */
enum {
    MOST_DOTS = 16
};

static bool is_every(struct slice column)
{
    return column.data && slice_equal(column, SLICE(EVERY_COLUMN));
}

static void add_one(struct walk *walk, struct reached reached)
{
    walk->key.size = 0;
    buffer_add(&walk->key, (struct slice){(const char *)&(uintptr_t){(uintptr_t)reached.version +
                                                                     reached.closeness},
                                          sizeof(uintptr_t)});
    buffer_add(&walk->key, reached.column);
    struct map_key key = map_key_of(buffer_slice(&walk->key));
    if (map_find(&walk->seen, &key))
        return;
    map_add_copy(&walk->seen, key, sizeof key);
    ARRAY_RESERVE(walk->items, walk->capacity, walk->count + 1);
    walk->items[walk->count++] = reached;
}

#define EACH_EDGE(edge, walk, version) \
    for (const struct edge *(edge) = (walk)->goes_down ? (version)->out : (version)->in; edge; \
         (edge) = (walk)->goes_down ? (edge)->next_out : (edge)->next_in)

/* With the versions that have the same rows, since those are no further off. */
static void add(struct walk *walk, struct reached reached)
{
    size_t first = walk->count;
    for (add_one(walk, reached); first < walk->count; first++) {
        const struct version *version = walk->items[first].version;
        EACH_EDGE (edge, walk, version) {
            reached.version = walk->goes_down ? edge->to : edge->from;
            reached.is_same = true;
            if (edge->is_same)
                add_one(walk, reached);
        }
    }
}

void walk_add(struct walk *walk, struct version *version, struct slice column)
{
    add(walk,
        (struct reached){version, arena_copy(&walk->arena, column), .closeness = BY_IDENTITY});
}

static bool follows(const struct walk *walk, const struct edge *edge)
{
    if (edge->is_same)
        return false;
    if (walk->follows == FOLLOW_TAGS)
        return edge->dependency <= DEPENDENCY_CONDITIONAL && !edge->masks;
    if (edge->has_failed)
        return false;
    return walk->follows == FOLLOW_ALL || edge->dependency <= DEPENDENCY_AGGREGATION;
}

static void cross(struct walk *walk, struct reached from, const struct edge *edge)
{
    struct slice near = walk->goes_down ? edge->field : edge->column,
                 far = walk->goes_down ? edge->column : edge->field;
    bool is_identity = edge->dependency == DEPENDENCY_IDENTITY;
    struct reached to = {walk->goes_down ? edge->to : edge->from, far, from.distance + 1,
                         .closeness =
                             MAX(from.closeness, is_identity ? BY_IDENTITY
                                                 : edge->dependency <= DEPENDENCY_AGGREGATION
                                                     ? BY_VALUE
                                                     : BY_INFLUENCE)};
    if (near.data && !is_every(near) && !is_every(from.column) &&
        !column_holds(near, from.column) && !column_holds(from.column, near))
        return;
    if (is_identity && is_every(near) && is_every(far)) {
        to.column = from.column;
    } else if (is_identity && far.data && column_holds(near, from.column) &&
               slice_count(from.column, '.') < MOST_DOTS) {
        struct slice below = slice_from(from.column, near.size);
        char *path = arena_alloc(&walk->arena, far.size + below.size);
        to.column = slice_between(path, slice_copy(slice_copy(path, far), below));
    } else {
        to.closeness = MAX(to.closeness, BY_VALUE);
    }
    if (far.data)
        add(walk, to);
    for (size_t i = 0; !far.data && i < to.version->columns.count; i++)
        add(walk, (struct reached){to.version, to.version->columns.items[i], to.distance,
                                   .closeness = BY_INFLUENCE});
}

void walk_run(struct walk *walk)
{
    for (; walk->taken < walk->count; walk->taken++) {
        struct reached from = walk->items[walk->taken];
        if (walk->stays_near && from.distance && !from.version->dataset->is_pipe)
            continue;
        EACH_EDGE (edge, walk, from.version)
            if (follows(walk, edge))
                cross(walk, from, edge);
    }
}

void walk_clear(struct walk *walk)
{
    walk->count = walk->taken = 0;
    map_release_items(&walk->seen);
    arena_reset(&walk->arena);
}

void walk_release(struct walk *walk)
{
    walk_clear(walk);
    memory_free(walk->items);
    buffer_release(&walk->key);
    arena_release(&walk->arena);
}
