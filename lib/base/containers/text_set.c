/* Open addressing over slots of one word. An empty slot is 0, and the others are of two kinds:
 *
 *     short   the text's bytes, and in the top byte one more than its size
 *     long    LONG_MARK, some bits of the hash, and the text's offset in `texts`
 *
 * In `texts` each follows its size. Two short texts are equal if their slots are. */
#include "base/containers/text_set.h"

#include "base/containers/prefix_sort.h"
#include "base/hash.h"
#include "base/pages.h"

#define LONG_MARK (UINT64_C(1) << 63)
#define OFFSET_MASK ((UINT64_C(1) << 40) - 1)

enum {
    LONGEST_SHORT = 7,
    SIZE_SHIFT = 56,
    MOST_PENDING = 32,
    SMALL_SET = 256,
    FIRST_CAPACITY = 120,
    LEAST_SLOTS = 16,
    LARGE_SLOTS = 1 << 15,
    HUGE_SLOTS = 1 << 20
};

typedef uint32_t text_size;

static inline struct slice sized_text(const char *at)
{
    text_size size;
    memcpy(&size, at, sizeof size);
    return (struct slice){at + sizeof size, size};
}

static inline struct slice long_text(const struct text_set *set, uint64_t slot)
{
    return sized_text(set->texts.data + (slot & OFFSET_MASK));
}

static inline struct slice short_text(const uint64_t *slot)
{
    return (struct slice){(const char *)slot, (size_t)(*slot >> SIZE_SHIFT) - 1};
}

static inline uint64_t hash_of_short(uint64_t slot)
{
    return hash_bytes((struct slice){(const char *)&slot, sizeof slot});
}

static inline uint64_t long_slot(uint64_t hash, size_t offset)
{
    return LONG_MARK | (hash & ~OFFSET_MASK) | offset;
}

/* The slot that holds this short one, or else the empty one where it belongs. */
static inline uint64_t *find_short(const struct text_set *set, uint64_t slot, uint64_t hash)
{
    size_t i = hash & set->mask;
    while (set->slots[i] && set->slots[i] != slot)
        i = (i + 1) & set->mask;
    return &set->slots[i];
}

static inline uint64_t *find_long(const struct text_set *set, uint64_t slot, uint64_t hash)
{
    size_t i = hash & set->mask;
    for (; set->slots[i]; i = (i + 1) & set->mask) {
        bool has_same_bits = (set->slots[i] ^ slot) <= OFFSET_MASK;
        if (has_same_bits && slice_equal(long_text(set, set->slots[i]), long_text(set, slot)))
            break;
    }
    return &set->slots[i];
}

static inline size_t pending_start(const struct text_set *set)
{
    return set->texts.size - set->pending_size;
}

/* A huge table is let fill further, since doubling it costs more than the collisions. */
static inline size_t most_members(size_t slot_count)
{
    return slot_count < HUGE_SLOTS ? slot_count / 2 : slot_count / 4 * 3;
}

static uint64_t *allocate_slots(size_t count)
{
    size_t size = count * sizeof(uint64_t);
    return size < HUGE_PAGE ? memory_alloc(size) : pages_alloc(size);
}

/* Growing needs the old table and the new one at once. A large set therefore allocates its next
 * table ahead and leaves it untouched, so that --memory counts that room before it is needed. */
static void replace_slots(struct text_set *set, size_t count)
{
    bool is_ready = set->next_slots && count == (set->mask + 1) * 2;
    if (!is_ready)
        memory_free(set->next_slots);
    set->slots = is_ready ? set->next_slots : allocate_slots(count);
    set->next_slots = count >= LARGE_SLOTS ? allocate_slots(count * 2) : NULL;
    set->mask = count - 1;
    memset(set->slots, 0, count * sizeof *set->slots);
}

