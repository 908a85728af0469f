#include "follow/kafka/message.h"

#include <inttypes.h>

#include "base/text/base64.h"
#include "base/text/utf8.h"
#include "format/json/write.h"

enum {
    FRAME_SIZE = 5 /* Confluent's frame: a zero, and the schema's id with its high byte first. */
};

/* The names of the members that a key or a payload may make. */
struct part_names {
    struct slice own, schema_id;
};

static void write_name(struct buffer *out, struct slice name, struct slice suffix)
{
    buffer_add(out, SLICE(",\""));
    buffer_add(out, name);
    buffer_add(out, suffix);
    buffer_add(out, SLICE("\":"));
}

static void write_integer(struct buffer *out, struct slice name, int64_t number)
{
    write_name(out, name, SLICE(""));
    buffer_add_integer(out, number);
}

static void write_base64(struct buffer *out, struct slice bytes)
{
    buffer_add_byte(out, '"');
    base64_encode(out, bytes);
    buffer_add_byte(out, '"');
}

/* False if it wrote null in place of bytes that are not text. */
static bool write_text_or_null(struct buffer *out, struct slice bytes)
{
    if (bytes.data && utf8_valid(bytes)) {
        json_write_text(out, bytes);
        return true;
    }
    buffer_add(out, SLICE("null"));
    return !bytes.data;
}

/* If any is not text, headers_base64 has them all once more. */
static void write_headers(struct buffer *out, struct text_list headers)
{
    bool is_text = true;
    write_name(out, SLICE("headers"), SLICE(""));
    for (size_t i = 0; i < headers.count; i++) {
        buffer_add_byte(out, i ? ',' : '[');
        if (!write_text_or_null(out, headers.items[i]))
            is_text = false;
    }
    buffer_add_byte(out, ']');
    if (is_text)
        return;
    write_name(out, SLICE("headers"), SLICE("_base64"));
    for (size_t i = 0; i < headers.count; i++) {
        buffer_add_byte(out, i ? ',' : '[');
        if (headers.items[i].data)
            write_base64(out, headers.items[i]);
        else
            buffer_add(out, SLICE("null"));
    }
    buffer_add_byte(out, ']');
}

static bool write_text(struct buffer *out, struct slice bytes, struct error *error)
{
    if (!utf8_valid(bytes))
        return error_data(error, "it is not UTF-8");
    json_write_text(out, bytes);
    return true;
}

static bool write_avro(struct avro_speller *speller, const struct avro_type *type,
                       struct slice bytes, struct buffer *out, struct error *error)
{
    struct byte_reader reader = {.rest = bytes};
    struct avro_datum datum;
    struct value value;
    if (!avro_take(&reader, type, &datum, error))
        return false;
    if (reader.rest.size)
        return error_data(error, "bytes are left over after the Avro value");
    if (!avro_spell(speller, &datum, &value, error))
        return false;
    json_write_value(out, &value);
    return true;
}

/* These two write nothing unless the result is REGISTRY_DONE. */
static enum registry_result write_framed(struct message_writer *writer, struct part_names names,
                                         struct slice bytes, struct buffer *out,
                                         struct error *error)
{
    uint32_t id = __builtin_bswap32((uint32_t)load_short((struct slice){bytes.data + 1, 4}));
    const struct avro_type *type;
    enum registry_result result = registry_find(writer->registry, id, &type, error);
    if (result != REGISTRY_DONE)
        return result;
    struct slice body = slice_from(bytes, FRAME_SIZE);
    bool is_written =
        type ? write_avro(&writer->speller, type, body, out, error) : write_text(out, body, error);
    if (!is_written) {
        error_write_prefix(error, "schema %" PRIu32 ": ", id);
        return REGISTRY_UNUSABLE;
    }
    write_integer(out, names.schema_id, id);
    return REGISTRY_DONE;
}

