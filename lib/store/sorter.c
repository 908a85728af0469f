/* An external merge sort.
 *
 * Adding. Each item is copied into an arena, and gets a slot for base/containers/prefix_sort.h.
 *
 * Spilling. When the memory budget is tight, the items in memory are sorted, appended to the spool
 * as one run, and freed. All runs lie end to end in that one temporary file, and `run_ends` has
 * their boundaries. The budget may ask for a run, or sorter_add may write one of its own accord.
 *
 * Reading. If nothing was spilled and the items take little of the budget, they are read straight
 * from the sorted slots. Otherwise they become the last run, and the runs are merged through a heap
 * that is ordered by each run's next item. Every open run needs a read buffer, so when there are
 * too many runs, the oldest are first merged into longer ones at the end of the spool. */
#include "store/sorter.h"

#include <assert.h>
#include <stddef.h>

#include "base/containers/prefix_sort.h"
#include "base/pages.h"
#include "store/codec.h"

enum {
    LEAST_READ = 16 << 10, /* The limits of one run's read buffer. */
    MOST_READ = 256 << 10,
    BUDGET_PARTS = 8, /* What cannot spill, such as those buffers, may take an eighth of it. */
    GROUP_HASH_SIZE = 3
};

/* An item is its key's size, the key and the value. In memory its whole size comes first. */
typedef uint32_t part_size;

struct sorter_run {
    struct spool_reader reader;
    uint64_t end; /* In the spool. */
    uint64_t prefix;
    struct slice item; /* The run's head: the least item that it has left. */
};

static part_size size_at(const char *bytes)
{
    part_size size;
    memcpy(&size, bytes, sizeof size);
    return size;
}

static struct slice item_at(const char *held)
{
    return (struct slice){held + sizeof(part_size), size_at(held)};
}

static struct slice key_in(struct slice item)
{
    return (struct slice){item.data + sizeof(part_size), size_at(item.data)};
}

static struct slice key_at(const void *held)
{
    return key_in(item_at(held));
}

/* Its size is not known until it has been read, so this fetches enough for a usual record. */
ALWAYS_INLINE void prefetch_item(const char *held)
{
    for (size_t line = 0; line < 3; line++)
        __builtin_prefetch(held + line * CACHE_LINE);
}

/* The budget keeps the address of a sorter that has joined it. */
static inline bool has_moved(const struct sorter *sorter)
{
    return sorter->spiller.spill && sorter->spiller.count != &sorter->count;
}

static size_t share_of_limit(const struct sorter *sorter)
{
    return (size_t)sorter->workspace->budget->limit / BUDGET_PARTS;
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
    static_assert(offsetof(struct sorter, spiller) == 0, "the spiller is cast to its sorter");
    struct sorter *sorter = (struct sorter *)spiller;
    assert(!has_moved(sorter));
    prefix_sort_in_tasks(sorter->slots, sorter->count, key_at);
    for (size_t i = 0; i < sorter->count; i++) {
        prefetch_item(sorter->slots[MIN(i + AHEAD, sorter->count - 1)].item);
        if (!spool_add(&sorter->spool, item_at(sorter->slots[i].item), error))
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
        sorter->spiller = (struct spiller){.spill = write_run, .count = &sorter->count};
        budget_join(sorter->workspace->budget, &sorter->spiller);
    }
    part_size item_size = (part_size)(sizeof(part_size) + key.size + value.size);
    part_size sizes[] = {item_size, (part_size)key.size};
    char *item = arena_alloc(&sorter->arena, sizeof(part_size) + item_size);
    char *to = mempcpy(item, sizes, sizeof sizes);
    to = mempcpy(to, key.data, key.size);
    memcpy(to, value.data, value.size);

    ARRAY_RESERVE(sorter->slots, sorter->capacity, sorter->count + 1);
    sorter->slots[sorter->count++] =
        (struct sort_slot){.prefix = sort_prefix(key, 0), .item = item};
    sorter->bytes += item_size + sizeof(struct sort_slot);

    /* Where something else has filled the budget, this must not write a run for every item. */
    if (budget_is_tight(sorter->workspace->budget) && sorter->bytes >= share_of_limit(sorter))
        return write_run(&sorter->spiller, error);
    return true;
}

bool sorter_spill(struct sorter *sorter, struct error *error)
{
    return !sorter->count || write_run(&sorter->spiller, error);
}

static bool is_before(const struct sorter_run *a, const struct sorter_run *b)
{
    return a->prefix != b->prefix ? a->prefix < b->prefix
                                  : slice_compare(key_in(a->item), key_in(b->item)) < 0;
}

