/* Threads that rest, to leave cores to the other tools in a pipe, change nothing that is written.
 */
#include "support.h"

#include "base/machine.h"
#include "io/process/neighbours.h"
#include "ops/window/window.h"

enum {
    RECORDS = 10000,
    KEYS = 50
};

static size_t cores;

/* The pipeline's lock guards both. */
static size_t looks, busy_every;

/* This takes the place of the library's function, so that the test does not depend on the load. */
size_t neighbours_busy_cores(struct neighbours *neighbours)
{
    (void)neighbours;
    return ++looks % busy_every ? 0 : cores;
}

static void count_in_windows(struct settings settings, struct slice input, struct buffer *out)
{
    static struct slice key = {"k", 1};
    const struct window_config config = {
        .watermark = {.time = "t", .delay = {.given = true, .nanoseconds = SECOND}},
        .keys = {&key, 1},
        .session = {.given = true, .nanoseconds = 20 * SECOND}};
    assert_true(run_operator(settings, window_open, &config, input, out));
}

static void resting_threads_leave_the_output_as_it_is(void **state)
{
    static const size_t periods[] = {1, 7, 100};
    struct buffer input = {0}, expected = {0};
    (void)state;
    cores = machine_cores();
    if (cores < 2)
        skip();
    random_seed(0);
    for (int record = 0; record < RECORDS; record++)
        buffer_printf(&input, "{\"t\":%d,\"k\":%zu}\n", 1767225600 + record, random_below(KEYS));
    count_in_windows((struct settings){.jobs = 1}, buffer_slice(&input), &expected);

    for (size_t round = 0; round < 2 * COUNT_OF(periods); round++) {
        struct buffer got = {0};
        struct settings settings = {.block_size = 100, .shard_after = round % 2};
        looks = 0;
        busy_every = periods[round / 2];
        count_in_windows(settings, buffer_slice(&input), &got);
        assert_true(looks >= busy_every);
        assert_same_text(&expected, &got, round);
        buffer_release(&got);
    }
    buffer_release(&input);
    buffer_release(&expected);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(resting_threads_leave_the_output_as_it_is),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
