/* "Did you mean": start with the wanted name, offer the candidates, then ask for the advice. */
#ifndef ETIDE_BASE_TEXT_NEAREST_H
#define ETIDE_BASE_TEXT_NEAREST_H

#include "base/error.h"

struct nearest {
    struct slice wanted;
    size_t offered, distance;
    struct phrase best;
};

void nearest_offer(struct nearest *nearest, struct slice candidate);

/* Whether the best candidate is so close that the wanted name is surely a slip. */
bool nearest_is_slip(const struct nearest *nearest);

/* `; did you mean "shop"?`, or a weaker form, or nothing when nothing was offered. */
struct phrase nearest_advice(const struct nearest *nearest);

/* The advice for `wanted` among `names`. */
struct phrase nearest_among(struct slice wanted, struct text_list names);

#endif
