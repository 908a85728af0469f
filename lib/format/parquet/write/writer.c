#include "format/parquet/write/writer.h"

#include "base/version.h"
#include "format/parquet/thrift.h"

enum {
    LONGEST_BOUND = 256
};

static void make_chunks(struct chunk *chunks, const struct data_type *type,
                        enum parquet_codec codec)
{
    if (type->leaf_count && !type_is_nested(type))
        chunk_init(&chunks[type->leaf], type, codec);
    for (size_t i = 0; i < type->count; i++)
        make_chunks(chunks, &type->children[i], codec);
}

void parquet_writer_init(struct parquet_writer *writer, const struct data_type *root,
                         enum parquet_codec codec)
{
    *writer =
        (struct parquet_writer){.root = root,
                                .codec = codec,
                                .chunks = memory_alloc(root->leaf_count * sizeof *writer->chunks)};
    make_chunks(writer->chunks, root, codec);
    row_encoder_init(&writer->encoder, writer->chunks, root->leaf_count);
}

void parquet_writer_release(struct parquet_writer *writer)
{
    row_encoder_release(&writer->encoder);
    for (size_t i = 0; writer->chunks && i < writer->root->leaf_count; i++)
        chunk_release(&writer->chunks[i]);
    memory_free(writer->chunks);
    memory_free(writer->pieces.items);
    buffer_release(&writer->groups);
    buffer_release(&writer->footer);
    *writer = (struct parquet_writer){0};
}

void parquet_writer_add(struct parquet_writer *writer, const struct shredder *row)
{
    row_encoder_add(&writer->encoder, row);
    writer->rows++;
    writer->group_rows++;
}

void parquet_writer_add_packed(struct parquet_writer *writer, struct slice row)
{
    row_encoder_add_packed(&writer->encoder, row);
    writer->rows++;
    writer->group_rows++;
}

void parquet_writer_fit(struct parquet_writer *writer, size_t size)
{
    writer->encoder.round_size = MIN(size / 16, LARGEST_ROUND);
}

size_t parquet_writer_size(const struct parquet_writer *writer)
{
    return row_encoder_size(&writer->encoder);
}

static void put_small(struct thrift_writer *out, int id, int64_t number)
{
    thrift_put_number(out, id, THRIFT_I32, number);
}

static int bits_of(const struct data_type *type)
{
    if (type->kind == TYPE_UNSIGNED)
        return 64;
    return type->kind == TYPE_BYTE ? 8 : 16;
}

static void put_logical(struct thrift_writer *out, const struct data_type *type, int logical)
{
    thrift_begin(out, ELEMENT_LOGICAL);
    thrift_begin(out, logical);
    if (logical == LOGICAL_DECIMAL) {
        put_small(out, DECIMAL_SCALE, type->scale);
        put_small(out, DECIMAL_PRECISION, type->precision);
    } else if (logical == LOGICAL_INTEGER) {
        thrift_put_number(out, INTEGER_BITS, THRIFT_BYTE, bits_of(type));
        thrift_put_truth(out, INTEGER_IS_SIGNED, type->kind != TYPE_UNSIGNED);
    } else if (logical == LOGICAL_TIMESTAMP || logical == LOGICAL_TIME) {
        thrift_put_truth(out, TIMING_IS_UTC, type->kind == TYPE_TIMESTAMP);
        thrift_begin(out, TIMING_UNIT);
        thrift_put_empty(out, type->unit == 1 ? UNIT_NANOS : UNIT_MICROS);
        thrift_end(out);
    }
    thrift_end(out);
    thrift_end(out);
}

