/* ewindow against a model that keeps every window separately and applies the rules word for word.
 */
#include "support.h"

#include "ops/window/window.h"

enum {
    MOST_WINDOWS = 4096,
    MOST_RECORDS = 80,
    KEYS = 3,
    NO_WATERMARK = INT32_MIN
};

/* Times are whole milliseconds. */
struct rules {
    int size, step, gap, offset, delay, lateness, early;
    bool has_watermark, has_lateness, fill, has_increase;
};

struct window {
    int key, start, end;
    int count, sum, least, first_time, first, last_time, last, last_arrival, first_arrival;
    int evens, least_time;
    bool fired, written;
};

/* A record that some window took. */
struct reading {
    int key, time, value;
    bool is_closed; /* Its session has fired. */
};

struct model {
    struct rules rules;
    struct window windows[MOST_WINDOWS];
    size_t count;
    int watermark, last_early, arrivals, newest_start;
    int fill_from[KEYS];    /* The start of each key's next window to fill, once it has one. */
    int filled_since[KEYS]; /* And of its first. */
    bool filling[KEYS];
    struct reading readings[MOST_RECORDS]; /* By time, and then by arrival. */
    size_t reading_count;
    struct buffer rows, late;
};

static void add_reading(struct model *model, const struct window *record)
{
    size_t place = model->reading_count++;
    for (; place && model->readings[place - 1].time > record->first_time; place--)
        model->readings[place] = model->readings[place - 1];
    model->readings[place] = (struct reading){record->key, record->first_time, record->sum, false};
}

static bool is_in(const struct reading *reading, const struct window *window)
{
    return reading->key == window->key && !reading->is_closed && reading->time >= window->start &&
           reading->time < window->end;
}

static int increase_in(const struct model *model, const struct window *window)
{
    const struct reading *before = NULL, *end = model->readings + model->reading_count;
    for (const struct reading *reading = model->readings; reading < end; reading++)
        if (reading->key == window->key && (reading->is_closed || reading->time < window->start))
            before = reading;
    int total = 0;
    for (const struct reading *reading = model->readings; reading < end; reading++) {
        if (!is_in(reading, window) || (before && reading->time < before->time))
            continue;
        if (before)
            total += reading->value - (reading->value < before->value ? 0 : before->value);
        before = reading;
    }
    return total;
}

static void write_sql_results(struct model *model, const struct window *window)
{
    struct buffer *out = &model->rows;
    buffer_printf(out, ",\"odds\":%d", window->count - window->evens);
    if (window->count)
        buffer_printf(out, ",\"at\":%d", window->least_time);
    else
        buffer_printf(out, ",\"at\":null");
    if (model->rules.has_increase && window->count)
        buffer_printf(out, ",\"up\":%d", increase_in(model, window));
    else if (model->rules.has_increase)
        buffer_printf(out, ",\"up\":null");
}

static void write_window(struct model *model, struct window *window, bool retract)
{
    struct buffer *out = &model->rows;
    buffer_printf(out, "{\"k\":\"%c\",\"window_start\":%d,\"window_end\":%d,\"count\":%d,",
                  'a' + window->key, window->start, window->end, window->count);
    if (window->count)
        buffer_printf(out, "\"v_sum\":%d,\"v_min\":%d,\"v_first\":%d,\"v_last\":%d", window->sum,
                      window->least, window->first, window->last);
    else
        buffer_printf(out, "\"v_sum\":null,\"v_min\":null,\"v_first\":null,\"v_last\":null");
    write_sql_results(model, window);
    if (model->rules.has_lateness || model->rules.early)
        buffer_printf(out, ",\"_op\":\"%c\"", retract ? 'd' : window->written ? 'u' : 'c');
    buffer_printf(out, "}\n");
    window->written = !retract;
}

static void absorb(struct window *into, const struct window *from)
{
    bool is_earlier = from->least_time < into->least_time;
    if (!into->count || from->least < into->least || (from->least == into->least && is_earlier)) {
        into->least = from->least;
        into->least_time = from->least_time;
    }
    if (!into->count || from->first_time < into->first_time ||
        (from->first_time == into->first_time && from->first_arrival < into->first_arrival)) {
        into->first_time = from->first_time;
        into->first = from->first;
        into->first_arrival = from->first_arrival;
    }
    if (!into->count || from->last_time > into->last_time ||
        (from->last_time == into->last_time && from->last_arrival > into->last_arrival)) {
        into->last_time = from->last_time;
        into->last = from->last;
        into->last_arrival = from->last_arrival;
    }
    into->count += from->count;
    into->sum += from->sum;
    into->evens += from->evens;
}

static struct window *find_or_add(struct model *model, int key, int start, int end)
{
    for (size_t i = 0; i < model->count; i++)
        if (model->windows[i].key == key && model->windows[i].start == start)
            return &model->windows[i];
    assert_true(model->count < MOST_WINDOWS);
    model->windows[model->count] = (struct window){.key = key, .start = start, .end = end};
    return &model->windows[model->count++];
}

