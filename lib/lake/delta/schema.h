/* A table's schema, between the log's JSON and a tree of types. */
#ifndef ETIDE_LAKE_DELTA_SCHEMA_H
#define ETIDE_LAKE_DELTA_SCHEMA_H

#include "format/json/tree.h"
#include "lake/schema.h"

/* From a metaData action. All of the result is in `arena`. */
bool delta_schema_read(struct table_schema *schema, const json_t *metadata, struct arena *arena,
                       struct error *error);

/* A new document for a metaData action's schemaString; NULL if that is damaged. */
json_t *delta_schema_document(const json_t *metadata);

/* A new item for such a document's "fields". */
json_t *delta_schema_field(const struct data_type *column);

#endif
