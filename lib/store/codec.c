#include "store/codec.h"

#include "base/hash.h"
#include "base/utf8.h"
#include "format/json/scan.h"
#include "format/json/write.h"

enum {
    CHECKSUM_SIZE = 4
};

void codec_put_count(struct buffer *out, uint64_t count)
{
    for (; count >= 0x80; count >>= 7)
        buffer_add_byte(out, (char)(count | 0x80));
    buffer_add_byte(out, (char)count);
}

void codec_put_integer(struct buffer *out, int64_t integer)
{
    codec_put_count(out, (uint64_t)integer << 1 ^ -(uint64_t)(integer < 0));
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
    codec_put_count(out, (uint64_t)value->flags << 3 | value->type);
    codec_put_bytes(out, value_spelling(value));
}

void codec_seal(struct buffer *out)
{
    uint64_t checksum = hash_checksum(buffer_slice(out));
    buffer_add(out, (struct slice){(const char *)&checksum, CHECKSUM_SIZE});
}

struct codec_reader codec_unseal(struct slice bytes)
{
    struct slice sealed = {bytes.data, bytes.size - MIN(bytes.size, CHECKSUM_SIZE)};
    uint64_t checksum = hash_checksum(sealed);
    return (struct codec_reader){
        sealed, !slice_ends_with(bytes, (struct slice){(const char *)&checksum, CHECKSUM_SIZE})};
}

uint64_t codec_take_count(struct codec_reader *reader)
{
    uint64_t count = 0;
    for (int shift = 0; !reader->damaged && reader->rest.size && shift < 64; shift += 7) {
        unsigned char byte = (unsigned char)*reader->rest.data;
        reader->rest = slice_from(reader->rest, 1);
        count |= (uint64_t)(byte & 0x7F) << shift;
        if (byte < 0x80)
            return count;
    }
    reader->damaged = true;
    return 0;
}

int64_t codec_take_integer(struct codec_reader *reader)
{
    uint64_t folded = codec_take_count(reader);
    return (int64_t)(folded >> 1 ^ -(folded & 1));
}

size_t codec_take_length(struct codec_reader *reader)
{
    uint64_t length = codec_take_count(reader);
    reader->damaged |= length > reader->rest.size;
    return reader->damaged ? 0 : length;
}

struct slice codec_take_bytes(struct codec_reader *reader)
{
    size_t size = codec_take_length(reader);
    struct slice bytes = {reader->rest.data, size};
    reader->rest = slice_from(reader->rest, size);
    return bytes;
}

struct exact codec_take_exact(struct codec_reader *reader)
{
    struct exact exact = {0};
    if (!exact_parse(codec_take_bytes(reader), &exact))
        reader->damaged = true;
    return exact;
}

/* JSON's own spellings are written out as they are, so they must still be JSON. */
static bool is_well_spelled(const struct value *value)
{
    struct slice spelling = value_spelling(value);
    bool needs_no_escape = true, escaped = value->flags & VALUE_ESCAPED;
    if (value_is_null(value) ||
        (escaped && value->type != VALUE_STRING && value->type != VALUE_CELL))
        return !escaped;
    for (size_t i = 0; i < spelling.size; i++)
        needs_no_escape &= (unsigned char)spelling.data[i] >= ' ' && spelling.data[i] != '"' &&
                           spelling.data[i] != '\\';
    if (value->type >= VALUE_TEXT || (value->type == VALUE_STRING && needs_no_escape))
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

struct value codec_take_value(struct codec_reader *reader)
{
    struct value value = codec_take_own_value(reader);
    reader->damaged |= !is_well_spelled(&value);
    return reader->damaged ? value_null() : value;
}

void codec_put_texts(struct buffer *out, struct text_list texts)
{
    codec_put_count(out, texts.count);
    for (size_t i = 0; i < texts.count; i++)
        codec_put_bytes(out, texts.items[i]);
}

struct slice codec_take_text(struct codec_reader *reader)
{
    struct slice text = codec_take_bytes(reader);
    reader->damaged |= !utf8_valid(text);
    return text;
}

struct text_list codec_take_texts(struct codec_reader *reader, struct arena *arena)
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

struct cell codec_take_cell(struct codec_reader *reader)
{
    struct cell cell = {.value = codec_take_value(reader)};
    if (cell.value.flags & VALUE_IS_TIME)
        cell.time = codec_take_integer(reader);
    if (cell.value.flags & VALUE_IS_NUMBER)
        reader->damaged |= number_parse(&cell.value, &cell.number) != NUMBER_OK;
    return cell;
}
