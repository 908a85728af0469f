/* Which of ecdc-apply's options go with --into, and its --position. */
#include "ops/into/into.h"

#include "operator/command.h"
#include "ops/into/ledger.h"

enum {
    MOST_TRIES = 5
};

struct named_option {
    const char *name;
    bool is_given;
};

static const char *first_given(const struct named_option *options, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (options[i].is_given)
            return options[i].name;
    return NULL;
}

static bool check_without_into(const struct table_config *table, struct error *error)
{
    const struct named_option options[] = {{"--format", table->format},
                                           {"--mode", table->mode},
                                           {"--compression", table->compression},
                                           {"--catalog", table->catalog},
                                           {"--warehouse", table->warehouse}};
    const char *name = first_given(options, COUNT_OF(options));
    if (name)
        return error_usage(error, "%s goes with --into TABLE", name);
    return true;
}

static bool check_with_into(const struct cdc_config *config, const struct settings *settings,
                            struct error *error)
{
    const struct state_config *state = &config->state;
    const struct journal_config *journal = &config->journal;
    if (config->split)
        return error_usage(error, "--into keeps one table, so --split cannot apply; run a command "
                                  "with --table for each");
    if (config->base)
        return error_usage(error, "--into starts from the rows that the table has, so --base "
                                  "cannot apply; load the snapshot with etable append");
    if (journal->changes || journal_has_times(journal))
        return error_usage(error,
                           "--into keeps the current rows, so %s cannot apply; etable changes "
                           "lists what each commit did",
                           journal->changes ? "--changes" : journal_mode(journal));
    bool prints = config->position;
    const struct named_option options[] = {{"--state", state->folder},
                                           {"--batch", state->batch},
                                           {"--after", state->after},
                                           {"--rewind", state->rewind},
                                           {"-t", config->time},
                                           {"--available-at", journal->available_at},
                                           {"--available-time", journal->available_time},
                                           {"--replace-where", settings->replace_where},
                                           {"-o", settings->output && !prints},
                                           {"--to", settings->format}};
    const char *name = first_given(options, COUNT_OF(options));
    if (name)
        return error_usage(error,
                           "--into keeps the rows and the log's position in the table, and "
                           "writes nothing else, so %s cannot apply",
                           name);
    return true;
}

bool into_find_table(void *options, struct error *error)
{
    struct into_config *config = options;
    config->name = config->table.folder;
    if (!config->name)
        return check_without_into(&config->table, error);
    return table_config_find_place(&config->table, error);
}

static bool read_position(struct command *command, const char *folder, struct buffer *line,
                          struct error *error)
{
    struct table_snapshot snapshot = {.folder = folder};
    struct ledger ledger;
    struct buffer bytes = {0};
    struct byte_reader head;
    ledger_init(&ledger, &snapshot, command->context->reporter);
    bool is_read = table_snapshot_load(&snapshot, TABLE_NEWEST, error) &&
                   ledger_read_head(&ledger, &bytes, &head, error);
    struct slice position = is_read && ledger.last_run ? codec_take_text(&head) : SLICE("");
    if (position.size)
        buffer_printf(line, "%.*s\n", SLICE_ARGS(position));
    buffer_release(&bytes);
    ledger_release(&ledger);
    table_snapshot_release(&snapshot);
    return is_read;
}

/* A run that commits meanwhile removes the head that this was about to read. */
static bool print_position(struct command *command, struct error *error)
{
    const struct into_config *config = command->config;
    struct context *context = command->context;
    if (context->settings->input.files.count || context->settings->input.command)
        return error_usage(error, "--position only prints; it reads no log");
    struct buffer *out = context_open_document(context, context_output_path(context), error);
    for (int tries = 0; out && tries < MOST_TRIES; tries++)
        if (read_position(command, config->table.folder, out, error))
            return true;
    return false;
}

struct stream_operator *into_open(struct context *context, const void *options, struct error *error)
{
    const struct into_config *config = options;
    if (!config->table.folder)
        return cdc_open(context, &config->cdc, error);
    if (!check_with_into(&config->cdc, context->settings, error))
        return NULL;
    if (config->cdc.position)
        return command_open(context, config, sizeof(struct command), print_position, NULL);
    return into_open_table(context, config, error);
}
