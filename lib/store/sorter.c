#include "store/sorter.h"

#include <stdlib.h>

#include "base/pages.h"
#include "store/codec.h"

enum {
    LEAST_READ = 16 << 10,
    MOST_READ = 256 << 10,
    GROUP_HASH_SIZE = 3,
    FEW = 24
};

/* An item is its key's size, the key and the value. In memory its whole size comes first. */
typedef uint32_t part_size;

struct sorter_slot {
    uint64_t prefix; /* Eight bytes of the key, as a number. */
    const char *item;
};

struct sorter_run {
    struct spool_reader reader;
    uint64_t end, prefix;
    struct slice item;
};

static part_size size_at(const char *bytes)
{
    part_size size;
    memcpy(&size, bytes, sizeof size);
    return size;
}

static struct slice item_in(const struct sorter_slot *slot)
{
    return (struct slice){slot->item + sizeof(part_size), size_at(slot->item)};
}

static struct slice key_in(struct slice item)
{
    return (struct slice){item.data + sizeof(part_size), size_at(item.data)};
}

static uint64_t prefix_of(struct slice key, size_t depth)
{
    return key.size <= depth ? 0
                             : __builtin_bswap64(load_short(
                                   (struct slice){key.data + depth, MIN(key.size - depth, 8)}));
}

static int compare_slots(const void *left, const void *right)
{
    const struct sorter_slot *a = left, *b = right;
    return a->prefix != b->prefix ? COMPARE(a->prefix, b->prefix)
                                  : slice_compare(key_in(item_in(a)), key_in(item_in(b)));
}

/* Moves the slots into the order of one byte of their prefixes, and tells where each value ends. */
static void distribute(struct sorter_slot *slots, size_t count, unsigned shift, size_t *ends)
{
    size_t next[256];
    memset(ends, 0, sizeof next);
    for (size_t i = 0; i < count; i++)
        ends[slots[i].prefix >> shift & 0xFF]++;
    for (size_t byte = 0, sum = 0; byte < 256; byte++) {
        next[byte] = sum;
        ends[byte] = sum += ends[byte];
    }
    for (size_t byte = 0; byte < 256; byte++) {
        while (next[byte] < ends[byte]) {
            struct sorter_slot *from = &slots[next[byte]], slot = *from;
            struct sorter_slot *to = &slots[next[slot.prefix >> shift & 0xFF]++];
            *from = *to;
            *to = slot;
        }
    }
}

/* A radix sort of keys that agree in their first `depth` bytes and have the next eight as prefixes.
 */
static void sort_slots(struct sorter_slot *slots, size_t count, size_t depth)
{
    enum {
        DEEPEST = 64
    };
    uint64_t differing = 0;
    for (size_t i = 1; i < count; i++)
        differing |= slots[i].prefix ^ slots[0].prefix;
    if (count <= FEW || (!differing && depth >= DEEPEST)) {
        qsort(slots, count, sizeof *slots, compare_slots);
    } else if (differing) {
        size_t ends[256];
        distribute(slots, count, (63 - (unsigned)__builtin_clzll(differing)) / 8 * 8, ends);
        for (size_t byte = 0, start = 0; byte < 256; start = ends[byte++])
            if (ends[byte] - start > 1)
                sort_slots(slots + start, ends[byte] - start, depth);
    } else {
        for (size_t i = 0; i < count; i++)
            slots[i].prefix = prefix_of(key_in(item_in(&slots[i])), depth + 8);
        sort_slots(slots, count, depth + 8);
    }
}

static void release_held(struct sorter *sorter)
{
    arena_release(&sorter->arena);
    memory_free(sorter->slots);
    sorter->slots = NULL;
    sorter->count = sorter->capacity = sorter->bytes = 0;
}

static bool end_run(struct sorter *sorter, struct error *error)
{
    ARRAY_RESERVE(sorter->run_ends, sorter->run_capacity, sorter->run_count + 1);
    sorter->run_ends[sorter->run_count++] = spool_size(&sorter->spool);
    return spool_flush(&sorter->spool, error);
}

static bool write_run(struct spiller *spiller, struct error *error)
{
    enum {
        AHEAD = 8
    };
    struct sorter *sorter = (struct sorter *)spiller;
    sort_slots(sorter->slots, sorter->count, 0);
    for (size_t i = 0; i < sorter->count; i++) {
        __builtin_prefetch(sorter->slots[MIN(i + AHEAD, sorter->count - 1)].item);
        if (!spool_add(&sorter->spool, item_in(&sorter->slots[i]), error))
            return false;
    }
    bool large = sorter->bytes > HUGE_PAGE;
    release_held(sorter);
    if (large)
        memory_return();
    return end_run(sorter, error);
}

bool sorter_add(struct sorter *sorter, struct slice key, struct slice value, struct error *error)
{
    if (!sorter->spiller.spill) {
        sorter->spiller = (struct spiller){write_run, &sorter->count, NULL};
        budget_join(sorter->workspace->budget, &sorter->spiller);
    }
    part_size sizes[] = {(part_size)(sizeof(part_size) + key.size + value.size),
                         (part_size)key.size};
    char *item = arena_alloc(&sorter->arena, sizeof(part_size) + sizes[0]);
    memcpy(mempcpy(mempcpy(item, sizes, sizeof sizes), key.data, key.size), value.data, value.size);
    ARRAY_RESERVE(sorter->slots, sorter->capacity, sorter->count + 1);
    sorter->slots[sorter->count++] = (struct sorter_slot){prefix_of(key, 0), item};
    sorter->bytes += sizes[0] + sizeof(struct sorter_slot);
    return !budget_is_tight(sorter->workspace->budget) ||
           sorter->bytes < (size_t)sorter->workspace->budget->limit / 8 ||
           write_run(&sorter->spiller, error);
}

