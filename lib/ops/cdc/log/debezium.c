/* Debezium's forms: the envelope, bare or under {schema, payload}; a CloudEvent; and the flattened
 * row. Any of them may be Avro's JSON, and may come in a Kafka message. */
#include "ops/cdc/log/debezium.h"

#include "ops/cdc/log/avro_json.h"
#include "ops/cdc/log/building.h"
#include "ops/cdc/log/debezium_source.h"
#include "ops/cdc/log/kafka.h"
#include "ops/cdc/log/mongo.h"
#include "ops/cdc/log/placeholder.h"

/* The workers extract these and the common parts of the source, so that a bare event from
 * PostgreSQL is never walked again. */
enum {
    OP,
    BEFORE,
    AFTER,
    SOURCE,
    TRANSACTION,
    SEEN,
    PARTS
};
static const char *const paths[PARTS] = {"op", "before", "after", "source", "transaction", "ts_ms"};

struct part_columns {
    size_t own[PARTS], own_count, source[SOURCE_COMMON];
};

struct debezium {
    struct part_columns columns;
    struct value parts[PARTS]; /* Of the record at hand. */
    struct value schema;
    struct debezium_source source;
    struct logical_types types;
    struct placeholder_filter placeholders;
    bool flattened, after_delete;
    uint32_t checked_layout; /* The last that was found to have no markers but Debezium's own. */
};

static size_t request_path(struct request *request, struct slice path)
{
    return request_column(request, (struct column){path, COLUMN_VALUE, NEED_OPTIONAL});
}

struct debezium *debezium_open(struct log *log, struct request *request)
{
    struct debezium *debezium = memory_zeroed(1, sizeof *debezium);
    debezium->columns.own_count = log->wants_times ? PARTS : SEEN;
    for (size_t i = 0; i < debezium->columns.own_count; i++)
        debezium->columns.own[i] = request_path(request, slice_of(paths[i]));
    for (size_t i = 0; i < SOURCE_COMMON; i++) {
        struct slice path = log_printf(log, "source.%s", debezium_source_names[i]);
        debezium->columns.source[i] = request_path(request, arena_copy(&log->lasting, path));
    }
    placeholder_filter_init(&debezium->placeholders);
    return debezium;
}

struct debezium *debezium_open_like(const struct debezium *model)
{
    struct debezium *debezium = memory_zeroed(1, sizeof *debezium);
    debezium->columns = model->columns;
    debezium->placeholders = model->placeholders;
    return debezium;
}

void debezium_close(struct debezium *debezium)
{
    if (!debezium)
        return;
    logical_types_release(&debezium->types);
    debezium_source_release(&debezium->source);
    memory_free(debezium);
}

/* Recognising */

ALWAYS_INLINE bool has(const struct field_list *fields, const char *name)
{
    return log_member(fields, name).type != VALUE_MISSING;
}

/* Whether the record is {schema, payload}, as Kafka Connect's JSON converter writes it. */
static bool has_schema_wrapper(struct log *log)
{
    struct field_list own = log_own_fields(log);
    struct value payload = log_member(&own, "payload");
    size_t expected = has(&own, "schema") ? 2 : 1;
    return (value_is_object(&payload) || payload.type == VALUE_NULL) && own.count == expected;
}

static bool is_cloud_event(struct log *log)
{
    return log_has(log, "specversion") && log_has(log, "iodebeziumop");
}

static bool recognises(struct log *log)
{
    bool has_envelope = log_has(log, "op") &&
                        (log_has(log, "after") || log_has(log, "before") || log_has(log, "source"));
    if (has_envelope || has_schema_wrapper(log) || is_cloud_event(log))
        return true;
    return log_has_marker(log, "__deleted") || log_has_marker(log, "__op");
}

static bool has_no_row(struct log *log, const struct field_list *own)
{
    if (log_has_marker(log, "__op") || log_has_marker(log, "__deleted"))
        return false;
    struct value status = log_member(own, "status"), source = log_member(own, "source");
    bool is_heartbeat = own->count == 1 && has(own, "ts_ms");
    bool is_transaction_mark =
        (log_is(status, "BEGIN") || log_is(status, "END")) && has(own, "event_count");
    bool is_schema_change =
        value_is_object(&source) && (has(own, "ddl") || has(own, "tableChanges"));
    return is_heartbeat || is_transaction_mark || is_schema_change;
}

bool debezium_has_no_row(struct log *log)
{
    struct field_list own = log_own_fields(log);
    return has_no_row(log, &own);
}

/* Reading */

