/* A table's rows as a job's input. Whole files, and single rows, are queued, and then come out as
 * NDJSON. Only the columns that --fields, --set and --where need are read, and files and rows that
 * --where rules out are left out early. */
#ifndef ETIDE_OPS_TABLE_SOURCE_H
#define ETIDE_OPS_TABLE_SOURCE_H

#include "lake/snapshot.h"
#include "operator/relay.h"
#include "ops/table/config.h"
#include "ops/table/file_reader.h"
#include "store/spool.h"

struct table_source {
    struct relay_source base;
    struct context *context;
    struct table_snapshot snapshot;
    struct row_filter filter; /* These two are for planning. */
    struct file_scan scan;
    struct table_projection projection;

    struct queued_file *files;
    size_t file_count, file_capacity;
    struct spool queue;
    struct spool_reader reader;
    /* Each reads one file. The first `busy` have been given one, and their rows come out in order;
     * `turn` is the one whose rows are next. */
    struct file_reader *file_readers;
    size_t file_reader_count, turn, busy;
    struct buffer item;
    struct arena arena;
};

/* Loads the version that --snapshot or --as-of names, or else the newest. It must exist. */
bool table_snapshot_choose(struct table_snapshot *snapshot, const struct table_config *config,
                           struct context *context, struct error *error);

/* It is freed by its `close`. Its owner loads the snapshot, or opens the scan on a bare file. */
struct table_source *table_source_new(struct context *context, const char *folder);

/* Chooses the columns: those that the input's assignments and conditions need, and `fields`, or
 * with none of those all. The rows will also have the fields in `extra`. */
bool table_source_plan(struct table_source *source, struct text_list fields, struct text_list extra,
                       struct error *error);

/* `ending` is JSON for the extra fields, each after a comma; or empty. `file` is NULL for a bare
 * file, and `row` is as from table_projection_write. */
bool table_source_add_file(struct table_source *source, const struct data_file *file,
                           struct slice ending, struct error *error);
bool table_source_add_row(struct table_source *source, struct slice row, struct slice ending,
                          struct error *error);

/* Reads every column from now on. */
void table_source_take_all(struct table_source *source);

/* The operator that writes the queued rows, and owns the source. `reads_times` says whether an
 * option was read as a time. */
struct stream_operator *table_source_relay(struct table_source *source, bool reads_times,
                                           struct error *error);

#endif
