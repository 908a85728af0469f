/* One invocation of a tool: every option that it has, and what argv said. Private to this
 * folder. */
#ifndef ETIDE_CLI_COMMAND_H
#define ETIDE_CLI_COMMAND_H

#include "cli/cli.h"

struct shared_config {
    struct settings settings;
    bool quiet, progress, help, version;
    int shell; /* Counts from 1 in cli_shells. */
};

extern const struct cli_group cli_shared_groups[];
extern const char *const cli_shells[];

struct command_option {
    const struct cli_option *option;
    const struct cli_group *group;
    void *target;
    bool given;
};

struct command {
    const struct cli_tool *tool;
    struct shared_config shared;
    void *config;
    struct command_option *options; /* The tool's own, then the shared ones. */
    size_t count;
    struct text_list words; /* After --, for a tool that has `run`. */
    struct arena arena;
};

void command_init(struct command *command, const struct cli_tool *tool);
bool command_parse(struct command *command, int argc, char **argv, struct error *error);
void command_release(struct command *command);

/* Moves the first operand to the config, if the tool has a subject. Fails if an operand or
 * ETIDE_LINEAGE is a URL where a path is needed. */
bool command_take_subject(struct command *command, struct error *error);

const char *command_verb_name(const struct cli_tool *verb);

/* Fails, for a tool with verbs that was given none of them. */
bool command_refuse_verb(const struct command *command, struct error *error);

static inline bool command_takes_file(const struct cli_option *option)
{
    return option->kind == CLI_KIND_FILE || option->kind == CLI_KIND_FILES;
}

/* Whether it adds to a list each time that it is given. */
static inline bool command_gathers_values(const struct cli_option *option)
{
    return option->kind == CLI_KIND_FILES || option->kind == CLI_KIND_LIST ||
           option->kind == CLI_KIND_UNSPLIT_LIST || option->kind == CLI_KIND_REPEATED;
}

/* In arguments.c: checks one option's argument and stores it. */
bool command_store(struct command *command, const struct command_option *entry,
                   const char *argument, struct error *error);
/* Fails if `argument` is on S3. `need` says what S3 lacks. */
bool command_check_is_local(const char *argument, const char *need, struct error *error);
/* Fails if `argument` is a URL that no storage has, and `placeholder`, its name in --help, stands
 * for a path. */
bool command_check_path(const char *placeholder, const char *argument, struct error *error);
void command_add_choices(struct buffer *out, const struct cli_option *option,
                         const char *separator);

void command_write_help(const struct command *command, struct buffer *out);
void command_write_completions(const struct command *command, struct buffer *out);

#endif
