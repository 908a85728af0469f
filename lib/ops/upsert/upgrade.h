/* Brings the rows in a state of format 1 up to date as they are loaded. Their keys kept the
 * spelling of objects and arrays, and their versions did not tell far times apart. */
#ifndef ETIDE_OPS_UPSERT_UPGRADE_H
#define ETIDE_OPS_UPSERT_UPGRADE_H

#include "ops/upsert/intake.h"

/* As upsert_load, for a table whose versions `intake` made. */
void upgrade_load_rows(struct upsert *upsert, const struct intake *intake, struct state *state);

#endif
