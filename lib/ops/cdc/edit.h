/* One change on its way into a replica, and what the files that handle it share. Every check comes
 * before the first write, so a bad record changes nothing. */
#ifndef ETIDE_OPS_CDC_EDIT_H
#define ETIDE_OPS_CDC_EDIT_H

#include "ops/cdc/replica.h"

struct edit {
    struct replica *replica;
    const struct change *change;     /* NULL while the rows of --base are put in. */
    const struct delivery *delivery; /* NULL then too, and when a snapshot removes rows. */
    struct stamp stamp;
    bool is_known_new;                 /* Its row's stamps need not be asked. */
    bool is_tie;                       /* Another change to its row had the same place. */
    const struct keyed_row *succeeded; /* A row whose stamp this change's simply replaces. */
    struct version_times times;
    struct error *error;
};

/* In edit.c */

/* False if `record` lacks a part of the key, which `fallback` may supply. The key borrows from
 * that one of the replica's two slots. */
bool edit_find_key(struct replica *replica, const struct record *record,
                   const struct record *fallback, int slot, struct map_key *key);

/* Fails with the part that edit_find_key has just missed. */
bool edit_lacks_key(struct replica *replica, struct error *error);

enum replica_result edit_refuse(struct edit *edit, const char *reason);

/* Sets the key's row, which may be NULL so far, and reports the change. With no record it deletes.
 */
bool edit_put(struct edit *edit, struct map_key key, const struct keyed_row *row,
              const struct record *record, struct slice notes);

/* Stores the change's new row at `key`. `old` is the row that its old row names, or NULL. */
enum replica_result edit_store(struct edit *edit, struct keyed_row *old, struct map_key key);
enum replica_result edit_remove(struct edit *edit, const struct keyed_row *row);
enum replica_result edit_keyed(struct edit *edit);

/* What a change has done to a row, for the journal. */
struct report {
    struct map_key key;
    struct record shown; /* The row that --changes and --history write. */
    enum upsert_effect effect;
    struct version_times times;
    const struct stamp *stamp; /* NULL for a row of --base. */
    unsigned flags;
};

/* The row must be the one that the replica's upsert has last changed. */
bool replica_report(struct replica *replica, const struct report *report, struct error *error);

/* Sets `deleted`. Call the second before that is used or saved. */
void replica_keep_deleted(struct replica *replica, const struct record *record,
                          struct slice position);
void replica_spell_deleted(struct replica *replica);

/* The copy lasts until the next change. */
struct record edit_copy(struct replica *replica, struct record record);

/* In complete.c: fills in what the change leaves unsaid of its new row. `known` is the stored row;
 * its `data` is NULL if there is none. Failure means a bad record. */
bool edit_complete(struct edit *edit, struct record known, struct record *after);

/* Whether both are JSON with the same names in the same order. It may miss that they are. */
bool edit_has_same_columns(const struct record *a, const struct record *b);

/* In events.c: changes that no key's stamps can vouch for. */
enum replica_result edit_unplaced(struct edit *edit);
enum replica_result edit_keyless(struct edit *edit);

enum {
    EVENT_KEY_START = 2 * sizeof(uint64_t),
    TIE_HEAD = sizeof(uint64_t) + sizeof(uint32_t) /* In a tie's key, the row's key follows this. */
};

/* Replaces the contents of `key` with the start of each key under which such a change is kept. */
void event_key_start(const struct change *change, struct buffer *key);

/* In replay.c. `role` is STAMP_INSERTS, STAMP_DELETES or 0: what the change does to this row. */
bool replay_is_new(struct edit *edit, const struct keyed_row *row, unsigned role);
bool replay_is_truncated(struct edit *edit);
bool replay_tombstone_is_new(struct edit *edit, const struct keyed_row *row);

/* Whether the change before this one was applied at the same place; and whether it also came just
 * before it in the same file and transaction. */
bool replay_shares_place(const struct edit *edit);
bool replay_continues_run(const struct edit *edit);

/* The row's stamps once the change has been applied. They last until the next call. */
struct slice replay_add_stamps(struct edit *edit, struct map_key key, const struct keyed_row *row,
                               unsigned role);

/* For a delete that is skipped, so that the tombstone after it is skipped too. */
void replay_expect_tombstone(struct edit *edit, struct keyed_row *row);

/* Whether a row of `ties` may still be asked for. `context` is the replica. */
bool replay_keeps_tie(void *context, struct keyed_row *tie);

/* In snapshots.c */

/* Call this for each row of a whole snapshot that is about to be stored. */
void snapshots_see_row(struct edit *edit, const struct keyed_row *row);
bool snapshots_is_of_newest(const struct edit *edit);

/* Whether this change, which is not a whole snapshot's, shows that the open snapshot is over. */
bool snapshots_is_over_at(const struct edit *edit);

/* No more rows of the newest snapshot are to come. Rows that the caller held may be gone after it.
 */
bool snapshots_end(struct replica *replica, struct error *error);
bool snapshots_see_last_row(struct replica *replica, struct error *error);
bool snapshots_settle(struct replica *replica, struct slice name, bool is_saved,
                      struct error *error);

/* In replica.c. The key borrows from the replica. */
struct map_key replica_next_number(struct replica *replica);
bool replica_choose_key(struct replica *replica, struct text_list named, struct error *error);

/* For the warning of keys such as 1.0 beside 1. `record` is NULL for a key that was stored. */
void replica_see_key(struct replica *replica, struct slice key, const struct record *record);

/* Makes a change that has just been applied the previous one. */
static inline void replica_note_applied(struct replica *replica, const struct stamp *stamp,
                                        const struct record *record, uint64_t transaction)
{
    struct previous_change *previous = &replica->previous;
    previous->was_applied = stamp_is_placed(stamp);
    if (!previous->was_applied)
        return;
    previous->line = record_line(record);
    previous->transaction = transaction;
    previous->is_of_this_run = true;
    if (!(stamp->flags & STAMP_SNAPSHOT))
        replica->newest_time = MAX(replica->newest_time, stamp->time);
}

/* Whether the output is changes to a table that the run has not seen whole. */
static inline bool replica_passes_on(const struct replica *replica)
{
    const struct cdc_config *config = replica->config;
    return journal_streams(&config->journal) && !config->state.folder && !config->base;
}

#endif
