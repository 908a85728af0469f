/* --schema and --partition-by: what they add to a table's schema, or that they agree with it. */
#ifndef ETIDE_LAKE_DECLARATION_H
#define ETIDE_LAKE_DECLARATION_H

#include "lake/config.h"
#include "lake/delta/snapshot.h"

struct delta_declaration {
    const struct delta_config *config;
    const struct delta_snapshot *snapshot;
    struct data_type columns; /* Those of --schema. */
};

/* The snapshot's schema with what is declared, in `arena`, and not yet settled. */
bool delta_declare(const struct delta_declaration *self, struct delta_schema *schema,
                   struct arena *arena, struct error *error);

#endif
