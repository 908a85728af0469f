/* What --into remembers beside the rows: files in TABLE/_etide that never change.
 *
 * A run takes a number above the last one, and writes RUN-1, RUN-2 and so on. Its head, RUN-0,
 * names all the files that still count, those of earlier runs too. The table's commit moves a
 * position to that number, so the rows and the head appear in one step, and whatever a failed run
 * wrote is never read. Until there is a table, the file `start` has the number.
 *
 * Other engines pass over a folder whose name starts with an underscore, when they vacuum too. */
#ifndef ETIDE_OPS_INTO_LEDGER_H
#define ETIDE_OPS_INTO_LEDGER_H

#include "lake/transaction.h"
#include "store/codec.h"

struct ledger_file {
    uint64_t run, index;
};

/* Begin one with ledger_init. */
struct ledger {
    struct staged staged; /* To be published after the table. Closing it does nothing. */
    struct table_snapshot *snapshot;
    struct reporter *reporter;
    bool has_position;
    uint64_t last_run; /* 0 if there is no head. */
    uint64_t run, written;
    bool has_new_head, is_in_commit;
    struct map kept; /* The names of the files that the new head needs. */
    struct buffer path;
};

/* Both are borrowed. */
void ledger_init(struct ledger *self, struct table_snapshot *snapshot, struct reporter *reporter);
void ledger_release(struct ledger *self);

/* Each fills `bytes`, from which the reader then borrows. With no head, `last_run` stays 0. */
bool ledger_read_head(struct ledger *self, struct buffer *bytes, struct byte_reader *reader,
                      struct error *error);
bool ledger_read(struct ledger *self, struct ledger_file file, struct buffer *bytes,
                 struct byte_reader *reader, struct error *error);

/* Fails, naming the file that was read last. */
bool ledger_damaged(struct ledger *self, struct error *error);

/* Leaves `bytes` empty. */
bool ledger_write(struct ledger *self, struct buffer *bytes, struct ledger_file *file,
                  struct error *error);

/* A file's name in a head. A file that the new head does not name is removed after the commit. */
void ledger_put_file(struct ledger *self, struct ledger_file file, struct buffer *head);
struct ledger_file ledger_take_file(struct byte_reader *head);

/* Adds the new position to the table's `change`, which is NULL if there is still to be no table. */
void ledger_move(struct ledger *self, struct table_change *change);

/* It comes last, after ledger_move. */
bool ledger_write_head(struct ledger *self, struct slice head, struct error *error);

#endif
