/* --scd2: each key's versions in time order, with the keys in the table's order. A log of versions
 * sorts itself. For those in a table, one sort brings a key's versions together behind its rank,
 * and a second orders them by that. */
#include "ops/upsert/scd2.h"

#include "output/made_rows.h"
#include "store/sorter.h"

/* What follows the key in the versions' table: a tag and a time. */
enum {
    TIME_KEY_SIZE = 9
};

/* The value of a sorted version. Its text follows. */
struct __attribute__((packed)) version {
    const struct shape *shape; /* NULL for a delete. */
};

struct sorting {
    struct sorter by_key, by_rank;
    struct buffer key, value;
};

static bool add_by_key(struct sorting *sorting, struct slice key, struct slice time,
                       struct error *error)
{
    struct map_key group = map_key_of(key);
    sorting->key.size = 0;
    sort_key_add_group(&sorting->key, &group);
    buffer_add(&sorting->key, time);
    struct slice value = buffer_slice(&sorting->value);
    sorting->value.size = 0;
    return sorter_add(&sorting->by_key, buffer_slice(&sorting->key), value, error);
}

static bool sort_by_key(struct sorting *sorting, struct keyed_table *current,
                        struct keyed_table *versions, struct error *error)
{
    struct keyed_cursor cursor = {.table = current};
    uint64_t rank = 0;
    for (const struct keyed_row *row; (row = keyed_next(&cursor));) {
        sort_key_add_number(&sorting->value, ++rank);
        if (!add_by_key(sorting, keyed_row_key(row), SLICE(""), error))
            return false;
    }
    cursor = (struct keyed_cursor){.table = versions};
    for (const struct keyed_row *row; (row = keyed_next(&cursor));) {
        struct byte_reader parts = {keyed_row_key(row), false};
        struct slice key = codec_take_bytes(&parts);
        struct record record = keyed_row_contents(row).record;
        struct version version = {row->live ? record.shape : NULL};
        if (parts.rest.size != TIME_KEY_SIZE)
            continue;
        buffer_add(&sorting->value, (struct slice){(const char *)&version, sizeof version});
        buffer_add(&sorting->value, record_text(&record));
        if (!add_by_key(sorting, key, slice_from(parts.rest, 1), error))
            return false;
    }
    return workspace_relieve(current->workspace, error) && sorter_finish(&sorting->by_key, error);
}

static bool sort_by_rank(struct sorting *sorting, struct error *error)
{
    struct sorter *by_key = &sorting->by_key;
    uint64_t rank = 0;
    while (by_key->has_item) {
        struct slice time =
            slice_between(slice_end(sort_key_group(by_key->key)), slice_end(by_key->key));
        if (time.size) {
            sorting->key.size = 0;
            sort_key_add_number(&sorting->key, rank);
            buffer_add(&sorting->key, time);
            if (!sorter_add(&sorting->by_rank, buffer_slice(&sorting->key), by_key->value, error))
                return false;
        } else {
            /* Each key begins with its rank, which has no time. */
            rank = sort_key_number(by_key->value.data);
        }
        if (!sorter_advance(by_key, error) || !workspace_relieve(by_key->workspace, error))
            return false;
    }
    sorter_release(by_key);
    return sorter_finish(&sorting->by_rank, error);
}

/* A delete only ends the version before it, and is not written. */
static bool write_row(struct journal *journal, const struct record *record, int64_t from,
                      int64_t to, struct sink *sink, struct error *error)
{
    if (!record->shape)
        return true;
    struct value values[] = {journal_time(journal, from, &journal->texts[0]),
                             journal_time(journal, to, &journal->texts[1])};
    return sink_write(
        sink, &(struct row){.edits = &journal->edits, .values = values, .first = record}, error);
}

/* Writes the sorter's current version and advances. Its valid_to is the time of the key's next
 * version, if there is one. */
static bool write_version(struct journal *journal, struct sorting *sorting, struct sink *sink,
                          struct error *error)
{
    struct sorter *sorter = &sorting->by_rank;
    uint64_t rank = sort_key_number(sorter->key.data);
    int64_t from = sort_key_time(sorter->key.data + sizeof rank);
    sorting->value.size = 0;
    buffer_add(&sorting->value, slice_from(sorter->value, sizeof(struct version)));
    struct record record = {.data = sorting->value.data,
                            .size = (uint32_t)sorting->value.size,
                            .shape = ((const struct version *)sorter->value.data)->shape};
    if (!sorter_advance(sorter, error))
        return false;
    bool ends = sorter->has_item && sort_key_number(sorter->key.data) == rank;
    int64_t to = ends ? sort_key_time(sorter->key.data + sizeof rank) : TIME_MIN;
    return write_row(journal, &record, from, to, sink, error);
}

