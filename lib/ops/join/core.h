/* What the parts of a join share. Private to this folder.
 *
 * join.c takes the records, and a strategy finds each left one's partners. Those go to outcome.c,
 * which says what is written of them. */
#ifndef ETIDE_OPS_JOIN_CORE_H
#define ETIDE_OPS_JOIN_CORE_H

#include "ops/join/divided.h"
#include "ops/join/join.h"
#include "ops/join/joined.h"
#include "ops/join/rule.h"

enum {
    JOIN_MOST_RULES = 3,
    MOST_SHARED_PARTNERS = 256 /* A shard holds the rows of several left records at once. */
};

/* An as-of join has one rule, or for the nearest row both. An audit adds the naive joins' rules. */
enum {
    RULE_SAFE,
    RULE_FORWARD,
    RULE_CURRENT = 1,
    RULE_EVENT_TIME
};

/* A left record. One that is not `usable` has a null key or time. */
struct left_row {
    const struct entry *entry;
    int64_t time;
    bool usable;
};

struct join;

struct strategy_type {
    /* `entry` is the row's. A row that is not usable matches nothing. */
    bool (*take_right)(struct join *join, const struct entry *entry, const struct right_row *row,
                       bool usable, struct error *error);
    bool (*take_left)(struct join *join, struct entries entries, struct error *error);
    /* Under --delay, in place of that. */
    bool (*take_one_left)(struct join *join, const struct entry *entry, struct error *error);
    /* These three are optional. */
    bool (*end_side)(struct join *join, enum side side, struct error *error);
    bool (*settle)(struct join *join, struct error *error);
    bool (*finish)(struct join *join, struct error *error);
    void (*close)(struct join *join); /* A shard's may have none. */
    /* Optional, for shards. The second sets the shard's `type` and `strategy`, for the side that is
     * being read. */
    bool (*can_share_left)(const struct join *join);
    void (*share)(struct join *shard, struct join *whole);
};

/* Where one side's entries have what a join needs. */
struct side_columns {
    const struct request *request;
    int time, op;
    uint64_t records; /* The good ones of this run. */
    int64_t newest;   /* Under --delay: of the records before the one at hand. */
    struct phrase first_key;
};

struct join {
    struct stream_operator base;
    struct context *context;
    const struct join_config *config;
    bool is_asof;
    struct rule rules[JOIN_MOST_RULES];
    size_t rule_count;

    const struct strategy_type *type;
    void *strategy;
    struct arrival *arrival;   /* Under --delay: of the record at hand, */
    struct held_records *held; /* and the strategy's records. */
    uint64_t rows_at_changeover;
    uint64_t earlier_right_records; /* Those of earlier batches. */

    struct input_settings no_input; /* For --explain. */
    struct side_columns sides[2];
    struct text_list right_keys;
    struct right_intake *intake;
    struct right_columns columns;
    struct divided_rows rights; /* In a broadcast or a shuffle. */
    struct joined joined;
    struct audit *audit;
    struct buffer *plan;
    uint64_t *matched, *unmatched, *right_unusable, *right_records;
    bool has_match;
};

static inline bool keeps_lone_right(const struct join *join)
{
    return join->config->how == HOW_RIGHT || join->config->how == HOW_FULL;
}

static inline bool writes_pairs(const struct join *join)
{
    return join->config->how < HOW_SEMI;
}

/* Whether a left record is written with no right row beside it. */
static inline bool writes_left_alone(int how, bool matched)
{
    if (matched)
        return how == HOW_SEMI;
    return how == HOW_UNSET || how == HOW_LEFT || how == HOW_FULL || how == HOW_ANTI;
}

static inline uint64_t right_records_so_far(const struct join *join)
{
    return join->earlier_right_records + join->sides[RIGHT].records;
}

/* Of a record behind W: it is within --delay on its own side, and only --idle has moved W past it.
 * That was a guess, so the record is still used where it can be. */
static inline bool was_passed_while_idle(const struct join *join, const struct arrival *arrival)
{
    const struct join_config *config = join->config;
    int64_t newest = join->sides[arrival->input].newest;
    return config->idle.given && arrival->time >= time_subtract(newest, config->delay.nanoseconds);
}