static enum registry_result write_decoded(struct message_writer *writer, struct part_names names,
                                          struct slice bytes, struct buffer *out,
                                          struct error *error)
{
    bool is_framed = bytes.size >= FRAME_SIZE && bytes.data[0] == 0;
    if (is_framed && writer->registry)
        return write_framed(writer, names, bytes, out, error);
    if (write_text(out, bytes, error))
        return REGISTRY_DONE;
    if (is_framed)
        error_write_note(error, "if it is Avro, give --schema-registry");
    return REGISTRY_UNUSABLE;
}

static void write_undecoded(struct buffer *out, struct slice name, struct slice bytes,
                            const char *reason)
{
    struct buffer printable = {0};
    utf8_add_printable(&printable, slice_of(reason));
    buffer_add(out, SLICE("null"));
    write_name(out, name, SLICE("_error"));
    json_write_text(out, buffer_slice(&printable));
    write_name(out, name, SLICE("_base64"));
    write_base64(out, bytes);
    buffer_release(&printable);
}

static enum registry_result write_part(struct message_writer *writer,
                                       const struct kafka_message *message, struct part_names names,
                                       struct slice bytes, struct buffer *out, struct error *error)
{
    write_name(out, names.own, SLICE(""));
    if (!bytes.data) {
        buffer_add(out, SLICE("null"));
        return REGISTRY_DONE;
    }
    struct error fault;
    enum registry_result result = write_decoded(writer, names, bytes, out, &fault);
    if (result == REGISTRY_AWAY || result == REGISTRY_FAILED)
        *error = fault;
    if (result != REGISTRY_UNUSABLE)
        return result;
    write_undecoded(out, names.own, bytes, fault.message);
    if (!writer->has_warned)
        reporter_warn(writer->reporter,
                      "topic %s: partition %" PRId32 ", offset %" PRId64 ": %s: %s. Such a %s is "
                      "written as null, with its bytes in %s_base64",
                      writer->topic, message->partition, message->offset, names.own.data,
                      fault.message, names.own.data, names.own.data);
    writer->has_warned = true;
    return REGISTRY_DONE;
}

static void write_envelope(const char *topic, const struct kafka_message *message,
                           struct buffer *out)
{
    buffer_add(out, SLICE("{\"topic\":"));
    json_write_text(out, slice_of(topic));
    write_integer(out, SLICE("partition"), message->partition);
    write_integer(out, SLICE("offset"), message->offset);
    if (message->timestamp_type) {
        write_name(out, SLICE("tstype"), SLICE(""));
        json_write_text(out, slice_of(message->timestamp_type));
        write_integer(out, SLICE("ts"), message->timestamp);
    }
    write_integer(out, SLICE("broker"), message->broker);
    if (message->headers.count)
        write_headers(out, message->headers);
}

enum registry_result message_write(struct message_writer *writer,
                                   const struct kafka_message *message, struct buffer *out,
                                   struct error *error)
{
    const struct part_names key = {SLICE("key"), SLICE("key_schema_id")};
    const struct part_names payload = {SLICE("payload"), SLICE("value_schema_id")};
    size_t start = out->size;
    write_envelope(writer->topic, message, out);
    enum registry_result result = write_part(writer, message, key, message->key, out, error);
    if (result == REGISTRY_DONE)
        result = write_part(writer, message, payload, message->payload, out, error);
    if (result == REGISTRY_DONE)
        buffer_add(out, SLICE("}\n"));
    else
        out->size = start;
    return result;
}

void message_writer_release(struct message_writer *writer)
{
    avro_speller_release(&writer->speller);
}

int64_t message_checksum(const struct kafka_message *message)
{
    const uint64_t parts[] = {(uint64_t)message->timestamp,
                              message->key.data ? hash_checksum(message->key) : 0,
                              message->payload.data ? hash_checksum(message->payload) : 0};
    /* 53 bits pass whole through any program that reads JSON. */
    return (int64_t)(hash_checksum((struct slice){(const char *)parts, sizeof parts}) >> 11);
}
