/* ecdc-apply: fold a change log into the current table. */
#include "cli/cli.h"
#include "ops/into/into.h"

#define CONFIG struct cdc_config
#define TABLE struct table_config

static const char *const resnapshot_names[] = {"replace", "merge", NULL};

/* clang-format off */
static const struct cli_option log_options[] = {
    CLI_CHOICE("dialect", "NAME", cdc_dialect_names, CONFIG, dialect,
               "the kind of log, if not to be recognised"),
    CLI_LIST('k', "key", "A,B", CONFIG, keys, "the table's key, where the log does not name it"),
    CLI_TEXT(0, "table", "NAME", CONFIG, table, "the table to keep, as [[DATABASE.]SCHEMA.]NAME"),
    CLI_OPTION(0, "split", "DIR", FILE, CLI_AT(CONFIG, split, const char *),
               "write every table, each to a file in DIR"),
    CLI_FILE(0, "base", CONFIG, base, "start from this snapshot of the table"),
    CLI_CHOICE("resnapshot", "HOW", resnapshot_names, CONFIG, resnapshot,
               "remove the rows that a later snapshot lacks, or keep them"),
    CLI_TEXT(0, "as-of", "TIME", CONFIG, as_of, "apply only what was committed by TIME"),
    CLI_TEXT(0, "until-position", "P", CONFIG, until_position,
             "apply only what is at or before P, as in 0/16B3748"),
    CLI_END,
};

static const struct cli_option into_options[] = {
    CLI_OPTION(0, "into", "TABLE", FILE, CLI_AT(TABLE, folder, const char *),
               "keep the rows in this Delta or Iceberg table, with the log's position"),
    CLI_CHOICE("format", "FORMAT", table_format_names, TABLE, format, "of a new table (delta)"),
    CLI_CHOICE("mode", "MODE", delete_mode_names, TABLE, mode,
               "replace rows by writing their files again, or by deletion vectors or position deletes"),
    CLI_CHOICE("compression", "CODEC", table_compression_names, TABLE, compression,
               "for new files (snappy)"),
    CLI_TEXT(0, "catalog", "URL", TABLE, catalog,
             "the Iceberg REST catalog that has the table; TABLE is then NAMESPACE.TABLE"),
    CLI_TEXT(0, "warehouse", "NAME", TABLE, warehouse, "which of its warehouses"),
    CLI_END,
};

static const struct cli_option time_options[] = {
    CLI_TEXT('t', "time", "FIELD", CONFIG, time,
             "take valid_from from this column, not from the log"),
    CLI_END,
};

static const struct cli_option position_options[] = {
    CLI_FLAG(0, "position", CONFIG, position, "print where the log should resume, and stop"),
    CLI_END,
};
/* clang-format on */

_Static_assert(offsetof(struct into_config, cdc) == 0, "the other groups count from the start");

static const struct cli_group groups[] = {
    {"The log", log_options, 0},
    {"Into a lake table", into_options, offsetof(struct into_config, table)},
    {"Instead of the table", cli_journal_options, offsetof(CONFIG, journal)},
    {NULL, time_options, 0},
    {"State between runs", cli_state_options, offsetof(CONFIG, state)},
    {NULL, position_options, 0},
    CLI_END,
};

static const struct cli_tool tool = {
    .name = "ecdc-apply",
    .summary = "fold a change log into the current table",
    .examples = "  # One table of a wal2json log, as it is now\n"
                "  ecdc-apply --table customers wal2json.ndjson\n"
                "  # Every version of it, for point-in-time joins\n"
                "  ecdc-apply --table customers --history wal2json.ndjson\n"
                "  # Keep it in a Delta table. A second run changes nothing\n"
                "  ecdc-apply --table customers --into customers wal2json.ndjson\n"
                "  # Keep all the tables up to date, and ask where to resume\n"
                "  ecdc-apply --state replica --split tables --to csv wal2json.ndjson\n"
                "  ecdc-apply --state replica --position\n",
    .notes = "Changes that are sent again do nothing, if the log has positions. Where it marks\n"
             "transactions, only whole ones apply. With --state each run writes the whole\n"
             "table, and --batch is needed only with --changes or --history.\n"
             "--where and --set see the log's records, not the rows: filter the table in a pipe.\n"
             "Read Kafka with kcat -J and --unwrap payload, so that tombstones have their keys.\n"
             "In memory: the tables' rows and deleted keys, and one transaction.\n"
             "With --into, only the rows that the run changes; --schema and --partition-by\n"
             "then apply to the table.\n"
             "Past --memory they go to $TMPDIR.\n",
    .groups = groups,
    .config_size = sizeof(struct into_config),
    .prepare = into_find_table,
    .open = into_open,
};

int main(int argc, char **argv)
{
    return cli_run(&tool, argc, argv);
}
