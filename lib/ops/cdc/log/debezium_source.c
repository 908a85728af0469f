#include "ops/cdc/log/debezium_source.h"

#include <inttypes.h>

#include "ops/cdc/log/avro_json.h"
#include "ops/cdc/log/building.h"

const char *const debezium_source_names[SOURCE_PARTS] = {
    [SOURCE_LSN] = "lsn",
    [SOURCE_SCHEMA] = "schema",
    [SOURCE_TABLE] = "table",
    [SOURCE_DATABASE] = "db",
    [SOURCE_NAME] = "name",
    [SOURCE_SNAPSHOT] = "snapshot",
    [SOURCE_TIME] = "ts_ms",
    [SOURCE_TRANSACTION] = "txId",
    [SOURCE_SEQUENCE] = "sequence",
    [SOURCE_CONNECTOR] = "connector",
    [SOURCE_FILE] = "file",
    [SOURCE_OFFSET] = "pos",
    [SOURCE_ROW] = "row",
    [SOURCE_SERVER] = "server_id",
    [SOURCE_GTID] = "gtid",
    [SOURCE_COMMIT_LSN] = "commit_lsn",
    [SOURCE_CHANGE_LSN] = "change_lsn",
    [SOURCE_SERIAL] = "event_serial_no",
    [SOURCE_SCN] = "scn",
    [SOURCE_COMMIT_SCN] = "commit_scn",
    [SOURCE_STEP_IN_TRANSACTION] = "txSeq",
    [SOURCE_REDO_RECORD] = "rs_id",
    [SOURCE_STEP_IN_RECORD] = "ssn",
    [SOURCE_COLLECTION] = "collection",
    [SOURCE_ORDINAL] = "ord",
    [SOURCE_KEYSPACE] = "keyspace",
};

static bool is_named(struct slice name, const char *wanted)
{
    size_t at = 0;
    for (; *wanted; wanted++) {
        if (at < name.size && ascii_lower(name.data[at]) == ascii_lower(*wanted))
            at++;
        else if (*wanted != '_')
            return false;
    }
    return at == name.size;
}

struct known_name {
    struct map_key name;
    enum source_part part;
};

/* SOURCE_PARTS if it is none. */
static enum source_part part_named(struct debezium_source *source, struct slice name)
{
    enum {
        MOST_NAMES = 256,
        LONGEST_NAME = 32 /* That of a part is shorter. */
    };
    if (name.size > LONGEST_NAME)
        return SOURCE_PARTS;
    struct map_key key = map_key_of(name);
    struct known_name *known = map_find(&source->names, &key);
    if (LIKELY(known))
        return known->part;
    enum source_part part = 0;
    while (part < SOURCE_PARTS && !is_named(name, debezium_source_names[part]))
        part++;
    if (source->names.count < MOST_NAMES) {
        known = map_add_copy(&source->names, key, sizeof *known);
        known->part = part;
    }
    return part;
}

void debezium_source_gather(struct debezium_source *source, struct log *log,
                            const struct field_list *fields, const char *prefix)
{
    size_t skipped = strlen(prefix);
    for (size_t i = 0; i < fields->count; i++) {
        const struct field *field = &fields->items[i];
        if (field->name.size <= skipped || value_is_null(&field->value) ||
            !slice_equal_ignoring_case((struct slice){field->name.data, skipped},
                                       (struct slice){prefix, skipped}))
            continue;
        enum source_part part = part_named(source, slice_from(field->name, skipped));
        if (part < SOURCE_PARTS)
            source->parts[part] =
                field->value.type == VALUE_NESTED ? avro_unwrap(log, field->value) : field->value;
    }
}

