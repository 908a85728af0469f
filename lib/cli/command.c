#include "cli/command.h"

#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/text/nearest.h"

enum {
    OPERAND_CODE = 1, /* What getopt gives for an operand, when its letters start with '-'. */
    FIRST_LONG_CODE = 256
};

static bool has_own_option(const struct cli_tool *tool, const char *name)
{
    for (const struct cli_group *group = tool->groups; group && group->options; group++)
        for (const struct cli_option *option = group->options; option->name; option++)
            if (strcmp(option->name, name) == 0)
                return true;
    return false;
}

static bool is_verb(const struct cli_tool *tool)
{
    return strchr(tool->name, ' ') != NULL;
}

static bool is_omitted(const struct cli_tool *tool, const char *option)
{
    char word[64];
    snprintf(word, sizeof word, " %s ", option);
    /* These three go with --to, unless the tool has an option of that name itself. */
    if (strstr(" schema partition-by replace-where ", word) &&
        (is_omitted(tool, "to") || has_own_option(tool, option)))
        return true;
    if (tool->verbs)
        return !strstr(" help version completions ", word);
    if (is_verb(tool) && strcmp(option, "completions") == 0)
        return true;
    return tool->omitted && strstr(tool->omitted, word);
}

static void add_groups(struct command *command, const struct cli_group *groups, void *config,
                       size_t *capacity)
{
    for (const struct cli_group *group = groups; group && group->options; group++) {
        for (const struct cli_option *option = group->options; option->name; option++) {
            if (groups == cli_shared_groups && is_omitted(command->tool, option->name))
                continue;
            ARRAY_RESERVE(command->options, *capacity, command->count + 1);
            command->options[command->count++] =
                (struct command_option){.option = option,
                                        .group = group,
                                        .target = (char *)config + group->offset + option->offset,
                                        .given = false};
        }
    }
}

void command_init(struct command *command, const struct cli_tool *tool)
{
    size_t capacity = 0;
    *command = (struct command){.tool = tool};
    command->config = arena_zeroed(&command->arena, tool->config_size);
    add_groups(command, tool->groups, command->config, &capacity);
    add_groups(command, cli_shared_groups, &command->shared, &capacity);
    command->shared.settings.offers_rejects = !is_omitted(tool, "rejects");
}

void command_release(struct command *command)
{
    memory_free(command->options);
    arena_release(&command->arena);
}

static struct slice long_name_in(const char *word)
{
    return (struct slice){word + 2, strcspn(word + 2, "=")};
}

static bool is_shared(const char *word)
{
    for (const struct cli_group *group = cli_shared_groups; group->options; group++)
        for (const struct cli_option *option = group->options; option->name; option++)
            if (word[1] == '-' ? slice_equal(long_name_in(word), slice_of(option->name))
                               : word[1] == option->letter)
                return true;
    return false;
}

static bool refuse_omitted(const struct cli_tool *tool, const char *word, struct error *error)
{
    int length = (int)strcspn(word, "=");
    if (tool->run)
        return error_usage(error, "%.*s is for the tools in COMMAND", length, word);
    if (tool->verbs)
        return error_usage(error, "%.*s goes after the verb", length, word);
    return error_usage(error, "%.*s does not apply to %s", length, word,
                       is_verb(tool) ? "this verb" : "this tool");
}

static bool unknown_option(const struct command *command, const struct option *longs,
                           const char *word, struct error *error)
{
    if (is_shared(word))
        return refuse_omitted(command->tool, word, error);
    struct nearest nearest = {.wanted = {word, strcspn(word, "=")}};
    struct buffer name = {0};
    for (const struct option *option = longs; option->name; option++) {
        name.size = 0;
        buffer_printf(&name, "--%s", option->name);
        nearest_offer(&nearest, buffer_slice(&name));
    }
    buffer_release(&name);
    return error_usage(error, "unknown option %s%s", phrase_quoted(nearest.wanted).text,
                       nearest_is_slip(&nearest) ? nearest_advice(&nearest).text : "");
}

static struct command_option *option_of(const struct command *command, int code)
{
    for (size_t i = 0; i < command->count; i++)
        if (code == FIRST_LONG_CODE + (int)i ||
            (code && code == command->options[i].option->letter))
            return &command->options[i];
    return NULL;
}

