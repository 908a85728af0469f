/* How the columns in an expression affect its value. */
#include <stdio.h>

#include "ops/lineage/sql/query.h"
#include "ops/lineage/sql/routines.h"

/* PostgreSQL's, and the usual ones of other engines. Any other function is a transformation. */
static const char aggregates[] =
    " any_value approx_count_distinct arg_max arg_min array_agg avg bit_and bit_or bit_xor bool_and"
    " bool_or corr count count_if covar_pop covar_samp every group_concat json_agg json_object_agg"
    " jsonb_agg jsonb_object_agg listagg max max_by median min min_by mode range_agg"
    " range_intersect_agg regr_avgx regr_avgy regr_count regr_intercept regr_r2 regr_slope regr_sxx"
    " regr_sxy regr_syy stddev stddev_pop stddev_samp string_agg sum var_pop var_samp variance"
    " xmlagg ";

/* These read whatever a string names. */
static const char xml_exports[] =
    " cursor_to_xml database_to_xml database_to_xml_and_xmlschema query_to_xml"
    " query_to_xml_and_xmlschema schema_to_xml schema_to_xml_and_xmlschema table_to_xml"
    " table_to_xml_and_xmlschema ";

/* In dateadd(day, 1, ts) of other engines, the unit parses as a column. */
static bool starts_with_unit(struct slice function, const json_t *arguments)
{
    const json_t *fields = sql_field(json_array_get(arguments, 0), "ColumnRef", "fields");
    return sql_word_in(function,
                       " dateadd datediff timeadd timediff timestampadd timestampdiff ") &&
           json_array_size(arguments) == 3 && json_array_size(fields) == 1 &&
           sql_word_in(sql_string(sql_last(fields)),
                       " year quarter month week day hour minute second millisecond microsecond ");
}

static void add_window_clauses(struct sql_scope *scope, const json_t *window, struct sql_use use,
                               const struct sql_flow **set)
{
    static const char *const clauses[] = {"partitionClause", "orderClause", "startOffset",
                                          "endOffset"};
    for (size_t i = 0; i < COUNT_OF(clauses); i++)
        sql_expression(scope, json_object_get(window, clauses[i]), use, set);
}

/* A named window may build on an earlier one. None may use a window itself. */
static void add_window(struct sql_scope *scope, const json_t *window, struct sql_use use,
                       const struct sql_flow **set)
{
    const json_t *windows = scope->windows;
    struct slice base = tree_text_at(window, json_object_get(window, "name") ? "name" : "refname");
    scope->windows = NULL;
    add_window_clauses(scope, window, use, set);
    for (size_t i = json_array_size(windows); base.size && i--;) {
        const json_t *named = json_object_get(json_array_get(windows, i), "WindowDef");
        if (slice_equal(tree_text_at(named, "name"), base)) {
            add_window_clauses(scope, named, use, set);
            base = tree_text_at(named, "refname");
        }
    }
    scope->windows = windows;
    if (base.size)
        sql_break(scope->resolver, window, "there is no window %s", phrase_quoted(base).text);
}

/* As in object_construct(*) or hash(*). Only a count reads no column. */
static void add_star_argument(struct sql_scope *scope, struct slice function, struct sql_use use,
                              const struct sql_flow **set)
{
    if (sql_word_in(function, " count count_big "))
        return;
    for (size_t i = 0; i < scope->from.count; i++)
        sql_flows_add(scope->resolver->arena, set, scope->from.columns[i].flows, use);
}

/* For a column that is picked by its position, or by a name in a string, so that it may be any. */
static void add_any_column(const struct sql_scope *scope, struct sql_use use,
                           const struct sql_flow **set)
{
    struct sql_use value = sql_use_within(use, USED_AS(TRANSFORMATION));
    for (const struct sql_scope *level = scope; level; level = level->outer)
        for (size_t i = 0; i < level->from.count; i++)
            sql_flows_add(scope->resolver->arena, set, level->from.columns[i].flows, value);
}

/* DuckDB's #2 parses as a prefix operator, and in a||#2 as the end of a longer one. A lone #
 * between two values is PostgreSQL's exclusive or. */
static bool is_positional_operator(const json_t *operation)
{
    struct slice name = sql_string(sql_last(json_object_get(operation, "name")));
    return slice_ends_with(name, SLICE("#")) &&
           (name.size > 1 || !json_object_get(operation, "lexpr"));
}

/* Snowflake's $2 is a column. Outside a select list it is far more likely a parameter. */
static bool is_positional(const struct sql_scope *scope, const json_t *node)
{
    if (json_object_get(node, "ParamRef"))
        return scope->is_selecting;
    return is_positional_operator(json_object_get(node, "A_Expr"));
}

/* A function that was scanned may return any column of the tables that its body names. One that was
 * not is taken to be built in, unless it is in a schema of the user's. */
