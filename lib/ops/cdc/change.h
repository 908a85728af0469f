/* One event of a change log, in the terms that every dialect is read into. All is borrowed. */
#ifndef ETIDE_OPS_CDC_CHANGE_H
#define ETIDE_OPS_CDC_CHANGE_H

#include "base/containers/map.h"
#include "store/codec.h"
#include "value/record.h"
#include "value/time/calendar.h"

/* The first four numbers are stored. */
enum change_op {
    CHANGE_INSERT,
    CHANGE_UPDATE,
    CHANGE_DELETE,
    CHANGE_TRUNCATE,
    CHANGE_BEGIN,
    CHANGE_COMMIT,
    /* These have no row, and matter only to a table that is being kept already. */
    CHANGE_TOMBSTONE,    /* Kafka's null message. `before` is its key, if that can be read. */
    CHANGE_SNAPSHOT_END, /* A snapshot of the table is complete. */
    CHANGE_DROP,         /* The table was dropped or renamed. */
};

/* These numbers are stored. */
enum change_flag {
    /* Columns that `after` lacks are unchanged, not null. */
    CHANGE_PARTIAL = 1 << 0,
    /* A row that was read from the table. It comes before any other change at its position. */
    CHANGE_SNAPSHOT = 1 << 1,
    /* It has no position, and `time` orders it. */
    CHANGE_BY_TIME = 1 << 2,
    /* It belongs to a transaction between a begin and a commit, if the log has those. */
    CHANGE_FRAMED = 1 << 3,
    /* Its transaction has no begin, and ends at a commit or at the next transaction. */
    CHANGE_AWAITS_COMMIT = 1 << 4,
    /* Its dialect never has old rows, so the table must have a key. */
    CHANGE_NO_OLD_ROWS = 1 << 5,
    /* `after` may hold stand-ins for unchanged values; see ops/cdc/log/placeholder.h. */
    CHANGE_HAS_PLACEHOLDERS = 1 << 6,
    /* It is the first of a transaction that awaits its commit, which may be being sent again. */
    CHANGE_OPENS = 1 << 7,
    /* Its position is where it was written, which need not be the order of the commits. */
    CHANGE_INTERLEAVES = 1 << 8,
    /* `evidence.commit` is the number that its server gave its transaction, as in a GTID. */
    CHANGE_NUMBERED = 1 << 9,
    /* Its snapshot is of the whole table, so a row that the snapshot lacks has been deleted. */
    CHANGE_WHOLE_SNAPSHOT = 1 << 10,
    /* The log will say when its snapshot ends. */
    CHANGE_END_IS_MARKED = 1 << 11,
    CHANGE_FIRST_OF_SNAPSHOT = 1 << 12,
    CHANGE_LAST_OF_SNAPSHOT = 1 << 13,
    /* Its log names null columns too, so a change in the names is a change to the table. */
    CHANGE_ALL_COLUMNS = 1 << 14,
    /* Its log leaves truncates out, as format 1 of wal2json does. Of a commit: it is empty. */
    CHANGE_NO_TRUNCATES = 1 << 15,
    /* Of a tombstone: the log's deletes come in no other form, so it must not be passed over. */
    CHANGE_SOLE_DELETE = 1 << 16,
    /* Of a tombstone: Kafka's key has no names, and was taken for the value of -k. */
    CHANGE_GUESSED_KEY = 1 << 17,
    /* Its position is a binlog's file, offset and row. The row starts over at each statement of a
     * compressed transaction, so it orders nothing. */
    CHANGE_IN_BINLOG = 1 << 18,
    /* It has `types`. */
    CHANGE_TYPED = 1 << 19,

    CHANGE_IS_HELD = CHANGE_FRAMED | CHANGE_AWAITS_COMMIT, /* Either makes it wait for a commit. */
};

/* What a log says of a change's place, besides its position. Each is 0 where it says nothing. */
struct evidence {
    uint64_t commit; /* A number that grows from one transaction to the next. */
    uint64_t step;   /* Orders the changes that share a position. */
    uint64_t detail; /* Tells apart changes that are otherwise alike. */
    uint32_t server; /* A hash of the server's identity. Positions of two servers do not compare. */
};

