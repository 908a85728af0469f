/* What the parts of this source share.
 *
 *     source.c   the driver's calls, and outages
 *     claim.c    whether the slot is this job's, and still has all that the job needs
 *     review.c   which tables are followed, and snapshots of those whose rows the log lacks
 *
 * A snapshot is always taken through a temporary slot, at some LSN X. The job's own slot is
 * streamed up to X, then comes the snapshot, and then the stream goes on with the new list of
 * tables. For a new job the first step is empty, and its slot is made as a copy of the temporary
 * one once the snapshot is safe on disk. So a crash leaves nothing to clear away, and no lasting
 * slot is ever dropped. */
#ifndef ETIDE_FOLLOW_POSTGRES_SLOT_SOURCE_H
#define ETIDE_FOLLOW_POSTGRES_SLOT_SOURCE_H

#include "follow/copy.h"
#include "follow/postgres/server.h"
#include "follow/postgres/stream.h"

struct slot_source {
    struct follow_source base;
    const struct follow_request *request;
    struct slot_position position;
    uint64_t end;      /* What `look` found. */
    uint64_t reported; /* The progress in the last position that the driver has had. */

    struct connection queries;
    struct slot_stream stream;
    struct server server;
    bool is_claimed;   /* On these connections. */
    bool needs_review; /* It waits until no snapshot or change of tables is pending. */
    struct error gap;  /* Set if wal2json has left out a change, and that is not accepted. */
    bool has_warned_of_gap, has_warned_of_null;

    struct copy_reader copy;
    struct buffer copy_path;
    bool may_have_old_files;
};

/* Checks the server and the slot against the position, and makes the slot if that is due. The
 * stream is not running. */
bool slot_source_claim(struct slot_source *self, struct error *error);

/* Checks the slot again once the stream holds it, since it can then no longer move. */
bool slot_source_check_held(struct slot_source *self, struct error *error);

/* Refuses a --slot that is not the position's. */
bool slot_source_check_name(const struct slot_source *self, struct error *error);

/* Leaves a note of the position with which a slot is about to be made. */
bool slot_source_note_slot(const struct slot_source *self, const struct slot_position *position,
                           struct error *error);

/* Compares the tables with the catalog. It may stop the stream, and set `next_tables`. */
bool slot_source_review(struct slot_source *self, struct error *error);

/* wal2json has warned that it left out a change, as it does while a table has no replica identity.
 * This sets `gap`, or with --accept-loss asks for a review. */
void slot_source_take_gap(struct slot_source *self, const char *warning);

/* Moves to the present, with a snapshot of all tables if the job takes those. */
bool slot_source_start_afresh(struct slot_source *self, const struct server_identity *server,
                              bool makes_slot, struct error *error);

/* Takes over `position`, and forgets what was read for the one before. */
void slot_source_move_to(struct slot_source *self, struct slot_position *position);

/* Replaces the contents of `out` with the path of a snapshot's file. */
const char *slot_source_snapshot_path(const struct slot_source *self, uint64_t lsn,
                                      struct buffer *out);

/* Removes the files of all snapshots but one that is still to be taken. */
bool slot_source_remove_old_files(struct slot_source *self, struct error *error);

#endif
