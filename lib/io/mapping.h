/* A local file as read-only memory, which the system loads as it is touched. */
#ifndef ETIDE_IO_MAPPING_H
#define ETIDE_IO_MAPPING_H

#include "base/error.h"

/* An empty file leaves *bytes as it is. */
bool mapping_open(const char *path, struct slice *bytes, struct error *error);
void mapping_close(struct slice bytes);

/* Gives back the memory of its first `size` bytes. They can still be read. */
void mapping_let_go(struct slice bytes, size_t size);

#endif
