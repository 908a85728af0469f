/* The map, heap, near queue, text set, timers and timeline against plain arrays. */
#include "support.h"

#include "base/containers/heap.h"
#include "base/containers/near_queue.h"
#include "base/containers/text_set.h"
#include "base/containers/timers.h"
#include "ops/window/timeline.h"

enum {
    SLOTS = 300
};

static void a_map_finds_exactly_what_was_inserted_and_not_removed(void **state)
{
    struct map map = {0};
    struct map_key *items[SLOTS] = {0};
    (void)state;
    random_seed(0);
    for (int step = 0; step < 50000; step++) {
        char name[32];
        size_t i = random_below(SLOTS);
        snprintf(name, sizeof name, "%0*zu", (int)(i % 20), i);
        /* Collisions, also round the table's end. Only long keys can share a whole hash. */
        struct map_key key = {slice_of(name),
                              i % 7 * 147 | (strlen(name) <= HASH_EXACT_SIZE ? i << 32 : 0)};
        assert_ptr_equal(map_find(&map, &key), items[i]);
        if (items[i])
            map_remove(&map, items[i]);
        memory_free(items[i]);
        items[i] = items[i] ? NULL : map_add_copy(&map, key, sizeof key);
    }
    map_release_items(&map);
}

/* Each item is its own time. Some are added for the past,
 * and the largest rounds have lists too long to sort, and more late timers than are tolerated. */
static void timers_and_the_heap_give_times_in_order(void **state)
{
    enum {
        MOST_STEPS = 40000
    };
    static int64_t dues[MOST_STEPS];
    struct timers *timers = memory_alloc(sizeof *timers);
    (void)state;
    for (size_t round = 0; round < 60; round++) {
        struct heap heap = {0};
        int64_t clock = -(INT64_C(1) << round);
        size_t steps = round % 4 ? 3000 : MOST_STEPS, added = 0, taken = 0;
        random_seed(round);
        timers_init(timers);
        for (size_t step = 0; step < steps || heap.count; step++) {
            bool is_burst = step / 10000 % 2;
            if (step < steps && (is_burst || !random_chance(3))) {
                int64_t ahead = random_between(0, INT64_C(1) << random_below(round + 4));
                dues[step] = time_add(clock, random_chance(20) ? -ahead : ahead);
                timers_add(timers, dues[step], &dues[step]);
                heap_push(&heap, (struct heap_item){.priority = dues[step], .order = step});
                added++;
            } else if (heap.count) {
                int64_t due = heap_pop(&heap).priority;
                assert_true(timers->earliest == due);
                int64_t *item = timers_take(timers);
                assert_true(*item == due);
                *item = ~due; /* It must not come again. */
                clock = MAX(clock, due);
                taken++;
            }
        }
        assert_true(taken == added && !timers->count && timers->earliest == INT64_MAX);
        timers_release(timers);
        heap_release(&heap);
    }
    memory_free(timers);
}

/* Times tie, and in later rounds some are too far out of order for the sorted run. */
static void a_near_queue_gives_what_a_heap_does(void **state)
{
    enum {
        STEPS = 3000
    };
    size_t strays = 0;
    (void)state;
    for (size_t round = 0; round < 12; round++) {
        struct near_queue queue = {0};
        struct heap heap = {0};
        random_seed(round);
        for (size_t step = 0; step < STEPS || heap.count; step++) {
            if (step < STEPS && !random_chance(3)) {
                int64_t time = (int64_t)step / 4 - random_between(0, INT64_C(1) << round);
                near_queue_add(&queue, (struct near_item){.time = time, .number = step});
                heap_push(&heap, (struct heap_item){.priority = time, .order = step});
            } else if (heap.count) {
                assert_int_equal(near_queue_first(&queue).number, heap_pop(&heap).order);
                near_queue_drop_first(&queue);
            }
            assert_int_equal(near_queue_count(&queue), heap.count);
            strays += queue.strays.count;
        }
        near_queue_release(&queue);
        heap_release(&heap);
    }
    assert_true(strays > 0);
}

static void a_timeline_finds_neighbours_and_merges_ranges(void **state)
{
    struct aggregates aggregates = {.size = sizeof(struct accumulator)};
    struct pool pool = {0};
    struct span_store store = {.aggregates = &aggregates, .pool = &pool, .caches_merges = true};
    struct timeline timeline = {0};
    struct span *spans[SLOTS] = {0};
    struct accumulator scratch = {0};
    int64_t starts[SLOTS];
    (void)state;
    random_seed(0);
    for (size_t i = 0; i < SLOTS; i++)
        starts[i] = (i ? starts[i - 1] : -(INT64_C(1) << 43)) +
                    random_between(2, INT64_C(2) << random_below(42));
    for (int step = 0; step < 30000; step++) {
        size_t i = random_below(SLOTS), from = random_below(SLOTS),
               until = from + random_below(SLOTS - from);
        if (!spans[i]) {
            spans[i] = memory_zeroed(1, span_size(&store));
            *spans[i] = (struct span){{.start = starts[i]}, starts[i] + 1};
            timeline_insert(&timeline, &store, spans[i]);
        }
        if (!spans[i]->node.stale)
            timeline_touch(&timeline, spans[i]);
        span_accumulator(spans[i])->records += 1 + i;
        if (random_chance(2)) {
            timeline_remove(&timeline, &store, spans[i]);
            memory_free(spans[i]);
            spans[i] = NULL;
        }
        uint64_t records = 0;
        struct span *floor = NULL, *ceiling = NULL;
        for (size_t j = 0; j < SLOTS; j++) {
            if (spans[j] && j >= from && j < until)
                records += span_accumulator(spans[j])->records;
            if (spans[j] && j <= from)
                floor = spans[j];
            if (spans[j] && j >= from && !ceiling)
                ceiling = spans[j];
        }
        assert_ptr_equal(timeline_floor(&timeline, starts[from] + step % 2), floor);
        assert_ptr_equal(timeline_ceiling(&timeline, starts[from] - step % 2), ceiling);
        assert_int_equal(
            timeline_merge(&timeline, &store, starts[from], starts[until], &scratch)->records,
            records);
    }
    for (struct span *span; (span = timeline_floor(&timeline, TIME_MAX)); memory_free(span))
        timeline_remove(&timeline, &store, span);
    pool_release(&pool);
}

