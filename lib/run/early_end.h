/* Ending a run before its input has ended: because the operator has had enough, as under --limit,
 * or because the tool that reads stdout has (io/process/pipe_locks.h).
 *
 * A file is simply left. A pipe or a command is emptied a little longer, so that its writer can end
 * well, and so that its failure is still seen: for as long as an etide tool writes to stdin, and
 * otherwise for a second. The records that come meanwhile are ignored. */
#ifndef ETIDE_RUN_EARLY_END_H
#define ETIDE_RUN_EARLY_END_H

#include "operator/context.h"

enum early_cause {
    NOT_EARLY,
    EARLY_FOR_OPERATOR,
    EARLY_FOR_READER /* No more output is wanted, so the operator need not finish. */
};

struct early_end {
    enum early_cause cause;
    const struct context *context;
    const struct stream_operator *logic;
    bool is_allowed, heeds_reader;
    bool reads_stream, reads_stdin;
    int64_t deadline; /* By the steady clock. */
};

/* Call this once the outputs are open. The pointers are borrowed. */
void early_end_init(struct early_end *end, const struct context *context,
                    const struct stream_operator *logic, bool reads_stream);

/* Whether the operator is to get no more records. Ask this between any two calls of it. */
bool early_end_ask_operator(struct early_end *end);

/* The same, asking the reader too. That is a system call, so do it once for each batch. */
bool early_end_ask_reader(struct early_end *end);

/* Once either has said so: whether there is nothing left to wait for. */
bool early_end_is_over(struct early_end *end);

/* The longest that a wait for input may last before one of the above is asked again. */
int64_t early_end_patience(const struct early_end *end);

#endif
