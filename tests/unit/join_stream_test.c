/* The joins under --delay: against a scan of all pairs, and in batches against one run. */
#include "join_rounds.h"
#include "streams.h"

enum {
    ROUNDS = 350,
    BATCHED_ROUNDS = 110
};

static void sort_lines(struct buffer *text)
{
    struct slice lines[MOST_ROWS * (MOST_ROWS + 2)];
    struct buffer sorted = {0};
    size_t count = 0;
    for (const char *at = buffer_text(text), *end; (end = strchr(at, '\n')); at = end + 1)
        lines[count++] = slice_between(at, end + 1);
    qsort(lines, count, sizeof *lines, slice_compare_at);
    for (size_t i = 0; i < count; i++)
        buffer_add(&sorted, lines[i]);
    buffer_release(text);
    *text = sorted;
}

/* Marks the rows that --late has saved, and returns their count. */
static size_t take_late(const char *path, bool late[2][MOST_ROWS])
{
    struct buffer text = {0};
    size_t count = 0;
    take_file(path, &text);
    for (int side = 0; side < 2; side++)
        for (const char *at = buffer_text(&text); (at = strstr(at, side ? "\"r\":" : "\"l\":"));
             count++)
            late[side][strtol(at += strlen("\"l\":"), NULL, 10)] = true;
    buffer_release(&text);
    return count;
}

static struct duration of_seconds(int count)
{
    return (struct duration){.given = true, .nanoseconds = count * SECOND};
}

static struct settings tight_settings(void)
{
    struct settings settings = any_join_settings();
    settings.memory = random_chance(2) ? 1 : 30000 + random_below(60000);
    return settings;
}

/* Now and then it checks that memory and threads change nothing. Returns how many rows were late.
 */
static size_t stream(const struct join_round *round, size_t number, bool late[2][MOST_ROWS],
                     struct buffer *out)
{
    struct phrase path = scratch_path("late.ndjson");
    struct join_round streamed = *round;
    struct buffer again = {0};
    streamed.config.late.path = path.text;
    join_whole(&streamed, (struct settings){.jobs = 1}, out);
    if (random_chance(5)) {
        join_whole(&streamed, tight_settings(), &again);
        assert_same_text(out, &again, number);
    }
    buffer_release(&again);
    return take_late(path.text, late);
}

static void check_against_scan(const struct join_round *round, size_t number,
                               bool late[2][MOST_ROWS], struct buffer *got)
{
    struct buffer expected = {0};
    scan_pairs(round, late, &expected);
    sort_lines(&expected);
    sort_lines(got);
    assert_same_text(&expected, got, number);
    buffer_release(&expected);
}

static void an_interval_join_is_the_batch_join_of_what_was_not_late(void **state)
{
    struct buffer got = {0};
    struct phrase between;
    size_t all_late = 0;
    (void)state;
    for (size_t number = 0; number < ROUNDS; number++) {
        random_seed(number);
        int disorder = (int)random_below(10), delay = (int)random_below(10);
        bool late[2][MOST_ROWS] = {{0}};
        struct join_round round = make_interval_round(number, disorder, &between);
        round.config.delay = of_seconds(delay);
        size_t count = stream(&round, number, late, &got);
        assert_true(disorder > delay || !count);
        all_late += count;
        check_against_scan(&round, number, late, &got);
    }
    assert_true(all_late > ROUNDS / 2);
    buffer_release(&got);
}

/* Whether the answer is that of a scan without some of the late right rows. An answer is the best
 * of the rows that count, so it is enough to try all the late ones left out, and each kept alone.
 */
static bool is_explained(const struct join_round *round, const bool late[MOST_ROWS], int left,
                         int answer)
{
    for (int kept = -1; kept < round->sides[RIGHT].count; kept++) {
        struct join_round without = *round;
        for (int i = 0; i < round->sides[RIGHT].count; i++)
            if (late[i] && i != kept)
                without.sides[RIGHT].rows[i].time = NONE;
        if (scan_for_answer(&without, &round->sides[LEFT].rows[left]) == answer)
            return true;
    }
    return false;
}

