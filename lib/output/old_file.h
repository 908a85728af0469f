/* Looks at the file or object that an output would replace. It need not be there. */
#ifndef ETIDE_OUTPUT_OLD_FILE_H
#define ETIDE_OUTPUT_OLD_FILE_H

#include <stdbool.h>

bool old_file_is_parquet(const char *path);

/* Whether it has anything but a header. */
bool old_file_has_rows(const char *path);

#endif
