/* Debezium: the envelope, bare or under {schema, payload}, and the flattened form. */
#include "cdc/logical_types.h"

/* The workers extract these, so that a bare PostgreSQL event is never walked again. */
enum {
    OP,
    BEFORE,
    AFTER,
    SOURCE,
    LSN,
    TABLE,
    SCHEMA,
    SNAPSHOT,
    TIME,
    SEEN,
    PARTS
};
static const char *const paths[PARTS] = {
    "op",           "before",        "after",           "source",       "source.lsn",
    "source.table", "source.schema", "source.snapshot", "source.ts_ms", "ts_ms"};

struct debezium {
    size_t columns[PARTS], count;
    struct value
        parts[PARTS]; /* Of the record at hand. The times are stale unless they are wanted. */
    struct logical_types types;
    bool enveloped, flattened, after_delete;
};

struct debezium *debezium_open(struct request *request, bool wants_times)
{
    struct debezium *debezium = memory_zeroed(1, sizeof *debezium);
    debezium->count = wants_times ? PARTS : TIME;
    for (size_t i = 0; i < debezium->count; i++)
        debezium->columns[i] = request_column(
            request, (struct column){slice_of(paths[i]), COLUMN_VALUE, NEED_OPTIONAL});
    return debezium;
}

void debezium_close(struct debezium *debezium)
{
    if (debezium)
        logical_types_release(&debezium->types);
    memory_free(debezium);
}

#define PLACEHOLDER "__debezium_unavailable_value"
#define PLACEHOLDER_BASE64 "X19kZWJleml1bV91bmF2YWlsYWJsZV92YWx1ZQ=="
#define PLACEHOLDER_NUMBERS \
    "95,95,100,101,98,101,122,105,117,109,95,117,110,97,118,97,105,108,97,98,108,101,95,118,97," \
    "108,117,101"

static bool mentions_placeholder(struct slice text)
{
    return (memchr(text.data, '_', text.size) &&
            memmem(text.data, text.size, PLACEHOLDER, strlen(PLACEHOLDER))) ||
           (memchr(text.data, 'X', text.size) &&
            memmem(text.data, text.size, PLACEHOLDER_BASE64, strlen(PLACEHOLDER_BASE64))) ||
           (memchr(text.data, '[', text.size) &&
            memmem(text.data, text.size, PLACEHOLDER_NUMBERS, strlen(PLACEHOLDER_NUMBERS)));
}

bool debezium_is_placeholder(const struct value *value)
{
    static const char *const spellings[] = {PLACEHOLDER,
                                            PLACEHOLDER_BASE64,
                                            "[\"" PLACEHOLDER "\"]",
                                            "[\"" PLACEHOLDER_BASE64 "\"]",
                                            "[" PLACEHOLDER_NUMBERS "]",
                                            "{\"" PLACEHOLDER "\":\"" PLACEHOLDER "\"}",
                                            "{\\\"" PLACEHOLDER "\\\":\\\"" PLACEHOLDER "\\\"}"};
    for (size_t i = 0; i < COUNT_OF(spellings); i++)
        if (slice_equal(value_spelling(value), slice_of(spellings[i])))
            return true;
    return false;
}

static bool is_wrapped(struct log *log)
{
    struct value payload = log_field(log, "payload");
    size_t others = log_top(log)->count - 1 - log_has(log, "schema");
    return (value_is_object(&payload) || payload.type == VALUE_NULL) &&
           (!others || (log_has(log, "schema") && log->job->settings->input.unwrap));
}

static bool recognises(struct log *log)
{
    return is_wrapped(log) ||
           (log_has(log, "op") &&
            (log_has(log, "after") || log_has(log, "before") || log_has(log, "source"))) ||
           log_has(log, "__deleted") || log_has(log, "__op");
}

