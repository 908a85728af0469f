/* Statements that change the rows of a table: INSERT, UPDATE, MERGE and DELETE. */
#include "ops/lineage/sql/query.h"

struct sql_relation *sql_output_to(struct sql_resolver *resolver, struct sql_table *table)
{
    struct sql_output **end = &resolver->outputs;
    while (*end && (*end)->table != table)
        end = &(*end)->next;
    if (!*end) {
        *end = arena_zeroed(resolver->arena, sizeof **end);
        (*end)->table = table;
    }
    return &(*end)->relation;
}

/* Gives `values` the names in the list of `targets`, or without one those of the table. */
static struct sql_relation name_values(struct sql_resolver *resolver, const struct sql_table *table,
                                       const json_t *targets, struct sql_relation values)
{
    struct text_list names = {0};
    const json_t *node;
    EACH_NODE (targets, node)
        arena_append(resolver->arena, &names, tree_text(sql_field(node, "ResTarget", "name")));
    if (!targets)
        names = sql_catalog_columns(resolver->catalog, table, resolver->statement);
    struct sql_relation named = {.rows = values.rows};
    size_t placed = values.count ? sql_relation_placed(values) : 0, i = 0;
    for (; i < MIN(placed, names.count) && !sql_is_star(names.items[i]); i++)
        sql_relation_add(resolver->arena, &named, names.items[i], values.columns[i].flows);
    if (placed < values.count)
        sql_break(resolver, NULL,
                  "values are assigned by position from a * over columns that are unknown; list "
                  "them, or scan the definition of their table too");
    /* Where PostgreSQL fills the first columns, other engines skip those that they generate. */
    bool has_star = text_list_find(names, SLICE(EVERY_COLUMN)) >= 0;
    if (resolver->statement->is_translated && !has_star && placed && placed != names.count)
        sql_break(resolver, NULL, "%zu values are assigned to %zu columns of %s; list the columns",
                  placed, names.count, phrase_quoted(table->name.bytes).text);
    for (size_t rest = i; rest < placed; rest++)
        if (values.columns[rest].flows)
            sql_break(resolver, NULL,
                      "the column of %s that value %zu goes to is unknown; list the columns, or "
                      "scan its definition too",
                      phrase_quoted(table->name.bytes).text, rest + 1);
    for (; targets && i < names.count; i++)
        sql_relation_add(resolver->arena, &named, names.items[i], NULL);
    return named;
}

/* One column's share of SET (a, b) = ... */
static const struct sql_flow *part_of_row(struct sql_scope *scope, const json_t *assignment)
{
    const json_t *source = json_object_get(assignment, "source"),
                 *query = sql_field(source, "SubLink", "subselect");
    struct sql_relation row = query ? sql_query(scope, query)
                                    : sql_select_list(scope, sql_field(source, "RowExpr", "args"));
    size_t position = (size_t)tree_integer_at(assignment, "colno", 1);
    sql_flows_add(scope->resolver->arena, &scope->from.rows, row.rows, USED_AS(IDENTITY));
    if (position <= sql_relation_placed(row))
        return row.columns[position - 1].flows;
    sql_break(scope->resolver, NULL,
              "SET assigns by position from columns that are unknown; list them");
    return NULL;
}

static void assign(struct sql_scope *scope, const json_t *list, struct sql_relation *written)
{
    const json_t *node;
    EACH_NODE (list, node) {
        const json_t *value = sql_field(node, "ResTarget", "val"),
                     *part = json_object_get(value, "MultiAssignRef");
        const struct sql_flow *flows = part ? part_of_row(scope, part) : NULL;
        if (!part)
            sql_expression(scope, value, USED_AS(IDENTITY), &flows);
        sql_expression(scope, sql_field(node, "ResTarget", "indirection"), USED_AS(CONDITIONAL),
                       &flows);
        sql_relation_add(scope->resolver->arena, written,
                         tree_text(sql_field(node, "ResTarget", "name")), flows);
    }
}

static void add_conflict(struct sql_scope *scope, const json_t *clause,
                         struct sql_relation *written)
{
    struct sql_resolver *resolver = scope->resolver;
    struct sql_relation excluded = sql_relation_part(*written, 0, written->count);
    const json_t *node;
    sql_relation_add(resolver->arena, &excluded, SLICE(EVERY_COLUMN), NULL); /* The defaults. */
    sql_range_add(resolver, &scope->ranges, SLICE("excluded"), excluded);
    EACH_NODE (sql_field(clause, "infer", "indexElems"), node) {
        struct slice name = tree_text(sql_field(node, "IndexElem", "name"));
        sql_rows_depend_on(scope, sql_field(node, "IndexElem", "expr"), USED_AS(JOIN));
        for (int is_new = 0; name.data && is_new < 2; is_new++)
            sql_flows_add(resolver->arena, &scope->from.rows,
                          sql_column_flows(resolver, is_new ? excluded : scope->from, name, clause),
                          USED_AS(JOIN));
    }
    assign(scope, json_object_get(clause, "targetList"), written);
    sql_rows_depend_on(scope, json_object_get(clause, "whereClause"), USED_AS(FILTER));
}

