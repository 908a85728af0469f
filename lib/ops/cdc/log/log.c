#include "ops/cdc/log/log.h"

#include <stdarg.h>
#include <stdio.h>

#include "format/json/document.h"
#include "format/json/members.h"
#include "format/json/write.h"
#include "operator/output/column_types.h"
#include "ops/cdc/apply.h"
#include "trace/recorder.h"

/* test_decoding reaches here as wal2json's records; see format/test_decoding.h. */
const char *const cdc_dialect_names[] = {"debezium", "wal2json", "test-decoding", "maxwell",
                                         "canal",    "ogg",      "dms",           "fivetran",
                                         "etide",    NULL};
static const struct log_dialect *const dialects[] = {
    &debezium_dialect, &wal2json_dialect, &wal2json_dialect, &maxwell_dialect, &canal_dialect,
    &ogg_dialect,      &dms_dialect,      &fivetran_dialect, &etide_dialect};

const struct log_dialect *log_dialect_named(struct slice name)
{
    for (size_t i = 0; cdc_dialect_names[i]; i++)
        if (slice_equal(name, slice_of(cdc_dialect_names[i])))
            return dialects[i];
    return NULL;
}

static void init(struct log *log, struct context *context, const struct log_dialect *dialect,
                 struct text_list keys, bool wants_times)
{
    *log = (struct log){.context = context,
                        .dialect = dialect,
                        .keys = keys,
                        .wants_times = wants_times,
                        .topic = SLICE(""),
                        .blank = {.database = SLICE(""),
                                  .schema = SLICE(""),
                                  .table = SLICE(""),
                                  .transaction = SLICE(""),
                                  .position = SLICE(""),
                                  .time = TIME_MIN,
                                  .seen = TIME_MIN}};
    json_checker_init(&log->checker);
}

void log_init_like(struct log *log, const struct log *model, const struct log_dialect *dialect)
{
    init(log, model->context, dialect, model->keys, model->wants_times);
    log->wants_types = model->wants_types;
    log->debezium = debezium_open_like(model->debezium);
}

void log_init(struct log *log, struct context *context, int dialect, struct text_list keys,
              bool wants_times)
{
    struct request *request = context_request(context, 0);
    struct text_list paths = {0};
    init(log, context, dialect ? dialects[dialect - 1] : NULL, keys, wants_times);
    log->debezium = debezium_open(log, request);
    if (context->settings->input.unwrap) {
        request->wants_envelope = true;
        request->envelope_column = request_column(
            request, (struct column){SLICE("(the envelope)"), COLUMN_VALUE, NEED_OPTIONAL});
    }
    context_describe(context)->inputs[0].is_change_log = true;
    for (size_t i = 0; i < keys.count; i++) {
        buffer_printf(&log->text, "after.%.*s", SLICE_ARGS(keys.items[i]));
        arena_append(&log->lasting, &paths, arena_copy(&log->lasting, buffer_slice(&log->text)));
        log->text.size = 0;
    }
    request_key(request, paths, NEED_OPTIONAL);
    request->keeps_key_text = true;
}

void log_release(struct log *log)
{
    if (!log->context)
        return;
    debezium_close(log->debezium);
    logical_types_release(&log->key_types);
    json_checker_release(&log->checker);
    fields_release(&log->top);
    fields_release(&log->scratch);
    memory_free(log->changes);
    rebuilder_release(&log->rebuilder);
    buffer_release(&log->text);
    buffer_release(&log->types);
    arena_release(&log->arena);
    arena_release(&log->lasting);
}

void log_encode(const struct log *log, struct buffer *out)
{
    codec_put_bytes(out, slice_of(log->dialect ? log->dialect->name : ""));
    debezium_save(log->debezium, out);
    codec_put_count(out, log->has_metadata);
}

const struct log_dialect *log_decode(struct log *log, struct byte_reader *reader, uint64_t format)
{
    const struct log_dialect *saved = log_dialect_named(codec_take_bytes(reader));
    debezium_load(log->debezium, reader);
    if (format > 1)
        log->has_metadata = codec_take_count(reader);
    if (!log->dialect)
        log->dialect = saved;
    return saved;
}

void log_declare_lineage(const struct log *log)
{
    struct recorder *recorder = log->context->recorder;
    bool is_flat = !log->dialect ||
                   (log->dialect == &debezium_dialect && !debezium_is_enveloped(log->debezium));
    trace_envelope(recorder, is_flat ? NULL : log->dialect->envelopes);
    for (size_t i = 0; i < log->keys.count; i++)
        trace_dependency(recorder, ALL_ROWS, 0, log->keys.items[i], DEPENDENCY_GROUP_BY, false);
}

