/* How writers and expiry keep out of each other's way, by locks on the folder of a table's log.
 * Commits are safe without them.
 *
 * A run holds a lease on its data files, by a mark that is made from the UUID in their names.
 * Commits share the folder's lock, and expiry takes it alone, as does a writer that has lost a
 * race.
 *
 * An object store has no locks, so there the lock stays closed and does nothing. Expiry could harm
 * a writer in three ways, and each is ruled out by other means:
 *
 * 1. It could remove files that a run has written and not yet committed. So it spares files that no
 *    commit names for LEASE_SPARES_FILES, and a run commits none older than LEASE_FILES_LAST.
 * 2. It could remove a commit between a writer's seeing that version free and its conditional PUT,
 *    which would then succeed in a part of the log that nobody reads. So it spares commits for
 *    LEASE_SPARES_COMMITS, and a writer that took over LEASE_LOOK_LASTS from the one to the other
 *    does not report success.
 * 3. It could remove files that a restore is bringing back. No other change adds a file that is
 *    neither new nor in the table. So before it removes any, it commits the oldest version that it
 *    keeps, and then reads the log up to that commit. A restore that came first is seen, and its
 *    files stay. One that comes later sees that commit, and refuses any older version.
 *
 * The margins in 1 and 2 are far wider than the 15 minutes by which S3 lets a clock be wrong. */
#ifndef ETIDE_LAKE_WRITER_LEASE_H
#define ETIDE_LAKE_WRITER_LEASE_H

#include "base/buffer.h"
#include "base/reporter.h"
#include "base/uuid.h"
#include "io/folder_lock.h"
#include "value/time/calendar.h"

#define LEASE_SPARES_FILES (7 * DAY)
#define LEASE_FILES_LAST (6 * DAY)
#define LEASE_SPARES_COMMITS DAY
#define LEASE_LOOK_LASTS (12 * HOUR)

/* A file that is written in the course of a commit, under the lock, needs no lease. It is known as
 * ours by a UUID in its name that starts like this. */
#define LEASE_COMMIT_MARK "e71de0d0-"

/* `log` is a folder within the table's. Both are made if need be. */
bool writer_lease_open(struct folder_lock *lock, const char *table, const char *log,
                       struct error *error);

/* If it has to wait for long, it says so. */
void writer_lease_lock(struct folder_lock *lock, enum lock_mode mode, struct reporter *reporter,
                       const char *table);

void writer_lease_take(struct folder_lock *lock, const struct uuid *run);

/* A new UUID for the names of such files. */
struct uuid writer_lease_commit_uuid(void);

/* Appends a name for one of the run's data files. */
void writer_lease_add_name(struct buffer *out, const struct uuid *run, unsigned number,
                           const char *codec);

/* Whether a path ends in such a name. */
bool writer_lease_names(struct slice path);

/* Whether this is a name that we give, and the run that gave it can no longer commit the file. */
bool writer_lease_has_ended(const struct folder_lock *lock, const char *name, int64_t written_at);

#endif
