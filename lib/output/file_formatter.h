/* The formatter of a file sink. Private to that sink. */
#ifndef ETIDE_OUTPUT_FILE_FORMATTER_H
#define ETIDE_OUTPUT_FILE_FORMATTER_H

#include "output/file_sink.h"

/* `base` is a file_sink with no gatherer. See `struct formatting`. */
struct row_formatter *file_formatter_open(struct sink *base);

/* What the last row had for the fields that the sink's writer leaves out. */
const struct value *file_formatter_omitted_values(const struct row_formatter *formatter);

#endif
