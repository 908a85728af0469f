#include "base/doubts.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>

#include "base/memory.h"

static pthread_mutex_t sharing = PTHREAD_MUTEX_INITIALIZER;

static void lock(const struct doubts *doubts)
{
    if (doubts->is_shared)
        pthread_mutex_lock(&sharing);
}

static void unlock(const struct doubts *doubts)
{
    if (doubts->is_shared)
        pthread_mutex_unlock(&sharing);
}

static struct doubt *find(const struct doubts *doubts, const void *kind, bool refutes)
{
    for (size_t i = 0; i < doubts->count; i++)
        if (doubts->items[i].kind == kind && (doubts->items[i].weight == DOUBT_REFUTES) == refutes)
            return &doubts->items[i];
    return NULL;
}

bool doubts_have(const struct doubts *doubts, const void *kind)
{
    lock(doubts);
    bool found = find(doubts, kind, false) != NULL;
    unlock(doubts);
    return found;
}

bool doubts_get(const struct doubts *doubts, size_t index, struct doubt *doubt)
{
    lock(doubts);
    bool exists = index < doubts->count;
    if (exists)
        *doubt = doubts->items[index];
    unlock(doubts);
    return exists;
}

bool doubts_add(struct doubts *doubts, const struct doubt *doubt)
{
    lock(doubts);
    struct doubt *known = find(doubts, doubt->kind, doubt->weight == DOUBT_REFUTES);
    if (!known) {
        ARRAY_RESERVE(doubts->items, doubts->capacity, doubts->count + 1);
        doubts->items[doubts->count++] = *doubt;
    }
    unlock(doubts);
    return !known;
}

void doubts_raise(struct doubts *doubts, const char *format, ...)
{
    if (!doubts || doubts_have(doubts, format))
        return;
    struct doubt doubt = {.kind = format};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(doubt.message, sizeof doubt.message, format, arguments);
    va_end(arguments);
    doubts_add(doubts, &doubt);
}

void doubts_suspect(struct doubts *doubts, struct suspicion *suspicion, enum doubt_weight weight,
                    const char *format, ...)
{
    if (!doubts || suspicion->is_cleared || doubts_have(doubts, suspicion))
        return;
    struct doubt doubt = {.kind = suspicion, .weight = weight};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(doubt.message, sizeof doubt.message, format, arguments);
    va_end(arguments);
    doubts_add(doubts, &doubt);
}

void doubts_refute(struct doubts *doubts, struct suspicion *suspicion)
{
    if (!doubts || suspicion->is_cleared)
        return;
    if (!doubts->is_tentative)
        suspicion->is_cleared = true;
    if (!doubts_refuted(doubts, suspicion))
        doubts_add(doubts, &(struct doubt){.kind = suspicion, .weight = DOUBT_REFUTES});
}

void doubts_confirm(const struct doubts *doubts)
{
    for (size_t i = 0; i < doubts->count; i++)
        if (doubts->items[i].weight == DOUBT_REFUTES)
            ((struct suspicion *)doubts->items[i].kind)->is_cleared = true;
}

bool doubts_refuted(const struct doubts *doubts, const void *kind)
{
    lock(doubts);
    bool found = find(doubts, kind, true) != NULL;
    unlock(doubts);
    return found;
}

void doubts_release(struct doubts *doubts)
{
    memory_free(doubts->items);
    *doubts = (struct doubts){0};
}
