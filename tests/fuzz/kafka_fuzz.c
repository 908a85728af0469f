/* What the Kafka source parses: messages with a registry's replies, positions, and settings. No
 * request is made. */
#include "base/text/base64.h"
#include "base/text/utf8.h"
#include "follow/kafka/message.h"
#include "follow/kafka/position.h"
#include "format/json/tree.h"
#include "harness.h"

/* What the registry has yet to say, with a reply on each line. */
static struct slice replies;

static enum http_outcome send_nowhere(const struct http_request *request, struct http_reply *reply,
                                      struct error *error)
{
    (void)error;
    assert_true(http_is_one_word(slice_of(request->url)));
    struct slice body = replies.size ? slice_take_line(&replies) : SLICE("{\"error_code\":40403}");
    reply->status = slice_starts_with(body, SLICE("{\"error_code\"")) ? 404 : 200;
    reply->body.size = 0;
    buffer_add(&reply->body, body);
    return HTTP_ANSWERED;
}

static void ignore_warning(struct reporter *reporter, const char *message)
{
    (void)reporter, (void)message;
}

/* The payload was decoded, or else its bytes are there. */
static void check_line(struct slice line, struct slice payload)
{
    assert_true(utf8_valid(line) && slice_count(line, '\n') == 1);
    json_error_t fault;
    json_t *tree =
        json_loadb(line.data, line.size, JSON_ALLOW_NUL | JSON_DECODE_INT_AS_REAL, &fault);
    if (!tree) {
        /* jansson refuses some JSON that is valid, such as a NUL in a name. */
        assert_true(json_error_code(&fault) != json_error_invalid_syntax ||
                    strstr(fault.text, "Unicode"));
        return;
    }
    struct buffer bytes = {0};
    if (json_object_get(tree, "payload_error")) {
        assert_true(base64_decode(&bytes, tree_text_at(tree, "payload_base64")));
        assert_true(slice_equal(buffer_slice(&bytes), payload));
    } else if (!json_object_get(tree, "value_schema_id")) {
        assert_true(slice_equal(tree_text_at(tree, "payload"), payload));
    }
    buffer_release(&bytes);
    json_decref(tree);
}

/* The input is the replies, an empty line, and the payload. Parts of that serve as the key and a
 * header. */
static void try_message(struct slice input)
{
    const char *gap = memmem(input.data, input.size, "\n\n", 2);
    replies = gap ? slice_between(input.data, gap) : SLICE("");
    struct slice payload = gap ? slice_between(gap + 2, slice_end(input)) : input;
    struct slice headers[] = {SLICE("name"), slice_from(payload, payload.size / 2)};
    struct kafka_message message = {.timestamp_type = "create",
                                    .headers = {headers, COUNT_OF(headers)},
                                    .key = {payload.data, payload.size / 2},
                                    .payload = payload};
    struct schema_registry registry;
    struct error error;
    assert_true(registry_init(&registry, "http://registry", &(struct kafka_settings){0}, &error));
    registry.send = send_nowhere;
    struct reporter reporter = {.warn = ignore_warning};
    struct message_writer writer = {
        .topic = "t", .registry = gap ? &registry : NULL, .reporter = &reporter};
    struct buffer line = {0};
    if (message_write(&writer, &message, &line, &error) == REGISTRY_DONE)
        check_line(buffer_slice(&line), payload);
    else
        assert_int_equal(line.size, 0);
    registry_forget_unusable(&registry);
    buffer_release(&line);
    message_writer_release(&writer);
    registry_release(&registry);
}

/* A position that is accepted is written so that it means the same. */
static void try_position(struct slice input)
{
    json_t *first = json_loadb(input.data, input.size, JSON_DECODE_ANY, NULL);
    json_t *second = kafka_position_new("t");
    size_t count, count_again;
    struct error error;
    struct kafka_cursor *cursors = kafka_position_read(first, "t", &count, &error);
    if (cursors) {
        for (size_t i = 0; i < count; i++) {
            assert_true(cursors[i].next >= 0);
            kafka_position_add(second, &cursors[i]);
        }
        struct kafka_cursor *again = kafka_position_read(second, "t", &count_again, &error);
        assert_true(again && count_again == count);
        assert_memory_equal(cursors, again, count * sizeof *cursors);
        memory_free(again);
    }
    memory_free(cursors);
    json_decref(first);
    json_decref(second);
}

/* The first line is the address. */
static void try_settings(struct slice input)
{
    struct kafka_settings settings = {0};
    struct buffer shown = {0};
    struct error error;
    if (kafka_settings_set_address(&settings, slice_take_line(&input), &error))
        assert_true(http_is_one_word(slice_of(settings.topic)) && *settings.brokers);
    kafka_settings_add_lines(&settings, input, &error);
    for (size_t i = 0; i < settings.secrets.count; i++) {
        shown.size = 0;
        kafka_settings_conceal(&settings, settings.secrets.items[i], &shown);
        assert_string_equal(buffer_text(&shown), "***");
    }
    buffer_release(&shown);
    kafka_settings_release(&settings);
}

void fuzz(struct slice choices, struct slice input)
{
    static void (*const tries[])(struct slice) = {try_message, try_position, try_settings};
    CHOOSE(&choices, tries)(input);
}
