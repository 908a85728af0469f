#include "ops/table/held_records.h"

#include "base/bytes.h"

enum {
    BUNDLE_SIZE = 128 << 10,
    BUNDLE_MEMORY = 4 * BUNDLE_SIZE,
    MOST_PATIENCE = 16 << 20
};

struct bundle {
    struct task task;
    struct buffer entries; /* Each is its size, and then what entry_pack gave. */
    size_t cell_count;
    struct buffer room;

    struct inference_copy evidence;
    bool has_news;

    const struct digester *digester;
    void *worker;
    const void **digests;
    size_t capacity;
    struct arena arena;
};

void held_records_init(struct held_records *held, struct column_inference *inference,
                       size_t cell_count, const struct budget *budget)
{
    size_t share = budget_share(budget, 8);
    *held = (struct held_records){.inference = inference,
                                  .cell_count = cell_count,
                                  .bundle_count =
                                      MAX(MIN(share / BUNDLE_MEMORY, tasks_threads() * 4), 1),
                                  .spool.patience = MIN(share, MOST_PATIENCE)};
}

static void release_bundle(void *slot)
{
    struct bundle *bundle = slot;
    buffer_release(&bundle->entries);
    buffer_release(&bundle->room);
    inference_copy_release(&bundle->evidence);
    if (bundle->worker)
        bundle->digester->close(bundle->worker);
    memory_free(bundle->digests);
    arena_release(&bundle->arena);
}

void held_records_release(struct held_records *held)
{
    task_ring_release(&held->bundles, release_bundle);
    spool_release(&held->spool);
    buffer_release(&held->packed);
}

/* It lasts until the next is taken. */
static const struct entry *take_entry(struct bundle *bundle, struct byte_reader *reader)
{
    struct slice packed = bytes_take(reader, bytes_take_varint(reader));
    return entry_unpack(packed, bundle->cell_count, &bundle->room);
}

static struct bundle *next_bundle(struct held_records *held)
{
    if (UNLIKELY(!held->bundles.count))
        task_ring_init(&held->bundles, held->bundle_count, sizeof(struct bundle));
    struct bundle *bundle = task_ring_next(&held->bundles);
    bundle->cell_count = held->cell_count;
    return bundle;
}

static void show_records(struct bundle *bundle, struct column_inference *inference)
{
    for (struct byte_reader reader = {.rest = buffer_slice(&bundle->entries)}; reader.rest.size;) {
        column_binder_load(inference->binder, &take_entry(bundle, &reader)->record);
        column_inference_add(inference);
    }
}

static void look_for_news(struct task *task)
{
    struct bundle *bundle = (struct bundle *)task;
    show_records(bundle, &bundle->evidence.inference);
    bundle->has_news = inference_copy_has_news(&bundle->evidence);
}

static bool spool_bundle(struct held_records *held, struct bundle *bundle, struct error *error)
{
    if (bundle->has_news)
        show_records(bundle, held->inference);
    bool is_added = spool_add(&held->spool, buffer_slice(&bundle->entries), error);
    bundle->entries.size = 0;
    return is_added;
}

/* For a bundle that no task need look at, since it is sure to have news or is the last. */
static bool spool_at_once(struct held_records *held, struct bundle *bundle, struct error *error)
{
    while (!task_ring_is_empty(&held->bundles))
        if (!spool_bundle(held, task_ring_take(&held->bundles), error))
            return false;
    bundle->has_news = true;
    return !bundle->entries.size || spool_bundle(held, bundle, error);
}

bool held_records_add(struct held_records *held, const struct entry *entry, struct error *error)
{
    struct bundle *bundle = next_bundle(held);
    struct slice packed = entry_pack(entry, held->cell_count, &held->packed);
    bytes_put_varint(&bundle->entries, packed.size);
    buffer_add(&bundle->entries, packed);
    if (LIKELY(bundle->entries.size < BUNDLE_SIZE))
        return true;
    if (!spool_size(&held->spool) || bundle->entries.size > BUNDLE_MEMORY) {
        bool is_spooled = spool_at_once(held, bundle, error);
        buffer_release(&bundle->entries);
        buffer_release(&bundle->room);
        return is_spooled;
    }
    inference_copy_update(&bundle->evidence, held->inference);
    task_ring_start(&held->bundles, look_for_news);
    return !task_ring_is_full(&held->bundles) ||
           spool_bundle(held, task_ring_take(&held->bundles), error);
}

bool held_records_settle(struct held_records *held, struct error *error)
{
    bool is_spooled = spool_at_once(held, next_bundle(held), error);
    task_ring_release(&held->bundles, release_bundle);
    return is_spooled;
}

static void digest_records(struct task *task)
{
    struct bundle *bundle = (struct bundle *)task;
    struct byte_reader reader = {.rest = buffer_slice(&bundle->entries)};
    if (!bundle->digester)
        return;
    if (!bundle->worker)
        bundle->worker = bundle->digester->open(bundle->digester);
    arena_reset(&bundle->arena);
    for (size_t i = 0; reader.rest.size; i++) {
        ARRAY_RESERVE(bundle->digests, bundle->capacity, i + 1);
        bundle->digests[i] =
            bundle->digester->digest(bundle->worker, take_entry(bundle, &reader), &bundle->arena);
    }
}

static bool hand_over(struct bundle *bundle, struct held_record_taker taker, struct error *error)
{
    struct byte_reader reader = {.rest = buffer_slice(&bundle->entries)};
    for (size_t i = 0; reader.rest.size; i++)
        if (!taker.take(taker.self, take_entry(bundle, &reader),
                        bundle->digester ? bundle->digests[i] : NULL, error))
            return false;
    if (bundle->entries.size > BUNDLE_MEMORY) {
        buffer_release(&bundle->entries);
        buffer_release(&bundle->room);
    }
    return true;
}

static bool replay_all(struct held_records *held, struct spool_reader *reader,
                       struct held_record_taker taker, struct error *error)
{
    while (spool_has_more(reader)) {
        struct bundle *bundle = next_bundle(held);
        struct slice entries;
        if (!spool_read(reader, &entries, error))
            return false;
        bundle->entries.size = 0;
        buffer_add(&bundle->entries, entries);
        bundle->digester = taker.digester;
        task_ring_start(&held->bundles, digest_records);
        bool takes_all = !spool_has_more(reader) || entries.size > BUNDLE_MEMORY;
        while (takes_all ? !task_ring_is_empty(&held->bundles) : task_ring_is_full(&held->bundles))
            if (!hand_over(task_ring_take(&held->bundles), taker, error))
                return false;
    }
    return true;
}

bool held_records_replay(struct held_records *held, struct held_record_taker taker,
                         struct error *error)
{
    struct spool_reader reader = {.spool = &held->spool};
    bool is_replayed = replay_all(held, &reader, taker, error);
    task_ring_release(&held->bundles, release_bundle);
    spool_reader_release(&reader);
    spool_clear(&held->spool);
    return is_replayed;
}
