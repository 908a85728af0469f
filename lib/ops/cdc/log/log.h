/* Reads the records of a change log into changes. Each dialect is one file that uses the helpers
 * here; what they make lasts until the next record. */
#ifndef ETIDE_OPS_CDC_LOG_LOG_H
#define ETIDE_OPS_CDC_LOG_LOG_H

#include "format/json/scan.h"
#include "format/parquet/known_type.h"
#include "format/rebuild.h"
#include "operator/context.h"
#include "ops/cdc/change.h"
#include "ops/cdc/log/logical_types.h"

struct log;

struct log_dialect {
    const char *name;
    bool (*recognises)(struct log *log);
    /* Adds the record's changes, perhaps none. */
    bool (*read)(struct log *log, struct error *error);
    const char *envelopes[4]; /* For lineage: where the row is, if the record is not flat. */
};

extern const struct log_dialect debezium_dialect, wal2json_dialect, maxwell_dialect, canal_dialect,
    ogg_dialect, dms_dialect, fivetran_dialect, etide_dialect;

struct log {
    struct context *context;
    const struct log_dialect *dialect; /* NULL until a record has shown it. */
    struct text_list keys;             /* Of -k. */
    bool wants_times;                  /* The connector's too; the database's are always read. */
    bool wants_types;                  /* Its owner may set this, before the first record. */
    bool has_metadata;                 /* DMS's records have come as {data, metadata}. */
    struct debezium *debezium;

    const struct entry *entry;
    struct field_list top;
    bool has_top;
    struct field_list envelope; /* With --unwrap: the record's fields as it was read, */
    struct value wrapped;       /* the one that was unwrapped, */
    struct slice topic;         /* and Kafka's topic. */
    struct logical_types key_types;
    struct json_checker checker;
    struct change blank; /* Copying it is quicker than the instruction that would clear one. */
    struct change *changes;
    size_t count, capacity;
    struct field_list scratch;
    struct rebuilder rebuilder;
    struct buffer text, types;
    struct arena arena, lasting;
};

/* `dialect` counts from 1 in cdc_dialect_names, or is 0. */
void log_init(struct log *log, struct context *context, int dialect, struct text_list keys,
              bool wants_times);

/* Another reader of the same log, for another thread. */
void log_init_like(struct log *log, const struct log *model, const struct log_dialect *dialect);
void log_release(struct log *log);
bool log_read(struct log *log, const struct entry *entry, struct error *error);
const struct log_dialect *log_dialect_named(struct slice name);

/* The dialect that a record looks like, or NULL. */
const struct log_dialect *log_dialect_of(struct context *context, const struct entry *entry);

/* What the records so far have shown of the log. Decoding returns the dialect that it had, if any.
 * Positions mean something only within one log, so the caller refuses one that is not `dialect`. */
void log_encode(const struct log *log, struct buffer *out);
const struct log_dialect *log_decode(struct log *log, struct byte_reader *reader, uint64_t format);

/* Says where in its records the rows are, and that they depend on -k. */
void log_declare_lineage(const struct log *log);

/* The type of a column, where the log is a typed file such as Parquet. */
struct known_type log_column_type(const struct context *context, struct slice name);

/* For the dialects */

/* If the log `wants_types`: notes a column's type as the source names it; and gives those that have
 * been noted to a change. */
void log_note_type(struct log *log, struct slice column, struct slice type);
void log_give_types(struct log *log, struct change *change);

/* The record's own fields, and one of them. */
struct field_list *log_top(struct log *log);
struct value log_field(struct log *log, const char *name);

static inline bool log_has(struct log *log, const char *name)
{
    return log_field(log, name).type != VALUE_MISSING;
}

/* A field that a flat record adds to its row. Warehouses and exports change its letter case. */
struct value log_marker(struct log *log, const char *name);

static inline bool log_has_marker(struct log *log, const char *name)
{
    return log_marker(log, name).type != VALUE_MISSING;
}

