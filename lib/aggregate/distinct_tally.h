/* Counts the different values of a window that slides over many panes, without merging the panes'
 * sets again for each step. Private to this folder.
 *
 * It remembers the latest pane that has each value, and for each pane how many values it is the
 * latest of. A window's count is the sum of that over its panes. So a value costs one lookup when
 * its pane first comes into a window, and nothing when that leaves. */
#ifndef ETIDE_AGGREGATE_DISTINCT_TALLY_H
#define ETIDE_AGGREGATE_DISTINCT_TALLY_H

#include "base/containers/text_set.h"

struct distinct_tally;

struct distinct_pane {
    int64_t start;
    uint64_t records; /* It grows whenever `values` may have. */
    const struct text_set *values;
};

/* The panes are those of a window, by start. `*kept` is NULL, or was last given another window
 * over the same panes; it is quickest if that was the one before. */
uint64_t distinct_tally_count(struct distinct_tally **kept, const struct distinct_pane *panes,
                              size_t count);

/* NULL does nothing. */
void distinct_tally_free(struct distinct_tally *tally);

#endif
