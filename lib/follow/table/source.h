/* A Delta, Iceberg or Paimon table as a source: its rows as inserts, and then its changes.
 *
 * It has one lane. What is new is first copied whole into the source's folder, by the operator of
 * `etable changes`, and batches are cut from that copy. So a batch may end inside a commit, and
 * what has been copied no longer depends on the table. */
#ifndef ETIDE_FOLLOW_TABLE_SOURCE_H
#define ETIDE_FOLLOW_TABLE_SOURCE_H

#include "follow/source.h"

extern const struct follow_source_type table_source_type;

#endif
