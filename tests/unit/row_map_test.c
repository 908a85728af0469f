/* The map of rows, against an array, with keys that are chosen to collide. */
#include "store/row_map.h"

#include "support.h"

enum {
    KEYS = 300,
    ROUNDS = 20000
};

struct held_row {
    uint64_t key;
    struct keyed_row row;
};

/* They all belong in the last four slots of any map that they can fill, so their run is longer than
 * a slot can say, and wraps around. */
static void make_colliding_keys(struct held_row *rows)
{
    uint64_t key = 0;
    for (size_t i = 0; i < KEYS; i++) {
        do
            rows[i] = (struct held_row){++key, {.key_size = sizeof key}};
        while ((keyed_row_map_key(&rows[i].row).hash & 1023) < 1020);
    }
}

static void rows_are_found_until_they_are_removed(void **state)
{
    static struct held_row rows[KEYS];
    bool is_held[KEYS] = {0};
    struct row_map map = {0};
    (void)state;
    make_colliding_keys(rows);
    for (size_t round = 0; round < ROUNDS; round++) {
        size_t i = random_below(KEYS);
        struct map_key key = keyed_row_map_key(&rows[i].row);
        assert_ptr_equal(row_map_find(&map, &key), is_held[i] ? &rows[i].row : NULL);
        if (is_held[i])
            row_map_remove(&map, &rows[i].row);
        else
            row_map_insert(&map, &rows[i].row, key.hash);
        is_held[i] = !is_held[i];
    }
    size_t cursor = 0, visited = 0, held = 0;
    while (row_map_next(&map, &cursor))
        visited++;
    for (size_t i = 0; i < KEYS; i++)
        held += is_held[i];
    assert_int_equal(visited, held);
    assert_int_equal(map.count, held);
    row_map_release(&map);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rows_are_found_until_they_are_removed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
