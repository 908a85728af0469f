/* The sink that writes rows to a file or to stdout. */
#ifndef ETIDE_OUTPUT_FILE_SINK_H
#define ETIDE_OUTPUT_FILE_SINK_H

#include <pthread.h>

#include "base/reporter.h"
#include "format/writer.h"
#include "io/output.h"
#include "output/sink.h"

struct gatherer;
struct gathering;

struct row_watcher {
    void (*see)(struct row_watcher *watcher, const struct row *row);
};

/* Set the fields above `writer` and call file_sink_init. All of them are borrowed. */
struct file_sink {
    struct sink sink;
    struct output *output;
    enum output_format format; /* TO_AUTO follows the first input. */
    int decimal;               /* enum decimal_sign */
    struct text_list comments; /* No row may start with one of these. */
    bool is_main;
    struct text_list pick;
    struct row_form form;
    /* The first input's header, once it is known. It has no names if only a state has shown it. */
    const struct shape *const *first_shape;
    struct reporter *reporter;
    const struct error *failure;       /* Optional. Once it is set, nothing more is let out. */
    size_t write_size;                 /* 0 for the usual, which is also the most. */
    const struct gathering *gathering; /* For Parquet or partitions; else NULL. */
    bool is_carried;                   /* The next run reads it back, so no row may be left out. */
    /* It writes one of efollow's batches. A field that none of its rows has may come in another
     * batch, so that only warns. */
    bool is_one_batch;

    struct writer writer;
    struct gatherer *gatherer;    /* With `gathering`, it gets the rows. See output/gatherer.h. */
    struct value *omitted_values; /* For the writer, with partitions. */
    struct row_watcher *watcher;  /* Optional, and may be set later. */
    bool started, on_terminal;
    struct buffer pending;
    struct field_list sample; /* The names in the first row, to suggest for --fields. */
    uint64_t flushed_rows;

    bool writes_behind;      /* So more may be pending. */
    pthread_mutex_t writing; /* Guards the output, and these two. */
    struct buffer set_aside;
    struct error *failure_behind;
};

void file_sink_init(struct file_sink *sink);
void file_sink_release(struct file_sink *sink);

/* Hands every row so far to the system. */
bool file_sink_flush(struct file_sink *sink, struct error *error);

/* Has any gatherer deal with the rows that other threads still have, so that their doubts are in.
 */
bool file_sink_catch_up(struct file_sink *sink, struct error *error);

/* After the last row: has any gatherer write what it holds, which may show some rows to be bad. */
bool file_sink_settle(struct file_sink *sink, struct error *error);

/* For a gatherer: appends a row as text; and writes to the output. */
bool file_sink_format_row(struct file_sink *sink, const struct row *row, struct buffer *out,
                          struct error *error);
bool file_sink_write_bytes(struct file_sink *sink, struct slice bytes, struct error *error);

/* As file_sink_flush after the last row, with the header if nothing has written it. */
bool file_sink_finish(struct file_sink *sink, bool complete, struct error *error);

#endif
