/* The verbs that change a table's rows. */
#include "verbs.h"

/* clang-format off */
static const struct cli_option column_options[] = {
    CLI_CHOICE("format", "FORMAT", table_format_names, CONFIG, format, "of a new table (delta)"),
    CLI_TEXT(0, "schema", "COLUMNS", CONFIG, schema,
             "names and types, as in 'id long, at timestamp, amount decimal(12,2)', or auto to type CSV columns and times; without it, typed input keeps its types, and CSV columns and times in text are strings"),
    CLI_LIST(0, "partition-by", "A,B", CONFIG, partitions,
             "the columns by which a new table's files are kept apart; in Iceberg also day(ts), bucket(16,id) and the like"),
    CLI_FLAG(0, "add-columns", CONFIG, adds_columns, "add a column for each field that the table lacks"),
    CLI_END,
};

const struct cli_option mode_options[] = {
    CLI_CHOICE("mode", "MODE", delete_mode_names, CONFIG, mode,
               "delete rows by writing their files again, or by deletion vectors or position deletes; a first write or an append sets the table's default"),
    CLI_END,
};

const struct cli_option compression_options[] = {
    CLI_CHOICE("compression", "CODEC", table_compression_names, CONFIG, compression, "for new files (snappy)"),
    CLI_END,
};

static const struct cli_option batch_options[] = {
    CLI_TEXT(0, "app", "NAME", CONFIG, app, "commit a position under NAME with the rows, and skip what is at or below it"),
    CLI_TEXT(0, "txn", "N", CONFIG, txn, "the position is this batch's number"),
    CLI_END,
};

static const struct cli_option stream_options[] = {
    CLI_TEXT(0, "offset-field", "FIELD", CONFIG, offset_field, "the position is each record's offset"),
    CLI_LIST(0, "source", "A,B", CONFIG, sources,
             "the fields within which offsets count, such as partition; or none"),
    CLI_DURATION(PERIOD, "commit-every", "D", CONFIG, commit_every,
                 "commit what has come every D, not only at the end; a later failure does not undo that"),
    CLI_END,
};

static const struct cli_option fact_options[] = {
    CLI_FLAG(0, "ignore-op", CONFIG, ignore_op, "store updates and deletes as new rows, without their _op"),
    CLI_END,
};

static const struct cli_option slice_options[] = {
    CLI_TEXT(0, "replace-where", "EXPR", CONFIG, replace_where,
             "replace only the rows for which this is true; a record outside them is bad"),
    CLI_FLAG(0, "overwrite-schema", CONFIG, overwrites_schema,
             "replace the columns and partition columns too, as if this were the first write"),
    CLI_END,
};

static const struct cli_option key_options[] = {
    CLI_LIST('k', "key", "A,B", CONFIG, keys, "the columns that make up the key"),
    CLI_LIST(0, "order", "A,B", CONFIG, order, "the columns that say which row is newer, if not the later to arrive"),
    CLI_FLAG(0, "partial", CONFIG, is_partial, "keep the columns that a record has no field for; a null still sets null"),
    CLI_END,
};

static const struct cli_option update_options[] = {
    CLI_REPEATED("set", "NAME=EXPR", CONFIG, assignments, "give a column this value; every EXPR sees the row as it was"),
    CLI_REPEATED("where", "EXPR", CONFIG, conditions, "update the rows for which this SQL condition is true"),
    CLI_END,
};

static const struct cli_option delete_options[] = {
    CLI_REPEATED("where", "EXPR", CONFIG, conditions, "delete the rows for which this SQL condition is true"),
    CLI_END,
};

#define TABLE_GROUPS {"Table", column_options, 0}, {NULL, mode_options, 0}, {NULL, compression_options, 0}
#define ONCE_GROUPS {"Exactly once", batch_options, 0}, {NULL, stream_options, 0}
/* clang-format on */

#define STORED_FIELDS \
    "--fields picks the fields to store. A value that does not fit its column is a bad record.\n"
#define HELD_ROWS \
    "In memory: rows on their way to files, encoded, up to 192 MiB or a quarter of --memory.\n" \
    "Past that, those of many small partitions go to $TMPDIR.\n"

