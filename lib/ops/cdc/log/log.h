/* Reads the records of a change log into changes.
 *
 * Each dialect is one file. It finds what a record says with fields.h, and makes the changes with
 * building.h. What those two make lasts until the next record. */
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

#endif
