/* The SQL that dbt runs beside a model's query: hooks, and macros that run statements. It is not
 * followed, so a table that it names is marked as broken, and a macro that may write gets a
 * warning.
 */
#ifndef ETIDE_OPS_LINEAGE_DBT_HOOKS_H
#define ETIDE_OPS_LINEAGE_DBT_HOOKS_H

#include "ops/lineage/sql/script.h"

/* `statement` gives the node's source. */
bool dbt_read_hooks(struct sql_reader *reader, const json_t *manifest, const json_t *node,
                    struct sql_statement statement, struct error *error);

/* The same for a node of on-run-start or on-run-end. */
bool dbt_read_operation(struct sql_reader *reader, const json_t *manifest, const json_t *node,
                        struct sql_statement statement, struct error *error);

#endif
