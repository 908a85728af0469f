/* A value as a column would give it back, so that 7, "7" and 7.0 for a long are one. Partition
 * values, which the log has as text, go the same way. */
#ifndef ETIDE_LAKE_RESPELL_H
#define ETIDE_LAKE_RESPELL_H

#include "format/parquet/datum.h"

/* Zero it to begin. Results last until respeller_clear. */
struct respeller {
    struct datum_caster caster;
    struct datum_speller speller;
};

void respeller_clear(struct respeller *respeller);
void respeller_release(struct respeller *respeller);

/* A null, and the value of a nested column, stay as they are. */
bool respell(struct respeller *respeller, const struct data_type *column, const struct value *value,
             struct value *result, struct error *error);
bool respell_datum(struct respeller *respeller, const struct data_type *column, struct slice bytes,
                   struct value *result, struct error *error);

/* The log's text for a datum. The respeller's style is the default. */
bool respell_for_partition(struct respeller *respeller, const struct data_type *column,
                           struct slice bytes, struct slice *text, struct error *error);

#endif
