/* Some outputs cannot be written a row at a time: Parquet needs its columns' types first, and each
 * partition needs all its rows together. The file sink hands their rows to a gatherer. */
#ifndef ETIDE_OUTPUT_GATHERER_H
#define ETIDE_OUTPUT_GATHERER_H

#include "base/budget.h"
#include "format/parquet/known_type.h"
#include "output/file_sink.h"
#include "value/time/read.h"
#include "value/time/write.h"

/* A row that cannot be written. */
struct unfit_row {
    /* The input's record; or, for a row that has none with a place, its JSON, placed as if each row
     * of the output were a line. */
    struct record record;
    enum row_source {
        ROW_IS_MADE,        /* The operator made it, perhaps from many records. */
        ROW_OF_KEPT_RECORD, /* It has a record, whose place is no longer known. */
        ROW_OF_RECORD
    } source;
};

/* What a gatherer needs to know of its run, which outlives it. */
struct gathering {
    /* `is_set` says that the operator gives the column its value, which is not a record's. */
    struct known_type (*type_of)(const struct gathering *gathering, struct slice name, bool is_set);
    /* Adds the fields that the records are known to have: the columns of typed inputs, and with
     * `has_no_rows` also those of a header or a sample. Their values are examples, or null. */
    void (*list_fields)(const struct gathering *gathering, bool has_no_rows,
                        struct field_list *fields);
    /* `error` says what is wrong. True if the row has been set aside, and the run goes on. */
    bool (*reject)(const struct gathering *gathering, const struct unfit_row *row,
                   struct error *error);

    const struct budget *budget;
    struct data_type schema; /* The columns of --schema. */
    struct text_list partition_by;
    const char *replace_where;
    bool keeps_other_files;         /* A partition gains a file, and loses none. */
    const char *earlier_path;       /* Under efollow, the last batch's path for it; or NULL. */
    struct time_format input_times; /* For a time that only --schema says is one. */
    struct time_format own_times;   /* For one that the run has spelled itself. */
    struct zone *zone;              /* Of --tz. */
    bool is_one_of_many;            /* The run has many such outputs, so each holds little. */
};

/* A file that a gatherer has written. */
struct gathered_file {
    const char *path;
    uint64_t rows;
};

/* None of what it holds is charged to the operator. */
struct gatherer {
    bool (*add)(struct gatherer *gatherer, const struct row *row, struct error *error);
    bool (*expect)(struct gatherer *gatherer, const struct row *row); /* As a sink's. */
    bool (*catch_up)(struct gatherer *gatherer, struct error *error); /* See file_sink.h. */
    /* After the last row: writes all that it holds. */
    bool (*finish)(struct gatherer *gatherer, struct error *error);
    void (*close)(struct gatherer *gatherer); /* NULL if closing its output frees it. */
    /* Optional, for rows that other threads prepare: as sink_open_formatter, and what takes some of
     * that formatter's output. */
    struct row_formatter *(*open_formatter)(struct gatherer *gatherer);
    bool (*add_formatted)(struct gatherer *gatherer, struct slice formatted, struct error *error);

    bool is_finished;
    /* For a folder of partitions. */
    bool has_partitions;
    bool removes_rows; /* Once it is finished: some old file that has rows is to go. */
    struct gathered_file *files;
    size_t published; /* How many of those have appeared. */
};

/* In parquet_sink.c. It writes to the sink's output. */
struct gatherer *parquet_sink_open(struct file_sink *sink);

/* In partition_sink.c. `path` is as in -o. It also gives the sink an output, which stands for the
 * whole folder and is only to be published and closed. NULL on failure. */
struct gatherer *partition_sink_open(struct file_sink *sink, const char *path, struct error *error);

#endif
