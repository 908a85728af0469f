#include "ops/join/rule.h"

#include "value/time/far.h"

/* A right time may be the rank of a far one. The result is only compared with left times. */
static inline int64_t before(int64_t time, int64_t span)
{
    if (LIKELY(!time_rank_is_far(time)))
        return time_subtract(time, span);
    int128 exact = time_of_rank(time) - span;
    return (int64_t)MAX(TIME_MIN, MIN(exact, TIME_MAX));
}

bool rule_reach(const struct rule *rule, const struct right_row *row, struct reach *reach)
{
    int64_t first = rule->most == TIME_MAX ? TIME_MIN : before(row->time, rule->most);
    int64_t last = rule->least == TIME_MIN ? TIME_MAX : before(row->time, rule->least);
    if (!rule->ignores_availability)
        first = MAX(first, row->available);
    if (!rule->ignores_validity && row->until != TIME_MAX)
        last = MIN(last, time_subtract(row->until, 1));
    *reach = rule->forward ? (struct reach){~last, ~first} : (struct reach){first, last};
    return first <= last;
}

/* Forward, the earlier row wins, and then the first in the file. Backward, the later row wins, then
 * the one that became known later, and then the last in the file. */
static bool is_better(const struct rule *rule, const struct right_row *a, const struct right_row *b)
{
    if (rule->forward)
        return a->time != b->time ? a->time < b->time : a->number < b->number;
    if (a->time != b->time)
        return a->time > b->time;
    if (a->available != b->available)
        return a->available > b->available;
    return a->number > b->number;
}

static void drop(const struct contenders *contenders, size_t index)
{
    if (contenders->copies)
        memory_free(contenders->items[index].row);
}

void contenders_offer(struct contenders *contenders, const struct rule *rule,
                      const struct right_row *row, int64_t last)
{
    /* The row's place is after all that are worse. Usually that is the end. */
    size_t place = contenders->count;
    if (place && !is_better(rule, row, contenders->items[place - 1].row)) {
        for (size_t low = 0; low < place;) {
            size_t middle = low + (place - low) / 2;
            if (is_better(rule, row, contenders->items[middle].row))
                low = middle + 1;
            else
                place = middle;
        }
        if (contenders->items[place].last >= last)
            return; /* A better row lasts as long, so this one can never be the answer. */
    }

    /* For the same reason, the worse rows that it outlasts are dropped. */
    size_t kept = place, better = contenders->count - place;
    while (kept && contenders->items[kept - 1].last <= last)
        drop(contenders, --kept);
    ARRAY_RESERVE(contenders->items, contenders->capacity, kept + 1 + better);
    if (better)
        memmove(contenders->items + kept + 1, contenders->items + place,
                better * sizeof *contenders->items);
    contenders->items[kept] = (struct contender){
        last, contenders->copies ? right_row_copy(row) : (struct right_row *)row};
    contenders->count = kept + 1 + better;
}

const struct right_row *contenders_best(struct contenders *contenders, int64_t time)
{
    while (contenders->count && contenders->items[contenders->count - 1].last < time)
        drop(contenders, --contenders->count);
    return contenders->count ? contenders->items[contenders->count - 1].row : NULL;
}

void contenders_clear(struct contenders *contenders)
{
    while (contenders->count)
        drop(contenders, --contenders->count);
}

void contenders_release(struct contenders *contenders)
{
    contenders_clear(contenders);
    memory_free(contenders->items);
}
