/* Messages and progress on stderr. Users' text in them cannot control the terminal. */
#ifndef ETIDE_CLI_CONSOLE_H
#define ETIDE_CLI_CONSOLE_H

#include "input/settings.h"

struct console {
    struct reporter reporter;
    const char *tool;
    bool quiet, on_terminal, shows_progress;
    /* The progress line is on the terminal, and must be erased before other text. */
    bool line_shown;
    int64_t started, next_progress;
    uint64_t records, bytes;
};

void console_init(struct console *console, const char *tool, bool quiet, bool force_progress);
void console_say(struct console *console, const char *message);

/* Ends the progress display: with the totals if it was asked for. */
void console_finish(struct console *console, bool show_totals);

#endif
