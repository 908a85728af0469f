#include "store/table_shards.h"

#include <assert.h>

#include "base/pages.h"
#include "store/codec.h"
#include "store/keyed_timers.h"
#include "store/overflow.h"
#include "store/saved_rows.h"

static bool is_all_in_memory(const struct keyed_table *table)
{
    return !table->overflow && !table->unfetched_count;
}

bool keyed_table_can_deal(const struct keyed_table *whole)
{
    return is_all_in_memory(whole) &&
           (!whole->second_table || is_all_in_memory(whole->second_table));
}

/* `hash` is that of the row's own key. */
static size_t shard_of_row(const struct keyed_table *table, const struct keyed_row *row,
                           uint64_t hash, size_t count)
{
    if (table->version_is_record_key)
        hash = hash_bytes(keyed_row_contents(row).version);
    return shard_of_hash(hash, count);
}

/* Takes the rows in the order of their slots, so that they fill the other maps in order too. Those
 * must have room for them already. */
static void move_rows(struct keyed_table *from, struct keyed_table **to, size_t count)
{
    if (from->timers)
        keyed_timers_forget_all(from);
    size_t cursor = 0;
    for (struct keyed_row *row; (row = row_map_next(&from->map, &cursor));) {
        uint64_t hash = keyed_row_map_key(row).hash;
        struct keyed_table *table = to[count > 1 ? shard_of_row(from, row, hash, count) : 0];
        row_map_insert(&table->map, row, hash);
        table->count++;
        table->held_count++;
        table->usual_key_size = from->usual_key_size;
        table->usual_front_size = from->usual_front_size;
        if (table->timers)
            keyed_timers_adopt(table, row);
    }
    row_map_release(&from->map);
    from->count = from->held_count = 0;
}

/* Each shard has few rows at first, but together they would miss the address cache as one does.
 * With more than a few shards, the empty room would cost more than that. */
enum {
    FEW_SHARDS = 4
};

static void use_huge_pages(struct keyed_table *table)
{
    row_map_reserve(&table->map, HUGE_PAGE / sizeof *table->map.slots / 2 - 1);
    table->pool.chunk_size = HUGE_PAGE;
}

static void deal_rows(struct keyed_table *whole, struct keyed_table **tables, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        row_map_reserve(&tables[i]->map, whole->count / count + whole->count / count / 8);
        if (keyed_table_is_large(whole) && count <= FEW_SHARDS)
            use_huge_pages(tables[i]);
    }
    /* Each row gets a reminder in memory, in place of any in the segments. */
    while (whole->saved && saved_rows_first_timer(whole) && !workspace_has_failed(whole->workspace))
        saved_rows_use_timer(whole);
    move_rows(whole, tables, count);
}

static void deal_second_table(struct keyed_table *whole, struct table_shard **shards, size_t count)
{
    struct keyed_table *tables[MOST_SHARDS];
    for (size_t i = 0; i < count; i++)
        tables[i] = shards[i]->rows->second_table;
    deal_rows(whole, tables, count);
}

static void tell_segments_of_removals(struct keyed_table *whole, struct keyed_table *table)
{
    struct byte_reader reader = {.rest = buffer_slice(&table->removed_origins)};
    while (reader.rest.size) {
        struct row_origin origin;
        memcpy(&origin, bytes_take(&reader, sizeof origin).data, sizeof origin);
        saved_rows_remove(whole, codec_take_bytes(&reader), &origin);
    }
    buffer_release(&table->removed_origins);
}

static void gather_second_table(struct keyed_table *whole, struct table_shard **shards,
                                size_t count)
{
    uint64_t total = 0;
    for (size_t i = 0; i < count; i++)
        total += shards[i]->rows->second_table->count;
    row_map_reserve(&whole->map, total);
    for (size_t i = 0; i < count; i++) {
        tell_segments_of_removals(whole, shards[i]->rows->second_table);
        move_rows(shards[i]->rows->second_table, &whole, 1);
        pool_take_over(&whole->pool, &shards[i]->rows->second_table->pool);
    }
    keyed_table_join_budget(whole);
}

void keyed_table_deal(struct keyed_table *whole, struct table_shard **shards, size_t count)
{
    struct keyed_table *tables[MOST_SHARDS];
    assert(keyed_table_can_deal(whole) && count > 0 && count <= MOST_SHARDS);
    for (size_t i = 0; i < count; i++)
        tables[i] = shards[i]->rows;
    deal_rows(whole, tables, count);
    if (whole->second_table)
        deal_second_table(whole->second_table, shards, count);
    for (size_t i = 0; i < count; i++)
        shards[i]->noted_count = tables[i]->count;
}

/* The rows that one shard has added, from the next that is to be linked. */
struct new_rows {
    struct keyed_row *row;
    uint64_t arrival; /* Of its first record; UINT64_MAX after the last row. */
    struct byte_reader long_gaps;
};

static inline void move_to(struct new_rows *rows, struct keyed_row *row)
{
    enum {
        BYTES_AHEAD = 4096 /* A shard's rows mostly lie in their order. */
    };
    rows->row = row;
    if (!row) {
        rows->arrival = UINT64_MAX;
        return;
    }
    /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
    prefetch_to_write((const void *)((uintptr_t)row + BYTES_AHEAD), 2 * (size_t)CACHE_LINE);
    rows->arrival +=
        row->arrival_gap < LONG_GAP ? row->arrival_gap : bytes_take_varint(&rows->long_gaps);
}

/* The rows that were dealt are still in the whole table's list. The others join it in the order of
 * their first records. */
static void link_in_order(struct keyed_table *whole, struct table_shard **shards, size_t count)
{
    struct new_rows lists[MOST_SHARDS] = {0};
    for (size_t i = 0; i < count; i++) {
        lists[i].long_gaps.rest = buffer_slice(&shards[i]->long_gaps);
        move_to(&lists[i], shards[i]->rows->first);
    }
    for (;;) {
        struct new_rows *first = lists;
        for (size_t i = 1; i < count; i++)
            first = lists[i].arrival < first->arrival ? &lists[i] : first;
        struct keyed_row *row = first->row;
        if (!row)
            return;
        move_to(first, row->next);
        *(whole->last ? &whole->last->next : &whole->first) = row;
        whole->last = row;
    }
}

static void count_rows_as_moved(struct keyed_table *from, struct keyed_table *to)
{
    to->count += from->count;
    to->held_count += from->held_count;
    from->count = from->held_count = 0;
    row_map_release(&from->map);
}

void keyed_table_gather(struct keyed_table *whole, struct table_shard **shards, size_t count,
                        bool needs_lookups)
{
    uint64_t total = 0;
    link_in_order(whole, shards, count);
    for (size_t i = 0; i < count; i++) {
        total += shards[i]->rows->count;
        buffer_release(&shards[i]->long_gaps);
    }
    whole->is_list_only = !needs_lookups && !whole->timers;
    if (!whole->is_list_only)
        row_map_reserve(&whole->map, total);
    for (size_t i = 0; i < count; i++) {
        struct keyed_table *table = shards[i]->rows;
        tell_segments_of_removals(whole, table);
        if (whole->is_list_only)
            count_rows_as_moved(table, whole);
        else
            move_rows(table, &whole, 1);
        pool_take_over(&whole->pool, &table->pool);
        table->first = table->last = NULL;
    }
    keyed_table_join_budget(whole);
    if (whole->second_table)
        gather_second_table(whole->second_table, shards, count);
}
