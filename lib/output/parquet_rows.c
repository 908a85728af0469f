#include "output/parquet_rows.h"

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

static void add_field(struct parquet_rows *rows, struct slice name, struct value value, int column)
{
    ARRAY_RESERVE(rows->column_of, rows->column_of_capacity, rows->fields.count + 1);
    rows->column_of[rows->fields.count] = column;
    fields_add(&rows->fields, name, value);
}

void parquet_rows_load(struct parquet_rows *rows, const struct row *row,
                       const struct field_list *fields, struct row_place place)
{
    int column = -1;
    rows->place = place;
    rows->fields.count = 0;
    for (size_t i = 0; i < fields->count; i++) {
        const struct field *field = &fields->items[i];
        column = output_columns_place(&rows->columns, field->name, row, (size_t)column + 1);
        add_field(rows, field->name, field->value, column);
    }
}

/* Most values lie in the record's text, which is packed too. For those the offset will do. */
static void pack_value(struct buffer *out, const struct value *value, struct slice text)
{
    uintptr_t offset = (uintptr_t)value->data - (uintptr_t)text.data;
    bool is_in_text = offset < text.size && value->size <= text.size - offset;
    bytes_put_varint(out, is_in_text ? offset + 1 : 0);
    if (!is_in_text) {
        codec_put_value(out, value);
        return;
    }
    bytes_put_varint(out, value->type | (unsigned)value->flags << CODEC_TYPE_BITS);
    bytes_put_varint(out, value->size);
}

static struct value unpack_value(struct byte_reader *reader, struct slice text)
{
    uint64_t place = bytes_take_varint(reader);
    if (!place)
        return codec_take_own_value(reader);
    uint64_t tag = bytes_take_varint(reader);
    return (struct value){.data = text.data + place - 1,
                          .size = (uint32_t)bytes_take_varint(reader),
                          .type = (uint16_t)(tag & CODEC_TYPE_MASK),
                          .flags = (uint16_t)(tag >> CODEC_TYPE_BITS)};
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
        bytes_put_varint(out, (uint64_t)rows->column_of[i]);
        pack_value(out, value, rows->place.text);
    }
    return true;
}

void parquet_rows_unpack(struct parquet_rows *rows, struct slice item)
{
    struct byte_reader reader = {item, false};
    rows->place = row_place_unpack(&reader);
    rows->fields.count = 0;
    while (reader.rest.size) {
        int column = (int)bytes_take_varint(&reader);
        add_field(rows, rows->columns.items[column].name, unpack_value(&reader, rows->place.text),
                  column);
    }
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
