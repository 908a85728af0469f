/* What is written of an upsert: the current table, each change, every version, or SCD2 rows. */
#ifndef ETIDE_OPS_UPSERT_JOURNAL_H
#define ETIDE_OPS_UPSERT_JOURNAL_H

#include "ops/upsert/fingerprint.h"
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
    const struct journal *whole; /* In a shard: the one whose edits its rows have. */
    struct sink *sink;           /* The owner's to open, with journal_form. */
    int64_t available_time;
    struct keyed_table versions; /* By key and time. */
    struct version_log log;      /* For --scd2, in place of those until `has_left_log`. */
    bool has_left_log;
    bool orders_by_time; /* The owner may set it: a key's versions of one time are equally new. */
    struct time_text texts[2];
    struct fingerprinter printer;
    struct buffer key;
};

static inline bool journal_streams(const struct journal_config *config)
{
    return config->changes || config->history;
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

/* For --history: false if this version has been written before, or a newer one for its time has. */
bool journal_is_news(struct journal *journal, const struct upsert_change *change,
                     int64_t valid_from);

/* `time`, or the latest that this has been given for the key. */
int64_t journal_not_before_newest(struct journal *journal, struct slice key, int64_t time);

/* Writes the live rows of any table: that of `upsert`, or with NULL a plain one. */
bool journal_write_rows(struct keyed_table *table, struct upsert *upsert, struct sink *sink,
                        struct error *error);

/* Writes the current rows, or with --scd2 their versions, to `sink`. */
bool journal_write_table(struct journal *journal, struct upsert *upsert, struct sink *sink,
                         struct error *error);

/* Shared with scd2.c. The first moves the log into the table of versions. A time borrows from that
 * slot of `texts`. */
void journal_leave_log(struct journal *journal);
struct value journal_time(struct journal *journal, int64_t time, int slot);
bool journal_write_logged(struct journal *journal, struct keyed_table *current, struct sink *sink,
                          struct error *error);
bool journal_write_scd2(struct journal *journal, struct keyed_table *current, struct sink *sink,
                        struct error *error);

#endif
