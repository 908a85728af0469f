/* Each row has a home in a spool, in the table's order, and the index leads to that. A row that
 * changes is written over itself; one that outgrows its room goes to the end, and its home says
 * where. */
#include "store/overflow.h"

#include <stdlib.h>

#include "store/disk_index.h"
#include "store/spool.h"

enum {
    LOOKUP_SIZE = 384,
    SLACK = 8
};

enum item_kind {
    AT_HOME,
    FORWARDED,
    AWAY
};

/* After an item's kind. The key, the row's data and its payload follow, and then any spare room. */
struct __attribute__((packed)) image {
    const struct shape *shape;
    uint32_t key_size, version_size, notes_size, text_size, payload_size;
    bool live, marked;
};

/* A row in memory that is also on disk. */
struct fetched {
    struct keyed_row *row;
    uint64_t home, place, checksum;
    size_t room;
};

struct overflow {
    struct spool items;
    struct disk_index index;
    struct spool_reader lookup, scan;
    struct fetched *fetched;
    size_t count, capacity;
    struct buffer item;
};

static bool has_plain_payload(const struct keyed_table *table)
{
    return !table->payload_type || !table->payload_type->spill;
}

/* Returns the part of the item after its kind. */
static struct slice make_item(struct keyed_table *table, struct keyed_row *row, enum item_kind kind)
{
    struct buffer *item = &table->overflow->item;
    struct image image = {row->shape,        (uint32_t)row->key.bytes.size,
                          row->version_size, row->notes_size,
                          row->text_size,    0,
                          row->live,         row->marked};
    item->size = 0;
    buffer_add_byte(item, (char)kind);
    buffer_add(item, (struct slice){(const char *)&image, sizeof image});
    buffer_add(item, row->key.bytes);
    buffer_add(item, (struct slice){row->data,
                                    (size_t)row->version_size + row->notes_size + row->text_size});
    size_t before = item->size;
    if (has_plain_payload(table))
        buffer_add(item, (struct slice){keyed_row_payload(row), table->payload_size});
    else
        table->payload_type->spill(table->payload_context, keyed_row_payload(row), item);
    ((struct image *)(item->data + 1))->payload_size = (uint32_t)(item->size - before);
    return slice_from(buffer_slice(item), 1);
}

static bool write_back(struct keyed_table *table, const struct fetched *fetched,
                       struct error *error)
{
    struct overflow *overflow = table->overflow;
    struct buffer *item = &overflow->item;
    if (hash_bytes(
            make_item(table, fetched->row, fetched->place == fetched->home ? AT_HOME : AWAY)) ==
        fetched->checksum)
        return true;
    if (item->size <= fetched->room)
        return spool_overwrite(&overflow->items, fetched->place, buffer_slice(item), error);
    struct __attribute__((packed)) {
        char kind;
        uint64_t place;
    } forward = {FORWARDED, spool_size(&overflow->items)};
    item->data[0] = AWAY;
    buffer_repeat(item, 0, item->size / 4);
    return spool_add(&overflow->items, buffer_slice(item), error) &&
           spool_overwrite(&overflow->items, fetched->home,
                           (struct slice){&forward.kind, sizeof forward}, error);
}

static bool write_new(struct keyed_table *table, struct error *error)
{
    struct overflow *overflow = table->overflow;

    struct index_slot *slots = memory_alloc((table->map.count - overflow->count) * sizeof *slots);
    size_t count = 0;
    bool written = true;
    for (struct keyed_row *row = table->first; row && written; row = row->next) {
        slots[count++] = (struct index_slot){row->key.hash, spool_size(&overflow->items) + 1};
        make_item(table, row, AT_HOME);
        buffer_repeat(&overflow->item, 0, SLACK);
        written = spool_add(&overflow->items, buffer_slice(&overflow->item), error);
    }
    keyed_table_free_held(table);
    written = written && spool_flush(&overflow->items, error) &&
              disk_index_add(&overflow->index, slots, count, error);
    memory_free(slots);
    return written;
}

static int compare_places(const void *a, const void *b)
{
    return COMPARE(((const struct fetched *)a)->place, ((const struct fetched *)b)->place);
}

bool overflow_spill(struct spiller *spiller, struct error *error)
{
    struct keyed_table *table = (struct keyed_table *)spiller;
    struct overflow *overflow = table->overflow;
    if (!overflow) {
        overflow = table->overflow = memory_zeroed(1, sizeof *overflow);
        overflow->index.filter_bytes = budget_share(table->workspace->budget, 8);
        overflow->lookup = (struct spool_reader){&overflow->items, .read_size = LOOKUP_SIZE};
        overflow->scan.spool = &overflow->items;
    }
    if (overflow->count)
        qsort(overflow->fetched, overflow->count, sizeof *overflow->fetched, compare_places);
    bool written = true;
    for (size_t i = 0; written && i < overflow->count; i++)
        written = write_back(table, &overflow->fetched[i], error);
    written = written && write_new(table, error);
    memory_free(overflow->fetched);
    overflow->fetched = NULL;
    overflow->count = overflow->capacity = 0;
    buffer_release(&overflow->item);
    return written;
}

