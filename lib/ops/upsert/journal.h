/* What is written of an upsert: the current table, each change, every version, or SCD2 rows. */
#ifndef ETIDE_OPS_UPSERT_JOURNAL_H
#define ETIDE_OPS_UPSERT_JOURNAL_H

#include "ops/upsert/fingerprint.h"
#include "ops/upsert/print_set.h"
#include "ops/upsert/upsert.h"
#include "ops/upsert/version_log.h"

struct journal_config {
    bool changes, history, scd2;
    const char *available_at, *available_time;
};

/* TIME_MIN stands for none. */
struct version_times {
    int64_t valid_from, available_at;
};

struct journal {
    struct context *context;
    const struct journal_config *config;
    struct row_edits edits;
    struct journal *whole; /* In a shard: it has the rows' edits, and the earlier versions. */
    struct sink *sink;     /* The owner's to open, with journal_form. */
    int64_t available_time;
    struct keyed_table versions; /* By key and time. */
    struct version_log log;      /* For --scd2, in place of those until `has_left_log`. */
    int64_t omitted_bytes;       /* What its records are shorter for having no names. */
    bool has_left_log;
    struct print_set prints; /* For --history with no state, as far as they fit. */
    bool has_prints_in_table;
    bool orders_by_time; /* The owner may set it: a key's versions of one time are equally new. */
    struct time_text texts[2];
    struct fingerprinter printer;
    struct buffer key;
};

static inline bool journal_streams(const struct journal_config *config)
{
    return config->changes || config->history;
}

/* Whether it needs to hear of each change, and not just of the rows that they leave. */
static inline bool journal_reports(const struct journal_config *config)
{
    return journal_streams(config) || config->scd2;
}

static inline bool journal_has_times(const struct journal_config *config)
{
    return config->history || config->scd2;
}

/* `has_availability` says that the input tells when each version became known. */
bool journal_init(struct journal *journal, struct context *context,
                  const struct journal_config *config, bool has_availability, struct error *error);
void journal_release(struct journal *journal);

/* `time` is the field that versions are timed by, or NULL. */
void journal_declare_lineage(const struct journal *journal, const char *time);

/* A current table has no `_op`, even in a header alone. */
extern const struct row_form table_form;

static inline struct row_form journal_form(const struct journal *journal)
{
    return journal->edits.set.count ? (struct row_form){&journal->edits, true} : table_form;
}

/* For an option that state depends on. */
const char *journal_mode(const struct journal_config *config);

/* Writes one row of --changes or --history. */
bool journal_write_change(struct journal *journal, const struct record *record,
                          enum upsert_effect effect, struct version_times times,
                          struct error *error);

/* Remembers a version for --scd2. Of those at one time the newest counts, but a `weak` one never
 * replaces another. */
void journal_keep_version(struct journal *journal, const struct upsert_change *change,
                          int64_t valid_from, bool weak);

/* In history.c. For --history: false if this version has been written before, or a newer one for
 * its time has. `is_latest` says that its time is known to be after all the others of its key. */
bool journal_is_news(struct journal *journal, const struct upsert_change *change,
                     int64_t valid_from, bool is_latest);

/* Whether shards could each go on with some keys; and taking over what one has remembered. */
bool journal_can_divide(const struct journal *journal);
void journal_absorb(struct journal *journal, struct journal *shard);

/* `time`, or the latest that this has been given for the key. */
int64_t journal_not_before_newest(struct journal *journal, struct slice key, int64_t time);

/* Writes the live rows of any table: that of `upsert`, or with NULL a plain one. */
bool journal_write_rows(struct journal *journal, struct keyed_table *table, struct upsert *upsert,
                        struct sink *sink, struct error *error);

/* Writes the current rows, or with --scd2 their versions, to `sink`. */
bool journal_write_table(struct journal *journal, struct upsert *upsert, struct sink *sink,
                         struct error *error);

/* Shared with scd2.c and history.c. The first moves the log into the table of versions. */
void journal_leave_log(struct journal *journal);
struct value journal_time(const struct journal *journal, int64_t time, struct time_text *room);
uint64_t journal_rows_alone(const struct journal *journal); /* See struct row_maker. */

/* A key of the versions' table: the size of the row's key, that key, the time, and then `more`. It
 * lasts until the next call. */
struct map_key journal_version_key(struct journal *journal, struct slice key, int64_t time,
                                   struct slice more);
bool journal_write_logged(struct journal *journal, struct keyed_table *current, struct sink *sink,
                          struct error *error);
bool journal_write_scd2(struct journal *journal, struct keyed_table *current, struct sink *sink,
                        struct error *error);

#endif