static struct sql_relation insert(struct sql_scope *scope, const json_t *body,
                                  const struct sql_table *table)
{
    const json_t *query = json_object_get(body, "selectStmt"),
                 *conflict = json_object_get(body, "onConflictClause");
    struct sql_relation written =
        name_values(scope->resolver, table, json_object_get(body, "cols"),
                    query ? sql_query(scope->outer, query) : (struct sql_relation){0});
    if (conflict || json_object_get(body, "returningList"))
        sql_from_table(scope, json_object_get(body, "relation"));
    if (conflict)
        add_conflict(scope, conflict, &written);
    return written;
}

/* WHEN NOT MATCHED sees only the source. */
static struct sql_relation merge(struct sql_scope *scope, const json_t *body,
                                 const struct sql_table *table)
{
    struct sql_resolver *resolver = scope->resolver;
    struct sql_relation written = {0};
    const json_t *node;
    sql_from(scope, json_object_get(body, "sourceRelation"));
    struct sql_scope source = *scope;
    sql_from_table(scope, json_object_get(body, "relation"));
    sql_rows_depend_on(scope, json_object_get(body, "joinCondition"), USED_AS(JOIN));
    EACH_NODE (json_object_get(body, "mergeWhenClauses"), node) {
        const json_t *clause = json_object_get(node, "MergeWhenClause"),
                     *targets = json_object_get(clause, "targetList");
        bool is_matched = json_object_get(clause, "matched");
        sql_rows_depend_on(is_matched ? scope : &source, json_object_get(clause, "condition"),
                           USED_AS(FILTER));
        if (is_matched)
            assign(scope, targets, &written);
        else
            sql_relation_extend(
                resolver->arena, &written,
                name_values(resolver, table, targets,
                            sql_select_list(&source, json_object_get(clause, "values"))));
    }
    sql_flows_add(resolver->arena, &written.rows, source.from.rows, USED_AS(IDENTITY));
    return written;
}

static struct sql_relation update_or_delete(struct sql_scope *scope, const json_t *body)
{
    struct sql_relation written = {0};
    sql_from_table(scope, json_object_get(body, "relation"));
    sql_from(scope, json_object_get(body, "fromClause"));
    sql_from(scope, json_object_get(body, "usingClause"));
    assign(scope, json_object_get(body, "targetList"), &written);
    sql_rows_depend_on(scope, json_object_get(body, "whereClause"), USED_AS(FILTER));
    return written;
}

static void write_through(struct sql_resolver *resolver, const struct sql_table *view)
{
    struct text_list reached = {0};
    if (!view->bases.count)
        return;
    sql_break(resolver, NULL, "what is written through the view %s is not followed",
              phrase_quoted(view->name.bytes).text);
    arena_append(resolver->arena, &reached, view->name.bytes);
    for (size_t i = 0; i < reached.count; i++) {
        struct sql_table *table = sql_catalog_table(resolver->catalog, reached.items[i]);
        sql_output_to(resolver, table);
        for (size_t j = 0; j < table->bases.count; j++)
            if (text_list_find(reached, table->bases.items[j]) < 0)
                arena_append(resolver->arena, &reached, table->bases.items[j]);
    }
}

struct sql_relation sql_change(const struct sql_scope *outer, const json_t *node)
{
    struct sql_resolver *resolver = outer->resolver;
    const json_t *body = json_object_iter_value(json_object_iter((json_t *)node));
    struct sql_table *table =
        sql_catalog_table_at(resolver->catalog, json_object_get(body, "relation"));
    struct sql_scope with = sql_with(outer, body), scope = sql_scope_within(&with);
    struct sql_relation written;
    if (json_object_get(node, "InsertStmt"))
        written = insert(&scope, body, table);
    else if (json_object_get(node, "MergeStmt"))
        written = merge(&scope, body, table);
    else
        written = update_or_delete(&scope, body);
    struct sql_relation returned = sql_select_list(&scope, json_object_get(body, "returningList"));
    sql_flows_add(resolver->arena, &written.rows, scope.from.rows, USED_AS(IDENTITY));
    if (!json_object_get(node, "DeleteStmt")) {
        sql_relation_extend(resolver->arena, sql_output_to(resolver, table), written);
        write_through(resolver, table);
    }
    returned.rows = written.rows;
    return returned;
}
