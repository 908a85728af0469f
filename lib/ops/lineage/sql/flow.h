/* Which columns of tables affect the columns and rows of a query. All of it lives in an arena. A
 * set of flows is a list that only ever grows at its head, so that sets can be shared. */
#ifndef ETIDE_OPS_LINEAGE_SQL_FLOW_H
#define ETIDE_OPS_LINEAGE_SQL_FLOW_H

#include "ops/lineage/sql/catalog.h"
#include "ops/lineage/unnamed.h"
#include "trace/event.h"

struct sql_use {
    enum dependency dependency;
    bool masks;
};

#define USED_AS(dependency) ((struct sql_use){DEPENDENCY_##dependency, false})

struct sql_flow {
    const struct sql_flow *next;
    const struct sql_table *table;
    struct slice field;
    struct sql_use use;
};

/* One named EVERY_COLUMN is a star: any number of columns whose names are unknown. */
struct sql_column {
    struct slice name;
    const struct sql_flow *flows;
};

struct sql_relation {
    struct sql_column *columns;
    size_t count, capacity;
    const struct sql_flow *rows; /* What affects whole rows, as a filter does. */
};

static inline bool sql_is_star(struct slice name)
{
    return slice_equal(name, SLICE(EVERY_COLUMN));
}

static inline bool sql_is_unnamed(struct slice name)
{
    return slice_equal(name, SLICE(UNNAMED_COLUMN));
}

/* The use of a column by something that is itself used as `outer`. */
struct sql_use sql_use_within(struct sql_use outer, struct sql_use inner);

void sql_flow_add(struct arena *arena, const struct sql_flow **set, struct sql_flow flow);
void sql_flows_add(struct arena *arena, const struct sql_flow **set, const struct sql_flow *flows,
                   struct sql_use use);
size_t sql_flows_count(const struct sql_flow *flows);

void sql_relation_add(struct arena *arena, struct sql_relation *relation, struct slice name,
                      const struct sql_flow *flows);

/* Appends the columns of `other`, and adds the flows that affect its rows. */
void sql_relation_extend(struct arena *arena, struct sql_relation *relation,
                         struct sql_relation other);

/* The columns from `first` to before `end`, borrowed, without the rows. */
struct sql_relation sql_relation_part(struct sql_relation relation, size_t first, size_t end);

/* The first column of that name, or NULL. */
struct sql_column *sql_relation_find(struct sql_relation relation, struct slice name);

/* How many columns come before any star, and so have a known position. */
static inline size_t sql_relation_placed(struct sql_relation relation)
{
    size_t count = 0;
    while (count < relation.count && !sql_is_star(relation.columns[count].name))
        count++;
    return count;
}

#endif
