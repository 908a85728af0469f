/* Takes numbered items in any order, and gives them back in the order of their numbers. While they
 * fit in the room that it is given, each is simply found by its number. The rest are sorted. */
#ifndef ETIDE_STORE_REORDER_H
#define ETIDE_STORE_REORDER_H

#include "store/sorter.h"

/* Begin with `{.sorter.workspace = workspace}`. It may be used again and again, and must not move.
 */
struct reorder {
    size_t room;
    struct buffer bytes;
    struct reorder_place *places; /* For each number below `place_count`. */
    size_t place_count, place_capacity;
    struct sorter sorter;
};

/* The numbers are to be below `count`. It holds at most about `room` bytes outside the sorter. */
void reorder_begin(struct reorder *reorder, uint64_t count, size_t room);

/* No number may come twice, and no item may be empty. Numbers may be left out. */
bool reorder_add(struct reorder *reorder, uint64_t number, struct slice item, struct error *error);

typedef bool reorder_taker(void *context, struct slice item, struct error *error);
bool reorder_finish(struct reorder *reorder, reorder_taker *take, void *context,
                    struct error *error);

void reorder_release(struct reorder *reorder);

#endif
