#include "ops/over/batch.h"

#include "ops/over/packing.h"
#include "ops/over/sweepers.h"

enum {
    MOST_HELD = 8 << 20 /* Of records, before a file is worth making. */
};

/* A record that is put aside is this head; then if it starts a run of consecutive records, its
 * number; then if the plan has formulas its origin and its packed
 * fields; and then its text. */
struct aside_head {
    const struct shape *shape;
    uint8_t partition;
    bool is_narrowed : 1, starts_run : 1;
} __attribute__((packed));

static_assert(MOST_PARTITIONS - 1 <= UINT8_MAX, "a head has room for its partition");

void over_batch_init(struct over_batch *batch, struct histories *histories, struct answers *answers)
{
    const struct over_plan *plan = answers->plan;
    struct context *context = plan->context;
    size_t most_held = MIN(budget_share(&context->budget, 32), MOST_HELD);
    *batch = (struct over_batch){.plan = plan,
                                 .histories = histories,
                                 .answers = answers,
                                 .records.patience = most_held,
                                 .reader.spool = &batch->records,
                                 .whole = batch};
    context_describe(context)->limits_itself = true;
    partitions_init(&batch->events, &context->budget);
    partitions_init(&batch->parts, &context->budget);
    /* A record that is set aside must be whole. */
    if (!plan->has_formula || !context->settings->rejects)
        narrowing_open(&batch->narrowing, context, &answers->edits);
    narrowing_use_digester(&batch->narrowing, context);
}

void over_batch_follow(struct over_batch *batch, struct over_batch *whole)
{
    const struct budget *budget = &batch->plan->context->budget;
    partitions_release(&batch->events);
    partitions_release(&batch->parts);
    partitions_init_like(&batch->events, budget, &whole->events);
    partitions_init_like(&batch->parts, budget, &whole->parts);
    batch->whole = whole;
    whole->shards.items[whole->shards.count++] =
        (struct event_source){&batch->events, &batch->parts};
}

void over_batch_release(struct over_batch *batch)
{
    spool_reader_release(&batch->reader);
    spool_release(&batch->records);
    partitions_release(&batch->events);
    partitions_release(&batch->parts);
    buffer_release(&batch->item);
}

static bool add_event(struct over_batch *batch, const struct entry *entry,
                      const struct event *event, struct error *error)
{
    batch->item.size = 0;
    event_pack(batch->plan, entry, event, &batch->item);
    return partitions_add(&batch->events, partition_of_hash(&batch->events, entry->key.hash),
                          buffer_slice(&batch->item), error);
}

static bool put_aside(struct over_batch *batch, const struct arrival *arrival, struct error *error)
{
    const struct entry *entry = arrival->entry;
    bool starts_run = arrival->number != batch->last_subject + 1;
    batch->last_subject = arrival->number;
    const struct record *narrowed = narrowed_record(&batch->narrowing, entry);
    const struct record *record = narrowed ? narrowed : &entry->record;
    size_t partition = partition_of_hash(&batch->events, entry->key.hash);
    struct buffer *item = &batch->item;
    item->size = 0;
    struct aside_head *head = (struct aside_head *)buffer_reserve(item, sizeof *head);
    *head = (struct aside_head){record->shape, (uint8_t)partition, narrowed != NULL, starts_run};
    item->size = sizeof *head;
    if (starts_run)
        codec_put_count(item, arrival->number);
    if (batch->plan->has_formula) {
        struct origin place = {.file = record->origin->file, .first_line = record_line(record)};
        buffer_add(item, (struct slice){(const char *)&place, sizeof place});
        pack_fields(batch->plan, entry, item);
    }
    return spool_add_parts(&batch->records, buffer_slice(item), record_text(record), error);
}

bool over_batch_add_subject(struct over_batch *batch, const struct arrival *arrival,
                            struct error *error)
{
    struct event event = {
        .at = arrival->time, .time = arrival->time, .is_subject = true, .arrival = arrival->number};
    return put_aside(batch, arrival, error) && add_event(batch, arrival->entry, &event, error);
}

bool over_batch_add_fact(struct over_batch *batch, const struct arrival *arrival, int64_t time,
                         int64_t known, struct error *error)
{
    struct event event = {.at = known, .time = time, .arrival = arrival->number};
    return add_event(batch, arrival->entry, &event, error);
}

/* An answer in one part is used where it lies. On failure its data is NULL. */
static struct slice read_answer(struct over_batch *batch, size_t partition, struct error *error)
{
    size_t part_count = sweep_part_count(batch->plan);
    if (part_count == 1)
        return partitions_read(&batch->parts, partition, error);
    batch->item.size = 0;
    for (size_t i = 0; i < part_count; i++) {
        struct slice part = partitions_read(&batch->parts, partition, error);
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
    struct record record = {.shape = head.shape};
    if (head.starts_run) {
        batch->last_subject = codec_take_count(&reader);
        merger_tag_record(&batch->plan->context->merger, batch->last_subject);
    }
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
    partitions_release(&batch->events);
    merger_tag_record(merger, batch->last_subject);
    while (spool_has_more(&batch->reader) && !merger_is_full(merger)) {
        struct slice aside;
        if (!spool_read(&batch->reader, &aside, error) || !write_subject(batch, aside, error))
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
    sources.items[sources.count++] = (struct event_source){&batch->events, &batch->parts};
    return sweep_all(batch->histories, &sources, error) && over_batch_write(batch, error);
}
