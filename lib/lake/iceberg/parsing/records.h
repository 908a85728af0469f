/* The records of a manifest or a manifest list, which are Avro files. Writers differ in the order
 * of the fields and even in their names, so fields are found by their ids. */
#ifndef ETIDE_LAKE_ICEBERG_PARSING_RECORDS_H
#define ETIDE_LAKE_ICEBERG_PARSING_RECORDS_H

#include "format/avro/datum.h"
#include "format/avro/records.h"

/* A field that a reader wants. The name counts only where the file gives no id. */
struct wanted_field {
    int32_t id;
    const char *name;
    enum avro_kind kind; /* A long may be an int, and bytes may be a string. */
    bool is_required;
};

/* Where some wanted fields are in one type of record, and their values in the last one taken. */
struct record_view {
    const struct avro_type *record;
    const struct wanted_field *wanted;
    size_t count;
    int *places; /* By wanted field; -1 for one that the record lacks. */
    struct avro_datum *datums;
};

/* Fails if a required field is missing, or a field is of another kind. */
bool record_view_init(struct record_view *view, const struct avro_type *record,
                      const struct wanted_field *wanted, size_t count, struct arena *arena,
                      struct error *error);

/* The type of a wanted field when it is not null; NULL if the record lacks it. */
const struct avro_type *record_view_type(const struct record_view *view, size_t field);

/* Takes one record. Fails if a required field is null. */
bool record_view_take(struct record_view *view, struct byte_reader *reader, struct error *error);

/* A wanted field's value. If it is null or missing, that is `otherwise`, or has no data. */
int64_t record_view_number(const struct record_view *view, size_t field, int64_t otherwise);
struct slice record_view_bytes(const struct record_view *view, size_t field);

#endif
