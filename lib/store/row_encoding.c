#include "store/row_encoding.h"

#include "base/text/utf8.h"
#include "format/csv/header.h"

enum row_tag row_tag_of(const struct keyed_row *row)
{
    if (!row->live)
        return TAG_DELETED;
    if (!row->shape)
        return TAG_BARE;
    return row->shape->delimiter ? TAG_CELLS : TAG_JSON;
}

void row_put_header(struct buffer *out, const struct shape *header)
{
    codec_put_count(out, (unsigned char)header->delimiter);
    codec_put_texts(out, header->names);
}

const struct shape *row_take_header(struct byte_reader *reader, const struct state *state)
{
    struct arena arena = {0};
    struct shape draft = state->cells;
    draft.delimiter = (char)codec_take_count(reader);
    draft.names = codec_take_texts(reader, &arena);
    const struct shape *shape =
        csv_is_delimiter(draft.delimiter) ? shape_intern(state->shapes, &draft) : NULL;
    arena_release(&arena);
    return shape;
}

void row_put_contents(const struct keyed_table *table, const struct keyed_row *row,
                      struct buffer *out)
{
    struct row_contents contents = keyed_row_contents(row);
    if (table->holds_no_records) {
        buffer_add(out, contents.notes);
        return;
    }
    codec_put_bytes(out, contents.version);
    codec_put_bytes(out, contents.notes);
    if (row_tag_of(row) >= TAG_JSON)
        codec_put_bytes(out, record_text(&contents.record));
}

/* What is loaded is walked and written without another look, so it is checked now. */
static struct record take_record(struct row_decoder *decoder, enum row_tag tag,
                                 struct byte_reader *reader)
{
    reader->damaged |= tag == TAG_BARE && decoder->table->live_rows_have_records;
    if (tag < TAG_JSON)
        return (struct record){.data = ""};
    struct slice text = codec_take_bytes(reader);
    if (tag == TAG_JSON) {
        reader->damaged |=
            !slice_starts_with(text, SLICE("{")) || !json_checker_accepts(&decoder->checker, text);
        return record_of_json(text);
    }
    bool has_open_quote = slice_count(text, '"') % 2;
    reader->damaged |= !decoder->header || !utf8_valid(text) || has_open_quote;
    return (struct record){
        .data = text.data, .size = (uint32_t)text.size, .shape = decoder->header};
}

/* Checks `value_count` values at the start of what is left to read, and returns their bytes. */
static struct slice take_values(const struct keyed_table *table, struct byte_reader *reader)
{
    const char *start = reader->rest.data;
    for (size_t i = 0; i < table->value_count; i++)
        codec_take_value(reader);
    return slice_between(start, reader->rest.data);
}

struct row_contents row_take_contents(struct row_decoder *decoder, enum row_tag tag,
                                      struct byte_reader *reader)
{
    struct row_contents contents = {0};
    if (decoder->table->holds_no_records) {
        contents.notes = take_values(decoder->table, reader);
        return contents;
    }
    contents.version = codec_take_bytes(reader);
    contents.notes = codec_take_bytes(reader);
    contents.record = take_record(decoder, tag, reader);

    struct byte_reader notes = {.rest = contents.notes};
    take_values(decoder->table, &notes);
    reader->damaged |= notes.damaged;
    return contents;
}

void row_put_payload(const struct keyed_table *table, struct keyed_row *row, struct buffer *out)
{
    char *payload = keyed_row_payload(row);
    if (table->payload_type) {
        table->payload_type->save(table->payload_context, payload, out);
        return;
    }
    for (size_t at = 0; at < table->payload_size; at += sizeof(int64_t))
        codec_put_integer(out, (int64_t)load_word(payload + at));
}

void row_take_payload(const struct keyed_table *table, struct keyed_row *row,
                      struct byte_reader *reader)
{
    char *payload = keyed_row_payload(row);
    if (table->payload_type) {
        table->payload_type->load(table->payload_context, payload, reader);
        return;
    }
    for (size_t at = 0; at < table->payload_size; at += sizeof(int64_t)) {
        int64_t integer = codec_take_integer(reader);
        memcpy(payload + at, &integer, sizeof integer);
    }
}