static int by_end_then_key(const void *left, const void *right)
{
    const struct window *a = left, *b = right;
    return a->end != b->end ? a->end - b->end : a->key - b->key;
}

static void fire_if_closed(struct model *model, struct window *window)
{
    window->fired = window->end <= model->watermark;
    if (!window->fired)
        return;
    write_window(model, window, false);
    for (size_t i = 0; model->rules.gap && i < model->reading_count; i++)
        model->readings[i].is_closed |= is_in(&model->readings[i], window);
}

/* Returns the least W at which the record is late, or INT32_MAX if a window took it. */
static int add_to_grid(struct model *model, const struct window *record, int time)
{
    const struct rules *rules = &model->rules;
    int newest = time - (int)floor_remainder(time - rules->offset, rules->step),
        first_open = INT32_MAX;
    int oldest = INT32_MAX, top = newest, *filled = &model->filled_since[record->key];
    for (int start = newest; start + rules->size > time; start -= rules->step)
        if (start + rules->size + rules->lateness > model->watermark)
            oldest = start;
    bool accepted = oldest != INT32_MAX;
    if (accepted)
        add_reading(model, record);
    if (!model->filling[record->key])
        *filled = INT32_MAX;
    while (rules->fill && top + rules->step < *filled &&
           top + rules->step + rules->size <= model->watermark)
        top += rules->step;
    *filled = MIN(*filled, oldest);
    for (int start = top; start >= oldest; start -= rules->step) {
        struct window *window = find_or_add(model, record->key, start, start + rules->size);
        if (start <= newest)
            absorb(window, record);
        fire_if_closed(model, window);
        if (!window->fired)
            first_open = start;
    }
    if (!accepted)
        return (newest + rules->size > time ? newest + rules->size : time + 1) + rules->lateness;
    for (int start = newest; first_open == INT32_MAX; start += rules->step)
        if (start + rules->size > model->watermark)
            first_open = start;
    model->fill_from[record->key] =
        model->filling[record->key] ? MIN(model->fill_from[record->key], first_open) : first_open;
    model->filling[record->key] = rules->fill;
    model->newest_start = MAX(model->newest_start, newest);
    return INT32_MAX;
}

static int add_to_session(struct model *model, const struct window *record, int time)
{
    struct window merged = *record;
    merged.start = time;
    merged.end = time + model->rules.gap;
    qsort(model->windows, model->count, sizeof *model->windows, by_end_then_key);
    size_t kept = 0;
    for (size_t i = 0; i < model->count; i++) {
        struct window *old = &model->windows[i];
        if (old->key != record->key || old->start > time + model->rules.gap || old->end < time) {
            model->windows[kept++] = *old;
            continue;
        }
        bool same_bounds = old->start <= time && old->end >= time + model->rules.gap;
        if (old->written && !same_bounds)
            write_window(model, old, true);
        merged.written = old->written;
        merged.start = MIN(merged.start, old->start);
        merged.end = MAX(merged.end, old->end);
        absorb(&merged, old);
    }
    model->count = kept;
    if (merged.end + model->rules.lateness <= model->watermark)
        return merged.end + model->rules.lateness;
    add_reading(model, record);
    fire_if_closed(model, &merged);
    model->windows[model->count++] = merged;
    return INT32_MAX;
}

static void advance(struct model *model, int watermark)
{
    const struct rules *rules = &model->rules;
    model->watermark = MAX(model->watermark, watermark);
    for (int key = 0; key < KEYS; key++)
        for (int *start = &model->fill_from[key];
             model->filling[key] && *start + rules->size <= model->watermark &&
             (watermark < INT32_MAX || *start <= model->newest_start);
             *start += rules->step)
            find_or_add(model, key, *start, *start + rules->size);
    qsort(model->windows, model->count, sizeof *model->windows, by_end_then_key);
    size_t kept = 0;
    for (size_t i = 0; i < model->count; i++) {
        if (!model->windows[i].fired)
            fire_if_closed(model, &model->windows[i]);
        if (model->windows[i].end + rules->lateness > model->watermark)
            model->windows[kept++] = model->windows[i];
    }
    model->count = kept;
    if (model->last_early == NO_WATERMARK)
        model->last_early = model->watermark;
    if (!rules->early || model->watermark < model->last_early + rules->early)
        return;
    model->last_early = model->watermark;
    for (size_t i = 0; i < model->count; i++)
        if (!model->windows[i].fired)
            write_window(model, &model->windows[i], false);
}

