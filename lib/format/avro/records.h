/* A small Avro file that is wholly in memory, such as a table's manifest. */
#ifndef ETIDE_FORMAT_AVRO_RECORDS_H
#define ETIDE_FORMAT_AVRO_RECORDS_H

#include "base/bytes.h"
#include "format/avro/container.h"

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

#endif
