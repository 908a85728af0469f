/* A record's field that holds an array, and the record with something else in that field's place.
 * The array may also be JSON text in a string or a cell. */
#ifndef ETIDE_INPUT_ARRAY_FIELD_H
#define ETIDE_INPUT_ARRAY_FIELD_H

#include "format/json/scan.h"
#include "format/rebuild.h"

/* Zero it to begin. It borrows from the record, and from the arena that it was opened with. */
struct array_field {
    struct slice name;
    struct field_list elements;

    struct record record;
    struct slice before, after; /* In JSON: the record's text on either side of the array. */
    struct field_list cells;    /* Otherwise: its cells, */
    struct field *cell;         /* and the one that holds the array. */
    struct rebuilder rebuilder;
    struct json_checker *checker;
    struct buffer text;
};

/* Whether the value is an array, or text that starts like one. */
bool array_field_accepts(const struct value *value);

/* Lists the elements of `value`, which was scanned from `record`. Fails if it is bad JSON. */
bool array_field_open(struct array_field *field, const struct record *record,
                      const struct value *value, struct arena *arena, struct error *error);

/* Whether the record is JSON, and has no other field. */
bool array_field_is_alone(const struct array_field *field);

/* The record in its own syntax, with `value` in the array's place. If it is JSON, it has not been
 * scanned and its shape is unlisted. It lasts until the next call. */
struct record array_field_replace(struct array_field *field, const struct value *value,
                                  struct shape_table *shapes);

/* The same for a record of cells, but as JSON text. */
struct slice array_field_replace_as_json(struct array_field *field, const struct value *value);

void array_field_release(struct array_field *field);

#endif
