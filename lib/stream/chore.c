#include "stream/chore.h"

static bool finish(struct stream_operator *base, struct error *error)
{
    return ((struct chore *)base)->run((struct chore *)base, error);
}

static void close_chore(struct stream_operator *base)
{
    struct chore *chore = (struct chore *)base;
    if (chore->release)
        chore->release(chore);
    memory_free(chore);
}

struct stream_operator *chore_open(struct job *job, const void *config, size_t size,
                                   bool (*run)(struct chore *chore, struct error *error),
                                   void (*release)(struct chore *chore))
{
    static const struct operator_type type = {.finish = finish, .close = close_chore};
    struct chore *chore = memory_zeroed(1, size);
    *chore = (struct chore){{.type = &type}, job, config, run, release};
    job->reads_nothing = job->budget.can_spill = true;
    return &chore->base;
}
