/* The options of every tool that follows event time. */
#include "cli/cli.h"

#define CONFIG struct watermark_config

/* clang-format off */
const struct cli_option cli_watermark_options[] = {
    CLI_TEXT('t', "time", "FIELD", CONFIG, time, "the event time; a.b reaches inside an object"),
    CLI_DURATION(DELAY, "delay", "D", CONFIG, delay,
                 "how far the watermark trails the newest time seen"),
    CLI_TEXT(0, "source", "FIELD", CONFIG, source,
             "keep a watermark for each value of FIELD seen so far, and use the least"),
    CLI_DURATION(PERIOD, "source-idle", "D", CONFIG, source_idle,
                 "a source that trails the newest by D stops holding the watermark back"),
    CLI_DURATION(PERIOD, "max-jump", "D", CONFIG, max_jump,
                 "a lone record more than D ahead of the others is a bad record"),
    CLI_TEXT(0, "until", "TIME", CONFIG, until,
             "move the watermark to TIME at the end of input, to close what a quiet source left open"),
    CLI_FLAG(0, "interleave", CONFIG, interleave,
             "read the files side by side, in event-time order"),
    CLI_FILE(0, "plot", CONFIG, plot, "draw event time against arrival, as SVG"),
    CLI_TEXT(0, "arrival", "FIELD", CONFIG, arrival,
             "the arrival time for --plot, instead of the position in the input"),
    CLI_END,
};

const struct cli_option cli_late_options[] = {
    CLI_FILE(0, "late", struct late_config, path,
             "save late records, each with _late_by, the extra seconds of delay that it needed"),
    CLI_TEXT(0, "max-late", "N|P%", struct late_config, most, "tolerate that many late records"),
    CLI_END,
};
/* clang-format on */
