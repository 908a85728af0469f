#include "ops/lineage/walk.h"

#include <assert.h>

#include "ops/lineage/paths.h"
#include "ops/lineage/unnamed.h"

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
    /* A version is larger than any closeness, so this sum is distinct for each pair. */
    uintptr_t identity = (uintptr_t)reached.version + reached.closeness;
    walk->key.size = 0;
    buffer_add(&walk->key, (struct slice){(const char *)&identity, sizeof identity});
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

/* Also adds the column in the versions that share its rows, since those are no further off. */
static void add(struct walk *walk, struct reached reached)
{
    size_t first = walk->count;
    add_one(walk, reached);
    for (size_t i = first; i < walk->count; i++) {
        const struct version *version = walk->items[i].version;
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
    add(walk, (struct reached){.version = version,
                               .column = arena_copy(&walk->arena, column),
                               .closeness = BY_IDENTITY});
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

static enum closeness closeness_of(enum dependency dependency)
{
    if (dependency == DEPENDENCY_IDENTITY)
        return BY_IDENTITY;
    return dependency <= DEPENDENCY_AGGREGATION ? BY_VALUE : BY_INFLUENCE;
}

/* Whether an edge whose end is `near` concerns the column. An end with no data concerns all. */
static bool concerns(struct slice near, struct slice column)
{
    return !near.data || is_every(near) || is_every(column) || columns_overlap(near, column);
}

/* In `select t.*, u.email` the star may have an email too, and DuckDB then calls u's email_1. */
static bool is_numbered_copy(struct slice column, struct slice name)
{
    return name.size > column.size && is_digit(name.data[name.size - 1]) &&
           path_name_is(column, name, true);
}

/* Whether a `name` that SQL has not given may be what the engine calls this column. */
static bool may_name(const struct version *version, struct slice column, struct slice name)
{
    if (!version->is_static)
        return false;
    if (!slice_equal(column, SLICE(UNNAMED_COLUMN)) && !is_numbered_copy(column, name))
        return false;
    for (size_t i = 0; i < version->columns.count; i++)
        if (columns_overlap(version->columns.items[i], name))
            return false;
    return true;
}

/* A member that may have been renamed is tied to all of the value at the far end of the edge. */
static void add_whole_value(struct walk *walk, struct reached member, struct slice far)
{
    const char *dot = memchr(member.column.data, '.', member.column.size);
    if (is_every(far) && dot)
        member.column = slice_between(member.column.data, dot);
    else if (!is_every(far) && member.column.size > far.size)
        member.column = far;
    else
        return;
    member.closeness = MAX(member.closeness, BY_VALUE);
    add(walk, member);
}

/* Adds what lies at the far end of the edge, if its near end concerns the column of `from`. */
static void cross(struct walk *walk, struct reached from, const struct edge *edge)
{
    assert(from.column.data); /* Only an edge's end may stand for whole rows. */
    struct slice near = walk->goes_down ? edge->field : edge->column;
    struct slice far = walk->goes_down ? edge->column : edge->field;
    if (!concerns(near, from.column) && !may_name(from.version, near, from.column) &&
        !may_name(from.version, from.column, near))
        return;
    struct reached to = {.version = walk->goes_down ? edge->to : edge->from,
                         .column = far,
                         .distance = from.distance + 1,
                         .closeness = MAX(from.closeness, closeness_of(edge->dependency))};

    /* What affects whole rows influences every column of them. */
    if (!far.data) {
        to.closeness = BY_INFLUENCE;
        for (size_t i = 0; i < to.version->columns.count; i++) {
            to.column = to.version->columns.items[i];
            add(walk, to);
        }
        return;
    }

    bool is_identity = edge->dependency == DEPENDENCY_IDENTITY;
    if (is_identity && is_every(near) && is_every(far)) {
        to.column = from.column;
    } else if (is_identity && column_holds(near, from.column) &&
               slice_count(from.column, '.') < MOST_DOTS) {
        /* If `user` is passed on as `buyer`, then user.email becomes buyer.email. */
        struct slice below = slice_from(from.column, near.size);
        char *path = arena_alloc(&walk->arena, far.size + below.size);
        to.column = slice_between(path, slice_copy(slice_copy(path, far), below));
    } else {
        to.closeness = MAX(to.closeness, BY_VALUE);
    }
    add(walk, to);
    if (edge->may_rename_members)
        add_whole_value(walk, to, far);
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