/* Takes it out of the record's fields. */
struct value log_remove_marker(struct log *log, const char *name);

/* The record's fields, less those that --unwrap kept of its envelope. Do not add to it. */
struct field_list log_own_fields(struct log *log);

/* From now on the record's fields are this object's. */
void log_set_top(struct log *log, struct value object);

/* The JSON in a string, or a missing value if it holds none. Any other value is itself. */
struct value log_parse(struct log *log, struct value value);

/* An object's members or an array's elements; none for any other value. Do not add to it. */
struct field_list log_inside(struct log *log, struct value value);
struct value log_member(const struct field_list *members, const char *name);

/* Decoded, and empty for null. */
static inline struct slice log_text(struct log *log, struct value value)
{
    return value_is_null(&value) ? SLICE("") : value_text(&value, &log->arena);
}

static inline bool log_is(struct value value, const char *word)
{
    return !value_is_null(&value) && (!value.size || (*value.data | 0x20) == (*word | 0x20)) &&
           slice_equal_ignoring_case(value_spelling(&value), slice_of(word));
}

/* TIME_MIN unless this is a time. `unit` is for numbers. */
int64_t log_any_time(const struct log *log, struct value value, int64_t unit);

/* The same, and quick for an epoch number. */
static inline int64_t log_time(const struct log *log, struct value value, int64_t unit)
{
    struct number number;
    int64_t time;
    if (LIKELY(unit && value.type == VALUE_NUMBER && number_parse_long(&value, &number) &&
               !__builtin_mul_overflow(number.coefficient, unit, &time)))
        return time;
    return log_any_time(log, value, unit);
}

/* The texts in an array, or that member of each of its objects. */
struct text_list log_names(struct log *log, struct value array, const char *member);

/* An object as a record; none for any other value. */
static inline struct record log_record(struct value value)
{
    return value_is_object(&value) ? record_of_json(value_spelling(&value)) : (struct record){0};
}

struct record log_record_of(struct log *log, const struct field_list *fields);
struct value log_array_of(struct log *log, const struct field_list *elements);

/* `row` with the members of `changed` in place of its own. */
struct record log_overlay(struct log *log, struct value row, struct value changed);

/* Makes the record's fields the change's row. Take the markers out first. */
void log_set_flat_row(struct log *log, struct change *change);

struct slice log_printf(struct log *log, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* The pointer lasts until the next one is added. */
struct change *log_add(struct log *log, enum change_op op);

/* The index of `value` in `words`, which end with NULL, whatever its case; or a failure. */
bool log_choose(struct value value, const char *field, const char *const *words, int *index,
                struct error *error);

/* In kafka.c */

/* Sets `envelope`, `wrapped` and `topic`, and the message that new changes get. */
void kafka_read_envelope(struct log *log);
bool kafka_is_tombstone(struct log *log);

/* The message's key as a row. Its `data` is NULL if there is none that can be read. */
struct record kafka_key(struct log *log);

/* The change's `database` is the topic. */
struct change *kafka_add_tombstone(struct log *log, bool is_sole_delete);

/* In debezium.c */

struct debezium *debezium_open(struct log *log, struct request *request);
struct debezium *debezium_open_like(const struct debezium *model);
void debezium_close(struct debezium *debezium);
void debezium_save(const struct debezium *debezium, struct buffer *out);
void debezium_load(struct debezium *debezium, struct byte_reader *reader);
bool debezium_is_enveloped(const struct debezium *debezium);
bool debezium_is_mongo(const struct debezium *debezium);

/* Another thread has read an envelope. */
void debezium_note_envelope(struct debezium *debezium, bool is_mongo);

/* Whether the record is a heartbeat, a transaction mark or a schema change. */
bool debezium_has_no_row(struct log *log);
bool debezium_read_tombstone(struct log *log, struct error *error);

#endif
