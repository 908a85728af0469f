/* emetric: define a metric once, and answer it from a rollup. */
#include "cli/cli.h"
#include "ops/metric/config.h"
#include "ops/metric/model/grain.h"

#define CONFIG struct metric_config
#define METRIC_VERB .config_size = sizeof(CONFIG), .subject = "MODEL"
#define NO_INPUT " exec set allow-empty "

/* clang-format off */
static const struct cli_option question_options[] = {
    CLI_LIST(0, "by", "A,B", CONFIG, by, "the dimensions to group by, such as status or customer.country"),
    CLI_CHOICE("grain", "GRAIN", grain_names, CONFIG, grain, "one row for each period"),
    CLI_TEXT(0, "since", "TIME", CONFIG, since, "only records from TIME on"),
    CLI_TEXT(0, "until", "TIME", CONFIG, until, "only records before TIME"),
    CLI_END,
};

static const struct cli_option query_options[] = {
    CLI_FLAG(0, "explain", CONFIG, explain, "say what would be read, and why each rollup missed"),
    CLI_FLAG(0, "no-rollup", CONFIG, no_rollup, "read the source, even if a rollup could answer"),
    CLI_END,
};

static const struct cli_option source_options[] = {
    CLI_FLAG(0, "ignore-op", CONFIG, ignore_op, "count every record of a source that looks like a change log"),
    CLI_END,
};

static const struct cli_option refresh_options[] = {
    CLI_FLAG(0, "full", CONFIG, full, "build them anew from the whole source"),
    CLI_END,
};

static const struct cli_option sql_options[] = {
    CLI_REPEATED("table", "[SOURCE=]NAME", CONFIG, tables, "the table or view that holds a source, perhaps SCHEMA.NAME"),
    CLI_END,
};

static const struct cli_option advise_options[] = {
    CLI_TEXT(0, "queries-per-day", "N", CONFIG, queries_per_day, "how many queries a rollup would answer"),
    CLI_TEXT(0, "refreshes-per-day", "N", CONFIG, refreshes_per_day, "how often it would be refreshed (24)"),
    CLI_NUMBER(BYTES, 0, "new-per-day", "SIZE", CONFIG, new_per_day, "what the source gains in a day, if not what it did in its last"),
    CLI_END,
};
/* clang-format on */

static const struct cli_tool query = {
    METRIC_VERB,
    .name = "emetric query",
    .summary = "answer from a rollup if one is fresh and fits, else from the source",
    .operands = "METRIC...",
    .examples = "  emetric query shops.yaml revenue basket --by shop --to table\n"
                "  emetric query shops.yaml revenue --grain day --since 2026-03-01 --where \"shop "
                "= 'web'\"\n"
                "  # What would that read?\n"
                "  emetric query shops.yaml revenue --grain day --explain --to table\n",
    .notes = "The output has the dimensions, with --grain window_start and window_end, and the "
             "metrics.\n"
             "It is NDJSON unless -o or --to says otherwise. Input options apply to the model's "
             "sources.\n"
             "In memory: the joined sources, and one accumulator for each row of the answer. Past "
             "--memory\n"
             "the accumulators go to $TMPDIR.\n",
    .groups = (const struct cli_group[]){{"Query", question_options, 0},
                                         {NULL, query_options, 0},
                                         {NULL, source_options, 0},
                                         CLI_END},
    .omitted = NO_INPUT,
    .open = metric_query_open,
};

static const struct cli_tool refresh = {
    METRIC_VERB,
    .name = "emetric refresh",
    .summary = "bring rollups up to date, reading only what has changed",
    .operands = "[ROLLUP...]",
    .examples = "  emetric refresh shops.yaml\n"
                "  emetric refresh shops.yaml minutely --full --to table\n",
    .notes =
        "Rollups are kept beside the model, in a folder named after it with .rollups. Each is "
        "replaced\n"
        "whole or not at all. It serves only queries with the same --tz and input options.\n"
        "In memory: the joined sources and the rollups. Past --memory the rollups go to $TMPDIR.\n",
    .groups = (const struct cli_group[]){{"Refreshing", refresh_options, 0},
                                         {NULL, source_options, 0},
                                         CLI_END},
    .omitted = NO_INPUT "where time-output ",
    .open = metric_refresh_open,
};

