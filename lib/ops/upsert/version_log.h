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
};

struct version_log {
    struct arena arena;
    struct sort_slot *slots; /* One for each version, in the order of arrival until it is sorted. */
    size_t count, capacity;
    struct logged *first, *last;
};

/* False, with nothing added, if the log is full. */
bool version_log_add(struct version_log *log, const struct kept_version *version);

/* Goes through the versions in the order of arrival. Begin with `*cursor` NULL. */
bool version_log_next(const struct version_log *log, const struct logged **cursor,
                      struct kept_version *version);

/* Sorts them by their keys' order in `rows`, which is all in memory, and then by time. Of those at
 * one time, the first to arrive gets the record that counts, and the others are dropped. */
void version_log_sort(struct version_log *log, struct keyed_table *rows);

/* After that: the version at `index`, and the time of its key's next one or else TIME_MIN. */
struct kept_version version_log_at(const struct version_log *log, size_t index, int64_t *valid_to);

void version_log_release(struct version_log *log);

#endif
