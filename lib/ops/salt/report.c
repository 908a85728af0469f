#include "ops/salt/report.h"

#include "ops/salt/census.h"
#include "ops/salt/plan_file.h"
#include "value/exact.h"
#include "value/key.h"

enum {
    KIND,
    KEY,
    SALTS,
    PARTITION,
    UNSALTED,
    SALTED,
    UNSALTED_SKEW,
    SALTED_SKEW,
    COLUMNS
};

static struct slice names[COLUMNS] = {{"kind", 4},           {"key", 3},         {"salts", 5},
                                      {"partition", 9},      {"unsalted", 8},    {"salted", 6},
                                      {"unsalted_skew", 13}, {"salted_skew", 11}};
const struct row_edits salt_report_edits = {.set = {names, COLUMNS}};

struct report {
    const struct salt_plan *plan;
    struct sink *sink;
    uint64_t unsalted_total, salted_total;
    struct value values[COLUMNS];
    struct buffer texts[COLUMNS];
};

static void set_count(struct report *report, int column, uint64_t count)
{
    buffer_add_integer(&report->texts[column], (int64_t)count);
    report->values[column] = value_of(VALUE_NUMBER, buffer_slice(&report->texts[column]));
}

/* The load as a multiple of the mean partition's. */
static void set_skew(struct report *report, int column, uint64_t load, uint64_t total)
{
    if (!total)
        return;
    int hundredths = (int)(((int128)load * report->plan->partitions * 100 + total / 2) / total);
    buffer_printf(&report->texts[column], "%d.%02d", hundredths / 100, hundredths % 100);
    report->values[column] = value_of(VALUE_NUMBER, buffer_slice(&report->texts[column]));
}

static void begin_row(struct report *report, const char *kind)
{
    for (size_t i = 0; i < COLUMNS; i++) {
        report->values[i] = value_null();
        report->texts[i].size = 0;
    }
    report->values[KIND] = value_of(VALUE_TEXT, slice_of(kind));
}

static bool end_row(struct report *report, size_t partition, uint64_t unsalted, uint64_t salted,
                    struct error *error)
{
    set_count(report, PARTITION, partition);
    set_count(report, UNSALTED, unsalted);
    set_count(report, SALTED, salted);
    set_skew(report, UNSALTED_SKEW, unsalted, report->unsalted_total);
    set_skew(report, SALTED_SKEW, salted, report->salted_total);
    return sink_write(report->sink,
                      &(struct row){.edits = &salt_report_edits, .values = report->values}, error);
}

static bool write_key(struct report *report, const struct listed_key *listed, struct error *error)
{
    struct slice key = listed->key.bytes;
    uint64_t largest = 0;
    for (size_t i = 0; i < listed->count; i++)
        largest = MAX(largest, listed->salts[i].rows);
    begin_row(report, listed->count > 1 ? "hot" : "warm");
    if (report->plan->fields.count > 1) {
        plan_file_write_key(report->plan, key, &report->texts[KEY]);
        report->values[KEY] = value_of(VALUE_NESTED, buffer_slice(&report->texts[KEY]));
    } else if (!slice_equal(key, KEY_NULL)) {
        report->values[KEY] = value_of(VALUE_TEXT, key);
    }
    set_count(report, SALTS, listed->count);
    return end_row(report, salt_plan_home(report->plan, key), listed->records, largest, error);
}

static bool write_keys(struct report *report, struct error *error)
{
    const struct salt_plan *plan = report->plan;
    struct frequent_key *keys = memory_alloc(plan->count * sizeof *keys);
    for (size_t i = 0; i < plan->count; i++)
        keys[i] = (struct frequent_key){plan->keys[i]->key, plan->keys[i]->records};
    frequent_keys_sort(keys, plan->count);
    bool written = true;
    for (size_t i = 0; written && i < plan->count; i++)
        written = write_key(report, salt_plan_find(plan, &keys[i].key), error);
    memory_free(keys);
    return written;
}

bool salt_report_write(const struct salt_plan *plan, struct salt_loads loads, struct sink *sink,
                       struct error *error)
{
    struct report report = {.plan = plan, .sink = sink};
    for (size_t i = 0; i < plan->partitions; i++) {
        report.unsalted_total += loads.unsalted[i];
        report.salted_total += loads.salted[i];
    }
    bool written = write_keys(&report, error);
    for (size_t i = 0; written && i < plan->partitions; i++) {
        begin_row(&report, "partition");
        written = end_row(&report, i, loads.unsalted[i], loads.salted[i], error);
    }
    for (size_t i = 0; i < COLUMNS; i++)
        buffer_release(&report.texts[i]);
    return written;
}