/* Adds the change that the letter stands for. *change is NULL for a message, which has no row. */
ALWAYS_INLINE bool add_change(struct log *log, struct value letter, const char *field,
                              struct change **change, struct error *error)
{
    static const char *const letters[] = {"u", "c", "d", "r", "t", "m", NULL};
    static const enum change_op ops[] = {CHANGE_UPDATE, CHANGE_INSERT, CHANGE_DELETE, CHANGE_INSERT,
                                         CHANGE_TRUNCATE};
    enum {
        READ = 3,
        MESSAGE = 5
    };
    int index = 0;
    *change = NULL;
    while (letter.size == 1 && letters[index] && *letters[index] != *letter.data)
        index++;
    if (UNLIKELY(letter.size != 1 || !letters[index]) &&
        !log_choose(letter, field, letters, &index, error))
        return false;
    if (index == MESSAGE)
        return true;
    *change = log_add(log, ops[index]);
    (*change)->flags = index == READ ? CHANGE_SNAPSHOT : 0;
    return true;
}

static void forget_source(struct debezium *debezium)
{
    memset(debezium->source.parts, 0, sizeof debezium->source.parts);
    debezium->source.is_common_only = false;
}

/* The place of the change in its transaction, where the connector provides that. */
static uint64_t order_in_transaction(struct log *log, struct value transaction)
{
    struct field_list members = log_inside(log, avro_unwrap(log, transaction));
    return position_read_number(log_text(log, log_member(&members, "total_order")));
}

ALWAYS_INLINE bool check_is_row(struct value value, const char *field, struct error *error)
{
    if (value_is_null(&value) || value_is_object(&value))
        return true;
    value_error(&value, "is not a row", error);
    return error_prefix(error, "%s: ", field);
}

/* Whether the entry's key, which is that of -k in `after`, has no part that is null. */
static inline bool has_given_key(const struct log *log)
{
    const struct request *request = context_requested(log->context, 0);
    if (!log->cells)
        return false;
    for (size_t i = 0; i < request->key_count; i++)
        if (value_is_null(&log->cells[request->keys[i]].value))
            return false;
    return request->key_count > 0;
}

static bool read_rows(struct log *log, struct change *change, struct error *error)
{
    struct debezium *debezium = log->debezium;
    struct value after = debezium->parts[AFTER], before = debezium->parts[BEFORE];
    if (LIKELY(!debezium->schema.size && has_given_key(log))) {
        change->given_key = log->entry->key;
    } else if (avro_is_wrapped_row(value_is_null(&after) ? before : after)) {
        after = avro_unwrap(log, after);
        before = avro_unwrap(log, before);
    }
    if (!check_is_row(after, "after", error) || !check_is_row(before, "before", error))
        return false;
    change->after = log_record(after);
    change->before = log_record(before);
    change->flags |= CHANGE_ALL_COLUMNS;
    if (change->after.data &&
        placeholder_may_be_in(&debezium->placeholders, record_text(&change->after)))
        change->flags |= CHANGE_HAS_PLACEHOLDERS;

    struct logical_types *types = &debezium->types;
    if (debezium->schema.size &&
        (!logical_types_decode(types, log, debezium->schema, "after", &change->after, error) ||
         !logical_types_decode(types, log, debezium->schema, "before", &change->before, error)))
        return false;
    if (change->op == CHANGE_DELETE && !change->before.data)
        change->before = kafka_key(log);
    log_give_types(log, change);
    return true;
}

/* The parts and the source have been set. */
static bool read_envelope(struct log *log, struct error *error)
{
    struct debezium *debezium = log->debezium;
    const struct value *parts = debezium->parts, *source = debezium->source.parts;
    struct change *change;
    log->has_envelopes = true;
    if (!add_change(log, parts[OP], "op", &change, error))
        return false;
    if (!change)
        return true;
    debezium_source_read(&debezium->source, log, change);
    if (log->wants_times)
        change->seen = log_time(log, avro_unwrap(log, parts[SEEN]), MILLISECOND);
    if (value_is_object(&parts[TRANSACTION]))
        change->evidence.detail += order_in_transaction(log, parts[TRANSACTION]);
    if (LIKELY(debezium->source.is_common_only))
        return read_rows(log, change, error);

    if (log_is(source[SOURCE_CONNECTOR], "cassandra"))
        return error_data(error,
                          "Cassandra's events hold cells and not rows, and cannot be applied");
    if (!source[SOURCE_COLLECTION].size && !log_is(source[SOURCE_CONNECTOR], "mongodb"))
        return read_rows(log, change, error);
    log->is_mongo = true;
    if (avro_is_wrapped_primitive(parts[AFTER]) || avro_is_wrapped_primitive(parts[SEEN]) ||
        avro_is_wrapped_primitive(log_field(log, "ts_ms")))
        avro_unwrap_fields(log, log_top(log));
    return mongo_read_rows(log, change, error);
}

