/* What only this machine's files offer, beside the operations of io/storage.h. */
#ifndef ETIDE_IO_LOCAL_STORAGE_H
#define ETIDE_IO_LOCAL_STORAGE_H

#include "io/storage.h"

/* False, with errno set and the kind STORAGE_ABSENT, on failure. */
bool local_stat_descriptor(int descriptor, struct storage_status *status);

/* Fails unless the file is there and may be read. It is not opened, since the writer of a named
 * pipe would notice that. "-" is stdin. */
bool local_check_readable(const char *path, struct storage_status *status, struct error *error);

#endif
