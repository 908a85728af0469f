/* A column's kind, which its first value decided, in state: the next batch must keep to it. */
#ifndef ETIDE_STORE_KINDS_H
#define ETIDE_STORE_KINDS_H

#include "store/codec.h"

/* The first version of state that holds kinds. */
enum {
    STATE_VERSION_WITH_KINDS = 2
};

void kinds_save(const struct cell_kinds *kinds, struct buffer *out);

/* Damage is left for the caller to find in `reader`. */
void kinds_load(struct cell_kinds *kinds, struct byte_reader *reader);

#endif
