/* Which left times a right row may answer, and which of several rows is the answer.
 *
 * Every strategy sweeps through one key's times in order, offering each row when its reach begins.
 * A forward rule looks at time in a mirror, so that its rows too become candidates as the sweep
 * passes them, and few need to be held. */
#ifndef ETIDE_OPS_JOIN_RULE_H
#define ETIDE_OPS_JOIN_RULE_H

#include "ops/join/right.h"
#include "value/time/calendar.h"

struct rule {
    int64_t least, most; /* Of the right time less the left's. */
    bool forward;
    bool ignores_availability, ignores_validity;
};

/* From `first` to `last`, both included, as the rule sees times. */
struct reach {
    int64_t first, last;
};

static inline int64_t rule_view(const struct rule *rule, int64_t time)
{
    return rule->forward ? ~time : time;
}

/* False if there is no such time. */
bool rule_reach(const struct rule *rule, const struct right_row *row, struct reach *reach);

/* The rows that may yet be the answer: each is better than those before it, and ends sooner.
 * Zero it to begin. */
struct contenders {
    struct contender {
        int64_t last;
        struct right_row *row;
    } * items;
    size_t count, capacity;
    bool copies; /* It keeps copies of the rows, not pointers to them. */
};

void contenders_offer(struct contenders *contenders, const struct rule *rule,
                      const struct right_row *row, int64_t last);

/* The answer at a time that never goes back, or NULL. It lasts until the next call. */
const struct right_row *contenders_best(struct contenders *contenders, int64_t time);

void contenders_clear(struct contenders *contenders);
void contenders_release(struct contenders *contenders);

#endif
