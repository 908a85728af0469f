/* An operator is a tool's own logic: it takes records and writes rows. It knows nothing of argv,
 * threads or exit statuses, and reaches all else through its context (operator/context.h).
 *
 * The runtime calls it on one thread at a time, in this order:
 *
 *     open         It describes what it needs.
 *     start        Any saved state has been loaded.
 *     take_one     For each record, in input order. The watermark then moves past the record, and
 *                  the timers that it has reached fire.
 *     settle       The input has ended, and the remaining timers have fired. State is saved next.
 *     finish       It writes what is left.
 *     close        Even after a failure.
 *
 * Only `take_one` is needed. An operator that has no use for keyed rows or event time
 * may have `take` instead, and get many records at once. */
#ifndef ETIDE_OPERATOR_OPERATOR_H
#define ETIDE_OPERATOR_OPERATOR_H

#include "value/entry.h"

/* A record, with what the sequencer knows of its place in the stream. It is borrowed. */
struct arrival {
    const struct entry *entry;
    size_t input;
    uint64_t number;        /* From 1. With two inputs it goes on through the batches. */
    int64_t time;           /* Its event time: TIME_MIN if that is null, 0 if there is none. */
    int64_t watermark;      /* The W that it met, or TIME_MIN if there was none yet. */
    int64_t next_watermark; /* W once it is counted. */
    int64_t clock;          /* When it arrived, if the operator asked for that. */
    bool is_diverted;       /* The operator sets this if the record is lost to its main output. */
};

enum admission {
    ADMITTED,
    BAD_RECORD,  /* `error` says why. The runtime adds its place, and may set it aside. */
    FATAL_RECORD /* `error` is complete, and ends the run. */
};

struct context;
struct stream_operator;

/* How the records of an input may be divided among shards. */
enum division {
    DIVIDE_NOT,    /* One instance must see them all, at least for now. */
    DIVIDE_BY_KEY, /* Each shard has some keys, and their rows of the main table. */
    DIVIDE_ANYHOW  /* No record depends on another. */
};

/* For an operator that can work on several threads (run/shards.h).
 *
 * Every run begins and ends with one instance, the whole one. In the middle of a large input, the
 * runtime may open more, and give them the records and the timers. The whole one still admits each
 * record. A shard may read what that does not change, and must change nothing but itself. What it
 * emits, rejects, counts and warns of through its own context happens as if the whole one had.
 * Without --state, `finish` may go through an ordered main table, but must look up no key in it. */
struct sharding {
    /* It is asked now and then until it agrees, and has taken some records by then. */
    enum division (*division)(const struct stream_operator *whole, size_t input);
    /* Its sinks and the edits of its rows are the whole one's. It is not started or finished. */
    struct stream_operator *(*open)(struct stream_operator *whole, struct context *context);
    /* Optional: takes over what the shard has found. Counters and rows are seen to already. */
    void (*absorb)(struct stream_operator *whole, struct stream_operator *shard);
    /* For an operator with `take`, before a shard gets these. If it is false, the whole one takes
     * them instead, while no shard works. */
    bool (*hands_over)(struct stream_operator *whole, struct entries entries);

    /* These two are for an operator whose shards hold the records of its last input, divided
     * anyhow, until the stream ends, within
     * their budgets' limits. First the whole one may work on all that they hold. Then each writes
     * its rows, tagged by merger_tag_record. It stops once the merger is full, and is called again.
     */
    bool (*meet)(struct stream_operator *whole, struct error *error);
    bool (*write_held)(struct stream_operator *shard, struct error *error);
};

struct operator_type {
    bool (*take_one)(struct stream_operator *self, struct arrival *arrival, struct error *error);
    bool (*take)(struct stream_operator *self, size_t input, struct entries entries,
                 struct error *error);

    /* The rest are optional. */

    /* It may still describe itself, such as by adding an input that a first batch starts from. */
    bool (*start)(struct stream_operator *self, struct error *error);
    /* Before `take_one`, for the checks that need every record in order, whatever its key. A record
     * that is not admitted does not move W. `next_watermark` is not set yet. */
    enum admission (*admit)(struct stream_operator *self, const struct arrival *arrival,
                            struct error *error);
    /* For a record that is left in --state until the other input has caught up: the checks that
     * would end the run. Were it to fail them in a later batch, no option could put that right. */
    bool (*check_waiting)(struct stream_operator *self, size_t input, const struct entry *entry,
                          bool is_first_of_input, struct error *error);
    /* While it takes turns: the entry at `index` comes next. It may prefetch for those after. */
    void (*look_ahead)(struct stream_operator *self, size_t input, const struct entries *entries,
                       size_t index);
    /* Timers up to `until` are about to fire. At the end of the stream that is TIME_MAX. */
    bool (*before_timers)(struct stream_operator *self, int64_t until, struct error *error);
    /* W has reached the operator's `alarm`, and the timers up to W have fired. */
    bool (*on_alarm)(struct stream_operator *self, struct error *error);
    /* One input of several has ended. */
    bool (*end_input)(struct stream_operator *self, size_t input, struct error *error);
    /* There is nothing to read, and no record has come for `silence` nanoseconds. */
    bool (*idle)(struct stream_operator *self, int64_t silence, struct error *error);
    bool (*settle)(struct stream_operator *self, struct error *error);
    /* An error of kind ERROR_CHECK still publishes reports and dead letters. */
    bool (*finish)(struct stream_operator *self, struct error *error);
    void (*close)(struct stream_operator *self);
    /* Fails with ERROR_CHECK if the records so far have been lost or the like. It comes after
     * `finish`, or in its place when the reader of stdout has had enough. */
    bool (*check)(struct stream_operator *self, struct error *error);
    /* What the user could change to need less memory, or NULL. */
    const char *(*memory_advice)(const struct stream_operator *self);
    const struct sharding *sharding;
};

enum {
    OPERATOR_ANY_INPUT = -1
};

/* The records that `admit` need not see: those with a time in [from, until), and no value in
 * `column` unless that is -1. A zeroed one has none. It spares most records a call. */
struct plain_records {
    int64_t from, until;
    int column;
};

struct stream_operator {
    const struct operator_type *type;
    int wanted_input; /* May change in any call. Once that input ends, any other is read. */
    /* It takes one entry at a time, so where it changes inputs never depends on their blocks. An
     * entry then lasts until its input is wanted again. */
    bool takes_turns;
    /* It needs no more records, though it may still be given some (run/early_end.h). */
    bool has_enough;
    int64_t idle_interval; /* How often to repeat `idle`; 0 for once each time input stops. */
    int64_t alarm;         /* For `on_alarm`: a timer that belongs to no key. */
    struct plain_records plain;
};

/* Makes an operator from a tool's options, which it may borrow. NULL on failure. */
typedef struct stream_operator *operator_opener(struct context *context, const void *config,
                                                struct error *error);

#endif
