/* A row and its sink as bytes, to be written later in the same run. The sink and the row's edits
 * must stay as they are until then. */
#ifndef ETIDE_OUTPUT_PACKED_ROW_H
#define ETIDE_OUTPUT_PACKED_ROW_H

#include "base/bytes.h"
#include "output/sink.h"

void row_pack(struct buffer *out, struct sink *sink, const struct row *row);

/* `scratch` is reset. */
bool packed_row_write(struct slice packed, struct arena *scratch, struct error *error);

/* A record by itself, with its place. The result is in `room`, and borrows from the reader. */
struct unpacked_record {
    struct record record;
    struct origin origin;
};

void record_pack(struct buffer *out, const struct record *record);
const struct record *record_unpack(struct byte_reader *reader, struct unpacked_record *room);

#endif
