/* All that a column comes from, or goes into, nearest first. A path into an object follows the
 * object wherever that is passed on whole. */
#ifndef ETIDE_OPS_LINEAGE_WALK_H
#define ETIDE_OPS_LINEAGE_WALK_H

#include "ops/lineage/graph.h"

/* How a column is related to the start of the walk. The loosest edge on the way decides. */
enum closeness {
    BY_IDENTITY,
    BY_VALUE,
    BY_INFLUENCE
};

struct reached {
    struct version *version;
    struct slice column;
    size_t distance;
    enum closeness closeness;
    bool is_same; /* It has only some of the rows of a version that has been reached. */
};

/* A zeroed walk goes upstream along every edge. The first three members are options. */
struct walk {
    bool goes_down;
    enum {
        FOLLOW_ALL,
        FOLLOW_DIRECT,
        FOLLOW_TAGS
    } follows;
    bool stays_near; /* After the first step, the walk goes on only through pipes. */

    struct reached *items;
    size_t count, capacity;
    size_t taken; /* The edges of the items before this one have been followed. */
    struct map seen;
    struct buffer key;
    struct arena arena;
};

/* Add each start, and then run. Clear it for another. */
void walk_add(struct walk *walk, struct version *version, struct slice column);
void walk_run(struct walk *walk);
void walk_clear(struct walk *walk);
void walk_release(struct walk *walk);

#endif
