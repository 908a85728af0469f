/* The tables that --tables stands for, and what has happened to each that the log does not show.
 *
 * The log has no events for ALTER TABLE, nor for the rows of a table that is attached or swapped
 * in. So a job remembers a few numbers for each table, and compares them with the catalog. */
#ifndef ETIDE_FOLLOW_POSTGRES_CATALOG_H
#define ETIDE_FOLLOW_POSTGRES_CATALOG_H

#include <jansson.h>

#include "base/arena.h"
#include "follow/postgres/connection.h"

struct catalog_column {
    struct slice name, type;
    int64_t number, type_oid;
    int64_t version; /* The transaction that last altered it. */
    /* Of the types that its own is made of. */
    struct slice enum_values; /* A line for each, with its OID and a hash of its label. */
    struct slice attributes;  /* The numbers and types of those of composite types. */
    bool is_key;
    bool fills_old_rows; /* It was added with a default. */
};

/* One that holds rows: a partitioned table is here as its partitions. */
struct catalog_table {
    struct slice schema, name;
    const char *label; /* SCHEMA.NAME, with the escapes of wal2json's add-tables. */
    int64_t oid, file_number;
    int64_t toast_oid;      /* Of the table that has its large values, or 0. */
    int64_t name_version;   /* The transaction that last set its name, schema or owner. */
    int64_t schema_version; /* The transaction that last altered its schema in any way. */
    struct catalog_column *columns;
    size_t column_count;
};

/* A zeroed one is empty. */
struct catalog {
    struct catalog_table *tables;
    size_t count;
    struct arena arena;
};

/* `wanted` is --tables. Fails if a name matches nothing, or if the log would lack some of a table's
 * changes. Release the catalog in any case. */
bool catalog_read(struct catalog *catalog, struct connection *connection, struct text_list wanted,
                  struct error *error);
void catalog_release(struct catalog *catalog);

/* A new object with a member for each table's label. */
json_t *catalog_remember(const struct catalog *catalog);

struct table_change {
    const char *reason; /* Such as "has been rewritten"; NULL if the log shows all that happened. */
    bool is_new;        /* The name has not been followed. */
    bool keeps_keys;    /* The log shows which rows there are, if not all their values. */
};

/* `remembered` is what catalog_remember gave. */
struct table_change catalog_compare(const struct catalog_table *table, const json_t *remembered);

/* Whether its schema has been altered since, and nothing else calls for a snapshot. */
bool catalog_has_altered_schema(const struct catalog_table *table, const json_t *remembered);

/* Whether a warning is wal2json's, of a change that it left out. */
bool catalog_is_gap(const char *warning);

/* Appends the label of the table that such a warning names. */
void catalog_add_gap_label(struct buffer *label, const char *warning);

/* Marks a table so that catalog_compare finds it changed. False if it was so, or is not there. */
bool catalog_mark_gap(json_t *remembered, const char *label);

#endif
