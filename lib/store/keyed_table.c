/* A keyed table's rows in memory. keyed_row.h has their layout. */
#include "store/overflow.h"

#include <assert.h>

#include "store/keyed_timers.h"
#include "store/saved_rows.h"

/* A key's next record is mostly a few bytes longer or shorter than its last. */
enum {
    SLACK = 6,
    RECORD_STEP = 16,
    MOST_ROOM = (1 << ROOM_BITS) - 1
};

/* How many bytes a new row has for its room and key. They keep the header aligned. */
static inline size_t front_size(const struct keyed_table *table, size_t key_size, size_t size)
{
    const size_t least_room = sizeof(struct moved_contents *);
    if (size > MOST_ROOM - SLACK - RECORD_STEP)
        size = 0;
    if (table->holds_no_records)
        return (key_size + MAX(size, least_room) + POOL_STEP - 1) / POOL_STEP * POOL_STEP;
    return (key_size + MAX(size + SLACK, least_room) + RECORD_STEP - 1) / RECORD_STEP * RECORD_STEP;
}

static inline size_t origin_size(bool has_origin)
{
    return has_origin ? sizeof(struct row_origin) : 0;
}

ALWAYS_INLINE struct keyed_row *hold(struct keyed_table *table, const struct map_key *key,
                                     size_t size, bool has_origin)
{
    size_t front = front_size(table, key->bytes.size, size);
    size_t before = origin_size(has_origin) + front;
    char *start = pool_alloc(&table->pool, before + sizeof(struct keyed_row) + table->payload_size);
    struct keyed_row *row = (struct keyed_row *)(start + before);
    table->usual_key_size = (uint32_t)key->bytes.size;
    table->usual_front_size = (uint32_t)front;
    slice_copy((char *)row - key->bytes.size, key->bytes);
    *row = (struct keyed_row){.key_size = (uint32_t)key->bytes.size,
                              .room = front - key->bytes.size,
                              .has_origin = has_origin};
    if (table->timers)
        row->due = NO_TIMER;
    if (table->payload_size)
        memset(keyed_row_payload(row), 0, table->payload_size);
    row_map_insert(&table->map, row, key->hash);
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
        row_map_reserve(&table->map, table->map.count * SPARSENESS);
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
    keyed_table_set(table, row,
                    &(struct row_contents){
                        .version = SLICE(""), .notes = buffer_slice(notes), .record.data = ""});
    return row;
}

void keyed_row_values(const struct keyed_table *table, const struct keyed_row *row,
                      struct value *values)
{
    struct byte_reader notes = {.rest = keyed_row_contents(row).notes};
    for (size_t i = 0; i < table->value_count; i++)
        values[i] = codec_take_own_value(&notes);
}

static void free_moved(struct keyed_table *table, struct keyed_row *row)
{
    struct moved_contents *moved = keyed_row_moved(row);
    pool_free(&table->pool, moved, sizeof *moved + moved->capacity);
}

/* Returns where `size` bytes of contents can go outside the row. They then begin with `kept`. */
NEVER_INLINE char *make_room_outside(struct keyed_table *table, struct keyed_row *row, size_t size,
                                     struct slice kept)
{
    struct moved_contents *moved = row->moved_out ? keyed_row_moved(row) : NULL;
    if (moved && size <= moved->capacity) {
        if (kept.data != moved->bytes)
            slice_copy(moved->bytes, kept);
        return moved->bytes;
    }
    size_t capacity = size + size / 8 + SLACK;
    moved = pool_alloc(&table->pool, sizeof *moved + capacity);
    moved->capacity = (uint32_t)capacity;
    slice_copy(moved->bytes, kept);
    if (row->moved_out)
        free_moved(table, row);
    *(struct moved_contents **)keyed_row_room(row) = moved;
    row->moved_out = true;
    return moved->bytes;
}

/* The same, but in the row's own room if it can be. */
static inline char *make_room(struct keyed_table *table, struct keyed_row *row, size_t size,
                              struct slice kept)
{
    char *room = keyed_row_room(row);
    if (UNLIKELY(row->moved_out || size > row->room))
        return make_room_outside(table, row, size, kept);
    if (kept.data != room)
        slice_copy(room, kept);
    return room;
}

