#include "ops/cdc/log/log.h"

#include "operator/output/column_types.h"
#include "ops/cdc/apply.h"
#include "ops/cdc/log/debezium.h"
#include "ops/cdc/log/fields.h"
#include "ops/cdc/log/kafka.h"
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
