#include "output/packed_row.h"

#include "store/codec.h"

/* A packed row is this, then its values, then each record that it has. */
struct row_head {
    struct sink *sink;
    const struct row_edits *edits;
    bool has_first, has_second;
};

void record_pack(struct buffer *out, const struct record *record)
{
    struct unpacked_record head = {.record = *record};
    if (record->origin)
        head.origin = *record->origin;
    buffer_add(out, (struct slice){(const char *)&head, sizeof head});
    buffer_add(out, record_text(record));
}

const struct record *record_unpack(struct byte_reader *reader, struct unpacked_record *room)
{
    memcpy(room, bytes_take(reader, sizeof *room).data, sizeof *room);
    room->record.data = bytes_take(reader, room->record.size).data;
    if (room->record.origin)
        room->record.origin = &room->origin;
    return &room->record;
}

void row_pack(struct buffer *out, struct sink *sink, const struct row *row)
{
    struct row_head head;
    memset(&head, 0, sizeof head); /* Its padding may go to disk too. */
    head.sink = sink;
    head.edits = row->edits;
    head.has_first = row->first != NULL;
    head.has_second = row->second != NULL;

    buffer_add(out, (struct slice){(const char *)&head, sizeof head});
    for (size_t i = 0; i < row->edits->set.count; i++)
        codec_put_value(out, &row->values[i]);
    if (row->first)
        record_pack(out, row->first);
    if (row->second)
        record_pack(out, row->second);
}

bool packed_row_write(struct slice packed, struct arena *scratch, struct error *error)
{
    struct byte_reader reader = {.rest = packed};
    struct row_head head;
    memcpy(&head, bytes_take(&reader, sizeof head).data, sizeof head);
    arena_reset(scratch);
    struct value *values = arena_alloc(scratch, head.edits->set.count * sizeof *values);
    for (size_t i = 0; i < head.edits->set.count; i++)
        values[i] = codec_take_own_value(&reader);

    struct unpacked_record first, second;
    struct row row = {.edits = head.edits, .values = values};
    if (head.has_first)
        row.first = record_unpack(&reader, &first);
    if (head.has_second)
        row.second = record_unpack(&reader, &second);
    return sink_write(head.sink, &row, error);
}
