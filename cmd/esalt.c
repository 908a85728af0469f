/* esalt: spread hot keys over partitions. */
#include "cli/cli.h"
#include "ops/salt/salt.h"

#define CONFIG struct salt_config

/* clang-format off */
static const struct cli_option options[] = {
    CLI_LIST('k', "key", "A,B", CONFIG, keys, "the fields that make up the key"),
    CLI_TEXT('n', "partitions", "N", CONFIG, partitions, "the number of partitions"),
    CLI_FILE(0, "save-plan", CONFIG, save_plan, "save which keys are spread, and where"),
    CLI_FILE(0, "plan", CONFIG, plan, "follow a saved plan, and stream; -k and -n default to its own"),
    CLI_FLAG(0, "replicate", CONFIG, replicate,
             "with --plan, copy a hot key's records to each salt, for a join's other side"),
    CLI_FLAG(0, "report", CONFIG, report,
             "write the hot keys and each partition's load instead of records"),
    CLI_OPTION(0, "split", "DIR", FILE, CLI_AT(CONFIG, split, const char *),
               "write one file for each partition, part-00000.ndjson on"),
    CLI_FLAG(0, "strip", CONFIG, strip,
             "remove _salt and _partition; with --split, leave them out of the parts"),
    CLI_END,
};
/* clang-format on */

static const struct cli_group groups[] = {
    {"Salting", options, 0},
    CLI_END,
};

static const struct cli_tool tool = {
    .name = "esalt",
    .summary = "spread hot keys over partitions",
    .examples =
        "  # Which keys are hot, and what would salt do for the load?\n"
        "  esalt -k shop -n 4 --report --to table clicks.csv\n"
        "  # Aggregate even parts side by side, and merge the results\n"
        "  esalt -k shop -n 4 --split parts clicks.csv\n"
        "  ls parts/*.csv | xargs -P 4 -I {} ewindow -k shop --partial -o {}.ndjson {}\n"
        "  ewindow --combine parts/*.ndjson\n"
        "  # Split both sides of an inner or left join; each pair of parts is joined alone\n"
        "  esalt -k shop -n 4 --save-plan plan.json --strip --split left clicks.csv\n"
        "  ewindow -k shop clicks.csv | esalt --plan plan.json --replicate --strip --split right\n",
    .notes =
        "Adds _salt and _partition (0 to N-1). Keys that are not hot have _salt 0.\n"
        "In memory: counters and the frequent keys, which grow with N and not with the input.\n"
        "Without --plan, nothing is written until the input ends. It waits in memory, and past\n"
        "an eighth of --memory in $TMPDIR; with --report, only its keys do.\n",
    .groups = groups,
    .config_size = sizeof(CONFIG),
    .omitted = " time-output ",
    .open = salt_open,
};

int main(int argc, char **argv)
{
    return cli_run(&tool, argc, argv);
}