/* Both ways, for old readers and new. The old way has no word for a UUID, or for nanoseconds. */
static void put_annotations(struct thrift_writer *out, const struct data_type *type,
                            bool marks_json)
{
    static const struct {
        int logical, converted;
    } annotations[TYPE_VARIANT + 1] = {
        [TYPE_BYTE] = {LOGICAL_INTEGER, CONVERTED_INT_8},
        [TYPE_SHORT] = {LOGICAL_INTEGER, CONVERTED_INT_16},
        [TYPE_DECIMAL] = {LOGICAL_DECIMAL, CONVERTED_DECIMAL},
        [TYPE_DATE] = {LOGICAL_DATE, CONVERTED_DATE},
        [TYPE_TIMESTAMP] = {LOGICAL_TIMESTAMP, CONVERTED_TIMESTAMP_MICROS},
        [TYPE_LOCAL_TIMESTAMP] = {LOGICAL_TIMESTAMP, CONVERTED_TIMESTAMP_MICROS},
        [TYPE_STRING] = {LOGICAL_STRING, CONVERTED_UTF8},
        [TYPE_JSON] = {LOGICAL_JSON, CONVERTED_JSON},
        [TYPE_ARRAY] = {LOGICAL_LIST, CONVERTED_LIST},
        [TYPE_MAP] = {LOGICAL_MAP, CONVERTED_MAP},
        [TYPE_UNSIGNED] = {LOGICAL_INTEGER, CONVERTED_UINT_64},
        [TYPE_TIME] = {LOGICAL_TIME, CONVERTED_TIME_MICROS},
        [TYPE_UUID] = {.logical = LOGICAL_UUID},
    };
    enum type_kind kind = type->kind == TYPE_JSON && !marks_json ? TYPE_STRING : type->kind;
    int logical = annotations[kind].logical;
    if (logical && kind != TYPE_UUID && type->unit != 1)
        put_small(out, ELEMENT_CONVERTED, annotations[kind].converted);
    if (type->kind == TYPE_DECIMAL) {
        put_small(out, ELEMENT_SCALE, type->scale);
        put_small(out, ELEMENT_PRECISION, type->precision);
    }
    if (type->id) /* Its place is between the two. */
        put_small(out, ELEMENT_ID, type->id);
    if (logical)
        put_logical(out, type, logical);
}

/* The name of the repeated group between an array or map and its children; or NULL. */
static const char *wrapper_of(const struct data_type *type)
{
    if (type->kind == TYPE_ARRAY)
        return "list";
    return type->kind == TYPE_MAP ? "key_value" : NULL;
}

static struct slice child_name(const struct data_type *type, size_t index)
{
    if (type->kind == TYPE_STRUCT)
        return type_stored_name(&type->children[index]);
    if (type->kind == TYPE_ARRAY)
        return SLICE("element");
    return index ? SLICE("value") : SLICE("key");
}

static size_t count_elements(const struct data_type *type)
{
    size_t count = 1 + (wrapper_of(type) != NULL);
    for (size_t i = 0; i < type->count; i++)
        count += count_elements(&type->children[i]);
    return type->leaf_count ? count : 0;
}

static void put_elements(struct thrift_writer *out, const struct data_type *type, struct slice name,
                         bool marks_json)
{
    int64_t children = 0;
    for (size_t i = 0; i < type->count; i++)
        children += type->children[i].leaf_count > 0;
    thrift_begin(out, 0);
    if (!children)
        put_small(out, ELEMENT_PHYSICAL, type->physical);
    if (!children && type->physical == PHYSICAL_FIXED)
        put_small(out, ELEMENT_WIDTH, (int64_t)type->width);
    put_small(out, ELEMENT_REPETITION,
              type->is_required ? REPETITION_REQUIRED : REPETITION_OPTIONAL);
    thrift_put_bytes(out, ELEMENT_NAME, name);
    if (children)
        put_small(out, ELEMENT_CHILDREN, wrapper_of(type) ? 1 : children);
    put_annotations(out, type, marks_json);
    thrift_end(out);
    if (wrapper_of(type)) {
        thrift_begin(out, 0);
        put_small(out, ELEMENT_REPETITION, REPETITION_REPEATED);
        thrift_put_bytes(out, ELEMENT_NAME, slice_of(wrapper_of(type)));
        put_small(out, ELEMENT_CHILDREN, children);
        thrift_end(out);
    }
    for (size_t i = 0; i < type->count; i++)
        if (type->children[i].leaf_count)
            put_elements(out, &type->children[i], child_name(type, i), marks_json);
}

