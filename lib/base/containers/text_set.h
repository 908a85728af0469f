/* A set of byte strings that only grows. It copies what it is given. A zeroed set is empty.
 *
 * A new text is only appended to a buffer. Some dozens are then looked up together, so that their
 * cache misses overlap, and a set that never gets that many needs no hash table. Nothing is
 * allocated for each member. */
#ifndef ETIDE_BASE_CONTAINERS_TEXT_SET_H
#define ETIDE_BASE_CONTAINERS_TEXT_SET_H

#include "base/buffer.h"

struct text_set {
    struct buffer texts; /* The long members, and after them the texts that are pending. */
    uint32_t pending_count, pending_size;
    uint64_t *slots;
    size_t mask, count;   /* Of the slots. The count leaves out what is pending. */
    uint64_t *next_slots; /* For a large set: the table that it will grow into. */
};

void text_set_add(struct text_set *set, struct slice text);
void text_set_add_all(struct text_set *into, const struct text_set *from);
size_t text_set_count(struct text_set *set);

/* A text lasts for the call. */
typedef void text_visitor(void *context, struct slice text);

/* Shows `visit` each member at least once, in no order that output may depend on. */
void text_set_each(const struct text_set *set, text_visitor *visit, void *context);

/* Shows it each just once, in the order of memcmp. */
void text_set_each_sorted(struct text_set *set, text_visitor *visit, void *context);

void text_set_release(struct text_set *set);

#endif