static bool is_before(const struct sorter_run *a, const struct sorter_run *b)
{
    return a->prefix != b->prefix ? a->prefix < b->prefix
                                  : slice_compare(key_in(a->item), key_in(b->item)) < 0;
}

static void sift_down(struct sorter *sorter, size_t at)
{
    struct sorter_run **heap = sorter->heap, *run = heap[at];
    for (size_t child; (child = at * 2 + 1) < sorter->heap_count; at = child) {
        child += child + 1 < sorter->heap_count && is_before(heap[child + 1], heap[child]);
        if (!is_before(heap[child], run))
            break;
        heap[at] = heap[child];
    }
    heap[at] = run;
}

static bool read_head(struct sorter_run *run, struct error *error)
{
    if (!spool_read(&run->reader, &run->item, error))
        return false;
    run->prefix = prefix_of(key_in(run->item), 0);
    return true;
}

static void close_runs(struct sorter *sorter)
{
    for (size_t i = 0; i < sorter->open_count; i++)
        spool_reader_release(&sorter->runs[i].reader);
    memory_free(sorter->runs);
    memory_free(sorter->heap);
    sorter->runs = NULL;
    sorter->heap = NULL;
    sorter->open_count = sorter->heap_count = 0;
}

static bool open_runs(struct sorter *sorter, size_t first, size_t count, struct error *error)
{
    size_t read_size = MIN(budget_share(sorter->workspace->budget, 8) / MAX(count, 1), MOST_READ);
    sorter->runs = memory_zeroed(count, sizeof *sorter->runs);
    sorter->heap = memory_alloc(count * sizeof(void *));
    sorter->open_count = sorter->heap_count = count;
    for (size_t i = 0; i < count; i++) {
        struct sorter_run *run = sorter->heap[i] = &sorter->runs[i];
        run->reader =
            (struct spool_reader){&sorter->spool, first + i ? sorter->run_ends[first + i - 1] : 0,
                                  .read_size = read_size};
        run->end = sorter->run_ends[first + i];
        if (!read_head(run, error))
            return false;
    }
    for (size_t i = count / 2; i--;)
        sift_down(sorter, i);
    return true;
}

static bool pass_head(struct sorter *sorter, struct error *error)
{
    struct sorter_run *run = sorter->heap[0];
    if (run->reader.offset == run->end)
        sorter->heap[0] = sorter->heap[--sorter->heap_count];
    else if (!read_head(run, error))
        return false;
    sift_down(sorter, 0);
    return true;
}

static void show_item(struct sorter *sorter)
{
    sorter->has_item = sorter->run_count ? sorter->heap_count > 0 : sorter->taken < sorter->count;
    if (!sorter->has_item)
        return;
    struct slice item =
        sorter->run_count ? sorter->heap[0]->item : item_in(&sorter->slots[sorter->taken]);
    sorter->key = key_in(item);
    sorter->value = slice_between(slice_end(sorter->key), slice_end(item));
}

/* While there are too many runs to read at once, the oldest are merged into one more. */
static bool start_merge(struct sorter *sorter, struct error *error)
{
    size_t most = budget_share(sorter->workspace->budget, 8) / LEAST_READ, first = 0;
    for (size_t count; sorter->run_count - first > most; first += count) {
        count = MIN(most, sorter->run_count - first - most + 1);
        if (!open_runs(sorter, first, count, error))
            return false;
        while (sorter->heap_count)
            if (!spool_add(&sorter->spool, sorter->heap[0]->item, error) ||
                !pass_head(sorter, error))
                return false;
        close_runs(sorter);
        if (!end_run(sorter, error))
            return false;
    }
    return open_runs(sorter, first, sorter->run_count - first, error);
}

bool sorter_finish(struct sorter *sorter, struct error *error)
{
    budget_leave(sorter->workspace->budget, &sorter->spiller);
    /* From here on it cannot spill, so it must leave room for whatever its items go to. */
    bool stays =
        !sorter->run_count && sorter->bytes <= (size_t)sorter->workspace->budget->limit / 8;
    if (stays && sorter->count)
        sort_slots(sorter->slots, sorter->count, 0);
    if (!stays &&
        ((sorter->count && !write_run(&sorter->spiller, error)) || !start_merge(sorter, error)))
        return false;
    show_item(sorter);
    return true;
}

bool sorter_advance(struct sorter *sorter, struct error *error)
{
    sorter->taken++;
    if (sorter->run_count && !pass_head(sorter, error))
        return false;
    show_item(sorter);
    return true;
}

void sorter_release(struct sorter *sorter)
{
    if (sorter->workspace)
        budget_leave(sorter->workspace->budget, &sorter->spiller);
    release_held(sorter);
    close_runs(sorter);
    spool_release(&sorter->spool);
    memory_free(sorter->run_ends);
    *sorter = (struct sorter){.workspace = sorter->workspace};
}

/* Part of the hash comes first, so that keys with a long common start are told apart early. */
void sort_key_add_group(struct buffer *key, const struct map_key *group)
{
    buffer_add(key, (struct slice){(const char *)&group->hash, GROUP_HASH_SIZE});
    codec_put_bytes(key, group->bytes);
}

struct slice sort_key_group(struct slice key)
{
    return codec_take_bytes(&(struct byte_reader){slice_from(key, GROUP_HASH_SIZE), false});
}
