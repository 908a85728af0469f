#include "ops/join/lefts.h"

enum {
    RECORD_CHUNK = 128 << 10,
    /* What may stay in memory. More would save little time, as the files are in the page cache. */
    RECORD_PARTS = 64,
    MOST_RECORDS_HELD = 4 << 20,
    PROBE_PARTS = 16,
    MOST_PROBES_HELD = 16 << 20,
    /* Of a row, only the nearest and an audit need what comes before this. */
    ROW_TAIL = offsetof(struct right_row, size)
};

/* A record is this head; then if it starts a run, a left_run; then if the join needs whole rows its
 * time and its key, after the key's size; and then its text. */
struct __attribute__((packed)) left_head {
    uint32_t line;
    uint8_t partition;
    bool has_probe : 1, starts_run : 1;
};

static_assert(MOST_PARTITIONS - 1 <= UINT8_MAX, "a head has room for its partition");

static bool needs_whole_rows(const struct join *join)
{
    return join->rule_count > 1;
}

void lefts_init(struct lefts *lefts, const struct join *join, const struct budget *budget)
{
    size_t limit = (size_t)budget->limit;
    *lefts = (struct lefts){.join = join, .count = join->rights.count};
    size_t records_held = MIN(limit / RECORD_PARTS, MOST_RECORDS_HELD);
    partitions_init(&lefts->records, 1, records_held < RECORD_CHUNK ? DIVIDED_CHUNK : RECORD_CHUNK,
                    records_held);
    partitions_init(&lefts->probes, 2 * lefts->count, DIVIDED_CHUNK,
                    MIN(limit / PROBE_PARTS, MOST_PROBES_HELD));
}

void lefts_release(struct lefts *lefts)
{
    partitions_release(&lefts->records);
    partitions_release(&lefts->probes);
    for (size_t i = 0; i < JOIN_MOST_RULES; i++)
        buffer_release(&lefts->answers[i]);
}

/* Adding */

static void note_shape(struct lefts *lefts, const struct shape *shape)
{
    for (size_t i = 0; i < MIN(lefts->shape_count, MOST_LISTED_SHAPES); i++)
        if (lefts->shapes[i] == shape)
            return;
    if (lefts->shape_count < MOST_LISTED_SHAPES)
        lefts->shapes[lefts->shape_count] = shape;
    lefts->shape_count = MIN(lefts->shape_count, MOST_LISTED_SHAPES) + 1;
}

bool lefts_are_known(const struct lefts *lefts, struct joined *joined)
{
    if (lefts->shape_count > MOST_LISTED_SHAPES)
        return false;
    for (size_t i = 0; i < lefts->shape_count; i++)
        if (!joined_knows(joined, lefts->shapes[i]))
            return false;
    return true;
}

static bool add_probe(struct lefts *lefts, size_t partition, const struct left_row *left,
                      struct error *error)
{
    struct slice key = left->entry->key.bytes;
    size_t most = sizeof left->time + key.size;
    char *to = partitions_begin_item(&lefts->probes, partition, most, error);
    if (!to)
        return false;
    if (lefts->join->config->time)
        to = mempcpy(to, &left->time, sizeof left->time);
    partitions_end_item(&lefts->probes, partition, most, slice_copy(to, key));
    return true;
}

/* `run` is NULL unless the record starts it. */
static bool add_record(struct lefts *lefts, size_t partition, const struct left_row *left,
                       const struct left_run *run, struct error *error)
{
    const struct record *record = &left->entry->record;
    struct slice key = left->entry->key.bytes;
    struct left_head head = {.line = record->line,
                             .partition = (uint8_t)partition,
                             .has_probe = left->usable,
                             .starts_run = run != NULL};
    size_t most =
        sizeof head + sizeof *run + sizeof left->time + sizeof key.size + key.size + record->size;
    char *to = partitions_begin_item(&lefts->records, 0, most, error);
    if (!to)
        return false;
    to = mempcpy(to, &head, sizeof head);
    if (run)
        to = mempcpy(to, run, sizeof *run);
    if (needs_whole_rows(lefts->join)) {
        to = mempcpy(to, &left->time, sizeof left->time);
        to = slice_copy(mempcpy(to, &key.size, sizeof key.size), key);
    }
    partitions_end_item(&lefts->records, 0, most, slice_copy(to, record_text(record)));
    return true;
}

bool lefts_add(struct lefts *lefts, struct entries entries, uint64_t number, struct error *error)
{
    const struct record *last = NULL;
    for (size_t i = 0; i < entries.count; i++) {
        struct left_row left = left_row_of(lefts->join, entries_at(entries, i));
        const struct record *record = &left.entry->record;
        size_t partition = partition_among(lefts->count, left.entry->key.hash);
        struct left_run run = {number + i, record->shape, *record->origin};
        bool starts_run = !last || record->shape != last->shape || record->origin != last->origin;
        if (starts_run)
            note_shape(lefts, record->shape);
        if (left.usable && !add_probe(lefts, partition, &left, error))
            return false;
        if (!add_record(lefts, partition, &left, starts_run ? &run : NULL, error))
            return false;
        last = record;
    }
    return true;
}

