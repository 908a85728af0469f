/* What the reader of a log needs of Debezium's dialect beyond `debezium_dialect`: what it remembers
 * from one record to the next, and the records that come before any dialect is known. */
#ifndef ETIDE_OPS_CDC_LOG_DEBEZIUM_H
#define ETIDE_OPS_CDC_LOG_DEBEZIUM_H

#include "ops/cdc/log/log.h"

struct debezium *debezium_open(struct log *log, struct request *request);
struct debezium *debezium_open_like(const struct debezium *model);
void debezium_close(struct debezium *debezium);
void debezium_save(const struct log *log, bool has_envelopes, struct buffer *out);
void debezium_load(struct log *log, struct byte_reader *reader);

/* A flattened row has been read, perhaps by another thread. */
void debezium_note_flattened(struct debezium *debezium, bool deletes);

/* Whether the record is a heartbeat, a transaction mark or a schema change. */
bool debezium_has_no_row(struct log *log);
bool debezium_read_tombstone(struct log *log, struct error *error);

#endif
