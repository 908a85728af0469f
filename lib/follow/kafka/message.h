/* A Kafka message as a line of JSON, in the shape of `kcat -J`.
 *
 * A key or payload that is not UTF-8, or is Avro that cannot be decoded, is written as null. Beside
 * it, NAME_error says why, as with kcat, and NAME_base64 holds its bytes. So nothing is lost, and
 * --unwrap takes it for a bad record and not for a tombstone. */
#ifndef ETIDE_FOLLOW_KAFKA_MESSAGE_H
#define ETIDE_FOLLOW_KAFKA_MESSAGE_H

#include "base/reporter.h"
#include "follow/kafka/registry.h"
#include "format/avro/datum.h"

/* All is borrowed. A slice with no data is a null, which differs from an empty one. */
struct kafka_message {
    int32_t partition, broker;
    int64_t offset;
    const char *timestamp_type; /* "create" or "logappend"; NULL if there is no timestamp. */
    int64_t timestamp;          /* In milliseconds. */
    struct text_list headers;   /* Names and values in turn. */
    struct slice key, payload;
};

struct message_writer {
    const char *topic;
    struct schema_registry *registry; /* NULL if there is none. */
    struct reporter *reporter;
    struct avro_speller speller;
    bool has_warned;
};

/* Appends the line if the result is REGISTRY_DONE. The other results are REGISTRY_AWAY and
 * REGISTRY_FAILED. */
enum registry_result message_write(struct message_writer *writer,
                                   const struct kafka_message *message, struct buffer *out,
                                   struct error *error);

void message_writer_release(struct message_writer *writer);

/* Of its timestamp, key and payload. It is stored, and is not negative. */
int64_t message_checksum(const struct kafka_message *message);

#endif
