/* Every batch strategy of the joins against a scan of all pairs. */
#include "join_rounds.h"

enum {
    ROUNDS = 700
};

static void asof_joins_agree_with_a_scan(void **state)
{
    struct buffer expected = {0}, got = {0};
    size_t matches = 0;
    (void)state;
    for (size_t number = 0; number < (size_t)ROUNDS * 2; number++) {
        random_seed(number);
        bool sorted = random_chance(3);
        struct join_round round = make_asof_round(number, sorted ? 0 : 30);
        for (int i = 0; i < round.sides[LEFT].count; i++)
            matches += scan_for_answer(&round, &round.sides[LEFT].rows[i]) != NONE;
        scan_pairs(&round, (bool[2][MOST_ROWS]){{0}}, &expected);
        struct settings settings = any_join_settings();
        settings.memory = sorted ? 1 << 30 : settings.memory;
        round.config.sorted = sorted;
        round.config.strategy = !sorted && random_chance(4) ? STRATEGY_SHUFFLE : STRATEGY_UNSET;
        join_whole(&round, settings, &got);
        assert_same_text(&expected, &got, number);
    }
    assert_true(matches > (size_t)ROUNDS * 5);
    buffer_release(&expected);
    buffer_release(&got);
}

static void equality_and_interval_joins_agree_with_a_scan(void **state)
{
    struct buffer expected = {0}, got = {0};
    struct phrase between;
    (void)state;
    for (size_t number = 0; number < ROUNDS; number++) {
        random_seed(number);
        struct join_round round = make_interval_round(number, 30, &between);
        if (round.config.keys.count && random_chance(3))
            round.config.time = round.config.between = NULL;
        round.config.strategy = random_chance(4) ? STRATEGY_SHUFFLE : STRATEGY_UNSET;
        scan_pairs(&round, (bool[2][MOST_ROWS]){{0}}, &expected);
        join_whole(&round, any_join_settings(), &got);
        assert_same_text(&expected, &got, number);
    }
    buffer_release(&expected);
    buffer_release(&got);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(asof_joins_agree_with_a_scan),
        cmocka_unit_test(equality_and_interval_joins_agree_with_a_scan)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
