#include "ops/upsert/version_log.h"

#include <assert.h>
#include <stdlib.h>

#include "base/tasks.h"
#include "ops/upsert/bare_values.h"

enum {
    AHEAD = 16,           /* How many versions' cache misses are started early. */
    LEAST_FOR_TASK = 8192 /* Versions. */
};

struct logged {
    int64_t time;
    union {
        const struct shape *shape;
        const struct logged *winner; /* If `is_replaced`: the version whose record it stands for. */
    };
    uint32_t arrival;
    uint32_t text_size : 28;
    uint32_t is_bare : 1, is_weak : 1, is_replaced : 1;
    uint32_t is_dropped : 1; /* An earlier one of its time stands for it. */
    uint16_t key_size, order_size;
    char bytes[]; /* The key, the order, and then the record's text. */
};

static inline size_t size_of_logged(size_t bytes)
{
    const size_t step = _Alignof(struct logged);
    return (offsetof(struct logged, bytes) + bytes + step - 1) / step * step;
}

static inline struct slice key_of(const struct logged *logged)
{
    return (struct slice){logged->bytes, logged->key_size};
}

static inline struct slice order_of(const struct logged *logged)
{
    return (struct slice){logged->bytes + logged->key_size, logged->order_size};
}

static inline struct kept_version version_of(const struct logged *logged)
{
    if (logged->is_replaced)
        logged = logged->winner;
    return (struct kept_version){.key = key_of(logged),
                                 .order = order_of(logged),
                                 .valid_from = logged->time,
                                 .record = {.data = slice_end(order_of(logged)),
                                            .size = logged->text_size,
                                            .shape = logged->shape},
                                 .is_weak = logged->is_weak,
                                 .is_bare = logged->is_bare};
}

struct record version_record(const struct kept_version *version, struct buffer *room)
{
    if (!version->is_bare)
        return version->record;
    return bare_values_record(record_text(&version->record), version->record.shape, room);
}

static struct logged *make_room(struct version_log *log, size_t size)
{
    char *room = arena_alloc(&log->arena, size);
    if (!log->stretch_count || slice_end(log->stretches[log->stretch_count - 1]) != room) {
        ARRAY_RESERVE(log->stretches, log->stretch_capacity, log->stretch_count + 1);
        log->stretches[log->stretch_count++] = (struct slice){room, 0};
    }
    log->stretches[log->stretch_count - 1].size += size;
    return (struct logged *)room;
}

bool version_log_add(struct version_log *log, const struct kept_version *version)
{
    size_t size = version->key.size + version->order.size + version->record.size;
    if (log->count == UINT32_MAX || MAX(version->key.size, version->order.size) > UINT16_MAX ||
        size > RECORD_MOST_BYTES)
        return false;
    struct logged *logged = make_room(log, size_of_logged(size));
    *logged = (struct logged){.time = version->valid_from,
                              .shape = version->record.shape,
                              .arrival = (uint32_t)log->count,
                              .text_size = version->record.size,
                              .is_bare = version->is_bare,
                              .is_weak = version->is_weak,
                              .key_size = (uint16_t)version->key.size,
                              .order_size = (uint16_t)version->order.size};
    slice_copy(slice_copy(slice_copy(logged->bytes, version->key), version->order),
               record_text(&version->record));
    log->earliest = log->count ? MIN(log->earliest, logged->time) : logged->time;
    log->latest = log->count ? MAX(log->latest, logged->time) : logged->time;
    ARRAY_RESERVE(log->slots, log->capacity, log->count + 1);
    log->slots[log->count++] = (struct sort_slot){hash_bytes(version->key), logged};
    return true;
}

bool version_log_next(const struct version_log *log, struct version_cursor *cursor,
                      struct kept_version *version)
{
    while (cursor->stretch < log->stretch_count) {
        struct slice stretch = log->stretches[cursor->stretch];
        const struct logged *logged = (const struct logged *)(stretch.data + cursor->offset);
        cursor->offset +=
            size_of_logged((size_t)logged->key_size + logged->order_size + logged->text_size);
        if (cursor->offset == stretch.size)
            *cursor = (struct version_cursor){.stretch = cursor->stretch + 1};
        if (!logged->is_dropped) {
            *version = version_of(logged);
            return true;
        }
    }
    return false;
}

/* Sorting. A prefix is the rank of the version's key, and as many of its time's highest bits as
 * fit. That mostly tells versions apart, so the sort itself reads none of them. */

struct ranks {
    struct map map;
    struct map_key *keys; /* In order. */
};

struct ranker {
    struct task task;
    const struct version_log *log;
    const struct ranks *ranks;
    struct sort_slot *first, *end;
};

static int bits_needed(uint64_t most)
{
    return 64 - __builtin_clzll(most | 1);
}

