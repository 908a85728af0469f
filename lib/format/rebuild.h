/* Makes a record out of edited fields, in the syntax of the record that they came from. */
#ifndef ETIDE_FORMAT_REBUILD_H
#define ETIDE_FORMAT_REBUILD_H

#include "base/buffer.h"
#include "format/fields.h"

/* Zero it to begin. Use one for each kind of edit: it takes equal shapes to be edited alike. */
struct rebuilder {
    const struct shape *before, *after;
    struct buffer text;
    struct text_list prefixes; /* For record_append, in `arena`. */
    struct arena arena;
};

void rebuilder_release(struct rebuilder *rebuilder);

/* The record borrows from the rebuilder until its next use, and has the place of `original`. */
struct record record_rebuild(struct rebuilder *rebuilder, const struct record *original,
                             struct field_list *fields, struct shape_table *shapes);

/* Whether each cell is surely as we would write it: in quotes only for the delimiter that it has.
 */
bool record_is_plain_csv(const struct record *record);

/* A short cut to the same record, where `fields` are the original's own less some: it
 * copies them as they stand. JSON must be as json_write_object would write it. False, with nothing
 * done, unless record_rebuild has last seen this shape, and would respell no cell. */
bool record_keep_fields(struct rebuilder *rebuilder, const struct record *original,
                        const struct field_list *fields, struct record *record);

/* The same where those fields were neighbours. The record borrows from the original or `arena`. */
bool record_keep_stretch(const struct rebuilder *rebuilder, const struct record *original,
                         const struct field_list *fields, struct arena *arena,
                         struct record *record);

/* A short cut to the same record, for an edit that sets these fields: it appends them to the text
 * as it stands. False, with nothing done, unless record_rebuild has last seen this shape gain just
 * those, and would change nothing else of the text. */
bool record_append(struct rebuilder *rebuilder, struct record *record, struct text_list names,
                   const struct value *values);

/* Whether an object surely has no escape in a name, and no blank between its parts. */
bool is_compact_json(struct slice object);

#endif
