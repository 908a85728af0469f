/* The column that a query or a drawing is about, which the user gives as DATASET:COLUMN. */
#ifndef ETIDE_OPS_LINEAGE_SUBJECT_H
#define ETIDE_OPS_LINEAGE_SUBJECT_H

#include "ops/lineage/walk.h"

/* Finds the column that `text` names, and runs the walk from it. It is the walk's first item.
 * In a folder of partitions, the walk starts from each that has the column. */
bool subject_walk(struct graph *graph, const char *text, struct walk *walk, struct error *error);

#endif
