/* A set of items in an order of the caller's, which finds the item of any rank. Each operation
 * takes logarithmic time. It does not own the items. A zeroed set is empty. */
#ifndef ETIDE_BASE_CONTAINERS_RANKED_SET_H
#define ETIDE_BASE_CONTAINERS_RANKED_SET_H

#include <stddef.h>
#include <stdint.h>

struct ranked_set {
    struct ranked_node *root;
    size_t count;
    uint64_t random;
};

/* Negative if `a` comes before `b`. No two items of a set may be equal. */
struct ranked_order {
    int (*compare)(const void *context, const void *a, const void *b);
    const void *context;
};

void ranked_set_add(struct ranked_set *set, struct ranked_order order, const void *item);

/* The item must be in the set. */
void ranked_set_remove(struct ranked_set *set, struct ranked_order order, const void *item);

/* The first item has rank 0. The rank must be less than `count`. */
const void *ranked_set_at(const struct ranked_set *set, size_t rank);

void ranked_set_release(struct ranked_set *set);

#endif
