/* A doubt is a warning about a record that can still be used, such as a local time that occurs
 * twice. Code that runs on a worker cannot warn, so it raises a doubt, which travels with the
 * batch. The job then warns once of each kind, naming the first record that raised it. */
#ifndef ETIDE_BASE_DOUBTS_H
#define ETIDE_BASE_DOUBTS_H

#include "base/slice.h"

struct doubt {
    const char *kind; /* The format of its message. */
    uint32_t line;    /* Of the record, in its block. */
    char message[512];
};

/* At most one of each kind. A zeroed list is empty. */
struct doubts {
    struct doubt *items;
    size_t count, capacity;
    size_t placed; /* How many of them have been given their line. */
};

/* Does nothing if `doubts` is NULL, or already has one with this format. */
void doubts_raise(struct doubts *doubts, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Whether one was raised with this format. It can spare the work of preparing a message. */
bool doubts_have(const struct doubts *doubts, const char *format);

/* Adds a copy, unless there is one of its kind. Returns whether it was new. */
bool doubts_add(struct doubts *doubts, const struct doubt *doubt);

/* Those raised since the last call are about the record at `line`. */
static inline void doubts_place(struct doubts *doubts, uint32_t line)
{
    while (UNLIKELY(doubts->placed < doubts->count))
        doubts->items[doubts->placed++].line = line;
}

static inline void doubts_clear(struct doubts *doubts)
{
    doubts->count = doubts->placed = 0;
}

void doubts_release(struct doubts *doubts);

#endif