static struct slice position_of(struct log *log, const struct field_list *members,
                                const char *prefix)
{
    static const char *const names[] = {"lsn",        "file",           "pos", "row", "commit_lsn",
                                        "change_lsn", "event_serial_no"};
    struct slice parts[COUNT_OF(names)] = {{0}}, start = slice_of(prefix);
    for (const struct field *field = members->items; field < members->items + members->count;
         field++) {
        if (field->name.size < start.size ||
            !slice_equal_ignoring_case((struct slice){field->name.data, start.size}, start))
            continue;
        for (size_t i = 0; i < COUNT_OF(names); i++)
            if (slice_equal_ignoring_case(slice_from(field->name, start.size), slice_of(names[i])))
                parts[i] = log_text(log, field->value);
    }
    if (parts[1].size && parts[2].size)
        return log_printf(log, "%.*s:%.*s:%.*s", SLICE_ARGS(parts[1]), SLICE_ARGS(parts[2]),
                          SLICE_ARGS(parts[3].size ? parts[3] : SLICE("0")));
    if (parts[4].size && parts[5].size)
        return log_printf(log, "%.*s:%.*s:%.*s", SLICE_ARGS(parts[4]), SLICE_ARGS(parts[5]),
                          SLICE_ARGS(parts[6].size ? parts[6] : SLICE("0")));
    return parts[4].size ? parts[4] : parts[0].size ? parts[0] : SLICE("");
}

/* The operation, or -1 for a message. */
static bool read_op(struct value value, const char *field, int *op, bool *snapshot,
                    struct error *error)
{
    static const char *const letters[] = {"c", "u", "d", "t", "r", "m", NULL};
    enum {
        READ = 4
    };
    if (!log_choose(value, field, letters, op, error))
        return false;
    *snapshot = *op == READ;
    *op = *op == READ ? CHANGE_INSERT : *op > READ ? -1 : *op;
    return true;
}

static const struct map_key *given_key(struct log *log)
{
    const struct request *request = job_request(log->job, 0);
    return request->key_count && entry_has_key(log->entry, request) ? &log->entry->key : NULL;
}

static bool read_envelope(struct log *log, const struct value *parts, struct value schema,
                          struct error *error)
{
    int op;
    bool snapshot;
    if (!read_op(parts[OP], "op", &op, &snapshot, error))
        return false;
    if (op < 0)
        return true;
    struct change *change = log_add(log, (enum change_op)op);
    change->after = log_record(parts[AFTER]);
    change->given_key = given_key(log);
    change->before = log_record(parts[BEFORE]);
    change->table = log_text(log, parts[TABLE]);
    change->schema = log_text(log, parts[SCHEMA]);
    change->position = log_text(log, parts[LSN]);
    if (!change->position.size || !change->schema.size) {
        struct field_list source = log_inside(log, parts[SOURCE]);
        change->position = position_of(log, &source, "");
        if (!change->schema.size)
            change->schema = log_text(log, log_member(&source, "db"));
    }
    if (log->wants_times) {
        change->time = log_time(log, parts[TIME], MILLISECOND);
        change->seen = log_time(log, parts[SEEN], MILLISECOND);
    }
    if (snapshot || (!value_is_null(&parts[SNAPSHOT]) && !log_is(parts[SNAPSHOT], "false")))
        change->flags = CHANGE_SNAPSHOT;
    /* An incremental snapshot reads a row as it is now, whatever position it is sent with. */
    if (log_is(parts[SNAPSHOT], "incremental"))
        change->position.size = 0;
    if (change->after.data && mentions_placeholder(record_text(&change->after)))
        change->flags |= CHANGE_HAS_PLACEHOLDERS;
    struct logical_types *types = &log->debezium->types;
    return !value_is_object(&schema) ||
           (logical_types_decode(types, log, schema, "after", &change->after, error) &&
            logical_types_decode(types, log, schema, "before", &change->before, error));
}

