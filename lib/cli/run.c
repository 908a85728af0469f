/* The driver: from argv to an exit status. */
#include "base/machine.h"
#include "base/tasks.h"
#include "base/timing.h"
#include "base/version.h"
#include "cli/command.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "cli/console.h"
#include "io/process/followed.h"
#include "io/process/followed_runs.h"
#include "io/process/guard.h"
#include "io/process/interrupt.h"
#include "io/process/keeper.h"
#include "io/process/pipe_locks.h"
#include "io/process/stop.h"
#include "run/job.h"
#include "value/time/now.h"
#include "value/time/read.h"

/* A closed stream stays unusable, but its number is kept from the files opened later. */
static void occupy_standard_descriptors(void)
{
    for (int descriptor = 0; descriptor <= STDERR_FILENO; descriptor++)
        if (fcntl(descriptor, F_GETFD) < 0)
            open("/dev/null", descriptor == STDIN_FILENO ? O_WRONLY : O_RDONLY);
}

static bool describe(const struct command *command, const char *program, struct error *error)
{
    struct buffer text = {0};
    if (command->shared.help)
        command_write_help(command, &text);
    else if (command->shared.version)
        buffer_printf(&text, "%s (etide) " ETIDE_VERSION "\n", program);
    else
        command_write_completions(command, &text);
    bool written = fputs(buffer_text(&text), stdout) >= 0 && fflush(stdout) == 0;
    if (!written)
        error_write_system(error, "stdout", "write");
    buffer_release(&text);
    return written;
}

/* A command is to have the limits that this tool was given, so its keeper comes first. */
static void prepare_keepers(const struct command *command)
{
    if (command->shared.settings.input.command)
        keeper_prepare(command->shared.settings.input.command, false);
    for (size_t i = 0; i < command->count; i++) {
        const struct command_option *entry = &command->options[i];
        if (entry->given && strcmp(entry->option->name, "right-exec") == 0)
            keeper_prepare(*(const char **)entry->target, true);
    }
}

/* A partition's columns are in the names of its folders, whatever --fields picks for its file. */
static void pick_partition_columns(struct command *command)
{
    struct settings *settings = &command->shared.settings;
    for (size_t i = 0; settings->fields.count && i < settings->partition_by.count; i++)
        if (text_list_find(settings->fields, settings->partition_by.items[i]) < 0)
            arena_append(&command->arena, &settings->fields, settings->partition_by.items[i]);
}

/* Under efollow the time is the batch's, so that a batch that runs again writes the same rows. */
static bool adopt_batch_time(struct error *error)
{
    if (!followed()->time)
        return true;
    int64_t time;
    struct slice text = slice_of(followed()->time);
    struct value value = value_of(VALUE_STRING, text);
    if (time_parse(&(struct time_format){0}, NULL, &value, &time) != TIME_OK)
        return error_usage(error, FOLLOWED_BATCH_TIME " is %s, which is no time",
                           phrase_quoted(text).text);
    time_set_now(time);
    return true;
}

/* A tool that takes no records, such as `etable info`, may fail as the answer to a question. */
static bool join_followed_job(const struct command *command, struct error *error)
{
    if (command->tool->run)
        return true;
    if (!followed_read(error) || !adopt_batch_time(error))
        return false;
    if (!command->shared.settings.offers_rejects)
        return true;
    return followed_run_begin(command->tool->name, error);
}

