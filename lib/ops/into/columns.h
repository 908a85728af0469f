/* The columns of the log and of the table, side by side.
 *
 * A change's values are respelled as the table would give them back, so that they compare with the
 * stored rows. Only a change that has been applied adds a column or widens one: a replay, or a
 * transaction that waits, says nothing of the source as it is now. */
#ifndef ETIDE_OPS_INTO_COLUMNS_H
#define ETIDE_OPS_INTO_COLUMNS_H

#include "lake/binder.h"
#include "lake/respell.h"
#include "lake/snapshot.h"
#include "lake/types/inference.h"
#include "ops/cdc/log/log.h"

/* These numbers are stored. */
enum column_presence {
    COLUMN_UNSEEN, /* No applied change has had it. */
    COLUMN_PRESENT,
    COLUMN_DROPPED
};

/* Each type has been laid out. */
struct optional_type {
    bool is_set;
    struct data_type type;
};

struct into_column {
    struct slice name;
    bool is_key;
    bool is_listed;
    enum column_presence presence;
    struct optional_type stored; /* The table's, or that of --schema. */
    struct optional_type wanted; /* What the table's is to be. */
    struct optional_type source; /* The log's, in the last change that was applied. */
    struct optional_type stated; /* The log's, in the last change that had a type for it. */
    struct buffer stated_name;
    uint64_t in_row, in_after; /* The numbers of the last row, and new row, that had it. */
    bool was_set_as_float;     /* By a change in this run. */
    struct type_evidence evidence;
    unsigned value_types; /* A bit for each that it has had, while it has no type. */
};

/* Begin one with into_columns_init. */
struct into_columns {
    const struct log *log;
    const struct table_snapshot *snapshot;
    struct into_column **items;
    size_t count, capacity;
    struct text_list listed; /* The names that applied changes have had, as they first came. */
    bool has_rows;           /* The table has, or has had in this run. */
    bool needs_review;       /* Some value has no column yet, or is too much for it. */
    bool has_grown;          /* A review has widened a column. */

    uint64_t rows, last_after;
    struct column_binder names;
    struct field_list fields;
    struct respeller respeller;
    struct buffer text, bytes;
    struct arena arena;
};

/* `declared` has the table's columns and those of --schema. All is borrowed. */
void into_columns_init(struct into_columns *self, const struct log *log,
                       const struct table_snapshot *snapshot, const struct table_schema *declared);
void into_columns_release(struct into_columns *self);
void into_columns_decode(struct into_columns *self, struct byte_reader *head);
void into_columns_encode(const struct into_columns *self, struct buffer *head);

/* Whatever its case. It is added if there is none. */
struct into_column *into_column_named(struct into_columns *self, struct slice name);

/* Whether --fields leaves the column in. */
bool into_columns_pick(const struct into_columns *self, struct slice name);

/* A key's number loses the zeros at the end of its fraction, which depend on the column's type. */
void into_columns_trim_key(struct value *value);

/* Respells the change's rows, which then last until the next call. Failure means a bad record. The
 * second is only to find its keys: it leaves the rest out of the new row, and refuses nothing. */
bool into_columns_respell(struct into_columns *self, struct change *change, struct error *error);
void into_columns_respell_keys(struct into_columns *self, struct change *change);

/* In evolution.c */

/* Fails if the change that has just been respelled gives a column a type that cannot be followed.
 */
bool into_columns_check_types(struct into_columns *self, bool is_in_order, struct error *error);

/* That change has been applied. */
bool into_columns_follow(struct into_columns *self, const struct change *change, bool is_in_order,
                         struct error *error);

/* Where `needs_review`: show it each row that is to be written, and then end the review. Repeat
 * both for as long as that returns true. */
void into_columns_review(struct into_columns *self, const struct record *row);
bool into_columns_end_review(struct into_columns *self);

/* Shared by the two files. */
void into_columns_set_type(struct into_columns *self, struct optional_type *slot,
                           const struct data_type *type);

#endif
