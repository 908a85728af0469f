#include "format/parquet/thrift.h"

#include <assert.h>

enum {
    MOST_DEPTH = 32,
    LONG_LIST = 15
};

struct parser {
    struct byte_reader *reader;
    struct arena *arena;
    int depth;
};

static struct thrift *read_value(struct parser *parser, unsigned type);

static void read_fields(struct parser *parser, struct thrift *parent)
{
    struct thrift **last = &parent->first;
    int16_t id = 0;
    for (;;) {
        unsigned header = (unsigned)bytes_take_number(parser->reader, 1);
        unsigned type = header & 15, step = header >> 4;
        if (type == THRIFT_STOP || parser->reader->damaged)
            return;
        /* An id is a step up from the last one, or else is written out. */
        id = (int16_t)(step ? id + (int)step : bytes_take_zigzag(parser->reader));
        *last = read_value(parser, type);
        (*last)->id = id;
        last = &(*last)->next;
    }
}

/* `types` has the type of the even items in its high four bits, and of the odd ones in the low. */
static void read_items(struct parser *parser, struct thrift *parent, unsigned types, uint64_t count)
{
    struct thrift **last = &parent->first;
    for (; parent->count < count && !parser->reader->damaged; parent->count++) {
        unsigned type = parent->count % 2 ? types & 15 : types >> 4;
        *last =
            read_value(parser, type == THRIFT_TRUE || type == THRIFT_FALSE ? THRIFT_BYTE : type);
        last = &(*last)->next;
    }
}

static struct thrift *read_value(struct parser *parser, unsigned type)
{
    struct byte_reader *reader = parser->reader;
    struct thrift *value = arena_zeroed(parser->arena, sizeof *value);
    if (++parser->depth > MOST_DEPTH || type == THRIFT_STOP || type > THRIFT_STRUCT) {
        reader->damaged = true;
    } else if (type <= THRIFT_FALSE) {
        value->number = type == THRIFT_TRUE;
    } else if (type == THRIFT_BYTE || type == THRIFT_DOUBLE) {
        value->number = (int64_t)bytes_take_number(reader, type == THRIFT_BYTE ? 1 : 8);
    } else if (type <= THRIFT_I64) {
        value->number = bytes_take_zigzag(reader);
    } else if (type == THRIFT_BINARY) {
        value->bytes = bytes_take(reader, bytes_take_varint(reader));
    } else if (type == THRIFT_STRUCT) {
        read_fields(parser, value);
    } else if (type == THRIFT_MAP) {
        uint64_t count = bytes_take_varint(reader);
        read_items(parser, value, (unsigned)bytes_take_number(reader, count > 0), count * 2);
    } else {
        unsigned header = (unsigned)bytes_take_number(reader, 1);
        unsigned item_type = header & 15;
        uint64_t count = header >> 4 == LONG_LIST ? bytes_take_varint(reader) : header >> 4;
        read_items(parser, value, item_type << 4 | item_type, count);
    }
    parser->depth--;
    return value;
}

const struct thrift *thrift_read(struct byte_reader *reader, struct arena *arena)
{
    return read_value(&(struct parser){reader, arena, 0}, THRIFT_STRUCT);
}

const struct thrift *thrift_field(const struct thrift *parent, int id)
{
    static const struct thrift absent;
    for (const struct thrift *field = parent->first; field; field = field->next)
        if (field->id == id)
            return field;
    return &absent;
}

/* Parquet's ids are small, and are written here in rising order. */
static void put_header(struct thrift_writer *writer, int id, enum thrift_type type)
{
    if (!id)
        return;
    int step = id - writer->last_ids[writer->depth];
    assert(step > 0 && step <= 15);
    buffer_add_byte(writer->out, (char)(step << 4 | (int)type));
    writer->last_ids[writer->depth] = id;
}

void thrift_put_number(struct thrift_writer *writer, int id, enum thrift_type type, int64_t number)
{
    put_header(writer, id, type);
    if (type == THRIFT_BYTE)
        buffer_add_byte(writer->out, (char)number);
    else
        bytes_put_zigzag(writer->out, number);
}

void thrift_put_bytes(struct thrift_writer *writer, int id, struct slice bytes)
{
    put_header(writer, id, THRIFT_BINARY);
    bytes_put_varint(writer->out, bytes.size);
    buffer_add(writer->out, bytes);
}

void thrift_put_truth(struct thrift_writer *writer, int id, bool truth)
{
    put_header(writer, id, truth ? THRIFT_TRUE : THRIFT_FALSE);
}

void thrift_begin_list(struct thrift_writer *writer, int id, enum thrift_type type, size_t count)
{
    put_header(writer, id, THRIFT_LIST);
    buffer_add_byte(writer->out, (char)(MIN(count, LONG_LIST) << 4 | type));
    if (count >= LONG_LIST)
        bytes_put_varint(writer->out, count);
}

void thrift_begin(struct thrift_writer *writer, int id)
{
    put_header(writer, id, THRIFT_STRUCT);
    writer->depth++;
    assert((size_t)writer->depth < COUNT_OF(writer->last_ids));
    writer->last_ids[writer->depth] = 0;
}

void thrift_end(struct thrift_writer *writer)
{
    buffer_add_byte(writer->out, THRIFT_STOP);
    writer->depth--;
}

void thrift_put_empty(struct thrift_writer *writer, int id)
{
    thrift_begin(writer, id);
    thrift_end(writer);
}
