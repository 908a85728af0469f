/* The lineage of the parts of a statement. They nest in one another as the grammar does. */
#ifndef ETIDE_OPS_LINEAGE_SQL_QUERY_H
#define ETIDE_OPS_LINEAGE_SQL_QUERY_H

#include "ops/lineage/sql/scope.h"

/* expression.c */

/* Adds to `set` the flows into a node, or a list of them, or NULL. What affects the rows of
 * subqueries goes to those of the scope. */
void sql_expression(struct sql_scope *scope, const json_t *node, struct sql_use use,
                    const struct sql_flow **set);

static inline void sql_rows_depend_on(struct sql_scope *scope, const json_t *node,
                                      struct sql_use use)
{
    sql_expression(scope, node, use, &scope->from.rows);
}

/* from.c */

/* Brings an item of FROM, or a list of them, into the scope. */
void sql_from(struct sql_scope *scope, const json_t *node);

/* The same for the body of a RangeVar that names a table, and never a CTE. */
void sql_from_table(struct sql_scope *scope, const json_t *range);

/* select.c */

/* The scope inside the WITH clause of a statement's body, which need not have one. */
struct sql_scope sql_with(const struct sql_scope *outer, const json_t *body);

/* The columns of a list of ResTarget nodes, or of the expressions in a row of VALUES. */
struct sql_relation sql_select_list(struct sql_scope *scope, const json_t *list);

/* The result of a statement's node. */
struct sql_relation sql_query(const struct sql_scope *outer, const json_t *node);

/* stars.c */

/* If `node` is a StarExcept or AllFields, appends its columns to `out`. */
bool sql_expand_dialect_star(struct sql_scope *scope, const json_t *node, struct sql_relation *out);

/* Appends a star, all of whose columns are made from `value`. */
void sql_add_all_fields(struct sql_scope *scope, const json_t *value, struct sql_relation *out);

struct sql_relation sql_union_by_name(struct sql_resolver *resolver, struct sql_relation left,
                                      struct sql_relation right);

/* In `select *, 1 as email` the star may have an email too, and the name then means that one. So
 * each column also gets what the stars before it may have under its name. */
void sql_add_hidden_namesakes(struct sql_resolver *resolver, struct sql_relation *relation);

/* For a statement's result. A query on lineage takes any name that is not listed for one of the
 * star's, so the star must also have the flows of the unnamed columns. */
void sql_spread_unnamed(struct sql_resolver *resolver, struct sql_relation *relation);

/* change.c */

/* Adds the output of an INSERT, UPDATE or MERGE. Gives what that or a DELETE returns. */
struct sql_relation sql_change(const struct sql_scope *outer, const json_t *node);

/* The columns that the statement writes to a table; none at first. */
struct sql_relation *sql_output_to(struct sql_resolver *resolver, struct sql_table *table);

#endif
