/* The parts of a path, or of a URL. This only looks at the text. Each result borrows from `path`.
 */
#ifndef ETIDE_BASE_TEXT_PATH_H
#define ETIDE_BASE_TEXT_PATH_H

#include "base/slice.h"

/* Up to and including the last slash. It is empty if there is none. */
struct slice path_folder(struct slice path);

/* What follows the last slash, or else all of it. */
struct slice path_name(struct slice path);

/* The endings of compressed files, such as ".gz". The last is NULL. */
extern const char *const compressed_endings[];

struct slice path_without_compression(struct slice path);

#endif