/* Until now each slot's prefix has been the hash of its key. */
static void make_prefixes(struct task *task)
{
    const struct ranker *self = (const struct ranker *)task;
    const struct map *map = &self->ranks->map;
    uint64_t earliest = (uint64_t)self->log->earliest;
    int time_bits = self->log->time_bits;
    int lost_bits = MAX(bits_needed((uint64_t)self->log->latest - earliest) - time_bits, 0);
    for (struct sort_slot *slot = self->first; slot < self->end; slot++) {
        if (self->end - slot > AHEAD) {
            map_prefetch(map, slot[AHEAD].prefix);
            __builtin_prefetch(slot[AHEAD].item);
            __builtin_prefetch(map_guess(map, slot[AHEAD / 2].prefix));
        }
        const struct logged *logged = slot->item;
        const struct map_key *found =
            map_find(map, &(struct map_key){key_of(logged), slot->prefix});
        assert(found);
        uint64_t rank = (uint64_t)(found - self->ranks->keys);
        slot->prefix = rank << time_bits | ((uint64_t)logged->time - earliest) >> lost_bits;
    }
}

static void rank_versions(struct version_log *log, struct keyed_table *rows)
{
    struct ranks ranks = {.keys = memory_alloc(rows->count * sizeof *ranks.keys)};
    struct map_key *end = ranks.keys;
    map_reserve(&ranks.map, rows->count);
    for (const struct keyed_row *row = rows->first; row; row = row->next) {
        *end = keyed_row_map_key(row);
        map_insert(&ranks.map, end++);
    }
    log->time_bits = 64 - bits_needed(rows->count);
    size_t count = MIN(tasks_threads(), log->count / LEAST_FOR_TASK + 1);
    struct ranker *rankers = memory_zeroed(count, sizeof *rankers);
    for (size_t i = 0; i < count; i++) {
        rankers[i] = (struct ranker){.log = log,
                                     .ranks = &ranks,
                                     .first = log->slots + log->count * i / count,
                                     .end = log->slots + log->count * (i + 1) / count};
        if (count > 1)
            task_start(&rankers[i].task, make_prefixes);
        else
            make_prefixes(&rankers[i].task);
    }
    for (size_t i = 0; i < count; i++)
        task_wait(&rankers[i].task);
    memory_free(rankers);
    map_release(&ranks.map);
    memory_free(ranks.keys);
}

static int compare_versions(const void *left, const void *right)
{
    const struct logged *a = ((const struct sort_slot *)left)->item;
    const struct logged *b = ((const struct sort_slot *)right)->item;
    return a->time != b->time ? COMPARE(a->time, b->time) : COMPARE(a->arrival, b->arrival);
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

/* Moves versions that share a prefix to `to`, in order and one for each time. Returns their end. */
static struct sort_slot *settle_alike(struct sort_slot *alike, size_t count, struct sort_slot *to)
{
    qsort(alike, count, sizeof *alike, compare_versions);
    *to = alike[0];
    for (size_t i = 1; i < count; i++) {
        struct logged *kept = to->item, *later = alike[i].item;
        if (kept->time == later->time)
            resolve_tie(kept, later);
        else
            *++to = alike[i];
    }
    return to + 1;
}

void version_log_sort(struct version_log *log, struct keyed_table *rows)
{
    assert(!rows->is_partly_on_disk && rows->count <= UINT32_MAX);
    rank_versions(log, rows);
    prefix_sort_in_tasks(log->slots, log->count, NULL);
    struct sort_slot *to = log->slots, *end = log->slots + log->count;
    for (struct sort_slot *slot = log->slots; slot < end;) {
        size_t alike = 1;
        while (slot + alike < end && slot[alike].prefix == slot->prefix)
            alike++;
        for (size_t i = AHEAD; alike > 1 && i < MIN(AHEAD + alike, (size_t)(end - slot)); i++)
            __builtin_prefetch(slot[i].item);
        if (alike > 1)
            to = settle_alike(slot, alike, to);
        else
            *to++ = *slot;
        slot += alike;
    }
    log->count = (size_t)(to - log->slots);
}

struct kept_version version_log_at(const struct version_log *log, const struct sort_slot *slot,
                                   int64_t *valid_to)
{
    const struct sort_slot *last = &log->slots[log->count - 1];
    const struct logged *logged = slot->item;
    const char *ahead = slot[MIN(AHEAD / 2, last - slot)].item;
    size_t usual_size = MIN(size_of_logged(logged->text_size), 6 * (size_t)CACHE_LINE);
    for (size_t at = 0; at < usual_size + CACHE_LINE; at += CACHE_LINE)
        __builtin_prefetch(ahead + at);
    bool is_followed = slot < last && !((slot[1].prefix ^ slot->prefix) >> log->time_bits);
    *valid_to = is_followed ? ((const struct logged *)slot[1].item)->time : TIME_MIN;
    return version_of(logged);
}

void version_log_release(struct version_log *log)
{
    arena_release(&log->arena);
    memory_free(log->stretches);
    memory_free(log->slots);
    *log = (struct version_log){0};
}