static bool run_job(struct command *command, struct console *console, bool *avoids_stdout,
                    struct error *error)
{
    enum {
        LARGEST_BLOCK = 16 << 20
    };
    const char *block_size = getenv("ETIDE_BLOCK_SIZE");
    if (block_size)
        command->shared.settings.block_size = MIN(strtoul(block_size, NULL, 10), LARGEST_BLOCK);
    const char *shard_after = getenv("ETIDE_SHARD_AFTER");
    if (shard_after)
        command->shared.settings.shard_after = strtoul(shard_after, NULL, 10);
    const char *lineage = getenv("ETIDE_LINEAGE");
    command->shared.settings.tool = command->tool->name;
    command->shared.settings.lineage =
        lineage && *lineage && !command->tool->is_untraced ? lineage : NULL;
    if (command->shared.settings.timing)
        timing_start();
    if (!command->shared.settings.fields.count && command->shared.settings.fields.items)
        reporter_warn(&console->reporter, "--fields is empty, so every field is written");
    pick_partition_columns(command);
    prepare_keepers(command);
    machine_adapt_to_limits();
    command->shared.settings.jobs = MIN(command->shared.settings.jobs, machine_most_threads());
    size_t jobs = command->shared.settings.jobs;
    tasks_allow_threads(jobs ? jobs : machine_cores());
    if (command->tool->prepare && !command->tool->prepare(command->config, error)) {
        keeper_dismiss_unused();
        return false;
    }
    struct job job;
    bool done = job_init(&job, &command->shared.settings, &console->reporter, error) &&
                job_run(&job, command->tool->open, command->config, error);
    *avoids_stdout = job_avoids_stdout(&job);
    job_release(&job);
    keeper_dismiss_unused();
    return done;
}

static bool run(struct command *command, int argc, char **argv, struct console *console,
                bool *avoids_stdout, struct error *error)
{
    const struct shared_config *shared = &command->shared;
    if (!join_followed_job(command, error) || !command_parse(command, argc, argv, error))
        return false;
    if (shared->help || shared->version || shared->shell)
        return describe(command, console->tool, error);
    if (command->tool->verbs)
        return command_refuse_verb(command, error);
    if (!command_take_subject(command, error))
        return false;
    if (command->tool->run) {
        console_init(console, console->tool, shared->quiet, false);
        return command->tool->run(command->config, &shared->settings, command->words,
                                  &console->reporter, error);
    }
    if (argc == 1 && isatty(STDIN_FILENO))
        return error_usage(error, "give it files to read, or pipe records in");
    console_init(console, console->tool, shared->quiet, shared->progress);
    bool done = run_job(command, console, avoids_stdout, error);
    console_finish(console, done && shared->progress);
    return done;
}

/* The tool itself if it has no such verb. */
static const struct cli_tool *verb_named(const struct cli_tool *tool, const char *word)
{
    for (const struct cli_tool *const *verb = tool->verbs; verb && *verb; verb++)
        if (strcmp(command_verb_name(*verb), word) == 0)
            return *verb;
    return tool;
}

int cli_run(const struct cli_tool *tool, int argc, char **argv)
{
    struct guard guard;
    struct command command;
    struct console console;
    struct error error = {0};
    bool avoids_stdout = false;
    occupy_standard_descriptors();
    /* Both become errors from write, so that the run can end in good order. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    signal(SIGCHLD, SIG_DFL);
    console_init(&console, tool->name, false, false);
    const struct cli_tool *chosen = argc > 1 ? verb_named(tool, argv[1]) : tool;
    command_init(&command, chosen);
    if (chosen != tool) { /* The verb takes the place of the program's name. */
        argc--;
        argv++;
    }
    enough_listen();
    bool done = guard_start(&guard, tool->name, &error) &&
                run(&command, argc, argv, &console, &avoids_stdout, &error);
    command_release(&command);
    if (done || error.kind == ERROR_CHECK || error.kind == ERROR_CLOSED_PIPE)
        followed_run_end();
    if (!done && error.kind != ERROR_CLOSED_PIPE && error.kind != ERROR_INTERRUPTED)
        console_say(&console, error.message);
    if (!done && error.kind == ERROR_USAGE)
        fprintf(stderr, "Try '%s --help'.\n", chosen->name);
    /* After a signal the guard is not waited for, since the reader of stdout may be stuck. */
    if (!done && error.kind == ERROR_INTERRUPTED)
        interrupt_end_by(stop_signal() ? stop_signal() : interrupt_signal());
    /* A run that wrote to files alone has left nothing unfinished on stdout. */
    guard_finish(&guard, done || avoids_stdout);
    if (done)
        return 0;
    if (error.kind == ERROR_CLOSED_PIPE)
        interrupt_end_by(SIGPIPE);
    if (error.kind == ERROR_USAGE)
        return 2;
    return error.kind == ERROR_CHECK ? 3 : 1;
}
