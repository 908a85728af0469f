/* The records of a batch whose columns are still to be inferred. They wait in a spool, in bundles,
 * and tasks do most of the work on those both times that they are gone through.
 *
 * On the way in, a task holds a bundle against a copy of the evidence so far. Few bundles add to
 * it, and only those are shown to the real inference, in order. On the way out, a task gives each
 * record to a digester. */
#ifndef ETIDE_OPS_TABLE_HELD_RECORDS_H
#define ETIDE_OPS_TABLE_HELD_RECORDS_H

#include "base/budget.h"
#include "base/task_ring.h"
#include "lake/types/inference.h"
#include "store/spool.h"
#include "value/entry.h"

/* A zeroed one can be released. */
struct held_records {
    struct column_inference *inference;
    size_t cell_count, bundle_count;
    struct spool spool;
    struct task_ring bundles;
    struct buffer packed;
};

/* The inference is borrowed. Entries are kept with `cell_count` cells. */
void held_records_init(struct held_records *held, struct column_inference *inference,
                       size_t cell_count, const struct budget *budget);
void held_records_release(struct held_records *held);

bool held_records_add(struct held_records *held, const struct entry *entry, struct error *error);

/* After the last one: completes the inference's evidence. */
bool held_records_settle(struct held_records *held, struct error *error);

struct held_record_taker {
    const struct digester *digester; /* If it is NULL, so are the digests. */
    bool (*take)(void *self, const struct entry *entry, const void *digest, struct error *error);
    void *self;
};

/* Then this gives them back in order, and leaves it empty. */
bool held_records_replay(struct held_records *held, struct held_record_taker taker,
                         struct error *error);

#endif