/* The Kafka message that a change came in. `topic` is 0 if there was none. */
struct message {
    uint32_t topic, partition; /* Hashes: of the topic's name, and of that and the partition. */
    uint64_t offset;
    int64_t time;
};

struct change {
    enum change_op op;
    unsigned flags;
    struct slice database, schema, table;
    uint32_t connector;          /* A hash of the name that the user gave it, or 0. */
    struct record after, before; /* `data` is NULL where there is none. */
    struct slice patch;   /* If set, it makes the row from the stored one: ops/cdc/log/mongo.h. */
    struct slice types;   /* Of its columns, if they are wanted: ops/cdc/log/source_types.h. */
    uint32_t print;       /* What change_print gives, or 0 if that has yet to be worked out. */
    struct text_list key; /* If the log names it. */
    struct map_key given_key; /* The value of -k in `after`, if a worker has found it. */
    struct slice transaction;
    struct slice position;       /* As the log spells it. Of a commit: where the log goes on. */
    struct slice position_bytes; /* What position_add makes of it, if a worker has done that. */
    struct slice commit_start;
    int64_t time, seen; /* In the database, and by the connector; TIME_MIN if not known. */
    struct evidence evidence;
    struct message message;
};

/* Compilers assign so large a struct with `rep movs`, which takes three times as long as this. */
static inline struct change *change_copy(struct change *to, const struct change *from)
{
    const size_t half = sizeof *to / 32 * 16;
    memcpy(to, from, half);
    memcpy((char *)to + half, (const char *)from + half, sizeof *to - half);
    return to;
}

/* In the database if that is known, or else by the connector. */
static inline int64_t change_time(const struct change *change)
{
    return change->time != TIME_MIN ? change->time : change->seen;
}

/* For changes whose records are JSON. What is taken borrows from the reader and `arena`.
 * `format` is the version of the state that the change was stored in. */
void change_encode(const struct change *change, struct buffer *out);
struct change change_decode(struct byte_reader *reader, uint64_t format, struct arena *arena);

/* The same for any change, with all that its log has said of it. */
void change_encode_whole(const struct change *change, struct buffer *out);
struct change change_decode_whole(struct byte_reader *reader, struct arena *arena);

/* A hash of what the change does, which is stored and is never 0. */
uint32_t change_print(const struct change *change);

/* A hash that is stored, and is never 0 unless `text` is empty. `seed` is an earlier one, or 0. */
static inline uint32_t change_hash(struct slice text, uint32_t seed)
{
    const uint64_t odd = UINT64_C(0x9E3779B97F4A7C15);
    if (!text.size)
        return seed;
    uint64_t bits = text.size <= sizeof(uint64_t) ? load_short(text) : hash_checksum(text);
    uint32_t hash = (uint32_t)((bits + seed * odd) * odd >> 32);
    return hash ? hash : 1;
}

/* The rest is in position.c. */

/* Puts in an empty buffer bytes that sort as positions do: 16/B374D848, 34078720,
 * mysql-bin.000003:154:0 or 00000025:00000d98:0002. Each is a list of numbers. False if `text` is
 * none of them. */
bool position_add(struct buffer *out, struct slice text);
void position_add_number(struct buffer *out, uint64_t number);

/* `out` has the bytes of the change's position, if any. This adds what else orders the change. */
void position_add_rank(struct buffer *out, const struct change *change);

/* The first number of such bytes. That of a binlog's position stands for its file. */
struct slice position_first_number(struct slice bytes);

/* The first two: a binlog's file and offset. */
struct slice position_first_two_numbers(struct slice bytes);

/* The whole number that `digits` spell, or 0. */
uint64_t position_read_number(struct slice digits);

/* Sets the server and commit from MySQL's server_id and GTID, either of which may be empty. */
void position_read_server(struct change *change, struct slice server_id, struct slice gtid);

#endif