/* Each left row that was not late is written once, and only a late right row makes it differ. */
static void check_answers(const struct join_round *round, bool late[2][MOST_ROWS],
                          struct buffer *got, size_t number)
{
    int answers[MOST_ROWS], times_written[MOST_ROWS] = {0};
    for (int i = 0; i < MOST_ROWS; i++)
        answers[i] = NONE;
    for (char *at = strchr(buffer_text(got), '\n') + 1; *at; at = strchr(at, '\n') + 1) {
        long left = strtol(at, &at, 10);
        times_written[left]++;
        answers[left] = at[1] == '\n' ? NONE : (int)strtol(at + 1, NULL, 10);
    }
    for (int i = 0; i < round->sides[LEFT].count; i++) {
        bool is_kept = round->config.how == HOW_LEFT || answers[i] != NONE;
        assert_int_equal(times_written[i], !late[LEFT][i] && is_kept);
        if (!late[LEFT][i] && !is_explained(round, late[RIGHT], i, answers[i]))
            fail_msg("round %zu: left row %d got %d", number, i, answers[i]);
    }
}

static void an_asof_join_differs_from_the_batch_join_only_by_what_was_late(void **state)
{
    struct buffer got = {0};
    size_t all_late = 0, exact_rounds = 0;
    (void)state;
    for (size_t number = 0; number < (size_t)ROUNDS * 2; number++) {
        random_seed(number);
        int disorder = (int)random_below(10), delay = (int)random_below(10);
        bool late[2][MOST_ROWS] = {{0}};
        struct join_round round = make_asof_round(number, disorder);
        round.config.delay = of_seconds(delay);
        size_t count = stream(&round, number, late, &got);
        assert_true(disorder > delay || !count);
        all_late += count;
        exact_rounds += !count;
        if (count)
            check_answers(&round, late, &got, number);
        else
            check_against_scan(&round, number, late, &got);
    }
    assert_true(all_late > ROUNDS && exact_rounds > ROUNDS);
    buffer_release(&got);
}

/* Batches */

struct results {
    struct buffer rows, late;
};

static void release_results(struct results *results)
{
    buffer_release(&results->rows);
    buffer_release(&results->late);
}

/* Appends the rows without their header, and the late records. */
static void run_part(const struct join_round *round, const int first[2], const int end[2],
                     struct results *results)
{
    struct buffer out = {0};
    struct settings settings = random_chance(8) ? tight_settings() : (struct settings){.jobs = 1};
    join_part(round, settings, first, end, &out);
    buffer_add(&results->rows, slice_of(strchr(buffer_text(&out), '\n') + 1));
    take_file(round->config.late.path, &results->late);
    buffer_release(&out);
}

static void assert_same_results(struct results *expected, struct results *got, size_t number)
{
    assert_same_text(&expected->rows, &got->rows, number);
    assert_same_text(&expected->late, &got->late, number);
}

static void run_batch(const struct join_round *round, const int first[2], const int end[2],
                      struct results *all, size_t number)
{
    struct results once = {0}, again = {0};
    run_part(round, first, end, &once);
    if (random_chance(4)) {
        run_part(round, first, end, &again);
        assert_same_results(&once, &again, number);
    }
    buffer_add(&all->rows, buffer_slice(&once.rows));
    buffer_add(&all->late, buffer_slice(&once.late));
    release_results(&once);
    release_results(&again);
}

/* Each side is cut by itself, and a batch often has nothing of one, or of either. */
static void run_in_batches(struct join_round round, struct results *all, size_t number)
{
    struct phrase folder = scratch_path("state"), batch;
    struct state_config *config = &round.config.state;
    *config = (struct state_config){.folder = folder.text, .batch = batch.text};
    int first[2] = {0, 0}, end[2];
    for (size_t id = 8; !config->flush; id++) {
        bool is_all_read = true;
        for (int side = 0; side < 2; side++) {
            int size = random_chance(3) ? 0 : (int)random_below(25);
            end[side] = MIN(first[side] + size, round.sides[side].count);
            is_all_read &= end[side] == round.sides[side].count;
        }
        snprintf(batch.text, sizeof batch.text, "%zu", id);
        config->flush = is_all_read && !random_chance(3);
        choose_state_layout();
        run_batch(&round, first, end, all, number);
        memcpy(first, end, sizeof first);
    }
    remove_states(folder.text);
}

