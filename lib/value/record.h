/* A record is borrowed, validated text, with its shape and its place in the input. It lasts as
 * long as its batch; to keep one is to copy it. */
#ifndef ETIDE_VALUE_RECORD_H
#define ETIDE_VALUE_RECORD_H

#include "value/shape.h"

enum {
    RECORD_MOST_BYTES = 64 << 20,
    RECORD_MOST_DEPTH = 512,
    RECORD_MOST_FIELDS = 65536
};

/* Where a block of records began. Workers scan a block before the lines ahead of it have been
 * counted, so a record holds only its line within the block. */
struct origin {
    const char *file;
    uint64_t first_line;
};

struct record {
    const char *data; /* One JSON object, or exactly as many CSV cells as the shape has names. */
    uint32_t size, line;
    const struct shape *shape;
    const struct origin *origin;
};

static inline struct slice record_text(const struct record *record)
{
    return (struct slice){record->data, record->size};
}

static inline unsigned long long record_line(const struct record *record)
{
    return record->origin->first_line + record->line;
}

#endif
