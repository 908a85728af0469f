/* A dbt project, from the manifest and the catalog that dbt writes. */
#ifndef ETIDE_OPS_LINEAGE_DBT_MANIFEST_H
#define ETIDE_OPS_LINEAGE_DBT_MANIFEST_H

#include "ops/lineage/sql/script.h"

/* Whether the text starts as a JSON object does, and neither SQL nor Jinja can. */
bool dbt_is_json(struct slice text);

/* Takes the models, snapshots, seeds and sources in `text`, the manifest at `path`. With no
 * `catalog_path` it uses the catalog.json beside it, if there is one. Unless the reader
 * `has_dialect` from the user, the manifest's adapter tells the dialect. */
bool dbt_read(struct sql_reader *reader, const char *path, struct slice text,
              const char *catalog_path, bool has_dialect, struct error *error);

#endif
