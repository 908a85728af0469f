/* The first pass: keeps the input for the second, and finds its frequent keys and their exact
 * counts. Memory follows the number of partitions, and never the number of keys.
 *
 * census_init; census_add for each entry; census_count; census_next for each record, if they were
 * kept; census_release, which a zeroed census allows too. */
#ifndef ETIDE_OPS_SALT_CENSUS_H
#define ETIDE_OPS_SALT_CENSUS_H

#include "base/budget.h"
#include "ops/salt/plan.h"
#include "ops/salt/sketch.h"
#include "store/spool.h"
#include "value/entry.h"

struct frequent_key {
    struct map_key key;
    uint64_t records;
};

/* By falling count, then by key. */
void frequent_keys_sort(struct frequent_key *keys, size_t count);

struct census {
    struct spiller spiller;
    struct budget *budget;
    const struct salt_plan *plan;
    bool keeps_records;
    size_t total;
    struct sketch sketch;
    struct spool keys, records; /* Apart, so that counting reads only the keys. */
    struct spool_reader key_reader, record_reader;
    struct origin origin;
    struct map candidates;

    struct frequent_key *frequent; /* From census_count, sorted. */
    size_t frequent_count;
};

/* Of `plan`, only the number of partitions matters. */
void census_init(struct census *census, const struct salt_plan *plan, bool keeps_records,
                 struct budget *budget);
void census_release(struct census *census);

bool census_add(struct census *census, const struct entry *entry, struct error *error);

/* Also adds to `loads` the records that each partition would get by hash alone. */
bool census_count(struct census *census, uint64_t *loads, struct error *error);

/* The next of `total` records, and its key. Both last until the next call. */
bool census_next(struct census *census, struct record *record, struct map_key *key,
                 struct error *error);

#endif
