/* The merge engines against a model that sorts all of a key's records and then reads them. */
#include "support.h"

#include "ops/upsert/dedup.h"
#include "value/order.h"

enum {
    KEYS = 4,
    MOST_RECORDS = 40
};

struct event {
    int key, version, arrival, values[2]; /* A value of 0 is null. */
    bool deletes;
};

static int by_age(const void *left, const void *right)
{
    const struct event *a = left, *b = right;
    return a->version != b->version ? a->version - b->version : a->arrival - b->arrival;
}

static void write_event(struct buffer *out, const struct event *event, const char *ending)
{
    buffer_printf(out, "%d,%d", event->key, event->version);
    for (int i = 0; i < 2; i++) {
        buffer_add_byte(out, ',');
        if (event->values[i])
            buffer_add_integer(out, event->values[i]);
    }
    buffer_printf(out, "%s\n", ending);
}

static void write_model(struct buffer *out, const struct event *sorted, size_t count, int key,
                        enum merge_engine engine)
{
    struct event row = {0};
    bool live = false;
    for (const struct event *event = sorted; event < sorted + count; event++) {
        if (event->key != key)
            continue;
        if (!live || engine == MERGE_LAST) {
            row = *event;
        } else if (engine != MERGE_FIRST) {
            row.version = event->version;
            row.values[0] = event->values[0] ? event->values[0] : row.values[0];
            row.values[1] = engine == MERGE_AGGREGATE ? row.values[1] + event->values[1]
                            : event->values[1]        ? event->values[1]
                                                      : row.values[1];
        }
        live = !event->deletes;
    }
    if (live)
        write_event(out, &row, "");
}

static void every_engine_matches_the_model(void **state)
{
    static struct slice key = {"k", 1}, order = {"v", 1}, sum = {"sum:b", 5};
    (void)state;
    for (size_t round = 0; round < 2000; round++) {
        struct buffer input = {0}, expected = {0}, got = {0};
        struct event events[MOST_RECORDS];
        int keys[KEYS];
        size_t key_count = 0;
        random_seed(round);
        enum merge_engine engine = (enum merge_engine)(MERGE_LAST + round % 4);
        size_t count = 1 + random_below(MOST_RECORDS);
        /* `first` and `aggregate` cannot take back what a delete that comes late should have
         * removed. */
        bool shuffled = random_chance(2),
             has_deletes = !shuffled || engine == MERGE_LAST || engine == MERGE_PARTIAL;
        buffer_printf(&input, "k,v,a,b,_op\n");
        buffer_printf(&expected, "k,v,a,b\n");
        for (size_t i = 0; i < count; i++) {
            struct event *event = &events[i];
            *event = (struct event){(int)random_below(KEYS),
                                    shuffled ? (int)random_between(-6, 12) : (int)i / 2,
                                    (int)i,
                                    {0},
                                    has_deletes && random_chance(6)};
            for (int j = 0; j < 2; j++)
                event->values[j] = random_chance(3) ? 0 : (int)random_between(1, 99);
            write_event(&input, event, event->deletes ? ",d" : ",u");
            size_t known = 0;
            while (known < key_count && keys[known] != event->key)
                known++;
            if (known == key_count)
                keys[key_count++] = event->key;
        }
        qsort(events, count, sizeof *events, by_age);
        for (size_t i = 0; i < key_count; i++)
            write_model(&expected, events, count, keys[i], engine);
        struct dedup_config config = {.keys = {&key, 1},
                                      .order = {&order, 1},
                                      .aggregates = {&sum, engine == MERGE_AGGREGATE},
                                      .merge = (int)engine};
        run_operator(
            (struct settings){.jobs = 1,
                              .memory = 1 << 30,
                              .fields = {(struct slice[]){key, order, SLICE("a"), SLICE("b")}, 4}},
            dedup_open, &config, buffer_slice(&input), &got);
        assert_same_text(&expected, &got, round);
        buffer_release(&input);
        buffer_release(&expected);
        buffer_release(&got);
    }
}

static void versions_sort_as_their_numbers_do(void **state)
{
    static const char *const ascending[][2] = {
        {"-1e30", "-1000000000000000000000000000000"},
        {"-1000000000000000000001", NULL},
        {"-1000000000000000000000.5", NULL},
        {"-10", "-1e1"},
        {"-9.99", NULL},
        {"-0.001", NULL},
        {"0", "-0.00000000000000000000"},
        {"1e-30", NULL},
        {"0.1", "0.10000000000000000000"},
        {"9", "009"},
        {"10", "10.0"},
        {"999999999999999999", NULL},
        {"1000000000000000000", "1e18"},
        {"1000000000000000001", NULL},
        {"1e999", NULL},
    };
    struct buffer versions[2] = {{0}}, previous = {0};
    (void)state;
    for (size_t i = 0; i < COUNT_OF(ascending); i++) {
        for (size_t j = 0; j < 2; j++) {
            struct cell cell = {
                .value = value_of(VALUE_CELL, slice_of(ascending[i][ascending[i][j] ? j : 0]))};
            assert_true(
                cell_parse_ordered(&cell, &(struct time_format){0}, NULL, &(struct error){0}));
            versions[j].size = 0;
            order_add_cell(&versions[j], &cell, NULL);
        }
        if (!slice_equal(buffer_slice(&versions[0]), buffer_slice(&versions[1])) ||
            slice_compare(buffer_slice(&previous), buffer_slice(&versions[0])) >= 0)
            fail_msg("%s", ascending[i][0]);
        previous.size = 0;
        buffer_add(&previous, buffer_slice(&versions[0]));
    }
    buffer_release(&versions[0]);
    buffer_release(&versions[1]);
    buffer_release(&previous);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_engine_matches_the_model),
                                       cmocka_unit_test(versions_sort_as_their_numbers_do)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
