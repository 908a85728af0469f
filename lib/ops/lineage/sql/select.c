/* Queries: WITH, SELECT, VALUES and set operations. */
#include <stdio.h>

#include "ops/lineage/sql/query.h"

/* Stars can double the columns at each level, and nested recursion the work. */
enum {
    MOST_COLUMNS = 10000,
    MOST_QUERIES = 100000
};

static struct sql_relation select_result(const struct sql_scope *outer, const json_t *select);

static struct sql_relation unknown_columns(struct sql_resolver *resolver)
{
    struct sql_relation relation = {0};
    sql_relation_add(resolver->arena, &relation, SLICE(EVERY_COLUMN), NULL);
    return relation;
}

static bool have_same_names(struct sql_relation a, struct sql_relation b, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (!slice_equal(a.columns[i].name, b.columns[i].name))
            return false;
    return true;
}

/* Whether the columns at this position of two branches match. Two stars over the same table do,
 * whatever its columns are. */
static bool line_up(const struct sql_resolver *resolver, struct sql_relation left,
                    struct sql_relation right, size_t position)
{
    const struct sql_column *a = &left.columns[position], *b = &right.columns[position];
    if (!sql_is_star(a->name) || !sql_is_star(b->name))
        return sql_is_star(a->name) == sql_is_star(b->name);
    if (resolver->has_moved_key && !have_same_names(left, right, position))
        return false;
    return !resolver->has_reshaped_star && a->flows && b->flows &&
           a->flows->table == b->flows->table;
}

/* Adds another branch, or another row of VALUES, by position. */
static void add_branch(struct sql_resolver *resolver, struct sql_relation *result,
                       struct sql_relation branch)
{
    size_t i = 0;
    for (; i < MIN(result->count, branch.count) && line_up(resolver, *result, branch, i); i++)
        sql_flows_add(resolver->arena, &result->columns[i].flows, branch.columns[i].flows,
                      USED_AS(IDENTITY));
    sql_flows_add(resolver->arena, &result->rows, branch.rows, USED_AS(IDENTITY));
    if (i == MAX(result->count, branch.count))
        return;
    if (sql_relation_placed(*result) == result->count &&
        sql_relation_placed(branch) == branch.count)
        sql_break(resolver, NULL, "one branch has %zu columns and another %zu", result->count,
                  branch.count);
    else
        sql_break(resolver, NULL,
                  "branches are matched by position, and one has a * over columns that are "
                  "unknown; list them, or scan the definition of their table too");
}

static size_t count_flows(struct sql_relation relation)
{
    size_t count = sql_flows_count(relation.rows);
    for (size_t i = 0; i < relation.count; i++)
        count += sql_flows_count(relation.columns[i].flows);
    return count;
}

/* Starts from the first branch, and goes round until nothing more flows. */
static void resolve_recursive(const struct sql_scope *scope, struct sql_range *cte,
                              const json_t *select, const json_t *names)
{
    struct sql_resolver *resolver = scope->resolver;
    struct sql_scope inner = sql_with(scope, select);
    cte->relation =
        sql_rename(resolver, select_result(&inner, json_object_get(select, "larg")), names);
    cte->is_pending = false;
    size_t before;
    do {
        before = count_flows(cte->relation);
        add_branch(resolver, &cte->relation,
                   sql_rename(resolver, select_result(scope, select), names));
    } while (cte->is_read && count_flows(cte->relation) > before);
}

static void resolve_cte(const struct sql_scope *scope, struct sql_range *cte, const json_t *body,
                        bool is_recursive)
{
    struct sql_resolver *resolver = scope->resolver;
    const json_t *query = json_object_get(body, "ctequery"),
                 *names = json_object_get(body, "aliascolnames");
    struct map_key key = map_key_of(cte->name);
    const struct sql_table *namesake = map_find(&resolver->catalog->tables, &key);
    if (json_object_get(body, "search_clause") || json_object_get(body, "cycle_clause"))
        sql_break(resolver, body, "SEARCH and CYCLE are not followed");
    if (namesake && namesake->stands_for)
        cte->table = namesake->stands_for;
    else if (is_recursive &&
             sql_field_is(json_object_get(query, "SelectStmt"), "op", "SETOP_UNION"))
        resolve_recursive(scope, cte, json_object_get(query, "SelectStmt"), names);
    else
        cte->relation = sql_rename(resolver, sql_query(scope, query), names);
    cte->is_pending = false;
}

