/* elineage: follow columns through pipes and SQL, and mask what is personal. */
#include "ops/lineage/config.h"
#include "verbs.h"

#define CONFIG struct lineage_config
#define QUERY_VERB .config_size = sizeof(CONFIG), .is_untraced = true
#define NO_RECORDS CLI_READING CLI_RECORDS "decimal time-output tz stats jobs memory "
#define TRACED_PIPE \
    "  export ETIDE_LINEAGE=$PWD/lineage.ndjson; \\\n" \
    "    ejoin -k user -w users.csv clicks.csv | ewindow -k email -a spent=sum:amount -o " \
    "top.csv; \\\n"

static const char *const methods[] = {"null", "redact", "hash", NULL};
static const char *const drawings[] = {"dot", "mermaid", NULL};

/* clang-format off */
static const struct cli_option walk_options[] = {
    CLI_FLAG(0, "direct", CONFIG, is_direct, "only columns whose values go in, and not keys, filters and the like"),
    CLI_END,
};

static const struct cli_option tag_options[] = {
    CLI_REPEATED("tags", "FILE", CONFIG, tag_files, "lines such as: customers.csv:email pii ($ETIDE_TAGS); dbt's column tags need no file"),
    CLI_LIST(0, "tag", "A,B", CONFIG, tags, "only these tags"),
    CLI_END,
};

static const struct cli_option mask_options[] = {
    CLI_CHOICE("method", "METHOD", methods, CONFIG, method, "what a value becomes, if not ***; hash is HMAC-SHA256"),
    CLI_FILE(0, "key-file", CONFIG, key_file, "the secret for hash ($ETIDE_MASK_KEY)"),
    CLI_REPEATED("events", "FILE", CONFIG, events, "the lineage, if not that of $ETIDE_LINEAGE"),
    CLI_TEXT(0, "dataset", "NAME", CONFIG, dataset, "the input is this dataset, as when it is an export of a table"),
    CLI_REPEATED("trust", "NAME", CONFIG, trusted, "take this dataset as an original source, whose own tags say all"),
    CLI_END,
};

static const struct cli_option graph_options[] = {
    CLI_TEXT(0, "around", "COLUMN", CONFIG, column, "only what DATASET:COLUMN comes from and goes into"),
    CLI_CHOICE("format", "FORMAT", drawings, CONFIG, drawing, "the language, if not DOT, or Mermaid for -o FILE.mmd"),
    CLI_END,
};
/* clang-format on */

#define WALK_NOTES \
    "The events are those of the files given, or else of $ETIDE_LINEAGE. A dataset may be named " \
    "by\n" \
    "the end of its path. The output has dataset, column, distance, and kind: direct or " \
    "indirect.\n"

static const struct cli_group walk_groups[] = {{"Lineage", walk_options, 0}, CLI_END};

static const struct cli_tool upstream = {
    QUERY_VERB,
    .name = "elineage upstream",
    .summary = "list the columns that one comes from",
    .subject = "DATASET:COLUMN",
    .operands = "[EVENTS...]",
    .examples = TRACED_PIPE "    elineage upstream top.csv:spent --to table\n",
    .notes = WALK_NOTES,
    .groups = walk_groups,
    .omitted = NO_RECORDS,
    .open = lineage_upstream_open,
};

static const struct cli_tool downstream = {
    QUERY_VERB,
    .name = "elineage downstream",
    .summary = "list the columns that depend on one",
    .subject = "DATASET:COLUMN",
    .operands = "[EVENTS...]",
    .examples = "  elineage scan models.sql | elineage downstream crm.customers:email - --direct\n",
    .notes = WALK_NOTES,
    .groups = walk_groups,
    .omitted = NO_RECORDS,
    .open = lineage_downstream_open,
};

static const struct cli_tool tags = {
    QUERY_VERB,
    .name = "elineage tags",
    .summary = "list every column that a tag reaches",
    .operands = "[EVENTS...]",
    .examples = TRACED_PIPE "    elineage tags --tags tags.txt --to table\n",
    .notes = "A tag follows a value through renames, expressions and aggregates, but not through a "
             "count.\n",
    .groups = (const struct cli_group[]){{"Tags", tag_options, 0}, CLI_END},
    .omitted = NO_RECORDS,
    .open = lineage_tags_open,
};

static const struct cli_tool graph = {
    QUERY_VERB,
    .name = "elineage graph",
    .summary = "draw the columns and their lineage, for Graphviz or Mermaid",
    .operands = "[EVENTS...]",
    .examples =
        "  elineage scan models.sql | elineage graph - --direct --format mermaid\n"
        "  elineage scan models.sql | elineage graph - --around staging.customers:address\n",
    .notes = "Indirect uses are dashed. For an image, pipe the output into Graphviz's dot.\n",
    .groups =
        (const struct cli_group[]){{"Drawing", graph_options, 0}, {NULL, walk_options, 0}, CLI_END},
    .omitted = NO_RECORDS "to fields ",
    .open = lineage_graph_open,
};

static const struct cli_tool mask = {
    .config_size = sizeof(CONFIG),
    .name = "elineage mask",
    .summary = "hide every field that a tag reaches",
    .examples = "  export ETIDE_LINEAGE=$PWD/lineage.ndjson; \\\n"
                "    ejoin -k user -w users.csv clicks.csv |\n"
                "    ewindow --set 'who=upper(email)' -k who | elineage mask --tags tags.txt\n",
    .notes = "The tools before it need ETIDE_LINEAGE too. Where the lineage is broken, as by jq in "
             "the pipe,\n"
             "it writes nothing. It writes only once its input has ended; the records wait in "
             "$TMPDIR.\n",
    .groups =
        (const struct cli_group[]){{"Masking", tag_options, 0}, {NULL, mask_options, 0}, CLI_END},
    .omitted = " set unwrap filename pattern time-output ",
    .open = lineage_mask_open,
};

static const struct cli_tool tool = {
    .name = "elineage",
    .summary = "follow columns through pipes and SQL, and mask what is personal",
    .operands = "[ARGUMENT...]",
    .examples =
        TRACED_PIPE "    elineage upstream top.csv:spent; elineage mask --tags tags.txt top.csv\n",
    .notes = "With ETIDE_LINEAGE=FILE, every etide tool appends an OpenLineage event to FILE.\n",
    .verbs = (const struct cli_tool *const[]){&scan_verb, &upstream, &downstream, &tags, &graph,
                                              &mask, NULL},
};

int main(int argc, char **argv)
{
    return cli_run(&tool, argc, argv);
}
