/* advise: the bytes that a day's queries would scan without a rollup, and with one that is rebuilt
 * or refreshed. The rollup's size is measured, by building it without saving. */
#include "ops/metric/update.h"

enum {
    USUAL_REFRESHES = 24
};

static bool read_workload(const struct metric_config *config, int64_t *queries, int64_t *refreshes,
                          struct error *error)
{
    *refreshes = USUAL_REFRESHES;
    if (!config->queries_per_day)
        return error_usage(error,
                           "say how many queries a rollup would answer with --queries-per-day N");
    return table_config_number("--queries-per-day", config->queries_per_day, 0, queries, error) &&
           (!config->refreshes_per_day ||
            table_config_number("--refreshes-per-day", config->refreshes_per_day, 1, refreshes,
                                error));
}

static bool write_advice(const struct update *update, struct report *report,
                         const struct target *target, int64_t new_bytes, struct error *error)
{
    static const char *const strategies[] = {"no rollup", "full rebuild", "incremental"};
    int64_t queries, refreshes;
    if (!read_workload(update->config, &queries, &refreshes, error))
        return false;
    int64_t source = (int64_t)update->origin->bytes, rollup = (int64_t)target->bytes;
    int64_t by_queries[] = {time_multiply(queries, source), time_multiply(queries, rollup),
                            time_multiply(queries, rollup)};
    int64_t by_refreshes[] = {0, time_multiply(refreshes, source),
                              time_add(new_bytes, time_multiply(refreshes, rollup))};
    int64_t totals[COUNT_OF(strategies)];
    size_t best = 0;
    for (size_t i = 0; i < COUNT_OF(strategies); i++) {
        totals[i] = time_add(by_queries[i], by_refreshes[i]);
        if (totals[i] < totals[best])
            best = i;
    }
    for (size_t i = 0; i < COUNT_OF(strategies); i++) {
        report_text(report, target->stored.rollup->name);
        report_text(report, slice_of(strategies[i]));
        report_count(report, by_queries[i]);
        report_count(report, by_refreshes[i]);
        report_count(report, totals[i]);
        report_value(report, value_of(VALUE_BOOLEAN, slice_of(i == best ? "true" : "false")));
        if (!report_write(report, error))
            return false;
    }
    return true;
}

static bool write_report(const struct update *update, struct report *report, struct error *error)
{
    uint64_t new_bytes = update->config->new_per_day;
    bool written = new_bytes || origin_daily_bytes(update->origin, &new_bytes, error);
    for (size_t i = 0; written && i < update->count; i++)
        written = write_advice(update, report, &update->targets[i],
                               (int64_t)MIN(new_bytes, INT64_MAX), error);
    return written;
}

struct stream_operator *metric_advise_open(struct context *context, const void *config,
                                           struct error *error)
{
    int64_t queries, refreshes;
    return read_workload(config, &queries, &refreshes, error)
               ? update_open(context, config, false,
                             "rollup strategy query_bytes refresh_bytes bytes_per_day cheapest",
                             write_report, error)
               : NULL;
}