static void sift_down(struct sorter *sorter, size_t at)
{
    struct sorter_run **heap = sorter->heap, *run = heap[at];
    for (size_t child = at * 2 + 1; child < sorter->heap_count; child = at * 2 + 1) {
        bool is_right_less =
            child + 1 < sorter->heap_count && is_before(heap[child + 1], heap[child]);
        child += is_right_less;
        if (!is_before(heap[child], run))
            break;
        heap[at] = heap[child];
        at = child;
    }
    heap[at] = run;
}

static bool read_head(struct sorter_run *run, struct error *error)
{
    if (!spool_read(&run->reader, &run->item, error))
        return false;
    run->prefix = sort_prefix(key_in(run->item), 0);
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

/* Reads the heads of `count` runs, from number `first` on, and makes a heap of them. */
static bool open_runs(struct sorter *sorter, size_t first, size_t count, struct error *error)
{
    assert(!sorter->open_count && first + count <= sorter->run_count);
    size_t for_buffers = budget_share(sorter->workspace->budget, BUDGET_PARTS);
    size_t read_size = MIN(for_buffers / MAX(count, 1), MOST_READ);
    sorter->runs = memory_zeroed(count, sizeof *sorter->runs);
    sorter->heap = memory_alloc(count * sizeof(void *));
    sorter->open_count = sorter->heap_count = count;
    for (size_t i = 0; i < count; i++) {
        struct sorter_run *run = &sorter->runs[i];
        size_t number = first + i;
        uint64_t start = number ? sorter->run_ends[number - 1] : 0;
        run->reader =
            (struct spool_reader){.spool = &sorter->spool, .offset = start, .read_size = read_size};
        run->end = sorter->run_ends[number];
        sorter->heap[i] = run;
        if (!read_head(run, error))
            return false;
    }
    for (size_t i = count / 2; i--;)
        sift_down(sorter, i);
    return true;
}

/* Moves past the least item of the open runs. A run that has no more leaves the heap. */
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
        sorter->run_count ? sorter->heap[0]->item : item_at(sorter->slots[sorter->taken].item);
    sorter->key = key_in(item);
    sorter->value = slice_between(slice_end(sorter->key), slice_end(item));
}

/* Merges `count` runs, from number `first` on, into a new one at the end of the spool. */
static bool merge_into_run(struct sorter *sorter, size_t first, size_t count, struct error *error)
{
    if (!open_runs(sorter, first, count, error))
        return false;
    while (sorter->heap_count) {
        if (!spool_add(&sorter->spool, sorter->heap[0]->item, error) || !pass_head(sorter, error))
            return false;
    }
    close_runs(sorter);
    return end_run(sorter, error);
}

static bool start_merge(struct sorter *sorter, struct error *error)
{
    size_t most_open = budget_share(sorter->workspace->budget, BUDGET_PARTS) / LEAST_READ;
    assert(most_open > 1); /* Otherwise a merge would not lessen the number of runs. */
    size_t first = 0;
    while (sorter->run_count - first > most_open) {
        size_t excess = sorter->run_count - first - most_open;
        size_t count = MIN(most_open, excess + 1);
        if (!merge_into_run(sorter, first, count, error))
            return false;
        first += count;
    }
    return open_runs(sorter, first, sorter->run_count - first, error);
}

bool sorter_finish(struct sorter *sorter, struct error *error)
{
    assert(!has_moved(sorter));
    budget_leave(sorter->workspace->budget, &sorter->spiller);
    /* From here on the sorter cannot spill, so it must leave room for whatever its items go to. */
    bool stays_in_memory = !sorter->run_count && sorter->bytes <= share_of_limit(sorter);
    if (stays_in_memory) {
        if (sorter->count)
            prefix_sort_in_tasks(sorter->slots, sorter->count, key_at);
    } else {
        if (sorter->count && !write_run(&sorter->spiller, error))
            return false;
        if (!start_merge(sorter, error))
            return false;
    }
    show_item(sorter);
    return true;
}

bool sorter_advance(struct sorter *sorter, struct error *error)
{
    enum {
        AHEAD = 8
    };
    sorter->taken++;
    if (sorter->taken + AHEAD < sorter->count)
        prefetch_item(sorter->slots[sorter->taken + AHEAD].item);
    if (sorter->run_count && !pass_head(sorter, error))
        return false;
    show_item(sorter);
    return true;
}

void sorter_release(struct sorter *sorter)
{
    assert(!has_moved(sorter));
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
