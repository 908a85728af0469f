/* Formats the rows of a text output that has partitions, on any thread. Each row's line comes after
 * the name of its folder, so that the ordered stage has only to copy it there. */
#ifndef ETIDE_OUTPUT_PARTITION_FORMATTER_H
#define ETIDE_OUTPUT_PARTITION_FORMATTER_H

#include "output/file_sink.h"

/* As sink_open_formatter. `is_seen` has a flag for each partition column, which is set on closing
 * if some row has had that field. */
struct row_formatter *partition_formatter_open(struct file_sink *sink, bool *is_seen);

struct partition_line {
    struct slice folder, text;
};

/* Takes the first row off what such a formatter has written. */
struct partition_line partition_line_take(struct slice *formatted);

#endif
