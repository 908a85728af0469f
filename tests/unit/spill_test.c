/* Same input, same bytes, whatever the memory limit. */
#include "streams.h"

#include "base/containers/prefix_sort.h"
#include "base/tasks.h"
#include "ops/cdc/apply.h"
#include "ops/diff/diff.h"
#include "store/keyed_table.h"
#include "store/sorter.h"

enum {
    ROUNDS = 240
};

static void run(struct settings settings, operator_opener *open, const void *config,
                struct slice input, struct buffer *out)
{
    struct phrase rejects = scratch_path("rejects"), stats = scratch_path("stats");
    settings.input.time_format = "s";
    settings.jobs = settings.shard_after ? 3 : 1;
    settings.rejects = rejects.text;
    settings.stats = stats.text;
    out->size = 0;
    run_operator(settings, open, config, input, out);
    take_file(rejects.text, out);
    take_file(stats.text, out);
    take_file(scratch_path("plot").text, out);
}

/* Frees the input. Returns whether the run got to its end. */
static bool check_limits(struct settings settings, operator_opener *open, const void *config,
                         struct buffer input, size_t round)
{
    struct buffer expected = {0}, got = {0};
    settings.format = random_chance(3) ? TO_CSV : TO_NDJSON;
    settings.memory = 1 << 30;
    run(settings, open, config, buffer_slice(&input), &expected);
    /* Nor may shards change anything. */
    settings.shard_after = 1 + round % 20;
    run(settings, open, config, buffer_slice(&input), &got);
    assert_same_text(&expected, &got, round);
    settings.shard_after = 0;
    settings.memory = random_chance(2) ? 1 : 1 + random_below(200000);
    settings.block_size = 1 + random_below(300);
    run(settings, open, config, buffer_slice(&input), &got);
    assert_same_text(&expected, &got, round);
    bool finished = strstr(buffer_text(&got), "records_in");
    buffer_release(&input);
    buffer_release(&expected);
    buffer_release(&got);
    return finished;
}

static void windows_without_a_watermark_spill(void **state)
{
    struct phrase plot = scratch_path("plot");
    (void)state;
    for (size_t round = 0; round < ROUNDS; round++) {
        random_seed(round);
        struct window_config config = make_window_config(round);
        if (random_chance(6))
            config = (struct window_config){config.watermark, .keys = config.keys,
                                            .aggregates = config.aggregates};
        config.partial = random_chance(3);
        struct buffer input = make_records(false), partials = {0};
        if (config.partial)
            run_operator((struct settings){.input.time_format = "s"}, window_open, &config,
                         buffer_slice(&input), &partials);
        config.watermark.plot = random_chance(4) ? plot.text : NULL;
        assert_true(check_limits((struct settings){0}, window_open, &config, input, round));
        struct window_config combining = {
            .combine = true, .keys = {&stream_key, config.keys.count && random_chance(2)}};
        assert_true(check_limits((struct settings){0}, window_open, &combining, partials, round));
    }
}

static void windows_behind_a_watermark_spill(void **state)
{
    struct phrase plot = scratch_path("plot");
    (void)state;
    for (size_t round = 0; round < ROUNDS; round++) {
        random_seed(round);
        struct window_config config = make_window_config(round);
        config.watermark.delay = seconds(0, 30, true);
        config.late.most = "100%";
        config.lateness = seconds(0, 20, random_chance(2));
        config.early = seconds(1, 9, random_chance(3));
        config.watermark.plot = random_chance(4) ? plot.text : NULL;
        assert_true(
            check_limits((struct settings){0}, window_open, &config, make_records(false), round));
    }
}

static void upserts_spill(void **state)
{
    (void)state;
    for (size_t round = 0; round < ROUNDS * 2; round++) {
        random_seed(round);
        bool firsts;
        struct dedup_config config = make_dedup_config(round, &firsts);
        assert_true(
            check_limits((struct settings){0}, dedup_open, &config, make_records(true), round));
    }
}

static void change_logs_spill(void **state)
{
    (void)state;
    for (size_t round = 0; round < ROUNDS; round++) {
        struct buffer table = {0};
        size_t mode = round / 2 % 4;
        random_seed(round);
        struct cdc_config config = {
            .keys = {&stream_key, random_chance(3) ? 0 : 1},
            .journal = {.changes = mode == 1, .history = mode == 2, .scd2 = mode == 3}};
        assert_true(check_limits((struct settings){0}, cdc_open, &config,
                                 make_log(round % 2, &table), round));
        buffer_release(&table);
    }
}

static void differences_spill(void **state)
{
    static struct slice keys[] = {{"n", 1}, {"k", 1}};
    struct phrase old = scratch_path("old"), new = scratch_path("input");
    struct slice files[] = {slice_of(old.text), slice_of(new.text)};
    (void)state;
    for (size_t round = 0; round < ROUNDS; round++) {
        random_seed(round);
        struct diff_config config = {.keys = {keys + round % 2, 1}, .check = random_chance(2)};
        struct buffer before = make_records(false);
        write_file(old.text, buffer_slice(&before));
        assert_true(check_limits((struct settings){.input.files = {files, 2}}, diff_open, &config,
                                 make_records(false), round));
        take_file(old.text, &before);
        buffer_release(&before);
    }
}

/* Keys share long starts and hold zeros; with no memory there are more runs than one merge can
 * read. */