static inline void note_sizes(struct keyed_row *row, const struct row_contents *contents)
{
    row->shape = contents->record.shape;
    if (UNLIKELY(row->moved_out)) {
        struct moved_contents *moved = keyed_row_moved(row);
        moved->version_size = (uint32_t)contents->version.size;
        moved->notes_size = (uint32_t)contents->notes.size;
        moved->text_size = contents->record.size;
        return;
    }
    row->version_in_room = contents->version.size;
    row->notes_in_room = contents->notes.size;
    row->text_in_room = contents->record.size;
}

void keyed_table_set(struct keyed_table *table, struct keyed_row *row,
                     const struct row_contents *contents)
{
    size_t size = contents->version.size + contents->notes.size + contents->record.size;
    char *notes = make_room(table, row, size, contents->version) + contents->version.size;
    slice_copy(slice_copy(notes, contents->notes), record_text(&contents->record));
    note_sizes(row, contents);
}

void keyed_table_set_record(struct keyed_table *table, struct keyed_row *row,
                            const struct record *record)
{
    assert(!table->holds_no_records);
    struct row_contents contents = keyed_row_contents(row);
    struct slice kept = slice_between(contents.version.data, contents.record.data);
    char *text = make_room(table, row, kept.size + record->size, kept) + kept.size;
    slice_copy(text, record_text(record));
    contents.record = *record;
    note_sizes(row, &contents);
    row->live = true;
}

static bool payload_owns_memory(const struct keyed_table *table)
{
    return table->payload_type && table->payload_type->release;
}

static void free_row(struct keyed_table *table, struct keyed_row *row)
{
    table->held_count--;
    if (payload_owns_memory(table))
        table->payload_type->release(table->payload_context, keyed_row_payload(row));
    if (row->moved_out)
        free_moved(table, row);
    char *start = keyed_row_room(row) - origin_size(row->has_origin);
    pool_free(&table->pool, start, (size_t)((char *)(row + 1) - start) + table->payload_size);
}

void keyed_table_let_go(struct keyed_table *table, struct keyed_row *row)
{
    if (row->is_removed && !row->is_fetched && !row->reminders)
        free_row(table, row);
}

static void remove_from_disk(struct keyed_table *table, const struct keyed_row *row)
{
    if (row->is_fetched)
        overflow_remove(table, row);
    if (!row->has_origin)
        return;
    if (table->saved) {
        saved_rows_remove(table, keyed_row_key(row), origin_of(row));
        return;
    }
    buffer_add(&table->removed_origins,
               (struct slice){(const char *)origin_of(row), sizeof(struct row_origin)});
    codec_put_bytes(&table->removed_origins, keyed_row_key(row));
}

void keyed_table_remove(struct keyed_table *table, struct keyed_row *row)
{
    assert(table->timers && !row->is_removed);
    if (UNLIKELY(row->is_fetched || row->has_origin))
        remove_from_disk(table, row);
    table->count--;
    row_map_remove(&table->map, row);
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
    row_map_remove(&table->map, row);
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
    row_map_remove(&table->map, row);
    free_row(table, row);
}

void keyed_table_free_held(struct keyed_table *table)
{
    /* Otherwise all that the rows hold goes with the pool. */
    if (payload_owns_memory(table) || table->pool.outsized) {
        size_t cursor = 0;
        for (struct keyed_row *row; (row = row_map_next(&table->map, &cursor));)
            free_row(table, row);
        for (struct keyed_row *row = table->first, *next; table->is_list_only && row; row = next) {
            next = row->next;
            free_row(table, row);
        }
    }
    table->is_list_only = false;
    row_map_release(&table->map);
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
        row_map_next(&table->map, &later_slot);
    struct keyed_row *row;
    for (size_t slot = 0; (row = row_map_next(&table->map, &slot));) {
        const struct keyed_row *later = row_map_next(&table->map, &later_slot);
        if (later)
            keyed_row_prefetch_all(table, later);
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
