/* A sink takes rows. It may be a file, or another operator. */
#ifndef ETIDE_STREAM_SINK_H
#define ETIDE_STREAM_SINK_H

#include "format/row.h"

struct sink {
    bool (*write)(struct sink *sink, const struct row *row, struct error *error);
    /* Optional: a row like this will come, so a header needs its fields. False if none needs any.
     */
    bool (*expect)(struct sink *sink, const struct row *row);
    uint64_t rows;
};

static inline bool sink_write(struct sink *sink, const struct row *row, struct error *error)
{
    sink->rows++;
    return sink->write(sink, row, error);
}

/* What a sink's rows will be like, so that CSV has its header even when there are none. */
struct row_form {
    const struct row_edits *edits; /* Borrowed. */
    bool has_record;               /* The rows are records of the first input, edited. */
};

#endif
