/* How writers and expiry keep out of each other's way, by locks on the log's folder. They end with
 * their process, so a crash leaves nothing to clear. Commits are safe without them.
 *
 * A run claims its data files by a lock on one byte, chosen by the UUID in their names. Commits
 * share flock, and expiry takes it alone, as does a writer that has lost a race. */
#ifndef ETIDE_TABLE_CLAIM_H
#define ETIDE_TABLE_CLAIM_H

#include "base/uuid.h"
#include "stream/job.h"

/* Makes the folders if need be. Returns a descriptor, or -1. */
int delta_log_open(const char *folder, struct error *error);

void delta_claim(int log, const struct uuid *run);
void delta_claim_add_name(struct buffer *out, const struct uuid *run, unsigned number,
                          const char *codec);

enum delta_claim {
    CLAIM_FOREIGN, /* Not a name that we give. */
    CLAIM_HELD,
    CLAIM_ENDED
};

enum delta_claim delta_claim_on(int log, const char *name);

bool delta_claim_any(int log);

/* `how` is as for flock. It waits, and says so. */
void delta_log_lock(int log, int how, struct job *job, const char *folder);

#endif
