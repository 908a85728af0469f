#include "follow/kafka/registry.h"

#include <inttypes.h>

#include "base/text/base64.h"
#include "format/json/tree.h"
#include "io/url.h"

enum {
    MOST_KEPT = 1024,
    MOST_REFERENCES = 1024,
    MOST_REPLY = 16 << 20,
    STALL_SECONDS = 10
};

struct known_schema {
    struct map_key id;
    struct avro_schema avro; /* Zeroed for a JSON Schema. */
    char *fault;             /* Why it is unusable, or NULL. */
};

/* The schemas that one refers to, directly or not. */
struct references {
    struct text_list paths; /* Where each was asked for. */
    struct text_list texts; /* Each comes after those that it needs. */
    struct arena arena;
};

bool registry_init(struct schema_registry *registry, const char *url,
                   const struct kafka_settings *settings, struct error *error)
{
    *registry = (struct schema_registry){
        .url = slice_of(url),
        .authority = settings->registry_authority ? settings->registry_authority : "",
        .send = http_send};
    if (!http_is_plain_url(registry->url))
        return error_usage(error, "--schema-registry takes an http:// or https:// URL with no user "
                                  "or query; put basic.auth.user.info=USER:PASSWORD in a file, and "
                                  "name that with -F");
    while (slice_ends_with(registry->url, SLICE("/")))
        registry->url.size--;
    if (settings->registry_user) {
        buffer_add(&registry->authorization, SLICE("Authorization: Basic "));
        base64_encode(&registry->authorization, slice_of(settings->registry_user));
        buffer_text(&registry->authorization);
    }
    return true;
}

static enum http_outcome send_request(struct schema_registry *registry, const char *path,
                                      struct error *error)
{
    struct buffer url = {0};
    buffer_printf(&url, "%.*s%s", SLICE_ARGS(registry->url), path);
    struct slice authorization = buffer_slice(&registry->authorization);
    struct http_request request = {.method = "GET",
                                   .url = buffer_text(&url),
                                   .headers = {&authorization, authorization.size ? 1 : 0},
                                   .most_reply = MOST_REPLY,
                                   .stall_seconds = STALL_SECONDS,
                                   .ca_bundle = registry->authority,
                                   .ca_bundle_setting = "schema.registry.ssl.ca.location"};
    enum http_outcome outcome = registry->send(&request, &registry->reply, error);
    buffer_release(&url);
    return outcome;
}

/* A batch is never made again, so a wrong URL must not turn every message into an undecoded one.
 * A registry's own 404 has a code from 40401 up, which says what is missing. */
static enum registry_result judge_reply(struct schema_registry *registry, const char *path,
                                        const json_t *body, struct error *error)
{
    long status = registry->reply.status;
    if (status == 200 && json_is_string(json_object_get(body, "schema"))) {
        registry->has_served = true;
        return REGISTRY_DONE;
    }
    bool has_code = tree_integer_at(body, "error_code", 0) > 40400;
    if (status == 404 && (has_code || registry->has_served)) {
        error_write(error, ERROR_DATA, "the registry does not have %s", path);
        return REGISTRY_UNUSABLE;
    }
    error_write(error, ERROR_DATA, "%.*s%s: the reply has status %ld, and no schema",
                SLICE_ARGS(registry->url), path, status);
    if (status >= 500 || status == 408 || status == 429)
        return REGISTRY_AWAY;
    if (status == 401 || status == 403)
        error_write_note(error, "the setting basic.auth.user.info gives USER:PASSWORD");
    else
        error_write_note(error, "is --schema-registry right?");
    return REGISTRY_FAILED;
}

/* The caller frees `*body` in any case. */
static enum registry_result fetch(struct schema_registry *registry, const char *path, json_t **body,
                                  struct error *error)
{
    *body = NULL;
    enum http_outcome outcome = send_request(registry, path, error);
    if (outcome != HTTP_ANSWERED) {
        error_write_prefix(error, "%.*s%s: ", SLICE_ARGS(registry->url), path);
        return outcome == HTTP_HOPELESS ? REGISTRY_FAILED : REGISTRY_AWAY;
    }
    struct slice text = buffer_slice(&registry->reply.body);
    *body = json_loadb(text.data, text.size, JSON_ALLOW_NUL, NULL);
    return judge_reply(registry, path, *body, error);
}

static struct slice path_of_reference(const json_t *reference, struct arena *arena)
{
    struct buffer path = {0};
    buffer_add(&path, SLICE("/subjects/"));
    url_add_escaped_except(&path, tree_text_at(reference, "subject"), "-_.");
    /* A version of -1 is the latest. A subject's deleted versions still serve old messages. */
    buffer_printf(&path, "/versions/%" PRId64 "?deleted=true",
                  tree_integer_at(reference, "version", -1));
    struct slice copy = arena_copy(arena, buffer_slice(&path));
    buffer_release(&path);
    return copy;
}

