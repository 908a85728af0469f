/* For the dialects: building the changes of the record at hand, with their rows, positions and
 * types. All of it belongs to the log, and lasts until its next record. */
#ifndef ETIDE_OPS_CDC_LOG_BUILDING_H
#define ETIDE_OPS_CDC_LOG_BUILDING_H

#include "ops/cdc/log/fields.h"

/* An object as a record; none for any other value. */
static inline struct record log_record(struct value value)
{
    return value_is_object(&value) ? record_of_json(value_spelling(&value)) : (struct record){0};
}

struct record log_record_of(struct log *log, const struct field_list *fields);

/* The same for a change's row, from JSON's values in a list that log_inside has made. */
struct record log_row_of(struct log *log, const struct field_list *fields);
struct value log_array_of(struct log *log, const struct field_list *elements);

/* `row` with the members of `changed` in place of its own. */
struct record log_overlay(struct log *log, struct value row, struct value changed);

/* Makes the record's fields the change's row. Take the markers out first. */
void log_set_flat_row(struct log *log, struct change *change);

/* Two or three parts of a position, with colons between them. `third` may be empty. */
struct slice log_join(struct log *log, struct slice first, struct slice second, struct slice third);

struct slice log_printf(struct log *log, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* The pointer lasts until the next one is added. */
struct change *log_add(struct log *log, enum change_op op);

/* If the log `wants_types`: notes a column's type as the source names it; and gives those that have
 * been noted to a change. */
void log_note_type(struct log *log, struct slice column, struct slice type);
void log_give_types(struct log *log, struct change *change);

/* The fields of a row of one of the record's changes. They are not to be changed. */
struct field_list log_row_fields(struct log *log, const struct record *row);

#endif
