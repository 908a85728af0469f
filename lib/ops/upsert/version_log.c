#include "ops/upsert/version_log.h"

#include <assert.h>

#include "store/sorter.h"

enum {
    AHEAD = 16 /* How many versions' cache misses are started early. */
};

/* Big-endian, so that the bytes sort. */
struct __attribute__((packed)) place {
    uint32_t rank; /* Of its key. It is set only for sorting. */
    uint64_t time;
    uint32_t arrival;
};

struct logged {
    struct place place;
    struct logged *next; /* To arrive. */
    union {
        const struct shape *shape;
        const struct logged *winner; /* If `is_replaced`: the version whose record it stands for. */
    };
    uint32_t key_size, order_size;
    uint32_t text_size : 29;
    uint32_t is_weak : 1, is_replaced : 1;
    uint32_t is_dropped : 1; /* An earlier one of its time stands for it. */
    char bytes[];            /* The key, the order, and then the record's text. */
};

static inline struct slice key_of(const struct logged *logged)
{
    return (struct slice){logged->bytes, logged->key_size};
}

static inline struct slice order_of(const struct logged *logged)
{
    return (struct slice){logged->bytes + logged->key_size, logged->order_size};
}

static inline int64_t time_of(const struct logged *logged)
{
    return sort_key_time((const char *)&logged->place + offsetof(struct place, time));
}

static inline struct kept_version version_of(const struct logged *logged)
{
    if (logged->is_replaced)
        logged = logged->winner;
    return (struct kept_version){.key = key_of(logged),
                                 .order = order_of(logged),
                                 .valid_from = time_of(logged),
                                 .record = {.data = slice_end(order_of(logged)),
                                            .size = logged->text_size,
                                            .shape = logged->shape},
                                 .is_weak = logged->is_weak};
}

bool version_log_add(struct version_log *log, const struct kept_version *version)
{
    if (log->count == UINT32_MAX)
        return false;
    size_t size = version->key.size + version->order.size + version->record.size;
    struct logged *logged = arena_alloc(&log->arena, sizeof *logged + size);
    *logged =
        (struct logged){.place = {.time = __builtin_bswap64(ordered_bits(version->valid_from)),
                                  .arrival = __builtin_bswap32((uint32_t)log->count)},
                        .shape = version->record.shape,
                        .key_size = (uint32_t)version->key.size,
                        .order_size = (uint32_t)version->order.size,
                        .text_size = version->record.size,
                        .is_weak = version->is_weak};
    slice_copy(slice_copy(slice_copy(logged->bytes, version->key), version->order),
               record_text(&version->record));
    if (log->last)
        log->last->next = logged;
    else
        log->first = logged;
    log->last = logged;
    ARRAY_RESERVE(log->slots, log->capacity, log->count + 1);
    log->slots[log->count++] = (struct sort_slot){hash_bytes(version->key), logged};
    return true;
}

bool version_log_next(const struct version_log *log, const struct logged **cursor,
                      struct kept_version *version)
{
    const struct logged *logged = *cursor ? (*cursor)->next : log->first;
    while (logged && logged->is_dropped)
        logged = logged->next;
    if (!logged)
        return false;
    *cursor = logged;
    *version = version_of(logged);
    return true;
}

static struct slice place_of(const void *logged)
{
    return (struct slice){logged, sizeof(struct place)};
}

/* Until now each slot's prefix has been the hash of its key. */
static void find_ranks(struct version_log *log, struct keyed_table *rows)
{
    struct map_key *keys = memory_alloc(rows->count * sizeof *keys), *end = keys;
    struct map ranks = {0};
    map_reserve(&ranks, rows->count);
    for (const struct keyed_row *row = rows->first; row; row = row->next) {
        *end = keyed_row_map_key(row);
        map_insert(&ranks, end++);
    }
    for (size_t i = 0; i < log->count; i++) {
        struct sort_slot *slot = &log->slots[i];
        if (i + AHEAD < log->count) {
            map_prefetch(&ranks, slot[AHEAD].prefix);
            __builtin_prefetch(slot[AHEAD].item);
            __builtin_prefetch(map_guess(&ranks, slot[AHEAD / 2].prefix));
        }
        struct logged *logged = slot->item;
        const struct map_key *found =
            map_find(&ranks, &(struct map_key){key_of(logged), slot->prefix});
        assert(found);
        logged->place.rank = __builtin_bswap32((uint32_t)(found - keys));
        slot->prefix = sort_prefix(place_of(logged), 0);
    }
    map_release(&ranks);
    memory_free(keys);
}

static bool is_at_same_time(const struct logged *a, const struct logged *b)
{
    return a->place.rank == b->place.rank && a->place.time == b->place.time;
}

/* `first` stands for the versions of its time so far, and `later` is another. */
static void resolve_tie(struct logged *first, struct logged *later)
{
    const struct logged *held = first->is_replaced ? first->winner : first;
    later->is_dropped = true;
    if (later->is_weak || slice_compare(order_of(later), order_of(held)) < 0)
        return;
    first->winner = later;
    first->is_replaced = true;
}

void version_log_sort(struct version_log *log, struct keyed_table *rows)
{
    assert(!rows->is_partly_on_disk && rows->count <= UINT32_MAX);
    find_ranks(log, rows);
    prefix_sort_in_tasks(log->slots, log->count, place_of);
    struct sort_slot *slots = log->slots;
    size_t kept = 0;
    for (size_t i = 0; i < log->count; i++) {
        __builtin_prefetch(slots[MIN(i + AHEAD, log->count - 1)].item);
        if (kept && is_at_same_time(slots[kept - 1].item, slots[i].item))
            resolve_tie(slots[kept - 1].item, slots[i].item);
        else
            slots[kept++] = slots[i];
    }
    log->count = kept;
}

struct kept_version version_log_at(const struct version_log *log, size_t index, int64_t *valid_to)
{
    const char *ahead = log->slots[MIN(index + AHEAD / 2, log->count - 1)].item;
    for (size_t line = 0; line < 4; line++)
        __builtin_prefetch(ahead + line * CACHE_LINE);
    const struct logged *logged = log->slots[index].item;
    const struct logged *next = index + 1 < log->count ? log->slots[index + 1].item : NULL;
    *valid_to = next && next->place.rank == logged->place.rank ? time_of(next) : TIME_MIN;
    return version_of(logged);
}

void version_log_release(struct version_log *log)
{
    arena_release(&log->arena);
    memory_free(log->slots);
    *log = (struct version_log){0};
}
