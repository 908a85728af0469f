/* Every strategy of the joins against a scan of all pairs, written from the rules in the manual. */
#include "support.h"

#include "ops/join/join.h"

enum {
    ROUNDS = 700,
    MOST_ROWS = 40,
    NONE = -1000
};

struct fact {
    int key, time, available, until; /* Each may be NONE, which is written as null. */
    bool deletes;
};

struct side {
    struct fact rows[MOST_ROWS];
    int count;
};

struct round {
    struct side left, right;
    bool has_availability, has_validity;
    int least, most;
    struct join_config config;
};

static int or_none(int64_t value, size_t one_in)
{
    return random_chance(one_in) ? NONE : (int)value;
}

/* Times are at most `disorder` behind the greatest before them. */
static void make_side(struct side *side, int disorder)
{
    int clock = -20, keys = 1 + (int)random_below(4);
    side->count = (int)random_below(MOST_ROWS);
    for (struct fact *row = side->rows; row < side->rows + side->count; row++) {
        int time = (clock += (int)random_below(3)) - (int)random_between(0, disorder);
        *row = (struct fact){or_none(random_between(1, keys), 15), or_none(time, 15),
                             or_none(time + random_between(-3, 12), 15),
                             or_none(time + random_between(0, 25), 3), random_chance(6)};
    }
}

static void add_cell(struct buffer *out, int value, char after)
{
    if (value != NONE)
        buffer_add_integer(out, value);
    buffer_add_byte(out, after);
}

static void run(const struct round *round, operator_opener *open, struct settings settings,
                struct buffer *out)
{
    static struct slice fields[] = {{"l", 1}, {"r", 1}};
    struct phrase path = scratch_path("right.csv");
    struct join_config config = round->config;
    struct buffer texts[2] = {{0}};
    buffer_printf(&texts[0], "k,t,l\n");
    buffer_printf(&texts[1], "k,t,%s,%s,%s,r\n", round->has_availability ? "available_at" : "a",
                  round->has_validity ? "valid_to" : "b", open == asof_join_open ? "_op" : "c");
    for (int side = 0; side < 2; side++) {
        const struct side *rows = side ? &round->right : &round->left;
        for (int i = 0; i < rows->count; i++) {
            add_cell(&texts[side], rows->rows[i].key, ',');
            add_cell(&texts[side], rows->rows[i].time, ',');
            if (side) {
                add_cell(&texts[side], rows->rows[i].available, ',');
                add_cell(&texts[side], rows->rows[i].until, ',');
                buffer_printf(&texts[side], "%c,", rows->rows[i].deletes ? 'd' : 'u');
            }
            add_cell(&texts[side], i, '\n');
        }
    }
    write_file(config.with = path.text, buffer_slice(&texts[1]));
    settings.input.time_format = "s";
    settings.fields = (struct text_list){fields, config.how >= HOW_SEMI ? 1 : 2};
    out->size = 0;
    run_operator(settings, open, &config, buffer_slice(&texts[0]), out);
    take_file(path.text, &texts[1]);
    buffer_release(&texts[0]);
    buffer_release(&texts[1]);
}

static bool keys_meet(const struct round *round, const struct fact *left, const struct fact *right)
{
    return !round->config.keys.count || (left->key != NONE && left->key == right->key);
}

static bool is_candidate(const struct round *round, const struct fact *left,
                         const struct fact *right)
{
    const struct join_config *config = &round->config;
    int gap = right->time - left->time;
    return keys_meet(round, left, right) && left->time != NONE && right->time != NONE &&
           (gap || !config->strict) &&
           (!config->within.given || abs(gap) * SECOND <= config->within.nanoseconds) &&
           (config->direction == DIRECTION_NEAREST ||
            (config->direction == DIRECTION_FORWARD ? gap >= 0 : gap <= 0)) &&
           (!round->has_availability ||
            (right->available != NONE && right->available <= left->time)) &&
           (!round->has_validity || right->until == NONE || left->time < right->until);
}

static int answer_for(const struct round *round, const struct fact *left)
{
    const struct fact *best = NULL;
    for (const struct fact *row = round->right.rows; row < round->right.rows + round->right.count;
         row++) {
        if (!is_candidate(round, left, row))
            continue;
        int gain = best ? abs(best->time - left->time) - abs(row->time - left->time) : 1;
        bool backward = round->config.direction != DIRECTION_FORWARD && row->time <= left->time;
        if (gain > 0 || (!gain && backward &&
                         (row->time < best->time || !round->has_availability ||
                          row->available >= best->available)))
            best = row;
    }
    return best && !best->deletes ? (int)(best - round->right.rows) : NONE;
}

static void add_pair(struct buffer *out, int left, int right)
{
    add_cell(out, left, ',');
    add_cell(out, right, '\n');
}

static struct slice key = {"k", 1};

static struct settings any_settings(void)
{
    static const uint64_t limits[] = {1, 2000, 6000, 1 << 30};
    return (struct settings){
        .jobs = 1 + random_below(3), .memory = PICK(limits), .block_size = 1 + random_below(300)};
}

