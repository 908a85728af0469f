#include "store/table_shards.h"

#include <assert.h>

#include "base/containers/heap.h"
#include "base/pages.h"
#include "store/keyed_timers.h"
#include "store/overflow.h"

bool keyed_table_can_deal(const struct keyed_table *whole)
{
    return !whole->is_partly_on_disk && !(whole->companion && whole->companion->is_partly_on_disk);
}

/* Takes the rows in the order of their slots, so that they fill the other maps in order too. Those
 * must have room for them already. */
static void move_rows(struct keyed_table *from, struct keyed_table **to, size_t count)
{
    enum {
        AHEAD = 32
    };
    if (from->timers)
        keyed_timers_forget_all(from);
    for (size_t i = 0; from->map.slots && i <= from->map.mask; i++) {
        struct map_slot slot = from->map.slots[i];
        if (from->timers)
            __builtin_prefetch(from->map.slots[(i + AHEAD) & from->map.mask].item);
        if (!slot.item)
            continue;
        uint64_t hash = slot.hash;
        if (from->is_dealt_by_version && count > 1)
            hash = map_key_of(keyed_row_contents(keyed_row_at(slot.item)).version).hash;
        struct keyed_table *table = to[shard_of_hash(hash, count)];
        map_insert_slot(&table->map, slot);
        table->count++;
        table->held_count++;
        if (table->timers)
            keyed_timers_adopt(table, keyed_row_at(slot.item));
    }
    map_release(&from->map);
    from->count = from->held_count = 0;
}

/* Each shard has few rows at first, but together they would miss the address cache as one does. */
static void use_huge_pages(struct keyed_table *table)
{
    map_reserve(&table->map, HUGE_PAGE / sizeof(struct map_slot) / 2 - 1);
    table->pool.chunk_size = HUGE_PAGE;
}

static void deal_rows(struct keyed_table *whole, struct keyed_table **tables, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        map_reserve(&tables[i]->map, whole->count / count + whole->count / count / 8);
        if (keyed_table_is_large(whole))
            use_huge_pages(tables[i]);
    }
    move_rows(whole, tables, count);
}

static void deal_companion(struct keyed_table *whole, struct table_shard **shards, size_t count)
{
    struct keyed_table *tables[MOST_SHARDS];
    for (size_t i = 0; i < count; i++)
        tables[i] = shards[i]->rows->companion;
    deal_rows(whole, tables, count);
}

static void gather_companion(struct keyed_table *whole, struct table_shard **shards, size_t count)
{
    uint64_t total = 0;
    for (size_t i = 0; i < count; i++)
        total += shards[i]->rows->companion->count;
    map_reserve(&whole->map, total);
    for (size_t i = 0; i < count; i++) {
        move_rows(shards[i]->rows->companion, &whole, 1);
        pool_take_over(&whole->pool, &shards[i]->rows->companion->pool);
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
    if (whole->companion)
        deal_companion(whole->companion, shards, count);
    for (size_t i = 0; i < count; i++)
        shards[i]->dealt_count = tables[i]->count;
}

/* The rows that were dealt are still in the whole table's list. The others join it in the order of
 * their first records. */
static void link_in_order(struct keyed_table *whole, struct table_shard **shards, size_t count)
{
    enum {
        BYTES_AHEAD = 4096 /* A shard's rows mostly lie in their order. */
    };
    struct heap heads = {0};
    for (size_t i = 0; i < count; i++)
        if (shards[i]->arrival_count)
            heap_push(&heads, (struct heap_item){(int64_t)shards[i]->arrivals[0], 1, shards[i]});
    while (heads.count) {
        struct heap_item head = heap_pop(&heads);
        struct table_shard *shard = head.pointer;
        struct keyed_row *row = shard->rows->first;
        /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
        __builtin_prefetch((const void *)((uintptr_t)&row->next + BYTES_AHEAD));
        shard->rows->first = row->next;
        *(whole->last ? &whole->last->next : &whole->first) = row;
        whole->last = row;
        if (head.order == shard->arrival_count)
            continue;
        head.priority = (int64_t)shard->arrivals[head.order++];
        heap_push(&heads, head);
    }
    heap_release(&heads);
}

void keyed_table_gather(struct keyed_table *whole, struct table_shard **shards, size_t count)
{
    uint64_t total = 0;
    link_in_order(whole, shards, count);
    for (size_t i = 0; i < count; i++) {
        total += shards[i]->rows->count;
        memory_free(shards[i]->arrivals);
    }
    map_reserve(&whole->map, total);
    for (size_t i = 0; i < count; i++) {
        struct keyed_table *table = shards[i]->rows;
        move_rows(table, &whole, 1);
        pool_take_over(&whole->pool, &table->pool);
        table->first = table->last = NULL;
    }
    keyed_table_join_budget(whole);
    if (whole->companion)
        gather_companion(whole->companion, shards, count);
}
