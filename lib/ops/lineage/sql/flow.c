#include "ops/lineage/sql/flow.h"

struct sql_use sql_use_within(struct sql_use outer, struct sql_use inner)
{
    if (outer.dependency > DEPENDENCY_AGGREGATION)
        return outer;
    if (inner.dependency > DEPENDENCY_AGGREGATION)
        return inner;
    return (struct sql_use){MAX(outer.dependency, inner.dependency), outer.masks || inner.masks};
}

void sql_flow_add(struct arena *arena, const struct sql_flow **set, struct sql_flow flow)
{
    for (const struct sql_flow *known = *set; known; known = known->next)
        if (known->table == flow.table && known->use.dependency == flow.use.dependency &&
            known->use.masks == flow.use.masks && slice_equal(known->field, flow.field))
            return;
    flow.next = *set;
    *set = memcpy(arena_alloc(arena, sizeof flow), &flow, sizeof flow);
}

void sql_flows_add(struct arena *arena, const struct sql_flow **set, const struct sql_flow *flows,
                   struct sql_use use)
{
    if (!*set && use.dependency == DEPENDENCY_IDENTITY) {
        *set = flows;
        return;
    }
    for (; flows; flows = flows->next)
        sql_flow_add(arena, set,
                     (struct sql_flow){.table = flows->table,
                                       .field = flows->field,
                                       .use = sql_use_within(use, flows->use)});
}

size_t sql_flows_count(const struct sql_flow *flows)
{
    size_t count = 0;
    for (; flows; flows = flows->next)
        count++;
    return count;
}

void sql_relation_add(struct arena *arena, struct sql_relation *relation, struct slice name,
                      const struct sql_flow *flows)
{
    if (relation->count >= relation->capacity) {
        relation->capacity = 2 * relation->count + 8;
        struct sql_column *grown = arena_alloc(arena, relation->capacity * sizeof *grown);
        if (relation->count)
            memcpy(grown, relation->columns, relation->count * sizeof *grown);
        relation->columns = grown;
    }
    relation->columns[relation->count++] = (struct sql_column){name, flows};
}

void sql_relation_extend(struct arena *arena, struct sql_relation *relation,
                         struct sql_relation other)
{
    for (size_t i = 0; i < other.count; i++)
        sql_relation_add(arena, relation, other.columns[i].name, other.columns[i].flows);
    sql_flows_add(arena, &relation->rows, other.rows, USED_AS(IDENTITY));
}

struct sql_relation sql_relation_part(struct sql_relation relation, size_t first, size_t end)
{
    return (struct sql_relation){.columns = first < end ? relation.columns + first : NULL,
                                 .count = end - first};
}

struct sql_column *sql_relation_find(struct sql_relation relation, struct slice name)
{
    for (size_t i = 0; i < relation.count; i++)
        if (slice_equal(relation.columns[i].name, name))
            return &relation.columns[i];
    return NULL;
}