/* A bound of zero must have the sign that covers both zeros. */
static void put_bound(struct thrift_writer *out, int id, const struct chunk *chunk,
                      const struct buffer *bound)
{
    struct slice bytes = buffer_slice(bound);
    char zero[sizeof(double)] = {0};
    if ((chunk->leaf->kind == TYPE_FLOAT || chunk->leaf->kind == TYPE_DOUBLE) &&
        datum_real(bytes) == 0) {
        zero[bytes.size - 1] = (char)(id == STATISTICS_LEAST ? 0x80 : 0);
        bytes.data = zero;
    }
    thrift_put_bytes(out, id, bytes);
}

static void put_statistics(struct thrift_writer *out, const struct chunk *chunk)
{
    const struct leaf_statistics *statistics = &chunk->statistics;
    thrift_begin(out, COLUMN_STATISTICS);
    thrift_put_number(out, STATISTICS_NULLS, THRIFT_I64, (int64_t)statistics->nulls);
    if (statistics->has_bounds && !statistics->has_nan &&
        MAX(statistics->least.size, statistics->most.size) <= LONGEST_BOUND) {
        put_bound(out, STATISTICS_MOST, chunk, &statistics->most);
        put_bound(out, STATISTICS_LEAST, chunk, &statistics->least);
    }
    thrift_end(out);
}

/* Where a walk through the leaves stands. */
struct place {
    struct slice path[TYPE_MOST_DEPTH * 2];
    uint64_t offset;
};

static void put_chunk(struct thrift_writer *out, const struct chunk *chunk, struct place *place,
                      size_t depth)
{
    size_t size = chunk->dictionary_page.size + chunk->pages.size;
    thrift_begin(out, 0);
    thrift_put_number(out, CHUNK_OFFSET, THRIFT_I64, 0);
    thrift_begin(out, CHUNK_COLUMN);
    put_small(out, COLUMN_PHYSICAL, chunk->leaf->physical);
    thrift_begin_list(out, COLUMN_ENCODINGS, THRIFT_I32, 2 + chunk->has_indexed_pages);
    put_small(out, 0, ENCODING_PLAIN);
    put_small(out, 0, ENCODING_RLE);
    if (chunk->has_indexed_pages)
        put_small(out, 0, ENCODING_DICTIONARY);
    thrift_begin_list(out, COLUMN_PATH, THRIFT_BINARY, depth);
    for (size_t i = 0; i < depth; i++)
        thrift_put_bytes(out, 0, place->path[i]);
    put_small(out, COLUMN_CODEC, chunk->codec);
    thrift_put_number(out, COLUMN_ENTRIES, THRIFT_I64, (int64_t)chunk->entries);
    thrift_put_number(out, COLUMN_PLAIN_SIZE, THRIFT_I64, (int64_t)chunk->plain_size);
    thrift_put_number(out, COLUMN_STORED_SIZE, THRIFT_I64, (int64_t)size);
    thrift_put_number(out, COLUMN_DATA_OFFSET, THRIFT_I64,
                      (int64_t)(place->offset + chunk->dictionary_page.size));
    if (chunk->has_indexed_pages)
        thrift_put_number(out, COLUMN_DICTIONARY_OFFSET, THRIFT_I64, (int64_t)place->offset);
    put_statistics(out, chunk);
    thrift_end(out);
    thrift_end(out);
    place->offset += size;
}

static void put_chunks(struct thrift_writer *out, const struct chunk *chunks,
                       const struct data_type *type, struct place *place, size_t depth)
{
    if (type->leaf_count && !type_is_nested(type))
        put_chunk(out, &chunks[type->leaf], place, depth);
    if (wrapper_of(type))
        place->path[depth++] = slice_of(wrapper_of(type));
    for (size_t i = 0; i < type->count; i++) {
        place->path[depth] = child_name(type, i);
        put_chunks(out, chunks, &type->children[i], place, depth + 1);
    }
}

