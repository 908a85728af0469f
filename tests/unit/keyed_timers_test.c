/* A timed table, held against an array, at sizes that spill on every step and never; and saved as
 * segments and loaded again at any moment. */
#include "streams.h"

#include <sys/stat.h>

#include "store/keyed_timers.h"
#include "store/state_folder.h"

enum {
    KEYS = 700,
    STEPS = 6000
};

struct model {
    bool exists[KEYS];
    int64_t due[KEYS], payload[KEYS];
    size_t text_size[KEYS];
    size_t count, visited;
};

static char text[900];

/* Keys share a start longer than the prefix that is sorted first, and sort by their numbers. */
static struct map_key key_of(size_t number, struct phrase *room)
{
    snprintf(room->text, sizeof room->text, "a long key %04zu", number);
    return map_key_of(slice_of(room->text));
}

static size_t number_of(const struct keyed_row *row)
{
    size_t number = 0;
    for (size_t i = row->key_size - 4; i < row->key_size; i++)
        number = number * 10 + (size_t)(keyed_row_key(row).data[i] - '0');
    return number;
}

static void check_row(const struct model *model, struct keyed_row *row)
{
    size_t number = number_of(row);
    assert_true(model->exists[number]);
    assert_true(row->due == model->due[number]);
    assert_true(*(int64_t *)keyed_row_payload(row) == model->payload[number]);
    assert_true(
        slice_equal(keyed_row_contents(row).notes, (struct slice){text, model->text_size[number]}));
}

static void remove_row(struct keyed_table *table, struct model *model, struct keyed_row *row)
{
    model->exists[number_of(row)] = false;
    model->count--;
    keyed_table_remove(table, row);
}

/* Adds, changes or removes a row. Its timer may be before `now`, and before ones that have fired.
 */
static void change_any(struct keyed_table *table, struct model *model, int64_t now)
{
    struct phrase room;
    size_t number = random_below(KEYS);
    struct map_key key = key_of(number, &room);
    struct keyed_row *row = keyed_table_find(table, &key);
    assert_true((row != NULL) == model->exists[number]);
    if (row)
        check_row(model, row);
    if (row && random_chance(4)) {
        remove_row(table, model, row);
        return;
    }
    model->count += !row;
    model->exists[number] = true;
    model->due[number] = random_chance(9) ? NO_TIMER : now + random_between(-3, 60);
    model->payload[number] = (int64_t)random_bits();
    model->text_size[number] = random_below(random_chance(9) ? sizeof text : 30);
    row = keyed_table_row(table, &key, 0);
    keyed_table_set(table, row, &(struct row_contents){.notes = {text, model->text_size[number]}});
    *(int64_t *)keyed_row_payload(row) = model->payload[number];
    keyed_table_set_timer(table, row, model->due[number]);
}

/* KEYS if none is due. */
static size_t first_due(const struct model *model, int64_t until)
{
    size_t first = KEYS;
    for (size_t i = 0; i < KEYS; i++)
        if (model->exists[i] && model->due[i] != NO_TIMER && model->due[i] <= until &&
            (first == KEYS || model->due[i] < model->due[first]))
            first = i;
    return first;
}

/* Other rows change between one timer and the next, and it may stop early. Returns how many fired.
 */
static size_t fire(struct keyed_table *table, struct model *model, int64_t until, bool meddles)
{
    for (size_t fired = 0;; fired++) {
        size_t expected = first_due(model, until);
        assert_true(expected == KEYS || table->next_due <= model->due[expected]);
        int64_t due;
        struct keyed_row *row = keyed_table_take_due(table, until, &due);
        assert_int_equal(row ? number_of(row) : KEYS, expected);
        if (!row)
            return fired;
        assert_true(due == model->due[expected]);
        model->due[expected] = NO_TIMER;
        check_row(model, row);
        if (random_chance(2))
            remove_row(table, model, row);
        else if (random_chance(9)) /* It is then just as it was saved, but for its timer's use. */
            keyed_table_set_timer(table, row, model->due[expected] = due);
        for (int i = 0; meddles && i < 3; i++)
            change_any(table, model, until);
        assert_true(workspace_go_on(table->workspace));
        if (until < INT64_MAX && random_chance(30))
            return fired + 1;
    }
}

