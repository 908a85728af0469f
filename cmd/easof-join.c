/* easof-join: join each record to what was known at its time. */
#include "cli/cli.h"
#include "ops/join/join.h"

#define CONFIG struct join_config

static const char *const kinds[] = {"left", "inner", NULL};
static const char *const directions[] = {"backward", "forward", "nearest", NULL};

/* clang-format off */
static const struct cli_option options[] = {
    CLI_CHOICE("direction", "WAY", directions, CONFIG, direction,
               "the newest right row up to the left's time, the first from then on, or the closer"),
    CLI_FLAG(0, "strict", CONFIG, strict, "equal times do not match"),
    CLI_DURATION(DELAY, "within", "D", CONFIG, within, "the greatest distance between the times"),
    CLI_TEXT(0, "valid-to", "FIELD", CONFIG, valid_to,
             "a right row holds only before this time (valid_to, if it has that; or none)"),
    CLI_CHOICE("how", "KIND", kinds, CONFIG, how, "keep the left records that match nothing, or drop them"),
    CLI_FLAG(0, "sorted", CONFIG, sorted, "both sides come in time order: stream them"),
    CLI_FLAG(0, "audit", CONFIG, audit,
             "report what naive joins would take from the future, instead of joining"),
    CLI_END,
};
/* clang-format on */

static const struct cli_group groups[] = {
    {"The two sides", cli_right_options, offsetof(CONFIG, right)},
    {NULL, cli_join_options, 0},
    {"Choosing the right row", options, 0},
    {NULL, cli_availability_options, offsetof(CONFIG, availability)},
    {"Streaming", cli_join_stream_options, 0},
    {NULL, cli_late_options, offsetof(CONFIG, late)},
    {"State between runs", cli_state_options, offsetof(CONFIG, state)},
    {NULL, cli_flush_options, offsetof(CONFIG, state)},
    CLI_END,
};

static const struct cli_tool tool = {
    .name = "easof-join",
    .summary = "join each record to what was known at its time",
    .operands = "-w RIGHT [FILE...]",
    .examples = "  # Each click with its shop's rating as it was known then\n"
                "  easof-join -k shop -t ts -w ratings.csv clicks.csv\n"
                "  # The same for a table that is loaded hourly and ready ten minutes later\n"
                "  easof-join -k shop -t ts --refresh 1h --lag 10m -w ratings.csv clicks.csv\n"
                "  # The same as a stream, which goes on while the ratings are quiet\n"
                "  easof-join -k shop -t ts --delay 5m --idle 10s -w ratings.csv clicks.csv\n"
                "  # How much would a naive join have leaked?\n"
                "  easof-join -k shop -t ts --audit --to table -w ratings.csv clicks.csv\n",
    .notes =
        "Right fields called valid_from, valid_to and available_at play those parts by "
        "themselves;\n"
        "without valid_from, the right time has the name that -t gives. A right row with _op d\n"
        "ends a key's history. Neither side need be sorted.\n"
        "With --delay, a row is written when the watermark has passed its answer.\n"
        "In memory: the right side, while it fits in --memory; with --sorted or --delay, what can\n"
        "still match.\n",
    .groups = groups,
    .config_size = sizeof(CONFIG),
    .open = asof_join_open,
};

int main(int argc, char **argv)
{
    return cli_run(&tool, argc, argv);
}