bool debezium_adds_field(struct debezium_source *source, struct slice name)
{
    static const char *const others[] = {"op",   "deleted", "ts_us", "ts_ns",     "version",
                                         "xmin", "thread",  "query", "user_name", "rs"};
    static const char *const prefixes[] = {"source_", "transaction_", "updateDescription", "dbz_",
                                           "debezium"};
    for (size_t i = 0; i < COUNT_OF(others); i++)
        if (is_named(name, others[i]))
            return true;
    for (size_t i = 0; i < COUNT_OF(prefixes); i++) {
        struct slice start = {name.data, MIN(name.size, strlen(prefixes[i]))};
        if (slice_equal_ignoring_case(start, slice_of(prefixes[i])))
            return true;
    }
    return part_named(source, name) < SOURCE_PARTS;
}

void debezium_source_release(struct debezium_source *source)
{
    map_release_items(&source->names);
}

static inline struct slice text_of(const struct debezium_source *source, struct log *log,
                                   enum source_part part)
{
    return log_text(log, source->parts[part]);
}

/* `sequence` is ["the commit before this transaction", "the change's LSN"], as JSON in a string. */
static uint64_t previous_commit(struct value sequence)
{
    const char *at = sequence.data, *end = at + sequence.size;
    if (value_is_null(&sequence))
        return 0;
    while (at < end && !is_digit(*at) && *at != ',')
        at++;
    const char *start = at;
    while (at < end && is_digit(*at))
        at++;
    return position_read_number(slice_between(start, at));
}

static inline void read_postgres(const struct debezium_source *source, struct log *log,
                                 struct change *change)
{
    change->position = text_of(source, log, SOURCE_LSN);
    change->evidence.commit = previous_commit(source->parts[SOURCE_SEQUENCE]);
    change->flags |= CHANGE_INTERLEAVES;
}

static void read_mysql(const struct debezium_source *source, struct log *log, struct change *change)
{
    struct slice file = text_of(source, log, SOURCE_FILE), row = text_of(source, log, SOURCE_ROW);
    struct slice offset = text_of(source, log, SOURCE_OFFSET);
    if (file.size && offset.size)
        change->position = log_join(log, file, offset, row.size ? row : SLICE("0"));
    change->flags |= change->position.size ? CHANGE_IN_BINLOG : 0;
    change->evidence.detail = position_read_number(row) << 32;
    position_read_server(change, text_of(source, log, SOURCE_SERVER),
                         text_of(source, log, SOURCE_GTID));
}

/* SQL Server, Db2 and Informix. A snapshot has only the commit. */
static void read_commit_and_change(const struct debezium_source *source, struct log *log,
                                   struct change *change)
{
    struct slice commit = text_of(source, log, SOURCE_COMMIT_LSN);
    struct slice own = text_of(source, log, SOURCE_CHANGE_LSN);
    struct slice serial = text_of(source, log, SOURCE_SERIAL);
    if (!own.size || slice_equal_ignoring_case(own, SLICE("NULL")) || *own.data == '-')
        own = SLICE("");
    if (slice_equal_ignoring_case(commit, SLICE("NULL")) || *commit.data == '-')
        return;
    if (own.size)
        change->position = log_join(log, commit, own, serial.size ? serial : SLICE("0"));
    else if (slice_count(commit, ':'))
        change->position = commit;
    else
        change->position = log_join(log, commit, SLICE("0"), SLICE(""));
}

/* Commits are in order, and so are the changes within one. A snapshot has only its own SCN. */
static void read_oracle(const struct debezium_source *source, struct log *log,
                        struct change *change)
{
    struct slice own = text_of(source, log, SOURCE_SCN);
    struct slice commit = text_of(source, log, SOURCE_COMMIT_SCN);
    if (position_read_number(commit) && !(change->flags & CHANGE_SNAPSHOT)) {
        change->position = commit;
        change->evidence.step = position_read_number(own);
    } else {
        change->position = own;
        change->flags |= CHANGE_INTERLEAVES;
    }
    uint32_t detail = 0;
    for (enum source_part part = SOURCE_STEP_IN_TRANSACTION; part <= SOURCE_STEP_IN_RECORD; part++)
        detail = change_hash(text_of(source, log, part), detail);
    change->evidence.detail = detail;
}

