/* An ordered table keeps the order of its keys through shards, however far apart they arrive. */
#include "store/table_shards.h"

#include "support.h"

enum {
    SHARDS = 3,
    KEYS_BEFORE = 5,
    KEYS = 400
};

static void add_key(struct keyed_table *table, uint64_t number)
{
    uint64_t room;
    struct map_key key = keyed_table_key_of_number(number, &room);
    keyed_table_row(table, &key, 0);
}

/* Each shard's gaps lie on both sides of LONG_GAP, past which a row cannot hold its own. */
static void add_keys_to_shards(struct table_shard **shards)
{
    uint64_t arrival = KEYS_BEFORE;
    static const uint64_t gaps[] = {
        1, 1, 2, LONG_GAP - 1, LONG_GAP, LONG_GAP + UINT64_C(1), UINT64_C(1) << 50};
    for (uint64_t number = KEYS_BEFORE; number < KEYS; number++) {
        struct table_shard *shard = shards[random_below(SHARDS)];
        arrival += PICK(gaps);
        add_key(shard->rows, number);
        table_shard_note_record(shard, arrival);
        /* A later record of the same key adds no row. */
        if (random_chance(3))
            table_shard_note_record(shard, ++arrival);
    }
}

static void assert_keys_are_in_order(struct keyed_table *table)
{
    struct keyed_cursor cursor = {.table = table};
    uint64_t count = 0;
    for (const struct keyed_row *row; (row = keyed_next(&cursor)); count++)
        assert_int_equal(sort_key_number(keyed_row_key(row).data), count);
    assert_int_equal(count, KEYS);
}

static void rows_are_gathered_in_the_order_of_their_first_records(void **state)
{
    (void)state;
    for (size_t round = 0; round < 20; round++) {
        struct budget budget;
        struct workspace workspace = {.budget = &budget};
        struct keyed_table whole = {.workspace = &workspace};
        struct table_shard dealt[SHARDS], *shards[SHARDS];
        random_seed(round);
        budget_init(&budget, 1 << 30);
        for (size_t i = 0; i < SHARDS; i++) {
            struct keyed_table *rows = memory_alloc(sizeof *rows);
            *rows = (struct keyed_table){.workspace = &workspace};
            dealt[i] = (struct table_shard){.rows = rows};
            shards[i] = &dealt[i];
        }
        for (uint64_t number = 0; number < KEYS_BEFORE; number++)
            add_key(&whole, number);

        keyed_table_deal(&whole, shards, SHARDS);
        add_keys_to_shards(shards);
        keyed_table_gather(&whole, shards, SHARDS, round % 2);

        assert_keys_are_in_order(&whole);
        for (size_t i = 0; i < SHARDS; i++) {
            keyed_table_release(dealt[i].rows);
            memory_free(dealt[i].rows);
        }
        keyed_table_release(&whole);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rows_are_gathered_in_the_order_of_their_first_records),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
