/* Completion scripts for bash, zsh and fish. */
#include "cli/command.h"

#include <stdio.h>

#define EACH_OPTION(option, command) \
    for (size_t index = 0; \
         index < (command)->count && ((option) = (command)->options[index].option); index++)

#define EACH_VERB(verb, command) \
    for (const struct cli_tool *const *(verb) = (command)->tool->verbs; *(verb); (verb)++)

/* Of the shell's function for a tool or a verb. */
static struct phrase function_name(const struct cli_tool *tool)
{
    struct phrase name;
    snprintf(name.text, sizeof name.text, "_%s", tool->name);
    for (char *space; (space = strchr(name.text, ' '));)
        *space = '_';
    return name;
}

static void write_each_verb(const struct command *command,
                            void (*write)(const struct command *, struct buffer *),
                            struct buffer *out)
{
    EACH_VERB (verb, command) {
        struct command own;
        command_init(&own, *verb);
        write(&own, out);
        command_release(&own);
    }
}

static void write_bash_function(const struct command *command, struct buffer *out)
{
    const struct cli_option *option;
    buffer_printf(out, "%s() {\n    local words=\n    case $3 in\n",
                  function_name(command->tool).text);
    EACH_OPTION (option, command) {
        if (!option->argument)
            continue;
        if (option->letter)
            buffer_printf(out, "    -%c | --%s) ", option->letter, option->name);
        else
            buffer_printf(out, "    --%s) ", option->name);
        if (option->choices) {
            buffer_add(out, SLICE("words='"));
            command_add_choices(out, option, " ");
            buffer_add(out, SLICE("' "));
        }
        buffer_add(out, command_takes_file(option) ? SLICE("return ;;\n") : SLICE(";;\n"));
    }
    buffer_add(out, SLICE("    *)\n        [[ $2 == -* ]] || return 0\n        words='"));
    EACH_OPTION (option, command)
        buffer_printf(out, "%s--%s", index ? " " : "", option->name);
    buffer_add(out, SLICE("'\n        ;;\n    esac\n    compopt +o default 2>/dev/null || true\n"
                          "    mapfile -t COMPREPLY < <(compgen -W \"$words\" -- \"$2\")\n}\n"));
}

static void write_bash(const struct command *command, struct buffer *out)
{
    const char *name = command->tool->name;
    if (command->tool->verbs) {
        write_each_verb(command, write_bash_function, out);
        buffer_printf(out, "_%s() {\n    local words='--help --version --completions", name);
        EACH_VERB (verb, command)
            buffer_printf(out, " %s", command_verb_name(*verb));
        buffer_printf(out,
                      "'\n    if ((COMP_CWORD == 1)); then\n        mapfile -t COMPREPLY < "
                      "<(compgen -W \"$words\" -- \"$2\")\n"
                      "    elif declare -F \"_%s_${COMP_WORDS[1]}\" >/dev/null; then\n        "
                      "\"_%s_${COMP_WORDS[1]}\" \"$@\"\n    fi\n}\n",
                      name, name);
    } else {
        write_bash_function(command, out);
    }
    buffer_printf(out, "complete -o default -F _%s %s\n", name, name);
}

/* Inside single quotes. `quote` spells one of those, and each of `special` gets a backslash. */
static void add_quoted(struct buffer *out, const char *text, const char *quote, const char *special)
{
    for (; *text; text++) {
        if (*text == '\'')
            buffer_add(out, slice_of(quote));
        else
            buffer_printf(out, "%s%c", strchr(special, *text) ? "\\" : "", *text);
    }
}

