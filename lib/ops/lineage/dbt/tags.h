/* The tags and meta of a dbt node and of its columns. */
#ifndef ETIDE_OPS_LINEAGE_DBT_TAGS_H
#define ETIDE_OPS_LINEAGE_DBT_TAGS_H

#include "ops/lineage/sql/catalog.h"

/* A column's tags become the table's `tags`. Those of the whole node, and the keys in meta that are
 * true, become its `labels`, since they are as often about something else. */
void dbt_read_tags(struct arena *arena, struct sql_table *table, const json_t *node);

/* A copy, perhaps in lower case. */
struct slice dbt_copy_name(struct arena *arena, struct slice name, bool lowers);

/* The name of a documented column, which may be in quotes. */
struct slice dbt_column_name(struct arena *arena, struct slice name, const json_t *column);

#endif
