#include "base/hash.h"

#include <sys/random.h>

#include "base/pages.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

uint64_t hash_seed;

__attribute__((constructor)) static void choose_seed(void)
{
    if (getrandom(&hash_seed, sizeof hash_seed, GRND_NONBLOCK) < 0)
        hash_seed = (uintptr_t)&hash_seed;
}

__attribute__((flatten)) uint64_t hash_long(struct slice bytes)
{
    return XXH3_64bits_withSeed(bytes.data, bytes.size, hash_seed);
}

uint64_t hash_checksum(struct slice bytes)
{
    return XXH3_64bits(bytes.data, bytes.size);
}

struct checksum {
    XXH3_state_t state;
};

struct checksum *checksum_start(void)
{
    struct checksum *checksum = memset(pages_alloc(sizeof *checksum), 0, sizeof *checksum);
    XXH3_64bits_reset(&checksum->state);
    return checksum;
}

void checksum_add(struct checksum *checksum, struct slice bytes)
{
    XXH3_64bits_update(&checksum->state, bytes.data, bytes.size);
}

uint64_t checksum_value(const struct checksum *checksum)
{
    return XXH3_64bits_digest(&checksum->state);
}
