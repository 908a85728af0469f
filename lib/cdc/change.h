/* One event of a change log, in the terms that every dialect is read into. All is borrowed. */
#ifndef ETIDE_CDC_CHANGE_H
#define ETIDE_CDC_CHANGE_H

#include "base/map.h"
#include "store/codec.h"
#include "value/calendar.h"
#include "value/record.h"

/* These numbers are stored. */
enum change_op {
    CHANGE_INSERT,
    CHANGE_UPDATE,
    CHANGE_DELETE,
    CHANGE_TRUNCATE,
    CHANGE_BEGIN,
    CHANGE_COMMIT
};

enum change_flag {
    CHANGE_PARTIAL = 1,  /* Columns that `after` lacks are unchanged, not null. */
    CHANGE_SNAPSHOT = 2, /* It comes before any other change at its position. */
    CHANGE_BY_TIME = 4,  /* It has no position, and `time` orders it. */
    CHANGE_FRAMED =
        8, /* It belongs to a transaction between a begin and a commit, if the log has those. */
    CHANGE_AWAITS_COMMIT =
        16, /* Its transaction has no begin, and ends at a commit or the next one. */
    CHANGE_NO_OLD_ROWS = 32,      /* Its dialect never has them, so the table must have a key. */
    CHANGE_HAS_PLACEHOLDERS = 64, /* For unchanged TOAST values: see debezium_is_placeholder. */
    CHANGE_OPENS = 128, /* It is the first of such a transaction, which may be being sent again. */
};

struct change {
    enum change_op op;
    unsigned flags;
    struct slice schema, table;
    struct record after, before;     /* `data` is NULL where there is none. */
    struct text_list key;            /* If the log names it. */
    const struct map_key *given_key; /* The value of -k in `after`, if a worker has found it. */
    struct slice transaction;
    struct slice position; /* As the log spells it. Of a commit: where the log goes on. */
    struct slice commit_start;
    int64_t time, seen; /* In the database, and by the connector; TIME_MIN if not known. */
};

/* For changes whose records are JSON. What is taken borrows from the reader and `arena`. */
void change_encode(const struct change *change, struct buffer *out);
struct change change_decode(struct byte_reader *reader, struct arena *arena);

/* Appends bytes that sort as positions do: 16/B374D848, 34078720, mysql-bin.000003:154:0 or
 * 00000025:00000d98:0002. Each is a list of numbers. False if `text` is none of them. */
bool position_add(struct buffer *out, struct slice text);

#endif
