/* Under --fields, the workers can cut each record down to the fields that will be written. An
 * operator then has less to hold, and the writer need not take the record apart again. */
#ifndef ETIDE_OPERATOR_NARROWING_H
#define ETIDE_OPERATOR_NARROWING_H

#include "operator/context.h"

struct narrowing {
    struct digester digester;
    struct shape_table *shapes;
    bool is_on;
    struct text_list names; /* Those of --fields that the operator does not set itself. */
    size_t *columns;
    struct row_edits edits; /* For the rows of narrowed records. */
};

/* Call this before any other column of the first input is requested. The rows are to have `edits`,
 * which only set fields. It stays off where it could change what is written. It must not move. */
void narrowing_open(struct narrowing *narrowing, struct context *context,
                    const struct row_edits *edits);

/* NULL if it is off, or if the record lacks one of the fields. */
static inline const struct record *narrowed_record(const struct narrowing *narrowing,
                                                   const struct entry *entry)
{
    return narrowing->is_on ? entry->cells[0].digest : NULL;
}

#endif
