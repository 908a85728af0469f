/* Lets any thread read times that the ordered stage would read, without a trace. Doubts must be
 * raised in the order of the records, so a record that raises a new one is left to that stage. */
#ifndef ETIDE_VALUE_TIME_TRIAL_H
#define ETIDE_VALUE_TIME_TRIAL_H

#include "value/time/read.h"

/* It must not move once it has lent a format. */
struct time_trial {
    const struct doubts *known;      /* Those of the real format, which are shared; or NULL. */
    const struct suspicion *weighed; /* The same for its digits. */
    struct doubts doubts;
    struct suspicion digits;
};

/* `format`, but raising its doubts in the trial, which is zeroed or has lent a format that raises
 * them in the same place. */
struct time_format time_trial_lend(struct time_trial *trial, const struct time_format *format);
void time_trial_release(struct time_trial *trial);

bool time_trial_weigh(struct time_trial *trial);

/* After each record: whether reading it with the real format would have changed nothing. */
static inline bool time_trial_is_quiet(struct time_trial *trial)
{
    return LIKELY(!trial->doubts.count) || time_trial_weigh(trial);
}

#endif
