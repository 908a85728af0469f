/* eover: add rolling features, running totals and gaps to each record. */
#include "cli/cli.h"
#include "ops/over/over.h"

#define CONFIG struct over_config

/* clang-format off */
static const struct cli_option frame_options[] = {
    CLI_LIST('k', "key", "A,B", CONFIG, keys, "a record's frame has only records with these fields equal"),
    CLI_AGGREGATES(CONFIG, aggregates,
               "what to add: [NAME=]FUNCTION[:FIELD] or NAME=EXPR, with the aggregates of ewindow "
               "(count is the default), lag(x[,n]), lead(x[,n]), row_number() and ewma(x,alpha)"),
    CLI_LIST(0, "range", "D,...", CONFIG, ranges,
             "the frame of time t is from t - D to t; with several, names end in _D"),
    CLI_TEXT(0, "rows", "N|all", CONFIG, rows, "the frame is this record and the N - 1, or all, before it"),
    CLI_FLAG(0, "strict", CONFIG, strict,
             "leave out the records of time t; with --rows, take the N before this one"),
    CLI_FLAG(0, "ignore-op", CONFIG, ignore_op, "count records whose _op is u or d as new facts"),
    CLI_END,
};

static const struct cli_option idle_options[] = {
    CLI_DURATION(PERIOD, "idle", "D", CONFIG, idle,
                 "after D of silence, stop waiting for that side, or let the watermark move with the clock"),
    CLI_END,
};
/* clang-format on */

static const struct cli_group groups[] = {
    {"Frames", frame_options, 0},
    {"Frames of another input", cli_right_options, offsetof(CONFIG, right)},
    {NULL, cli_availability_options, offsetof(CONFIG, availability)},
    {"Event time", cli_watermark_options, offsetof(CONFIG, watermark)},
    {NULL, idle_options, 0},
    {"Late records", cli_late_options, offsetof(CONFIG, late)},
    {"State between runs", cli_state_options, offsetof(CONFIG, state)},
    {NULL, cli_flush_options, offsetof(CONFIG, state)},
    CLI_END,
};

static const struct cli_tool tool = {
    .name = "eover",
    .summary = "add rolling features, running totals and gaps to each record",
    .examples =
        "  # Each user's clicks and spend in the minute and the hour before this click\n"
        "  eover -t ts -k user --range 1m,1h --strict -a n=count,spend=sum:amount clicks.csv\n"
        "  # Seconds since the user's last click, and a running total\n"
        "  eover -t ts -k user --rows all -a 'gap=ts - lag(ts), total=sum(amount)' clicks.csv\n"
        "  # Features from another file, counting only what was known at each click\n"
        "  eover -t ts -k shop -w ratings.csv -a min:rating clicks.csv\n"
        "  # Fill empty amounts forward, in the order of the file\n"
        "  eover -k user -a amount=last:amount clicks.csv\n",
    .notes = "Each record is written with the results added; a name that it has is replaced.\n"
             "With no --range or --rows, the frame is every record up to its time, or without\n"
             "-t up to itself. lag, lead, row_number and ewma ignore the frame. Outside a call,\n"
             "a field is this record's; inside one, with -w, it is the other side's.\n"
             "The input may be in any order, and is written in that order at its end. With\n"
             "--delay it streams in order of time, and late records end the run with status 3\n"
             "unless --late or --max-late is given.\n"
             "In memory: one key's frames. All else goes to $TMPDIR past --memory.\n",
    .groups = groups,
    .config_size = sizeof(CONFIG),
    .open = over_open,
};

int main(int argc, char **argv)
{
    return cli_run(&tool, argc, argv);
}
