/* A keyed table's rows in memory. Each is one allocation: the header, the payload, the key, and
 * room for its contents. Contents that outgrow the room move out to an allocation of their own. */
#include "store/overflow.h"

#include <assert.h>

#include "store/keyed_timers.h"
#include "store/saved_rows.h"

/* A key's next record is mostly a few bytes longer or shorter than its last. */
enum {
    SLACK = 6
};

ALWAYS_INLINE struct keyed_row *hold(struct keyed_table *table, const struct map_key *key,
                                     size_t size, bool has_origin)
{
    size_t reminders_size = table->timers ? sizeof(uint64_t) : 0;
    size_t origin_size = has_origin ? sizeof(struct row_origin) : 0;
    size_t fixed = sizeof(struct keyed_row) + table->payload_size + reminders_size + origin_size +
                   key->bytes.size;
    size_t room = MAX(size + SLACK, sizeof(size_t));
    size_t total = (fixed + room + POOL_STEP - 1) / POOL_STEP * POOL_STEP;
    struct keyed_row *row = pool_alloc(&table->pool, total);
    table->newest_size = total;
    char *key_bytes = (char *)row + fixed - key->bytes.size;
    slice_copy(key_bytes, key->bytes);
    *row = (struct keyed_row){.key = {{key_bytes, key->bytes.size}, key->hash},
                              .data = (char *)row + fixed,
                              .has_origin = has_origin,
                              .capacity = (uint32_t)(total - fixed)};
    if (table->timers) {
        row->due = NO_TIMER;
        *reminders_of(table, row) = 0;
    }
    if (table->payload_size)
        memset(keyed_row_payload(row), 0, table->payload_size);
    map_insert(&table->map, &row->key);
    table->held_count++;
    return row;
}

struct keyed_row *keyed_table_hold(struct keyed_table *table, const struct map_key *key,
                                   size_t size, bool has_origin)
{
    return hold(table, key, size, has_origin);
}

/* While a table fits in the cache, a lookup costs most when it meets another key's slot first,
 * which the processor cannot predict. So a small table is kept sparse, where there is memory for
 * that. */
static inline void keep_sparse(struct keyed_table *table)
{
    enum {
        FEW_ROWS = 512,
        SPARSENESS = 6,
        LEAST_MEMORY = 16 << 20
    };
    if (table->map.count < FEW_ROWS && table->workspace->budget->limit >= LEAST_MEMORY)
        map_reserve(&table->map, table->map.count * SPARSENESS);
}

void keyed_table_join_budget(struct keyed_table *table)
{
    if (table->spiller.spill || table->is_spilled_by_owner)
        return;
    assert(table->payload_size % 8 == 0);
    table->spiller = (struct spiller){.spill = overflow_spill, .count = &table->held_count};
    budget_join(table->workspace->budget, &table->spiller);
}

ALWAYS_INLINE struct keyed_row *add_own_row(struct keyed_table *table, const struct map_key *key,
                                            size_t size, bool has_origin)
{
    if (UNLIKELY(!table->spiller.spill))
        keyed_table_join_budget(table);
    keep_sparse(table);
    struct keyed_row *row = hold(table, key, size, has_origin);
    if (table->timers)
        return row;
    if (table->last)
        table->last->next = row;
    else
        table->first = row;
    table->last = row;
    return row;
}

static struct keyed_row *add_row(struct keyed_table *table, const struct map_key *key, size_t size)
{
    table->count++;
    return add_own_row(table, key, size, false);
}

struct keyed_row *keyed_table_adopt(struct keyed_table *table, const struct map_key *key,
                                    size_t size)
{
    table->unfetched_count--;
    return add_own_row(table, key, size, true);
}

struct keyed_row *keyed_table_fetch(struct keyed_table *table, const struct map_key *key)
{
    struct keyed_row *row = table->overflow ? overflow_fetch(table, key) : NULL;
    return row || !table->saved ? row : saved_rows_fetch(table, key);
}

