/* librdkafka, loaded on first use. Its rd_kafka_NAME is called as rdkafka.NAME. */
#ifndef ETIDE_FOLLOW_KAFKA_RDKAFKA_H
#define ETIDE_FOLLOW_KAFKA_RDKAFKA_H

#include <librdkafka/rdkafka.h>

#include "base/error.h"

#define EACH_RDKAFKA_FUNCTION(X) \
    X(commit_queue) \
    X(conf_destroy) \
    X(conf_get) \
    X(conf_new) \
    X(conf_set) \
    X(conf_set_error_cb) \
    X(conf_set_log_cb) \
    X(conf_set_opaque) \
    X(conf) \
    X(consume) \
    X(consume_start) \
    X(consume_stop) \
    X(destroy_flags) \
    X(err2str) \
    X(header_get_all) \
    X(last_error) \
    X(message_broker_id) \
    X(message_destroy) \
    X(message_errstr) \
    X(message_headers) \
    X(message_timestamp) \
    X(metadata) \
    X(metadata_destroy) \
    X(new) \
    X(offsets_for_times) \
    X(opaque) \
    X(poll) \
    X(position) \
    X(queue_destroy) \
    X(queue_get_main) \
    X(set_log_queue) \
    X(topic_destroy) \
    X(topic_new) \
    X(topic_partition_list_add) \
    X(topic_partition_list_destroy) \
    X(topic_partition_list_new)

/* NOLINTNEXTLINE(bugprone-macro-parentheses) */
#define AS_RDKAFKA_POINTER(name) __typeof__(rd_kafka_##name) *name;

struct rdkafka {
    EACH_RDKAFKA_FUNCTION(AS_RDKAFKA_POINTER)
};

extern struct rdkafka rdkafka;

bool rdkafka_load(struct error *error);

#endif
