/* ejoin: join records by key, and by an interval of time. */
#include "cli/cli.h"
#include "ops/join/join.h"

#define CONFIG struct join_config

static const char *const kinds[] = {"left", "inner", "right", "full", "semi", "anti", NULL};

/* clang-format off */
static const struct cli_option options[] = {
    CLI_CHOICE("how", "KIND", kinds, CONFIG, how, "which rows are written (left)"),
    CLI_FLAG(0, "unique", CONFIG, unique, "fail if the right side has a key twice"),
    CLI_DURATION(DELAY, "within", "D", CONFIG, within, "the times must be at most D apart"),
    CLI_TEXT(0, "between", "LO,HI", CONFIG, between,
             "the right time must be from LO to HI after the left's, as in -5m,1h"),
    CLI_FLAG(0, "ignore-op", CONFIG, ignore_op, "join records whose _op is u or d like any others"),
    CLI_END,
};
/* clang-format on */

static const struct cli_group groups[] = {
    {"The two sides", cli_right_options, offsetof(CONFIG, right)},
    {NULL, cli_join_options, 0},
    {"Matching", options, 0},
    {"Streaming an interval join", cli_join_stream_options, 0},
    {NULL, cli_late_options, offsetof(CONFIG, late)},
    {"State between runs", cli_state_options, offsetof(CONFIG, state)},
    {NULL, cli_flush_options, offsetof(CONFIG, state)},
    CLI_END,
};

static const struct cli_tool tool = {
    .name = "ejoin",
    .summary = "join records by key, and by an interval of time",
    .operands = "-w RIGHT [FILE...]",
    .examples = "  # Look each item up in another file, which must have it only once\n"
                "  ejoin -k id --unique --take stock -w monday.csv tuesday.csv\n"
                "  # The items that are new\n"
                "  ejoin -k id --how anti -w monday.csv tuesday.csv\n"
                "  # Each rating with its shop's clicks of the next ten seconds, as a stream\n"
                "  ejoin -k shop -t valid_from --right-time ts --between 0s,10s --delay 5m \\\n"
                "    -w clicks.csv ratings.csv\n",
    .notes = "Rows come in the left's order, and then any right rows that matched nothing. With "
             "--delay, a\n"
             "pair is written when it meets, and an unmatched row when the watermark passes its "
             "interval.\n"
             "In memory: the right side, while it fits in --memory; with --delay, the interval.\n",
    .groups = groups,
    .config_size = sizeof(CONFIG),
    .open = equality_join_open,
};

int main(int argc, char **argv)
{
    return cli_run(&tool, argc, argv);
}