static void gather_source(struct log *log)
{
    struct debezium *debezium = log->debezium;
    struct field_list members = log_look_inside(log, debezium->parts[SOURCE]);
    forget_source(debezium);
    debezium_source_gather(&debezium->source, log, &members, "");
}

static void take_parts_from_top(struct log *log)
{
    for (size_t i = 0; i < PARTS; i++)
        log->debezium->parts[i] = log_field(log, paths[i]);
}

/* The record's fields become those of its payload. */
static void take_off_schema_wrapper(struct log *log, const struct field_list *wrapper)
{
    struct value schema = log_member(wrapper, "schema");
    log->debezium->schema = value_is_object(&schema) ? schema : (struct value){0};
    log_set_top(log, log_member(wrapper, "payload"));
    take_parts_from_top(log);
}

static bool read_cloud_event(struct log *log, struct error *error)
{
    struct debezium *debezium = log->debezium;
    struct value op = log_field(log, "iodebeziumop"), data = log_field(log, "data");
    if (!value_is_object(&data))
        return error_data(error, "data: a CloudEvent's change must be JSON; set the converter's "
                                 "data.serializer.type to json");
    forget_source(debezium);
    debezium_source_gather(&debezium->source, log, log_top(log), "iodebezium");
    struct field_list members = log_inside(log, data);
    if (has(&members, "payload")) {
        take_off_schema_wrapper(log, &members);
    } else {
        log_set_top(log, data);
        take_parts_from_top(log);
    }
    debezium->parts[OP] = op;
    return read_envelope(log, error);
}

static bool is_flattened_avro(struct log *log)
{
    return avro_is_wrapped_primitive(log_marker(log, "__op")) ||
           avro_is_wrapped_primitive(log_marker(log, "__deleted")) ||
           has(&log->envelope, "value_schema_id");
}

static bool add_flattened_change(struct log *log, struct change **change, struct error *error)
{
    struct value letter = log_marker(log, "__op");
    bool is_deleted = false;
    if (!log_read_truth(log_marker(log, "__deleted"), "__deleted", &is_deleted, error))
        return false;
    if (!value_is_null(&letter))
        return add_change(log, letter, "__op", change, error);
    *change = log_add(log, is_deleted ? CHANGE_DELETE : CHANGE_UPDATE);
    return true;
}

/* A column may start with two underscores too, as Mongoose's __v does, and would be lost. */
static void doubt_unknown_markers(struct log *log)
{
    struct debezium *debezium = log->debezium;
    const struct field_list *fields = log_top(log);
    uint32_t layout = log->top_index->layout;
    if (LIKELY(layout && layout == debezium->checked_layout))
        return;
    debezium->checked_layout = layout;
    for (size_t i = 0; i < fields->count; i++) {
        struct slice name = fields->items[i].name;
        if (!slice_starts_with(name, SLICE("__")) ||
            debezium_adds_field(&debezium->source, slice_from(name, strlen("__"))))
            continue;
        debezium->checked_layout = 0;
        if (!value_is_null(&fields->items[i].value))
            doubts_raise(log->time_format.doubts,
                         "%s is left out of the rows, since Debezium's own fields start with two "
                         "underscores; keep it under another name with --set NAME=FIELD, and end "
                         "this warning with --set FIELD=null",
                         phrase_quoted(name).text);
    }
}

static void remove_markers(struct field_list *fields)
{
    size_t kept = 0;
    for (size_t i = 0; i < fields->count; i++)
        if (!slice_starts_with(fields->items[i].name, SLICE("__")))
            fields->items[kept++] = fields->items[i];
    fields->count = kept;
}

static bool read_flattened(struct log *log, struct error *error)
{
    struct debezium *debezium = log->debezium;
    struct change *change;
    if (is_flattened_avro(log))
        avro_unwrap_fields(log, log_top(log));
    if (!add_flattened_change(log, &change, error))
        return false;
    if (!change)
        return true;
    debezium_note_flattened(debezium, change->op == CHANGE_DELETE);
    change->flags |= CHANGE_NO_OLD_ROWS;

    /* __ts_ms is the connector's time, and __source_ts_ms the database's. */
    forget_source(debezium);
    debezium_source_gather(&debezium->source, log, log_top(log), "__");
    change->seen = log_time(log, debezium->source.parts[SOURCE_TIME], MILLISECOND);
    debezium->source.parts[SOURCE_TIME] = (struct value){0};
    debezium_source_gather(&debezium->source, log, log_top(log), "__source_");
    debezium_source_read(&debezium->source, log, change);
    if (!change->schema.size)
        change->database = log->topic; /* Nothing else tells two tables of one name apart. */

    doubt_unknown_markers(log);
    remove_markers(log_top(log));
    log_set_flat_row(log, change);
    struct record *row = change->op == CHANGE_DELETE ? &change->before : &change->after;
    if (placeholder_may_be_in(&debezium->placeholders, record_text(row)))
        change->flags |= CHANGE_HAS_PLACEHOLDERS;
    if (!logical_types_decode(&debezium->types, log, debezium->schema, NULL, row, error))
        return false;
    log_give_types(log, change);
    return true;
}

