/* --ambiguous infer, as a decoder does it. A repeated local time depends on the records before it,
 * which a worker cannot know. So a worker only notes that its block has a time within a day of the
 * clocks going back. The ordered stage then decodes that block again, and this time each such time
 * goes through its field's trail (value/time/clock_trail.h). No other time moves a trail, so where
 * the blocks end makes no difference. */
#ifndef ETIDE_INPUT_CLOCK_WATCHER_H
#define ETIDE_INPUT_CLOCK_WATCHER_H

#include "input/batch.h"
#include "input/plan.h"
#include "value/time/clock_trail.h"

struct field_trail {
    struct slice field;
    const struct source_file *file; /* NULL unless each file has its own. */
    struct clock_trail trail;
    /* The last answer, since one record's time may be read more than once. */
    uint64_t record;
    int32_t offset;
};

/* The trails of one input. Only the ordered stage may touch them. Zero it to begin. */
struct clock_trails {
    bool is_by_file; /* The files are read side by side, so each has its own. */
    struct field_trail *items;
    size_t count, capacity;
    uint64_t records; /* Numbers those that have been decoded in order. */
    struct arena names;
};

/* The field's trail, which is made if need be. It lasts until the next call. */
struct field_trail *clock_trails_find(struct clock_trails *trails, struct slice field,
                                      const struct source_file *file);

/* Warns through `doubts` if a trail ends among repeated times without having gone back. */
void clock_trails_end(const struct clock_trails *trails, struct doubts *doubts);

void clock_trails_release(struct clock_trails *trails);

/* One for each decoder. Its `watch` goes in the decoder's time formats. */
struct clock_watcher {
    struct time_watch watch;
    const struct plan *plan;
    bool is_in_order; /* The decoder sets this while it decodes a block again. */
    struct batch *batch;
    const struct entry *entry;
    int column;      /* Of the time being read, if that is known; else -1. */
    size_t computed; /* How many times of this record were in no field. */
};

void clock_watcher_init(struct clock_watcher *watcher, const struct plan *plan);

/* The times that are read from now on are this record's. */
void clock_watcher_begin_record(struct clock_watcher *watcher, struct batch *batch,
                                const struct entry *entry);

/* Reads the record's times that --where has left unread, since they too show the clock going back.
 */
void clock_watcher_see_unread(struct clock_watcher *watcher, bool is_kept);

#endif
