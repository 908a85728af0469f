#include "cli/command.h"

enum {
    HELP_COLUMN = 26,
    LINE_WIDTH = 80
};

static void add_wrapped(struct buffer *out, size_t column, const char *text)
{
    if (column + 2 > HELP_COLUMN)
        column = LINE_WIDTH;
    for (bool first = true; *text; first = false) {
        size_t word = strcspn(text, " ");
        if (column + 1 + word >= LINE_WIDTH && (!first || column == LINE_WIDTH)) {
            buffer_add_byte(out, '\n');
            column = 0;
        }
        size_t gap = column < HELP_COLUMN ? HELP_COLUMN - column : 1;
        buffer_repeat(out, ' ', gap);
        buffer_add(out, (struct slice){text, word});
        column += gap + word;
        text += word + (text[word] == ' ');
    }
    buffer_add_byte(out, '\n');
}

static void add_option(struct buffer *out, const struct cli_option *option)
{
    size_t start = out->size;
    struct buffer help = {0};
    if (option->letter)
        buffer_printf(out, "  -%c, --%s", option->letter, option->name);
    else
        buffer_printf(out, "  --%s", option->name);
    if (option->argument)
        buffer_printf(out, " %s", option->argument);
    buffer_printf(&help, "%s%s", option->help, option->choices ? ": " : "");
    if (option->choices)
        command_add_choices(&help, option, ", ");
    add_wrapped(out, out->size - start, buffer_text(&help));
    buffer_release(&help);
}

static bool reads_records(const struct command *command)
{
    for (size_t i = 0; i < command->count; i++)
        if (strcmp(command->options[i].option->name, "explode") == 0)
            return true;
    return false;
}

void command_write_help(const struct command *command, struct buffer *out)
{
    const struct cli_tool *tool = command->tool;
    buffer_printf(out, "%s: %s\n\nExamples:\n%s\nUsage: %s%s [OPTIONS]", tool->name, tool->summary,
                  tool->examples, tool->name, tool->verbs ? " VERB" : "");
    if (tool->subject)
        buffer_printf(out, " %s", tool->subject);
    if (tool->operands || !tool->subject)
        buffer_printf(out, " %s", tool->operands ? tool->operands : "[FILE...]");
    buffer_add(out, tool->verbs ? SLICE("\n\nVerbs, each with its own --help:\n") : SLICE("\n"));
    for (const struct cli_tool *const *verb = tool->verbs; verb && *verb; verb++) {
        buffer_printf(out, "  %s", command_verb_name(*verb));
        add_wrapped(out, 2 + strlen(command_verb_name(*verb)), (*verb)->summary);
    }
    for (size_t i = 0; i < command->count; i++) {
        const struct command_option *entry = &command->options[i];
        if (entry->group->title && (!i || entry->group != entry[-1].group))
            buffer_printf(out, "\n%s:\n", entry->group->title);
        add_option(out, entry->option);
    }
    buffer_printf(out, "\n%s\n", tool->notes ? tool->notes : "");
    if (reads_records(command))
        buffer_add(
            out,
            SLICE("An input may be text, compressed or not; Parquet or Avro; a Delta, Iceberg or\n"
                  "Paimon table; or a folder or a quoted glob of those, whose NAME=VALUE folders\n"
                  "become fields. It may be at s3://BUCKET/KEY, as may an output. See\n"
                  "etide-inputs(7) and etide-s3(7).\n"));
    buffer_printf(out,
                  "Durations need a unit: 250ms 30s 1h30m 1d 1w, and 1mo 1q 1y for windows.\n"
                  "Exit status: 0 done, 1 bad data or I/O, 2 bad usage, 3 a check failed.\nMore in "
                  "%.*s(1), etide-options(7) and etide(7).\n",
                  (int)strcspn(tool->name, " "), tool->name);
}
