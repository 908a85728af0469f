/* The planner of `merge`. The input's changes gather in the upsert core. Each then takes out the
 * table's rows with its key, unless one of those is newer, and if it is no delete it is added. */
#ifndef ETIDE_OPS_TABLE_MERGE_H
#define ETIDE_OPS_TABLE_MERGE_H

#include "lake/binder.h"
#include "ops/table/config.h"
#include "ops/table/key_ranges.h"
#include "ops/table/partial.h"
#include "ops/table/removal.h"
#include "ops/upsert/upsert.h"

struct table_merge {
    struct table_removal removal;
    struct context *context;
    const struct table_config *config;
    struct column_binder *binder;
    /* Its owner may set these two: that every row of the table goes, whatever its key; and files
     * that are known to have none of the input's keys. */
    bool removes_all;
    const struct file_set *unconcerned;
    const struct table_schema *schema;
    struct merge_field *fields; /* Those of the key, then those of the order. */
    size_t key_count, count;
    struct value *values;
    struct upsert upsert;
    struct partial_rows partial;
    /* By key, the rows that the plan at hand replaces, if --partial or change data needs them. */
    struct keyed_table replaced;
    struct value *row; /* Room for a value of each column, */
    bool *is_known;    /* and whether the record at hand has a field for it. */
    struct buffer packed;
    uint32_t plans;
    uint64_t *stale;
    uint64_t beaten;                /* Keys for which the last plan found a newer row. */
    size_t *lacking, lacking_count; /* The columns that the update at hand has no field for. */
    uint64_t emptied_rows; /* Rows in which the last plan loses a value to such an update. */
    size_t first_emptied;  /* The column in which the first of them does. */
    bool has_text_key;     /* In such a column 1 and 1.0 are two keys. */
    bool has_warned;
    struct respeller respeller;
    struct key_ranges ranges;
    struct buffer key, version;
    struct arena arena;
};

/* It becomes the transaction's planner. */
void table_merge_init(struct table_merge *merge, struct table_transaction *transaction,
                      struct context *context, const struct table_config *config,
                      struct column_binder *binder);
void table_merge_release(struct table_merge *merge);

/* Starts on the changes for one commit. `schema` is borrowed, and is what the binder has. */
bool table_merge_begin(struct table_merge *merge, const struct table_schema *schema,
                       struct error *error);

/* Under --partial, in place of data_file_writer_check: checks what the binder's record has. */
bool table_merge_check_part(struct table_merge *merge, struct data_file_writer *writer,
                            struct error *error);

/* Reads the key and version from the binder's row. Failure means a bad record. */
bool table_merge_check(struct table_merge *merge, bool deletes, struct error *error);

/* Takes the record that has just been checked, and its `_op`. */
void table_merge_put(struct table_merge *merge, const struct record *record,
                     const struct value *op);

/* Counts, and warns of, what the plan has left out. */
void table_merge_report(struct table_merge *merge);

#endif
