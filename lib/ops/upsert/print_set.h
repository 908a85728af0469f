/* The versions that --history has written, each as its time and a hash, in a run with no state.
 * That takes a quarter of what a keyed table would. It cannot spill, so its owner bounds it, and
 * keeps what does not fit elsewhere. A zeroed set is empty. Private to this folder. */
#ifndef ETIDE_OPS_UPSERT_PRINT_SET_H
#define ETIDE_OPS_UPSERT_PRINT_SET_H

#include "base/slice.h"

struct timed_print {
    int64_t time;
    uint64_t print; /* Never 0, which marks a free slot. */
};

enum {
    PRINT_SET_WAITING = 8
};

struct print_set {
    struct timed_print *slots;
    size_t count, capacity;
    /* The newest items wait here while their slots are fetched. They are in `count`. */
    struct timed_print waiting[PRINT_SET_WAITING];
};

bool print_set_has(const struct print_set *set, struct timed_print item);

/* Makes room for so many more. False, with nothing done, if that would take over `most_bytes`. */
bool print_set_reserve(struct print_set *set, size_t more, size_t most_bytes);

/* For an item that it lacks and has room for. */
void print_set_add(struct print_set *set, struct timed_print item);

/* Goes through the items, in no order. Start with *cursor 0; NULL is the end. */
const struct timed_print *print_set_next(const struct print_set *set, size_t *cursor);

void print_set_release(struct print_set *set);

#endif
