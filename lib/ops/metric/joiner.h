/* Follows a record's joins, and works out the conditions and columns that need them.
 *
 * The workers cannot do this, since they decode records while the joined sources are still being
 * read. So they leave such columns null, and the joiner fills them in on a copy of the entry. */
#ifndef ETIDE_OPS_METRIC_JOINER_H
#define ETIDE_OPS_METRIC_JOINER_H

#include "ops/metric/model/reach.h"
#include "ops/metric/reading.h"

/* It must not move. A zeroed one can be released. The functions are in the order of their calls. */
struct joiner {
    struct reading *reading;
    size_t input;
    struct reach reach;
    struct joined_use *uses; /* The conditions, which are added first, and the columns. */
    size_t use_count, use_capacity;

    bool is_needed;            /* It has been opened, and has something to do. */
    struct joined_term *terms; /* By the numbers of the reach's. */
    struct joined_route *routes;
    const struct entry *given; /* The record at hand, */
    uint64_t records;          /* and its number. */
    struct entry *copy;
    struct expr_context context;
    struct arena results;
};

void joiner_init(struct joiner *joiner, struct reading *reading, struct model_source *source,
                 size_t input);

/* `column` is one of the input's request, which the workers are to leave null. */
void joiner_add_condition(struct joiner *joiner, struct slice text, enum naming naming);
void joiner_add_dimension(struct joiner *joiner, size_t column, struct slice name);
void joiner_add_measure(struct joiner *joiner, size_t column, const struct measure *measure);

/* Requests the fields that those need, and has the joined sources read. */
bool joiner_open(struct joiner *joiner, struct error *error);

/* Once they have been. */
bool joiner_begin(struct joiner *joiner, struct error *error);

/* Only if it `is_needed`. Replaces *entry with one that has all its columns, and lasts until the
 * next call; or with NULL, if the record fails a condition or has been set aside. */
bool joiner_join(struct joiner *joiner, const struct entry **entry, int64_t time,
                 struct error *error);

/* The records for which a join has found no row, though they have a key. */
struct unmatched {
    uint64_t count;
    int64_t first_time, last_time;
    struct phrase key; /* Of the first that was read, in quotes. */
};

/* For one of its reach's routes. NULL if there have been none. */
const struct unmatched *joiner_unmatched(const struct joiner *joiner, const struct route *route);

/* Warns of all those. */
void joiner_warn(const struct joiner *joiner);

void joiner_release(struct joiner *joiner);

#endif