struct sql_scope sql_with(const struct sql_scope *outer, const json_t *body)
{
    struct sql_scope scope = sql_scope_within(outer);
    const json_t *list = sql_field(body, "withClause", "ctes"), *node;
    bool is_recursive = sql_field(body, "withClause", "recursive");
    struct sql_range *waiting = NULL;
    for (size_t i = json_array_size(list); i--;)
        sql_range_add(scope.resolver, &waiting,
                      tree_text(sql_field(json_array_get(list, i), "CommonTableExpr", "ctename")),
                      unknown_columns(scope.resolver))
            ->is_pending = true;
    /* With RECURSIVE every name is seen from the start, and otherwise only after its query. */
    if (is_recursive)
        scope.ctes = waiting;
    for (size_t i = 0; waiting; i++) {
        struct sql_range *cte = waiting;
        waiting = cte->next;
        node = json_array_get(list, i);
        struct sql_scope inside = scope;
        bool reads_itself = is_recursive || sql_field(node, "CommonTableExpr", "is_recursive");
        if (!is_recursive) {
            cte->next = scope.ctes;
            scope.ctes = cte;
        }
        resolve_cte(reads_itself ? &scope : &inside, cte, json_object_get(node, "CommonTableExpr"),
                    reads_itself);
    }
    return scope;
}

static struct slice numbered_name(struct arena *arena, size_t number)
{
    char name[32];
    snprintf(name, sizeof name, "column%zu", number);
    return arena_copy(arena, slice_of(name));
}

struct sql_relation sql_select_list(struct sql_scope *scope, const json_t *list)
{
    struct arena *arena = scope->resolver->arena;
    struct sql_relation result = {0};
    const json_t *node;
    scope->selected = &result;
    scope->is_selecting = true;
    EACH_NODE (list, node) {
        const json_t *target = json_object_get(node, "ResTarget"),
                     *value = target ? json_object_get(target, "val") : node;
        if (!sql_expand_star(scope, value, &result) &&
            !sql_expand_dialect_star(scope, value, &result)) {
            const struct sql_flow *flows = NULL;
            sql_expression(scope, value, USED_AS(IDENTITY), &flows);
            sql_relation_add(arena, &result,
                             target ? sql_target_name(arena, target)
                                    : numbered_name(arena, result.count + 1),
                             flows);
        }
        if (result.count > MOST_COLUMNS) {
            sql_break(scope->resolver, target, "a query has more than %s columns",
                      phrase_count(MOST_COLUMNS).text);
            result = unknown_columns(scope->resolver);
            break;
        }
    }
    scope->selected = NULL;
    scope->is_selecting = false;
    return result;
}

/* The column of the select list that a key means by its position or its name, if any. To GROUP BY
 * the name of an input comes first. */
static const struct sql_column *selected_by(struct sql_scope *scope, const json_t *key,
                                            enum dependency dependency)
{
    const json_t *number = sql_field(key, "A_Const", "ival"),
                 *fields = sql_field(key, "ColumnRef", "fields");
    if (number) {
        int64_t position = tree_integer_at(number, "ival", 0);
        if (position > 0 && (size_t)position <= sql_relation_placed(*scope->selected))
            return &scope->selected->columns[position - 1];
        sql_break(scope->resolver, json_object_get(key, "A_Const"),
                  "the column at this position is unknown; give its name");
    }
    struct slice name = sql_string(sql_last(fields));
    if (json_array_size(fields) != 1 ||
        (dependency == DEPENDENCY_GROUP_BY && sql_relation_find(scope->from, name)))
        return NULL;
    return sql_relation_find(*scope->selected, name);
}

