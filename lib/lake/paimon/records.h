/* The records of an Avro file of metadata, whose fields are found by name since releases add some.
 */
#ifndef ETIDE_LAKE_PAIMON_RECORDS_H
#define ETIDE_LAKE_PAIMON_RECORDS_H

#include "format/avro/datum.h"

/* It lasts until the next is read. Asking for a field that it should have and has not fills
 * `failure`, unless that has been done, and gives zero or nothing; so its reader checks once. */
struct metadata_record {
    const struct avro_type *type;
    struct avro_datum *fields;
    struct arena *arena;
    struct error *failure;
};

typedef void record_taker(void *context, const struct metadata_record *record);

/* Calls `take` for each record in the bytes of a whole file. It fails into the record's `failure`,
 * which is `error`. *may_be_cut says whether the file ends as one would that had lost its last
 * blocks: with none, or with one that was closed for being full. */
bool metadata_each_record(struct slice file, record_taker *take, void *context, bool *may_be_cut,
                          struct error *error);

/* Whether the field is there, and is not null. */
bool metadata_has(const struct metadata_record *record, const char *name);

int64_t metadata_number(const struct metadata_record *record, const char *name);
struct slice metadata_bytes(const struct metadata_record *record, const char *name);
struct metadata_record metadata_inner(const struct metadata_record *record, const char *name);

/* The items of an array, and one of those as a record. */
const struct avro_datum *metadata_items(const struct metadata_record *record, const char *name,
                                        size_t *count);
struct metadata_record metadata_item(const struct metadata_record *record, const char *name,
                                     const struct avro_datum *item);

/* Notes that a field's value cannot be right. */
void metadata_refuse(const struct metadata_record *record, const char *name);

#endif
