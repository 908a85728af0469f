#include "cli/console.h"

#include <stdio.h>
#include <unistd.h>

#include "base/text/utf8.h"
#include "value/time/calendar.h"

#define ERASE_LINE "\r\033[K"

static void erase_progress(struct console *console)
{
    if (console->line_shown)
        fputs(ERASE_LINE, stderr);
    console->line_shown = false;
}

void console_say(struct console *console, const char *message)
{
    struct buffer line = {0};
    erase_progress(console);
    utf8_add_printable(&line, slice_of(message));
    fprintf(stderr, "%s: %s\n", console->tool, buffer_text(&line));
    buffer_release(&line);
}

static void warn(struct reporter *reporter, const char *message)
{
    struct console *console = (struct console *)reporter;
    if (!console->quiet)
        console_say(console, message);
}

static void show_progress(struct console *console, bool in_place)
{
    fprintf(stderr, "%s%s: %s records, %.1f MB, %.1f s%s", console->on_terminal ? ERASE_LINE : "",
            console->tool, phrase_count(console->records).text, (double)console->bytes / 1e6,
            (double)(machine_steady_clock() - console->started) / 1e9, in_place ? "" : "\n");
    console->line_shown = in_place;
}

static void progress(struct reporter *reporter, uint64_t records, uint64_t bytes)
{
    struct console *console = (struct console *)reporter;
    console->records = records;
    console->bytes = bytes;
    if (!console->shows_progress || machine_steady_clock() < console->next_progress)
        return;
    show_progress(console, console->on_terminal);
    console->next_progress =
        machine_steady_clock() + (console->on_terminal ? 250 * MILLISECOND : 2 * SECOND);
}

static void before_output(struct reporter *reporter)
{
    erase_progress((struct console *)reporter);
}

void console_init(struct console *console, const char *tool, bool quiet, bool force_progress)
{
    bool on_terminal = isatty(STDERR_FILENO);
    int64_t now = machine_steady_clock();
    *console =
        (struct console){.reporter = {warn, progress, before_output},
                         .tool = tool,
                         .quiet = quiet,
                         .on_terminal = on_terminal,
                         .shows_progress = force_progress || (on_terminal && !quiet),
                         .started = now,
                         .next_progress = now + (force_progress ? 250 * MILLISECOND : 2 * SECOND)};
}

void console_finish(struct console *console, bool show_totals)
{
    erase_progress(console);
    if (show_totals)
        show_progress(console, false);
}
