#include "streams.h"

#include <unistd.h>

#include "store/segment_files.h"
#include "store/state_folder.h"

struct slice stream_key = {"k", 1};

static struct slice aggregates[] = {{"count", 5},         {"sum:v", 5},    {"a=first:n", 9},
                                    {"b=collect:n", 11},  {"c=p90:v", 7},  {"d=max:v", 7},
                                    {"e=distinct:s", 12}, {"f=last:n", 8}, {"g=median:t", 10}};

struct buffer make_records(bool with_deletes)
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

struct duration seconds(int64_t least, int64_t most, bool given)
{
    return (struct duration){.given = given,
                             .nanoseconds = given ? random_between(least, most) * SECOND : 0};
}

struct window_config make_window_config(size_t round)
{
    size_t kind = round % 3;
    struct window_config config = {.watermark.time = "t",
                                   .keys = round % 5 ? (struct text_list){&stream_key, 1}
                                                     : (struct text_list){0},
                                   .aggregates = {aggregates, COUNT_OF(aggregates)}};
    config.tumble = seconds(1, 12, kind == 0);
    config.slide = seconds(1, 30, kind == 1);
    config.every = seconds(1, 9, kind == 1);
    config.session = seconds(1, 9, kind == 2);
    config.fill = kind < 2 && random_chance(3);
    return config;
}

struct dedup_config make_dedup_config(size_t round, bool *streams_firsts)
{
    static struct slice order = {"t", 1}, group = {"s:v", 3};
    size_t mode = round / 4 % 4;
    struct dedup_config config = {
        .keys = {&stream_key, 1},
        .order = {&order, random_below(2)},
        .merge = MERGE_LAST + (int)(round % 4),
        .journal = {.changes = mode == 1, .history = mode == 2, .scd2 = mode == 3}};
    bool firsts = *streams_firsts = config.merge == MERGE_FIRST && !config.order.count && !mode;
    config.aggregates =
        (struct text_list){aggregates, config.merge == MERGE_AGGREGATE ? COUNT_OF(aggregates) : 0};
    config.groups = (struct text_list){&group, config.merge == MERGE_PARTIAL && random_chance(2)};
    config.within = seconds(1, 20, firsts && random_chance(2));
    config.time = mode > 1 || config.within.given ? "t" : NULL;
    return config;
}

struct buffer make_log(bool framed, struct buffer *table)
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

void choose_state_layout(void)
{
    static const char *const block_sizes[] = {"", "", "1", "100"};
    /* Mostly it stays as it is, so that segments pile up. */
    if (random_chance(6))
        setenv("ETIDE_SEGMENT_BLOCK", block_sizes[random_below(COUNT_OF(block_sizes))], true);
}

void remove_states(const char *folder)
{
    struct arena arena = {0};
    struct text_list batches = {0};
    assert_true(state_folder_list(folder, &batches, &arena, &(struct error){0}));
    for (size_t i = 0; i < batches.count; i++)
        unlink(state_folder_path(folder, batches.items[i], &arena));
    segment_files_sweep(folder);
    unsetenv("ETIDE_SEGMENT_BLOCK");
    assert_int_equal(rmdir(folder), 0);
    arena_release(&arena);
}
