/* Folders of partitions. Each file such as out/day=2026-03-01/part.parquet is a dataset of its own,
 * and the folder out stands for all of them. */
#ifndef ETIDE_OPS_LINEAGE_PARTITIONS_H
#define ETIDE_OPS_LINEAGE_PARTITIONS_H

#include "ops/lineage/graph.h"

/* What comes before the NAME=VALUE folders that the file is in. Empty if it is not in one. */
struct slice partitions_folder_of(struct slice path);

/* Whether it is a partition's file that is no longer in its folder. A folder that is gone itself
 * may be on another machine, so its partitions stay. So do those on S3, which is not asked. */
bool partition_is_removed(const struct dataset *dataset);

/* Appends the datasets of the one folder that a user's name means, and none if it means no folder.
 * It fails if the name fits several. */
bool partitions_find(struct graph *graph, struct slice name, struct datasets *found,
                     struct error *error);

#endif