static inline struct left_row left_row_of(const struct join *join, const struct entry *entry)
{
    int column = join->sides[LEFT].time;
    bool has_time = column == NO_COLUMN || !value_is_null(&entry->cells[column].value);
    int64_t time = 0;
    if (column != NO_COLUMN)
        time = has_time ? entry->cells[column].time : TIME_MIN;
    return (struct left_row){.entry = entry,
                             .time = time,
                             .usable = has_time && entry_has_key(entry, join->sides[LEFT].request)};
}

/* options.c: checks them, and sets the rules; and names some for people. */
bool join_read_options(struct join *join, struct error *error);
const char *join_right_name(const struct join_config *config);
const char *join_how_name(const struct join_config *config);
const char *join_direction_name(const struct join_config *config);

/* intake.c: from the right side's entries to rows. A record that was set aside gives no row. */
bool intake_open(struct join *join, struct error *error);
bool intake_row(struct join *join, const struct entry *entry, uint64_t number,
                struct right_row **row, bool *usable, struct error *error);
bool intake_check_fields(struct join *join, const struct entry *entry, bool is_first,
                         struct error *error);
int intake_time_column(const struct join *join);
bool intake_end(struct join *join, struct error *error);
bool intake_is_time(const struct join *join, struct slice name);
bool intake_has_availability(const struct join *join);
bool intake_has_field_of_availability(const struct join *join);
void intake_describe(const struct join *join, struct buffer *out);
void intake_close(struct right_intake *intake);

/* For shards: whether the whole join has learnt enough for them to begin, and to take these. */
bool intake_can_share(const struct join *join);
bool intake_knows_all(struct join *join, struct entries entries);
void intake_share(struct join *shard, const struct join *whole);
void intake_absorb(struct join *whole, const struct join *shard);

/* For a stream: an as-of join's time_reader, and which fields the side has shown. */
int64_t intake_time_reached(void *owner, const struct entry *entry);
void intake_save(const struct right_intake *intake, struct buffer *out);
void intake_load(struct right_intake *intake, struct byte_reader *reader);

/* outcome.c. An as-of join gives each left row's answers, one for each rule and perhaps NULL. An
 * equality join gives each pair if it writes those, and then says whether there was any. */
bool outcome_answers(struct join *join, const struct left_row *left,
                     const struct right_row *const *answers, struct error *error);
bool outcome_pair(struct join *join, const struct record *left, const struct right_row *right,
                  struct error *error);
bool outcome_left(struct join *join, const struct record *left, bool matched, struct error *error);
bool outcome_lone_right(struct join *join, const struct right_row *right, struct error *error);
bool outcome_repeated_key(struct slice key, struct error *error);

/* A key as people would write it, with commas between its parts; and that quoted for a message. */
void join_write_key(struct buffer *out, struct slice key);
struct phrase join_key_phrase(struct slice key);

/* audit.c */
bool audit_open(struct join *join, struct error *error);
void audit_add(struct join *join, const struct left_row *left,
               const struct right_row *const *answers);
bool audit_write(struct join *join, struct error *error);
void audit_close(struct audit *audit);

/* explain.c */
void explain_plan(const struct join *join, struct buffer *out);

/* Each sets the join's `type` and `strategy`. */
void broadcast_open(struct join *join);
void shuffle_open(struct join *join);
void sorted_open(struct join *join);
void interval_stream_open(struct join *join);
void asof_stream_open(struct join *join);

/* stream.c: sets up --delay, and opens one of the last two. */
bool stream_open(struct join *join, struct error *error);

/* Also there: those calls of the operator. */
bool stream_before_timers(struct stream_operator *base, int64_t until, struct error *error);
void stream_look_ahead(struct stream_operator *base, size_t input, const struct entries *entries,
                       size_t index);
bool stream_on_alarm(struct stream_operator *base, struct error *error);
bool stream_settle(struct stream_operator *base, struct error *error);

extern const struct strategy_type broadcast_type, shuffle_type;

/* shuffle.c. The first moves the right rows so far to disk, for a broadcast that changes over. The
 * others are as in `struct sharding`. */
bool shuffle_make_room(struct join *join, struct error *error);
bool shuffle_meet(struct join *join, struct error *error);
bool shuffle_write_held(struct join *shard, struct error *error);

/* shards.c. The second is for the left side of a shuffle. */
extern const struct sharding join_sharding, join_holding_sharding;

/* join.c, for that. */
bool join_take_left(struct join *self, struct entries entries, struct error *error);
bool join_take_right(struct join *self, struct entries entries, struct error *error);
void join_add_counters(struct join *self);
void join_release(struct join *self);

#endif
