/* What a shuffle keeps of some left records: those that the whole join took, or one of its shards.
 *
 * The records themselves are only written and read again in sequence. Each usable one also sends a
 * probe, its key and time, to the partition of that key. A partition's probes are answered in their
 * order, so a record finds its answers next in line in its partition. */
#ifndef ETIDE_OPS_JOIN_LEFTS_H
#define ETIDE_OPS_JOIN_LEFTS_H

#include "ops/join/core.h"

enum {
    MOST_LISTED_SHAPES = 32
};

/* Records that came one after another, from one block and with one shape. */
struct left_run {
    uint64_t number; /* Of its first, among all the records. */
    const struct shape *shape;
    struct origin origin;
};

/* It must not move. */
struct lefts {
    const struct join *join;
    struct partitions records;
    struct partitions probes; /* Their answers are in a second series of partitions, after them. */
    size_t count;             /* Of the partitions in either series. */
    const struct shape *shapes[MOST_LISTED_SHAPES];
    size_t shape_count; /* One more than fit, if there are more. */

    /* While they are written: the next record, whose data is NULL at the end, and its run. */
    struct slice next;
    struct left_run run;
    struct buffer answers[JOIN_MOST_RULES];
};

/* `join` is the whole one, and `budget` that of the one that will add to it. */
void lefts_init(struct lefts *lefts, const struct join *join, const struct budget *budget);
void lefts_release(struct lefts *lefts);

/* `number` records have come before these. */
bool lefts_add(struct lefts *lefts, struct entries entries, uint64_t number, struct error *error);

/* Answering. Threads may do this at once, each for partitions of its own. */

struct probe {
    struct map_key key;
    int64_t time;
};

static inline uint64_t lefts_unread_probes(const struct lefts *lefts, size_t partition)
{
    return partitions_unread(&lefts->probes, partition);
}

/* It lasts until the next. Drop the probes once all have been read. */
bool lefts_read_probe(struct lefts *lefts, size_t partition, struct probe *probe,
                      struct error *error);
void lefts_drop_probes(struct lefts *lefts, size_t partition);

/* In an as-of join a probe gets a row or NULL for each rule. Otherwise it gets its partners, and
 * then NULL. */
bool lefts_add_answer(struct lefts *lefts, size_t partition, const struct right_row *row,
                      struct error *error);

/* Writing */

bool lefts_begin_writing(struct lefts *lefts, struct error *error);

/* Writes what is left of the next record's run through `join`, or less if its merger is full. */
bool lefts_write_run(struct lefts *lefts, struct join *join, struct error *error);

/* Whether there is nothing to learn from their names, so that a shard may write them. */
bool lefts_are_known(const struct lefts *lefts, struct joined *joined);

#endif
