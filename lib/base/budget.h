/* --memory: what an operator holds, and who can move some of that to disk.
 *
 * Whatever can spill joins the budget. budget_relieve has those spill if memory is tight, so it is
 * called only where no pointer into any of them is held. See also store/workspace.h. */
#ifndef ETIDE_BASE_BUDGET_H
#define ETIDE_BASE_BUDGET_H

#include "base/error.h"
#include "base/memory.h"

struct spiller {
    bool (*spill)(struct spiller *spiller, struct error *error);
    const size_t *count; /* Of the things that it holds in memory. */
    struct spiller *next;
};

struct budget {
    struct memory_meter meter;
    int64_t limit, trigger;
    struct spiller *spillers;
    bool is_lenient;    /* Only what is held after spilling counts, and not the peak before it. */
    const char *advice; /* What to change if spilling is not enough. */
    /* Optional, for advice that depends on what is held by then. It is given `adviser`. */
    const char *(*find_advice)(const void *adviser);
    const void *adviser;
};

void budget_init(struct budget *budget, uint64_t limit);

/* Neither does anything the second time. */
void budget_join(struct budget *budget, struct spiller *spiller);
void budget_leave(struct budget *budget, struct spiller *spiller);

static inline bool budget_is_tight(const struct budget *budget)
{
    return UNLIKELY(budget->meter.now > budget->trigger);
}

/* The bytes that a buffer may take, if it is to be one `parts`th of what there is. */
size_t budget_share(const struct budget *budget, size_t parts);

bool budget_spill(struct budget *budget, struct error *error);

static inline bool budget_relieve(struct budget *budget, struct error *error)
{
    return !budget_is_tight(budget) || budget_spill(budget, error);
}

/* budget_relieve; and where nothing can spill it fails if the limit has been passed at any time. */
bool budget_check(struct budget *budget, struct error *error);

/* What the user could change to need less, or NULL. */
const char *budget_advice(const struct budget *budget);

/* Fails, saying that the limit is too low and what else to change. */
bool budget_exceeded(const struct budget *budget, const char *advice, struct error *error);

#endif
