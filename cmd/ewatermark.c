/* ewatermark: mark how far event time has come. */
#include "cli/cli.h"
#include "ops/watermark/marker.h"

#define CONFIG struct marker_config

/* clang-format off */
static const struct cli_option options[] = {
    CLI_FILE(0, "behind", CONFIG, behind, "divert records whose time is behind the watermark"),
    CLI_FLAG(0, "sort", CONFIG, sort,
             "hold records until the watermark reaches them, and write them in time order"),
    CLI_FLAG(0, "advise", CONFIG, advise,
             "write no records, but candidate delays and the records that each would lose"),
    CLI_DURATION(WINDOW, "tumble", "SIZE", CONFIG, tumble,
                 "with --advise, count only what windows of SIZE would lose"),
    CLI_TEXT(0, "stamp", "FIELD", CONFIG, stamp,
             "add the arrival time; without -t, the watermark follows it"),
    CLI_END,
};
/* clang-format on */

static const struct cli_group groups[] = {
    {"Event time", cli_watermark_options, offsetof(CONFIG, watermark)},
    {"Records", options, 0},
    {"State between runs", cli_state_options, offsetof(CONFIG, state)},
    {NULL, cli_flush_options, offsetof(CONFIG, state)},
    CLI_END,
};

static const struct cli_tool tool = {
    .name = "ewatermark",
    .summary = "mark how far event time has come",
    .examples = "  # What would each delay cost one-minute windows?\n"
                "  ewatermark -t ts --advise --tumble 1m --to table clicks.ndjson\n"
                "  # Sort a stream that is at most 30s out of order\n"
                "  ewatermark -t ts --delay 30s --sort --behind behind.ndjson clicks.ndjson\n"
                "  # Wait for the slowest shop, then make windows\n"
                "  ewatermark -t ts --delay 30s --source shop clicks.ndjson |\n"
                "      ewindow -t ts --tumble 1m --late late.ndjson\n",
    .notes = "Each record gains _watermark: the greatest time so far, its own included, less\n"
             "--delay (0s). With --sort it is the record's own time, and a record behind the\n"
             "watermark ends the run with status 3 unless --behind is given.\n"
             "In memory: one time per --source; with --sort, the records of the last --delay.\n"
             "Past --memory those go to $TMPDIR, and with --state to the next batch.\n",
    .groups = groups,
    .config_size = sizeof(CONFIG),
    .open = marker_open,
};

int main(int argc, char **argv)
{
    return cli_run(&tool, argc, argv);
}
