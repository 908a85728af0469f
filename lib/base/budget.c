#include "base/budget.h"

/* What a run may hold however low the limit is: in any case, and for the buffers of spilling. */
enum {
    LEAST_LIMIT = 256 << 10,
    LEAST_WORKSPACE = 4 << 20
};

/* The last third is for what spilling itself needs, and for a map that doubles. */
static void set_trigger(struct budget *budget)
{
    int64_t headroom = budget->meter.now + budget->limit / 8;
    budget->trigger = MAX(budget->limit / 3 * 2, headroom);
}

void budget_init(struct budget *budget, uint64_t limit)
{
    *budget = (struct budget){.limit = (int64_t)MIN(limit, INT64_MAX / 2)};
    set_trigger(budget);
}

static struct spiller **place_of(struct budget *budget, const struct spiller *spiller)
{
    struct spiller **place = &budget->spillers;
    while (*place && *place != spiller)
        place = &(*place)->next;
    return place;
}

void budget_join(struct budget *budget, struct spiller *spiller)
{
    struct spiller **place = place_of(budget, spiller);
    if (!*place) {
        spiller->next = NULL;
        *place = spiller;
    }
    budget->is_lenient = true;
}

void budget_leave(struct budget *budget, struct spiller *spiller)
{
    struct spiller **place = place_of(budget, spiller);
    if (*place)
        *place = spiller->next;
}

size_t budget_share(const struct budget *budget, size_t parts)
{
    return (size_t)MAX(budget->limit, LEAST_WORKSPACE) / parts;
}

bool budget_exceeded(const struct budget *budget, const char *advice, struct error *error)
{
    return error_data(error, "this needs more than the %s bytes that --memory allows; raise it%s%s",
                      phrase_count((uint64_t)budget->limit).text, advice ? ", or " : "",
                      advice ? advice : "");
}

const char *budget_advice(const struct budget *budget)
{
    const char *found = budget->find_advice ? budget->find_advice(budget->adviser) : NULL;
    return found ? found : budget->advice;
}

static bool spill_those_with(struct budget *budget, size_t least, struct error *error)
{
    for (struct spiller *spiller = budget->spillers; spiller; spiller = spiller->next)
        if (*spiller->count >= least && !spiller->spill(spiller, error))
            return false;
    return true;
}

bool budget_spill(struct budget *budget, struct error *error)
{
    size_t most = 0;
    int64_t before = budget->meter.now;
    for (const struct spiller *spiller = budget->spillers; spiller; spiller = spiller->next)
        most = MAX(most, *spiller->count);
    /* Small ones are spared if that is enough, since each that spills holds files open. */
    if (!spill_those_with(budget, most / 16 + 1, error) ||
        (budget->meter.now > budget->limit / 2 && !spill_those_with(budget, 1, error)))
        return false;
    if (before - budget->meter.now > LEAST_WORKSPACE / 4)
        memory_return();
    set_trigger(budget);
    return budget->meter.now <= (int64_t)budget_share(budget, 1) ||
           budget_exceeded(budget, budget_advice(budget), error);
}

bool budget_check(struct budget *budget, struct error *error)
{
    if (!budget_relieve(budget, error))
        return false;
    if (budget->is_lenient || budget->meter.peak <= MAX(budget->limit, LEAST_LIMIT))
        return true;
    return budget_exceeded(budget, budget_advice(budget), error);
}
