#include "output/parquet_rows.h"

#include <assert.h>

#include "format/parquet/compression.h"
#include "store/codec.h"

enum {
    MOST_GROUP_ROWS = 128 << 10,
    MOST_GROUP_SIZE = 64 << 20,
    WRITE_SIZE = 128 << 10
};

void parquet_rows_init(struct parquet_rows *rows, struct row_places *places,
                       bool (*write)(void *target, struct slice bytes, struct error *error),
                       void *target)
{
    size_t share = budget_share(places->sink->gathering->budget, 8);
    *rows =
        (struct parquet_rows){.columns = {.sink = places->sink, .times = places->sink->gathering},
                              .places = places,
                              .write = write,
                              .target = target,
                              .most_group_size = MIN(share, MOST_GROUP_SIZE)};
}

void parquet_rows_release(struct parquet_rows *rows)
{
    parquet_writer_release(&rows->writer);
    shredder_release(&rows->shredder);
    output_columns_release(&rows->columns);
    fields_release(&rows->fields);
    buffer_release(&rows->bytes);
    memory_free(rows->column_of);
    memory_free(rows->values);
}

void parquet_rows_expect(struct parquet_rows *rows, const struct row *row)
{
    const struct field_list *fields = writer_fields(&rows->places->sink->writer, row);
    for (size_t i = 0; i < fields->count; i++)
        output_columns_place(&rows->columns, fields->items[i].name, row, i);
}

static inline void reserve_fields(struct parquet_rows *rows, size_t count)
{
    ARRAY_RESERVE(rows->column_of, rows->column_of_capacity, count);
    ARRAY_RESERVE(rows->fields.items, rows->fields.capacity, count);
}

void parquet_rows_load(struct parquet_rows *rows, const struct row *row,
                       const struct field_list *fields, struct row_place place)
{
    int column = -1;
    rows->place = place;
    reserve_fields(rows, fields->count);
    rows->fields.count = fields->count;
    for (size_t i = 0; i < fields->count; i++) {
        const struct field *field = &fields->items[i];
        column = output_columns_place(&rows->columns, field->name, row, (size_t)column + 1);
        rows->fields.items[i] = *field;
        rows->column_of[i] = column;
    }
}

/* Most values lie in the record's text, which is packed too. Such a one is a word with these parts,
 * whose lowest bit is set. Any other is twice its column as a varint, and then the value. */
enum {
    COLUMN_SHIFT = 1,
    TYPE_SHIFT = 17,
    FLAGS_SHIFT = 20,
    OFFSET_SHIFT = 26,
    SIZE_SHIFT = 45,
    LONGEST_TEXT = 1 << (SIZE_SHIFT - OFFSET_SHIFT)
};

static_assert(RECORD_MOST_FIELDS <= 1 << (TYPE_SHIFT - COLUMN_SHIFT), "a column fits");

static inline uint64_t bits_between(uint64_t word, int from, int until)
{
    return word >> from & ((UINT64_C(1) << (until - from)) - 1);
}

static inline void pack_field(struct buffer *out, uint64_t column, const struct value *value,
                              struct slice text)
{
    uint64_t offset = (uintptr_t)value->data - (uintptr_t)text.data;
    if (offset >= text.size || value->size > text.size - offset || text.size >= LONGEST_TEXT) {
        bytes_put_varint(out, column << COLUMN_SHIFT);
        codec_put_value(out, value);
        return;
    }
    uint64_t word = 1 | column << COLUMN_SHIFT | (uint64_t)value->type << TYPE_SHIFT |
                    (uint64_t)value->flags << FLAGS_SHIFT | offset << OFFSET_SHIFT |
                    (uint64_t)value->size << SIZE_SHIFT;
    buffer_add(out, (struct slice){(const char *)&word, sizeof word});
}

