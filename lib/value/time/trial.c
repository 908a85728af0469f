#include "value/time/trial.h"

#include <assert.h>

struct time_format time_trial_lend(struct time_trial *trial, const struct time_format *format)
{
    struct time_format lent = *format;
    assert(!format->watch && (!format->doubts || format->doubts->is_shared));
    trial->known = format->doubts;
    trial->weighed = format->digits;
    lent.doubts = format->doubts ? &trial->doubts : NULL;
    lent.digits = format->digits ? &trial->digits : NULL;
    return lent;
}

void time_trial_release(struct time_trial *trial)
{
    doubts_release(&trial->doubts);
}

static bool is_known(const struct time_trial *trial, const struct doubt *doubt)
{
    if (doubt->kind != &trial->digits)
        return doubts_have(trial->known, doubt->kind);
    if (trial->weighed->is_cleared)
        return true;
    return doubt->weight != DOUBT_REFUTES && doubts_have(trial->known, trial->weighed);
}

bool time_trial_weigh(struct time_trial *trial)
{
    bool is_quiet = true;
    for (size_t i = 0; i < trial->doubts.count; i++)
        is_quiet = is_quiet && is_known(trial, &trial->doubts.items[i]);
    doubts_clear(&trial->doubts);
    trial->digits.is_cleared = trial->weighed && trial->weighed->is_cleared;
    return is_quiet;
}
