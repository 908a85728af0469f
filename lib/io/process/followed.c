#include "io/process/followed.h"

#include <errno.h>
#include <stdlib.h>

static struct followed facts;

/* NULL if it is unset or empty. */
static const char *variable(const char *name)
{
    const char *text = getenv(name);
    return text && *text ? text : NULL;
}

static bool read_batch_number(const char *name, uint64_t *number, struct error *error)
{
    const char *text = variable(name);
    char *end = NULL;
    errno = 0;
    if (text && is_digit(*text))
        *number = strtoull(text, &end, 10);
    if (end && !*end && !errno && *number)
        return true;
    return error_usage(error, FOLLOWED_JOB " is set, as under efollow, but %s is no batch number",
                       name);
}

bool followed_read(struct error *error)
{
    if (!variable(FOLLOWED_JOB))
        return true;
    facts = (struct followed){.job = variable(FOLLOWED_JOB),
                              .batch_text = variable(FOLLOWED_BATCH),
                              .time = variable(FOLLOWED_BATCH_TIME),
                              .flush = variable(FOLLOWED_FLUSH) != NULL,
                              .is_caught_up = variable(FOLLOWED_CAUGHT_UP) != NULL,
                              .command_since = 1,
                              .job_notes = variable(FOLLOWED_JOB_NOTES),
                              .run_notes = variable(FOLLOWED_RUN_NOTES)};
    if (!read_batch_number(FOLLOWED_BATCH, &facts.batch, error))
        return false;
    if (!variable(FOLLOWED_COMMAND_SINCE))
        return true;
    return read_batch_number(FOLLOWED_COMMAND_SINCE, &facts.command_since, error);
}

const struct followed *followed(void)
{
    return &facts;
}
