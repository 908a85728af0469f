/* What --unwrap took a record out of. From `kcat -J` that is a Kafka message, with its topic,
 * offset and key; and only there can a null value be told from one that is not understood. */
#ifndef ETIDE_OPS_CDC_LOG_KAFKA_H
#define ETIDE_OPS_CDC_LOG_KAFKA_H

#include "ops/cdc/log/log.h"

/* Sets `envelope`, `wrapped` and `topic`, and the message that new changes get. */
void kafka_read_envelope(struct log *log);
bool kafka_is_tombstone(struct log *log);

/* The message's key as a row. Its `data` is NULL if there is none that can be read. */
struct record kafka_key(struct log *log);

/* The change's `database` is the topic. */
struct change *kafka_add_tombstone(struct log *log, bool is_sole_delete);

#endif
