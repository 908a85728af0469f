#include "ops/over/batch.h"

#include "ops/over/packing.h"
#include "ops/over/sweepers.h"

enum {
    MOST_HELD = 8 << 20, /* Of records, before a file is worth making. */
    RECORD_CHUNK = 128 << 10,
    /* Partitions fill at one pace. Were this a power of two, their ends would all compete for the
     * same few sets of the cache. */
    EVENT_CHUNK = (16 << 10) - 3 * CACHE_LINE,
    TAIL_PARTS = 16, /* The events' unfinished chunks may take this part of the budget, */
    EVENT_PARTS = 6, /* and all their chunks this. */
    MOST_EVENTS_HELD = 192 << 20
};

/* A record that is put aside is this head; then if it starts a run, a run_head; then if the plan
 * has formulas its origin and its packed fields; and then its text. */
struct aside_head {
    uint8_t partition;
    bool is_narrowed : 1, starts_run : 1;
};

/* A run is of consecutive records with one shape. */
struct run_head {
    const struct shape *shape;
    uint64_t number;
};

static_assert(MOST_PARTITIONS - 1 <= UINT8_MAX, "a head has room for its partition");

static void init_events(struct over_batch *batch, size_t count, size_t most_held)
{
    partitions_init(&batch->events.partitions, count, EVENT_CHUNK, most_held);
}

void over_batch_init(struct over_batch *batch, struct histories *histories, struct answers *answers)
{
    const struct over_plan *plan = answers->plan;
    struct context *context = plan->context;
    size_t most_held = MIN(budget_share(&context->budget, 32), MOST_HELD);
    *batch = (struct over_batch){
        .plan = plan, .histories = histories, .answers = answers, .whole = batch};
    context_describe(context)->limits_itself = true;
    partitions_init(&batch->records, 1, RECORD_CHUNK, most_held);
    size_t count = budget_share(&context->budget, TAIL_PARTS) / EVENT_CHUNK;
    init_events(batch, MIN(MAX(count, 1), MOST_PARTITIONS),
                MIN(budget_share(&context->budget, EVENT_PARTS), MOST_EVENTS_HELD));
    /* A record that is set aside must be whole. */
    if (!plan->has_formula || !context->settings->rejects)
        narrowing_open(&batch->narrowing, context, &answers->edits);
    narrowing_use_digester(&batch->narrowing, context);
}

/* The shards' budgets come to half of the whole one, and what they hold to as much as it may. */
void over_batch_follow(struct over_batch *batch, struct over_batch *whole)
{
    const struct partitions *model = &whole->events.partitions;
    size_t whole_limit = budget_share(&whole->plan->context->budget, 1);
    size_t shard_count = MAX(whole_limit / 2 / budget_share(&batch->plan->context->budget, 1), 1);
    partitions_release(&batch->events.partitions);
    init_events(batch, model->count, model->most_held / shard_count);
    batch->whole = whole;
    whole->shards.items[whole->shards.count++] = &batch->events.partitions;
}

void over_batch_release(struct over_batch *batch)
{
    partitions_release(&batch->records);
    partitions_release(&batch->events.partitions);
    buffer_release(&batch->item);
}

static struct slice pack_place_and_fields(struct over_batch *batch, const struct entry *entry,
                                          const struct record *record)
{
    struct origin place = {.file = record->origin->file, .first_line = record_line(record)};
    batch->item.size = 0;
    buffer_add(&batch->item, (struct slice){(const char *)&place, sizeof place});
    pack_fields(batch->plan, entry, &batch->item);
    return buffer_slice(&batch->item);
}