/* Reads the item that the reader is at. If its row has gone elsewhere, reads that instead. */
static bool read_row(struct overflow *overflow, struct spool_reader *reader, struct fetched *where,
                     struct slice *item, struct error *error)
{
    where->home = where->place = reader->offset;
    if (!spool_read(reader, item, error))
        return false;
    if (*item->data != FORWARDED)
        return true;
    overflow->lookup.offset = where->place = load_word(item->data + 1);
    return spool_read(&overflow->lookup, item, error);
}

static struct slice key_in(struct slice item)
{
    const struct image *image = (const struct image *)(item.data + 1);
    return (struct slice){(const char *)(image + 1), image->key_size};
}

static struct keyed_row *admit(struct keyed_table *table, const struct map_key *key,
                               struct slice item, struct fetched where)
{
    struct overflow *overflow = table->overflow;
    const struct image *image = (const struct image *)(item.data + 1);
    struct row_contents contents = {.version = {slice_end(key_in(item)), image->version_size}};
    contents.notes = (struct slice){slice_end(contents.version), image->notes_size};
    contents.record =
        (struct record){slice_end(contents.notes), image->text_size, .shape = image->shape};
    struct slice payload = {slice_end(record_text(&contents.record)), image->payload_size};

    struct keyed_row *row = where.row =
        keyed_table_hold(table, key, (size_t)(payload.data - contents.version.data));
    keyed_table_set(table, row, &contents);
    row->live = image->live;
    row->marked = image->marked;
    if (has_plain_payload(table))
        memcpy(keyed_row_payload(row), payload.data, payload.size);
    else
        table->payload_type->recall(table->payload_context, keyed_row_payload(row),
                                    &(struct byte_reader){payload, false});
    where.room = item.size;
    where.checksum = hash_bytes(slice_between(item.data + 1, slice_end(payload)));
    ARRAY_RESERVE(overflow->fetched, overflow->capacity, overflow->count + 1);
    overflow->fetched[overflow->count++] = where;
    return row;
}

struct keyed_row *keyed_table_fetch(struct keyed_table *table, const struct map_key *key)
{
    struct overflow *overflow = table->overflow;
    struct fetched where;
    struct slice item;
    struct error error;
    for (uint64_t cursor = 0, number;
         disk_index_find(&overflow->index, key->hash, &cursor, &number, &error);) {
        if (!number)
            return NULL;
        overflow->lookup.offset = number - 1;
        if (!read_row(overflow, &overflow->lookup, &where, &item, &error))
            break;
        if (slice_equal(key_in(item), key->bytes))
            return admit(table, key, item, where);
    }
    workspace_fail(table->workspace, &error);
    return NULL;
}

static bool read_next_home(struct overflow *overflow, struct fetched *where, struct slice *item,
                           struct error *error)
{
    do {
        if (!read_row(overflow, &overflow->scan, where, item, error))
            return false;
    } while (*item->data == AWAY && where->home == where->place);
    return true;
}

struct keyed_row *overflow_next(struct keyed_cursor *cursor)
{
    struct keyed_table *table = cursor->table;
    struct overflow *overflow = table->overflow;
    struct fetched where;
    struct slice item;
    struct error error;
    bool read = !table->first || overflow_spill(&table->spiller, &error);
    if (!cursor->on_disk)
        overflow->scan.offset = 0;
    for (uint64_t i = cursor->on_disk ? cursor->visited : 0; read && i <= cursor->visited; i++)
        read = read_next_home(overflow, &where, &item, &error);
    cursor->on_disk = true;
    if (!read) {
        workspace_fail(table->workspace, &error);
        return NULL;
    }
    struct map_key key = map_key_of(key_in(item));
    struct keyed_row *row = map_find(&table->map, &key);
    return row ? row : admit(table, &key, item, where);
}

void overflow_close(struct overflow *overflow)
{
    if (!overflow)
        return;
    spool_release(&overflow->items);
    disk_index_release(&overflow->index);
    spool_reader_release(&overflow->lookup);
    spool_reader_release(&overflow->scan);
    buffer_release(&overflow->item);
    memory_free(overflow->fetched);
    memory_free(overflow);
}
