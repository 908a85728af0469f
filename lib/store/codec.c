#include "store/codec.h"

#include "base/hash.h"
#include "base/text/utf8.h"
#include "format/json/scan.h"
#include "format/json/write.h"

enum {
    CHECKSUM_SIZE = 4
};

void codec_put_count(struct buffer *out, uint64_t count)
{
    bytes_put_varint(out, count);
}

void codec_put_integer(struct buffer *out, int64_t integer)
{
    bytes_put_zigzag(out, integer);
}

void codec_put_bytes(struct buffer *out, struct slice bytes)
{
    codec_put_count(out, bytes.size);
    buffer_add(out, bytes);
}

void codec_put_exact(struct buffer *out, const struct exact *exact)
{
    struct buffer text = {0};
    exact_write(&text, exact);
    codec_put_bytes(out, buffer_slice(&text));
    buffer_release(&text);
}

void codec_put_value(struct buffer *out, const struct value *value)
{
    codec_put_count(out, (uint64_t)value->flags << CODEC_TYPE_BITS | value->type);
    codec_put_bytes(out, value_spelling(value));
}

void codec_seal(struct buffer *out)
{
    uint64_t checksum = hash_checksum(buffer_slice(out));
    buffer_add(out, (struct slice){(const char *)&checksum, CHECKSUM_SIZE});
}

bool codec_has_checksum(struct slice bytes, uint64_t checksum)
{
#ifdef FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION
    checksum = hash_checksum(bytes);
#endif
    return hash_checksum(bytes) == checksum;
}

struct byte_reader codec_unseal(struct slice bytes)
{
    struct slice sealed = {bytes.data, bytes.size - MIN(bytes.size, CHECKSUM_SIZE)};
    uint64_t checksum = hash_checksum(sealed);
    bool is_intact = slice_ends_with(bytes, (struct slice){(const char *)&checksum, CHECKSUM_SIZE});
    return (struct byte_reader){.rest = sealed, .damaged = !is_intact};
}

uint64_t codec_take_count(struct byte_reader *reader)
{
    return reader->damaged ? 0 : bytes_take_varint(reader);
}

int64_t codec_take_integer(struct byte_reader *reader)
{
    return reader->damaged ? 0 : bytes_take_zigzag(reader);
}

size_t codec_take_length(struct byte_reader *reader)
{
    uint64_t length = codec_take_count(reader);
    reader->damaged |= length > reader->rest.size;
    return reader->damaged ? 0 : length;
}

struct slice codec_take_bytes(struct byte_reader *reader)
{
    return bytes_take(reader, codec_take_length(reader));
}

struct exact codec_take_exact(struct byte_reader *reader)
{
    struct exact exact = {0};
    if (!exact_parse(codec_take_bytes(reader), &exact))
        reader->damaged = true;
    return exact;
}

static bool needs_no_escape(struct slice text)
{
    bool is_plain = true;
    for (size_t i = 0; i < text.size; i++)
        is_plain &=
            (unsigned char)text.data[i] >= ' ' && text.data[i] != '"' && text.data[i] != '\\';
    return is_plain;
}

/* JSON's own spellings are written out as they are, so they must still be JSON. */
bool codec_is_well_spelled(const struct value *value)
{
    struct slice spelling = value_spelling(value);
    bool may_be_escaped = value->type == VALUE_STRING || value->type == VALUE_CELL;
    if (value->flags & VALUE_ESCAPED && !may_be_escaped)
        return false;
    if (value_is_null(value))
        return true;
    if (value->type >= VALUE_TEXT || (value->type == VALUE_STRING && needs_no_escape(spelling)))
        return utf8_valid(spelling);
    if (value->type == VALUE_NUMBER)
        return spelling.size && number_json_length(spelling) == spelling.size;
    struct buffer text = {0};
    json_write_value(&text, value);
    struct json_checker checker;
    json_checker_init(&checker);
    bool valid = json_checker_accepts(&checker, buffer_slice(&text));
    json_checker_release(&checker);
    buffer_release(&text);
    return valid;
}

struct value codec_take_value(struct byte_reader *reader)
{
    struct value value = codec_take_own_value(reader);
    reader->damaged |= !codec_is_well_spelled(&value);
    return reader->damaged ? value_null() : value;
}

void codec_put_texts(struct buffer *out, struct text_list texts)
{
    codec_put_count(out, texts.count);
    for (size_t i = 0; i < texts.count; i++)
        codec_put_bytes(out, texts.items[i]);
}

struct slice codec_take_text(struct byte_reader *reader)
{
    struct slice text = codec_take_bytes(reader);
    reader->damaged |= !utf8_valid(text);
    return text;
}

struct text_list codec_take_texts(struct byte_reader *reader, struct arena *arena)
{
    struct text_list list = {0};
    for (size_t count = codec_take_length(reader); count; count--)
        arena_append(arena, &list, arena_copy(arena, codec_take_text(reader)));
    return list;
}

void codec_put_cell(struct buffer *out, const struct cell *cell)
{
    codec_put_value(out, &cell->value);
    if (cell->value.flags & VALUE_IS_TIME)
        codec_put_integer(out, cell->time);
}

struct cell codec_take_cell(struct byte_reader *reader)
{
    struct cell cell = {.value = codec_take_value(reader)};
    if (cell.value.flags & VALUE_IS_TIME)
        cell.time = codec_take_integer(reader);
    if (cell.value.flags & VALUE_IS_NUMBER)
        reader->damaged |= number_parse(&cell.value, &cell.number) != NUMBER_OK;
    return cell;
}
