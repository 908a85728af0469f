/* A keyed table on disk.
 *
 * Each row has a home in a spool, in the order in which the rows were first written, and an index
 * leads from the hash of a key to the home. A spill writes the new rows at the end, writes back the
 * fetched ones that have changed, and frees them all. A changed row is written over itself. One
 * that has outgrown its room goes to the end, and its home says where.
 *
 * A removed row is marked so at its home. Once most rows in the spool are removed ones, the rest
 * are copied to a new spool and index, so that an endless stream does not fill the disk. */
#include "store/overflow.h"

#include <assert.h>
#include <stdlib.h>

#include "store/disk_index.h"
#include "store/keyed_timers.h"
#include "store/spool.h"

enum {
    LOOKUP_SIZE = 384,
    SLACK = 8,
    /* A timed row whose payload spills as more bytes than this is fetched again at once. It would
     * cost each of its records that much to read, so it is better to say that memory is short. */
    LARGE_PAYLOAD = 16 << 10
};

enum item_kind {
    AT_HOME,
    FORWARDED, /* The offset of the row follows. */
    AWAY,      /* A row that some home leads to, or once did. */
    REMOVED
};

/* After an item's kind. The key, the row's data and its payload follow; then in a timed table the
 * time of its timer; then any origin; and then any spare room. */
struct __attribute__((packed)) image {
    const struct shape *shape;
    uint32_t key_size, version_size, notes_size, text_size, payload_size;
    bool live : 1, marked : 1, has_origin : 1;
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
    uint64_t rows, removed_rows; /* Of the homes in `items`. */
    struct fetched *fetched;
    size_t fetched_count, fetched_capacity;
    struct buffer item;
    struct buffer large_keys; /* While spilling. */
};

static bool has_plain_payload(const struct keyed_table *table)
{
    return !table->payload_type || !table->payload_type->spill;
}

static const struct image *image_in(struct slice item)
{
    return (const struct image *)(item.data + 1);
}

static struct slice key_in(struct slice item)
{
    return (struct slice){(const char *)(image_in(item) + 1), image_in(item)->key_size};
}

static bool is_mostly_removed(const struct keyed_table *table)
{
    return table->overflow->removed_rows > own_count(table);
}

/* Writing */

/* Puts the row in the overflow's `item`, and returns the part of that after its kind. */
static struct slice make_item(struct keyed_table *table, struct keyed_row *row, enum item_kind kind)
{
    struct buffer *item = &table->overflow->item;
    struct row_contents contents = keyed_row_contents(row);
    struct image image = {.shape = row->shape,
                          .key_size = row->key_size,
                          .version_size = (uint32_t)contents.version.size,
                          .notes_size = (uint32_t)contents.notes.size,
                          .text_size = contents.record.size,
                          .live = row->live,
                          .marked = row->marked,
                          .has_origin = row->has_origin};
    item->size = 0;
    buffer_add_byte(item, (char)kind);
    buffer_add(item, (struct slice){(const char *)&image, sizeof image});
    buffer_add(item, keyed_row_key(row));
    buffer_add(item,
               slice_between(contents.version.data, slice_end(record_text(&contents.record))));

    size_t payload_start = item->size;
    if (has_plain_payload(table))
        buffer_add(item, (struct slice){keyed_row_payload(row), table->payload_size});
    else
        table->payload_type->spill(table->payload_context, keyed_row_payload(row), item);
    size_t payload_size = item->size - payload_start;
    ((struct image *)(item->data + 1))->payload_size = (uint32_t)payload_size;

    if (table->timers)
        bytes_put_number(item, (uint64_t)row->due, sizeof row->due);
    if (row->has_origin)
        buffer_add(item, (struct slice){(const char *)origin_of(row), sizeof(struct row_origin)});
    if (table->timers && payload_size > LARGE_PAYLOAD)
        codec_put_bytes(&table->overflow->large_keys, keyed_row_key(row));
    return slice_from(buffer_slice(item), 1);
}

