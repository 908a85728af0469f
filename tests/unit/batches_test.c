/* Cutting the input into batches anywhere, and running any newest batch again, changes nothing. */
#include "streams.h"

#include <unistd.h>

#include "ops/cdc/apply.h"
#include "ops/watermark/marker.h"

enum {
    ROUNDS = 250
};

struct subject {
    operator_opener *open;
    void *config;
    struct state_config *state;
    bool flushes; /* Set for the last batch. */
    bool streams; /* The batches' outputs add up, where otherwise the last is the whole. */
    bool spills;  /* It may be given next to no memory. */
    /* Without state, --changes also passes on the deletes of keys that it has not seen. */
    bool is_whole_a_batch;
};

static void run(const struct subject *subject, struct slice input, struct buffer *out)
{
    struct phrase rejects = scratch_path("rejects");
    struct settings settings = {.input.time_format = "s",
                                .rejects = subject->flushes ? rejects.text : NULL,
                                .format = TO_NDJSON,
                                .jobs = 1,
                                .memory = subject->spills && random_chance(3) ? 1 : 1 << 30};
    if (!run_operator(settings, subject->open, subject->config, input, out))
        fail_msg("%s", buffer_text(out));
    unlink(rejects.text);
}

/* Returns the size of the output. */
static size_t check_batches(struct subject subject, struct buffer *input, size_t round)
{
    struct phrase folder = scratch_path("state"), batch;
    struct buffer whole = {0}, joined = {0}, once = {0}, again = {0};
    if (subject.is_whole_a_batch)
        *subject.state = (struct state_config){.folder = folder.text, .batch = "1"};
    run(&subject, buffer_slice(input), &whole);
    if (subject.is_whole_a_batch)
        remove_states(folder.text);
    *subject.state = (struct state_config){.folder = folder.text, .batch = batch.text};
    for (size_t at = 0, number = 8; at < input->size; number++) {
        size_t end = at;
        for (size_t lines = random_below(random_chance(2) ? 3 : 25); lines && end < input->size;
             lines--)
            end = (size_t)(strchr(buffer_text(input) + end, '\n') + 1 - input->data);
        struct slice piece = {input->data + at, end - at};
        snprintf(batch.text, sizeof batch.text, "%zu", number);
        subject.state->flush = subject.flushes && end == input->size;
        once.size = again.size = 0;
        choose_state_layout();
        run(&subject, piece, &once);
        if (random_chance(2)) {
            run(&subject, piece, &again);
            assert_same_text(&once, &again, round);
        }
        joined.size = subject.streams ? joined.size : 0;
        buffer_add(&joined, buffer_slice(&once));
        at = end;
    }
    assert_same_text(&whole, &joined, round);
    size_t size = whole.size;
    *subject.state = (struct state_config){0};
    remove_states(folder.text);
    for (struct buffer **buffer = (struct buffer *[]){input, &whole, &joined, &once, &again, NULL};
         *buffer; buffer++)
        buffer_release(*buffer);
    return size;
}

static void windows_carry_over(void **state)
{
    size_t written = 0;
    (void)state;
    for (size_t round = 0; round < ROUNDS; round++) {
        random_seed(round);
        struct window_config config = make_window_config(round);
        config.watermark.delay = seconds(0, 6, true);
        config.late.most = "100%";
        config.lateness = seconds(0, 20, random_chance(2));
        config.early = seconds(1, 9, random_chance(3));
        config.watermark.max_jump = seconds(3, 30, random_chance(2));
        config.watermark.source = random_chance(3) ? "s" : NULL;
        struct buffer input = make_records(false);
        written += check_batches((struct subject){window_open, &config, &config.state, true, true,
                                                  true, false},
                                 &input, round) > 0;
    }
    assert_true(written > ROUNDS * 9 / 10);
}

static void watermarks_and_sorted_records_carry_over(void **state)
{
    size_t written = 0;
    (void)state;
    for (size_t round = 0; round < ROUNDS / 2; round++) {
        random_seed(round);
        struct marker_config config = {.watermark.time = "t", .sort = round % 4 != 0};
        config.behind = config.sort || random_chance(2) ? "/dev/null" : NULL;
        config.watermark.delay = seconds(0, 30, true);
        config.watermark.max_jump = seconds(3, 30, random_chance(2));
        config.watermark.source = random_chance(3) ? "s" : NULL;
        struct buffer input = make_records(false);
        struct subject subject = {.open = marker_open,
                                  .config = &config,
                                  .state = &config.state,
                                  .flushes = true,
                                  .streams = true,
                                  .spills = true};
        written += check_batches(subject, &input, round) > 0;
    }
    assert_true(written > ROUNDS / 3);
}

static void upserts_carry_over(void **state)
{
    size_t written = 0;
    (void)state;
    for (size_t round = 0; round < (size_t)ROUNDS * 2; round++) {
        random_seed(round);
        bool firsts;
        struct dedup_config config = make_dedup_config(round, &firsts);
        struct buffer input = make_records(!firsts);
        written += check_batches((struct subject){dedup_open, &config, &config.state, false,
                                                  firsts || journal_streams(&config.journal), true,
                                                  config.journal.changes},
                                 &input, round) > 0;
    }
    assert_true(written > ROUNDS * 3 / 2);
}

static void change_logs_carry_over_and_end_as_the_database_did(void **state)
{
    (void)state;
    for (size_t round = 0; round < ROUNDS; round++) {
        struct buffer table = {0}, got = {0};
        random_seed(round);
        size_t mode = round / 2 % 4;
        struct buffer input = make_log(round % 2, &table);
        struct cdc_config config = {.keys = {&stream_key, random_chance(4) ? 0 : 1}};
        struct subject subject = {cdc_open, &config, &config.state, false, mode == 1 || mode == 2,
                                  true,     false};
        run(&subject, buffer_slice(&input), &got);
        assert_int_equal(got.size, table.size);
        for (const char *row = buffer_text(&table), *end; (end = strchr(row, '\n')); row = end + 1)
            assert_non_null(memmem(buffer_text(&got), got.size, row, (size_t)(end - row)));
        config.journal =
            (struct journal_config){.changes = mode == 1, .history = mode == 2, .scd2 = mode == 3};
        check_batches(subject, &input, round);
        buffer_release(&table);
        buffer_release(&got);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(windows_carry_over),
        cmocka_unit_test(watermarks_and_sorted_records_carry_over),
        cmocka_unit_test(upserts_carry_over),
        cmocka_unit_test(change_logs_carry_over_and_end_as_the_database_did)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
