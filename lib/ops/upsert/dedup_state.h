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

bool dedup_save(const struct dedup_memory *memory, struct state *state, struct error *error);

/* Damage is left for the caller to find through state_loaded. */
void dedup_load(const struct dedup_memory *memory, struct state *state);

#endif
