/* Where a run keeps things: memory up to its budget, and temporary files past that.
 *
 * A lookup in a table that has spilled may have to read the disk, and its callers would be hard to
 * follow if each had to handle a failure there. So the first such failure is noted here, and the
 * lookup finds nothing. The next workspace_relieve reports it, and until then no sink lets a byte
 * out, since the rows may rest on what was lost. */
#ifndef ETIDE_STORE_WORKSPACE_H
#define ETIDE_STORE_WORKSPACE_H

#include "base/budget.h"

struct workspace {
    struct budget *budget; /* Borrowed. */
    struct error failure;  /* Of kind ERROR_NONE while all is well. */
};

static inline bool workspace_has_failed(const struct workspace *workspace)
{
    return UNLIKELY(workspace->failure.kind != ERROR_NONE);
}

/* Notes a failure, unless there is one already. Returns false. */
static inline bool workspace_fail(struct workspace *workspace, const struct error *error)
{
    if (!workspace_has_failed(workspace))
        workspace->failure = *error;
    return false;
}

/* Fails if a failure has been noted. */
static inline bool workspace_check(const struct workspace *workspace, struct error *error)
{
    if (!workspace_has_failed(workspace))
        return true;
    *error = workspace->failure;
    return false;
}

/* The same, and then spills if memory is tight. Hold no row of any table across this call. */
static inline bool workspace_relieve(struct workspace *workspace, struct error *error)
{
    return workspace_check(workspace, error) && budget_relieve(workspace->budget, error);
}

/* For a caller that cannot return an error: a failure to spill is noted too. */
static inline bool workspace_go_on(struct workspace *workspace)
{
    struct error error;
    return workspace_relieve(workspace, &error) || workspace_fail(workspace, &error);
}

#endif