/* The group is to start at the next byte of the file. */
static void describe_group(struct parquet_writer *writer)
{
    struct thrift_writer *out = &(struct thrift_writer){.out = &writer->groups};
    size_t leaves = writer->root->leaf_count;
    uint64_t plain_size = 0;
    for (size_t i = 0; i < leaves; i++)
        plain_size += writer->chunks[i].plain_size;
    thrift_begin(out, 0);
    thrift_begin_list(out, GROUP_CHUNKS, THRIFT_STRUCT, leaves);
    put_chunks(out, writer->chunks, writer->root, &(struct place){.offset = writer->written}, 0);
    thrift_put_number(out, GROUP_BYTES, THRIFT_I64, (int64_t)plain_size);
    thrift_put_number(out, GROUP_ROWS, THRIFT_I64, (int64_t)writer->group_rows);
    thrift_end(out);
    writer->group_count++;
}

static void write_footer(const struct parquet_writer *writer, struct buffer *footer)
{
    struct thrift_writer *out = &(struct thrift_writer){.out = footer};
    size_t leaves = writer->root->leaf_count, start = footer->size;
    put_small(out, FILE_VERSION, 1);
    thrift_begin_list(out, FILE_SCHEMA, THRIFT_STRUCT, count_elements(writer->root));
    put_elements(out, writer->root, SLICE("schema"), writer->marks_json);
    thrift_put_number(out, FILE_ROWS, THRIFT_I64, (int64_t)writer->rows);
    thrift_begin_list(out, FILE_GROUPS, THRIFT_STRUCT, writer->group_count);
    buffer_add(footer, buffer_slice(&writer->groups));
    thrift_put_bytes(out, FILE_CREATED_BY, SLICE("etide version " ETIDE_VERSION));
    thrift_begin_list(out, FILE_ORDERS, THRIFT_STRUCT, leaves);
    for (size_t i = 0; i < leaves; i++) { /* Each is in the order of its type. */
        thrift_begin(out, 0);
        thrift_put_empty(out, 1);
        thrift_end(out);
    }
    thrift_end(out);
    bytes_put_number(footer, footer->size - start, 4);
    buffer_add(footer, SLICE(PARQUET_MAGIC));
}

static void add_piece(struct parquet_writer *writer, struct slice bytes)
{
    writer->written += bytes.size;
    writer->pieces.items[writer->pieces.count++] = bytes;
}

/* There is room for the magic, two pieces of each chunk, and the footer. */
static void begin_pieces(struct parquet_writer *writer)
{
    size_t most = 2 * writer->root->leaf_count + 2;
    if (!writer->pieces.items)
        writer->pieces.items = memory_alloc(most * sizeof *writer->pieces.items);
    writer->pieces.count = 0;
    if (!writer->written)
        add_piece(writer, SLICE(PARQUET_MAGIC));
}

struct text_list parquet_writer_end_group(struct parquet_writer *writer)
{
    size_t leaves = writer->root->leaf_count;
    begin_pieces(writer);
    row_encoder_finish(&writer->encoder);
    describe_group(writer);
    for (size_t i = 0; i < leaves; i++) {
        add_piece(writer, buffer_slice(&writer->chunks[i].dictionary_page));
        add_piece(writer, buffer_slice(&writer->chunks[i].pages));
    }
    return writer->pieces;
}

void parquet_writer_begin_group(struct parquet_writer *writer)
{
    for (size_t i = 0; i < writer->root->leaf_count; i++)
        chunk_release(&writer->chunks[i]);
    make_chunks(writer->chunks, writer->root, writer->codec);
    row_encoder_measure(&writer->encoder);
    writer->group_rows = 0;
}

struct text_list parquet_writer_finish(struct parquet_writer *writer)
{
    if (writer->group_rows)
        parquet_writer_end_group(writer);
    else
        begin_pieces(writer);
    write_footer(writer, &writer->footer);
    add_piece(writer, buffer_slice(&writer->footer));
    return writer->pieces;
}