static const struct cli_tool sql = {
    METRIC_VERB,
    .name = "emetric sql",
    .summary = "print a query as SQL for DuckDB or PostgreSQL",
    .operands = "METRIC...",
    .examples = "  # DuckDB runs this as it is, since the source is a file\n"
                "  emetric sql shops.yaml revenue --by shop --grain hour\n"
                "  emetric sql shops.yaml basket --table analytics.clicks -o basket.sql\n",
    .notes =
        "The columns there must have fitting types: numbers to be summed, and a time, or with\n"
        "--time-format an epoch number. Times without a zone, in quotes too, are in the "
        "session's.\n",
    .groups =
        (const struct cli_group[]){{"Query", question_options, 0}, {NULL, sql_options, 0}, CLI_END},
    .omitted = CLI_READING
    "set input-tz ambiguous decimal to fields time-output rejects stats jobs memory progress ",
    .open = metric_sql_open,
};

static const struct cli_tool advise = {
    METRIC_VERB,
    .name = "emetric advise",
    .summary = "compare the bytes scanned with no rollup, a full rebuild and incremental refresh",
    .operands = "[ROLLUP...]",
    .examples = "  emetric advise shops.yaml --queries-per-day 500 --to table\n",
    .notes = "A rollup that is not fresh is computed, to measure it, but not saved.\n",
    .groups = (const struct cli_group[]){{"Workload", advise_options, 0},
                                         {NULL, source_options, 0},
                                         CLI_END},
    .omitted = NO_INPUT "where time-output ",
    .open = metric_advise_open,
};

static const struct cli_tool list = {
    METRIC_VERB,
    .name = "emetric list",
    .summary = "check a model, and list its metrics",
    .examples = "  emetric list shops.yaml --to table\n",
    .omitted = CLI_READING CLI_RECORDS "decimal time-output tz stats jobs memory ",
    .open = metric_list_open,
};

static const struct cli_tool tool = {
    .name = "emetric",
    .summary = "define a metric once, and answer it from a rollup",
    .operands = "MODEL [NAME...]",
    .examples = "  emetric refresh shops.yaml\n"
                "  emetric query shops.yaml revenue basket --by shop --grain day\n",
    .notes = "A model is YAML, and its paths start from its own folder. emetric(5) has the rest:\n"
             "    sources:\n"
             "      orders:\n"
             "        source: orders          # a table, a file, a folder or a glob\n"
             "        time: updated_at\n"
             "        dimensions: [status, is_large: amount > 100]\n"
             "        joins: {customer: {to: customers, key: customer_id}}\n"
             "      customers: {source: customers.csv, key: id, dimensions: [country]}\n"
             "    metrics:                    # also min, max, mean, distinct, median and p95\n"
             "      revenue: {from: orders, sum: amount - tax, where: \"status <> 'returned'\"}\n"
             "      orders: {from: orders, count: \"*\"}\n"
             "      basket: {ratio: [revenue, orders]}\n"
             "      revenue_7d: {cumulative: revenue, window: 7d}\n"
             "      before: {offset: revenue, by: 1mo}\n"
             "      growth: {derived: revenue / before - 1}\n"
             "    rollups:\n"
             "      daily: {metrics: [revenue], by: [status, customer.country], grain: day}\n",
    .verbs = (const struct cli_tool *const[]){&query, &refresh, &sql, &advise, &list, NULL},
};

int main(int argc, char **argv)
{
    return cli_run(&tool, argc, argv);
}
