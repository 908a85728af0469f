#include "lake/choices.h"

#include <stddef.h>

const char *const delete_mode_names[] = {"copy-on-write", "merge-on-read", NULL};
const char *const table_compression_names[] = {"snappy", "zstd", NULL};
const char *const table_format_names[] = {"delta", "iceberg", NULL};
