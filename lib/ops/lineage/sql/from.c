/* The items of FROM: tables, CTEs, subqueries, functions and joins. */
#include "ops/lineage/sql/query.h"

/* Functions whose rows come from their arguments alone, by the columns that they give. */
static const char one_column[] =
    " unnest generate_series generate_subscripts regexp_matches regexp_split_to_table "
    "string_to_table json_object_keys jsonb_object_keys jsonb_path_query ",
                  value_column[] = " json_array_elements json_array_elements_text "
                                   "jsonb_array_elements jsonb_array_elements_text ",
                  key_and_value[] = " json_each json_each_text jsonb_each jsonb_each_text ",
                  listed_columns[] =
                      " json_to_record json_to_recordset jsonb_to_record jsonb_to_recordset ";

static struct sql_range *enter(struct sql_scope *scope, struct sql_relation relation,
                               const json_t *alias, struct slice name)
{
    relation = sql_rename(scope->resolver, relation, json_object_get(alias, "colnames"));
    sql_relation_extend(scope->resolver->arena, &scope->from, relation);
    return sql_range_add(scope->resolver, &scope->ranges,
                         alias ? tree_text_at(alias, "aliasname") : name, relation);
}

void sql_from_table(struct sql_scope *scope, const json_t *range)
{
    const struct sql_table *table = sql_catalog_table_at(scope->resolver->catalog, range);
    enter(scope, sql_read_table(scope->resolver, table), json_object_get(range, "alias"),
          tree_text_at(range, "relname"))
        ->table = table;
}

static struct sql_range *find_cte(const struct sql_scope *scope, const json_t *range)
{
    for (; scope && !json_object_get(range, "schemaname"); scope = scope->outer)
        for (struct sql_range *cte = scope->ctes; cte; cte = cte->next)
            if (slice_equal(cte->name, tree_text_at(range, "relname")))
                return cte;
    return NULL;
}

/* In `FROM orders o, o.items AS item` the rows are the elements of an array. Redshift also has
 * schemas that are named like tables, and only a catalog could tell which is meant. */
static void add_elements(struct sql_scope *scope, const json_t *range)
{
    const json_t *path = json_object_get(range, "path"), *alias = json_object_get(range, "alias");
    if (!sql_field(path, "ColumnRef", "may_be_row"))
        sql_break(scope->resolver, NULL, "%s may be a table, or an array in a column",
                  phrase_quoted(sql_relation_name(scope->resolver->arena, range)).text);
    struct sql_relation elements = {0};
    sql_add_all_fields(scope, path, &elements);
    sql_relation_add(scope->resolver->arena, &elements, tree_text_at(alias, "aliasname"),
                     elements.columns[0].flows);
    enter(scope, elements, alias, SLICE(""));
}

static void add_listed_columns(struct sql_scope *scope, const json_t *body)
{
    struct sql_relation relation = {0};
    const json_t *node;
    EACH_NODE (json_object_get(body, "columns"), node) {
        struct slice name = tree_text(sql_field(node, "ResTarget", "name"));
        const struct sql_flow *flows = NULL;
        sql_expression(scope, sql_field(node, "ResTarget", "val"), USED_AS(TRANSFORMATION), &flows);
        sql_relation_add(scope->resolver->arena, &relation, name, flows);
        scope->resolver->has_reshaped_star |= sql_is_star(name);
    }
    enter(scope, relation, json_object_get(body, "alias"), SLICE(""));
}

/* dbt may have declared it as a source, with the tags of all the tables that it stands for. */
static void check_pattern(struct sql_resolver *resolver, const json_t *range)
{
    const struct sql_table *table = sql_catalog_table_at(resolver->catalog, range);
    if (!table->definition)
        sql_break(resolver, NULL, "the tables that %s stands for are unknown",
                  phrase_quoted(table->name.bytes).text);
}

static void add_named(struct sql_scope *scope, const json_t *range)
{
    const json_t *path = sql_field(range, "path", "ColumnRef");
    if (path && sql_starts_in_scope(scope, path)) {
        add_elements(scope, range);
        return;
    }
    if (json_object_get(range, "is_pattern"))
        check_pattern(scope->resolver, range);
    struct sql_range *cte = find_cte(scope, range);
    if (!cte) {
        sql_from_table(scope, range);
        return;
    }
    if (cte->is_pending)
        sql_break(scope->resolver, range, "%s is used before it is defined; move it up in WITH",
                  phrase_quoted(cte->name).text);
    cte->is_read = true;
    enter(scope, cte->table ? sql_read_table(scope->resolver, cte->table) : cte->relation,
          json_object_get(range, "alias"), cte->name)
        ->table = cte->table;
}