static enum registry_result gather(struct schema_registry *registry, const json_t *referrer,
                                   struct references *found, struct error *error)
{
    const json_t *list = json_object_get(referrer, "references");
    for (size_t i = 0; i < json_array_size(list); i++) {
        struct slice path = path_of_reference(json_array_get(list, i), &found->arena);
        if (text_list_find(found->paths, path) >= 0)
            continue;
        if (found->paths.count == MOST_REFERENCES) {
            error_write(error, ERROR_DATA, "it refers to more than 1,024 others");
            return REGISTRY_UNUSABLE;
        }
        arena_append(&found->arena, &found->paths, path);
        json_t *body;
        enum registry_result result = fetch(registry, path.data, &body, error);
        if (result == REGISTRY_DONE)
            result = gather(registry, body, found, error);
        arena_append(&found->arena, &found->texts,
                     arena_copy(&found->arena, tree_text_at(body, "schema")));
        json_decref(body);
        if (result != REGISTRY_DONE)
            return result;
    }
    return REGISTRY_DONE;
}

static enum registry_result parse(struct schema_registry *registry, const json_t *body,
                                  struct avro_schema *avro, struct error *error)
{
    struct slice kind = tree_text_at(body, "schemaType");
    if (slice_equal(kind, SLICE("JSON")))
        return REGISTRY_DONE;
    if (kind.size && !slice_equal(kind, SLICE("AVRO"))) {
        error_write(error, ERROR_DATA, "it is %s, and only Avro and JSON are read",
                    phrase_quoted(kind).text);
        return REGISTRY_UNUSABLE;
    }
    struct references references = {0};
    enum registry_result result = gather(registry, body, &references, error);
    if (result == REGISTRY_DONE &&
        !avro_schema_parse_after(avro, references.texts, tree_text_at(body, "schema"), error))
        result = REGISTRY_UNUSABLE;
    arena_release(&references.arena);
    return result;
}

static enum registry_result load(struct schema_registry *registry, uint32_t id,
                                 struct avro_schema *avro, struct error *error)
{
    struct buffer path = {0};
    buffer_printf(&path, "/schemas/ids/%" PRIu32, id);
    json_t *body;
    enum registry_result result = fetch(registry, buffer_text(&path), &body, error);
    if (result == REGISTRY_DONE)
        result = parse(registry, body, avro, error);
    json_decref(body);
    buffer_release(&path);
    return result;
}

static void forget_all(struct schema_registry *registry)
{
    size_t cursor = 0;
    for (struct known_schema *known; (known = map_next(&registry->schemas, &cursor));) {
        avro_schema_release(&known->avro);
        memory_free(known->fault);
    }
    map_release_items(&registry->schemas);
    registry->schemas = (struct map){0};
}

enum registry_result registry_find(struct schema_registry *registry, uint32_t id,
                                   const struct avro_type **type, struct error *error)
{
    struct map_key key = map_key_of((struct slice){(const char *)&id, sizeof id});
    struct known_schema *known = map_find(&registry->schemas, &key);
    if (!known) {
        struct avro_schema avro = {0};
        enum registry_result result = load(registry, id, &avro, error);
        if (result == REGISTRY_AWAY || result == REGISTRY_FAILED)
            return result;
        if (registry->schemas.count == MOST_KEPT)
            forget_all(registry);
        known = map_add_copy(&registry->schemas, key, sizeof *known);
        known->avro = avro;
        if (result == REGISTRY_UNUSABLE)
            known->fault = memory_copy_text(error->message, strlen(error->message));
    }
    *type = known->avro.top;
    if (!known->fault)
        return REGISTRY_DONE;
    error_write(error, ERROR_DATA, "schema %" PRIu32 ": %s", id, known->fault);
    return REGISTRY_UNUSABLE;
}

void registry_forget_unusable(struct schema_registry *registry)
{
    /* The good ones stay, so that they are at hand while the registry is away. */
    size_t cursor = 0;
    for (struct known_schema *known; (known = map_next(&registry->schemas, &cursor));) {
        if (!known->fault)
            continue;
        map_remove(&registry->schemas, &known->id);
        avro_schema_release(&known->avro);
        memory_free(known->fault);
        memory_free(known);
        cursor = 0; /* Removing one moves others. */
    }
}

void registry_release(struct schema_registry *registry)
{
    forget_all(registry);
    buffer_release(&registry->authorization);
    http_reply_release(&registry->reply);
}
