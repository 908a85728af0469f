/* A record of JSON without its names, which its shape has too. Names are often half of the text,
 * and --scd2 holds every record until the end. Private to this folder. */
#ifndef ETIDE_OPS_UPSERT_BARE_VALUES_H
#define ETIDE_OPS_UPSERT_BARE_VALUES_H

#include "base/buffer.h"
#include "value/record.h"
#include "value/request.h"

struct bare_values {
    uint32_t size;
    char bytes[];
};

/* Has the workers make those of each entry. A digest is NULL unless they would give the very same
 * record back. */
extern const struct digester bare_values_digester;

/* The record again, in `room`, whose contents it replaces. */
struct record bare_values_record(struct slice values, const struct shape *shape,
                                 struct buffer *room);

#endif
