/* Turns one file after another into NDJSON: the rows that a filter keeps. It can make a start on a
 * file in a thread of its own, while the one before is still being read. */
#ifndef ETIDE_OPS_TABLE_FILE_READER_H
#define ETIDE_OPS_TABLE_FILE_READER_H

#include <pthread.h>

#include "ops/table/filter.h"

/* The columns that are written, and what comes before each one's value. */
struct table_projection {
    size_t *columns, count;
    struct slice *labels;
};

/* Appends the scan's row as an object without its closing brace. */
bool table_projection_write(const struct table_projection *projection, struct file_scan *scan,
                            struct buffer *out, struct error *error);

/* Its owner sets `projection`, `scan` and `filter`, and leaves the rest zero. */
struct file_reader {
    const struct table_projection *projection;
    struct file_scan scan;
    struct row_filter filter;
    uint64_t filtered;

    const struct data_file *file; /* Borrowed. */
    struct buffer ending, ahead;
    size_t most_ahead;
    bool is_opened, has_thread;
    pthread_t thread;
    struct error failure;
};

/* `file` is as for file_scan_open; `ending` closes each row. Up to `most_ahead` bytes are made now,
 * in the background. */
void file_reader_begin(struct file_reader *reader, const struct data_file *file,
                       struct slice ending, size_t most_ahead);

/* Puts more rows in the empty `out`, or none at the end of the file. */
bool file_reader_fill(struct file_reader *reader, struct buffer *out, struct error *error);
void file_reader_release(struct file_reader *reader);

#endif
