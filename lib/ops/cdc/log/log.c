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

/* A row's text, and the fields that it was written from. */
struct known_row {
    const char *text;
    struct field *fields;
    size_t count;
    bool from_columns;
};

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
                        .time_format = context->inputs[0].time_format,
                        .arena = &log->own_arena,
                        .topic = SLICE(""),
                        .blank = {.database = SLICE(""),
                                  .schema = SLICE(""),
                                  .table = SLICE(""),
                                  .transaction = SLICE(""),
                                  .position = SLICE(""),
                                  .time = TIME_MIN,
                                  .seen = TIME_MIN}};
    log->time_format.also_auto = true;
    log->time_format.needs_zone = false;
    json_checker_init(&log->checker);
}

void log_share_dialect(struct log *log)
{
    if (log_shared_dialect(log) != log->dialect)
        atomic_store_explicit(log->shared_dialect, log->dialect, memory_order_relaxed);
}

void log_init_like(struct log *log, const struct log *model)
{
    init(log, model->context, NULL, model->keys, model->wants_times);
    log->wants_types = model->wants_types;
    log->ignores_named_keys = model->ignores_named_keys;
    log->debezium = debezium_open_like(model->debezium);
}

void log_init(struct log *log, struct context *context, int dialect, struct text_list keys,
              bool wants_times)
{
    struct request *request = context_request(context, 0);
    struct text_list paths = {0};
    init(log, context, dialect ? dialects[dialect - 1] : NULL, keys, wants_times);
    log->shared_dialect = memory_aligned(CACHE_LINE, CACHE_LINE);
    atomic_init(log->shared_dialect, NULL);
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
    fields_release(&log->as_read_room);
    fields_release(&log->scratch);
    memory_free(log->changes);
    memory_free(log->rows);
    memory_free(log->shared_dialect);
    rebuilder_release(&log->rebuilder);
    buffer_release(&log->text);
    buffer_release(&log->types);
    buffer_release(&log->repeated_text);
    arena_release(&log->own_arena);
    arena_release(&log->lasting);
}

void log_encode(const struct log *log, struct buffer *out)
{
    codec_put_bytes(out, slice_of(log->dialect ? log->dialect->name : ""));
    debezium_save(log, log->has_envelopes && log->dialect == &debezium_dialect, out);
    codec_put_count(out, log->has_envelopes && log->dialect == &dms_dialect);
}

const struct log_dialect *log_decode(struct log *log, struct byte_reader *reader, uint64_t format)
{
    const struct log_dialect *saved = log_dialect_named(codec_take_bytes(reader));
    debezium_load(log, reader);
    if (format > 1)
        log->has_envelopes |= codec_take_count(reader) != 0;
    if (!log->dialect)
        log->dialect = saved;
    return saved;
}

void log_declare_lineage(const struct log *log)
{
    struct recorder *recorder = log->context->recorder;
    bool is_flat = !log->dialect || (log->dialect == &debezium_dialect && !log->has_envelopes);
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
    log.arena = &log.own_arena;
    const struct log_dialect *dialect = recognise(&log);
    fields_release(&log.top);
    fields_release(&log.as_read_room);
    fields_release(&log.scratch);
    arena_release(&log.own_arena);
    return dialect;
}

/* A dialect with an envelope has a delete of its own before any tombstone. */
static bool read_tombstone(struct log *log, struct error *error)
{
    if (!log->dialect)
        return debezium_read_tombstone(log, error);
    bool is_flat =
        !log->dialect->envelopes[0] || (log->dialect == &dms_dialect && !log->has_envelopes);
    if (is_flat && !log->blank.message.topic)
        return error_data(error, "this tombstone is a delete, but without Kafka's key its row is "
                                 "not known; read the topic with kcat -J and --unwrap payload");
    if (is_flat)
        kafka_add_tombstone(log, true);
    return true;
}