/* `name` is for a column that has none of its own. */
static void add_call_columns(struct sql_scope *scope, const json_t *node, const json_t *definitions,
                             struct slice name, struct sql_relation *out)
{
    struct arena *arena = scope->resolver->arena;
    const json_t *call = json_object_get(node, "FuncCall"), *item;
    struct slice function = sql_string(sql_last(json_object_get(call, "funcname")));
    const struct sql_flow *flows = NULL;
    if (!definitions && sql_word_in(function, " unnest ")) {
        EACH_NODE (json_object_get(call, "args"), item) {
            flows = NULL;
            sql_expression(scope, item, USED_AS(TRANSFORMATION), &flows);
            sql_relation_add(arena, out, name.size ? name : function, flows);
        }
        return;
    }
    sql_expression(scope, node, USED_AS(TRANSFORMATION), &flows);
    EACH_NODE (definitions, item)
        sql_relation_add(arena, out, tree_text(sql_field(item, "ColumnDef", "colname")), flows);
    if (definitions && (sql_word_in(function, listed_columns) || sql_word_in(function, " unnest ")))
        return;
    if (sql_word_in(function, one_column)) {
        sql_relation_add(arena, out, name.size ? name : function, flows);
    } else if (sql_word_in(function, value_column)) {
        sql_relation_add(arena, out, SLICE("value"), flows);
    } else if (sql_word_in(function, key_and_value)) {
        sql_relation_add(arena, out, SLICE("key"), flows);
        sql_relation_add(arena, out, SLICE("value"), flows);
    } else {
        sql_break(scope->resolver, call,
                  "what the function %s in FROM reads and returns is unknown",
                  phrase_quoted(function.data ? function : name).text);
        if (!definitions)
            sql_relation_add(arena, out, SLICE(EVERY_COLUMN), flows);
    }
}

static void add_functions(struct sql_scope *scope, const json_t *body)
{
    const json_t *functions = json_object_get(body, "functions"),
                 *alias = json_object_get(body, "alias"), *function;
    struct sql_relation relation = {0};
    struct slice name = SLICE("");
    EACH_NODE (functions, function) {
        const json_t *pair = sql_field(function, "List", "items"), *call = json_array_get(pair, 0),
                     *definitions = sql_field(json_array_get(pair, 1), "List", "items");
        add_call_columns(
            scope, call, definitions ? definitions : json_object_get(body, "coldeflist"),
            json_array_size(functions) == 1 ? tree_text_at(alias, "aliasname") : SLICE(""),
            &relation);
        if (!name.size)
            name = sql_string(sql_last(sql_field(call, "FuncCall", "funcname")));
    }
    if (json_object_get(body, "ordinality"))
        sql_relation_add(scope->resolver->arena, &relation, SLICE("ordinality"), NULL);
    enter(scope, relation, alias, name);
}

/* The columns of USING or NATURAL, each made of both sides', unless it is one side's alone. */
static struct sql_relation merge_keys(struct sql_scope *scope, const json_t *join,
                                      struct sql_relation left, struct sql_relation right)
{
    struct sql_resolver *resolver = scope->resolver;
    struct sql_relation keys = {0};
    const json_t *name;
    EACH_NODE (json_object_get(join, "usingClause"), name)
        sql_relation_add(resolver->arena, &keys, sql_string(name), NULL);
    if (json_object_get(join, "isNatural")) {
        if (sql_relation_placed(left) < left.count || sql_relation_placed(right) < right.count)
            sql_break(resolver, NULL,
                      "NATURAL JOIN is over columns that are unknown; write USING, or scan the "
                      "definitions of its tables too");
        for (size_t i = 0; i < left.count; i++)
            if (!sql_is_star(left.columns[i].name) &&
                sql_relation_find(right, left.columns[i].name))
                sql_relation_add(resolver->arena, &keys, left.columns[i].name, NULL);
    }
    for (size_t i = 0; i < keys.count; i++)
        for (int is_right = 0; is_right < 2; is_right++) {
            const struct sql_flow *flows =
                sql_column_flows(resolver, is_right ? right : left, keys.columns[i].name, NULL);
            sql_flows_add(resolver->arena, &scope->from.rows, flows, USED_AS(JOIN));
            if (!sql_field_is(join, "jointype", is_right ? "JOIN_LEFT" : "JOIN_RIGHT"))
                sql_flows_add(resolver->arena, &keys.columns[i].flows, flows, USED_AS(IDENTITY));
        }
    return keys;
}