static bool visit(void *context, struct keyed_row *row, struct error *error)
{
    struct model *model = context;
    (void)error;
    check_row(model, row);
    model->visited++;
    return true;
}

static void check_all(struct keyed_table *table, struct model *model)
{
    struct error error;
    model->visited = 0;
    assert_true(keyed_table_each(table, visit, model, &error));
    assert_int_equal(model->visited, model->count);
    assert_int_equal(table->count, model->count);
}

static void save_table(struct keyed_table *table, const char *folder, const char *path)
{
    struct error error;
    struct state state = {
        .segments = {.folder = folder, .block_size = 300, .is_for_every_table = true}};
    json_t *header = json_object();
    struct output *output = state.writer.output = output_open(path, &error);
    assert_non_null(output);
    state_file_begin(header, &state.writer.text);
    assert_true(keyed_table_save(table, &state, &error));
    assert_true(state_writer_finish(&state.writer, &error));
    assert_true(segment_files_publish(&state.segments, &error));
    assert_true(output->staged.publish(&output->staged, &error));
    output->staged.close(&output->staged);
    json_decref(header);
    state_writer_release(&state.writer);
    segment_files_release(&state.segments);
    segment_files_sweep(folder);
}

static void save_and_load(struct keyed_table *table, const char *folder)
{
    struct arena arena = {0};
    struct error error;
    struct state state = {.segments.folder = folder};
    const char *path = state_folder_path(folder, SLICE("1"), &arena);
    save_table(table, folder, path);
    keyed_table_release(table);
    keyed_table_use_timers(table);
    assert_true(state_file_open(&state.previous, path, &error));
    keyed_table_load(table, &state);
    assert_false(state.previous.body.damaged || state.previous.body.rest.size);
    state_file_close(&state.previous);
    arena_release(&arena);
}

static void timers_fire_by_time_and_key_wherever_their_rows_are(void **state)
{
    static const uint64_t limits[] = {1, 70000, 110000, 1 << 30};
    struct phrase folder = scratch_path("state");
    (void)state;
    for (size_t round = 0; round < 3 * COUNT_OF(limits); round++) {
        bool saves = round >= 2 * COUNT_OF(limits);
        assert_int_equal(mkdir(folder.text, 0700), 0);
        static struct model model;
        struct budget budget;
        struct workspace workspace = {.budget = &budget};
        struct keyed_table table = {.workspace = &workspace, .payload_size = sizeof(int64_t)};
        uint64_t limit = limits[round % COUNT_OF(limits)];
        random_seed(round);
        for (size_t i = 0; i < sizeof text; i++)
            text[i] = (char)random_bits();
        model = (struct model){0};
        budget_init(&budget, limit);
        memory_charge_to(&budget.meter);
        keyed_table_use_timers(&table);

        int64_t now = -100;
        size_t fired = 0;
        for (size_t step = 0; step < STEPS; step++) {
            change_any(&table, &model, now);
            assert_true(workspace_go_on(&workspace));
            bool fires = random_chance(40);
            if (fires)
                fired += fire(&table, &model, now += random_between(0, 3), random_chance(2));
            if (saves && random_chance(fires ? 4 : 400))
                save_and_load(&table, folder.text);
            if (random_chance(1500))
                check_all(&table, &model);
        }
        fired += fire(&table, &model, INT64_MAX, false);
        check_all(&table, &model);
        assert_true(fired > STEPS / 4);
        assert_true(saves || (table.overflow != NULL) == (limit < 1 << 30));
        keyed_table_release(&table);
        assert_int_equal(budget.meter.now, 0);
        memory_charge_to(NULL);
        remove_states(folder.text);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(timers_fire_by_time_and_key_wherever_their_rows_are)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
