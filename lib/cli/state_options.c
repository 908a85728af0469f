/* The options of tools that keep state between runs, and of those that keep a table by key. */
#include "cli/cli.h"

#include "ops/upsert/journal.h"

#define STATE struct state_config
#define JOURNAL struct journal_config

/* clang-format off */
const struct cli_option cli_state_options[] = {
    CLI_OPTION(0, "state", "DIR", FILE, CLI_AT(STATE, folder, const char *),
               "start from what earlier runs left in DIR, and leave this run's there"),
    CLI_TEXT(0, "batch", "ID", STATE, batch,
             "this run's ID, such as the hour; running the newest again does the same again"),
    CLI_TEXT(0, "after", "ID", STATE, after, "fail unless ID is the batch before this one"),
    CLI_FLAG(0, "rewind", STATE, rewind, "allow an older ID, and discard the states after it"),
    CLI_END,
};

const struct cli_option cli_flush_options[] = {
    CLI_FLAG(0, "flush", STATE, flush,
             "this batch ends the stream: write what waits for the watermark, instead of keeping it"),
    CLI_END,
};

const struct cli_option cli_journal_options[] = {
    CLI_FLAG(0, "changes", JOURNAL, changes, "write each change as it happens, with _op c, u or d"),
    CLI_FLAG(0, "history", JOURNAL, history,
             "write every version, append-only, with _op and valid_from"),
    CLI_FLAG(0, "scd2", JOURNAL, scd2, "write every version with valid_from and valid_to"),
    CLI_TEXT(0, "available-at", "FIELD", JOURNAL, available_at,
             "with --history, when each version became known"),
    CLI_TEXT(0, "available-time", "TIME", JOURNAL, available_time,
             "the same, as one time for the whole run"),
    CLI_END,
};
/* clang-format on */
