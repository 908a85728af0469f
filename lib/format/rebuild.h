/* Makes a record out of edited fields, in the syntax of the record that they came from. */
#ifndef ETIDE_FORMAT_REBUILD_H
#define ETIDE_FORMAT_REBUILD_H

#include "base/buffer.h"
#include "format/fields.h"

/* Zero it to begin. Use one for each kind of edit: it takes equal shapes to be edited alike. */
struct rebuilder {
    const struct shape *before, *after;
    struct buffer text;
};

/* The record borrows from the rebuilder until its next use, and has the place of `original`. */
struct record record_rebuild(struct rebuilder *rebuilder, const struct record *original,
                             struct field_list *fields, struct shape_table *shapes);

#endif
