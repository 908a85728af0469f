#include "run/side_shard.h"

enum {
    /* How many records ahead each cache miss is started. */
    ENTRY_AHEAD = 24,
    ROW_AHEAD = 12,
    PARTS_AHEAD = 4,
    PREFETCH_GROUP = 4,
    MOST_TEXT_AHEAD = 512,

    ENTRIES_AT_ONCE = 256 /* For `take`, between two looks at the transcript's size. */
};

struct side_shard *side_shard_open(const struct shard *whole, size_t count, size_t input,
                                   bool is_keyed)
{
    /* No two shards may share a cache line. */
    size_t size = (sizeof(struct side_shard) + CACHE_LINE - 1) / CACHE_LINE * CACHE_LINE;
    struct side_shard *self = memset(memory_aligned(size, CACHE_LINE), 0, size);
    self->input = input;
    self->is_keyed = is_keyed;
    struct memory_meter *meter = memory_charge_to(NULL);
    context_init_shard(&self->context, whole->context, count);
    struct stream_operator *logic =
        whole->logic->type->sharding->open(whole->logic, &self->context);
    assert(logic);
    self->context.is_frozen = true;
    shard_init(&self->shard, &self->context, logic);
    self->table.rows = self->context.description.table.rows;
    memory_charge_to(meter);
    return self;
}

void side_shard_close(struct side_shard *self, const struct shard *whole)
{
    struct stream_operator *logic = self->shard.logic;
    const struct sharding *sharding = whole->logic->type->sharding;
    whole->context->budget.meter.now += self->context.budget.meter.now;
    stats_absorb(&whole->context->stats, &self->context.stats);
    if (sharding->absorb)
        sharding->absorb(whole->logic, logic);
    if (logic->type->close)
        logic->type->close(logic);
    context_release(&self->context);
    memory_free(self);
}

/* A record's own rows come before those of the timers that it sets off. */
static uint64_t tag_of_record(uint32_t step)
{
    return 2 * (uint64_t)step;
}

static uint64_t tag_of_timers(uint32_t step)
{
    return 2 * (uint64_t)step + 1;
}

/* Fires the timers of the steps up to `last`. If the transcript is then full, some may be left. */
static inline bool fire_timers(struct side_shard *self, const struct round *round, uint32_t last,
                               struct error *error)
{
    struct transcript *transcript = self->context.merger.transcript;
    while (self->steps_done <= last && *self->shard.next_due <= round->watermarks[last]) {
        while (round->watermarks[self->steps_done] < *self->shard.next_due)
            self->steps_done++;
        transcript_tag_step(transcript, tag_of_timers(self->steps_done));
        self->context.watermark = round->watermarks[self->steps_done];
        if (!shard_wake(&self->shard, error))
            return false;
        if (transcript_is_full(transcript))
            return true;
        self->steps_done++;
    }
    self->steps_done = last + 1;
    return true;
}

/* What a run of records needs, to start their cache misses ahead of time. */
struct prefetcher {
    const struct round_part *part;
    const struct keyed_table *table; /* NULL if its rows stay in the cache by themselves. */
    size_t entry_size;
    bool wants_text;
    uint32_t read_spellings, key_spellings; /* Each has a bit for a column. */
    size_t entries_begun, rows_begun;
};

/* This reads the entry, which should have arrived by now. */
ALWAYS_INLINE void prefetch_row(const struct prefetcher *ahead, const struct routed_record *record)
{
    const struct entry *entry = record->entry;
    const struct keyed_row *row = NULL;
    if (ahead->table)
        row = row_map_guess(&ahead->table->map, record->hash);
    if (row)
        keyed_row_prefetch(ahead->table, row);
    if (entry->key.bytes.size > HASH_EXACT_SIZE) {
        __builtin_prefetch(entry->key.bytes.data);
        __builtin_prefetch(slice_end(entry->key.bytes) - 1);
    }
    if (ahead->table && !row) { /* A new row copies these. */
        __builtin_prefetch(entry->key.bytes.data);
        entry_prefetch_spellings(entry, ahead->key_spellings);
    }
    size_t text_size = ahead->wants_text ? MIN(entry->record.size, MOST_TEXT_AHEAD) : 0;
    for (size_t at = 0; at < text_size; at += CACHE_LINE)
        __builtin_prefetch(entry->record.data + at);
    entry_prefetch_spellings(entry, ahead->read_spellings);
}

ALWAYS_INLINE void prefetch(struct prefetcher *ahead, size_t index)
{
    const struct routed_record *records = ahead->part->records;
    size_t end = MIN(index + ENTRY_AHEAD + PREFETCH_GROUP, ahead->part->count);
    for (; ahead->entries_begun < end; ahead->entries_begun++) {
        const struct routed_record *record = &records[ahead->entries_begun];
        const char *entry = (const char *)record->entry;
        for (size_t at = 0; at < ahead->entry_size; at += CACHE_LINE)
            __builtin_prefetch(entry + at);
        __builtin_prefetch(entry + ahead->entry_size - 1);
        if (ahead->table)
            row_map_prefetch(&ahead->table->map, record->hash);
    }
    end = MIN(index + ROW_AHEAD + PREFETCH_GROUP, ahead->part->count);
    for (; ahead->rows_begun < end; ahead->rows_begun++)
        prefetch_row(ahead, &records[ahead->rows_begun]);
    if (!ahead->table || !ahead->table->prefetch_parts)
        return;
    end = MIN(index + PARTS_AHEAD + PREFETCH_GROUP, ahead->part->count);
    for (size_t i = index + PARTS_AHEAD; i < end; i++)
        keyed_table_prefetch_parts(ahead->table, records[i].hash);
}

