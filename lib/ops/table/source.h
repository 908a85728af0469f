/* Some of a table's files, and single rows that a commit has changed, as a job's input. */
#ifndef ETIDE_OPS_TABLE_SOURCE_H
#define ETIDE_OPS_TABLE_SOURCE_H

#include "operator/relay.h"
#include "ops/table/config.h"
#include "ops/table/filter.h"
#include "store/spool.h"

/* The columns that a row is spelled with, and what comes before each one's value. */
struct table_projection {
    size_t *columns, count;
    struct slice *labels;
};

/* Appends the scan's row as a JSON object without its closing brace. */
bool table_projection_write(const struct table_projection *projection, struct file_scan *scan,
                            struct buffer *out, struct error *error);

struct table_source {
    struct relay_source base;
    struct context *context;
    size_t input; /* Which of the context's it is. Its owner may set this before planning. */
    struct table_snapshot snapshot;
    struct row_filter filter;
    struct file_scan scan; /* This and the projection are for finding changed rows. */
    struct table_projection projection;
    struct spool rows;
    struct buffer text;
    struct arena arena;
};

/* Loads the version that --snapshot or --as-of names, or else the newest. It must exist. */
bool table_snapshot_choose(struct table_snapshot *snapshot, const struct table_config *config,
                           struct context *context, struct error *error);

/* It is freed by its `close`. Its owner loads the snapshot. Timestamps are spelled in `style`. */
struct table_source *table_source_new(struct context *context, const char *folder,
                                      struct time_style style);

/* Checks --where against the columns, and chooses the projection: those that the input's
 * assignments and conditions need, and `fields`, or with none of those all. The rows will also have
 * the fields in `extra`. */
bool table_source_plan(struct table_source *source, struct text_list fields, struct text_list extra,
                       struct error *error);

/* Instead of a table, its path is one Parquet file. This adds it too. */
bool table_source_plan_file(struct table_source *source, struct error *error);

/* `extra` has the values of those fields, and is copied. `row` is as from table_projection_write.
 */
bool table_source_add_file(struct table_source *source, const struct data_file *file,
                           struct constants extra, struct error *error);
bool table_source_add_row(struct table_source *source, struct slice row, struct constants extra,
                          struct error *error);

/* The projection has every column from now on. */
void table_source_take_all(struct table_source *source);

/* The operator that writes the rows, and owns the source. `reads_times` says whether an option was
 * read as a time. */
struct stream_operator *table_source_relay(struct table_source *source, bool reads_times,
                                           struct error *error);

#endif
