/* What becomes of late records: saved as dead letters, tolerated up to a number, or else a failed
 * check. Loss must be asked for. */
#ifndef ETIDE_OPS_WATERMARK_LATE_H
#define ETIDE_OPS_WATERMARK_LATE_H

#include "ops/watermark/watermark.h"

struct late_config {
    const char *path;
    const char *most; /* N or P% */
};

struct late_records {
    struct context *context;
    const struct late_config *config;
    const struct watermark_config *watermark;
    struct sink *sink;
    struct row_edits edits;
    const char *side; /* With two inputs: the one that the next record is from. */
    struct number most;
    bool most_is_percent;
    uint64_t *count;
    int64_t longest; /* The most extra delay that any needed. */
};

bool late_init(struct late_records *late, struct context *context, const struct late_config *config,
               const struct watermark_config *watermark, struct error *error);

/* `overdue` is how far W had gone beyond the first value at which the record is late. */
bool late_add(struct late_records *late, const struct entry *entry, int64_t overdue,
              struct error *error);

/* Fails the check if more were late than was allowed, of the `records` that were judged. */
bool late_finish(const struct late_records *late, uint64_t records, struct error *error);

/* The least delay, in whole milliseconds, that would have kept a record so overdue. */
static inline int64_t late_extra_delay(int64_t overdue)
{
    return time_add(overdue - overdue % MILLISECOND, MILLISECOND);
}

/* A delay to recommend: the sum, rounded up to whole seconds. */
struct phrase late_delay_phrase(int64_t delay, int64_t extra);

#endif
