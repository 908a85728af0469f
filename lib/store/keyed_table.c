#include "store/overflow.h"

/* A key's next record is mostly a few bytes longer or shorter than its last. */
enum {
    SLACK = 6
};

static size_t fixed_size(const struct keyed_table *table, size_t key_size)
{
    return sizeof(struct keyed_row) + table->payload_size + key_size;
}

struct keyed_row *keyed_table_hold(struct keyed_table *table, const struct map_key *key,
                                   size_t size)
{
    size_t fixed = fixed_size(table, key->bytes.size),
           total =
               (fixed + MAX(size + SLACK, sizeof(size_t)) + POOL_STEP - 1) / POOL_STEP * POOL_STEP;
    struct keyed_row *row = pool_alloc(&table->pool, total);
    char *bytes = memcpy((char *)row + fixed - key->bytes.size, key->bytes.data, key->bytes.size);
    *row = (struct keyed_row){{{bytes, key->bytes.size}, key->hash},
                              .data = (char *)row + fixed,
                              .capacity = (uint32_t)(total - fixed)};
    if (table->payload_size)
        memset(keyed_row_payload(row), 0, table->payload_size);
    map_insert(&table->map, &row->key);
    return row;
}

struct keyed_row *keyed_table_row(struct keyed_table *table, const struct map_key *key, size_t size)
{
    struct keyed_row *row = keyed_table_find(table, key);
    if (row)
        return row;
    if (UNLIKELY(!table->count++)) {
        table->spiller.spill = overflow_spill;
        table->spiller.count = &table->map.count;
        budget_join(table->workspace->budget, &table->spiller);
    }
    row = keyed_table_hold(table, key, size);
    *(table->last ? &table->last->next : &table->first) = row;
    return table->last = row;
}

/* The room that a row was made with then holds just its own size, which freeing the row needs. */
static void move_out(struct keyed_table *table, struct keyed_row *row, size_t size,
                     struct slice *version)
{
    size_t capacity = size + size / 8 + SLACK, old_capacity = row->capacity;
    char *data = pool_alloc(&table->pool, capacity);
    if (version->size)
        version->data = memcpy(data, version->data, version->size);
    if (row->moved_out)
        pool_free(&table->pool, row->data, old_capacity);
    else
        memcpy(row->data, &old_capacity, sizeof old_capacity);
    row->data = data;
    row->capacity = (uint32_t)capacity;
    row->moved_out = true;
}

void keyed_table_set(struct keyed_table *table, struct keyed_row *row,
                     const struct row_contents *contents)
{
    struct slice version = contents->version;
    size_t size = version.size + contents->notes.size + contents->record.size;
    if (UNLIKELY(size > row->capacity))
        move_out(table, row, size, &version);
    if (version.data != row->data)
        slice_copy(row->data, version);
    slice_copy(slice_copy(row->data + version.size, contents->notes),
               record_text(&contents->record));
    row->version_size = (uint32_t)version.size;
    row->notes_size = (uint32_t)contents->notes.size;
    row->text_size = contents->record.size;
    row->shape = contents->record.shape;
}

static void free_row(struct keyed_table *table, struct keyed_row *row)
{
    size_t room = row->capacity;
    if (table->payload_type && table->payload_type->release)
        table->payload_type->release(table->payload_context, keyed_row_payload(row));
    if (row->moved_out) {
        pool_free(&table->pool, row->data, row->capacity);
        memcpy(&room, slice_end(row->key.bytes), sizeof room);
    }
    pool_free(&table->pool, row, fixed_size(table, row->key.bytes.size) + room);
}

void keyed_table_drop_first(struct keyed_table *table)
{
    struct keyed_row *row = table->first;
    table->first = row->next;
    if (!table->first)
        table->last = NULL;
    table->count--;
    map_remove(&table->map, &row->key);
    free_row(table, row);
}

void keyed_table_free_held(struct keyed_table *table)
{
    bool owns_more = table->payload_type && table->payload_type->release;
    size_t cursor = 0;
    for (struct keyed_row *row;
         (owns_more || table->pool.outsized) && (row = map_next(&table->map, &cursor));)
        free_row(table, row);
    map_release(&table->map);
    pool_release(&table->pool);
    table->first = table->last = NULL;
}

void keyed_table_release(struct keyed_table *table)
{
    if (table->spiller.spill)
        budget_leave(table->workspace->budget, &table->spiller);
    keyed_table_free_held(table);
    overflow_close(table->overflow);
    table->overflow = NULL;
    table->count = 0;
}

struct keyed_row *keyed_next(struct keyed_cursor *cursor)
{
    struct keyed_table *table = cursor->table;
    if (cursor->visited == table->count || !workspace_go_on(table->workspace))
        return NULL;
    cursor->row = table->overflow   ? overflow_next(cursor)
                  : cursor->visited ? cursor->row->next
                                    : table->first;
    cursor->visited++;
    return cursor->row;
}
