/* Whole files of each format of log, and of whatever is recognised as one. */
#include "../unit/copy.h"
#include "format/log/text.h"
#include "trial.h"

/* Such a line is valid, and would only fill the memory with output. */
static bool has_many_repeats(struct slice input)
{
    const struct slice word = SLICE("repeated ");
    for (const char *at; (at = memmem(input.data, input.size, word.data, word.size));) {
        input = slice_between(at + word.size, slice_end(input));
        if (text_take_number(&input) > 99)
            return true;
    }
    return false;
}

void fuzz(struct slice choices, struct slice input)
{
    static const int formats[] = {FROM_AUTO, FROM_ACCESS_LOG, FROM_LOGFMT, FROM_SYSLOG, FROM_W3C};
    static const char *const years[] = {NULL, "2025", "2026-01"};
    if (has_many_repeats(input))
        return;
    int format = CHOOSE(&choices, formats);
    struct settings settings = trial_settings(&choices);
    const char *year = CHOOSE(&choices, years);
    settings.dialect.format = format;
    settings.dialect.year = format == FROM_SYSLOG ? year : NULL;
    settings.dialect.comments = list_of(choose(&choices, 2) ? "//" : "");
    settings.input.explode = choose(&choices, 2) ? "b" : NULL;
    if (format == FROM_AUTO && year)
        settings.dialect.pattern = "(?J)^(?<a>\\S*) (?:(?<b>\\[.*)|(?<c>\\d+)(?<b>.)?)";
    trial_run_in_blocks(&choices, settings, copy_open, NULL, input);
}
