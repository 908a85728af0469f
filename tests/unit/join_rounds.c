#include "join_rounds.h"

static int or_none(int64_t value, size_t one_in)
{
    return random_chance(one_in) ? NONE : (int)value;
}

static void make_side(struct facts *side, int disorder)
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

static void write_side(const struct join_round *round, enum side side, int first, int end,
                       struct buffer *out)
{
    if (side == LEFT)
        buffer_printf(out, "k,t,l\n");
    else
        buffer_printf(out, "k,t,%s,%s,%s,r\n", round->has_availability ? "available_at" : "a",
                      round->has_validity ? "valid_to" : "b", round->is_asof ? "_op" : "c");
    for (int i = first; i < end; i++) {
        const struct fact *row = &round->sides[side].rows[i];
        add_cell(out, row->key, ',');
        add_cell(out, row->time, ',');
        if (side == RIGHT) {
            add_cell(out, row->available, ',');
            add_cell(out, row->until, ',');
            buffer_printf(out, "%c,", row->deletes ? 'd' : 'u');
        }
        add_cell(out, i, '\n');
    }
}

void join_part(const struct join_round *round, struct settings settings, const int first[2],
               const int end[2], struct buffer *out)
{
    static struct slice fields[] = {{"l", 1}, {"r", 1}};
    struct phrase path = scratch_path("right.csv");
    struct slice right_file = slice_of(path.text);
    struct buffer texts[2] = {{0}};
    write_side(round, LEFT, first[LEFT], end[LEFT], &texts[LEFT]);
    write_side(round, RIGHT, first[RIGHT], end[RIGHT], &texts[RIGHT]);
    write_file(path.text, buffer_slice(&texts[RIGHT]));

    struct join_config config = round->config;
    config.right.files = (struct text_list){&right_file, 1};
    settings.input.time_format = "s";
    settings.fields = (struct text_list){fields, config.how >= HOW_SEMI ? 1 : 2};
    out->size = 0;
    if (!run_operator(settings, round->is_asof ? asof_join_open : equality_join_open, &config,
                      buffer_slice(&texts[LEFT]), out))
        fail_msg("%s", buffer_text(out));
    take_file(path.text, &texts[RIGHT]);
    buffer_release(&texts[LEFT]);
    buffer_release(&texts[RIGHT]);
}

void join_whole(const struct join_round *round, struct settings settings, struct buffer *out)
{
    const int first[2] = {0, 0}, end[2] = {round->sides[LEFT].count, round->sides[RIGHT].count};
    join_part(round, settings, first, end, out);
}

static bool keys_meet(const struct join_round *round, const struct fact *left,
                      const struct fact *right)
{
    return !round->config.keys.count || (left->key != NONE && left->key == right->key);
}

static bool is_candidate(const struct join_round *round, const struct fact *left,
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

int scan_for_answer(const struct join_round *round, const struct fact *left)
{
    const struct fact *best = NULL;
    for (const struct fact *row = round->sides[RIGHT].rows;
         row < round->sides[RIGHT].rows + round->sides[RIGHT].count; row++) {
        if (!is_candidate(round, left, row))
            continue;
        int gain = best ? abs(best->time - left->time) - abs(row->time - left->time) : 1;
        bool backward = round->config.direction != DIRECTION_FORWARD && row->time <= left->time;
        if (gain > 0 || (!gain && backward &&
                         (row->time < best->time || !round->has_availability ||
                          row->available >= best->available)))
            best = row;
    }
    return best && !best->deletes ? (int)(best - round->sides[RIGHT].rows) : NONE;
}

static void add_pair(struct buffer *out, int left, int right)
{
    add_cell(out, left, ',');
    add_cell(out, right, '\n');
}

static struct slice key = {"k", 1};

struct settings any_join_settings(void)
{
    static const uint64_t limits[] = {1, 2000, 6000, 1 << 30};
    return (struct settings){.jobs = 1 + random_below(3),
                             .memory = PICK(limits),
                             .block_size = 1 + random_below(300),
                             .shard_after = 2};
}

struct join_round make_asof_round(size_t number, int disorder)
{
    struct join_round round = {
        .is_asof = true,
        .has_availability = random_chance(2),
        .has_validity = random_chance(2),
        .config = {
            .time = "t",
            .keys = {&key, !random_chance(4)},
            .how = random_chance(3) ? HOW_INNER : HOW_LEFT,
            .direction = DIRECTION_BACKWARD + (int)(number % 3),
            .strict = random_chance(3),
            .within = {.given = random_chance(2), .nanoseconds = random_between(0, 9) * SECOND}}};
    make_side(&round.sides[LEFT], disorder);
    make_side(&round.sides[RIGHT], disorder);
    return round;
}

static bool are_partners(const struct join_round *round, const struct fact *left,
                         const struct fact *right)
{
    int gap = right->time - left->time;
    return keys_meet(round, left, right) &&
           (!round->config.time || (left->time != NONE && right->time != NONE &&
                                    gap >= round->least && gap <= round->most));
}

static void scan_answers(const struct join_round *round, const bool late[MOST_ROWS],
                         struct buffer *out)
{
    for (int i = 0; i < round->sides[LEFT].count; i++) {
        int answer = scan_for_answer(round, &round->sides[LEFT].rows[i]);
        if (!late[i] && (answer != NONE || round->config.how == HOW_LEFT))
            add_pair(out, i, answer);
    }
}

void scan_pairs(const struct join_round *round, bool late[2][MOST_ROWS], struct buffer *out)
{
    int how = round->config.how;
    bool used[MOST_ROWS] = {0};
    out->size = 0;
    buffer_printf(out, how >= HOW_SEMI ? "l\n" : "l,r\n");
    if (round->is_asof) {
        scan_answers(round, late[LEFT], out);
        return;
    }
    for (int i = 0; i < round->sides[LEFT].count; i++) {
        bool matched = false;
        for (int j = 0; !late[0][i] && j < round->sides[RIGHT].count; j++) {
            if (late[1][j] ||
                !are_partners(round, &round->sides[LEFT].rows[i], &round->sides[RIGHT].rows[j]))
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
    for (int j = 0; j < round->sides[RIGHT].count && (how == HOW_RIGHT || how == HOW_FULL); j++)
        if (!used[j] && !late[1][j])
            add_pair(out, NONE, j);
}

struct join_round make_interval_round(size_t number, int disorder, struct phrase *between)
{
    struct join_round round = {.least = (int)random_between(-8, 4),
                               .config = {.time = "t",
                                          .between = between->text,
                                          .keys = {&key, !random_chance(4)},
                                          .how = HOW_LEFT + (int)(number % 6)}};
    round.most = round.least + (int)random_below(9);
    snprintf(between->text, sizeof between->text, "%ds,%ds", round.least, round.most);
    make_side(&round.sides[LEFT], disorder);
    make_side(&round.sides[RIGHT], disorder);
    return round;
}
