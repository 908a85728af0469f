#include "run/early_end.h"

#include "base/machine.h"
#include "io/process/pipe_locks.h"

#define GRACE SECOND
#define TICK (200 * MILLISECOND)

static bool reads_stdin(const struct context *context)
{
    for (size_t i = 0; i < context->description.input_count; i++)
        if (!context->description.inputs[i].files && input_reads_stdin(context->inputs[i].settings))
            return true;
    return false;
}

void early_end_init(struct early_end *end, const struct context *context,
                    const struct stream_operator *logic, bool reads_stream)
{
    /* --stats accounts for every record, and lineage matches the ends of a pipe by their rows. */
    bool counts_all = context->settings->stats || (context->recorder && reads_stream);
    bool listens = enough_listen();
    *end = (struct early_end){.context = context,
                              .logic = logic,
                              .is_allowed = !counts_all,
                              .reads_stream = reads_stream,
                              .reads_stdin = reads_stdin(context)};
    /* What goes to a file or a state must not depend on how much of stdout is read. */
    end->heeds_reader = end->is_allowed && listens && context->main &&
                        commit_has_only_stdout(context->commit) &&
                        !context->description.checks_to_the_end;
}

static void begin(struct early_end *end, enum early_cause cause)
{
    end->cause = cause;
    end->deadline = machine_steady_clock() + GRACE;
    if (end->reads_stdin)
        enough_say();
}

bool early_end_ask_operator(struct early_end *end)
{
    if (UNLIKELY(end->logic->has_enough) && end->is_allowed && !end->cause)
        begin(end, EARLY_FOR_OPERATOR);
    return end->cause != NOT_EARLY;
}

/* A tool that has written nothing yet may be one that checks its input, so it goes on. */
bool early_end_ask_reader(struct early_end *end)
{
    if (!end->cause && end->heeds_reader && end->context->main->rows && enough_is_said())
        begin(end, EARLY_FOR_READER);
    return end->cause != NOT_EARLY;
}

bool early_end_is_over(struct early_end *end)
{
    if (!end->reads_stream)
        return true;
    int64_t now = machine_steady_clock();
    if (end->reads_stdin && enough_has_listener())
        end->deadline = now + GRACE;
    return now >= end->deadline;
}

int64_t early_end_patience(const struct early_end *end)
{
    return end->cause || end->heeds_reader ? TICK : TIME_MAX;
}
