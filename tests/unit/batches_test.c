/* Cutting the input into batches anywhere, and running any newest batch again, changes nothing. */
#include "support.h"

#include <unistd.h>

#include "cdc/apply.h"
#include "store/batches.h"
#include "upsert/dedup.h"
#include "window/window.h"

enum {
    ROUNDS = 250
};

struct subject {
    operator_opener *open;
    void *config;
    struct state_config *state;
    bool *flush;  /* Set for the last batch. */
    bool streams; /* The batches' outputs add up, where otherwise the last is the whole. */
};

static void run(const struct subject *subject, struct slice input, struct buffer *out)
{
    struct phrase rejects = scratch_path("rejects");
    struct settings settings = {.input.time_format = "s",
                                .rejects = subject->flush ? rejects.text : NULL,
                                .format = TO_NDJSON,
                                .jobs = 1,
                                .memory = 1 << 30};
    if (!run_operator(settings, subject->open, subject->config, input, out))
        fail_msg("%s", buffer_text(out));
    unlink(rejects.text);
}

static void remove_states(const char *folder)
{
    struct arena arena = {0};
    struct text_list batches = {0};
    assert_true(batches_list(folder, &batches, &arena, &(struct error){0}));
    for (size_t i = 0; i < batches.count; i++)
        unlink(batches_path(folder, batches.items[i], &arena));
    assert_int_equal(rmdir(folder), 0);
    arena_release(&arena);
}

