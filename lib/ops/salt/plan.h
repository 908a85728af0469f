/* A plan says which partitions a key's records go to. It lists the keys that need care; every other
 * key goes where its hash says. A zeroed plan is empty, and it owns all that it points to. */
#ifndef ETIDE_OPS_SALT_PLAN_H
#define ETIDE_OPS_SALT_PLAN_H

#include "base/arena.h"
#include "base/containers/map.h"

enum {
    SALT_MOST_PARTITIONS = 65536
};

struct salt {
    size_t partition;
    uint64_t weight; /* The records that it had in the input that the plan was made from. */
    uint64_t end;    /* The sum of the weights up to and including this one. */
    uint64_t rows;   /* In this run, for the report. */
};

struct listed_key {
    struct map_key key;
    struct salt *salts; /* No two have the same partition. */
    size_t count;
    uint64_t position, stride;
    uint64_t records; /* In this run, for the report. */
};

struct salt_plan {
    struct text_list fields;
    size_t partitions;
    /* Objects and arrays are keys by value. Without this, as in older plans, they go by spelling.
     */
    bool has_nested_keys;
    struct listed_key **keys;
    size_t count, capacity;
    struct map index;
    struct arena arena;
};

/* The partition of a key that is not listed. Stored plans and parts rely on it never changing. */
static inline size_t salt_plan_home(const struct salt_plan *plan, struct slice key)
{
    return hash_checksum(key) % plan->partitions;
}

static inline struct listed_key *salt_plan_find(const struct salt_plan *plan,
                                                const struct map_key *key)
{
    return map_find(&plan->index, key);
}

/* Lists a new key. It needs at least one salt, each with a partition and a weight above 0. */
struct listed_key *salt_plan_add(struct salt_plan *plan, struct slice key, const struct salt *salts,
                                 size_t count);

/* The salt of the key's next record. */
size_t listed_key_next_salt(struct listed_key *key);

void salt_plan_release(struct salt_plan *plan);

#endif