static struct prefetcher prefetcher_for(const struct side_shard *self,
                                        const struct round_part *part)
{
    const struct request *request = context_requested(self->context.whole, self->input);
    const struct keyed_table *table = self->table.rows;
    uint32_t key_spellings = 0;
    for (size_t i = 0; table && table->value_count > 1 && i < request->key_count; i++)
        key_spellings |= request->keys[i] < 32 ? UINT32_C(1) << request->keys[i] : 0;
    return (struct prefetcher){.part = part,
                               .key_spellings = key_spellings,
                               .table = table && keyed_table_is_large(table) ? table : NULL,
                               .entry_size = entry_size(request->count),
                               .wants_text = request->writes_records,
                               .read_spellings = request->read_spellings,
                               .entries_begun = self->records_done,
                               .rows_begun = self->records_done};
}

ALWAYS_INLINE bool take_record(struct side_shard *self, const struct round *round,
                               const struct routed_record *record, int time_column,
                               struct error *error)
{
    struct context *context = &self->context;
    struct arrival arrival = {.entry = record->entry,
                              .input = self->input,
                              .number = round->records_before + record->number,
                              .time = time_column < 0 ? 0 : entry_time(record->entry, time_column),
                              .watermark = round->watermarks[record->step - 1],
                              .next_watermark = round->watermarks[record->step]};
    context->watermark = arrival.watermark;
    if (self->is_keyed)
        transcript_tag_step(context->merger.transcript, tag_of_record(record->step));
    if (!self->shard.take_one(self->shard.logic, &arrival, error))
        return false;
    if (self->table.rows)
        table_shard_note_record(&self->table, arrival.number);
    return workspace_check(&context->workspace, error);
}

static bool take_records(struct side_shard *self, const struct round_part *part,
                         struct error *error)
{
    const struct round *round = part->round;
    struct transcript *transcript = self->context.merger.transcript;
    int time_column = self->context.whole->description.inputs[self->input].time_column;
    struct prefetcher ahead = prefetcher_for(self, part);
    for (; self->records_done < part->count; self->records_done++) {
        const struct routed_record *record = &part->records[self->records_done];
        if (self->is_keyed && self->records_done % PREFETCH_GROUP == 0)
            prefetch(&ahead, self->records_done);
        if (!fire_timers(self, round, record->step - 1, error))
            return false;
        if (UNLIKELY(transcript_is_full(transcript)))
            return true;
        if (!take_record(self, round, record, time_column, error))
            return false;
    }
    if (!fire_timers(self, round, round->step_count, error))
        return false;
    if (!round->ends_stream || transcript_is_full(transcript))
        return true;
    const struct sharding *sharding = self->shard.logic->type->sharding;
    if (sharding->write_held && !self->is_keyed)
        return sharding->write_held(self->shard.logic, error);
    self->context.watermark = round_watermark(round);
    transcript_tag_step(transcript, tag_of_timers(round->step_count + 1));
    return shard_end(&self->shard, error);
}

static bool take_entries(struct side_shard *self, const struct round_part *part,
                         struct error *error)
{
    struct stream_operator *logic = self->shard.logic;
    struct entries entries = part->entries;
    if (part->round->ends_stream)
        return logic->type->sharding->write_held(logic, error);
    while (self->records_done < entries.count && !merger_is_full(&self->context.merger)) {
        size_t count = MIN(entries.count - self->records_done, ENTRIES_AT_ONCE);
        struct entries some = entries_range(entries, self->records_done, count);
        self->context.merger.record_number = part->round->records_before + self->records_done;
        self->records_done += count;
        if (!logic->type->take(logic, self->input, some, error))
            return false;
    }
    return true;
}

static bool fail(void *whole, struct slice bytes, struct error *error)
{
    (void)whole;
    memcpy(error, bytes.data, sizeof *error);
    return false;
}

/* A failure of the workspace also stops the sinks from letting out what they hold. */
static bool fail_workspace(void *whole, struct slice bytes, struct error *error)
{
    memcpy(error, bytes.data, sizeof *error);
    return workspace_fail(&((struct context *)whole)->workspace, error);
}

static void add_failure(struct side_shard *self, struct transcript *transcript,
                        const struct error *error)
{
    const struct workspace *workspace = &self->context.workspace;
    bool is_of_workspace = workspace_has_failed(workspace);
    struct buffer *bytes =
        transcript_begin_call(transcript, is_of_workspace ? fail_workspace : fail);
    error = is_of_workspace ? &workspace->failure : error;
    buffer_add(bytes, (struct slice){(const char *)error, sizeof *error});
    transcript_end_call(transcript);
}

bool side_shard_run(struct side_shard *self, const struct round_part *part,
                    struct transcript *transcript)
{
    struct error error;
    struct memory_meter *meter = memory_charge_to(&self->context.budget.meter);
    self->context.merger.transcript = transcript;
    bool has_run =
        self->shard.take_one ? take_records(self, part, &error) : take_entries(self, part, &error);
    if (!has_run)
        add_failure(self, transcript, &error);
    transcript->is_last = !has_run || !transcript_is_full(transcript);
    if (transcript->is_last)
        self->records_done = self->steps_done = 0;
    self->context.merger.transcript = NULL;
    memory_charge_to(meter);
    return has_run;
}
