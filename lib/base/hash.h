/* Hashes, from xxHash. */
#ifndef ETIDE_BASE_HASH_H
#define ETIDE_BASE_HASH_H

#include "base/slice.h"

/* For in-memory tables. It is seeded anew in each process, so that no input can be built to
 * collide; it must therefore never be stored or decide the order of output. */
uint64_t hash_bytes(struct slice bytes);

/* The same in every process and release, for checking stored data. */
uint64_t hash_checksum(struct slice bytes);

/* hash_checksum of bytes that come in pieces. Free it with memory_free. */
struct checksum *checksum_start(void);
void checksum_add(struct checksum *checksum, struct slice bytes);
uint64_t checksum_value(const struct checksum *checksum);

#endif
