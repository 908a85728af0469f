/* One try at a commit, and the files that are written just for it: manifests, their list, and
 * position deletes. If it fails they are removed, and the next try writes its own. */
#ifndef ETIDE_LAKE_ICEBERG_ATTEMPT_ATTEMPT_H
#define ETIDE_LAKE_ICEBERG_ATTEMPT_ATTEMPT_H

#include "base/uuid.h"
#include "lake/iceberg/manifest.h"

struct attempt {
    const char *folder;
    const char *manifest_folder; /* Within that. It has their lists too. */
    const struct iceberg_metadata
        *metadata; /* With the schema and the spec that the commit sets. */
    int64_t snapshot_id, sequence;
    struct uuid uuid;
    unsigned files_named;
    struct text_list written;
    struct arena arena;
};

/* How the metadata spells the file that has this path from the table's folder. */
struct slice attempt_spell(struct attempt *attempt, struct slice name);

bool attempt_put(struct attempt *attempt, struct slice name, struct text_list pieces,
                 struct error *error);

/* Unless they may be needed, it removes the files. */
void attempt_end(struct attempt *attempt, bool keeps_files);

/* In manifest_writer.c. The entries are all of one spec, and are all of data or all of deletes. */
bool attempt_write_manifest(struct attempt *attempt, const struct iceberg_entry *entries,
                            size_t count, struct iceberg_listed *listed, struct error *error);

/* In list_writer.c. */
bool attempt_write_list(struct attempt *attempt, const struct iceberg_listed *manifests,
                        size_t count, struct slice *spelling, struct error *error);

/* In position_writer.c. It writes a position delete file for rows of the file `data`. */
struct row_set;
bool attempt_write_positions(struct attempt *attempt, const struct iceberg_entry *data,
                             const struct row_set *rows, struct iceberg_entry *entry,
                             struct error *error);

#endif