/* Returns its column. */
static inline int unpack_field(struct byte_reader *reader, struct slice text, struct value *value)
{
    if (!(*reader->rest.data & 1)) {
        int column = (int)(bytes_take_varint(reader) >> COLUMN_SHIFT);
        *value = codec_take_own_value(reader);
        return column;
    }
    uint64_t word = load_word(reader->rest.data);
    reader->rest = slice_from(reader->rest, sizeof word);
    value->data = text.data + bits_between(word, OFFSET_SHIFT, SIZE_SHIFT);
    value->size = (uint32_t)(word >> SIZE_SHIFT);
    value->type = (uint16_t)bits_between(word, TYPE_SHIFT, FLAGS_SHIFT);
    value->flags = (uint16_t)bits_between(word, FLAGS_SHIFT, OFFSET_SHIFT);
    return (int)bits_between(word, COLUMN_SHIFT, TYPE_SHIFT);
}

bool parquet_rows_pack(struct parquet_rows *rows, struct buffer *out, struct error *error)
{
    row_place_pack(&rows->place, out);
    for (size_t i = 0; i < rows->fields.count; i++) {
        const struct value *value = &rows->fields.items[i].value;
        if (UNLIKELY(rows->column_of[i] < 0))
            return error_data(error, "%s would have more than %s columns; pick some with --fields",
                              rows->places->sink->output->name,
                              phrase_count(RECORD_MOST_FIELDS).text);
        output_columns_see(&rows->columns, (size_t)rows->column_of[i], value);
        pack_field(out, (uint64_t)rows->column_of[i], value, rows->place.text);
    }
    return true;
}

bool parquet_rows_pack_in_block(struct parquet_rows *rows, struct buffer *block,
                                struct error *error)
{
    size_t start = block->size, size = 0;
    buffer_add(block, (struct slice){(const char *)&size, sizeof size});
    if (!parquet_rows_pack(rows, block, error))
        return false;
    size = block->size - start - sizeof size;
    memcpy(block->data + start, &size, sizeof size);
    return true;
}

void parquet_block_add(struct buffer *block, struct slice item)
{
    buffer_add(block, (struct slice){(const char *)&item.size, sizeof item.size});
    buffer_add(block, item);
}

struct slice parquet_block_take(struct slice *block)
{
    struct slice item = {.data = block->data + sizeof item.size};
    memcpy(&item.size, block->data, sizeof item.size);
    *block = slice_from(*block, sizeof item.size + item.size);
    return item;
}

void parquet_rows_unpack(struct parquet_rows *rows, struct slice item)
{
    struct byte_reader reader = {item, false};
    size_t count = 0;
    rows->place = row_place_unpack(&reader);
    for (; reader.rest.size; count++) {
        reserve_fields(rows, count + 1);
        struct field *field = &rows->fields.items[count];
        rows->column_of[count] = unpack_field(&reader, rows->place.text, &field->value);
        field->name = rows->columns.items[rows->column_of[count]].name;
    }
    rows->fields.count = count;
}

/* Fills in `values`. */
static bool bind(struct parquet_rows *rows, struct error *error)
{
    if (!rows->values)
        rows->values = memory_alloc(rows->columns.count * sizeof *rows->values);
    memset(rows->values, 0, rows->columns.count * sizeof *rows->values);
    rows->input_size = 0;
    for (size_t i = 0; i < rows->fields.count; i++) {
        const struct field *field = &rows->fields.items[i];
        rows->input_size += field->value.size + 1;
        if (LIKELY(rows->column_of[i] >= 0))
            rows->values[rows->column_of[i]] = field->value;
        else if (!value_is_null(&field->value))
            return error_data(error,
                              "the field %s first appears after the columns of %s were settled; "
                              "name it in --schema, or list the columns with --fields A,B",
                              phrase_quoted(field->name).text, rows->places->sink->output->name);
    }
    return true;
}

