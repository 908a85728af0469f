/* A treap: a search tree in which each node also has a random priority, and is above those with a
 * lower one. That keeps it balanced whatever the order of the input. Each node counts the items on
 * its left, which is all that finding a rank needs. */
#include "base/containers/ranked_set.h"

#include <assert.h>

#include "base/hash.h"
#include "base/memory.h"

struct ranked_node {
    struct ranked_node *left, *right;
    const void *item;
    size_t left_count;
    uint64_t priority;
};

static uint64_t next_priority(struct ranked_set *set)
{
    if (!set->random)
        set->random = hash_bytes(SLICE("ranked"));
    set->random = set->random * UINT64_C(6364136223846793005) + 1;
    return set->random;
}

/* Divides `tree` into the items before `item` and those after it. Returns how many are before. */
static size_t split(struct ranked_node *tree, struct ranked_order order, const void *item,
                    struct ranked_node **left, struct ranked_node **right)
{
    if (!tree) {
        *left = *right = NULL;
        return 0;
    }
    if (order.compare(order.context, tree->item, item) < 0) {
        *left = tree;
        return tree->left_count + 1 + split(tree->right, order, item, &tree->right, right);
    }
    *right = tree;
    size_t moved = split(tree->left, order, item, left, &tree->left);
    tree->left_count -= moved;
    return moved;
}

void ranked_set_add(struct ranked_set *set, struct ranked_order order, const void *item)
{
    struct ranked_node *added = memory_alloc(sizeof *added);
    *added = (struct ranked_node){.item = item, .priority = next_priority(set)};
    struct ranked_node **place = &set->root;
    while (*place && (*place)->priority > added->priority) {
        bool goes_left = order.compare(order.context, item, (*place)->item) < 0;
        (*place)->left_count += goes_left;
        place = goes_left ? &(*place)->left : &(*place)->right;
    }
    added->left_count = split(*place, order, item, &added->left, &added->right);
    *place = added;
    set->count++;
}

/* Puts the two subtrees of `removed` in its place. */
static void join(struct ranked_node **place, const struct ranked_node *removed)
{
    struct ranked_node *left = removed->left, *right = removed->right;
    size_t left_count = removed->left_count;
    while (left && right) {
        if (left->priority > right->priority) {
            left_count -= left->left_count + 1;
            *place = left;
            place = &left->right;
            left = left->right;
        } else {
            right->left_count += left_count;
            *place = right;
            place = &right->left;
            right = right->left;
        }
    }
    *place = left ? left : right;
}

void ranked_set_remove(struct ranked_set *set, struct ranked_order order, const void *item)
{
    struct ranked_node **place = &set->root;
    for (;;) {
        assert(*place);
        if ((*place)->item == item)
            break;
        bool goes_left = order.compare(order.context, item, (*place)->item) < 0;
        (*place)->left_count -= goes_left;
        place = goes_left ? &(*place)->left : &(*place)->right;
    }
    struct ranked_node *removed = *place;
    join(place, removed);
    memory_free(removed);
    set->count--;
}

const void *ranked_set_at(const struct ranked_set *set, size_t rank)
{
    assert(rank < set->count);
    const struct ranked_node *node = set->root;
    while (rank != node->left_count) {
        if (rank < node->left_count) {
            node = node->left;
        } else {
            rank -= node->left_count + 1;
            node = node->right;
        }
    }
    return node->item;
}

static void free_tree(struct ranked_node *tree)
{
    if (!tree)
        return;
    free_tree(tree->left);
    free_tree(tree->right);
    memory_free(tree);
}

void ranked_set_release(struct ranked_set *set)
{
    free_tree(set->root);
    *set = (struct ranked_set){0};
}
