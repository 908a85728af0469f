/* eselect: filter, compute, rename, sort and limit records. */
#include "cli/cli.h"
#include "ops/select/select.h"

#define CONFIG struct select_config

/* clang-format off */
static const struct cli_option options[] = {
    CLI_LIST(0, "rename", "NEW=OLD,...", CONFIG, renames, "give fields other names, in place"),
    CLI_LIST(0, "drop", "A,B", CONFIG, drops, "leave these fields out"),
    CLI_LIST(0, "sort", "'A,B desc'", CONFIG, sort,
             "order by these fields: numbers and times by value, nulls last, ties as they came"),
    CLI_TEXT(0, "limit", "N", CONFIG, limit, "write only the first N records"),
    CLI_LIST('k', "key", "A,B", CONFIG, keys,
             "sort and limit within each key; keys come in order of first appearance"),
    CLI_FLAG(0, "grouped", CONFIG, grouped,
             "each key's records are consecutive, so write them as soon as the next key comes"),
    CLI_FLAG(0, "ignore-op", CONFIG, ignore_op,
             "filter and sort records whose _op is u or d like any others"),
    CLI_END,
};
/* clang-format on */

static const struct cli_group groups[] = {
    {"Records", options, 0},
    CLI_END,
};

static const struct cli_tool tool = {
    .name = "eselect",
    .summary = "filter, compute, rename, sort and limit records",
    .examples =
        "  # Filter, compute a field, and change the format\n"
        "  eselect --where 'amount > 50' --set 'cents=amount * 100' --to csv clicks.ndjson\n"
        "  # The three users with the most clicks, among those with over five\n"
        "  ewindow -k user clicks.ndjson | eselect --where 'count > 5' --sort 'count desc' --limit "
        "3\n"
        "  # The busiest page of each minute\n"
        "  ewindow -t ts -k page --tumble 1m clicks.ndjson |\n"
        "      eselect -k window_start --grouped --sort 'count desc,page' --limit 1\n",
    .notes = "The steps are --set, --where, --sort, --limit, --drop, --rename and --fields.\n"
             "Of a stream of changes, a u that fails --where is written as a d, and a d always\n"
             "passes. Sorting drops _watermark, which would no longer be true.\n"
             "In memory: with --sort or -k, the records, or about twice --limit of each key;\n"
             "with --grouped, one key's and the keys. Past --memory they go to $TMPDIR.\n",
    .groups = groups,
    .config_size = sizeof(CONFIG),
    .open = select_open,
};

int main(int argc, char **argv)
{
    return cli_run(&tool, argc, argv);
}
