/* A record is borrowed, validated text, with its shape and its place in the input. It lasts as
 * long as its batch; to keep one is to copy it. */
#ifndef ETIDE_VALUE_RECORD_H
#define ETIDE_VALUE_RECORD_H

#include "base/error.h"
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
    const struct origin *origin; /* NULL for a record that was made or kept. */
};

static inline struct record record_of_json(struct slice object)
{
    return (struct record){.data = object.data,
                           .size = (uint32_t)object.size,
                           .line = 0,
                           .shape = &shape_unlisted,
                           .origin = NULL};
}

static inline struct slice record_text(const struct record *record)
{
    return (struct slice){record->data, record->size};
}

static inline unsigned long long record_line(const struct record *record)
{
    return record->origin->first_line + record->line;
}

/* Fails, putting the record's file and line in front of the error. */
static inline bool record_locate(const struct record *record, struct error *error)
{
    return error_prefix(error, "%s:%llu: ", record->origin->file, record_line(record));
}

#endif
