/* The order of a log: which changes are held until their transaction commits, which are replays,
 * where --as-of and --until-position stop, and where the next run should resume. */
#ifndef ETIDE_OPS_CDC_SEQUENCE_H
#define ETIDE_OPS_CDC_SEQUENCE_H

#include "ops/cdc/gaps.h"
#include "ops/cdc/tables.h"
#include "store/spool.h"

struct position {
    struct buffer text, bytes;
};

/* A change, and the record to count or blame for it. Of a record's changes only the first counts.
 */
struct logged_change {
    const struct change *change; /* NULL only for a plain one that is being held. */
    const struct record *record;
    bool counts;
    /* Or NULL. If it is set, it and the record last until sequence_end_batch. */
    const struct prepared_change *prepared;
};

struct sequence {
    struct context *context;
    struct tables *tables;
    int64_t as_of;
    struct position until, reached;
    struct slice reached_text;   /* If set, `reached.text` has yet to get a copy of it. */
    int64_t newest_time;         /* Of the changes that moved `reached`. */
    struct buffer commit_stamps; /* Of a log that marks transactions; see ops/cdc/stamp.h. */
    bool is_framed, has_stopped, lacks_positions;
    bool takes_plain; /* No option needs to look into a plain change. */

    bool is_open;     /* A transaction is being held. */
    bool is_headless; /* Its beginning was not seen. */
    bool has_loose_changes;
    bool awaits_opener; /* Its rows are numbered, and partitions have brought a later one first. */
    struct buffer transaction, item;
    struct spool held;
    struct logged_change *borrowed; /* Those held after the spool's, while their batch lasts. */
    size_t borrowed_count, borrowed_capacity;
    uint64_t held_records, held_bytes;
    uint64_t commits;      /* Over all runs, so that each transaction has a number of its own. */
    uint64_t carried_size; /* The part of `held` that an earlier run left. */

    struct gaps gaps;

    uint64_t *no_change, *other_tables, *replayed, *after_stop, *unfinished;
    struct buffer version, stamps;
    struct arena arena;
};

/* Both `context` and `tables` are borrowed. Call sequence_release even if this fails. */
bool sequence_init(struct sequence *sequence, struct context *context, struct tables *tables,
                   const struct cdc_config *config, struct error *error);
void sequence_release(struct sequence *sequence);

/* Takes the changes of one record. */
bool sequence_take(struct sequence *sequence, const struct record *record,
                   const struct change *changes, size_t count, struct error *error);

/* The same for changes that have been prepared. They and the record are borrowed until the next
 * call of sequence_end_batch, which must come before the sequence is finished or saved. */
bool sequence_take_prepared(struct sequence *sequence, const struct record *record,
                            const struct prepared_change *changes, size_t count,
                            struct error *error);
bool sequence_end_batch(struct sequence *sequence, struct error *error);

/* At the end of input: warns of a transaction that is unfinished. */
void sequence_finish(struct sequence *sequence, bool is_saved);

/* The position comes first, so that it can be read alone. */
bool sequence_save(const struct sequence *sequence, struct state *state, struct error *error);
bool sequence_load(struct sequence *sequence, struct state *state, struct error *error);

/* The same without the changes that are held. */
void sequence_encode(const struct sequence *sequence, struct buffer *out);
void sequence_decode(struct sequence *sequence, struct byte_reader *reader, uint64_t format);

/* Ends a transaction that is still open, as the start of another would. */
bool transaction_end_open(struct sequence *sequence, struct error *error);

/* The rest is shared by sequence.c and transaction.c. */

/* False if `text` is no position. */
bool position_set(struct position *position, struct slice text);

/* Leaves the position's bytes in `version`, which the next function then goes by. */
bool sequence_read_position(struct sequence *sequence, struct slice text, struct error *error);
bool sequence_is_past_until(const struct sequence *sequence);

/* This is where the log should resume. */
void sequence_reach(struct sequence *sequence, struct slice text, struct slice bytes, int64_t time);

/* `transaction` is a number for the one that has been held, or 0. */
bool sequence_apply(struct sequence *sequence, const struct logged_change *item,
                    uint64_t transaction, struct error *error);

/* The short way for a plain change. If it is declined, it needs sequence_apply. */
enum replica_result sequence_apply_plain(struct sequence *sequence,
                                         const struct plain_delivery *delivery,
                                         struct error *error);

/* Copies the changes that are held but only borrowed. */
bool transaction_keep_borrowed(struct sequence *sequence, struct error *error);

/* A transaction that is still open is dropped as unfinished. */
void transaction_open(struct sequence *sequence, struct slice transaction, bool headless);

/* Holds the change, or applies it if it belongs to no transaction. */
bool transaction_take_change(struct sequence *sequence, const struct logged_change *item,
                             struct error *error);

/* The short way for a plain change that waits for a commit. False, with nothing done, if it needs
 * the function above. */
bool transaction_hold_plain(struct sequence *sequence, const struct logged_change *item);
bool transaction_commit(struct sequence *sequence, const struct record *record,
                        const struct change *change, struct error *error);

/* The same for a transaction with no marks, whose last row has this position and time. */
bool transaction_commit_at(struct sequence *sequence, struct slice position, int64_t time,
                           struct error *error);

#endif
