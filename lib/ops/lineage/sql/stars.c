/* What other dialects can do with columns by their names: leave some out of a star, replace or
 * rename them, and match the branches of a union. */
#include "ops/lineage/sql/query.h"

static bool has_star(struct sql_relation relation)
{
    return sql_relation_placed(relation) < relation.count;
}

/* NULL unless just one column has the name. A catalog may have it in another case. */
static struct sql_column *only_column(struct sql_relation relation, struct slice name)
{
    struct sql_column *found = NULL;
    for (size_t i = 0; i < relation.count; i++) {
        if (!slice_equal_ignoring_case(relation.columns[i].name, name))
            continue;
        if (found)
            return NULL;
        found = &relation.columns[i];
    }
    return found;
}

/* Where two columns have the name both are kept, so no later position is known. */
static void drop_column(struct sql_resolver *resolver, struct sql_relation *relation,
                        struct slice name)
{
    struct sql_column *column = only_column(*relation, name);
    if (column) {
        const struct sql_column *end = relation->columns + --relation->count;
        memmove(column, column + 1, (size_t)(end - column) * sizeof *column);
    } else if (sql_relation_find(*relation, name)) {
        sql_break(resolver, NULL, "%s is left out of a * that has it twice; list the columns",
                  phrase_quoted(name).text);
    }
}

/* The new column takes the place of the old one, or comes last if that is among the unknown. */
static void put_column(struct sql_resolver *resolver, struct sql_relation *relation,
                       struct slice old_name, struct sql_column column)
{
    struct sql_column *old = only_column(*relation, old_name);
    if (old)
        *old = column;
    else
        sql_relation_add(resolver->arena, relation, column.name, column.flows);
}

static void expand_star_except(struct sql_scope *scope, const json_t *body,
                               struct sql_relation *out)
{
    struct sql_resolver *resolver = scope->resolver;
    struct sql_relation columns = {0}, before = {0};
    const json_t *node;
    sql_expand_star(scope, json_object_get(body, "star"), &columns);
    resolver->has_reshaped_star |= has_star(columns);
    EACH_NODE (json_object_get(body, "dropped"), node)
        drop_column(resolver, &columns, sql_string(node));
    EACH_NODE (json_object_get(body, "replaced"), node) {
        struct sql_column column = {.name = tree_text(sql_field(node, "ResTarget", "name"))};
        sql_expression(scope, sql_field(node, "ResTarget", "val"), USED_AS(IDENTITY),
                       &column.flows);
        put_column(resolver, &columns, column.name, column);
    }

    /* Two columns may swap their names, so each is looked for among the names as they were. */
    sql_relation_extend(resolver->arena, &before, columns);
    EACH_NODE (json_object_get(body, "renamed"), node) {
        struct slice old_name = tree_text(sql_field(node, "Rename", "old")),
                     new_name = tree_text(sql_field(node, "Rename", "new"));
        const struct sql_column *old = only_column(before, old_name);
        if (old)
            columns.columns[old - before.columns].name = new_name;
        else
            sql_relation_add(resolver->arena, &columns, new_name,
                             sql_column_flows(resolver, before, old_name, NULL));
    }
    for (size_t i = 0; json_object_get(body, "are_keys") && i < columns.count; i++)
        sql_flows_add(resolver->arena, &scope->from.rows, columns.columns[i].flows,
                      USED_AS(GROUP_BY));
    sql_relation_extend(resolver->arena, out, columns);
}

void sql_add_all_fields(struct sql_scope *scope, const json_t *value, struct sql_relation *out)
{
    const struct sql_flow *flows = NULL;
    sql_expression(scope, value, USED_AS(TRANSFORMATION), &flows);
    sql_relation_add(scope->resolver->arena, out, SLICE(EVERY_COLUMN), flows);
    scope->resolver->has_reshaped_star = true;
}

bool sql_expand_dialect_star(struct sql_scope *scope, const json_t *node, struct sql_relation *out)
{
    if (json_object_get(node, "StarExcept"))
        expand_star_except(scope, json_object_get(node, "StarExcept"), out);
    else if (json_object_get(node, "AllFields"))
        sql_add_all_fields(scope, sql_field(node, "AllFields", "arg"), out);
    else
        return false;
    return true;
}

/* Adds to each column of `result` what the branch has, or may have, under that name. */
static void add_by_name(struct sql_resolver *resolver, struct sql_relation *result,
                        struct sql_relation branch)
{
    for (struct sql_column *column = result->columns; column < result->columns + result->count;
         column++)
        sql_flows_add(resolver->arena, &column->flows,
                      sql_possible_flows(resolver, branch, column->name), USED_AS(IDENTITY));
    sql_flows_add(resolver->arena, &result->rows, branch.rows, USED_AS(IDENTITY));
}

struct sql_relation sql_union_by_name(struct sql_resolver *resolver, struct sql_relation left,
                                      struct sql_relation right)
{
    struct sql_relation result = {0};
    sql_relation_extend(resolver->arena, &result, left);
    for (size_t i = 0; i < right.count; i++)
        if (!sql_relation_find(result, right.columns[i].name))
            sql_relation_add(resolver->arena, &result, right.columns[i].name, NULL);
    add_by_name(resolver, &result, left);
    add_by_name(resolver, &result, right);
    resolver->has_reshaped_star |= has_star(result);
    return result;
}

/* Whether it is a table's star, and not one over the fields of a value. */
static bool is_star_of_table(const struct sql_column *column)
{
    return sql_is_star(column->name) && column->flows &&
           column->flows->use.dependency == DEPENDENCY_IDENTITY;
}

void sql_add_hidden_namesakes(struct sql_resolver *resolver, struct sql_relation *relation)
{
    struct sql_relation stars = {0};
    for (size_t i = 0; i < relation->count; i++) {
        struct sql_column *column = &relation->columns[i];
        if (is_star_of_table(column))
            sql_relation_add(resolver->arena, &stars, column->name, column->flows);
        else if (!sql_is_star(column->name) && !sql_is_unnamed(column->name))
            sql_flows_add(resolver->arena, &column->flows,
                          sql_possible_flows(resolver, stars, column->name), USED_AS(IDENTITY));
    }
}

void sql_spread_unnamed(struct sql_resolver *resolver, struct sql_relation *relation)
{
    struct sql_column *star = sql_relation_find(*relation, SLICE(EVERY_COLUMN));
    for (size_t i = 0; star && i < relation->count; i++)
        if (sql_is_unnamed(relation->columns[i].name))
            sql_flows_add(resolver->arena, &star->flows, relation->columns[i].flows,
                          USED_AS(TRANSFORMATION));
}
