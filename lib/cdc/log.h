/* Reads the records of a change log into changes. Each dialect is one file that uses the helpers
 * here; what they make lasts until the next record. */
#ifndef ETIDE_CDC_LOG_H
#define ETIDE_CDC_LOG_H

#include "cdc/change.h"
#include "format/rebuild.h"
#include "stream/job.h"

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
    struct job *job;
    const struct log_dialect *dialect; /* NULL until a record has shown it. */
    bool wants_times;
    struct debezium *debezium;

    const struct entry *entry;
    struct field_list top;
    bool has_top;
    struct change blank; /* Copying it is quicker than the instruction that would clear one. */
    struct change *changes;
    size_t count, capacity;
    struct field_list scratch;
    struct rebuilder rebuilder;
    struct buffer text;
    struct arena arena, lasting;
};

/* `dialect` counts from 1 in cdc_dialect_names, or is 0. `keys` only speeds up lookups. */
void log_init(struct log *log, struct job *job, int dialect, struct text_list keys,
              bool wants_times);
void log_release(struct log *log);
bool log_read(struct log *log, const struct entry *entry, struct error *error);
const struct log_dialect *log_dialect_named(struct slice name);

/* The dialect that a record looks like, or NULL. */
const struct log_dialect *log_dialect_of(struct job *job, const struct entry *entry);

/* For the dialects */

/* The record's own fields, and one of them. */
struct field_list *log_top(struct log *log);
struct value log_field(struct log *log, const char *name);

static inline bool log_has(struct log *log, const char *name)
{
    return log_field(log, name).type != VALUE_MISSING;
}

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

/* TIME_MIN unless times are wanted and this is one. `unit` is for numbers. */
int64_t log_time(const struct log *log, struct value value, int64_t unit);

/* The texts in an array, or that member of each of its objects. */
struct text_list log_names(struct log *log, struct value array, const char *member);

/* An object as a record; none for any other value. */
static inline struct record log_record(struct value value)
{
    return value_is_object(&value) ? record_of_json(value_spelling(&value)) : (struct record){0};
}

struct record log_record_of(struct log *log, const struct field_list *fields);

/* `row` with the members of `changed` in place of its own. */
struct record log_overlay(struct log *log, struct value row, struct value changed);

/* The record itself without the fields whose names start with `prefix`, as a change's row. */
void log_set_flat_row(struct log *log, struct change *change, const char *prefix, bool whole_name);

struct slice log_printf(struct log *log, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* The pointer lasts until the next one is added. */
struct change *log_add(struct log *log, enum change_op op);

/* The index of `value` in `words`, which end with NULL, whatever its case; or a failure. */
bool log_choose(struct value value, const char *field, const char *const *words, int *index,
                struct error *error);

/* In debezium.c */
struct debezium *debezium_open(struct request *request, bool wants_times);
void debezium_close(struct debezium *debezium);
void debezium_save(const struct debezium *debezium, struct buffer *out);
void debezium_load(struct debezium *debezium, struct byte_reader *reader);

bool debezium_is_enveloped(const struct debezium *debezium);

/* Whether the record is a tombstone, a heartbeat, a transaction mark or a schema change. */
bool debezium_has_no_row(struct log *log);

/* What Debezium sends for a large value that an update left unchanged. */
bool debezium_is_placeholder(const struct value *value);

#endif