static void asof_joins_agree_with_a_scan(void **state)
{
    struct buffer expected = {0}, got = {0};
    size_t matches = 0;
    (void)state;
    for (size_t number = 0; number < ROUNDS * 2; number++) {
        random_seed(number);
        struct round round = {.has_availability = random_chance(2),
                              .has_validity = random_chance(2),
                              .config = {.time = "t",
                                         .keys = {&key, !random_chance(4)},
                                         .how = random_chance(3) ? HOW_INNER : HOW_LEFT,
                                         .direction = DIRECTION_BACKWARD + (int)(number % 3),
                                         .strict = random_chance(3),
                                         .sorted = random_chance(3),
                                         .within = {.given = random_chance(2),
                                                    .nanoseconds = random_between(0, 9) * SECOND}}};
        make_side(&round.left, round.config.sorted ? 0 : 30);
        make_side(&round.right, round.config.sorted ? 0 : 30);
        expected.size = 0;
        buffer_printf(&expected, "l,r\n");
        for (int i = 0; i < round.left.count; i++) {
            int answer = answer_for(&round, &round.left.rows[i]);
            matches += answer != NONE;
            if (answer != NONE || round.config.how == HOW_LEFT)
                add_pair(&expected, i, answer);
        }
        struct settings settings = any_settings();
        settings.memory = round.config.sorted ? 1 << 30 : settings.memory;
        round.config.strategy =
            !round.config.sorted && random_chance(4) ? STRATEGY_SHUFFLE : STRATEGY_UNSET;
        run(&round, asof_join_open, settings, &got);
        assert_same_text(&expected, &got, number);
    }
    assert_true(matches > ROUNDS * 5);
    buffer_release(&expected);
    buffer_release(&got);
}

static bool are_partners(const struct round *round, const struct fact *left,
                         const struct fact *right)
{
    int gap = right->time - left->time;
    return keys_meet(round, left, right) &&
           (!round->config.time || (left->time != NONE && right->time != NONE &&
                                    gap >= round->least && gap <= round->most));
}

/* `late` marks the rows of each side that are to be left out. */
static void scan_pairs(const struct round *round, bool late[2][MOST_ROWS], struct buffer *out)
{
    int how = round->config.how;
    bool used[MOST_ROWS] = {0};
    out->size = 0;
    buffer_printf(out, how >= HOW_SEMI ? "l\n" : "l,r\n");
    for (int i = 0; i < round->left.count; i++) {
        bool matched = false;
        for (int j = 0; !late[0][i] && j < round->right.count; j++) {
            if (late[1][j] || !are_partners(round, &round->left.rows[i], &round->right.rows[j]))
                continue;
            matched = used[j] = true;
            if (how < HOW_SEMI)
                add_pair(out, i, j);
        }
        if (!late[0][i] && how == (matched ? HOW_SEMI : HOW_ANTI))
            add_cell(out, i, '\n');
        if (!late[0][i] && !matched && (how == HOW_LEFT || how == HOW_FULL))
            add_pair(out, i, NONE);
    }
    for (int j = 0; j < round->right.count && (how == HOW_RIGHT || how == HOW_FULL); j++)
        if (!used[j] && !late[1][j])
            add_pair(out, NONE, j);
}

static struct round make_interval_round(size_t number, int disorder, struct phrase *between)
{
    struct round round = {.least = (int)random_between(-8, 4),
                          .config = {.time = "t",
                                     .between = between->text,
                                     .keys = {&key, !random_chance(4)},
                                     .how = HOW_LEFT + (int)(number % 6)}};
    round.most = round.least + (int)random_below(9);
    snprintf(between->text, sizeof between->text, "%ds,%ds", round.least, round.most);
    make_side(&round.left, disorder);
    make_side(&round.right, disorder);
    return round;
}

static void equality_and_interval_joins_agree_with_a_scan(void **state)
{
    struct buffer expected = {0}, got = {0};
    struct phrase between;
    (void)state;
    for (size_t number = 0; number < ROUNDS; number++) {
        random_seed(number);
        struct round round = make_interval_round(number, 30, &between);
        if (round.config.keys.count && random_chance(3))
            round.config.time = round.config.between = NULL;
        round.config.strategy = random_chance(4) ? STRATEGY_SHUFFLE : STRATEGY_UNSET;
        scan_pairs(&round, (bool[2][MOST_ROWS]){{0}}, &expected);
        run(&round, equality_join_open, any_settings(), &got);
        assert_same_text(&expected, &got, number);
    }
    buffer_release(&expected);
    buffer_release(&got);
}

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

static void a_streaming_join_is_the_batch_join_of_what_was_not_late(void **state)
{
    struct buffer expected = {0}, got = {0}, again = {0};
    struct phrase between, path = scratch_path("late.ndjson");
    size_t all_late = 0;
    (void)state;
    for (size_t number = 0; number < ROUNDS; number++) {
        random_seed(number);
        int disorder = (int)random_below(10), delay = (int)random_below(10);
        bool late[2][MOST_ROWS] = {{0}};
        struct round round = make_interval_round(number, disorder, &between);
        round.config.delay = (struct duration){.given = true, .nanoseconds = delay * SECOND};
        round.config.late.path = path.text;
        run(&round, equality_join_open, (struct settings){.jobs = 1}, &got);
        struct settings tight = any_settings();
        tight.memory = random_chance(2) ? 1 : 30000 + random_below(60000);
        run(&round, equality_join_open, tight, &again);
        assert_same_text(&got, &again, number);
        size_t count = take_late(path.text, late);
        assert_true(disorder > delay || !count);
        all_late += count;
        scan_pairs(&round, late, &expected);
        sort_lines(&expected);
        sort_lines(&got);
        assert_same_text(&expected, &got, number);
    }
    assert_true(all_late > ROUNDS / 2);
    buffer_release(&expected);
    buffer_release(&got);
    buffer_release(&again);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(asof_joins_agree_with_a_scan),
        cmocka_unit_test(equality_and_interval_joins_agree_with_a_scan),
        cmocka_unit_test(a_streaming_join_is_the_batch_join_of_what_was_not_late)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
