/* An index of one partition of the right side (divided.h): from a key to its steps (steps.h).
 *
 * It is made once and then only read, so it is packed into one block: the slots of a hash table,
 * and then each key with its steps right after it. A lookup misses the cache for a slot, for a key,
 * and for a row. */
#ifndef ETIDE_OPS_JOIN_INDEX_H
#define ETIDE_OPS_JOIN_INDEX_H

#include "base/containers/prefix_sort.h"
#include "ops/join/divided.h"
#include "ops/join/steps.h"

enum {
    INDEX_WORD = 8,
    INDEX_BUCKET = CACHE_LINE / INDEX_WORD, /* In slots. A hash's search starts at one's first. */
    INDEX_SIZE_STEP = 32,
    INDEX_SIZES = 16
};

struct index_slot {
    uint32_t place; /* Of its key, in words from the start of the block; or 0 if it is empty. */
    /* Part of the hash, plus the size of the key and its steps: in INDEX_SIZE_STEP, and at most
     * INDEX_SIZES - 1. */
    uint32_t tag;
};

/* The key's bytes follow it, up to a whole word, and then its steps under the first rule. For each
 * other rule comes another of these with no bytes, and its steps. */
struct index_key {
    uint32_t size, step_count;
};

struct index {
    const struct index_slot *slots;
    size_t bucket_count;
};

/* A hash's highest bits have chosen the partition. */
static inline size_t index_first_slot(const struct index *index, uint64_t hash)
{
    return (size_t)((hash & UINT32_MAX) * index->bucket_count >> 32) * INDEX_BUCKET;
}

static inline size_t index_next_slot(const struct index *index, size_t slot)
{
    return slot + 1 == index->bucket_count * INDEX_BUCKET ? 0 : slot + 1;
}

static inline uint32_t index_tag(uint64_t hash)
{
    return (uint32_t)(hash >> 32) * INDEX_SIZES;
}

static inline const struct index_key *index_key_at(const struct index *index, uint32_t place)
{
    return (const struct index_key *)((const char *)index->slots + (size_t)place * INDEX_WORD);
}

static inline bool index_key_is(const struct index_key *key, struct slice bytes)
{
    return map_same_bytes((struct slice){(const char *)(key + 1), key->size}, bytes);
}

/* The slot that most likely has the hash's key, or an empty one. It has no branch on the slots. */
ALWAYS_INLINE struct index_slot index_guess(const struct index *index, uint64_t hash)
{
    const struct index_slot *bucket = &index->slots[index_first_slot(index, hash)];
    size_t found = 0;
#pragma GCC unroll 8
    for (size_t i = 1; i < INDEX_BUCKET; i++)
        found |= i & -(size_t)((bucket[i].tag ^ index_tag(hash)) < INDEX_SIZES);
    bool is_like = (bucket[found].tag ^ index_tag(hash)) < INDEX_SIZES;
    return (struct index_slot){bucket[found].place & -(uint32_t)is_like, bucket[found].tag};
}

/* NULL if it has no such key. */
const struct index_key *index_search(const struct index *index, const struct map_key *wanted);

/* The same, but quicker, given the place that index_guess has found. */
static inline const struct index_key *index_find(const struct index *index,
                                                 const struct map_key *wanted, uint32_t guess)
{
    if (LIKELY(guess && index_key_is(index_key_at(index, guess), wanted->bytes)))
        return index_key_at(index, guess);
    return index_search(index, wanted);
}

static inline size_t index_whole_words(size_t size)
{
    return (size + INDEX_WORD - 1) / INDEX_WORD * INDEX_WORD;
}

/* `key` may be NULL, and then has none. */
static inline struct steps index_steps(const struct index_key *key, size_t rule)
{
    if (!key)
        return (struct steps){0};
    for (;; rule--) {
        const struct step *items =
            (const struct step *)((const char *)(key + 1) + index_whole_words(key->size));
        if (!rule)
            return (struct steps){items, key->step_count};
        key = (const struct index_key *)(items + key->step_count);
    }
}

/* Makes indexes, one after another, on one thread. Begin with a designated initialiser that sets
 * the first four members. */
struct indexer {
    const struct rule *rules;
    size_t rule_count;
    bool is_asof;
    bool copies_rows; /* As it must if they may be on disk. The copies last until the next. */

    /* Of the last partition: all its rows, in the order of their file. */
    struct sort_slot *rows;
    size_t row_count, row_capacity;

    /* Of all the partitions so far. */
    size_t most_partners; /* That one left record could have in an equality join. */
    bool has_repeat;      /* A key has had a second row. The first such in the file: */
    uint64_t repeat_number;
    struct buffer repeat_key;
    struct origin repeat_place; /* If the rows have places. */

    struct map groups;
    struct right_row **grouped;
    size_t grouped_capacity;
    struct step_maker steps;
    struct buffer block;
    struct arena scratch;
};

/* Reads the partition. The index lasts until the next is made, and its rows as long as the
 * partition does. */
bool indexer_run(struct indexer *indexer, const struct divided_rows *divided, size_t partition,
                 struct index *index, struct error *error);

/* A copy of the last index. */
struct index indexer_keep(const struct indexer *indexer, struct index index, struct arena *arena);

/* Of two, the one whose repeat comes first. `a` may be NULL, and so is the result if none has one.
 */
const struct indexer *indexer_with_first_repeat(const struct indexer *a, const struct indexer *b);

/* About the most memory that indexing takes for each row, beside the row itself. */
size_t indexer_cost_of_row(size_t rule_count, bool is_asof);

void indexer_release(struct indexer *indexer);

#endif
