/* --history writes no version twice, so that a replay adds nothing. A key that goes from A to B and
 * back to A, all at one time, looks like such a replay, and its history then ends with B. This
 * finds those keys, so that the run can say so. A whole replay ends at B again, and is not among
 * them. */
#ifndef ETIDE_OPS_UPSERT_RETURNS_H
#define ETIDE_OPS_UPSERT_RETURNS_H

#include "ops/upsert/upsert.h"

/* In both, `written` is the caller's table, empty at first. A live row of it is a key that has
 * changed since it was last written, and holds the record that was written, or none for a delete.
 */

/* Call this after upsert_apply, with `compares_ties` set, saying whether the change was written. */
void returns_note(struct keyed_table *written, const struct upsert *upsert,
                  const struct map_key *key, enum upsert_effect effect, bool was_written);

/* The keys whose row is not the one that was last written. */
uint64_t returns_count(struct keyed_table *written, struct upsert *upsert);

#endif
