/* Reads the records of a change log into changes. Each dialect is one file that uses the helpers
 * here; what they make lasts until the next record. */
#ifndef ETIDE_OPS_CDC_LOG_LOG_H
#define ETIDE_OPS_CDC_LOG_LOG_H

#include "format/parquet/known_type.h"
#include "format/rebuild.h"
#include "format/scanner.h"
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

enum {
    LOG_INDEXES = 16,
    NAME_SLOTS = 256,
    NAME_ANYWHERE = UINT8_MAX
};

/* Finds a record's fields without a search. It serves all the records of one layout. */
struct name_index {
    uint32_t layout;
    bool is_as_written;
    /* For each log_name_slot: the last field in it, counted from 1; 0 for none; or NAME_ANYWHERE.
     */
    uint8_t fields[NAME_SLOTS];
};

struct log {
    struct context *context;
    const struct log_dialect *dialect; /* NULL until a record has shown it. */
    struct text_list keys;             /* Of -k. */
    bool wants_times;                  /* The connector's too; the database's are always read. */
    bool wants_types;                  /* Its owner may set this, before the first record. */
    bool ignores_named_keys;           /* And this, if -k is the key whatever the log says. */
    bool has_envelopes;                /* Records have had them, so a flat row is out of place. */
    bool is_mongo;
    struct debezium *debezium;
    struct time_format time_format;
    struct time_cache time_cache;
    struct buffer repeated_text; /* See log_repeated_time. */
    int64_t repeated_time;

    const struct entry *entry;
    const struct cell *cells; /* The entry's. NULL stands for those of a flat row. */
    struct scanner *scanner;  /* On a worker: its own. */
    /* The record's outline was of use, or would have been; and so were the arrays in it. */
    bool has_looked_inside, has_looked_in_array;
    struct field_list top;
    struct field_list as_read, as_read_room; /* What `top` began as. */
    const struct name_index *top_index;
    struct name_index indexes[LOG_INDEXES]; /* By layout. */
    uint32_t written_layout; /* The last that log_is_as_written has found to be so. */
    bool has_top;
    bool is_top_as_written; /* The record has the fields of `top` just as we would write them. */
    struct field_list envelope; /* With --unwrap: the record's fields as it was read, */
    struct value wrapped;       /* the one that was unwrapped, */
    struct slice topic;         /* and Kafka's topic. */
    struct logical_types key_types;
    struct json_checker checker;
    struct change blank; /* Copying it is quicker than the instruction that would clear one. */
    struct change *changes;
    size_t count, capacity;
    struct known_row *rows; /* Those that were made from fields, for this record. */
    size_t row_count, row_capacity, row_found;
    struct field_list scratch; /* Its arena has the lists of this record's fields. */
    struct rebuilder rebuilder;
    struct buffer text, types;
    struct arena *arena; /* For all that the changes borrow, apart from the record. */
    struct arena own_arena, lasting;

    /* The dialect, for the workers. It is set once, and shares no cache line with the rest. */
    _Atomic(const struct log_dialect *) *shared_dialect;
};

/* `dialect` counts from 1 in cdc_dialect_names, or is 0. */
void log_init(struct log *log, struct context *context, int dialect, struct text_list keys,
              bool wants_times);

/* Another reader of the same log, for another thread. */
void log_init_like(struct log *log, const struct log *model);
void log_release(struct log *log);

/* In digest.c. Sets `changes` and `count`, for an entry that has a digest. */
bool log_read(struct log *log, const struct entry *entry, struct error *error);

/* The same, given the entry's cells. The changes last as long as the entry and `arena`. */
bool log_read_into(struct log *log, const struct entry *entry, const struct cell *cells,
                   struct arena *arena, struct error *error);

/* The fields of a row of one of those changes. They last until the next record, and are not to be
 * changed. */
struct field_list log_row_fields(struct log *log, const struct record *row);

/* Lets other threads know the dialect, if there is one yet; and gives it to them, or NULL. */
void log_share_dialect(struct log *log);