/* Returns the size of the output. */
static size_t check_batches(struct subject subject, struct buffer *input, size_t round)
{
    struct phrase folder = scratch_path("state"), batch;
    struct buffer whole = {0}, joined = {0}, once = {0}, again = {0};
    run(&subject, buffer_slice(input), &whole);
    *subject.state = (struct state_config){.folder = folder.text, .batch = batch.text};
    for (size_t at = 0, number = 8; at < input->size; number++) {
        size_t end = at;
        for (size_t lines = random_below(random_chance(2) ? 3 : 25); lines && end < input->size;
             lines--)
            end = (size_t)(strchr(buffer_text(input) + end, '\n') + 1 - input->data);
        struct slice piece = {input->data + at, end - at};
        snprintf(batch.text, sizeof batch.text, "%zu", number);
        if (subject.flush)
            *subject.flush = end == input->size;
        once.size = again.size = 0;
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

static struct buffer make_records(bool with_deletes)
{
    struct buffer out = {0};
    for (int64_t clock = 0, left = random_between(1, 70); left--; clock += random_between(0, 4)) {
        buffer_printf(&out, "{\"t\":%d,\"k\":\"%c\",",
                      (int)(clock - random_between(0, random_chance(5) ? 30 : 3)),
                      "abc"[random_below(3)]);
        buffer_printf(&out, "\"s\":%d,\"v\":%s,", (int)random_below(3),
                      random_chance(4)   ? "null"
                      : random_chance(2) ? "19.90"
                                         : "3");
        buffer_printf(&out, "\"n\":%d%s}\n", (int)left,
                      with_deletes && random_chance(7) ? ",\"_op\":\"d\"" : "");
    }
    return out;
}

static struct duration seconds(int64_t least, int64_t most, bool given)
{
    return (struct duration){.given = given,
                             .nanoseconds = given ? random_between(least, most) * SECOND : 0};
}

static struct slice key = {"k", 1},
                    aggregates[] = {{"count", 5},        {"sum:v", 5},   {"a=first:n", 9},
                                    {"b=collect:n", 11}, {"c=p90:v", 7}, {"d=max:v", 7}};

static void windows_carry_over(void **state)
{
    size_t written = 0;
    (void)state;
    for (size_t round = 0; round < ROUNDS; round++) {
        random_seed(round);
        size_t kind = round % 3;
        struct window_config config = {.watermark = {.time = "t", .delay = seconds(0, 6, true)},
                                       .late.most = "100%",
                                       .keys = round % 5 ? (struct text_list){&key, 1}
                                                         : (struct text_list){0},
                                       .aggregates = {aggregates, COUNT_OF(aggregates)}};
        config.tumble = seconds(1, 12, kind == 0);
        config.slide = seconds(1, 30, kind == 1);
        config.every = seconds(1, 9, kind == 1);
        config.session = seconds(1, 9, kind == 2);
        config.lateness = seconds(0, 20, random_chance(2));
        config.early = seconds(1, 9, random_chance(3));
        config.fill = kind < 2 && random_chance(3);
        config.watermark.max_jump = seconds(3, 30, random_chance(2));
        config.watermark.source = random_chance(3) ? "s" : NULL;
        struct buffer input = make_records(false);
        written += check_batches(
                       (struct subject){window_open, &config, &config.state, &config.flush, true},
                       &input, round) > 0;
    }
    assert_true(written > ROUNDS * 9 / 10);
}

static void upserts_carry_over(void **state)
{
    static struct slice order = {"t", 1}, group = {"s:v", 3};
    size_t written = 0;
    (void)state;
    for (size_t round = 0; round < (size_t)ROUNDS * 2; round++) {
        random_seed(round);
        size_t mode = round / 4 % 4;
        struct dedup_config config = {
            .keys = {&key, 1},
            .order = {&order, random_below(2)},
            .merge = MERGE_LAST + (int)(round % 4),
            .journal = {.changes = mode == 1, .history = mode == 2, .scd2 = mode == 3}};
        bool firsts = config.merge == MERGE_FIRST && !config.order.count && !mode;
        config.aggregates = (struct text_list){
            aggregates, config.merge == MERGE_AGGREGATE ? COUNT_OF(aggregates) : 0};
        config.groups =
            (struct text_list){&group, config.merge == MERGE_PARTIAL && random_chance(2)};
        config.within = seconds(1, 20, firsts && random_chance(2));
        config.time = mode > 1 || config.within.given ? "t" : NULL;
        struct buffer input = make_records(!firsts);
        written += check_batches((struct subject){dedup_open, &config, &config.state, NULL,
                                                  firsts || mode == 1 || mode == 2},
                                 &input, round) > 0;
    }
    assert_true(written > ROUNDS * 3 / 2);
}

/* Inserts, updates, changes of key and deletes that a database could have made; with some sent
 * again. */
static struct buffer make_log(bool framed, struct buffer *table)
{
    enum {
        IDS = 6
    };
    struct buffer out = {0};
    int values[IDS] = {0}, position = 8;
    for (int transaction = 1, left = (int)random_between(1, 25); left--; transaction++) {
        size_t start = out.size;
        if (framed)
            buffer_printf(&out, "{\"action\":\"B\",\"xid\":%d}\n", transaction);
        for (size_t changes = 1 + random_below(3); changes; changes--) {
            int id = (int)random_below(IDS), other = (int)random_below(IDS), old = values[id],
                value = ++position;
            int target = old && !values[other] && random_chance(3) ? other : id;
            bool deletes = old && random_chance(4);
            values[id] = 0;
            values[target] = deletes ? 0 : value;
            if (framed) {
                buffer_printf(&out, "{\"action\":\"%c\",\"xid\":%d,\"table\":\"t\"",
                              deletes ? 'D'
                              : old   ? 'U'
                                      : 'I',
                              transaction);
                if (!deletes)
                    buffer_printf(&out,
                                  ",\"columns\":[{\"name\":\"k\",\"value\":%d},{\"name\":\"v\","
                                  "\"value\":%d}]",
                                  target, value);
                if (old)
                    buffer_printf(&out, ",\"identity\":[{\"name\":\"k\",\"value\":%d}]", id);
            } else {
                buffer_printf(&out, "{\"op\":\"%c\",\"source\":{\"lsn\":%d,\"ts_ms\":%d000}",
                              deletes ? 'd'
                              : old   ? 'u'
                                      : 'c',
                              value, value);
                if (!deletes)
                    buffer_printf(&out, ",\"after\":{\"k\":%d,\"v\":%d}", target, value);
                if (old)
                    buffer_printf(&out, ",\"before\":{\"k\":%d,\"v\":%d}", id, old);
            }
            buffer_printf(&out, "}\n");
        }
        if (framed)
            buffer_printf(&out,
                          "{\"action\":\"C\",\"xid\":%d,\"timestamp\":\"2026-01-01 "
                          "00:%02d:00+00\",\"nextlsn\":\"0/%X\"}\n",
                          transaction, transaction, position);
        if (!random_chance(5))
            continue;
        size_t from = random_chance(4) ? 0 : start, size = out.size - from;
        char *to = buffer_reserve(&out, size);
        memcpy(to, out.data + from, size);
        out.size += size;
    }
    for (int id = 0; id < IDS; id++)
        if (values[id])
            buffer_printf(table, "{\"k\":%d,\"v\":%d}\n", id, values[id]);
    return out;
}

static void change_logs_carry_over_and_end_as_the_database_did(void **state)
{
    (void)state;
    for (size_t round = 0; round < ROUNDS; round++) {
        struct buffer table = {0}, got = {0};
        random_seed(round);
        size_t mode = round / 2 % 4;
        struct buffer input = make_log(round % 2, &table);
        struct cdc_config config = {.keys = {&key, random_chance(4) ? 0 : 1}};
        struct subject subject = {cdc_open, &config, &config.state, NULL, mode == 1 || mode == 2};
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
        cmocka_unit_test(windows_carry_over), cmocka_unit_test(upserts_carry_over),
        cmocka_unit_test(change_logs_carry_over_and_end_as_the_database_did)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
