/* The types that a log gives its columns, as those of a table.
 *
 * A change's `types` are pairs of codec_put_bytes: a column's name, and its type as PostgreSQL or
 * MySQL names it. Debezium's are put in the same words. */
#ifndef ETIDE_OPS_CDC_LOG_SOURCE_TYPES_H
#define ETIDE_OPS_CDC_LOG_SOURCE_TYPES_H

#include "format/parquet/type.h"

/* For objects and arrays. A database's json is text in its log, and stays that. */
#define SOURCE_TYPE_NESTED "nested value"

/* It has no name, and has not been laid out. A type that a table has nothing for is a string, which
 * keeps the log's spelling. */
struct data_type source_type_named(struct slice name);

#endif