static inline const struct log_dialect *log_shared_dialect(const struct log *log)
{
    return atomic_load_explicit(log->shared_dialect, memory_order_relaxed);
}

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

/* The last field whose name differs from `name` at most in case and padding, or NULL. */
struct field *log_find_alike(const struct field_list *fields, struct slice name);

/* As fields_named, but it needs no call for a name that is a constant. */
ALWAYS_INLINE struct field *log_find(const struct field_list *fields, const char *name,
                                     bool ignores_case)
{
    size_t size = strlen(name);
    for (size_t i = fields->count; i--;)
        if (fields->items[i].name.size == size && !memcmp(fields->items[i].name.data, name, size))
            return &fields->items[i];
    return ignores_case ? log_find_alike(fields, slice_of(name)) : NULL;
}

ALWAYS_INLINE struct value log_member(const struct field_list *members, const char *name)
{
    const struct field *field = log_find(members, name, members->from_columns);
    return field ? field->value : (struct value){0};
}

void log_list_top(struct log *log);

/* The record's own fields, and one of them. */
static inline struct field_list *log_top(struct log *log)
{
    if (!log->has_top)
        log_list_top(log);
    return &log->top;
}

/* The same for names that differ only in case. `name` is not empty. */
ALWAYS_INLINE size_t log_name_slot(struct slice name)
{
    size_t first = *name.data & 0x1F, last = slice_end(name)[-1] & 0x1F;
    return (name.size * 37 + first * 8 + last) % NAME_SLOTS;
}

struct field *log_search_top(const struct log *log, struct slice name, bool ignores_case);

ALWAYS_INLINE struct field *log_find_in_top(struct log *log, const char *name, bool ignores_case)
{
    const struct field_list *top = log_top(log);
    struct slice wanted = slice_of(name);
    size_t number = log->top_index->fields[log_name_slot(wanted)];
    if (!number)
        return NULL;
    /* Once a field has been taken out, those after it are no longer where the index says. */
    if (LIKELY(number != NAME_ANYWHERE && number <= top->count)) {
        struct field *field = &top->items[number - 1];
        if (LIKELY(field->name.size == wanted.size && !memcmp(field->name.data, name, wanted.size)))
            return field;
    }
    return log_search_top(log, wanted, ignores_case);
}

ALWAYS_INLINE struct value log_field(struct log *log, const char *name)
{
    const struct field *field = log_find_in_top(log, name, false);
    return field ? field->value : (struct value){0};
}

ALWAYS_INLINE bool log_has(struct log *log, const char *name)
{
    return log_field(log, name).type != VALUE_MISSING;
}

/* A field that a flat record adds to its row. Warehouses and exports change its letter case. */
ALWAYS_INLINE struct value log_marker(struct log *log, const char *name)
{
    const struct field *field = log_find_in_top(log, name, true);
    return field ? field->value : (struct value){0};
}

ALWAYS_INLINE bool log_has_marker(struct log *log, const char *name)
{
    return log_marker(log, name).type != VALUE_MISSING;
}

/* Takes it out of the record's fields. */
ALWAYS_INLINE struct value log_remove_marker(struct log *log, const char *name)
{
    struct field *field = log_find_in_top(log, name, true);
    if (!field)
        return (struct value){0};
    struct value value = field->value;
    for (const struct field *last = &log->top.items[--log->top.count]; field < last; field++)
        *field = field[1];
    return value;
}

/* The record's fields, less those that --unwrap kept of its envelope. Do not add to it. */
struct field_list log_own_fields(struct log *log);

/* From now on the record's fields are this object's. */
void log_set_top(struct log *log, struct value object);

/* The JSON in a string, or a missing value if it holds none. Any other value is itself. */
struct value log_parse(struct log *log, struct value value);

/* An object's members or an array's elements; none for any other value. Do not add to it. */
struct field_list log_inside(struct log *log, struct value value);