bool log_read_into(struct log *log, const struct entry *entry, const struct cell *cells,
                   struct arena *arena, struct error *error)
{
    log->entry = entry;
    log->cells = cells;
    log->arena = arena;
    log->has_top = log->has_looked_inside = log->has_looked_in_array = false;
    log->count = log->types.size = log->row_count = log->row_found = 0;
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

NEVER_INLINE void index_names(struct name_index *index, const struct field_list *fields,
                              struct slice text)
{
    *index = (struct name_index){.layout = fields->layout,
                                 .is_as_written =
                                     fields->from_columns || json_is_as_written(text, fields)};
    for (size_t i = 0; i < fields->count; i++) {
        struct slice name = fields->items[i].name;
        bool may_be_padded = !name.size || (unsigned char)*name.data <= ' ' ||
                             (unsigned char)slice_end(name)[-1] <= ' ';
        if (UNLIKELY(may_be_padded)) {
            memset(index->fields, NAME_ANYWHERE, sizeof index->fields);
            return;
        }
        index->fields[log_name_slot(name)] = (uint8_t)MIN(i + 1, NAME_ANYWHERE);
    }
}

/* `fields` are those of `text`, and are borrowed. */
static void begin_top(struct log *log, const struct field_list *fields, struct slice text)
{
    struct field_list *top = &log->top;
    ARRAY_RESERVE(top->items, top->capacity, fields->count);
    if (fields->count)
        memcpy(top->items, fields->items, fields->count * sizeof *top->items);
    top->count = fields->count;
    top->from_columns = fields->from_columns;
    struct name_index *index = &log->indexes[fields->layout % LOG_INDEXES];
    if (UNLIKELY(!fields->layout || index->layout != fields->layout))
        index_names(index, fields, text);
    log->top_index = index;
    log->has_top = true;
}

void log_list_top(struct log *log)
{
    const struct record *record = &log->entry->record;
    log->has_looked_inside |= !record->shape->delimiter;
    if (log->top.arena.used)
        fields_clear(&log->top);
    scanner_list_fields(log->scanner, record, &log->as_read_room, &log->as_read);
    begin_top(log, &log->as_read, record_text(record));
    log->is_top_as_written =
        record->shape->delimiter || (!log->has_envelopes && log->top_index->is_as_written);
}

bool log_is_as_written(struct log *log, struct slice object, const struct field_list *members)
{
    if (members->layout && members->layout == log->written_layout)
        return true;
    if (!json_is_as_written(object, members))
        return false;
    log->written_layout = members->layout;
    return true;
}

struct field *log_search_top(const struct log *log, struct slice name, bool ignores_case)
{
    const struct field_list *top = &log->top;
    for (size_t i = top->count; i--;)
        if (map_same_bytes(top->items[i].name, name))
            return &top->items[i];
    return ignores_case || top->from_columns ? log_find_alike(top, name) : NULL;
}

struct field *log_find_alike(const struct field_list *fields, struct slice name)
{
    for (size_t i = fields->count; i--;) {
        struct slice own = fields->items[i].name;
        if (own.size < name.size)
            continue;
        /* Most names differ in the last letter. */
        char last = slice_end(own)[-1];
        if ((is_blank(last) || ascii_lower(last) == ascii_lower(slice_end(name)[-1])) &&
            shape_names_are_alike(own, name))
            return &fields->items[i];
    }
    return NULL;
}

struct field_list log_own_fields(struct log *log)
{
    if (log->wrapped.type == VALUE_MISSING)
        return *log_top(log);
    struct slice text = slice_trim(log_text(log, log->wrapped));
    bool is_object = slice_starts_with(text, SLICE("{"));
    return log_look_inside(log, is_object ? value_of(VALUE_NESTED, text) : value_null());
}

void log_set_top(struct log *log, struct value object)
{
    struct value members = value_is_object(&object) ? object : value_of(VALUE_NESTED, SLICE("{}"));
    struct field_list fields = log_look_inside(log, members);
    log_top(log);
    begin_top(log, &fields, value_spelling(&members));
    log->is_top_as_written = false;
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
    return json_value_of(arena_copy(log->arena, buffer_slice(&log->text)));
}

static struct field_list copy_of(struct log *log, const struct field_list *fields, size_t room)
{
    struct field *items = arena_alloc(&log->scratch.arena, (fields->count + room) * sizeof *items);
    if (fields->count)
        memcpy(items, fields->items, fields->count * sizeof *items);
    return (struct field_list){
        .items = items, .count = fields->count, .from_columns = fields->from_columns};
}

static struct field_list walk_inside(struct log *log, struct value value)
{
    struct field_list *scratch = &log->scratch;
    scratch->count = 0;
    scratch->from_columns = false;
    if (value_is_object(&value))
        json_add_members(scratch, value_spelling(&value));
    else
        json_add_elements(scratch, value_spelling(&value));
    return copy_of(log, scratch, 0);
}

struct field_list log_inside(struct log *log, struct value value)
{
    struct field_list inside = {0};
    if (value.type != VALUE_NESTED || log_find_outlined(log, value_spelling(&value), &inside))
        return copy_of(log, &inside, 0);
    return walk_inside(log, value);
}

int64_t log_any_time(struct log *log, struct value value, int64_t unit)
{
    int64_t time;
    log->time_format.unit = unit;
    enum time_result result = time_parse(&log->time_format, &log->time_cache, &value, &time);
    return result == TIME_OK && time ? time : TIME_MIN;
}

int64_t log_repeated_time(struct log *log, struct value value)
{
    struct slice text = value_spelling(&value);
    if (value.type != VALUE_STRING || !text.size)
        return log_time(log, value, 0);
    if (!slice_equal(text, buffer_slice(&log->repeated_text))) {
        log->repeated_text.size = 0;
        buffer_add(&log->repeated_text, text);
        log->repeated_time = log_time(log, value, 0);
    }
    return log->repeated_time;
}

struct text_list log_names(struct log *log, struct value array, const char *member)
{
    if (array.type != VALUE_NESTED)
        return (struct text_list){0};
    struct field_list elements = log_look_inside(log, array);
    struct slice *names = arena_alloc(log->arena, elements.count * sizeof *names);
    for (size_t i = 0; i < elements.count; i++) {
        struct value name = elements.items[i].value;
        if (member) {
            struct field_list inside = log_look_inside(log, name);
            name = log_member(&inside, member);
        }
        names[i] = log_text(log, name);
    }
    return (struct text_list){names, elements.count};
}

static void know_row(struct log *log, const struct record *row, const struct field_list *fields)
{
    ARRAY_RESERVE(log->rows, log->row_capacity, log->row_count + 1);
    log->rows[log->row_count++] = (struct known_row){.text = row->data,
                                                     .fields = fields->items,
                                                     .count = fields->count,
                                                     .from_columns = fields->from_columns};
}

struct field_list log_row_fields(struct log *log, const struct record *row)
{
    /* The rows are asked for in about the order in which they were made. */
    size_t first = log->row_found ? log->row_found - 1 : 0;
    for (size_t i = first; i < MIN(first + 5, log->row_count); i++) {
        const struct known_row *known = &log->rows[i];
        if (known->text != row->data)
            continue;
        log->row_found = i;
        return (struct field_list){
            .items = known->fields, .count = known->count, .from_columns = known->from_columns};
    }
    if (!row->shape->delimiter)
        return log_look_inside(log, value_of(VALUE_NESTED, record_text(row)));
    log->scratch.count = 0;
    fields_add_record(&log->scratch, row);
    return copy_of(log, &log->scratch, 0);
}

struct record log_row_of(struct log *log, const struct field_list *fields)
{
    struct record row = log_record_of(log, fields);
    know_row(log, &row, fields);
    return row;
}

/* A name that stands between quotes in a record of JSON has needed no escape there. */
static inline bool is_spelled_as_json(const struct record *record, const struct field *field)
{
    uintptr_t offset = (uintptr_t)field->name.data - (uintptr_t)record->data;
    return field->value.type <= VALUE_STRING && offset - 1 < record->size &&
           field->name.data[-1] == '"';
}

/* Many logs have a row's names and values apart. Joining them needs no look at either. */
static bool join_as_spelled(struct log *log, const struct field_list *fields, struct record *row)
{
    const struct field *end = fields->items + fields->count;
    size_t size = strlen("{");
    for (const struct field *field = fields->items; field < end; field++) {
        if (!is_spelled_as_json(&log->entry->record, field))
            return false;
        size += field->name.size + strlen("\"\":,");
        size += value_is_null(&field->value) ? strlen("null") : field->value.size + strlen("\"\"");
    }
    char *start = arena_alloc(log->arena, size), *to = start;
    for (const struct field *field = fields->items; field < end; field++) {
        to = slice_copy(mempcpy(to, ",\"", 2), field->name);
        to = json_put_own_value(mempcpy(to, "\":", 2), &field->value);
    }
    *start = '{';
    *to++ = '}';
    *row = record_of_json(slice_between(start, to));
    return true;
}

struct record log_record_of(struct log *log, const struct field_list *fields)
{
    struct record row;
    if (fields->count && !log->entry->record.shape->delimiter && join_as_spelled(log, fields, &row))
        return row;
    log->text.size = 0;
    json_write_object(&log->text, fields->items, fields->count);
    return record_of_json(arena_copy(log->arena, buffer_slice(&log->text)));
}

struct value log_array_of(struct log *log, const struct field_list *elements)
{
    log->text.size = 0;
    json_write_array(&log->text, elements->items, elements->count);
    return value_of(VALUE_NESTED, arena_copy(log->arena, buffer_slice(&log->text)));
}

struct record log_overlay(struct log *log, struct value row, struct value changed)
{
    if (!value_is_object(&row))
        return (struct record){0};
    struct field_list own = log_look_inside(log, row), changes = log_look_inside(log, changed);
    if (!changes.count && log_is_as_written(log, value_spelling(&row), &own))
        return log_record(row);
    struct field_list fields = copy_of(log, &own, changes.count);
    for (size_t i = 0; i < changes.count; i++) {
        struct field *field = fields_named(&fields, changes.items[i].name);
        if (field)
            field->value = changes.items[i].value;
        else
            fields.items[fields.count++] = changes.items[i];
    }
    return log_row_of(log, &fields);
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

/* Markers mostly stand at the ends of a record, so that the row is all of a piece. */
static bool is_of_a_piece(const struct log *log)
{
    const struct field_list *kept = &log->top, *all = &log->as_read;
    for (size_t i = 0; kept->count && i + kept->count <= all->count; i++)
        if (all->items[i].value.data == kept->items->value.data)
            return all->items[i + kept->count - 1].value.data ==
                   kept->items[kept->count - 1].value.data;
    return false;
}

void log_set_flat_row(struct log *log, struct change *change)
{
    if (log->wrapped.size)
        change->print = print_of_own_fields(log, change->op);
    const struct record *record = &log->entry->record;
    struct record *row = change->op == CHANGE_DELETE ? &change->before : &change->after;
    const struct field_list *fields = log_top(log);
    bool is_copied = log->is_top_as_written && is_of_a_piece(log) &&
                     record_keep_stretch(&log->rebuilder, record, fields, log->arena, row);
    if (!is_copied) {
        is_copied =
            log->is_top_as_written && record_keep_fields(&log->rebuilder, record, fields, row);
        if (!is_copied)
            *row = record_rebuild(&log->rebuilder, record, &log->top, &log->context->shapes);
        row->data = arena_copy(log->arena, record_text(row)).data;
    }
    if (is_copied || !record->shape->delimiter) /* Other cells may have been respelled. */
        know_row(log, row, &log->top);
    change->flags |= CHANGE_NO_OLD_ROWS;
}

struct slice log_join(struct log *log, struct slice first, struct slice second, struct slice third)
{
    char *start = arena_alloc(log->arena, first.size + second.size + third.size + strlen("::"));
    char *at = slice_copy(start, first);
    *at++ = ':';
    at = slice_copy(at, second);
    if (third.size)
        *at++ = ':';
    return slice_between(start, slice_copy(at, third));
}

struct slice log_printf(struct log *log, const char *format, ...)
{
    char text[256];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    return arena_copy(log->arena, slice_of(text));
}

struct change *log_add(struct log *log, enum change_op op)
{
    ARRAY_RESERVE(log->changes, log->capacity, log->count + 1);
    struct change *change = change_copy(&log->changes[log->count++], &log->blank);
    change->op = op;
    return change;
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
    change->types = arena_copy(log->arena, buffer_slice(&log->types));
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