/* Answering */

bool lefts_read_probe(struct lefts *lefts, size_t partition, struct probe *probe,
                      struct error *error)
{
    struct slice item = partitions_read(&lefts->probes, partition, error);
    if (!item.data)
        return false;
    probe->time = 0;
    if (lefts->join->config->time) {
        probe->time = (int64_t)load_word(item.data);
        item = slice_from(item, sizeof probe->time);
    }
    probe->key = map_key_of(item);
    return true;
}

void lefts_drop_probes(struct lefts *lefts, size_t partition)
{
    partitions_drop(&lefts->probes, partition);
}

bool lefts_add_answer(struct lefts *lefts, size_t partition, const struct right_row *row,
                      struct error *error)
{
    struct slice bytes = SLICE("");
    if (row)
        bytes = slice_from(right_row_bytes(row), needs_whole_rows(lefts->join) ? 0 : ROW_TAIL);
    return partitions_add(&lefts->probes, lefts->count + partition, bytes, error);
}

/* Writing */

static bool read_next(struct lefts *lefts, struct error *error)
{
    lefts->next = (struct slice){0};
    if (!partitions_unread(&lefts->records, 0))
        return true;
    lefts->next = partitions_read(&lefts->records, 0, error);
    if (!lefts->next.data)
        return false;
    const struct left_head *head = (const struct left_head *)lefts->next.data;
    if (head->starts_run)
        memcpy(&lefts->run, head + 1, sizeof lefts->run);
    return true;
}

bool lefts_begin_writing(struct lefts *lefts, struct error *error)
{
    return read_next(lefts, error);
}

/* The row is put in `room`, and is NULL if there is none. */
static bool read_answer(struct lefts *lefts, const struct left_head *head, struct buffer *room,
                        const struct right_row **row, struct error *error)
{
    *row = NULL;
    if (!head->has_probe)
        return true;
    struct slice bytes = partitions_read(&lefts->probes, lefts->count + head->partition, error);
    if (!bytes.size)
        return bytes.data != NULL;
    size_t left_out = needs_whole_rows(lefts->join) ? 0 : ROW_TAIL;
    char *to = buffer_reserve(room, left_out + bytes.size);
    slice_copy(to + left_out, bytes);
    *row = (const struct right_row *)to;
    return true;
}

static bool write_answers(struct lefts *lefts, struct join *join, const struct left_head *head,
                          const struct left_row *left, struct error *error)
{
    const struct right_row *answers[JOIN_MOST_RULES] = {0};
    for (size_t rule = 0; rule < join->rule_count; rule++)
        if (!read_answer(lefts, head, &lefts->answers[rule], &answers[rule], error))
            return false;
    return outcome_answers(join, left, answers, error);
}

static bool write_partners(struct lefts *lefts, struct join *join, const struct left_head *head,
                           const struct record *left, struct error *error)
{
    for (bool matched = false;; matched = true) {
        const struct right_row *row;
        if (!read_answer(lefts, head, lefts->answers, &row, error))
            return false;
        if (!row)
            return outcome_left(join, left, matched, error);
        if (writes_pairs(join) && !outcome_pair(join, left, row, error))
            return false;
    }
}

static bool write_next(struct lefts *lefts, struct join *join, struct error *error)
{
    const struct left_head *head = (const struct left_head *)lefts->next.data;
    struct byte_reader reader = {.rest = lefts->next};
    bytes_take(&reader, sizeof *head + (head->starts_run ? sizeof lefts->run : 0));
    struct entry entry = {0};
    struct left_row left = {.entry = &entry, .usable = head->has_probe};
    if (needs_whole_rows(join)) {
        left.time = (int64_t)bytes_take_number(&reader, sizeof left.time);
        entry.key.bytes = bytes_take(&reader, bytes_take_number(&reader, sizeof(size_t)));
    }
    entry.record = (struct record){.data = reader.rest.data,
                                   .size = (uint32_t)reader.rest.size,
                                   .line = head->line,
                                   .shape = lefts->run.shape,
                                   .origin = &lefts->run.origin};
    if (join->is_asof)
        return write_answers(lefts, join, head, &left, error);
    return write_partners(lefts, join, head, &entry.record, error);
}

bool lefts_write_run(struct lefts *lefts, struct join *join, struct error *error)
{
    struct merger *merger = &join->context->merger;
    uint64_t number = lefts->run.number;
    merger_tag_record(merger, number);
    while (lefts->next.data && lefts->run.number == number && !merger_is_full(merger))
        if (!write_next(lefts, join, error) || !read_next(lefts, error))
            return false;
    return true;
}
