/* etable: keep a Delta Lake or Iceberg table. */
#include "verbs.h"

/* clang-format off */
const struct cli_option catalog_options[] = {
    CLI_TEXT(0, "catalog", "URL", CONFIG, catalog, "the Iceberg REST catalog that has the table; DIR is then NAMESPACE.TABLE"),
    CLI_TEXT(0, "warehouse", "NAME", CONFIG, warehouse, "which of its warehouses"),
    CLI_END,
};
/* clang-format on */

static const struct cli_tool *const verbs[] = {
    &append_verb,  &replace_verb,    &merge_verb,  &update_verb,  &delete_verb, &read_verb,
    &changes_verb, &log_verb,        &info_verb,   &offsets_verb, &alter_verb,  &restore_verb,
    &compact_verb, &checkpoint_verb, &expire_verb, NULL,
};

static const struct cli_tool tool = {
    .name = "etable",
    .summary = "keep a Delta Lake or Iceberg table",
    .operands = "DIR [FILE...]",
    .examples = "  # The first write makes the table; each is one atomic commit\n"
                "  etable append visits clicks.ndjson\n"
                "  etable delete visits --where \"shop = 'north'\"\n"
                "  # The table now, and as it was\n"
                "  etable read visits --fields id,shop --to csv\n"
                "  etable read visits --snapshot 0 --where 'amount > 50'\n",
    .notes = "Spark, Polars, DuckDB and other Delta Lake engines read and write the same folder.\n"
             "Iceberg tables are read and written too, and Paimon tables are read.\n",
    .verbs = verbs,
};

int main(int argc, char **argv)
{
    return cli_run(&tool, argc, argv);
}
