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
    int64_t least, most; /* Bounds on the right time minus the left time, both included. */
    bool forward;
    bool ignores_availability, ignores_validity;
};

/* The left times that a row may answer: from `first` to `last`, both included, after rule_view. */
struct reach {
    int64_t first, last;
};

/* A time as the rule sees it. The complement reverses the order of times, and cannot overflow. */
static inline int64_t rule_view(const struct rule *rule, int64_t time)
{
    return rule->forward ? ~time : time;
}

/* Sets the row's reach. False if that is empty. */
bool rule_reach(const struct rule *rule, const struct right_row *row, struct reach *reach);

/* The rows that may yet be the answer: each is better than those before it, and ends sooner.
 * A zeroed list is empty. */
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

/* Drops the rows whose reach ends before `time`, and returns the best of the rest, or NULL. So
 * `time` must never go back. The row lasts until the next call. */
const struct right_row *contenders_best(struct contenders *contenders, int64_t time);

void contenders_clear(struct contenders *contenders);
void contenders_release(struct contenders *contenders);

#endif