static bool take_option(struct command *command, const struct option *longs, int code, char **argv,
                        struct error *error)
{
    bool failed = code == '?' || code == ':';
    struct command_option *entry = option_of(command, failed ? optopt : code);
    /* The word that names the option comes before its argument, if that is a word of its own. */
    bool has_separate_argument = !failed && optarg == argv[optind - 1];
    const char *word = argv[optind - (has_separate_argument ? 2 : 1)];
    if (!entry) {
        const char letter[] = {'-', (char)optopt, '\0'};
        return unknown_option(command, longs, optopt ? letter : word, error);
    }
    const struct cli_option *option = entry->option;
    if (failed && option->argument)
        return error_usage(error, "--%s needs a value: %s", option->name, option->argument);
    if (failed)
        return error_usage(error, "--%s takes no value", option->name);
    /* getopt takes abbreviations, which a later release's new options would break. */
    if (code >= FIRST_LONG_CODE && !slice_equal(long_name_in(word), slice_of(option->name))) {
        if (is_shared(word))
            return unknown_option(command, longs, word, error);
        struct slice given = {word, strcspn(word, "=")};
        return error_usage(error, "unknown option %s; did you mean \"--%s\"?",
                           phrase_quoted(given).text, option->name);
    }
    bool repeats = option->kind == CLI_KIND_FLAG || command_gathers_values(option);
    if (entry->given && !repeats)
        return error_usage(error, "--%s is given twice", option->name);
    entry->given = true;
    if (!command_store(command, entry, optarg, error))
        return error_prefix(error, "--%s: ", option->name);
    return true;
}

bool command_parse(struct command *command, int argc, char **argv, struct error *error)
{
    struct option *longs = arena_zeroed(&command->arena, (command->count + 1) * sizeof *longs);
    char *letters = arena_zeroed(&command->arena, command->count * 2 + 3);
    char *letter = stpcpy(letters, "-:");
    for (size_t i = 0; i < command->count; i++) {
        const struct cli_option *option = command->options[i].option;
        longs[i] = (struct option){.name = option->name,
                                   .has_arg = option->argument ? required_argument : no_argument,
                                   .val = FIRST_LONG_CODE + (int)i};
        if (option->letter)
            *letter++ = option->letter;
        if (option->letter && option->argument)
            *letter++ = ':';
    }
    struct text_list *files = &command->shared.settings.input.files;
    optind = 0;
    for (;;) {
        int code = getopt_long(argc, argv, letters, longs, NULL);
        if (code == -1)
            break;
        if (code == OPERAND_CODE)
            arena_append(&command->arena, files, slice_of(optarg));
        else if (!take_option(command, longs, code, argv, error))
            return false;
    }
    struct text_list *rest = command->tool->run ? &command->words : files;
    while (optind < argc)
        arena_append(&command->arena, rest, slice_of(argv[optind++]));
    return true;
}

static bool check_paths(const struct command *command, struct error *error)
{
    const char *subject = command->tool->subject, *lineage = getenv("ETIDE_LINEAGE");
    struct text_list operands = command->shared.settings.input.files;
    for (size_t i = 0; i < operands.count && !command->tool->run; i++)
        if (!command_check_path(i == 0 && subject ? subject : "FILE", operands.items[i].data,
                                error))
            return false;
    if (subject && strcmp(subject, "MODEL") == 0 && operands.count &&
        !command_check_is_local(operands.items->data, "a lock for its rollups", error))
        return error_prefix(error, "MODEL: ");
    if (!lineage)
        return true;
    if (!command_check_path("FILE", lineage, error) ||
        !command_check_is_local(lineage, "to be appended to", error))
        return error_prefix(error, "ETIDE_LINEAGE: ");
    return true;
}

bool command_take_subject(struct command *command, struct error *error)
{
    const struct cli_tool *tool = command->tool;
    struct text_list *files = &command->shared.settings.input.files;
    if (!check_paths(command, error))
        return false;
    if (!tool->subject)
        return true;
    if (!files->count || !files->items->size)
        return error_usage(error, "give it %s", tool->subject);
    *(const char **)command->config = files->items->data;
    *files = (struct text_list){files->items + 1, files->count - 1};
    if (files->count && !tool->operands)
        return error_usage(error, "%s is one operand too many; it takes only %s",
                           phrase_quoted(*files->items).text, tool->subject);
    return true;
}

const char *command_verb_name(const struct cli_tool *verb)
{
    return strchr(verb->name, ' ') + 1;
}

bool command_refuse_verb(const struct command *command, struct error *error)
{
    struct text_list given = command->shared.settings.input.files;
    struct nearest nearest = {.wanted = given.count ? *given.items : SLICE("")};
    struct buffer names = {0};
    for (const struct cli_tool *const *verb = command->tool->verbs; *verb; verb++) {
        nearest_offer(&nearest, slice_of(command_verb_name(*verb)));
        buffer_printf(&names, "%s%s", names.size ? ", " : "", command_verb_name(*verb));
    }
    if (given.count && nearest_is_slip(&nearest))
        error_write(error, ERROR_USAGE, "no verb %s%s", phrase_quoted(nearest.wanted).text,
                    nearest_advice(&nearest).text);
    else
        error_write(error, ERROR_USAGE, "start with a verb: %s", buffer_text(&names));
    buffer_release(&names);
    return false;
}
