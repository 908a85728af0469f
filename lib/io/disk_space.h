/* Room on a local disk. */
#ifndef ETIDE_IO_DISK_SPACE_H
#define ETIDE_IO_DISK_SPACE_H

#include <stdint.h>

/* The bytes that this user may still write on the disk of `path`; 0 if that is not known. */
uint64_t disk_space_free(const char *path);

/* Allots a range of a file before it is written, where the file system can, which makes the writes
 * cheaper. Cutting the file to its size frees what was not used. A lack of room is left for
 * those writes to find. */
void disk_space_reserve(int descriptor, uint64_t offset, uint64_t size);

#endif