const struct cli_tool append_verb = {
    MAKING_VERB,
    .name = "etable append",
    .summary = "add rows, making the table if need be",
    .operands = "[FILE...]",
    .examples =
        "  # Declare the types, and keep each shop's files apart\n"
        "  etable append sales --fields id,ts,shop,amount --partition-by shop \\\n"
        "    --schema 'id long, ts timestamp, shop string, amount decimal(12,2)' clicks.csv\n"
        "  # However often batch 7 is run, it is there once\n"
        "  etable append visits --app nightly --txn 7 clicks.ndjson\n"
        "  # The same by offsets, for a stream that may be replayed\n"
        "  etable append stream --app tail --offset-field id --source none \\\n"
        "    --commit-every 10s < clicks.ndjson\n",
    .notes = STORED_FIELDS HELD_ROWS,
    .groups =
        (const struct cli_group[]){TABLE_GROUPS, {NULL, fact_options, 0}, ONCE_GROUPS, LAST_GROUPS},
    .omitted = CLI_WRITING "allow-empty ",
    .open = table_append_open,
};

const struct cli_tool replace_verb = {
    MAKING_VERB,
    .name = "etable replace",
    .summary = "replace all the rows, or a slice of them",
    .operands = "[FILE...]",
    .examples = "  # Safe to run again: the day is replaced, not added\n"
                "  etable replace daily --set 'day=date(ts)' --partition-by day \\\n"
                "    --replace-where \"day = '2026-03-02'\" clicks.ndjson\n",
    .notes = STORED_FIELDS HELD_ROWS,
    .groups = (const struct cli_group[]){{"Replacing", slice_options, 0},
                                         TABLE_GROUPS,
                                         {NULL, fact_options, 0},
                                         {"Exactly once", batch_options, 0},
                                         LAST_GROUPS},
    .omitted = CLI_WRITING,
    .open = table_replace_open,
};

const struct cli_tool merge_verb = {
    MAKING_VERB,
    .name = "etable merge",
    .summary = "insert, update and delete rows by key",
    .operands = "[FILE...]",
    .examples = "  # Each shop's newest click\n"
                "  etable merge newest -k shop --order ts clicks.ndjson\n"
                "  # Apply changes; a record whose _op is d deletes its key\n"
                "  etable merge stock -k id monday.csv\n"
                "  ediff -k id monday.csv tuesday.csv | etable merge stock -k id\n"
                "  # Change one column, and keep the others\n"
                "  echo '{\"id\":1,\"stock\":90}' | etable merge stock -k id --partial\n",
    .notes = STORED_FIELDS
    "In memory: the newest record of each key in the input. Past --memory they go to $TMPDIR.\n",
    .groups =
        (const struct cli_group[]){
            {"Merging", key_options, 0}, TABLE_GROUPS, ONCE_GROUPS, LAST_GROUPS},
    .omitted = CLI_WRITING "allow-empty ",
    .open = table_merge_open,
};

const struct cli_tool update_verb = {
    TABLE_VERB,
    .name = "etable update",
    .summary = "change the rows for which --where is true",
    .examples = "  etable append visits clicks.ndjson\n"
                "  etable update visits --set \"shop='east'\" --set 'amount=amount * 2' \\\n"
                "    --where \"shop = 'north'\"\n",
    .notes = "If one new value does not fit its column, no row is changed.\n" HELD_ROWS,
    .groups = (const struct cli_group[]){{"Updating", update_options, 0},
                                         {NULL, mode_options, 0},
                                         {NULL, compression_options, 0},
                                         {"Exactly once", batch_options, 0},
                                         LAST_GROUPS},
    .omitted = CLI_READING CLI_WRITING "set where fields rejects progress jobs ",
    .open = table_update_open,
};

const struct cli_tool delete_verb = {
    TABLE_VERB,
    .name = "etable delete",
    .summary = "delete the rows for which --where is true",
    .examples = "  etable append visits clicks.ndjson\n"
                "  etable delete visits --where \"shop = 'north' and amount < 10\"\n"
                "  # Mark them as deleted, instead of writing their files again\n"
                "  etable delete visits --where 'id = 7' --mode merge-on-read\n",
    .notes =
        "Earlier versions have the rows until etable expire removes them. After a merge-on-read\n"
        "delete the files have them too, until etable compact.\n",
    .groups = (const struct cli_group[]){{"Deleting", delete_options, 0},
                                         {NULL, mode_options, 0},
                                         {NULL, compression_options, 0},
                                         {"Exactly once", batch_options, 0},
                                         LAST_GROUPS},
    .omitted = CLI_READING CLI_WRITING "set where fields rejects progress jobs ",
    .open = table_delete_open,
};