static bool put_aside(struct over_batch *batch, const struct arrival *arrival, struct error *error)
{
    const struct entry *entry = arrival->entry;
    const struct record *narrowed = narrowed_record(&batch->narrowing, entry);
    const struct record *record = narrowed ? narrowed : &entry->record;
    struct aside_head head = {
        .partition = (uint8_t)partition_of_hash(&batch->events.partitions, entry->key.hash),
        .is_narrowed = narrowed != NULL,
        .starts_run = arrival->number != batch->last_subject + 1 || record->shape != batch->shape};
    struct run_head run = {.shape = record->shape, .number = arrival->number};
    batch->shape = run.shape;
    batch->last_subject = run.number;
    struct slice fields = SLICE("");
    if (batch->plan->has_formula)
        fields = pack_place_and_fields(batch, entry, record);

    size_t most = sizeof head + sizeof run + fields.size + record->size;
    char *to = partitions_begin_item(&batch->records, 0, most, error);
    if (!to)
        return false;
    to = slice_copy(to, (struct slice){(const char *)&head, sizeof head});
    if (head.starts_run)
        to = slice_copy(to, (struct slice){(const char *)&run, sizeof run});
    to = slice_copy(slice_copy(to, fields), record_text(record));
    partitions_end_item(&batch->records, 0, most, to);
    return true;
}

bool over_batch_add_subject(struct over_batch *batch, const struct arrival *arrival,
                            struct error *error)
{
    struct event event = {
        .at = arrival->time, .time = arrival->time, .is_subject = true, .arrival = arrival->number};
    return put_aside(batch, arrival, error) &&
           events_add(&batch->events, batch->plan, arrival->entry, &event, error);
}

bool over_batch_add_fact(struct over_batch *batch, const struct arrival *arrival, int64_t time,
                         int64_t known, struct error *error)
{
    struct event event = {.at = known, .time = time, .arrival = arrival->number};
    return events_add(&batch->events, batch->plan, arrival->entry, &event, error);
}

/* An answer in one part is used where it lies. On failure its data is NULL. */
static struct slice read_answer(struct over_batch *batch, size_t partition, struct error *error)
{
    size_t part_count = sweep_part_count(batch->plan);
    if (part_count == 1)
        return partitions_read(&batch->events.partitions, partition, error);
    batch->item.size = 0;
    for (size_t i = 0; i < part_count; i++) {
        struct slice part = partitions_read(&batch->events.partitions, partition, error);
        if (!part.data)
            return part;
        buffer_add(&batch->item, part);
    }
    return buffer_slice(&batch->item);
}

static bool write_subject(struct over_batch *batch, struct slice aside, struct error *error)
{
    struct byte_reader reader = {.rest = aside};
    struct aside_head head;
    struct origin place;
    memcpy(&head, bytes_take(&reader, sizeof head).data, sizeof head);
    if (head.starts_run) {
        struct run_head run;
        memcpy(&run, bytes_take(&reader, sizeof run).data, sizeof run);
        batch->shape = run.shape;
        batch->last_subject = run.number;
        merger_tag_record(&batch->plan->context->merger, batch->last_subject);
    }
    struct record record = {.shape = batch->shape};
    if (batch->plan->has_formula) {
        memcpy(&place, bytes_take(&reader, sizeof place).data, sizeof place);
        record.origin = &place;
        for (size_t i = 0; i < batch->plan->formulas.fields.count; i++)
            batch->answers->fields[i] = codec_take_own_value(&reader);
    }
    record.data = reader.rest.data;
    record.size = (uint32_t)reader.rest.size;
    const struct row_edits *edits =
        head.is_narrowed ? &batch->whole->narrowing.edits : &batch->whole->answers->edits;
    struct slice answer = read_answer(batch, head.partition, error);
    return answer.data && answers_write(batch->answers, &record, answer, edits, error);
}

bool over_batch_write(struct over_batch *batch, struct error *error)
{
    struct merger *merger = &batch->plan->context->merger;
    merger_tag_record(merger, batch->last_subject);
    while (partitions_unread(&batch->records, 0) && !merger_is_full(merger)) {
        struct slice aside = partitions_read(&batch->records, 0, error);
        if (!aside.data || !write_subject(batch, aside, error))
            return false;
    }
    return true;
}

/* Its own subjects came before any of a shard's. */
bool over_batch_finish(struct over_batch *batch, struct error *error)
{
    if (batch->is_swept)
        return true;
    batch->is_swept = true;
    struct event_sources sources = batch->shards;
    sources.items[sources.count++] = &batch->events.partitions;
    return sweep_all(batch->histories, &sources, error) && over_batch_write(batch, error);
}
