/* A small Avro file that is wholly in memory, such as a table's manifest. */
#ifndef ETIDE_FORMAT_AVRO_RECORDS_H
#define ETIDE_FORMAT_AVRO_RECORDS_H

#include "base/bytes.h"
#include "format/avro/container.h"
#include "format/avro/datum.h"

/* All the records of a file, one after another. */
struct avro_records {
    struct avro_header header;
    struct byte_reader reader; /* The bytes are in the arena that it was opened with. */
    uint64_t count;
    size_t last_block_size; /* Unpacked; 0 if there is no block. */
};

/* Release it even if this fails. */
bool avro_records_open(struct avro_records *records, struct slice file, struct arena *arena,
                       struct error *error);
void avro_records_release(struct avro_records *records);

/* Goes through an encoded array. Begin one with a designated initialiser that sets `reader.rest`,
 * and after each step take one item from the reader. */
struct item_cursor {
    struct byte_reader reader;
    uint64_t left;
};

static inline bool item_cursor_next(struct item_cursor *cursor)
{
    if (!cursor->left && cursor->reader.rest.size)
        cursor->left = avro_take_block_head(&cursor->reader, &(int64_t){0});
    if (!cursor->left || cursor->reader.damaged)
        return false;
    cursor->left--;
    return true;
}

#endif
