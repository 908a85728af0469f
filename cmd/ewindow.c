/* ewindow: aggregate records over windows of event time. */
#include "cli/cli.h"
#include "ops/window/window.h"

#define CONFIG struct window_config

static const char *const alignments[] = {"utc", "local", NULL};

/* clang-format off */
static const struct cli_option window_options[] = {
    CLI_LIST('k', "key", "A,B", CONFIG, keys, "the fields to group by"),
    CLI_AGGREGATES(CONFIG, aggregates,
                   "[NAME=]FUNCTION[:FIELD],... of count (the default), sum, min, max, mean, "
                   "stddev, first, last, distinct, median, pNN, collect and increase; or NAME=EXPR "
                   "in SQL, with more functions: see etide-aggregates(7)"),
    CLI_DURATION(WINDOW, "tumble", "SIZE", CONFIG, tumble,
                 "windows of SIZE, end to end; days and longer follow --tz"),
    CLI_DURATION(WINDOW, "slide", "SIZE", CONFIG, slide, "windows of SIZE that may overlap"),
    CLI_DURATION(WINDOW, "every", "STEP", CONFIG, every, "how often a sliding window starts"),
    CLI_DURATION(PERIOD, "session", "GAP", CONFIG, session,
                 "windows that end when a key has no record for GAP"),
    CLI_DURATION(SHIFT, "offset", "D", CONFIG, offset, "start the windows D later"),
    CLI_CHOICE("align", "CLOCK", alignments, CONFIG, align,
               "the clock that windows shorter than a day start on; local is that of --tz"),
    CLI_FLAG(0, "fill", CONFIG, fill, "write empty windows too, from each key's first"),
    CLI_FLAG(0, "partial", CONFIG, partial, "write results that --combine can merge"),
    CLI_FLAG(0, "combine", CONFIG, combine,
             "merge the results of --partial exactly, over fewer keys if -k says so, or none with -k ''"),
    CLI_FLAG(0, "ignore-op", CONFIG, ignore_op, "count records whose _op is u or d as new facts"),
    CLI_END,
};

static const struct cli_option late_options[] = {
    CLI_DURATION(DELAY, "lateness", "D", CONFIG, lateness,
                 "remember a window for D after it fires, and fire it again for each record"),
    CLI_DURATION(PERIOD, "early", "D", CONFIG, early,
                 "also write the open windows each time the watermark has moved by D"),
    CLI_DURATION(PERIOD, "idle", "D", CONFIG, idle,
                 "after D of silence, let the watermark move with the clock"),
    CLI_END,
};
/* clang-format on */

static const struct cli_group groups[] = {
    {"Windows", window_options, 0},
    {"Event time", cli_watermark_options, offsetof(CONFIG, watermark)},
    {"Late and early", cli_late_options, offsetof(CONFIG, late)},
    {NULL, late_options, 0},
    {"State between runs", cli_state_options, offsetof(CONFIG, state)},
    {NULL, cli_flush_options, offsetof(CONFIG, state)},
    CLI_END,
};

static const struct cli_tool tool = {
    .name = "ewindow",
    .summary = "aggregate records over windows of event time",
    .examples =
        "  # Revenue per shop and minute; records up to 30s out of order still count\n"
        "  ewindow -t ts -k shop --tumble 1m --delay 30s -a count,revenue=sum:amount \\\n"
        "      --late late.ndjson clicks.ndjson\n"
        "  # Aggregates in SQL: filters, and formulas over several\n"
        "  ewindow -k shop -a 'users=count(distinct user), n=count(*)' \\\n"
        "      -a 'big_share=count(*) filter (where amount > 50) / n' clicks.ndjson\n"
        "  # Each user's visits, from a file in any order\n"
        "  ewindow -t ts -k user --session 5m -a count,first:page clicks.ndjson\n"
        "  # Local days, as a table\n"
        "  ewindow -t ts --tumble 1d --tz Europe/Paris -a p95:amount --to table clicks.csv\n",
    .notes = "A window fires when the watermark reaches its end. The watermark comes from\n"
             "--delay, else from ewatermark's _watermark field. With neither, every window\n"
             "fires at the end of input and nothing is late. With no window option there is\n"
             "one row per key. Late records end the run with status 3 unless --late or\n"
             "--max-late is given. With --lateness or --early, rows carry _op: upsert them\n"
             "on the key, window_start and window_end.\n"
             "In memory: the open windows; distinct, median, pNN, collect and increase keep\n"
             "values. Past --memory they go to $TMPDIR.\n",
    .groups = groups,
    .config_size = sizeof(CONFIG),
    .open = window_open,
};

int main(int argc, char **argv)
{
    return cli_run(&tool, argc, argv);
}
