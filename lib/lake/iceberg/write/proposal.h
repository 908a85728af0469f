/* A change to a table's metadata, and the two ways to commit one: through the table's catalog, or,
 * if it has none, by making the next vN.metadata.json in its folder. */
#ifndef ETIDE_LAKE_ICEBERG_WRITE_PROPOSAL_H
#define ETIDE_LAKE_ICEBERG_WRITE_PROPOSAL_H

#include "lake/iceberg/catalog/table.h"
#include "lake/iceberg/metadata.h"

/* Set on the tables that we make in folders, since their hint is written only afterwards. */
#define ICEBERG_CATALOG_PROPERTY "etide.catalog"

struct proposal {
    struct catalog_commit commit;
    const char *folder;
    const struct iceberg_metadata *base; /* NULL if the table is to be made. */
};

/* It starts with no updates, and the requirement that the table is the one that `base` is of. */
void proposal_init(struct proposal *self, const char *folder, const struct iceberg_metadata *base);
void proposal_release(struct proposal *self);

/* Requires that a branch or tag is where `base` has it. */
void proposal_require_reference(struct proposal *self, const char *name);

/* Set the commit's `fate` first. */
bool proposal_commit(const struct proposal *self, struct storage_receipt *receipt,
                     struct error *error);

/* Fails unless the table is of format version 2, and we can commit without going around a catalog.
 */
bool iceberg_check_writable(const char *folder, const struct iceberg_metadata *metadata,
                            struct error *error);

/* The rest is in folder.c. */
bool iceberg_folder_check(const char *folder, const struct iceberg_metadata *metadata,
                          struct error *error);
bool iceberg_folder_commit(const struct proposal *proposal, struct storage_receipt *receipt,
                           struct error *error);

/* The location of a table that is to be made in the folder, as a new reference; or NULL. */
json_t *iceberg_folder_location(const char *folder, struct error *error);

#endif