/* Passes over the long ones among `slots`. Returns how many were new. */
static size_t add_short_slots(struct text_set *set, const uint64_t *slots, size_t count)
{
    enum {
        CHUNK = 16 /* It divides every count. */
    };
    size_t added = 0;
    for (size_t start = 0; start < count; start += CHUNK) {
        /* Which slots are in use cannot be predicted, so they are picked without a branch. */
        uint64_t used[CHUNK];
        size_t used_count = 0;
        for (size_t i = start; i < start + CHUNK; i++) {
            used[used_count] = slots[i];
            used_count += (int64_t)slots[i] > 0;
        }
        for (size_t i = 0; i < used_count; i++) {
            uint64_t *place = find_short(set, used[i], hash_of_short(used[i]));
            added += !*place;
            *place = used[i];
        }
    }
    return added;
}

/* The long members take the first `long_size` bytes of `texts`. */
static void grow(struct text_set *set, size_t members, size_t long_size)
{
    uint64_t *old = set->slots;
    size_t old_count = old ? set->mask + 1 : 0, count = MAX(old_count * 2, LEAST_SLOTS);
    while (most_members(count) < members)
        count *= 2;
    replace_slots(set, count);
    add_short_slots(set, old, old_count);
    memory_free(old);
    for (size_t offset = 0; offset < long_size;) {
        struct slice text = long_text(set, offset);
        uint64_t hash = hash_bytes(text), slot = long_slot(hash, offset);
        *find_long(set, slot, hash) = slot;
        offset += sizeof(text_size) + text.size;
    }
}

static inline void make_room(struct text_set *set, size_t extra)
{
    if (UNLIKELY(set->count + extra > most_members(set->mask + 1)))
        grow(set, set->count + extra, pending_start(set));
}

/* A pending text, as the slot that would hold it. */
struct candidate {
    uint64_t slot, hash;
};

static size_t list_pending(const struct text_set *set, struct candidate *candidates)
{
    size_t offset = pending_start(set), count = set->pending_count;
    for (size_t i = 0; i < count; i++) {
        struct slice text = long_text(set, offset);
        if (text.size <= LONGEST_SHORT) {
            candidates[i].slot = load_short(text) | (uint64_t)(text.size + 1) << SIZE_SHIFT;
            candidates[i].hash = hash_of_short(candidates[i].slot);
        } else {
            candidates[i].hash = hash_bytes(text);
            candidates[i].slot = long_slot(candidates[i].hash, offset);
        }
        __builtin_prefetch(&set->slots[candidates[i].hash & set->mask]);
        offset += sizeof(text_size) + text.size;
    }
    return count;
}

static inline uint64_t *find(const struct text_set *set, struct candidate candidate)
{
    return candidate.slot & LONG_MARK ? find_long(set, candidate.slot, candidate.hash)
                                      : find_short(set, candidate.slot, candidate.hash);
}

/* Starts to load the members that the candidates will most likely be compared with. */
static void prefetch_long_members(const struct text_set *set, const struct candidate *candidates,
                                  size_t count)
{
    for (size_t i = 0; i < count; i++) {
        uint64_t held = set->slots[candidates[i].hash & set->mask];
        uint64_t offset = held & LONG_MARK ? held & OFFSET_MASK : 0;
        prefetch_to_write(set->texts.data + offset, 2 * CACHE_LINE);
    }
}

/* Looks up the pending texts. The long ones that are new close up behind the earlier members. */
static void settle(struct text_set *set)
{
    struct candidate candidates[MOST_PENDING];
    make_room(set, 1);
    size_t count = list_pending(set, candidates);
    size_t end = pending_start(set);
    if (end)
        prefetch_long_members(set, candidates, count);
    for (size_t i = 0; i < count; i++) {
        if (UNLIKELY(set->count == most_members(set->mask + 1)))
            grow(set, set->count + 1, end);
        uint64_t *place = find(set, candidates[i]), slot = candidates[i].slot;
        if (slot & LONG_MARK) {
            if (*place)
                continue;
            size_t size = sizeof(text_size) + long_text(set, slot).size;
            memmove(set->texts.data + end, set->texts.data + (slot & OFFSET_MASK), size);
            slot = long_slot(candidates[i].hash, end);
            end += size;
        }
        set->count += !*place;
        *place = slot;
    }
    set->texts.size = end;
    set->pending_count = set->pending_size = 0;
}

