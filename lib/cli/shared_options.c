/* The options that every tool has. etide-options(7) describes them, except those that are in
 * etide-time(7) and etide-memory(7). */
#include "cli/command.h"

#define SHARED struct shared_config

static const char *const input_formats[] = {"ndjson", "csv",    "tsv", "access-log",
                                            "logfmt", "syslog", "w3c", NULL};
static const char *const output_formats[] = {"ndjson",      "csv",     "tsv", "table",
                                             "spreadsheet", "parquet", NULL};
static const char *const decimal_signs[] = {"point", "comma", NULL};
static const char *const totals_choices[] = {"drop", "keep", NULL};
static const char *const quote_choices[] = {"double", "none", NULL};
static const char *const escape_choices[] = {"none", "backslash", NULL};
static const char *const ambiguous_choices[] = {"first", "last", "infer", NULL};
const char *const cli_shells[] = {"bash", "zsh", "fish", NULL};

/* clang-format off */
static const struct cli_option input_options[] = {
    CLI_CHOICE("from", "FORMAT", input_formats, SHARED, settings.dialect.format,
               "the input's format, if not to be recognised"),
    CLI_TEXT(0, "pattern", "REGEX", SHARED, settings.dialect.pattern,
             "read lines of text, and make fields of the named groups, as in '(?<level>\\w+): (?<text>.*)'"),
    CLI_TEXT(0, "year", "YEAR", SHARED, settings.dialect.year,
             "the year of the first line, for syslog that has none"),
    CLI_OPTION(0, "delimiter", "C", DELIMITER, CLI_AT(SHARED, settings.dialect.delimiter, char),
               "the character between cells, or tab"),
    CLI_CHOICE("quote", "HOW", quote_choices, SHARED, settings.dialect.quote,
               "whether a cell may be in double quotes, or a quote is an ordinary character"),
    CLI_CHOICE("escape", "HOW", escape_choices, SHARED, settings.dialect.escape,
               "whether a backslash in a cell starts an escape, as in \\\" or \\N"),
    CLI_REPEATED("comment", "TEXT", SHARED, settings.dialect.comments,
                 "skip the lines that start with TEXT; may be repeated"),
    CLI_LIST(0, "header", "A,B", SHARED, settings.dialect.header,
             "name the columns of a file that has no header"),
    CLI_NUMBER(COUNT, 0, "skip", "N", SHARED, settings.dialect.skip,
               "skip the first N lines of each file"),
    CLI_REPEATED("null", "TEXT", SHARED, settings.dialect.nulls,
                 "read TEXT as null; may be repeated"),
    CLI_CHOICE("decimal", "SIGN", decimal_signs, SHARED, settings.dialect.decimal,
               "the decimal sign in all CSV, read and written; digits may then be grouped, as in 1.234,50"),
    CLI_CHOICE("totals", "WHAT", totals_choices, SHARED, settings.totals,
               "what to do with a row of Total and numbers, or an SQL client's ruler or footer"),
    CLI_TEXT(0, "encoding", "NAME", SHARED, settings.encoding,
             "the input's encoding, if not UTF-8"),
    CLI_TEXT(0, "time-format", "FORMAT", SHARED, settings.input.time_format,
             "how times are read: auto, s, ms, us, ns, ticks, filetime, or a pattern such as '%d/%m/%Y %H:%M'"),
    CLI_TEXT(0, "input-tz", "ZONE", SHARED, settings.input_zone,
             "the zone of times that name none (UTC)"),
    CLI_CHOICE("ambiguous", "WHICH", ambiguous_choices, SHARED, settings.ambiguous,
               "the occurrence of a local time that occurs twice; infer sees the clock go back"),
    CLI_TEXT(0, "exec", "CMD", SHARED, settings.input.command,
             "read the output of a bash command, and commit only if it succeeds"),
    CLI_TEXT(0, "unwrap", "FIELD", SHARED, settings.input.unwrap,
             "lift the object or JSON text in FIELD to the top; of an array, each element in turn"),
    CLI_TEXT(0, "explode", "FIELD", SHARED, settings.input.explode,
             "make a record for each element of the array in FIELD, with the element in its place"),
    CLI_TEXT(0, "filename", "FIELD", SHARED, settings.input.filename,
             "add to each record the path of its file"),
    CLI_REPEATED("set", "NAME=EXPR", SHARED, settings.input.assignments,
                 "compute a field in each input record, as in 'net=amount - tax'"),
    CLI_REPEATED("where", "EXPR", SHARED, settings.input.conditions,
                 "keep only the input records for which this is true; see etide-expressions(7)"),
    CLI_END,
};

static const struct cli_option output_options[] = {
    CLI_FILE('o', "output", SHARED, settings.output,
             "replace FILE whole or not at all; the ending picks the format, and .gz or .zst compresses"),
    CLI_CHOICE("to", "FORMAT", output_formats, SHARED, settings.format,
               "the output's format, if not the first input's"),
    CLI_LIST(0, "fields", "A,B", SHARED, settings.fields, "pick and order the output fields"),
    CLI_TEXT(0, "schema", "COLUMNS", SHARED, settings.schema,
             "the types of some columns of Parquet output, as in 'id long, amount decimal(12,2)'"),
    CLI_LIST(0, "partition-by", "A,B", SHARED, settings.partition_by,
             "for -o DIR/FILE, replace DIR/A=VALUE/B=VALUE/FILE for each partition that has rows"),
    CLI_TEXT(0, "replace-where", "EXPR", SHARED, settings.replace_where,
             "also remove the other partitions for which this is true; a record outside them is bad"),
    CLI_CHOICE("time-output", "FORMAT", time_output_names, SHARED, settings.time_output,
               "how computed times are written"),
    CLI_TEXT(0, "tz", "ZONE", SHARED, settings.zone,
             "the zone of calendar windows and written times (UTC)"),
    CLI_FLAG(0, "allow-empty", SHARED, settings.allow_empty,
             "let input of zero bytes erase existing rows"),
    CLI_FILE(0, "rejects", SHARED, settings.rejects,
             "send bad records to FILE and go on, instead of stopping"),
    CLI_FILE(0, "stats", SHARED, settings.stats, "write where every record went, as JSON"),
    CLI_END,
};

static const struct cli_option run_options[] = {
    CLI_NUMBER(THREADS, 'j', "jobs", "N", SHARED, settings.jobs,
               "threads to use (all the cores); the output is the same"),
    CLI_NUMBER(BYTES, 0, "memory", "SIZE", SHARED, settings.memory,
               "the most to hold, as in 512M (half of what there is)"),
    CLI_FLAG('q', "quiet", SHARED, quiet, "no warnings or progress"),
    CLI_FLAG(0, "progress", SHARED, progress, "show progress even when stderr is not a terminal"),
    CLI_FILE(0, "timing", SHARED, settings.timing,
             "write the run's seconds as JSON: wall, cpu, and the serial part of that"),
    CLI_CHOICE("completions", "SHELL", cli_shells, SHARED, shell, "print a completion script"),
    CLI_FLAG('h', "help", SHARED, help, "show this help"),
    CLI_FLAG(0, "version", SHARED, version, "show the version"),
    CLI_END,
};
/* clang-format on */

const struct cli_group cli_shared_groups[] = {
    {"Input", input_options, 0},
    {"Output", output_options, 0},
    {"Running", run_options, 0},
    CLI_END,
};