static void the_sorter_agrees_with_qsort(void **state)
{
    static const uint64_t limits[] = {1, 20000, 300000, 1 << 30};
    (void)state;
    for (size_t round = 0; round < 24; round++) {
        struct budget budget;
        struct workspace workspace = {.budget = &budget};
        struct arena arena = {0};
        struct text_list keys = {0};
        struct error error;
        random_seed(round);
        for (size_t count = random_below(round % 4 ? 20000 : 2000), common = random_below(90);
             count; count--) {
            char key[100] = {0};
            size_t size = (random_chance(9) ? 0 : common) + random_below(10);
            for (size_t i = common; i < size; i++)
                key[i] = "\0a\xFF"[random_below(3)];
            arena_append(&arena, &keys, arena_copy(&arena, (struct slice){key, size}));
        }
        budget_init(&budget, limits[round % 4]);
        memory_charge_to(&budget.meter);
        struct sorter sorter = {.workspace = &workspace};
        for (size_t i = 0; i < keys.count; i++)
            assert_true(sorter_add(&sorter, keys.items[i], keys.items[i], &error));
        assert_true(sorter_finish(&sorter, &error));
        if (keys.count)
            qsort(keys.items, keys.count, sizeof *keys.items, slice_compare_at);
        for (size_t i = 0; i < keys.count; i++) {
            assert_true(sorter.has_item && slice_equal(sorter.key, keys.items[i]) &&
                        slice_equal(sorter.value, sorter.key));
            assert_true(sorter_advance(&sorter, &error));
        }
        assert_false(sorter.has_item);
        sorter_release(&sorter);
        memory_charge_to(NULL);
        arena_release(&arena);
    }
}

static struct slice key_in_list(const void *item)
{
    return *(const struct slice *)item;
}

/* Each round has another length of common start, with a few keys that leave it at any point. */
static void a_sort_in_tasks_puts_each_key_in_its_place(void **state)
{
    enum {
        COUNT = 70000
    };
    struct slice *keys = memory_alloc(COUNT * sizeof *keys);
    struct sort_slot *slots = memory_alloc(COUNT * sizeof *slots);
    (void)state;
    tasks_allow_threads(4);
    for (size_t common = 0; common <= 180; common += 90) {
        struct arena arena = {0};
        uint64_t sum = 0;
        random_seed(common);
        for (size_t i = 0; i < COUNT; i++) {
            size_t start = random_chance(100) ? random_below(common + 1) : common;
            keys[i].size = start + random_below(12);
            char *key = arena_zeroed(&arena, keys[i].size + 1);
            for (size_t at = start; at < keys[i].size; at++)
                key[at] = "\0a\xFF"[random_below(3)];
            keys[i].data = key;
            slots[i] = (struct sort_slot){sort_prefix(keys[i], 0), &keys[i]};
            sum += i * i;
        }
        prefix_sort_in_tasks(slots, COUNT, key_in_list);
        for (size_t i = 0; i < COUNT; i++) {
            const struct slice *key = slots[i].item;
            assert_true(!i || slice_compare(key_in_list(slots[i - 1].item), *key) <= 0);
            sum -= (uint64_t)(key - keys) * (uint64_t)(key - keys);
        }
        assert_int_equal(sum, 0);
        arena_release(&arena);
    }
    tasks_allow_threads(1);
    memory_free(keys);
    memory_free(slots);
}

/* Rows grow and shrink, so they move, and there are enough for the index to double several times.
 */
static void a_table_on_disk_keeps_its_rows_and_their_order(void **state)
{
    enum {
        KEYS = 6000
    };
    static char text[2000];
    static size_t sizes[KEYS], order[KEYS];
    struct budget budget;
    struct workspace workspace = {.budget = &budget};
    size_t count = 0;
    (void)state;
    random_seed(0);
    for (size_t i = 0; i < sizeof text; i++)
        text[i] = (char)random_bits();
    budget_init(&budget, 100000);
    memory_charge_to(&budget.meter);
    struct keyed_table table = {.workspace = &workspace};
    for (size_t step = 0; step < KEYS * 5; step++) {
        size_t number = random_below(KEYS);
        struct map_key key = map_key_of((struct slice){(const char *)&number, sizeof number});
        struct keyed_row *row = keyed_table_row(&table, &key, 0);
        assert_true(slice_equal(keyed_row_contents(row).notes,
                                (struct slice){text + number % 500, sizes[number]}));
        if (!sizes[number])
            order[count++] = number;
        sizes[number] = 1 + random_below(random_chance(9) ? 1500 : 60);
        keyed_table_set(&table, row,
                        &(struct row_contents){.notes = {text + number % 500, sizes[number]}});
        assert_true(workspace_go_on(&workspace));
    }
    struct keyed_cursor cursor = {.table = &table};
    for (size_t i = 0; i < count; i++) {
        const struct keyed_row *row = keyed_next(&cursor);
        assert_true(row && load_word(keyed_row_key(row).data) == order[i] &&
                    keyed_row_contents(row).notes.size == sizes[order[i]]);
    }
    assert_null(keyed_next(&cursor));
    assert_non_null(table.overflow);
    keyed_table_release(&table);
    memory_charge_to(NULL);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_sorter_agrees_with_qsort),
        cmocka_unit_test(a_sort_in_tasks_puts_each_key_in_its_place),
        cmocka_unit_test(a_table_on_disk_keeps_its_rows_and_their_order),
        cmocka_unit_test(windows_without_a_watermark_spill),
        cmocka_unit_test(windows_behind_a_watermark_spill),
        cmocka_unit_test(upserts_spill),
        cmocka_unit_test(change_logs_spill),
        cmocka_unit_test(differences_spill)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
