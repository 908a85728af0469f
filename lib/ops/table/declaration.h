/* --schema and --partition-by: what they add to a table's schema, or that they agree with it. */
#ifndef ETIDE_OPS_TABLE_DECLARATION_H
#define ETIDE_OPS_TABLE_DECLARATION_H

#include "lake/snapshot.h"
#include "ops/table/config.h"

struct table_declaration {
    const struct table_config *config;
    const struct table_snapshot *snapshot;
    struct data_type columns; /* Those of --schema. */
};

/* The snapshot's schema with what is declared, in `arena`, and not yet settled. */
bool table_declare(const struct table_declaration *self, struct table_schema *schema,
                   struct arena *arena, struct error *error);

#endif
