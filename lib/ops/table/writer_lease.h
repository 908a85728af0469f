/* How writers and expiry keep out of each other's way, by locks on the log's folder. They end with
 * their process, so a crash leaves nothing to clear. Commits are safe without them.
 *
 * A run claims its data files by a lock on one byte, chosen by the UUID in their names. Commits
 * share flock, and expiry takes it alone, as does a writer that has lost a race. */
#ifndef ETIDE_OPS_TABLE_WRITER_LEASE_H
#define ETIDE_OPS_TABLE_WRITER_LEASE_H

#include "base/uuid.h"
#include "operator/context.h"

/* Makes the folders if need be. Returns a descriptor, or -1. */
int delta_log_open(const char *folder, struct error *error);

void writer_lease(int log, const struct uuid *run);
void writer_lease_add_name(struct buffer *out, const struct uuid *run, unsigned number,
                           const char *codec);

enum writer_lease {
    CLAIM_FOREIGN, /* Not a name that we give. */
    CLAIM_HELD,
    CLAIM_ENDED
};

enum writer_lease writer_lease_on(int log, const char *name);

bool writer_lease_any(int log);

/* `how` is as for flock. It waits, and says so. */
void delta_log_lock(int log, int how, struct context *context, const char *folder);

#endif