static bool write_back(struct keyed_table *table, const struct fetched *fetched,
                       struct error *error)
{
    struct overflow *overflow = table->overflow;
    struct buffer *item = &overflow->item;
    enum item_kind kind = fetched->place == fetched->home ? AT_HOME : AWAY;
    if (hash_bytes(make_item(table, fetched->row, kind)) == fetched->checksum)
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

/* Frees the rows that were removed after they had been fetched, and lists only the others. */
static void drop_removed(struct keyed_table *table)
{
    struct overflow *overflow = table->overflow;
    size_t kept = 0;
    for (size_t i = 0; i < overflow->fetched_count; i++) {
        struct keyed_row *row = overflow->fetched[i].row;
        if (!row->is_removed) {
            overflow->fetched[kept++] = overflow->fetched[i];
            continue;
        }
        row->is_fetched = false;
        keyed_table_let_go(table, row);
    }
    overflow->fetched_count = kept;
}

static int compare_places(const void *a, const void *b)
{
    return COMPARE(((const struct fetched *)a)->place, ((const struct fetched *)b)->place);
}

static bool write_fetched(struct keyed_table *table, struct error *error)
{
    struct overflow *overflow = table->overflow;
    if (overflow->fetched_count)
        qsort(overflow->fetched, overflow->fetched_count, sizeof *overflow->fetched,
              compare_places);
    for (size_t i = 0; i < overflow->fetched_count; i++)
        if (!write_back(table, &overflow->fetched[i], error))
            return false;
    return true;
}

/* The row after `row` of those that are not on disk, or with NULL the first. */
static struct keyed_row *next_new_row(const struct keyed_table *table, struct keyed_row *row,
                                      size_t *slot)
{
    if (!table->timers)
        return row ? row->next : table->first;
    do
        row = row_map_next(&table->map, slot);
    while (row && row->is_fetched);
    return row;
}

/* Frees the rows before it adds to the index, which needs memory too. */
static bool write_new_and_free(struct keyed_table *table, struct error *error)
{
    struct overflow *overflow = table->overflow;
    struct index_slot *slots = memory_alloc((own_count(table) - overflow->rows) * sizeof *slots);
    size_t count = 0, slot = 0;
    bool written = true;
    for (struct keyed_row *row = NULL; written && (row = next_new_row(table, row, &slot));) {
        slots[count++] =
            (struct index_slot){keyed_row_map_key(row).hash, spool_size(&overflow->items) + 1};
        make_item(table, row, AT_HOME);
        buffer_repeat(&overflow->item, 0, SLACK);
        written = spool_add(&overflow->items, buffer_slice(&overflow->item), error);
    }
    overflow->rows = own_count(table);
    keyed_table_free_held(table);
    memory_free(overflow->fetched);
    overflow->fetched = NULL;
    overflow->fetched_count = overflow->fetched_capacity = 0;
    written = written && spool_flush(&overflow->items, error) &&
              disk_index_add(&overflow->index, slots, count, error);
    memory_free(slots);
    return written;
}

/* Reading */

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

static bool read_next_home(struct overflow *overflow, struct fetched *where, struct slice *item,
                           struct error *error)
{
    for (;;) {
        if (!read_row(overflow, &overflow->scan, where, item, error))
            return false;
        bool is_stray = *item->data == AWAY && where->home == where->place;
        if (!is_stray && *item->data != REMOVED)
            return true;
    }
}

/* False if the key has no row on disk, or if the disk has failed. */
static bool look_up(struct keyed_table *table, const struct map_key *key, struct fetched *where,
                    struct slice *item)
{
    struct overflow *overflow = table->overflow;
    struct error error;
    uint64_t cursor = 0, number;
    while (disk_index_find(&overflow->index, key->hash, &cursor, &number, &error)) {
        if (!number)
            return false;
        overflow->lookup.offset = number - 1;
        if (!read_row(overflow, &overflow->lookup, where, item, &error))
            break;
        if (*item->data != REMOVED && slice_equal(key_in(*item), key->bytes))
            return true;
    }
    return workspace_fail(table->workspace, &error);
}

/* Makes a row in memory of an item. */
static struct keyed_row *admit(struct keyed_table *table, const struct map_key *key,
                               struct slice item, struct fetched where)
{
    struct overflow *overflow = table->overflow;
    const struct image *image = image_in(item);
    struct row_contents contents = {.version = {slice_end(key_in(item)), image->version_size}};
    contents.notes = (struct slice){slice_end(contents.version), image->notes_size};
    contents.record = (struct record){
        .data = slice_end(contents.notes), .size = image->text_size, .shape = image->shape};
    struct slice payload = {slice_end(record_text(&contents.record)), image->payload_size};
    const char *end = slice_end(payload);

    struct keyed_row *row = keyed_table_hold(
        table, key, (size_t)(payload.data - contents.version.data), image->has_origin);
    keyed_table_set(table, row, &contents);
    row->live = image->live;
    row->marked = image->marked;
    row->is_fetched = true;
    if (has_plain_payload(table))
        memcpy(keyed_row_payload(row), payload.data, payload.size);
    else
        table->payload_type->recall(table->payload_context, keyed_row_payload(row),
                                    &(struct byte_reader){.rest = payload});
    if (table->timers) {
        row->due = (int64_t)load_word(end);
        end += sizeof row->due;
    }
    if (image->has_origin) {
        memcpy(origin_of(row), end, sizeof(struct row_origin));
        end += sizeof(struct row_origin);
    }