static void add_tables_of_function(struct sql_scope *scope, const json_t *call, struct sql_use use,
                                   const struct sql_flow **set)
{
    struct sql_resolver *resolver = scope->resolver;
    const json_t *names = json_object_get(call, "funcname");
    struct slice name = sql_string(sql_last(names));
    struct text_list tables = {0};
    if (!sql_routine_reads(resolver->catalog, name, resolver->arena, &tables) &&
        json_array_size(names) > 1 &&
        !sql_word_in(sql_string(json_array_get(names, 0)), " pg_catalog safe net ")) {
        char message[512];
        snprintf(message, sizeof message,
                 "the function %s is taken to read only its arguments; if it reads a table, scan "
                 "its definition too",
                 phrase_quoted(name).text);
        sql_warn(resolver, call, message);
    }
    sql_flows_add_tables(resolver, set, tables, use);
}

static void add_call(struct sql_scope *scope, const json_t *call, struct sql_use use,
                     const struct sql_flow **set)
{
    struct slice name = sql_string(sql_last(json_object_get(call, "funcname")));
    const json_t *arguments = json_object_get(call, "args"),
                 *order = json_object_get(call, "agg_order"),
                 *filter = json_object_get(call, "agg_filter");
    bool is_aggregate =
        order || filter || json_object_get(call, "agg_distinct") || sql_word_in(name, aggregates);
    struct sql_use value = sql_use_within(
        use, (struct sql_use){is_aggregate ? DEPENDENCY_AGGREGATION : DEPENDENCY_TRANSFORMATION,
                              slice_equal(name, SLICE("count"))});
    for (size_t i = starts_with_unit(name, arguments); i < json_array_size(arguments); i++)
        sql_expression(scope, json_array_get(arguments, i), value, set);
    if (json_object_get(call, "agg_star"))
        add_star_argument(scope, name, value, set);
    if (sql_word_in(name, " columns identifier "))
        add_any_column(scope, value, set);
    /* In a select list it stands for any number of columns, which moves all those after it. */
    if (sql_word_in(name, " columns ") && scope->is_selecting)
        sql_break(scope->resolver, call,
                  "the columns that COLUMNS(...) gives are unknown; list them");
    add_tables_of_function(scope, call, value, set);
    sql_expression(scope, order,
                   json_object_get(call, "agg_within_group") ? value
                                                             : sql_use_within(use, USED_AS(SORT)),
                   set);
    sql_expression(scope, filter, sql_use_within(use, USED_AS(CONDITIONAL)), set);
    if (json_object_get(call, "over"))
        add_window(scope, json_object_get(call, "over"), sql_use_within(use, USED_AS(WINDOW)), set);
    if (sql_word_in(name, xml_exports))
        sql_break(scope->resolver, call, "what %s reads is unknown", phrase_quoted(name).text);
}

static void add_case(struct sql_scope *scope, const json_t *body, struct sql_use use,
                     const struct sql_flow **set)
{
    struct sql_use condition = sql_use_within(use, USED_AS(CONDITIONAL)),
                   value = sql_use_within(use, USED_AS(TRANSFORMATION));
    const json_t *branch;
    sql_expression(scope, json_object_get(body, "arg"), condition, set);
    EACH_NODE (json_object_get(body, "args"), branch) {
        sql_expression(scope, sql_field(branch, "CaseWhen", "expr"), condition, set);
        sql_expression(scope, sql_field(branch, "CaseWhen", "result"), value, set);
    }
    sql_expression(scope, json_object_get(body, "defresult"), value, set);
}

static void add_subquery(struct sql_scope *scope, const json_t *link, struct sql_use use,
                         const struct sql_flow **set)
{
    struct arena *arena = scope->resolver->arena;
    struct sql_relation result = sql_query(scope, json_object_get(link, "subselect"));
    sql_flows_add(arena, &scope->from.rows, result.rows, USED_AS(IDENTITY));
    if (sql_field_is(link, "subLinkType", "EXISTS_SUBLINK")) {
        sql_flows_add(arena, set, result.rows, sql_use_within(use, USED_AS(CONDITIONAL)));
        return;
    }
    if (!sql_field_is(link, "subLinkType", "EXPR_SUBLINK") ||
        sql_relation_placed(result) < result.count)
        use = sql_use_within(use, USED_AS(TRANSFORMATION));
    sql_expression(scope, json_object_get(link, "testexpr"), use, set);
    for (size_t i = 0; i < result.count; i++)
        sql_flows_add(arena, set, result.columns[i].flows, use);
}

/* Any node that is not known here is searched for those that are, so no column is missed. */
void sql_expression(struct sql_scope *scope, const json_t *node, struct sql_use use,
                    const struct sql_flow **set)
{
    const json_t *part;
    if (is_positional(scope, node))
        add_any_column(scope, use, set);
    EACH_NODE (node, part)
        sql_expression(scope, part, use, set);
    EACH_MEMBER ((json_t *)node, part) {
        if (slice_equal(MEMBER_NAME, SLICE("ColumnRef")))
            sql_flows_add(scope->resolver->arena, set, sql_reference_flows(scope, part), use);
        else if (slice_equal(MEMBER_NAME, SLICE("FuncCall")))
            add_call(scope, part, use, set);
        else if (slice_equal(MEMBER_NAME, SLICE("CaseExpr")))
            add_case(scope, part, use, set);
        else if (slice_equal(MEMBER_NAME, SLICE("SubLink")))
            add_subquery(scope, part, use, set);
        else
            sql_expression(scope, part, sql_use_within(use, USED_AS(TRANSFORMATION)), set);
    }
}