/* The cluster's time is a second and a count within it. A snapshot has no count. */
static void read_mongo(const struct debezium_source *source, struct log *log, struct change *change)
{
    uint64_t ordinal = position_read_number(text_of(source, log, SOURCE_ORDINAL));
    if (ordinal && change->time > 0 && !(change->flags & CHANGE_SNAPSHOT))
        change->position =
            log_printf(log, "%" PRIu64, (uint64_t)(change->time / SECOND) << 32 | ordinal);
}

static void read_other_database(const struct debezium_source *source, struct log *log,
                                struct change *change)
{
    const struct value *parts = source->parts;
    if (!change->table.size)
        change->table = text_of(source, log, SOURCE_COLLECTION);
    if (!change->database.size)
        change->database = text_of(source, log, SOURCE_KEYSPACE);

    if (parts[SOURCE_FILE].size || parts[SOURCE_GTID].size)
        read_mysql(source, log, change);
    else if (parts[SOURCE_COMMIT_LSN].size)
        read_commit_and_change(source, log, change);
    else if (parts[SOURCE_LSN].size)
        read_postgres(source, log, change);
    else if (parts[SOURCE_SCN].size || parts[SOURCE_COMMIT_SCN].size)
        read_oracle(source, log, change);
    else if (parts[SOURCE_ORDINAL].size)
        read_mongo(source, log, change);
}

/* Releases that mark the first row of a table's snapshot mark the last too. */
static unsigned snapshot_flags(struct value mark, unsigned flags)
{
    const unsigned whole = CHANGE_SNAPSHOT | CHANGE_WHOLE_SNAPSHOT;
    if (value_is_null(&mark) || log_is(mark, "false"))
        return flags & CHANGE_SNAPSHOT ? whole : 0;
    if (log_is(mark, "incremental"))
        return CHANGE_SNAPSHOT;
    if (log_is(mark, "first") || log_is(mark, "first_in_data_collection"))
        return whole | CHANGE_FIRST_OF_SNAPSHOT | CHANGE_END_IS_MARKED;
    if (log_is(mark, "last") || log_is(mark, "last_in_data_collection"))
        return whole | CHANGE_LAST_OF_SNAPSHOT;
    return whole;
}

void debezium_source_read(const struct debezium_source *source, struct log *log,
                          struct change *change)
{
    /* A snapshot only inserts. In the flattened form, a row with no operation is an update. */
    if (change->op == CHANGE_INSERT ||
        (change->op == CHANGE_UPDATE && change->flags & CHANGE_NO_OLD_ROWS))
        change->flags |= snapshot_flags(source->parts[SOURCE_SNAPSHOT], change->flags);
    change->table = text_of(source, log, SOURCE_TABLE);
    change->schema = text_of(source, log, SOURCE_SCHEMA);
    change->database = text_of(source, log, SOURCE_DATABASE);
    if (!change->schema.size) {
        change->schema = change->database;
        change->database = SLICE("");
    }
    change->transaction = text_of(source, log, SOURCE_TRANSACTION);
    change->time = log_time(log, source->parts[SOURCE_TIME], MILLISECOND);
    change->connector = change_hash(text_of(source, log, SOURCE_NAME), 0);
    change->position = SLICE("");
    if (LIKELY(source->is_common_only))
        read_postgres(source, log, change);
    else
        read_other_database(source, log, change);

    /* MySQL names its server. The others' is taken to be the same for as long as the connector. */
    if (source->is_common_only || !source->parts[SOURCE_FILE].size)
        change->evidence.server ^= change->connector;
    /* An incremental snapshot reads a row as it is now, whatever position it is sent with. */
    if ((change->flags & (CHANGE_SNAPSHOT | CHANGE_WHOLE_SNAPSHOT)) == CHANGE_SNAPSHOT)
        change->position = SLICE("");
}
