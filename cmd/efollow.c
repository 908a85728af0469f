/* efollow: run a whole pipeline exactly once over what is new. */
#include "cli/cli.h"
#include "follow/follow.h"

#define CONFIG struct follow_config

static const char *const starts[] = {"beginning", "end", NULL};

/* clang-format off */
static const struct cli_option job_options[] = {
    CLI_OPTION(0, "state", "DIR", FILE, CLI_AT(CONFIG, state, const char *),
               "where the job keeps its place; the tools' states may lie inside"),
    CLI_FLAG(0, "once", CONFIG, once, "take what there is now, and exit; for cron"),
    CLI_DURATION(DELAY, "every", "D", CONFIG, every,
                 "the least time between batches once it has caught up (10s)"),
    CLI_NUMBER(BYTES, 0, "max-batch", "SIZE", CONFIG, max_batch, "the most in one batch (64M to 1G)"),
    CLI_DURATION(PERIOD, "heartbeat", "D", CONFIG, heartbeat,
                 "run an empty batch after D without one"),
    CLI_FLAG(0, "flush", CONFIG, flush, "end with a batch in which every tool flushes"),
    CLI_CHOICE("start", "WHERE", starts, CONFIG, start, "where a new job starts"),
    CLI_TEXT('t', "time", "FIELD", CONFIG, time_field,
             "merge live files, partitions and -w by this time, so that a backlog is not late"),
    CLI_OPTION('w', "with", "SOURCE", FILES, CLI_AT(CONFIG, with, struct text_list),
               "a second source, whose part of each batch is the file $ETIDE_WITH"),
    CLI_END,
};

static const struct cli_option repair_options[] = {
    CLI_FLAG(0, "status", CONFIG, status, "print the job's batch, positions and lag, as JSON"),
    CLI_FLAG(0, "show", CONFIG, show, "print the pending batch"),
    CLI_NUMBER(COUNT, 0, "skip", "N", CONFIG, skip,
               "set the pending batch N aside in DIR, and run it empty"),
    CLI_FLAG(0, "accept-loss", CONFIG, accepts_loss,
             "go on although records have left the source unread"),
    CLI_END,
};

static const struct cli_option file_options[] = {
    CLI_FLAG(0, "lines", CONFIG, lines, "each line is a record, and none is a header"),
    CLI_FLAG(0, "whole-files", CONFIG, whole_files,
             "files are finished when they appear, so a last line needs no line end"),
    CLI_FLAG(0, "reread", CONFIG, rereads, "take all of a file again if it has been edited"),
    CLI_END,
};

static const struct cli_option kafka_options[] = {
    CLI_OPTION('X', "kafka", "NAME=VALUE", REPEATED, CLI_AT(CONFIG, kafka_settings, struct text_list),
               "one of librdkafka's settings; may be repeated"),
    CLI_TEXT('F', "kafka-file", "FILE", CONFIG, kafka_file,
             "a file with such a setting on each line, for passwords"),
    CLI_TEXT(0, "schema-registry", "URL", CONFIG, schema_registry,
             "decode Avro keys and values with this registry's schemas"),
    CLI_END,
};

static const struct cli_option postgres_options[] = {
    CLI_TEXT(0, "slot", "NAME", CONFIG, slot, "the replication slot, which a new job makes"),
    CLI_LIST(0, "tables", "A,B", CONFIG, tables, "the tables to follow, as in public.orders"),
    CLI_END,
};

static const struct cli_option table_options[] = {
    CLI_LIST('k', "key", "A,B", CONFIG, keys,
             "a delete and an insert of one key are an update; by default, the key of each merge"),
    CLI_END,
};
/* clang-format on */

static const struct cli_group groups[] = {
    {"The job", job_options, 0},
    {"Looking and repairing", repair_options, 0},
    {"Kafka", kafka_options, 0},
    {"PostgreSQL", postgres_options, 0},
    {"Files", file_options, 0},
    {"Tables", table_options, 0},
    CLI_END,
};

/* One word is a script. Several are a program and its arguments, and stay as they are. */
static void add_command(struct buffer *script, struct text_list words)
{
    if (words.count == 1) {
        buffer_add(script, words.items[0]);
        return;
    }
    for (size_t i = 0; i < words.count; i++) {
        buffer_add(script, i ? SLICE(" '") : SLICE("'"));
        for (const char *at = words.items[i].data; *at; at++)
            buffer_add(script, *at == '\'' ? SLICE("'\\''") : (struct slice){at, 1});
        buffer_add_byte(script, '\'');
    }
}

static bool run(void *given, const struct settings *settings, struct text_list words,
                struct reporter *reporter, struct error *error)
{
    struct follow_config *config = given;
    struct buffer script = {0};
    add_command(&script, words);
    config->settings = settings;
    config->sources = settings->input.files;
    config->command = slice_trim(buffer_slice(&script)).size ? buffer_text(&script) : NULL;
    bool is_done = follow_run(config, reporter, error);
    buffer_release(&script);
    return is_done;
}

static const struct cli_tool tool = {
    .name = "efollow",
    .summary = "run a whole pipeline exactly once over what is new",
    .operands = "SOURCE... -- COMMAND",
    .examples = "  # For cron: count what has been added to a log, however it is rotated\n"
                "  efollow --state st --once 'access.log*' -- '\n"
                "      ewindow -t time --tumble 1m --delay 30s --state st/hits --late late/ |\n"
                "      etable append hits --app web \\\n"
                "          --schema \"window_start timestamp, window_end timestamp, count long\"'\n"
                "  # How far has it come?\n"
                "  efollow --state st --status\n",
    .notes = "A SOURCE is files, folders or quoted globs; a Delta, Iceberg or Paimon table;\n"
             "kafka://BROKERS/TOPIC; or postgres://USER@HOST/DATABASE, with --slot.\n"
             "What is new becomes a numbered batch, on the stdin of COMMAND, which bash runs.\n"
             "If that fails or is killed, the same batch runs again, byte for byte. The tools\n"
             "know the batch's number, and refuse what would double or lose a row: give each\n"
             "its own --state, give etable append --app, and name outputs as folders, DIR/.\n"
             "COMMAND gets ETIDE_BATCH, ETIDE_BATCH_TIME, ETIDE_JOB and ETIDE_INPUT.\n"
             "The input options only find records and their times; COMMAND needs its own.\n"
             "Without --once it runs until a signal, and finishes the batch in hand.\n"
             "In memory: a block of each live file or partition. The batch is in DIR.\n",
    .groups = groups,
    .config_size = sizeof(CONFIG),
    .run = run,
    .omitted = CLI_WRITING " skip null decimal totals ambiguous exec explode filename where fields "
                           "tz allow-empty rejects stats jobs memory progress timing ",
};

int main(int argc, char **argv)
{
    return cli_run(&tool, argc, argv);
}
