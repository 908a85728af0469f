#include "base/doubts.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/memory.h"

bool doubts_have(const struct doubts *doubts, const char *format)
{
    for (size_t i = 0; i < doubts->count; i++)
        if (doubts->items[i].kind == format)
            return true;
    return false;
}

bool doubts_add(struct doubts *doubts, const struct doubt *doubt)
{
    if (doubts_have(doubts, doubt->kind))
        return false;
    ARRAY_RESERVE(doubts->items, doubts->capacity, doubts->count + 1);
    doubts->items[doubts->count++] = *doubt;
    return true;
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

void doubts_release(struct doubts *doubts)
{
    memory_free(doubts->items);
    *doubts = (struct doubts){0};
}
