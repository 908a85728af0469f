/* ediff: compare two snapshots by key. */
#include "cli/cli.h"
#include "ops/diff/diff.h"

#define CONFIG struct diff_config

/* clang-format off */
static const struct cli_option options[] = {
    CLI_LIST('k', "key", "A,B", CONFIG, keys, "the fields that make up the key"),
    CLI_LIST(0, "ignore", "A,B", CONFIG, ignored, "fields whose differences do not count"),
    CLI_FLAG(0, "check", CONFIG, check,
             "write a report of differences, totals and likely causes instead of changes"),
    CLI_TEXT(0, "tolerance", "X", CONFIG, tolerance,
             "with --check, numbers and totals that are within X agree"),
    CLI_END,
};
/* clang-format on */

static const struct cli_group groups[] = {
    {"Comparing", options, 0},
    CLI_END,
};

static const struct cli_tool tool = {
    .name = "ediff",
    .summary = "compare two snapshots by key",
    .operands = "OLD NEW",
    .examples = "  # The changes that turn one into the other, with _op c, u or d\n"
                "  ediff -k id monday.csv tuesday.csv\n"
                "  # Applying them gives the new snapshot\n"
                "  ediff -k id monday.csv tuesday.csv | ecdc-apply -k id --base monday.csv\n"
                "  # Does an export agree with its source?\n"
                "  ediff -k id --check --tolerance 0.01 --to table clicks.csv clicks.ndjson\n",
    .notes = "--where and --set apply to both sides. With --exec, the command's output is NEW.\n"
             "--check ends with status 3 if the sides differ.\n"
             "In memory: OLD, and NEW's keys; with --check, both sides.\n"
             "Past --memory they go to $TMPDIR.\n",
    .groups = groups,
    .config_size = sizeof(CONFIG),
    .open = diff_open,
};

int main(int argc, char **argv)
{
    return cli_run(&tool, argc, argv);
}