static void add_keys(struct sql_scope *scope, const json_t *list, struct sql_use use)
{
    const json_t *node;
    EACH_NODE (list, node) {
        const json_t *key =
            json_object_get(node, "SortBy") ? sql_field(node, "SortBy", "node") : node;
        const struct sql_column *column = selected_by(scope, key, use.dependency);
        if (column)
            sql_flows_add(scope->resolver->arena, &scope->from.rows, column->flows, use);
        else if (json_object_get(key, "GroupingSet"))
            add_keys(scope, sql_field(key, "GroupingSet", "content"), use);
        else if (json_object_get(key, "RowExpr") && use.dependency == DEPENDENCY_GROUP_BY)
            add_keys(scope, sql_field(key, "RowExpr", "args"), use);
        else
            sql_rows_depend_on(scope, key, use);
    }
}

/* No value comes from the right of EXCEPT: it only takes rows away. */
static struct sql_relation combine(const struct sql_scope *scope, const json_t *select)
{
    struct sql_resolver *resolver = scope->resolver;
    struct sql_relation left = select_result(scope, json_object_get(select, "larg")),
                        right = select_result(scope, json_object_get(select, "rarg"));
    if (!sql_field_is(select, "op", "SETOP_EXCEPT")) {
        if (json_object_get(select, "by_name"))
            return sql_union_by_name(resolver, left, right);
        add_branch(resolver, &left, right);
        return left;
    }
    sql_flows_add(resolver->arena, &left.rows, right.rows, USED_AS(IDENTITY));
    for (size_t i = 0; i < right.count; i++)
        sql_flows_add(resolver->arena, &left.rows, right.columns[i].flows, USED_AS(FILTER));
    return left;
}

static struct sql_relation values_result(struct sql_scope *scope, const json_t *rows)
{
    struct sql_relation result =
        sql_select_list(scope, sql_field(json_array_get(rows, 0), "List", "items"));
    for (size_t i = 1; i < json_array_size(rows); i++)
        add_branch(scope->resolver, &result,
                   sql_select_list(scope, sql_field(json_array_get(rows, i), "List", "items")));
    return result;
}

static struct sql_relation select_result(const struct sql_scope *outer, const json_t *select)
{
    struct sql_resolver *resolver = outer->resolver;
    if (++resolver->queries > MOST_QUERIES) {
        sql_break(resolver, NULL, "the statement is too intricate to follow; split it into views");
        return unknown_columns(resolver);
    }
    struct sql_scope with = sql_with(outer, select), scope = sql_scope_within(&with);
    const json_t *values = json_object_get(select, "valuesLists");
    struct sql_relation result;
    scope.windows = json_object_get(select, "windowClause");
    if (values || json_object_get(select, "larg")) {
        result = values ? values_result(&scope, values) : combine(&with, select);
        sql_relation_extend(resolver->arena, &scope.from, result);
    } else {
        sql_from(&scope, json_object_get(select, "fromClause"));
        result = sql_select_list(&scope, json_object_get(select, "targetList"));
    }
    if (json_object_get(select, "names_may_repeat"))
        sql_add_hidden_namesakes(resolver, &result);
    scope.selected = &result;
    sql_rows_depend_on(&scope, json_object_get(select, "whereClause"), USED_AS(FILTER));
    add_keys(&scope, json_object_get(select, "groupClause"), USED_AS(GROUP_BY));
    sql_rows_depend_on(&scope, json_object_get(select, "havingClause"), USED_AS(FILTER));
    add_keys(&scope, json_object_get(select, "distinctClause"), USED_AS(SORT));
    add_keys(&scope, json_object_get(select, "sortClause"), USED_AS(SORT));
    sql_rows_depend_on(&scope, json_object_get(select, "limitOffset"), USED_AS(FILTER));
    sql_rows_depend_on(&scope, json_object_get(select, "limitCount"), USED_AS(FILTER));
    result.rows = scope.from.rows;
    return result;
}

struct sql_relation sql_query(const struct sql_scope *outer, const json_t *node)
{
    if (json_object_get(node, "SelectStmt"))
        return select_result(outer, json_object_get(node, "SelectStmt"));
    if (!json_object_get(node, "ExecuteStmt"))
        return sql_change(outer, node);
    sql_break(outer->resolver, NULL, "EXECUTE is not followed");
    return unknown_columns(outer->resolver);
}