struct keyed_row *keyed_table_row(struct keyed_table *table, const struct map_key *key, size_t size)
{
    struct keyed_row *row = keyed_table_find(table, key);
    return row ? row : add_row(table, key, size);
}

struct keyed_row *keyed_table_add(struct keyed_table *table, const struct map_key *key,
                                  const struct value *values)
{
    struct buffer *notes = &table->scratch;
    notes->size = 0;
    for (size_t i = 0; i < table->value_count; i++) {
        struct value value = values[i];
        if (value.type == VALUE_MISSING)
            value = value_null();
        codec_put_value(notes, &value);
    }
    struct keyed_row *row = add_row(table, key, notes->size);
    slice_copy(row->data, buffer_slice(notes));
    row->notes_size = (uint32_t)notes->size;
    return row;
}

void keyed_row_values(const struct keyed_table *table, const struct keyed_row *row,
                      struct value *values)
{
    struct byte_reader notes = {.rest = keyed_row_contents(row).notes};
    for (size_t i = 0; i < table->value_count; i++)
        values[i] = codec_take_own_value(&notes);
}

/* Gives the row room for `size` bytes elsewhere, and copies `kept` to the start of that. The room
 * that the row was made with then holds just its own size, which freeing the row needs. */
static void move_out(struct keyed_table *table, struct keyed_row *row, size_t size,
                     struct slice *kept)
{
    size_t capacity = size + size / 8 + SLACK, old_capacity = row->capacity;
    char *data = pool_alloc(&table->pool, capacity);
    if (kept->size)
        kept->data = memcpy(data, kept->data, kept->size);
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

void keyed_table_set_record(struct keyed_table *table, struct keyed_row *row,
                            const struct record *record)
{
    assert(!table->holds_no_records);
    struct slice kept = {row->data, (size_t)row->version_size + row->notes_size};
    if (kept.size + record->size > row->capacity)
        move_out(table, row, kept.size + record->size, &kept);
    slice_copy(row->data + kept.size, record_text(record));
    row->text_size = record->size;
    row->shape = record->shape;
    row->live = true;
}

static bool payload_owns_memory(const struct keyed_table *table)
{
    return table->payload_type && table->payload_type->release;
}

static void free_row(struct keyed_table *table, struct keyed_row *row)
{
    size_t room = row->capacity;
    table->held_count--;
    if (payload_owns_memory(table))
        table->payload_type->release(table->payload_context, keyed_row_payload(row));
    if (row->moved_out) {
        pool_free(&table->pool, row->data, row->capacity);
        memcpy(&room, slice_end(row->key.bytes), sizeof room);
    }
    pool_free(&table->pool, row, (size_t)(slice_end(row->key.bytes) - (char *)row) + room);
}

void keyed_table_let_go(struct keyed_table *table, struct keyed_row *row)
{
    if (row->is_removed && !row->is_fetched && !*reminders_of(table, row))
        free_row(table, row);
}

static void remove_from_disk(struct keyed_table *table, const struct keyed_row *row)
{
    if (row->is_fetched)
        overflow_remove(table, row);
    if (!row->has_origin)
        return;
    if (table->saved) {
        saved_rows_remove(table, row->key.bytes, origin_of(row));
        return;
    }
    buffer_add(&table->removed_origins,
               (struct slice){(const char *)origin_of(row), sizeof(struct row_origin)});
    codec_put_bytes(&table->removed_origins, row->key.bytes);
}

void keyed_table_remove(struct keyed_table *table, struct keyed_row *row)
{
    assert(table->timers && !row->is_removed);
    if (UNLIKELY(row->is_fetched || row->has_origin))
        remove_from_disk(table, row);
    table->count--;
    map_remove(&table->map, &row->key);
    row->is_removed = true;
    row->due = NO_TIMER;
    keyed_table_let_go(table, row);
}

void keyed_table_disown(struct keyed_table *table, struct keyed_row *row)
{
    if (!table->timers) {
        struct keyed_row **link = &table->first;
        for (table->last = NULL; *link != row; link = &(*link)->next)
            table->last = *link;
        *link = NULL;
    }
    table->unfetched_count++;
    map_remove(&table->map, &row->key);
    free_row(table, row);
}

void keyed_table_drop_first(struct keyed_table *table)
{
    assert(!table->timers && !table->is_partly_on_disk);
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
    /* Otherwise all that the rows hold goes with the pool. */
    if (payload_owns_memory(table) || table->pool.outsized) {
        size_t cursor = 0;
        for (struct keyed_row *row; (row = keyed_row_at(map_next(&table->map, &cursor)));)
            free_row(table, row);
        for (struct keyed_row *row = table->first, *next; table->lacks_map && row; row = next) {
            next = row->next;
            free_row(table, row);
        }
    }
    table->lacks_map = false;
    map_release(&table->map);
    pool_release(&table->pool);
    table->held_count = 0;
    table->first = table->last = NULL;
}

void keyed_table_release(struct keyed_table *table)
{
    if (table->spiller.spill)
        budget_leave(table->workspace->budget, &table->spiller);
    table->spiller.spill = NULL;
    overflow_close(table);
    if (table->saved)
        saved_rows_close(table);
    keyed_timers_forget_removed(table);
    keyed_table_free_held(table);
    keyed_timers_close(table);
    buffer_release(&table->scratch);
    table->count = table->loaded_bytes = 0;
    table->is_partly_on_disk = false;
}

/* Going through the rows */

static inline struct keyed_row *next_own(struct keyed_cursor *cursor)
{
    struct keyed_table *table = cursor->table;
    assert(!table->timers || table->overflow);
    if (cursor->visited == own_count(table) || !workspace_go_on(table->workspace))
        return NULL;
    if (table->overflow)
        cursor->row = overflow_next(cursor);
    else
        cursor->row = cursor->visited ? cursor->row->next : table->first;
    cursor->visited++;
    return cursor->row;
}

NEVER_INLINE struct keyed_row *next_of_all(struct keyed_cursor *cursor)
{
    struct keyed_row *row = saved_rows_next(cursor);
    if (row)
        return row;
    do
        row = next_own(cursor);
    while (row && row->has_origin);
    return row;
}

struct keyed_row *keyed_next(struct keyed_cursor *cursor)
{
    return UNLIKELY(cursor->table->saved) ? next_of_all(cursor) : next_own(cursor);
}

static bool each_in_memory(struct keyed_table *table, keyed_visitor *visit, void *context,
                           struct error *error)
{
    enum {
        AHEAD = 8
    };
    size_t later_slot = 0;
    for (size_t i = 0; i < AHEAD; i++)
        map_next(&table->map, &later_slot);
    struct keyed_row *row;
    for (size_t slot = 0; (row = keyed_row_at(map_next(&table->map, &slot)));) {
        const struct keyed_row *later = keyed_row_at(map_next(&table->map, &later_slot));
        if (later)
            prefetch_to_write(later, 3 * CACHE_LINE);
        if (!visit(context, row, error))
            return false;
    }
    return true;
}

bool keyed_table_each_own(struct keyed_table *table, keyed_visitor *visit, void *context,
                          struct error *error)
{
    struct keyed_row *row;
    if (table->timers && !table->overflow)
        return each_in_memory(table, visit, context, error);
    for (struct keyed_cursor cursor = {.table = table}; (row = next_own(&cursor));)
        if (!visit(context, row, error))
            return false;
    return workspace_check(table->workspace, error);
}

/* Makes every row one of the table's own, which may spill them. */
static bool fetch_saved(struct keyed_table *table, struct error *error)
{
    struct keyed_cursor cursor = {.table = table};
    saved_rows_fetch_all(table);
    while (table->unfetched_count && saved_rows_next(&cursor))
        continue;
    return workspace_check(table->workspace, error);
}

bool keyed_table_each(struct keyed_table *table, keyed_visitor *visit, void *context,
                      struct error *error)
{
    if (table->saved && !fetch_saved(table, error))
        return false;
    if (!table->overflow)
        return each_in_memory(table, visit, context, error);
    return keyed_table_each_own(table, visit, context, error);
}
