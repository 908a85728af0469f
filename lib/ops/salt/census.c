#include "ops/salt/census.h"

#include <stdlib.h>

/* A key is frequent if it has more than a 64th of a partition's fair share. Smaller ones are many
 * enough for the hash to even them out. */
enum {
    KEYS_PER_PARTITION = 64,
    MOST_FREQUENT_KEYS = 65536
};

/* What is spooled ahead of a record's text. */
struct record_head {
    const struct shape *shape;
    struct origin origin;
};

static size_t most_frequent_keys(const struct census *census)
{
    return MIN(census->plan->partitions * KEYS_PER_PARTITION, MOST_FREQUENT_KEYS);
}

static bool spill(struct spiller *spiller, struct error *error)
{
    struct census *census = (struct census *)spiller;
    return spool_flush(&census->keys, error) && spool_flush(&census->records, error);
}

void census_init(struct census *census, const struct salt_plan *plan, bool keeps_records,
                 struct budget *budget)
{
    *census = (struct census){.spiller = {.spill = spill, .count = &census->total},
                              .budget = budget,
                              .plan = plan,
                              .keeps_records = keeps_records,
                              .keys.patience = budget_share(budget, 32),
                              .records.patience = budget_share(budget, 8),
                              .key_reader.spool = &census->keys,
                              .record_reader.spool = &census->records};
    /* Twice the least that would do, so that no key with under half the threshold is copied. */
    sketch_init(&census->sketch, most_frequent_keys(census) * 2);
    budget_join(budget, &census->spiller);
}

void census_release(struct census *census)
{
    if (census->budget)
        budget_leave(census->budget, &census->spiller);
    sketch_release(&census->sketch);
    spool_reader_release(&census->key_reader);
    spool_reader_release(&census->record_reader);
    spool_release(&census->keys);
    spool_release(&census->records);
    map_release_items(&census->candidates);
    memory_free(census->frequent);
}

bool census_add(struct census *census, const struct entry *entry, struct error *error)
{
    const struct record *record = &entry->record;
    struct record_head head = {record->shape, {record->origin->file, record_line(record)}};
    census->total++;
    sketch_add(&census->sketch, entry->key.hash);
    if (!spool_add(&census->keys, entry->key.bytes, error))
        return false;
    if (!census->keeps_records)
        return true;
    return spool_add_parts(&census->records, (struct slice){(const char *)&head, sizeof head},
                           record_text(record), error);
}

static int by_falling_count(const void *left, const void *right)
{
    const struct frequent_key *a = left, *b = right;
    return a->records != b->records ? COMPARE(b->records, a->records)
                                    : slice_compare(a->key.bytes, b->key.bytes);
}

void frequent_keys_sort(struct frequent_key *keys, size_t count)
{
    qsort(keys, count, sizeof *keys, by_falling_count);
}

static void list_frequent(struct census *census, uint64_t threshold)
{
    size_t cursor = 0;
    census->frequent = memory_alloc(census->candidates.count * sizeof *census->frequent);
    for (const struct frequent_key *key; (key = map_next(&census->candidates, &cursor));)
        if (key->records > threshold)
            census->frequent[census->frequent_count++] = *key;
    frequent_keys_sort(census->frequent, census->frequent_count);
}

/* The sketch only saves counting keys that cannot be frequent. The result is exact, so the seed of
 * its hashes does not affect the output. */
bool census_count(struct census *census, uint64_t *loads, struct error *error)
{
    uint64_t threshold = MAX(census->total / most_frequent_keys(census), 1);
    while (spool_has_more(&census->key_reader)) {
        struct slice bytes;
        if (!spool_read(&census->key_reader, &bytes, error))
            return false;
        loads[salt_plan_home(census->plan, bytes)]++;
        struct map_key key = map_key_of(bytes);
        if (sketch_at_most(&census->sketch, key.hash) <= threshold)
            continue;
        struct frequent_key *candidate = map_find(&census->candidates, &key);
        if (!candidate)
            candidate = map_add_copy(&census->candidates, key, sizeof *candidate);
        candidate->records++;
        if (!budget_relieve(census->budget, error))
            return false;
    }
    census->key_reader.offset = 0;
    sketch_release(&census->sketch);
    list_frequent(census, threshold);
    return true;
}

bool census_next(struct census *census, struct record *record, struct map_key *key,
                 struct error *error)
{
    struct slice bytes, item;
    struct record_head head;
    if (!spool_read(&census->key_reader, &bytes, error) ||
        !spool_read(&census->record_reader, &item, error))
        return false;
    memcpy(&head, item.data, sizeof head);
    item = slice_from(item, sizeof head);
    census->origin = head.origin;
    *record = (struct record){.data = item.data,
                              .size = (uint32_t)item.size,
                              .shape = head.shape,
                              .origin = &census->origin};
    *key = map_key_of(bytes);
    return true;
}