static void release_sorting(struct sorting *sorting)
{
    sorter_release(&sorting->by_key);
    sorter_release(&sorting->by_rank);
    buffer_release(&sorting->key);
    buffer_release(&sorting->value);
}

bool scd2_count_traceless_deletes(struct journal *journal, struct keyed_table *current,
                                  uint64_t *count, struct error *error)
{
    struct sorting sorting = {.by_key.workspace = current->workspace};
    journal_leave_log(journal);
    struct sorter *by_key = &sorting.by_key;
    bool sorted = sort_by_key(&sorting, current, &journal->versions, error);
    bool is_open = false; /* The item before was a record, which a delete would end. */
    while (sorted && by_key->has_item) {
        /* Each key begins with its rank, which has no time. */
        bool is_version = slice_end(sort_key_group(by_key->key)) < slice_end(by_key->key);
        bool has_record = is_version && ((const struct version *)by_key->value.data)->shape;
        *count += is_version && !has_record && !is_open;
        is_open = has_record;
        sorted = sorter_advance(by_key, error);
    }
    release_sorting(&sorting);
    return sorted;
}

/* All the versions are at hand, so a header can have the columns that only some of them do. */
static void announce_logged(const struct version_log *log, struct sink *sink)
{
    const struct shape *announced = NULL;
    struct version_cursor cursor = {0};
    struct buffer room = {0};
    for (struct kept_version version; sink->expect && version_log_next(log, &cursor, &version);) {
        const struct shape *shape = version.record.shape;
        if (!shape || (shape == announced && announced != &shape_unlisted))
            continue;
        struct record record = version_record(&version, &room);
        if (!sink->expect(sink, &(struct row){.edits = &no_edits, .first = &record}))
            break;
        announced = shape;
    }
    buffer_release(&room);
}

/* An item is a slot of the log. */
struct logged_rows {
    struct row_maker base;
    const struct journal *journal;
    size_t next;
};

struct logged_row {
    struct record record;
    struct buffer text;
    struct value values[2];
    struct time_text times[2];
};

static const void *next_slot(struct row_maker *base)
{
    struct logged_rows *self = (struct logged_rows *)base;
    const struct version_log *log = &self->journal->log;
    return self->next < log->count ? &log->slots[self->next++] : NULL;
}

static struct row make_logged_row(const struct row_maker *base, const void *slot, void *room)
{
    const struct journal *journal = ((const struct logged_rows *)base)->journal;
    struct logged_row *row = room;
    int64_t valid_to;
    struct kept_version version = version_log_at(&journal->log, slot, &valid_to);
    if (!version.record.shape)
        return (struct row){0};
    row->record = version_record(&version, &row->text);
    row->values[0] = journal_time(journal, version.valid_from, &row->times[0]);
    row->values[1] = journal_time(journal, valid_to, &row->times[1]);
    return (struct row){.edits = &journal->edits, .values = row->values, .first = &row->record};
}

static void release_logged_row(void *room)
{
    buffer_release(&((struct logged_row *)room)->text);
}

bool journal_write_logged(struct journal *journal, struct keyed_table *current, struct sink *sink,
                          struct error *error)
{
    version_log_sort(&journal->log, current);
    announce_logged(&journal->log, sink);
    struct logged_rows rows = {.base = {.next = next_slot,
                                        .make = make_logged_row,
                                        .room_size = sizeof(struct logged_row),
                                        .release = release_logged_row,
                                        .rows_alone = journal_rows_alone(journal)},
                               .journal = journal};
    return made_rows_write(&rows.base, sink, error);
}

bool journal_write_scd2(struct journal *journal, struct keyed_table *current, struct sink *sink,
                        struct error *error)
{
    struct sorting sorting = {.by_key.workspace = current->workspace,
                              .by_rank.workspace = current->workspace};
    bool written =
        sort_by_key(&sorting, current, &journal->versions, error) && sort_by_rank(&sorting, error);
    while (written && sorting.by_rank.has_item)
        written = write_version(journal, &sorting, sink, error);
    release_sorting(&sorting);
    return written;
}
