/* The stamps of a table's keys, deleted ones too, for a log that does not mark its transactions.
 * ops/cdc/stamp.h says why they are needed. They hold no row.
 *
 * Each entry has a subject, by which it is looked up: a row's key, or the start of an event's. A
 * run writes the entries that it has changed as a level, which is a series of the ledger's files in
 * the order of their subjects. It takes in the levels before it that are not much larger, so there
 * are few of them, and an entry is written again only a few times. A newer level's entry counts. */
#ifndef ETIDE_OPS_INTO_STAMP_FILES_H
#define ETIDE_OPS_INTO_STAMP_FILES_H

#include "ops/cdc/replica.h"
#include "ops/into/ledger.h"

/* The payload of a replica's rows and ties: hashes of what each had before this run, or 0. */
struct former_row {
    uint64_t record, stamps;
};

static inline struct former_row *former_row_of(struct keyed_row *row)
{
    return keyed_row_payload(row);
}

/* Begin one with a designated initialiser that sets the first two. */
struct stamp_files {
    struct replica *replica;
    struct ledger *ledger;
    struct stamp_level *levels; /* The oldest comes first. */
    size_t count, capacity;
    struct buffer bytes, key, value;
    struct arena arena;
};

void stamp_files_release(struct stamp_files *self);
void stamp_files_decode(struct stamp_files *self, struct byte_reader *head);
void stamp_files_encode(const struct stamp_files *self, struct buffer *head);

/* Gives the replica the entries that it lacks: of the subjects that are keys of `wanted`, or with
 * NULL of all. */
bool stamp_files_load(struct stamp_files *self, struct keyed_table *wanted, struct error *error);

/* Writes those that the replica has changed, and sets *has_changed if there are any. */
bool stamp_files_save(struct stamp_files *self, bool *has_changed, struct error *error);

/* Leaves it with no levels. */
void stamp_files_forget(struct stamp_files *self);

#endif
