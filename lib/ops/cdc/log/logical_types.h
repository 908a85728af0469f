/* Debezium's decimals, dates and times, which only its schema tells from strings and integers. */
#ifndef ETIDE_OPS_CDC_LOG_LOGICAL_TYPES_H
#define ETIDE_OPS_CDC_LOG_LOGICAL_TYPES_H

#include <jansson.h>

#include "base/buffer.h"
#include "value/record.h"
#include "value/value.h"

struct log;

/* The last schema seen: a log repeats it in every record. A zeroed one is empty. */
struct logical_types {
    struct buffer text;
    json_t *schema;
};

/* Decodes `row` in place. `part` is the envelope's field that it came from, or NULL if it is all.
 */
bool logical_types_decode(struct logical_types *types, struct log *log, struct value schema,
                          const char *part, struct record *row, struct error *error);
void logical_types_release(struct logical_types *types);

#endif
