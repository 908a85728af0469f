/* What becomes of late records: saved as dead letters, tolerated up to a number, or else a failed
 * check. Loss must be asked for. */
#ifndef ETIDE_OPERATOR_LATE_H
#define ETIDE_OPERATOR_LATE_H

#include "input/settings.h"
#include "operator/operator.h"
#include "output/sink.h"
#include "value/time/duration.h"

struct late_config {
    const char *path;
    const char *most; /* N or P% */
};

/* The context's own. */
struct late_records {
    const struct late_config *config; /* NULL if no record can be late. */
    struct sink *sink;
    struct row_edits edits;
    struct number most;
    bool most_is_percent;
    uint64_t *count;
    uint64_t earlier_count, earlier_records; /* In efollow's earlier batches. */
    int64_t longest;                         /* The most extra delay that any needed. */
    uint64_t used; /* How many of them the operator has used all the same. */
    struct text_list earlier_fields[MOST_SIDES]; /* Those that each input had in earlier batches. */
};

/* While the operator opens, and once it has added its inputs. `config` is borrowed. */
bool context_allow_late(struct context *context, const struct late_config *config,
                        struct error *error);

/* Counts and saves a record that the operator cannot use any more. `late_from` is the least W at
 * which that is so. */
bool context_drop_late(struct context *context, struct arrival *arrival, int64_t late_from,
                       struct error *error);

/* The same for a record that the operator still uses from here on, such as a change of a table, but
 * that came too late for rows that have been written. */
bool context_use_late(struct context *context, struct arrival *arrival, int64_t late_from,
                      struct error *error);

/* For the runtime: fails the check if more were late than was allowed, of `records` in all. */
bool context_check_late(const struct context *context, uint64_t records, struct error *error);

/* The least delay, in whole milliseconds, that would have kept a record so overdue. */
static inline int64_t late_extra_delay(int64_t overdue)
{
    return time_add(overdue - overdue % MILLISECOND, MILLISECOND);
}

/* A delay to recommend: the sum, rounded up to whole seconds. */
struct phrase late_delay_phrase(int64_t delay, int64_t extra);

#endif
