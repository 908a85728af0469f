#include "ops/cdc/log/kafka.h"

#include "input/rewrite.h"
#include "ops/cdc/log/avro_json.h"
#include "ops/cdc/log/building.h"

void kafka_read_envelope(struct log *log)
{
    const struct request *request = context_requested(log->context, 0);
    struct value envelope = log->cells[request->envelope_column].value;
    log->envelope = log_look_inside(log, envelope);
    log->wrapped = fields_at_path(&log->envelope, slice_of(log->context->settings->input.unwrap));
    log->topic = SLICE("");
    log->blank.message = (struct message){0};

    struct value offset = log_member(&log->envelope, "offset");
    if (value_is_null(&offset) || log->wrapped.type == VALUE_MISSING)
        return;
    log->topic = log_text(log, log_member(&log->envelope, "topic"));
    struct message *message = &log->blank.message;
    message->topic = change_hash(log->topic, 0);
    message->partition =
        change_hash(log_text(log, log_member(&log->envelope, "partition")), message->topic);
    message->offset = position_read_number(value_spelling(&offset));
    message->time = log_time(log, log_member(&log->envelope, "ts"), MILLISECOND);
}

struct record kafka_key(struct log *log)
{
    struct value raw = log_member(&log->envelope, "key");
    if (!log->blank.message.topic || value_is_null(&raw))
        return (struct record){0};
    struct value key = log_parse(log, raw), schema = {0};
    struct field_list members = log_inside(log, key);
    if (members.count == 2 && log_member(&members, "schema").size &&
        log_member(&members, "payload").size) {
        schema = log_member(&members, "schema");
        key = log_member(&members, "payload");
    }
    if (!value_is_object(&key))
        return (struct record){0};
    members = log_inside(log, key);
    avro_unwrap_fields(log, &members);
    struct record row = log_record_of(log, &members);
    struct error unused;
    if (!logical_types_decode(&log->key_types, log, schema, NULL, &row, &unused))
        return (struct record){0};
    return row;
}

/* A transformation may leave just the value of a key that has one column, and Connect's string
 * converter writes Struct{NAME=VALUE}. */
static struct record guess_key(struct log *log)
{
    struct value raw = log_member(&log->envelope, "key"), parsed = log_parse(log, raw);
    if (log->keys.count != 1 || value_is_null(&raw) || parsed.type == VALUE_NESTED)
        return (struct record){0};
    struct field only = {log->keys.items[0], parsed.type == VALUE_MISSING ? raw : parsed};
    struct slice text = log_text(log, raw);
    struct slice start = log_printf(log, "Struct{%.*s=", SLICE_ARGS(only.name));
    if (slice_starts_with(text, start) && slice_ends_with(text, SLICE("}")))
        only.value =
            value_of(VALUE_CELL, slice_between(text.data + start.size, slice_end(text) - 1));
    return log_record_of(log, &(struct field_list){.items = &only, .count = 1});
}

/* Without --unwrap, a line that says null has been read as an object with no fields. */
bool kafka_is_tombstone(struct log *log)
{
    if (log->wrapped.type == VALUE_MISSING)
        return log_top(log)->count == 0;
    return rewrite_holds_null(&log->wrapped);
}

struct change *kafka_add_tombstone(struct log *log, bool is_sole_delete)
{
    struct record key = kafka_key(log);
    struct change *change = log_add(log, CHANGE_TOMBSTONE);
    change->before = key;
    change->database = log->topic;
    change->seen = change->message.time;
    change->flags = CHANGE_NO_OLD_ROWS | (is_sole_delete ? CHANGE_SOLE_DELETE : 0);
    if (!key.data) {
        change->before = guess_key(log);
        change->flags |= CHANGE_GUESSED_KEY;
    }
    return change;
}