static void add_record(struct model *model, int key, int time, int value, struct buffer *input)
{
    int arrival = ++model->arrivals;
    struct window record = {key,
                            .count = 1,
                            .sum = value,
                            .least = value,
                            .least_time = time,
                            .evens = value % 2 == 0,
                            .first_time = time,
                            .first = value,
                            .last_time = time,
                            .last = value,
                            .last_arrival = arrival,
                            .first_arrival = arrival};
    buffer_printf(input, "{\"t\":%d,\"k\":\"%c\",\"v\":%d}\n", time, 'a' + key, value);
    int late_from = model->rules.step ? add_to_grid(model, &record, time)
                                      : add_to_session(model, &record, time);
    if (model->watermark >= late_from)
        buffer_printf(&model->late, "{\"t\":%d,\"k\":\"%c\",\"v\":%d,\"_late_by\":%g}\n", time,
                      'a' + key, value, (model->watermark - late_from + 1) / 1000.0);
    if (model->rules.has_watermark)
        advance(model, time - model->rules.delay);
}

static struct duration milliseconds(int count, bool given)
{
    return (struct duration){.given = given, .nanoseconds = count * MILLISECOND};
}

static struct rules random_rules(bool sessions, bool slides)
{
    struct rules rules = {.has_watermark = !random_chance(8)};
    if (sessions) {
        rules.gap = (int)random_between(1, 12);
    } else {
        rules.size = (int)random_between(1, slides ? 40 : 12);
        rules.step = slides ? (int)random_between(1, 12) : rules.size;
        rules.offset = random_chance(2) ? (int)random_between(-20, 20) : 0;
        rules.fill = random_chance(4);
    }
    if (rules.has_watermark) {
        rules.delay = (int)random_between(0, 8);
        rules.has_lateness = random_chance(2);
        rules.lateness = rules.has_lateness ? (int)random_between(0, 25) : 0;
        rules.early = random_chance(3) ? (int)random_between(1, 9) : 0;
    }
    rules.has_increase = !rules.lateness && rules.size >= rules.step;
    return rules;
}

static void check_rounds(bool sessions, bool slides)
{
    struct slice key = SLICE("k");
    struct slice aggregates[] = {
        SLICE("count,sum:v,min:v,first:v,last:v"),
        SLICE("odds=count(*) - count(v) filter (where v % 2 = 0), at=arg_min(t, v)"),
        SLICE("up=increase(v)")};
    struct model *model = memory_alloc(sizeof *model);
    struct phrase late_path = scratch_path("late");
    size_t late_rounds = 0;
    for (size_t round = 0; round < 1000; round++) {
        random_seed(round);
        struct rules rules = random_rules(sessions, slides);
        struct buffer input = {0}, got = {0};
        *model = (struct model){rules, .watermark = NO_WATERMARK, .last_early = NO_WATERMARK,
                                .newest_start = INT32_MIN};
        for (int clock = -60, left = (int)random_between(1, MOST_RECORDS); left--;) {
            clock += (int)random_between(0, random_chance(10) ? 30 : 3);
            int behind = (int)random_between(0, random_chance(4) ? 45 : 4),
                which = (int)random_below(KEYS);
            add_record(model, which, clock - behind, (int)random_between(-9, 99), &input);
        }
        model->rules.early = 0;
        model->rules.has_lateness |= rules.early > 0;
        advance(model, INT32_MAX);
        struct window_config config = {
            .watermark = {.time = "t", .delay = milliseconds(rules.delay, rules.has_watermark)},
            .late.path = late_path.text,
            .keys = {&key, 1},
            .aggregates = {aggregates, COUNT_OF(aggregates) - !rules.has_increase},
            .tumble = milliseconds(slides ? 0 : rules.size, !sessions && !slides),
            .slide = milliseconds(slides ? rules.size : 0, slides),
            .every = milliseconds(slides ? rules.step : 0, slides),
            .session = milliseconds(rules.gap, sessions),
            .offset = milliseconds(rules.offset, rules.offset),
            .lateness = milliseconds(rules.lateness, rules.has_lateness),
            .early = milliseconds(rules.early, rules.early),
            .fill = rules.fill,
        };
        run_operator((struct settings){.input.time_format = "ms",
                                       .time_output = 3,
                                       .jobs = 1 + round % 3,
                                       .shard_after = 1,
                                       .memory = 1 << 30},
                     window_open, &config, buffer_slice(&input), &got);
        take_file(late_path.text, &got);
        late_rounds += model->late.size > 0;
        buffer_add(&model->rows, buffer_slice(&model->late));
        assert_same_text(&model->rows, &got, round);
        buffer_release(&input);
        buffer_release(&got);
        buffer_release(&model->rows);
        buffer_release(&model->late);
    }
    assert_true(late_rounds > 100);
    memory_free(model);
}

static void tumbling_windows_match_the_model(void **state)
{
    (void)state;
    check_rounds(false, false);
}

static void sliding_windows_match_the_model(void **state)
{
    (void)state;
    check_rounds(false, true);
}

static void sessions_match_the_model(void **state)
{
    (void)state;
    check_rounds(true, false);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(tumbling_windows_match_the_model),
        cmocka_unit_test(sliding_windows_match_the_model),
        cmocka_unit_test(sessions_match_the_model),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
