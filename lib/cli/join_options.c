/* The options that both joins have. */
#include "cli/cli.h"
#include "ops/join/join.h"

#define CONFIG struct join_config

static const char *const strategies[] = {"auto", "broadcast", "shuffle", NULL};

/* clang-format off */
const struct cli_option cli_join_options[] = {
    CLI_FILE('w', "with", CONFIG, with, "the right side; - is stdin"),
    CLI_LIST('k', "key", "A,B", CONFIG, keys, "the fields that must be equal"),
    CLI_TEXT('t', "time", "FIELD", CONFIG, time, "the left side's time"),
    CLI_LIST(0, "right-key", "A,B", CONFIG, right_keys, "the right side's key, if it has other names"),
    CLI_TEXT(0, "right-time", "FIELD", CONFIG, right_time, "the right side's time, if it has another name"),
    CLI_TEXT(0, "right-time-format", "FORMAT", CONFIG, right_time_format,
             "how the right side's times are read, if not as the left's"),
    CLI_REPEATED("right-where", "EXPR", CONFIG, right_conditions,
                 "keep only the right records for which this is true; --where is for the left"),
    CLI_LIST(0, "take", "A,B", CONFIG, take, "the right side's fields to add (all but its key)"),
    CLI_CHOICE("strategy", "NAME", strategies, CONFIG, strategy,
               "the right side in memory, or both on disk (auto: in memory while it fits)"),
    CLI_FLAG(0, "explain", CONFIG, explain, "measure the right side and print the plan, instead of joining"),
    CLI_END,
};
/* clang-format on */
