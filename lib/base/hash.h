/* Hashes: from xxHash, but for the shortest keys. */
#ifndef ETIDE_BASE_HASH_H
#define ETIDE_BASE_HASH_H

#include "base/slice.h"

/* Two texts of one size up to this are equal if their hashes are. */
enum {
    HASH_EXACT_SIZE = 8
};

extern uint64_t hash_seed;
uint64_t hash_long(struct slice bytes);

/* `word` is load_short of a text of `size` bytes. Each step can be undone, which makes it exact. */
static inline uint64_t hash_short(uint64_t word, size_t size)
{
    const uint64_t odd = UINT64_C(0xD6E8FEB86659FD93);
    uint64_t hash = (word ^ hash_seed) * odd + size;
    hash = (hash ^ hash >> 32) * odd;
    hash = (hash ^ hash >> 32) * odd;
    return hash ^ hash >> 32;
}

/* For in-memory tables. It is seeded anew in each process, so that no input can be built to
 * collide; it must therefore never be stored or decide the order of output. */
static inline uint64_t hash_bytes(struct slice bytes)
{
    if (bytes.size > HASH_EXACT_SIZE)
        return hash_long(bytes);
    return hash_short(load_short(bytes), bytes.size);
}

/* The same in every process and release, for checking stored data. */
uint64_t hash_checksum(struct slice bytes);

/* hash_checksum of bytes that come in pieces. Free it with memory_free. */
struct checksum *checksum_start(void);
void checksum_add(struct checksum *checksum, struct slice bytes);
uint64_t checksum_value(const struct checksum *checksum);

#endif
