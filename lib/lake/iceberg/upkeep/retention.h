/* Which snapshots stay: those that a tag names, and on each branch those that were its head at any
 * time since its cutoff. The options stand in for the table's properties, and for those of the main
 * branch. Other branches keep their own. */
#ifndef ETIDE_LAKE_ICEBERG_UPKEEP_RETENTION_H
#define ETIDE_LAKE_ICEBERG_UPKEEP_RETENTION_H

#include "lake/iceberg/metadata.h"
#include "lake/table_format.h"

enum expiry_cause {
    EXPIRY_ASKED_FOR,
    EXPIRY_ON_COMMIT /* It removes no tag or branch, and its files are removed only later. */
};

/* What the table's retention gives up. */
struct expired {
    json_t *references; /* The names of branches and tags. */
    json_t *snapshots;  /* Their ids. */
};

/* Adds to both arrays, and sets the plan's cutoff. The error does not name the table. */
bool iceberg_choose_expired(const struct iceberg_metadata *metadata, enum expiry_cause cause,
                            struct expiry_plan *plan, struct expired *expired, struct error *error);

#endif
