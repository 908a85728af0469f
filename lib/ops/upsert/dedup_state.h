/* What a merge of ededup-upsert saves for the next batch: its rows, their versions, and the kinds
 * of the fields that it orders. Private to this folder. */
#ifndef ETIDE_OPS_UPSERT_DEDUP_STATE_H
#define ETIDE_OPS_UPSERT_DEDUP_STATE_H

#include "ops/upsert/intake.h"

/* All are borrowed. */
struct dedup_memory {
    struct upsert *upsert;
    struct journal *journal;
    struct intake *intake;
    struct aggregates *aggregates;
};

/* Names the parts to the runtime. `memory` is borrowed. */
void dedup_keep(struct dedup_memory *memory);

#endif
