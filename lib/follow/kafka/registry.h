/* Schemas by their ids, from a Confluent Schema Registry. Each is fetched once, with those that it
 * refers to. */
#ifndef ETIDE_FOLLOW_KAFKA_REGISTRY_H
#define ETIDE_FOLLOW_KAFKA_REGISTRY_H

#include "base/containers/map.h"
#include "follow/kafka/settings.h"
#include "format/avro/schema.h"
#include "io/http.h"

enum registry_result {
    REGISTRY_DONE,
    REGISTRY_UNUSABLE, /* This one schema or message is at fault, and asking again will not help. */
    REGISTRY_AWAY,     /* It may work later. */
    REGISTRY_FAILED    /* The user must correct something, such as the URL. */
};

struct schema_registry {
    struct slice url;
    const char *authority;
    struct buffer authorization;
    struct map schemas;
    bool has_served; /* It has given a schema, so the URL is right. */
    struct http_reply reply;
    /* http_send, but for the fuzzer. */
    enum http_outcome (*send)(const struct http_request *request, struct http_reply *reply,
                              struct error *error);
};

/* It borrows its arguments, and makes no request yet. Release it even on failure. */
bool registry_init(struct schema_registry *registry, const char *url,
                   const struct kafka_settings *settings, struct error *error);

/* `*type` lasts until the next call. It is NULL for a JSON Schema, whose messages are text. */
enum registry_result registry_find(struct schema_registry *registry, uint32_t id,
                                   const struct avro_type **type, struct error *error);

/* Lets the ids that were unusable be asked for again, as they may have been registered since. */
void registry_forget_unusable(struct schema_registry *registry);

void registry_release(struct schema_registry *registry);

#endif
