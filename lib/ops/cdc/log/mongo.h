/* Debezium's events from MongoDB. A document comes as JSON in a string, an update may have only a
 * description of what changed, and a delete mostly has nothing but Kafka's key. */
#ifndef ETIDE_OPS_CDC_LOG_MONGO_H
#define ETIDE_OPS_CDC_LOG_MONGO_H

#include "ops/cdc/log/log.h"

/* Sets the change's rows, key and patch from the event's own fields. */
bool mongo_read_rows(struct log *log, struct change *change, struct error *error);

/* Kafka's key, {"id": "JSON"}, as a row with just `_id`. Its `data` is NULL if it is not that. */
struct record mongo_row_of_key(struct log *log, struct record key);

extern const struct text_list mongo_key;

/* In mongo_patch.c. A patch is {"cut": {PATH: LENGTH}, "set": {PATH: VALUE}, "unset": {PATH: 1}},
 * where a path has dots between its names and indexes. Appends the new document. */
bool mongo_apply_patch(const struct record *document, struct slice patch, struct buffer *out,
                       struct error *error);

#endif
