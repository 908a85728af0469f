#include "ops/upsert/print_set.h"

#include "base/hash.h"
#include "base/pages.h"

enum {
    LEAST_CAPACITY = 64
};

/* It goes by the highest bits, so that growing goes through both arrays in order. */
static inline size_t home_of(const struct print_set *set, struct timed_print item)
{
    uint64_t sum = item.print + (uint64_t)item.time;
    uint64_t hash = hash_bytes((struct slice){(const char *)&sum, sizeof sum});
    return hash >> (64 - __builtin_ctzll(set->capacity));
}

static inline bool are_equal(struct timed_print a, struct timed_print b)
{
    return a.print == b.print && a.time == b.time;
}

/* The slot that has the item, or else the free one where it belongs. */
static inline struct timed_print *slot_for(const struct print_set *set, struct timed_print item)
{
    size_t i = home_of(set, item);
    while (set->slots[i].print && !are_equal(set->slots[i], item))
        i = (i + 1) & (set->capacity - 1);
    return &set->slots[i];
}

bool print_set_has(const struct print_set *set, struct timed_print item)
{
    for (size_t i = 0; i < PRINT_SET_WAITING; i++)
        if (are_equal(set->waiting[i], item))
            return true;
    return set->count && slot_for(set, item)->print;
}

void print_set_add(struct print_set *set, struct timed_print item)
{
    struct timed_print *oldest = &set->waiting[set->count++ % PRINT_SET_WAITING];
    prefetch_to_write(&set->slots[home_of(set, item)], 2 * (size_t)CACHE_LINE);
    if (oldest->print)
        *slot_for(set, *oldest) = *oldest;
    *oldest = item;
}

const struct timed_print *print_set_next(const struct print_set *set, size_t *cursor)
{
    while (*cursor < set->capacity + PRINT_SET_WAITING) {
        size_t at = (*cursor)++;
        const struct timed_print *item =
            at < set->capacity ? &set->slots[at] : &set->waiting[at - set->capacity];
        if (item->print)
            return item;
    }
    return NULL;
}

bool print_set_reserve(struct print_set *set, size_t more, size_t most_bytes)
{
    size_t capacity = MAX(set->capacity, LEAST_CAPACITY);
    while (set->count + more > capacity / 4 * 3)
        capacity *= 2;
    if (capacity == set->capacity)
        return true;
    size_t size = capacity * sizeof *set->slots;
    if (size + set->capacity * sizeof *set->slots > most_bytes)
        return false;
    struct print_set old = *set;
    set->slots = memset(pages_alloc(size), 0, size);
    set->capacity = capacity;
    for (size_t i = 0; i < old.capacity; i++)
        if (old.slots[i].print)
            *slot_for(set, old.slots[i]) = old.slots[i];
    memory_free(old.slots);
    return true;
}

void print_set_release(struct print_set *set)
{
    memory_free(set->slots);
    *set = (struct print_set){0};
}
