/* A doubt is a warning about a record that can still be used, such as a local time that occurs
 * twice. Code that runs on a worker cannot warn, so it raises a doubt, which travels with the
 * batch. The runtime then warns once of each kind, naming the first record that raised it.
 *
 * A suspicion is a doubt that any other record can refute, such as that a field's epoch times are
 * really dates. It is reported at the end of input, if none has. */
#ifndef ETIDE_BASE_DOUBTS_H
#define ETIDE_BASE_DOUBTS_H

#include "base/slice.h"

enum doubt_weight {
    DOUBT_WARNS,
    DOUBT_WARNS_AT_END,   /* A suspicion. */
    DOUBT_REFUSES_AT_END, /* A suspicion that fails the run. */
    DOUBT_REFUTES,        /* The evidence against a suspicion. It has no message. */
};

struct doubt {
    const void *kind; /* The format of its message, or its suspicion. */
    enum doubt_weight weight;
    uint32_t line; /* Of the record, in its block. */
    char message[512];
};

/* Zero it to begin. Its address tells it from others, and any thread may use it. */
struct suspicion {
    _Atomic bool is_cleared;
};

/* At most one of each kind. A zeroed list is empty. */
struct doubts {
    struct doubt *items;
    size_t count, capacity;
    size_t placed;  /* How many of them have been given their line. */
    bool is_shared; /* Several threads may raise doubts in it at once. */
    /* It is of a block that may yet be decoded again. Its refutations wait for doubts_confirm. */
    bool is_tentative;
};

/* Does nothing if `doubts` is NULL, or already has one with this format. */
void doubts_raise(struct doubts *doubts, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* This too does nothing if `doubts` is NULL. */
void doubts_suspect(struct doubts *doubts, struct suspicion *suspicion, enum doubt_weight weight,
                    const char *format, ...) __attribute__((format(printf, 4, 5)));

/* The list gets a refutation too, since it may outlive the suspicion itself. */
void doubts_refute(struct doubts *doubts, struct suspicion *suspicion);

/* Clears the suspicions that a tentative list has refuted. */
void doubts_confirm(const struct doubts *doubts);

/* Whether the list holds the evidence against the suspicion of this kind. */
bool doubts_refuted(const struct doubts *doubts, const void *kind);

/* Whether there is one of this kind. It can spare the work of preparing a message. */
bool doubts_have(const struct doubts *doubts, const void *kind);

/* Copies the one at `index`, or returns false if there are not that many. */
bool doubts_get(const struct doubts *doubts, size_t index, struct doubt *doubt);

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
