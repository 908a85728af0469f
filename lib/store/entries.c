#include "store/entries.h"

#include "format/json/write.h"
#include "value/key.h"

void entry_encode(const struct entry *entry, const struct request *request, struct buffer *out)
{
    struct field_list fields = {0};
    struct buffer text = {0};
    fields_add_record(&fields, &entry->record);
    json_write_object(&text, fields.items, fields.count);
    struct value object =
        value_of(VALUE_NESTED, entry->record.shape->delimiter ? buffer_slice(&text)
                                                              : record_text(&entry->record));
    codec_put_bytes(out, slice_of(entry->record.origin->file));
    codec_put_count(out, record_line(&entry->record));
    codec_put_value(out, &object);
    codec_put_bytes(out, entry->key.bytes);
    codec_put_count(out, request->count);
    for (size_t i = 0; i < request->count; i++) {
        codec_put_bytes(out, request->columns[i].name);
        codec_put_count(out, request->columns[i].type);
        codec_put_cell(out, &entry->cells[i]);
    }
    buffer_release(&text);
    fields_release(&fields);
}

struct entry *entry_decode(struct byte_reader *reader, const struct request *request,
                           struct arena *arena)
{
    struct entry *draft = arena_zeroed(arena, entry_size(request->count));
    struct origin origin = {.file = arena_copy(arena, codec_take_bytes(reader)).data};
    origin.first_line = codec_take_count(reader);
    struct value object = codec_take_value(reader);
    reader->damaged |= !value_is_object(&object);
    draft->record = record_of_json(value_spelling(&object));
    draft->record.origin = &origin;
    draft->key = map_key_of(key_upgrade(codec_take_bytes(reader), arena));
    for (size_t count = codec_take_length(reader); count; count--) {
        struct slice name = codec_take_bytes(reader);
        uint64_t type = codec_take_count(reader);
        struct cell cell = codec_take_cell(reader);
        for (size_t i = 0; i < request->count; i++)
            if (request->columns[i].type == type && slice_equal(request->columns[i].name, name))
                draft->cells[i] = cell;
    }
    return entry_copy(draft, request->count);
}