/* Keys can be built to collide under any hash that is known, such as the checksum. */
static void keys_that_collide_elsewhere_are_spread_in_a_map(void **state)
{
    struct map map = {0};
    size_t probes = 0;
    (void)state;
    for (uint64_t number = 0; map.count < 1000; number++) {
        struct slice bytes = {(const char *)&number, sizeof number};
        if (hash_checksum(bytes) % 2048 == 0)
            map_add_copy(&map, map_key_of(bytes), sizeof(struct map_key));
    }
    for (size_t i = 0; i <= map.mask; i++)
        probes += map.slots[i].item ? 1 + ((i - map.slots[i].hash) & map.mask) : 0;
    assert_in_range(probes, map.count, map.count * 4);
    map_release_items(&map);
}

/* A lookup trusts the hash of a short key, so no two of one size may share it. */
static void short_keys_that_differ_in_one_byte_or_in_size_are_told_apart(void **state)
{
    struct map map = {0};
    (void)state;
    for (size_t size = 1; size <= HASH_EXACT_SIZE + 1; size++) {
        for (size_t change = 0; change <= size * 255; change++) {
            char bytes[HASH_EXACT_SIZE + 1] = {0};
            if (change)
                bytes[(change - 1) / 255] = (char)((change - 1) % 255 + 1);
            struct map_key key = map_key_of((struct slice){bytes, size});
            assert_null(map_find(&map, &key));
            const void *added = map_add_copy(&map, key, sizeof key);
            assert_ptr_equal(map_find(&map, &key), added);
        }
    }
    map_release_items(&map);
}

/* Text number `i` is its digits and then zero bytes, so texts are short, long, and the starts of
 * others. Number 0 is empty. */
static struct slice numbered_text(size_t i, char room[static 400])
{
    memset(room, 0, 400);
    size_t size = i ? (size_t)snprintf(room, 400, "%zu", i / 4) : 0;
    size_t zeros[] = {0, 1, 3 + i % 5, 4 + i % 5 + (i % 97 ? 0 : 300)};
    return (struct slice){room, size + zeros[i % 4]};
}

static void list_text(void *list, struct slice text)
{
    struct field_list *fields = list;
    fields_add(fields, arena_copy(&fields->arena, text), value_null());
}

static void a_text_set_counts_merges_and_sorts_what_was_added(void **state)
{
    static const size_t ranges[] = {1, 5, 40, 300, 30000};
    char room[400];
    (void)state;
    for (size_t round = 0; round < 60; round++) {
        random_seed(round);
        size_t range = ranges[round % (round < 10 ? 5 : 4)], count = 0;
        bool *is_member = memory_zeroed(range, sizeof *is_member);
        struct text_set whole = {0}, part = {0};
        struct field_list listed = {0};
        for (size_t steps = random_below(range * 3); steps; steps--) {
            size_t i = random_below(range);
            count += !is_member[i];
            is_member[i] = true;
            text_set_add(random_chance(2) ? &whole : &part, numbered_text(i, room));
            if (steps > 1 && !random_chance(range))
                continue;
            text_set_add_all(&whole, &part);
            text_set_release(&part);
            assert_int_equal(text_set_count(&whole), count);
        }
        text_set_each_sorted(&whole, list_text, &listed);
        struct slice *expected = memory_alloc(count * sizeof *expected), *end = expected;
        for (size_t i = 0; i < range; i++)
            if (is_member[i])
                *end++ = arena_copy(&listed.arena, numbered_text(i, room));
        qsort(expected, count, sizeof *expected, slice_compare_at);
        assert_int_equal(listed.count, count);
        for (size_t i = 0; i < count; i++)
            assert_true(slice_equal(listed.items[i].name, expected[i]));
        text_set_release(&whole);
        fields_release(&listed);
        memory_free(expected);
        memory_free(is_member);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(short_keys_that_differ_in_one_byte_or_in_size_are_told_apart),
        cmocka_unit_test(keys_that_collide_elsewhere_are_spread_in_a_map),
        cmocka_unit_test(a_map_finds_exactly_what_was_inserted_and_not_removed),
        cmocka_unit_test(a_text_set_counts_merges_and_sorts_what_was_added),
        cmocka_unit_test(timers_and_the_heap_give_times_in_order),
        cmocka_unit_test(a_near_queue_gives_what_a_heap_does),
        cmocka_unit_test(a_timeline_finds_neighbours_and_merges_ranges),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
