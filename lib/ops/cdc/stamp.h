/* Telling a new change from one that is sent again.
 *
 * A position alone cannot do it. Positions go back at a failover, PostgreSQL's do between
 * transactions that overlap, and several changes may share one. So a change gets a stamp, with all
 * that its log says of its place: position, time, commit, transaction and server.
 *
 * A change that is sent again has the stamp that it had before. One stamp *covers* another when
 * nothing in the second is ahead of the first, so every stamp covers its own replay. A key keeps
 * the stamps of its changes, less those that a later stamp covers; mostly that leaves one. A change
 * is new exactly when none of the key's stamps covers it.
 *
 * For example, after a failover a key has (file 412, 09:00) and (file 3, 10:00). A replay from the
 * old server is covered by the first stamp, and (file 4, 10:00) by neither. */
#ifndef ETIDE_OPS_CDC_STAMP_H
#define ETIDE_OPS_CDC_STAMP_H

#include "ops/cdc/change.h"

enum {
    STAMP_MOST_POSITION = 255 /* Bytes. */
};

/* These numbers are stored. */
enum stamp_flag {
    STAMP_SNAPSHOT = 1 << 0, /* These four are as the change's flags. */
    STAMP_BY_TIME = 1 << 1,  /* The position is then the time. */
    STAMP_INTERLEAVES = 1 << 2,
    STAMP_NUMBERED = 1 << 3,
    STAMP_INSERTS = 1 << 4, /* It puts a row where there should be none. */
    STAMP_DELETES = 1 << 5,
    STAMP_REMOVED_ROW = 1 << 6, /* It deleted a row that was there. */
    STAMP_MESSAGE = 1 << 7,     /* It is a Kafka message's, and compares only with others such. */
    STAMP_IN_BINLOG = 1 << 8,   /* As the change's flag. */
};

/* What is not known is 0, empty, or for the time TIME_MIN. */
struct stamp {
    struct slice position; /* Bytes that sort; borrowed. */
    int64_t time;
    uint64_t commit;
    uint32_t server, transaction; /* Hashes. */
    uint32_t print;               /* A hash of what the change does. */
    uint16_t snapshot;            /* How many snapshots of the table had begun. */
    uint16_t flags;
};

/* Whether it says anything of order, apart from a time. */
static inline bool stamp_is_placed(const struct stamp *stamp)
{
    return stamp->position.size || stamp->flags & STAMP_NUMBERED;
}

/* The part of its position that says something of order. */
static inline struct slice stamp_place(const struct stamp *stamp)
{
    return stamp->flags & STAMP_IN_BINLOG ? position_first_two_numbers(stamp->position)
                                          : stamp->position;
}

/* Whether they are of one position and commit, so that only their prints tell them apart. */
bool stamp_same_place(const struct stamp *a, const struct stamp *b);

/* A stamp with no place is kept for its time, its snapshot's number, or to show that a deleted key
 * has been seen. */
static inline bool stamp_is_worth_keeping(const struct stamp *stamp)
{
    return stamp_is_placed(stamp) || stamp->time != TIME_MIN || stamp->snapshot ||
           stamp->flags & STAMP_DELETES;
}

/* Sets the change's stamp. `place` is its position as bytes that sort. If it `is_framed`, its
 * commit has been judged. */
void stamp_of_change(struct stamp *stamp, const struct change *change, struct slice place,
                     bool is_framed);

/* The stamp of the Kafka message that a change with this print came in. */
struct stamp stamp_of_message(const struct message *message, uint32_t print);

/* A list of stamps is bytes, the newest stamp first, as etide-state(5) describes them. */
void stamp_put(struct buffer *out, const struct stamp *stamp);

/* The bytes that that would add. */
size_t stamp_size(const struct stamp *stamp);

/* Takes the first stamp off `list`. False if there is no whole one. */
bool stamp_take(struct slice *list, struct stamp *stamp);

/* Replaces the contents of `out` with `stamp`, and those of `list` that are still needed. */
void stamps_add(struct buffer *out, struct slice list, const struct stamp *stamp);

/* The newest stamp of a message, or else the newest of the others. False if there is none. */
bool stamps_newest(struct slice list, bool of_message, struct stamp *stamp);

/* A quick test for the common case: `list` is one stamp, which `stamp` is ahead of and in no way
 * behind. The change is then new, and its stamp is the only one to keep. */
bool stamp_succeeds(struct slice list, const struct stamp *stamp);

enum verdict {
    VERDICT_NEW,
    VERDICT_OLD,    /* A replay, or an older change that came out of order. */
    VERDICT_SAME,   /* The very change that a stamp is of. */
    VERDICT_TIE,    /* At the place of a stamp, but another change. */
    VERDICT_RESENT, /* Of a stamp's transaction, which another server is sending again. */
};

struct judgement {
    enum verdict verdict;
    struct stamp held; /* The stamp that settled it, or that one of the following is about. */
    bool is_unproven;  /* Old, but had it been new, the log could not have shown that. */
    bool goes_back;    /* New by its time alone, though its position is lower. */
    /* New, though earlier than a stamp of another server or of a snapshot. */
    bool is_earlier;
};

struct judgement stamps_judge(struct slice list, const struct stamp *stamp);

/* Format 1 of the state kept only a position and a rank, or a time. It borrows from `version`. */
struct stamp stamp_of_old_version(struct slice version, bool by_time);

#endif