static struct join_round make_any_round(size_t number, int disorder, struct phrase *between)
{
    return number % 2 ? make_asof_round(number / 2, disorder)
                      : make_interval_round(number / 2, disorder, between);
}

static void batches_give_the_bytes_of_one_run(void **state)
{
    struct phrase between, late_path = scratch_path("late.ndjson");
    size_t with_rows = 0, with_late = 0;
    (void)state;
    for (size_t number = 0; number < BATCHED_ROUNDS; number++) {
        random_seed(number);
        struct join_round round = make_any_round(number, (int)random_below(10), &between);
        round.config.delay = of_seconds((int)random_below(6));
        round.config.late.path = late_path.text;
        if (random_chance(8))
            round.sides[random_below(2)].count = 0;
        struct results whole = {0}, batched = {0};
        run_part(&round, (const int[]){0, 0},
                 (const int[]){round.sides[LEFT].count, round.sides[RIGHT].count}, &whole);
        run_in_batches(round, &batched, number);
        assert_same_results(&whole, &batched, number);
        with_rows += whole.rows.size > 0;
        with_late += whole.late.size > 0;
        release_results(&whole);
        release_results(&batched);
    }
    assert_true(with_rows > BATCHED_ROUNDS * 2 / 3 && with_late > BATCHED_ROUNDS / 5);
}

/* Moves W early with --until, or with a --flush that another batch follows. With --idle, a record
 * that W has so passed is still used where it can be. */
static void run_interrupted(struct join_round round, struct buffer *out, bool late[2][MOST_ROWS])
{
    struct phrase folder = scratch_path("state"), late_path = scratch_path("late.ndjson"), until;
    const int start[2] = {0, 0}, end[2] = {round.sides[LEFT].count, round.sides[RIGHT].count};
    const int cut[2] = {(int)random_between(0, end[LEFT]), (int)random_between(0, end[RIGHT])};
    /* Forward, --flush gives up on the records that wait, and the scan would not. */
    bool may_flush = !round.is_asof || round.config.direction == DIRECTION_BACKWARD;
    struct results results = {0};
    snprintf(until.text, sizeof until.text, "%d", (int)random_between(-20, 20));
    round.config.late.path = late_path.text;
    round.config.state = (struct state_config){
        .folder = folder.text, .batch = "1", .flush = may_flush && random_chance(2)};
    round.config.until = round.config.state.flush ? NULL : until.text;
    run_part(&round, start, cut, &results);
    round.config.state = (struct state_config){.folder = folder.text, .batch = "2", .flush = true};
    round.config.until = NULL;
    run_part(&round, cut, end, &results);
    remove_states(folder.text);

    out->size = 0;
    buffer_printf(out, round.config.how >= HOW_SEMI ? "l\n" : "l,r\n");
    buffer_add(out, buffer_slice(&results.rows));
    write_file(late_path.text, buffer_slice(&results.late));
    take_late(late_path.text, late);
    release_results(&results);
}

static void what_comes_after_w_was_moved_is_late_or_right(void **state)
{
    struct buffer got = {0};
    struct phrase between;
    (void)state;
    for (size_t number = 0; number < (size_t)BATCHED_ROUNDS * 2; number++) {
        random_seed(number);
        bool late[2][MOST_ROWS] = {{0}};
        struct join_round round = make_any_round(number, (int)random_below(5), &between);
        round.config.delay = of_seconds((int)random_below(6));
        /* For semi and anti, a late row may then count, which the scan does not know. */
        if (round.config.how < HOW_SEMI && random_chance(2))
            round.config.idle = of_seconds(60);
        run_interrupted(round, &got, late);
        if (round.is_asof)
            check_answers(&round, late, &got, number);
        else
            check_against_scan(&round, number, late, &got);
    }
    buffer_release(&got);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_interval_join_is_the_batch_join_of_what_was_not_late),
        cmocka_unit_test(an_asof_join_differs_from_the_batch_join_only_by_what_was_late),
        cmocka_unit_test(batches_give_the_bytes_of_one_run),
        cmocka_unit_test(what_comes_after_w_was_moved_is_late_or_right)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
