/* Avro's JSON encoding, as kcat and Kafka's console consumer print it. A value that may be null is
 * a union, and is wrapped in an object that names its type: {"city": {"string": "Lyon"}}. */
#ifndef ETIDE_OPS_CDC_LOG_AVRO_JSON_H
#define ETIDE_OPS_CDC_LOG_AVRO_JSON_H

#include "ops/cdc/log/log.h"

/* Whether it is Debezium's row in a union: {"Value": {...}} or {"shop.public.t.Value": {...}}. */
bool avro_is_wrapped_row(struct value value);

/* Whether it is one of Avro's own types in a union. */
bool avro_is_wrapped_primitive(struct value value);

/* The value with every union in it replaced by what it holds. */
struct value avro_unwrap(struct log *log, struct value value);

/* The same for each value of a list that log_inside or log_top has made. */
void avro_unwrap_fields(struct log *log, struct field_list *fields);

#endif