static void write_zsh_option(const struct cli_option *option, struct buffer *out)
{
    const char *repeats = command_gathers_values(option) ? "'*'" : "";
    if (option->letter)
        buffer_printf(out, "    %s{-%c%s,--%s%s}'[", repeats, option->letter,
                      option->argument ? "+" : "", option->name, option->argument ? "=" : "");
    else
        buffer_printf(out, "    %s'--%s%s[", repeats, option->name, option->argument ? "=" : "");
    add_quoted(out, option->help, "'\\''", "[]:\\");
    buffer_add_byte(out, ']');
    if (option->argument) {
        buffer_add_byte(out, ':');
        add_quoted(out, option->argument, "", ":");
        if (option->choices)
            buffer_add(out, SLICE(":("));
        else
            buffer_add(out, command_takes_file(option) ? SLICE(":_files") : SLICE(": "));
    }
    if (option->choices)
        command_add_choices(out, option, " ");
    buffer_printf(out, "%s' \\\n", option->choices ? ")" : "");
}

static void write_zsh_arguments(const struct command *command, struct buffer *out)
{
    const struct cli_option *option;
    buffer_add(out, SLICE("_arguments -s -S \\\n"));
    EACH_OPTION (option, command)
        write_zsh_option(option, out);
    buffer_add(out, SLICE("    '*:file:_files'\n"));
}

static void write_zsh_case(const struct command *command, struct buffer *out)
{
    buffer_printf(out, "%s)\n", command_verb_name(command->tool));
    write_zsh_arguments(command, out);
    buffer_add(out, SLICE(";;\n"));
}

static void write_zsh(const struct command *command, struct buffer *out)
{
    if (!command->tool->verbs) {
        write_zsh_arguments(command, out);
        return;
    }
    buffer_add(out, SLICE("if ((CURRENT == 2)); then\n    local -a verbs=(\n"));
    EACH_VERB (verb, command) {
        buffer_printf(out, "        '%s:", command_verb_name(*verb));
        add_quoted(out, (*verb)->summary, "'\\''", "");
        buffer_add(out, SLICE("'\n"));
    }
    buffer_add(out, SLICE("    )\n    _describe verb verbs\n    return\nfi\nshift "
                          "words\n((CURRENT--))\ncase $words[1] in\n"));
    write_each_verb(command, write_zsh_case, out);
    buffer_add(out, SLICE("esac\n"));
}

static void write_fish(const struct command *command, struct buffer *out)
{
    const struct cli_option *option;
    const char *name = command->tool->name;
    int length = (int)strcspn(name, " ");
    if (command->tool->verbs) {
        EACH_VERB (verb, command) {
            buffer_printf(out, "complete -c %s -n __fish_use_subcommand -f -a %s -d '", name,
                          command_verb_name(*verb));
            add_quoted(out, (*verb)->summary, "\\'", "\\");
            buffer_add(out, SLICE("'\n"));
        }
        write_each_verb(command, write_fish, out);
    }
    EACH_OPTION (option, command) {
        buffer_printf(out, "complete -c %.*s", length, name);
        if (name[length])
            buffer_printf(out, " -n '__fish_seen_subcommand_from%s'", name + length);
        buffer_printf(out, " -l %s", option->name);
        if (option->letter)
            buffer_printf(out, " -s %c", option->letter);
        if (option->argument)
            buffer_add(out, command_takes_file(option) ? SLICE(" -r") : SLICE(" -x"));
        if (option->choices) {
            buffer_add(out, SLICE(" -a '"));
            command_add_choices(out, option, " ");
            buffer_add_byte(out, '\'');
        }
        buffer_add(out, SLICE(" -d '"));
        add_quoted(out, option->help, "\\'", "\\");
        buffer_add(out, SLICE("'\n"));
    }
}

void command_write_completions(const struct command *command, struct buffer *out)
{
    static void (*const writers[])(const struct command *,
                                   struct buffer *) = {write_bash, write_zsh, write_fish};
    int shell = command->shared.shell - 1;
    if (writers[shell] == write_zsh)
        buffer_printf(out, "#compdef %s\n", command->tool->name);
    buffer_printf(out, "# Written by `%s --completions %s`.\n", command->tool->name,
                  cli_shells[shell]);
    writers[shell](command, out);
}