/* A typed log has its rows in an envelope, as Debezium's does, or else is flat. */
struct known_type log_column_type(const struct context *context, struct slice name)
{
    static const char *const envelopes[] = {"after", "data", "payload"};
    for (size_t i = 0; i < COUNT_OF(envelopes); i++) {
        struct known_type row = context_field_type(context, 0, slice_of(envelopes[i]));
        if (type_is_nested(&row.type) || row.type.kind == TYPE_JSON)
            return known_type_at(&row, name);
    }
    return context_field_type(context, 0, name);
}

/* `_op` first: a row of the user's may well have a field that another dialect goes by. */
static const struct log_dialect *recognise(struct log *log)
{
    for (size_t i = COUNT_OF(cdc_dialect_names) - 1; i--;)
        if (dialects[i]->recognises(log))
            return dialects[i];
    return NULL;
}

const struct log_dialect *log_dialect_of(struct context *context, const struct entry *entry)
{
    struct log log = {.context = context, .entry = entry};
    const struct log_dialect *dialect = recognise(&log);
    fields_release(&log.top);
    fields_release(&log.scratch);
    arena_release(&log.arena);
    return dialect;
}

/* A dialect with an envelope has a delete of its own before any tombstone. */
static bool read_tombstone(struct log *log, struct error *error)
{
    if (!log->dialect)
        return debezium_read_tombstone(log, error);
    bool is_flat =
        !log->dialect->envelopes[0] || (log->dialect == &dms_dialect && !log->has_metadata);
    if (is_flat && !log->blank.message.topic)
        return error_data(error, "this tombstone is a delete, but without Kafka's key its row is "
                                 "not known; read the topic with kcat -J and --unwrap payload");
    if (is_flat)
        kafka_add_tombstone(log, true);
    return true;
}

bool log_read(struct log *log, const struct entry *entry, struct error *error)
{
    log->entry = entry;
    log->has_top = false;
    log->count = log->types.size = 0;
    if (log->arena.used)
        arena_reset(&log->arena);
    if (log->scratch.arena.used)
        fields_clear(&log->scratch);
    if (log->context->settings->input.unwrap)
        kafka_read_envelope(log);

    /* Debezium's reader looks for tombstones only once the record is no envelope. */
    if (log->dialect != &debezium_dialect && kafka_is_tombstone(log))
        return read_tombstone(log, error);
    if (!log->dialect)
        log->dialect = recognise(log);
    if (log->dialect)
        return log->dialect->read(log, error);
    if (debezium_has_no_row(log))
        return true; /* Such as a heartbeat, which shows no dialect. */
    if (log->wrapped.size)
        return error_data(
            error,
            "%s is not a record of any known change log; if it is a row that Debezium "
            "has flattened, add --dialect debezium",
            phrase_quoted(log_text(log, log->wrapped)).text);
    return error_data(error,
                      "%s is not a record of any known change log; name its --dialect, or if it is "
                      "in an envelope, add --unwrap FIELD",
                      phrase_quoted(record_text(&entry->record)).text);
}

struct field_list *log_top(struct log *log)
{
    if (!log->has_top) {
        fields_clear(&log->top);
        fields_add_record(&log->top, &log->entry->record);
    }
    log->has_top = true;
    return &log->top;
}

struct value log_member(const struct field_list *members, const char *name)
{
    const struct field *field = fields_named(members, slice_of(name));
    return field ? field->value : (struct value){0};
}

struct value log_field(struct log *log, const char *name)
{
    return log_member(log_top(log), name);
}

static struct field *find_marker(struct log *log, const char *name)
{
    struct field_list fields = *log_top(log);
    fields.from_columns = true;
    return fields_named(&fields, slice_of(name));
}

struct value log_marker(struct log *log, const char *name)
{
    const struct field *field = find_marker(log, name);
    return field ? field->value : (struct value){0};
}

struct value log_remove_marker(struct log *log, const char *name)
{
    const struct field *field = find_marker(log, name);
    return field ? fields_remove(&log->top, field->name) : (struct value){0};
}

struct field_list log_own_fields(struct log *log)
{
    if (log->wrapped.type == VALUE_MISSING)
        return *log_top(log);
    struct slice text = slice_trim(log_text(log, log->wrapped));
    bool is_object = slice_starts_with(text, SLICE("{"));
    return log_inside(log, is_object ? value_of(VALUE_NESTED, text) : value_null());
}

void log_set_top(struct log *log, struct value object)
{
    log_top(log)->count = 0;
    log->top.from_columns = false;
    if (value_is_object(&object))
        json_add_members(&log->top, value_spelling(&object));
}

struct value log_parse(struct log *log, struct value value)
{
    if (value.type < VALUE_STRING)
        return value;
    struct slice text = log_text(log, value);
    log->text.size = 0;
    json_compact(&log->text, text);
    if (!log->text.size || !json_checker_accepts(&log->checker, buffer_slice(&log->text)))
        return (struct value){0};
    return json_value_of(arena_copy(&log->arena, buffer_slice(&log->text)));
}

