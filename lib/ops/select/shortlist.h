/* A key's few best records, kept in order in the notes of its row. Private to this folder. */
#ifndef ETIDE_OPS_SELECT_SHORTLIST_H
#define ETIDE_OPS_SELECT_SHORTLIST_H

#include "store/keyed_table.h"

/* An offer may copy the whole list, so it is for few records, and none that is huge. */
enum {
    SHORTLIST_MOST_ITEMS = 10,
    SHORTLIST_LARGEST_ITEM = 1 << 20
};

/* The one with the lesser key, by memcmp, is the better. No two are equal. */
struct shortlist_item {
    struct slice key, text;
};

/* Returns whether an item was left out: this one, or the worst of `limit` others. */
bool shortlist_offer(struct keyed_table *table, struct keyed_row *row, size_t limit,
                     struct shortlist_item item, struct buffer *scratch);

/* Removes the first item from what is left of a row's notes, which has one. */
struct shortlist_item shortlist_take(struct slice *notes);

#endif
