/* An Avro schema, from its JSON, as a graph of types. A named type is one node however often it is
 * used, so a recursive one makes a cycle. Once parsed a schema is constant, and threads may share
 * it. */
#ifndef ETIDE_FORMAT_AVRO_SCHEMA_H
#define ETIDE_FORMAT_AVRO_SCHEMA_H

#include "format/parquet/julian.h"

enum avro_kind {
    AVRO_NULL,
    AVRO_BOOLEAN,
    AVRO_INT,
    AVRO_LONG,
    AVRO_FLOAT,
    AVRO_DOUBLE,
    AVRO_BYTES,
    AVRO_STRING,
    AVRO_FIXED,
    AVRO_ENUM,
    AVRO_UNION,
    AVRO_RECORD,
    AVRO_ARRAY,
    AVRO_MAP
};

enum {
    AVRO_NO_ID = -1
};

/* A record's field, a union's branch, an enum's symbol (with no type), an array's one element, or a
 * map's key and then its value. */
struct avro_member {
    struct slice name;
    struct slice label; /* A field's name in JSON, and a colon. */
    const struct avro_type *type;
    int32_t id; /* Iceberg's field-id, element-id, key-id or value-id. */
};

struct avro_type {
    enum avro_kind kind;
    struct slice name;    /* The full name of a record, enum or fixed. */
    struct slice logical; /* Its logicalType as written, even one that is not known. */
    struct avro_member *members;
    size_t count;
    size_t size;   /* Of a fixed. */
    bool is_empty; /* Its values take no bytes. */

    /* Up to AVRO_ENUM: the Parquet type that means the same, which says how a value is spelled. */
    struct data_type scalar;
    bool has_own_scale; /* It is a big-decimal. */
};

struct avro_schema {
    /* Any other type at the top is read as a record with one field, `value`, which is encoded just
     * the same. */
    const struct avro_type *record;
    const struct avro_type *top; /* The type as it was written. */
    struct arena arena;
};

/* `calendars` are the writer's, and are zeroed for the usual one. Release it even on failure. */
bool avro_schema_parse(struct avro_schema *schema, struct slice json, struct calendars calendars,
                       struct error *error);

/* The same for a schema that uses the named types of others. Each of those comes after any that it
 * uses itself. */
bool avro_schema_parse_after(struct avro_schema *schema, struct text_list others, struct slice json,
                             struct error *error);

void avro_schema_release(struct avro_schema *schema);

/* In columns.c. Describes the record's fields as the children of `root`, whose names borrow from
 * the schema. What has no one type, such as most unions and a record within itself, is TYPE_JSON.
 */
void avro_schema_columns(const struct avro_schema *schema, struct data_type *root,
                         struct arena *arena);

#endif