static bool read_flattened(struct log *log, struct value schema, struct error *error)
{
    struct value letter = log_field(log, "__op");
    int op = log_is(log_field(log, "__deleted"), "true") ? CHANGE_DELETE : CHANGE_UPDATE;
    bool snapshot = false;
    if (!value_is_null(&letter) && !read_op(letter, "__op", &op, &snapshot, error))
        return false;
    if (op < 0)
        return true;
    struct change *change = log_add(log, (enum change_op)op);
    change->flags =
        (snapshot ? CHANGE_SNAPSHOT : 0) |
        (mentions_placeholder(record_text(&log->entry->record)) ? CHANGE_HAS_PLACEHOLDERS : 0);
    change->table =
        log_text(log, log_field(log, log_has(log, "__table") ? "__table" : "__source_table"));
    change->schema = log_text(log, log_field(log, log_has(log, "__schema") ? "__schema" : "__db"));
    change->position = position_of(log, log_top(log), "__");
    if (!change->position.size)
        change->position = position_of(log, log_top(log), "__source_");
    change->time = log_time(log, log_field(log, "__source_ts_ms"), MILLISECOND);
    change->seen = log_time(log, log_field(log, "__ts_ms"), MILLISECOND);
    log->debezium->flattened = true;
    log->debezium->after_delete = op == CHANGE_DELETE;
    log_set_flat_row(log, change, "__", false);
    return logical_types_decode(&log->debezium->types, log, schema, NULL,
                                op == CHANGE_DELETE ? &change->before : &change->after, error);
}

bool debezium_has_no_row(struct log *log)
{
    size_t count = log_top(log)->count;
    bool is_mark =
        log_is(log_field(log, "status"), "BEGIN") || log_is(log_field(log, "status"), "END");
    if (log_has(log, "__op") || log_has(log, "__deleted"))
        return false;
    bool bare_envelope = log->job->settings->input.unwrap && log_has(log, "topic") &&
                         log_has(log, "offset") && !log->debezium->flattened;
    return !count || bare_envelope || (count == 1 && log_has(log, "ts_ms")) ||
           (is_mark && log_has(log, "event_count")) ||
           (log_has(log, "source") && (log_has(log, "ddl") || log_has(log, "tableChanges")));
}

static bool read_record(struct log *log, struct error *error)
{
    struct debezium *debezium = log->debezium;
    struct value *parts = debezium->parts, schema = {0};
    const struct cell *cells = log->entry->cells;

    for (size_t i = 0, count = debezium->count; i < count; i++)
        parts[i] = cells[debezium->columns[i]].value;
    if (parts[OP].type == VALUE_MISSING && is_wrapped(log)) {
        struct value payload = log_field(log, "payload");
        schema = log_field(log, "schema");
        log->top.count = 0;
        if (value_is_object(&payload))
            fields_add_record(
                &log->top, &(struct record){payload.data, payload.size, .shape = &shape_unlisted});
        for (size_t i = 0; i < PARTS; i++)
            parts[i] = fields_at_path(&log->top, slice_of(paths[i]));
    }
    bool has_envelope = parts[OP].type != VALUE_MISSING &&
                        (parts[AFTER].type != VALUE_MISSING ||
                         parts[BEFORE].type != VALUE_MISSING || value_is_object(&parts[SOURCE]));
    debezium->enveloped |= has_envelope;
    if (has_envelope)
        return read_envelope(log, parts, schema, error);
    if (!debezium_has_no_row(log))
        return debezium->enveloped
                   ? error_data(error, "op: no such field, so this is not like the events before "
                                       "it")
                   : read_flattened(log, schema, error);
    bool stands_for_delete = debezium->flattened && !log_top(log)->count && !debezium->after_delete;
    debezium->after_delete = false;
    return !stands_for_delete ||
           error_data(error, "this tombstone is a delete, but without Kafka's key its row is not "
                             "known; have the transformation rewrite deletes");
}

const struct log_dialect debezium_dialect = {
    "debezium", recognises, read_record, {"payload.after", "after"}};

void debezium_save(const struct debezium *debezium, struct buffer *out)
{
    codec_put_count(out, (unsigned)debezium->enveloped | (unsigned)debezium->flattened << 1 |
                             (unsigned)debezium->after_delete << 2);
}

void debezium_load(struct debezium *debezium, struct byte_reader *reader)
{
    uint64_t flags = codec_take_count(reader);
    debezium->enveloped = flags & 1;
    debezium->flattened = flags & 2;
    debezium->after_delete = flags & 4;
}

bool debezium_is_enveloped(const struct debezium *debezium)
{
    return debezium->enveloped;
}