struct field_list log_inside(struct log *log, struct value value)
{
    struct field_list *scratch = &log->scratch;
    scratch->count = 0;
    if (value.type == VALUE_NESTED)
        (value_is_object(&value) ? json_add_members : json_add_elements)(scratch,
                                                                         value_spelling(&value));
    struct field *items = arena_alloc(&log->arena, scratch->count * sizeof *items);
    if (scratch->count)
        memcpy(items, scratch->items, scratch->count * sizeof *items);
    return (struct field_list){.items = items, .count = scratch->count};
}

int64_t log_any_time(const struct log *log, struct value value, int64_t unit)
{
    int64_t time;
    if (value_is_null(&value))
        return TIME_MIN;
    struct time_format format = log->context->inputs[0].time_format;
    format.unit = unit;
    format.also_auto = true;
    format.needs_zone = false;
    return time_parse(&format, NULL, &value, &time) == TIME_OK && time ? time : TIME_MIN;
}

struct text_list log_names(struct log *log, struct value array, const char *member)
{
    struct field_list elements = log_inside(log, array);
    struct text_list names = {0};
    for (size_t i = 0; i < elements.count; i++) {
        struct field_list inside = log_inside(log, elements.items[i].value);
        arena_append(&log->arena, &names,
                     log_text(log, member ? log_member(&inside, member) : elements.items[i].value));
    }
    return names;
}

struct record log_record_of(struct log *log, const struct field_list *fields)
{
    log->text.size = 0;
    json_write_object(&log->text, fields->items, fields->count);
    return record_of_json(arena_copy(&log->arena, buffer_slice(&log->text)));
}

struct value log_array_of(struct log *log, const struct field_list *elements)
{
    log->text.size = 0;
    json_write_array(&log->text, elements->items, elements->count);
    return value_of(VALUE_NESTED, arena_copy(&log->arena, buffer_slice(&log->text)));
}

struct record log_overlay(struct log *log, struct value row, struct value changed)
{
    struct field_list changes = log_inside(log, changed), *fields = &log->scratch;
    if (!value_is_object(&row))
        return (struct record){0};
    fields->count = 0;
    json_add_members(fields, value_spelling(&row));
    for (size_t i = 0; i < changes.count; i++) {
        struct field *field = fields_named(fields, changes.items[i].name);
        if (field)
            field->value = changes.items[i].value;
        else
            fields_add(fields, changes.items[i].name, changes.items[i].value);
    }
    return log_record_of(log, fields);
}

/* The row keeps its envelope's fields, and an offset among those differs when it is sent again. */
static uint32_t print_of_own_fields(struct log *log, enum change_op op)
{
    struct field_list own = log_own_fields(log);
    uint32_t print = 0;
    for (size_t i = 0; i < own.count; i++) {
        if (!fields_named(&log->top, own.items[i].name))
            continue;
        print = change_hash(own.items[i].name, print + op);
        print = change_hash(value_spelling(&own.items[i].value), print);
    }
    return print;
}

void log_set_flat_row(struct log *log, struct change *change)
{
    if (log->wrapped.size)
        change->print = print_of_own_fields(log, change->op);
    *(change->op == CHANGE_DELETE ? &change->before : &change->after) =
        record_rebuild(&log->rebuilder, &log->entry->record, log_top(log), &log->context->shapes);
    change->flags |= CHANGE_NO_OLD_ROWS;
}

struct slice log_printf(struct log *log, const char *format, ...)
{
    char text[256];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    return arena_copy(&log->arena, slice_of(text));
}

struct change *log_add(struct log *log, enum change_op op)
{
    ARRAY_RESERVE(log->changes, log->capacity, log->count + 1);
    log->changes[log->count] = log->blank;
    log->changes[log->count].op = op;
    return &log->changes[log->count++];
}

void log_note_type(struct log *log, struct slice column, struct slice type)
{
    if (!type.size)
        return;
    codec_put_bytes(&log->types, column);
    codec_put_bytes(&log->types, type);
}

void log_give_types(struct log *log, struct change *change)
{
    if (!log->types.size)
        return;
    change->types = arena_copy(&log->arena, buffer_slice(&log->types));
    change->flags |= CHANGE_TYPED;
    log->types.size = 0;
}

bool log_choose(struct value value, const char *field, const char *const *words, int *index,
                struct error *error)
{
    for (*index = 0; words[*index]; ++*index)
        if (log_is(value, words[*index]))
            return true;
    if (value_is_null(&value))
        error_write(error, ERROR_DATA,
                    "has no value, so this is not a record of the log's dialect");
    else
        value_error(&value, "is not an operation that is known", error);
    return error_prefix(error, "%s: ", field);
}