/* The columns of both sides, with each key once. The keys come first unless they `stay`. */
static struct sql_relation joined_columns(struct arena *arena, struct sql_relation sides,
                                          struct sql_relation keys, bool stay)
{
    struct sql_relation joined = {0};
    if (!stay)
        sql_relation_extend(arena, &joined, keys);
    for (size_t i = 0; i < sides.count; i++) {
        const struct sql_column *column = &sides.columns[i];
        const struct sql_column *key = sql_relation_find(keys, column->name);
        if (!key)
            sql_relation_add(arena, &joined, column->name, column->flows);
        else if (!sql_relation_find(joined, key->name))
            sql_relation_add(arena, &joined, key->name, key->flows);
    }
    /* A key may be among the unknown columns of a star. */
    for (size_t i = 0; i < keys.count; i++)
        if (!sql_relation_find(joined, keys.columns[i].name))
            sql_relation_add(arena, &joined, keys.columns[i].name, keys.columns[i].flows);
    return joined;
}

static void add_join(struct sql_scope *scope, const json_t *join)
{
    struct sql_resolver *resolver = scope->resolver;
    struct sql_range *earlier = scope->ranges;
    size_t first = scope->from.count;
    sql_from(scope, json_object_get(join, "larg"));
    size_t middle = scope->from.count;
    sql_from(scope, json_object_get(join, "rarg"));

    /* ON sees the columns of the two sides, and not those of earlier items. */
    struct sql_scope sides = *scope;
    sides.from = sql_relation_part(scope->from, first, scope->from.count);
    sql_rows_depend_on(&sides, json_object_get(join, "quals"), USED_AS(JOIN));
    sql_flows_add(resolver->arena, &scope->from.rows, sides.from.rows, USED_AS(IDENTITY));

    struct sql_relation keys =
        merge_keys(scope, join, sql_relation_part(scope->from, first, middle),
                   sql_relation_part(scope->from, middle, scope->from.count));
    if (json_object_get(join, "only_filters")) {
        scope->from.count = middle;
        return;
    }
    const json_t *alias = json_object_get(join, "alias"),
                 *key_alias = json_object_get(join, "join_using_alias");
    if (key_alias)
        sql_range_add(resolver, &scope->ranges, tree_text_at(key_alias, "aliasname"), keys);
    if (!keys.count && !alias)
        return;
    struct sql_relation joined =
        joined_columns(resolver->arena, sql_relation_part(scope->from, first, scope->from.count),
                       keys, json_object_get(join, "keys_stay"));
    resolver->has_moved_key |= keys.count && sql_relation_placed(joined) < joined.count;
    scope->from.count = first;
    if (alias)
        scope->ranges = earlier;
    enter(scope, joined, alias, SLICE(""));
}

void sql_from(struct sql_scope *scope, const json_t *node)
{
    const json_t *body;
    EACH_NODE (node, body)
        sql_from(scope, body);
    EACH_MEMBER ((json_t *)node, body) {
        if (slice_equal(MEMBER_NAME, SLICE("RangeVar"))) {
            add_named(scope, body);
        } else if (slice_equal(MEMBER_NAME, SLICE("JoinExpr"))) {
            add_join(scope, body);
        } else if (slice_equal(MEMBER_NAME, SLICE("RangeFunction"))) {
            add_functions(scope, body);
        } else if (slice_equal(MEMBER_NAME, SLICE("RangeColumns"))) {
            add_listed_columns(scope, body);
        } else if (slice_equal(MEMBER_NAME, SLICE("RangeTableSample"))) {
            sql_from(scope, json_object_get(body, "relation"));
        } else if (slice_equal(MEMBER_NAME, SLICE("RangeSubselect"))) {
            const struct sql_scope *outer = json_object_get(body, "lateral") ? scope : scope->outer;
            enter(scope, sql_query(outer, json_object_get(body, "subquery")),
                  json_object_get(body, "alias"), SLICE(""));
        } else {
            sql_break(scope->resolver, body, "XMLTABLE is not followed");
        }
    }
}
