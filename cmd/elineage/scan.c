/* elineage scan: lineage events from SQL or a dbt project. */
#include "ops/lineage/scan.h"
#include "verbs.h"

/* clang-format off */
static const struct cli_option options[] = {
    CLI_TEXT(0, "dialect", "NAME", struct scan_config, dialect, "snowflake, bigquery, databricks... (postgres, or a manifest's adapter)"),
    CLI_TEXT(0, "namespace", "NAME", struct scan_config, space, "the namespace of the tables and views (sql)"),
    CLI_FILE(0, "catalog", struct scan_config, catalog, "dbt's catalog, if not the catalog.json beside the manifest"),
    CLI_END,
};
/* clang-format on */

const struct cli_tool scan_verb = {
    .name = "elineage scan",
    .summary = "make lineage events from SQL files or a dbt manifest",
    .examples = "  elineage scan models.sql -o lineage.ndjson\n"
                "  # Every .sql file under a folder, setting aside what does not parse\n"
                "  elineage scan . --namespace warehouse --rejects unparsed.ndjson\n",
    .notes = "A FILE is SQL, a folder of .sql files, or the manifest.json of\n"
             "`dbt compile`. A bare SELECT defines a dataset named after its file.\n"
             "Any dialect but postgres needs sqlglot, in python3 or in $ETIDE_PYTHON.\n"
             "The events are also added to the file that $ETIDE_LINEAGE names.\n"
             "In memory: every statement, and the events.\n",
    .groups = (const struct cli_group[]){{"Scanning", options, 0}, CLI_END},
    .config_size = sizeof(struct scan_config),
    .is_untraced = true,
    .omitted =
        " from delimiter quote escape comment header skip null decimal totals exec unwrap filename "
        "explode year pattern allow-empty set where "
        "time-format input-tz ambiguous progress to fields time-output tz jobs memory ",
    .open = lineage_scan_open,
};