    where.row = row;
    where.room = item.size;
    where.checksum = hash_bytes(slice_between(item.data + 1, end));
    ARRAY_RESERVE(overflow->fetched, overflow->fetched_capacity, overflow->fetched_count + 1);
    overflow->fetched[overflow->fetched_count++] = where;
    return row;
}

struct keyed_row *overflow_fetch(struct keyed_table *table, const struct map_key *key)
{
    struct fetched where = {0};
    struct slice item = SLICE("");
    return look_up(table, key, &where, &item) ? admit(table, key, item, where) : NULL;
}

struct keyed_row *overflow_next(struct keyed_cursor *cursor)
{
    struct keyed_table *table = cursor->table;
    struct fetched where;
    struct slice item;
    struct error error;
    /* New rows need a home to be found. Compacting now keeps a later spill from moving the homes.
     */
    bool is_settled = table->overflow->rows == own_count(table) && !is_mostly_removed(table);
    bool read = is_settled || overflow_spill(&table->spiller, &error);
    struct overflow *overflow = table->overflow;
    /* A cursor that began in memory passes over the rows that it has had. */
    uint64_t steps = 1;
    if (!cursor->on_disk) {
        overflow->scan.offset = 0;
        steps += cursor->visited;
        cursor->on_disk = true;
    }
    for (; read && steps; steps--)
        read = read_next_home(overflow, &where, &item, &error);
    if (!read) {
        workspace_fail(table->workspace, &error);
        return NULL;
    }
    struct map_key key = map_key_of(key_in(item));
    struct keyed_row *row = row_map_find(&table->map, &key);
    return row ? row : admit(table, &key, item, where);
}

/* Removing */

void overflow_remove(struct keyed_table *table, const struct keyed_row *row)
{
    static const char removed = REMOVED;
    struct overflow *overflow = table->overflow;
    struct fetched where;
    struct slice item;
    struct error error;
    overflow->rows--;
    overflow->removed_rows++;
    struct map_key key = keyed_row_map_key(row);
    if (look_up(table, &key, &where, &item) &&
        !spool_overwrite(&overflow->items, where.home, (struct slice){&removed, 1}, &error))
        workspace_fail(table->workspace, &error);
}

static struct overflow *open_overflow(const struct keyed_table *table)
{
    struct overflow *overflow = memory_zeroed(1, sizeof *overflow);
    overflow->index.filter_bytes = budget_share(table->workspace->budget, 8);
    overflow->lookup = (struct spool_reader){.spool = &overflow->items, .read_size = LOOKUP_SIZE};
    overflow->scan.spool = &overflow->items;
    return overflow;
}

static void free_overflow(struct overflow *overflow)
{
    spool_release(&overflow->items);
    disk_index_release(&overflow->index);
    spool_reader_release(&overflow->lookup);
    spool_reader_release(&overflow->scan);
    buffer_release(&overflow->item);
    buffer_release(&overflow->large_keys);
    memory_free(overflow->fetched);
    memory_free(overflow);
}

/* Copies the next `count` rows of one overflow to another. */
static bool copy_rows(struct overflow *to, struct overflow *from, struct index_slot *slots,
                      size_t count, struct error *error)
{
    static const char at_home = AT_HOME;
    for (size_t i = 0; i < count; i++) {
        struct fetched where;
        struct slice item;
        if (!read_next_home(from, &where, &item, error))
            return false;
        slots[i] = (struct index_slot){hash_bytes(key_in(item)), spool_size(&to->items) + 1};
        if (!spool_add_parts(&to->items, (struct slice){&at_home, 1}, slice_from(item, 1), error))
            return false;
    }
    to->rows += count;
    return spool_flush(&to->items, error) && disk_index_add(&to->index, slots, count, error);
}

static bool compact(struct keyed_table *table, struct error *error)
{
    assert(!table->map.count);
    struct overflow *old = table->overflow, *fresh = open_overflow(table);
    size_t most = budget_share(table->workspace->budget, 8) / sizeof(struct index_slot);
    struct index_slot *slots = memory_alloc(MIN(most, old->rows) * sizeof *slots);
    bool copied = true;
    old->scan.offset = 0;
    while (copied && fresh->rows < old->rows)
        copied = copy_rows(fresh, old, slots, MIN(most, old->rows - fresh->rows), error);
    memory_free(slots);
    table->overflow = copied ? fresh : old;
    free_overflow(copied ? old : fresh);
    return copied;
}

/* Spilling */

static void fetch_large_rows(struct keyed_table *table, struct slice keys)
{
    struct byte_reader reader = {.rest = keys};
    while (reader.rest.size) {
        struct map_key key = map_key_of(codec_take_bytes(&reader));
        overflow_fetch(table, &key);
    }
}

bool overflow_spill(struct spiller *spiller, struct error *error)
{
    struct keyed_table *table = (struct keyed_table *)spiller;
    if (!table->overflow)
        table->overflow = open_overflow(table);
    table->is_partly_on_disk = true;
    struct overflow *overflow = table->overflow;
    if (table->timers && !keyed_timers_spill(table, error))
        return false;
    drop_removed(table);
    if (!write_fetched(table, error) || !write_new_and_free(table, error))
        return false;
    buffer_release(&overflow->item);

    struct buffer large_keys = overflow->large_keys;
    overflow->large_keys = (struct buffer){0};
    bool is_sound = !is_mostly_removed(table) || compact(table, error);
    if (is_sound)
        fetch_large_rows(table, buffer_slice(&large_keys));
    buffer_release(&large_keys);
    return is_sound && workspace_check(table->workspace, error);
}

uint64_t keyed_table_spilled_size(const struct keyed_table *table)
{
    return table->overflow ? spool_size(&table->overflow->items) : 0;
}

void overflow_close(struct keyed_table *table)
{
    if (!table->overflow)
        return;
    drop_removed(table);
    free_overflow(table->overflow);
    table->overflow = NULL;
}