/* For a set that has no table: counts its texts with one that lasts for this call. */
static size_t count_pending(const struct text_set *set)
{
    uint64_t slots[MOST_PENDING * 2] = {0};
    struct candidate candidates[MOST_PENDING];
    struct text_set trial = *set;
    trial.slots = slots;
    trial.mask = COUNT_OF(slots) - 1;
    size_t count = list_pending(&trial, candidates);
    for (size_t i = 0; i < count; i++) {
        uint64_t *place = find(&trial, candidates[i]);
        trial.count += !*place;
        *place = candidates[i].slot;
    }
    return trial.count;
}

size_t text_set_count(struct text_set *set)
{
    if (!set->slots)
        return count_pending(set);
    if (set->pending_count)
        settle(set);
    return set->count;
}

/* Many small sets must stay small, while a large one can afford a full batch of long texts. */
static inline size_t pending_room(const struct text_set *set)
{
    return set->count < SMALL_SET ? 192 : 8192;
}

void text_set_add(struct text_set *set, struct slice text)
{
    text_size size = (text_size)text.size;
    size_t extra = sizeof size + text.size;
    ARRAY_RESERVE(set->texts.data, set->texts.capacity,
                  MAX(set->texts.size + extra, FIRST_CAPACITY));
    slice_copy(mempcpy(set->texts.data + set->texts.size, &size, sizeof size), text);
    set->texts.size += extra;
    set->pending_size += (uint32_t)extra;
    if (++set->pending_count == MOST_PENDING || set->pending_size > pending_room(set))
        settle(set);
}

void text_set_add_all(struct text_set *into, const struct text_set *from)
{
    if (from->slots) {
        /* Members that come in the order of their slots would crowd into one end of a small table.
         */
        make_room(into, from->count);
        into->count += add_short_slots(into, from->slots, from->mask + 1);
    }
    for (size_t offset = 0; offset < from->texts.size;) {
        struct slice text = long_text(from, offset);
        text_set_add(into, text);
        offset += sizeof(text_size) + text.size;
    }
}

void text_set_each(const struct text_set *set, text_visitor *visit, void *context)
{
    for (size_t i = 0; set->slots && i <= set->mask; i++)
        if (set->slots[i] && !(set->slots[i] & LONG_MARK))
            visit(context, short_text(&set->slots[i]));
    for (size_t offset = 0; offset < set->texts.size;) {
        struct slice text = long_text(set, offset);
        visit(context, text);
        offset += sizeof(text_size) + text.size;
    }
}

static struct slice key_of_short(const void *slot)
{
    return short_text(slot);
}

static struct slice key_of_long(const void *sized)
{
    return sized_text(sized);
}

/* The short members and the long ones are sorted apart, and then merged. */
void text_set_each_sorted(struct text_set *set, text_visitor *visit, void *context)
{
    if (set->pending_count)
        settle(set);
    size_t count = set->count;
    struct sort_slot *sorted = memory_alloc(count * sizeof *sorted), *end = sorted + count;
    struct sort_slot *shorts = sorted, *longs = end;
    for (size_t i = 0; count && i <= set->mask; i++) {
        uint64_t *slot = &set->slots[i];
        if (*slot & LONG_MARK)
            *--longs = (struct sort_slot){sort_prefix(long_text(set, *slot), 0),
                                          set->texts.data + (*slot & OFFSET_MASK)};
        else if (*slot)
            *shorts++ = (struct sort_slot){sort_prefix(short_text(slot), 0), slot};
    }
    const struct sort_slot *shorts_end = shorts;
    prefix_sort(sorted, (size_t)(shorts_end - sorted), key_of_short);
    prefix_sort(longs, (size_t)(end - longs), key_of_long);
    for (shorts = sorted; longs < end; longs++) {
        struct slice text = key_of_long(longs->item);
        for (; shorts < shorts_end && slice_compare(key_of_short(shorts->item), text) < 0; shorts++)
            visit(context, key_of_short(shorts->item));
        visit(context, text);
    }
    for (; shorts < shorts_end; shorts++)
        visit(context, key_of_short(shorts->item));
    memory_free(sorted);
}

void text_set_release(struct text_set *set)
{
    memory_free(set->slots);
    memory_free(set->next_slots);
    buffer_release(&set->texts);
    *set = (struct text_set){0};
}
