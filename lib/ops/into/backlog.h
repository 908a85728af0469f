/* The records of a change log that are yet to be applied: this run's, and those of transactions
 * that earlier runs saw only the start of.
 *
 * A transaction that is open at the end of a run waits in the ledger. Each further run that brings
 * only more of it adds files, and reads none, so a large one costs each run its own share. The run
 * that brings its end reads it all, in the place where it goes on. */
#ifndef ETIDE_OPS_INTO_BACKLOG_H
#define ETIDE_OPS_INTO_BACKLOG_H

#include "ops/cdc/sequence.h"
#include "ops/into/ledger.h"

/* A run's records, so that the next run can pass over them if its input starts with the same. That
 * is what makes a rerun harmless for a log with no positions. */
struct input_print {
    uint64_t records, checksum;
};

/* Begin one with backlog_init. */
struct backlog {
    struct sequence *sequence;
    struct ledger *ledger;
    struct spool spool;
    struct text_list key; /* The first that the log has named. */
    bool has_rows;        /* There is an insert, an update or a delete. */
    bool has_changed;     /* What waits is no longer what the ledger has. */

    struct input_print last_input;
    uint64_t records;
    struct checksum *checksum;

    struct waiting_transaction *waiting;
    size_t waiting_count, waiting_capacity;
    size_t stored_count; /* How many of those are the ledger's. The others broke off in this run. */
    struct resumption *resumptions;
    size_t resumption_count, resumption_capacity;

    /* The transaction that is open in this run's input. */
    struct {
        bool is_open, is_framed;
        uint64_t offset, records; /* In the spool. */
        int waiting;              /* The index of its earlier part, or -1. */
        struct buffer id, position;
        int64_t time;
    } tail;
    bool is_framed;
    bool has_bare_rows; /* Its dialect can mark transactions, and a row has come before any mark. */

    struct buffer item, changes, text;
    struct field_list fields;
    struct arena arena;
};

/* Both are borrowed. */
void backlog_init(struct backlog *self, struct sequence *sequence, struct ledger *ledger);
void backlog_release(struct backlog *self);
void backlog_decode(struct backlog *self, struct byte_reader *head);

/* Takes the changes of one record. */
bool backlog_add(struct backlog *self, const struct record *record, const struct change *changes,
                 size_t count, struct error *error);

/* What a visitor is given lasts until it returns. */
struct backlog_record {
    struct record record;
    const struct change *changes;
    size_t count;
    bool is_resumed;  /* An earlier run read it. */
    bool is_repeated; /* Its transaction has had it already. */
};

typedef bool backlog_visitor(void *context, const struct backlog_record *record,
                             struct error *error);

/* At the end of input: visits the records that are not to wait, in order. It may be repeated. */
bool backlog_each(struct backlog *self, backlog_visitor *visit, void *context, struct error *error);

/* Once those have been applied: writes what is to wait. `has_moved` says that a transaction was
 * new. */
bool backlog_settle(struct backlog *self, bool has_moved, struct error *error);

/* `is_used_up`: no record was set aside, or left for after a stop. */
void backlog_encode(const struct backlog *self, bool is_used_up, struct buffer *head);

#endif
