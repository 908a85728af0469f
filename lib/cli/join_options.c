/* The options of a second input, and those that both joins have. */
#include "cli/cli.h"
#include "ops/join/join.h"

#define RIGHT_SIDE struct right_config
#define AVAILABILITY struct availability_config
#define JOIN struct join_config

static const char *const strategies[] = {"auto", "broadcast", "shuffle", NULL};

/* clang-format off */
const struct cli_option cli_right_options[] = {
    CLI_OPTION('w', "with", "FILE", FILES, CLI_AT(RIGHT_SIDE, files, struct text_list),
               "the right side; - is stdin; repeat it for several files"),
    CLI_TEXT(0, "right-exec", "CMD", RIGHT_SIDE, command,
             "the right side is the output of a bash command, which must succeed"),
    CLI_LIST(0, "right-key", "A,B", RIGHT_SIDE, keys, "the right side's key, if it has other names"),
    CLI_TEXT(0, "right-time", "FIELD", RIGHT_SIDE, time, "the right side's time, if it has another name"),
    CLI_TEXT(0, "right-time-format", "FORMAT", RIGHT_SIDE, time_format,
             "how the right side's times are read, if not as the left's"),
    CLI_REPEATED("right-set", "NAME=EXPR", RIGHT_SIDE, assignments,
                 "compute a field in each right record; --set is for the left"),
    CLI_REPEATED("right-where", "EXPR", RIGHT_SIDE, conditions,
                 "keep only the right records for which this is true; --where is for the left"),
    CLI_END,
};

const struct cli_option cli_availability_options[] = {
    CLI_TEXT(0, "available-at", "FIELD", AVAILABILITY, field,
             "a right row is known only from this time (available_at, if it has that; or none)"),
    CLI_DURATION(WINDOW, "refresh", "PERIOD", AVAILABILITY, refresh,
                 "a right row is known only from the first PERIOD boundary after its time"),
    CLI_DURATION(DELAY, "lag", "D", AVAILABILITY, lag, "and only D after that, or after its time"),
    CLI_END,
};

const struct cli_option cli_join_options[] = {
    CLI_LIST('k', "key", "A,B", JOIN, keys, "the fields that must be equal"),
    CLI_TEXT('t', "time", "FIELD", JOIN, time, "the left side's time"),
    CLI_LIST(0, "take", "A,B", JOIN, take, "the right side's fields to add (all but its key)"),
    CLI_TEXT(0, "prefix", "TEXT", JOIN, prefix, "put TEXT in front of the names of those fields"),
    CLI_CHOICE("strategy", "NAME", strategies, JOIN, strategy,
               "the right side in memory, or both on disk (auto: in memory while it fits)"),
    CLI_FLAG(0, "explain", JOIN, explain, "measure the right side and print the plan, instead of joining"),
    CLI_END,
};

const struct cli_option cli_join_stream_options[] = {
    CLI_DURATION(DELAY, "delay", "D", JOIN, delay,
                 "stream both sides, each of which may be out of order by D"),
    CLI_DURATION(PERIOD, "idle", "D", JOIN, idle,
                 "stop waiting for a side that has been silent for D; if both are, follow the clock"),
    CLI_TEXT(0, "until", "TIME", JOIN, until,
             "move the watermark to TIME at the end of input, to write what a quiet side held back"),
    CLI_END,
};
/* clang-format on */
