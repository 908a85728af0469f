/* An entry as it is stored. Cells go by their columns' names, so a later run may ask for others. */
#ifndef ETIDE_STORE_ENTRIES_H
#define ETIDE_STORE_ENTRIES_H

#include "store/codec.h"
#include "value/entry.h"
#include "value/request.h"

void entry_encode(const struct entry *entry, const struct request *request, struct buffer *out);

/* A copy for the caller to free, whose record is JSON and whose file's name is in `arena`. Damage
 * is left for the caller to find in `reader`. */
struct entry *entry_decode(struct byte_reader *reader, const struct request *request,
                           struct arena *arena);

#endif