/* Gives what is inside an object or array of the record, if the scanner has noted it. */
static inline bool log_find_outlined(struct log *log, struct slice text, struct field_list *inside)
{
    log->has_looked_inside = true;
    log->has_looked_in_array |= *text.data == '[';
    return log->scanner && json_outline_find(&log->scanner->json.outline, text, inside);
}

/* As log_inside, but mostly without a copy, for a caller that changes none of them. The result is
 * made anew, since copying a list that has only just been written is slow. */
ALWAYS_INLINE struct field_list log_look_inside(struct log *log, struct value value)
{
    struct field_list inside = {0};
    if (value.type == VALUE_NESTED && !log_find_outlined(log, value_spelling(&value), &inside))
        inside = log_inside(log, value);
    return (struct field_list){
        .items = inside.items, .count = inside.count, .layout = inside.layout};
}

/* As json_is_as_written, for the members of an object as log_look_inside gives them. */
bool log_is_as_written(struct log *log, struct slice object, const struct field_list *members);

/* Decoded, and empty for null. */
static inline struct slice log_text(struct log *log, struct value value)
{
    return value_is_null(&value) ? SLICE("") : value_text(&value, log->arena);
}

static inline bool log_is(struct value value, const char *word)
{
    return !value_is_null(&value) && (!value.size || (*value.data | 0x20) == (*word | 0x20)) &&
           slice_equal_ignoring_case(value_spelling(&value), slice_of(word));
}

/* TIME_MIN unless this is a time. `unit` is for numbers. */
int64_t log_any_time(struct log *log, struct value value, int64_t unit);

/* The same, and quick for an epoch number. */
static inline int64_t log_time(struct log *log, struct value value, int64_t unit)
{
    struct number number;
    int64_t time;
    if (LIKELY(unit && value.type == VALUE_NUMBER && number_parse_long(&value, &number) &&
               !__builtin_mul_overflow(number.coefficient, unit, &time)))
        return time;
    return value_is_null(&value) ? TIME_MIN : log_any_time(log, value, unit);
}

/* The same for a field that many records in a row have alike, and with no unit. */
int64_t log_repeated_time(struct log *log, struct value value);

/* The texts in an array, or that member of each of its objects. */
struct text_list log_names(struct log *log, struct value array, const char *member);

/* The same for the columns of the key, in the field `name` of `fields`. */
ALWAYS_INLINE struct text_list log_named_key(struct log *log, const struct field_list *fields,
                                             const char *name, const char *member)
{
    if (log->ignores_named_keys)
        return (struct text_list){0};
    return log_names(log, log_member(fields, name), member);
}

/* An object as a record; none for any other value. */
static inline struct record log_record(struct value value)
{
    return value_is_object(&value) ? record_of_json(value_spelling(&value)) : (struct record){0};
}

struct record log_record_of(struct log *log, const struct field_list *fields);

/* The same for a change's row, from JSON's values in a list that log_inside has made. */
struct record log_row_of(struct log *log, const struct field_list *fields);
struct value log_array_of(struct log *log, const struct field_list *elements);

/* `row` with the members of `changed` in place of its own. */
struct record log_overlay(struct log *log, struct value row, struct value changed);

/* Makes the record's fields the change's row. Take the markers out first. */
void log_set_flat_row(struct log *log, struct change *change);

/* Two or three parts of a position, with colons between them. `third` may be empty. */
struct slice log_join(struct log *log, struct slice first, struct slice second, struct slice third);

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
void debezium_save(const struct log *log, bool has_envelopes, struct buffer *out);
void debezium_load(struct log *log, struct byte_reader *reader);

/* A flattened row has been read, perhaps by another thread. */
void debezium_note_flattened(struct debezium *debezium, bool deletes);

/* Whether the record is a heartbeat, a transaction mark or a schema change. */
bool debezium_has_no_row(struct log *log);
bool debezium_read_tombstone(struct log *log, struct error *error);

#endif
