/* How writers and expiry keep out of each other's way, by locks on the folder of a table's log.
 * Commits are safe without them.
 *
 * A run holds a lease on its data files, by a mark that is made from the UUID in their names.
 * Commits share the folder's lock, and expiry takes it alone, as does a writer that has lost a
 * race. */
#ifndef ETIDE_LAKE_WRITER_LEASE_H
#define ETIDE_LAKE_WRITER_LEASE_H

#include "base/buffer.h"
#include "base/reporter.h"
#include "base/uuid.h"
#include "io/folder_lock.h"

/* `log` is a folder within the table's. Both are made if need be. */
bool writer_lease_open(struct folder_lock *lock, const char *table, const char *log,
                       struct error *error);

/* If it has to wait for long, it says so. */
void writer_lease_lock(struct folder_lock *lock, enum lock_mode mode, struct reporter *reporter,
                       const char *table);

void writer_lease_take(struct folder_lock *lock, const struct uuid *run);

/* Appends a name for one of the run's data files. */
void writer_lease_add_name(struct buffer *out, const struct uuid *run, unsigned number,
                           const char *codec);

/* Whether this is a name that we give, and the run that gave it is over. */
bool writer_lease_has_ended(const struct folder_lock *lock, const char *name);

#endif