static bool shred_row(struct parquet_rows *rows, struct error *error)
{
    const struct output_columns *columns = &rows->columns;
    struct datum_caster *caster = &rows->shredder.caster;
    shredder_begin(&rows->shredder);
    for (size_t i = 0; i < columns->count; i++) {
        const struct data_type *type = &columns->root.children[i];
        if (UNLIKELY(type->is_required) && value_is_null(&rows->values[i]))
            return error_data(error, "%.*s: has no value, and --schema says not null",
                              SLICE_ARGS(type->name));
        caster->other_format = output_column_times(&columns->items[i], columns->times);
        caster->rounds_reals = columns->items[i].known.rounds;
        if (!shredder_add(&rows->shredder, type, &rows->values[i], error)) {
            error_write_note(error, "--schema can give the column another type");
            return false;
        }
    }
    return true;
}

bool parquet_rows_check(struct parquet_rows *rows, bool *fits, struct error *error)
{
    *fits = bind(rows, error) && shred_row(rows, error);
    return *fits || row_places_reject(rows->places, &rows->place, &rows->fields, error);
}

bool parquet_rows_try(struct parquet_rows *rows, struct arena *arena, struct shredded_row *row)
{
    struct error error;
    if (!bind(rows, &error) || !shred_row(rows, &error))
        return false;
    size_t leaves = rows->columns.root.leaf_count, size = leaf_row_size(&rows->shredder, leaves);
    char *bytes = arena_alloc(arena, size);
    leaf_row_write(&rows->shredder, leaves, bytes);
    *row = (struct shredded_row){{bytes, size}, rows->input_size};
    return true;
}

/* Small pieces are gathered, so that a file of few rows takes one write. */
static bool write_pieces(struct parquet_rows *rows, struct text_list pieces, struct error *error)
{
    rows->bytes.size = 0;
    for (size_t i = 0; i < pieces.count; i++) {
        if (rows->bytes.size + pieces.items[i].size < WRITE_SIZE) {
            buffer_add(&rows->bytes, pieces.items[i]);
            continue;
        }
        if (!rows->write(rows->target, buffer_slice(&rows->bytes), error) ||
            !rows->write(rows->target, pieces.items[i], error))
            return false;
        rows->bytes.size = 0;
    }
    return rows->write(rows->target, buffer_slice(&rows->bytes), error);
}

static bool begin_file(struct parquet_rows *rows, struct error *error)
{
    if (!page_load_codec(CODEC_SNAPPY, error))
        return false;
    parquet_writer_init(&rows->writer, &rows->columns.root, CODEC_SNAPPY);
    parquet_writer_fit(&rows->writer, rows->most_group_size);
    rows->writer.marks_json = true;
    rows->group_input = 0;
    return true;
}

/* Very many columns may fill the memory by themselves, which must not make every row a group. */
static bool is_group_full(const struct parquet_rows *rows)
{
    return rows->writer.group_rows >= MOST_GROUP_ROWS ||
           (rows->group_input >= rows->most_group_size / 8 &&
            parquet_writer_size(&rows->writer) >= rows->most_group_size);
}

static bool count_row(struct parquet_rows *rows, size_t input_size, struct error *error)
{
    rows->group_input += input_size;
    if (LIKELY(!is_group_full(rows)))
        return true;
    bool written = write_pieces(rows, parquet_writer_end_group(&rows->writer), error);
    parquet_writer_begin_group(&rows->writer);
    rows->group_input = 0;
    return written;
}

bool parquet_rows_put(struct parquet_rows *rows, struct error *error)
{
    if (UNLIKELY(!rows->writer.root) && !begin_file(rows, error))
        return false;
    parquet_writer_add(&rows->writer, &rows->shredder);
    return count_row(rows, rows->input_size, error);
}

bool parquet_rows_put_shredded(struct parquet_rows *rows, struct shredded_row row,
                               struct error *error)
{
    if (UNLIKELY(!rows->writer.root) && !begin_file(rows, error))
        return false;
    parquet_writer_add_packed(&rows->writer, row.bytes);
    return count_row(rows, row.input_size, error);
}

bool parquet_rows_end_file(struct parquet_rows *rows, struct error *error)
{
    if (!rows->writer.root && !begin_file(rows, error))
        return false;
    bool written = write_pieces(rows, parquet_writer_finish(&rows->writer), error);
    parquet_writer_release(&rows->writer);
    return written;
}