bool debezium_read_tombstone(struct log *log, struct error *error)
{
    struct debezium *debezium = log->debezium;
    bool is_sole_delete = debezium->flattened && !debezium->after_delete;
    debezium->after_delete = false;
    bool has_message = log->blank.message.topic != 0;
    if (!has_message && is_sole_delete)
        return error_data(error, "this tombstone is a delete, but without Kafka's key its row is "
                                 "not known; read the topic with kcat -J and --unwrap payload, or "
                                 "have the transformation rewrite deletes");
    if (!has_message)
        return true;
    struct change *change = kafka_add_tombstone(log, is_sole_delete);
    if (log->is_mongo) {
        change->before = mongo_row_of_key(log, change->before);
        change->key = mongo_key;
    }
    return true;
}

static bool has_envelope(const struct value *parts)
{
    return parts[OP].type != VALUE_MISSING &&
           (parts[AFTER].type != VALUE_MISSING || parts[BEFORE].type != VALUE_MISSING ||
            value_is_object(&parts[SOURCE]));
}

/* Any record but a bare envelope. */
static bool read_other_form(struct log *log, struct error *error)
{
    struct debezium *debezium = log->debezium;
    struct field_list own = log_own_fields(log);
    if (kafka_is_tombstone(log))
        return debezium_read_tombstone(log, error);
    if (is_cloud_event(log))
        return read_cloud_event(log, error);
    if (has_schema_wrapper(log)) {
        if (log_member(&own, "payload").type == VALUE_NULL)
            return debezium_read_tombstone(log, error);
        take_off_schema_wrapper(log, &own);
        own = *log_top(log);
    }
    if (has_envelope(debezium->parts)) {
        gather_source(log);
        return read_envelope(log, error);
    }
    if (has_no_row(log, &own)) {
        debezium->after_delete = false;
        return true;
    }
    if (log->has_envelopes)
        return error_data(error, "op: no such field, so this is not like the events before it");
    if (!own.count)
        return error_data(error, "this has no fields, so it is neither a row nor a tombstone");
    return read_flattened(log, error);
}

static bool read_record(struct log *log, struct error *error)
{
    struct debezium *debezium = log->debezium;
    struct value *parts = debezium->parts, *source = debezium->source.parts;
    const struct cell *cells = log->cells;
    for (size_t i = 0, count = debezium->columns.own_count; i < count; i++)
        parts[i] = LIKELY(cells) ? cells[debezium->columns.own[i]].value : (struct value){0};
    /* With --unwrap payload, the schema is left beside it. */
    debezium->schema =
        UNLIKELY(log->envelope.count) ? log_member(&log->envelope, "schema") : (struct value){0};
    if (UNLIKELY(!cells || !has_envelope(parts)))
        return read_other_form(log, error);

    for (size_t i = 0; i < SOURCE_COMMON; i++)
        source[i] = cells[debezium->columns.source[i]].value;
    debezium->source.is_common_only = true;
    if (UNLIKELY(source[SOURCE_LSN].type != VALUE_NUMBER))
        gather_source(log);
    return read_envelope(log, error);
}

const struct log_dialect debezium_dialect = {
    .name = "debezium",
    .recognises = recognises,
    .read = read_record,
    .envelopes = {"payload.after", "after", "data.after"},
};

/* These numbers are stored. */
enum {
    WAS_ENVELOPED = 1 << 0,
    WAS_FLATTENED = 1 << 1,
    IS_AFTER_DELETE = 1 << 2,
    IS_MONGO = 1 << 3
};

void debezium_save(const struct log *log, bool has_envelopes, struct buffer *out)
{
    const struct debezium *debezium = log->debezium;
    codec_put_count(
        out, (has_envelopes ? WAS_ENVELOPED : 0) | (debezium->flattened ? WAS_FLATTENED : 0) |
                 (debezium->after_delete ? IS_AFTER_DELETE : 0) | (log->is_mongo ? IS_MONGO : 0));
}

void debezium_load(struct log *log, struct byte_reader *reader)
{
    uint64_t flags = codec_take_count(reader);
    log->has_envelopes = flags & WAS_ENVELOPED;
    log->debezium->flattened = flags & WAS_FLATTENED;
    log->debezium->after_delete = flags & IS_AFTER_DELETE;
    log->is_mongo = flags & IS_MONGO;
}

void debezium_note_flattened(struct debezium *debezium, bool deletes)
{
    debezium->flattened = true;
    debezium->after_delete = deletes;
}
