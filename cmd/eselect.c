/* eselect: filter, compute and convert records. */
#include "cli/cli.h"
#include "ops/select/select.h"

static const struct cli_group groups[] = {
    CLI_END,
};

static const struct cli_tool tool = {
    .name = "eselect",
    .summary = "filter, compute and convert records",
    .examples =
        "  # Filter, compute a field, and change the format\n"
        "  eselect --where 'amount > 50' --set 'cents=amount * 100' --to csv clicks.ndjson\n"
        "  # SQL's HAVING\n"
        "  ewindow -k user clicks.ndjson | eselect --where 'count > 5'\n",
    .notes = "In memory: nothing.\n",
    .groups = groups,
    .config_size = 1,
    .open = select_open,
};

int main(int argc, char **argv)
{
    return cli_run(&tool, argc, argv);
}
