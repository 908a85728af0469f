/* Under --fields, the workers can cut each record down to the fields that will be written. An
 * operator then has less to hold, and the writer need not take the record apart again. */
#ifndef ETIDE_OPERATOR_NARROWING_H
#define ETIDE_OPERATOR_NARROWING_H

#include "format/rebuild.h"
#include "operator/context.h"

struct narrowing {
    struct digester digester;
    struct shape_table *shapes;
    bool is_on;
    struct text_list names;    /* Those of --fields that the operator does not set itself. */
    struct text_list prefixes; /* What comes before each one's value in JSON. */
    size_t *columns;
    bool has_path;
    struct row_edits edits; /* For the rows of narrowed records. */
};

/* Requests the columns of the first input. The rows are to have `edits`, which only set fields. It
 * stays off where it could change what is written. It must not move. */
void narrowing_open(struct narrowing *narrowing, struct context *context,
                    const struct row_edits *edits);

/* For an operator with no digester of its own, which has requested no column before that call. */
void narrowing_use_digester(struct narrowing *narrowing, struct context *context);

/* Then: the entry's record as it was narrowed, or NULL. */
static inline const struct record *narrowed_record(const struct narrowing *narrowing,
                                                   const struct entry *entry)
{
    return narrowing->is_on ? entry->cells[0].digest : NULL;
}

/* For any other digester: each worker has one of these. Begin with `{.narrowing = narrowing}`. */
struct narrower {
    const struct narrowing *narrowing;
    struct field_list fields;
    struct rebuilder rebuilder;
};

/* The result is in `arena`. NULL if the record has to stay whole. */
const struct record *narrow(struct narrower *narrower, const struct entry *entry,
                            struct arena *arena);
void narrower_release(struct narrower *narrower);

#endif
