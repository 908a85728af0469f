/* The files of snapshots that have expired on a commit. A reader may still be busy with one of
 * those snapshots, so the files stay for a while. No metadata leads to them any more, so each such
 * expiry leaves a list of them, as data/_expired/TIME-UUID.avro. Each record is a path from the
 * table's folder, and the header's key "snapshots" has the ids as a JSON array.
 *
 * It is written after the snapshots have gone, so it never lists a file that is needed, and is
 * removed after its files. intent.h covers a crash before it is written. */
#ifndef ETIDE_LAKE_ICEBERG_UPKEEP_LEFTOVERS_H
#define ETIDE_LAKE_ICEBERG_UPKEEP_LEFTOVERS_H

#include "format/json/tree.h"
#include "lake/table_format.h"

/* Whether a path from the table's folder stays within that. Only such files are ever listed. */
bool iceberg_is_plain_name(struct slice name);

/* `ids` is an array. The names are paths from the table's folder. */
bool iceberg_leftovers_write(const char *folder, const json_t *ids, struct text_list names,
                             struct error *error);

/* Files whose snapshots expired by *cutoff, in milliseconds, have waited long enough. `older_than`
 * may be NULL, and can only shorten the wait. */
bool iceberg_leftovers_cutoff(const struct table_snapshot *snapshot, const int64_t *older_than,
                              int64_t *cutoff, struct error *error);

/* Removes the oldest few lists that have waited long enough, with their files. */
bool iceberg_leftovers_remove(const struct table_snapshot *snapshot, struct error *error);

/* For an expiry that was asked for: notes every listed file, as needed if it must still wait. The
 * lists of the others join the plan's `metadata`. */
bool iceberg_leftovers_note(struct expiry_plan *plan, struct error *error);

#endif
