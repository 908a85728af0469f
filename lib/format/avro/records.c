#include "format/avro/records.h"

static bool is_whole(enum avro_framing framing, struct error *error)
{
    if (framing == AVRO_PARTIAL)
        return avro_refuse_cut(error);
    return framing == AVRO_WHOLE;
}

static bool unpack_blocks(struct avro_records *records, struct slice rest, struct buffer *out,
                          struct error *error)
{
    while (rest.size) {
        struct avro_block block;
        struct slice plain;
        if (!is_whole(avro_block_find(&records->header, rest, &block, error), error) ||
            !avro_block_unpack(&block, out, &plain, error))
            return false;
        if (!block.codec)
            buffer_add(out, plain);
        records->last_block_size = plain.size;
        records->count += block.records;
        rest = slice_from(rest, block.size);
    }
    return true;
}

bool avro_records_open(struct avro_records *records, struct slice file, struct arena *arena,
                       struct error *error)
{
    *records = (struct avro_records){0};
    if (!is_whole(avro_header_read(&records->header, file, error), error))
        return false;
    struct buffer plain = {0};
    bool is_open = unpack_blocks(records, slice_from(file, records->header.size), &plain, error);
    if (is_open)
        records->reader.rest = arena_copy(arena, buffer_slice(&plain));
    buffer_release(&plain);
    return is_open;
}

void avro_records_release(struct avro_records *records)
{
    avro_header_release(&records->header);
}
