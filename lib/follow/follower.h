/* One run of efollow. Private to this folder.
 *
 * A batch goes through four steps, and a crash between any two loses and doubles nothing:
 *
 *   1. Its records are copied into the state's folder.        (batches.c)
 *   2. The state is saved: the batch is pending, and the sources' positions are after it.
 *   3. COMMAND runs on the copy, as often as it takes.        (command.c)
 *   4. The state is saved again: the batch is done. The sources are told, and the copy is removed.
 *
 * In a backlog of files, step 1 of the next batch is done during step 3. Nothing of it is saved
 * before step 4.
 *
 * follow.c decides when there is a batch, and sides.c opens and asks the sources. */
#ifndef ETIDE_FOLLOW_FOLLOWER_H
#define ETIDE_FOLLOW_FOLLOWER_H

#include "base/arena.h"
#include "follow/progress.h"
#include "follow/source.h"
#include "io/folder_lock.h"

/* The SOURCEs, or those of -w. */
struct side {
    const struct follow_source_type *type;
    struct follow_request request;
    json_t *first_position;       /* The request's. */
    struct follow_source *source; /* NULL until it is opened. */
    bool has_warned_of_trouble;
};

struct follower {
    const struct follow_config *config;
    struct reporter *reporter;
    struct arena arena;

    const char *root;   /* DIR, absolute and with a slash at its end. */
    const char *folder; /* Ours within it. The tools' states lie beside that. */
    const char *state_path, *run_notes;
    struct folder_lock lock, command_lock;

    struct progress progress;
    struct side sides[MOST_SIDES];
    size_t side_count;
    struct time_reader *times; /* NULL without -t. */

    bool has_backlog;        /* The newest batch ended before the sources did. */
    struct new_batch *ahead; /* The one after the pending batch, if it has been gathered. */
};

/* A path in our folder. It lasts as long as the follower, so do not ask once for each batch. */
const char *follower_path(struct follower *follower, const char *name);

/* In sides.c */

/* The first finds the sources' kinds. The second refuses those that are not a loaded state's. */
bool sides_choose(struct follower *follower, struct error *error);
bool sides_check_state(struct follower *follower, struct error *error);
bool sides_open(struct follower *follower, bool only_reads, struct error *error);

/* Sets *is_confirmed if every source knows its end. */
bool sides_look(struct follower *follower, bool *is_confirmed, struct error *error);

/* Brings the positions in `progress` up to date. True if one has changed. */
bool sides_note_positions(struct follower *follower);

/* Adds to the file what the side's recipe stands for. It needs no source to be open. */
bool sides_rebuild(struct follower *follower, size_t side, struct batch_file *file,
                   struct error *error);

bool sides_confirm(struct follower *follower, struct error *error);
void sides_keep_alive(void *follower);
void sides_close(struct follower *follower);

/* In batches.c */

/* What the next batch is to be, and what came of taking it. */
struct batch_order {
    bool is_end_confirmed;
    bool flush;
    bool even_if_empty;

    bool has_reached_ends, is_stalled;
};

/* Steps 1 and 2. If there is no batch, it only saves and confirms positions that have moved. */
bool batch_take(struct follower *follower, struct batch_order *order, struct error *error);

/* The same for the empty batch of --flush. */
bool batch_take_flush(struct follower *follower, bool is_caught_up, struct error *error);

/* Step 1 for the batch after the pending one, if that is worthwhile and safe. batch_take then uses
 * it, or reports its failure. */
void batch_gather_ahead(void *follower, pid_t shell);
void batch_drop_ahead(struct follower *follower);

/* Steps 3 and 4, for the pending batch. */
bool batch_run(struct follower *follower, struct error *error);

/* Fails if the copy of the pending batch is not as it was written, and cannot be made so. */
bool batch_check(struct follower *follower, struct error *error);

/* For --skip: sets the pending batch's bytes aside, and makes it empty. */
bool batch_skip(struct follower *follower, struct error *error);

/* Appends the path of a side's part of the newest batch. */
void batch_add_path(const struct follower *follower, size_t side, struct buffer *path);

/* In command.c */

/* Waits for the COMMAND of an efollow that was killed, and reports a changed one. */
bool command_adopt(struct follower *follower, struct error *error);
bool command_run(struct follower *follower, struct error *error);

/* In status.c */

bool status_write(struct follower *follower, struct error *error);
bool status_show_batch(struct follower *follower, struct error *error);

#endif
