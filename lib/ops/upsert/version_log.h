/* The versions for --scd2, simply listed as they come and sorted once at the end. That is much
 * cheaper than the journal's table of versions, but it can be neither saved nor spilled, so the
 * journal moves it into that table when need be. A zeroed log is empty. Private to this folder. */
#ifndef ETIDE_OPS_UPSERT_VERSION_LOG_H
#define ETIDE_OPS_UPSERT_VERSION_LOG_H

#include "base/containers/prefix_sort.h"
#include "store/keyed_table.h"

/* Of a key's versions at one time the greatest `order` counts, and of equal ones the last. A weak
 * one never replaces another. */
struct kept_version {
    struct slice key, order;
    int64_t valid_from;
    struct record record; /* With no shape, it is a delete. */
    bool is_weak;
    bool is_bare; /* The record's text is only its values; see bare_values.h. */
};

struct version_log {
    struct arena arena;
    struct slice *stretches; /* Of the arena. Each has some versions end to end. */
    size_t stretch_count, stretch_capacity;
    struct sort_slot *slots; /* One for each version, in the order of arrival until it is sorted. */
    size_t count, capacity;
    int64_t earliest, latest;
    int time_bits; /* The lowest of a prefix, once it is sorted. The rank of the key is above. */
};

/* False, with nothing added, if the log is full or has no room for such a version. */
bool version_log_add(struct version_log *log, const struct kept_version *version);

/* The version's record, which may be put in `room`. */
struct record version_record(const struct kept_version *version, struct buffer *room);

/* Zero it to begin. */
struct version_cursor {
    size_t stretch, offset;
};

/* Goes through the versions in the order of arrival. */
bool version_log_next(const struct version_log *log, struct version_cursor *cursor,
                      struct kept_version *version);

/* Sorts them by their keys' order in `rows`, which is all in memory, and then by time. Of those at
 * one time, the first to arrive gets the record that counts, and the others are dropped. */
void version_log_sort(struct version_log *log, struct keyed_table *rows);

/* After that: the version in that slot, and the time of its key's next one or else TIME_MIN. */
struct kept_version version_log_at(const struct version_log *log, const struct sort_slot *slot,
                                   int64_t *valid_to);

void version_log_release(struct version_log *log);

#endif
