#include "format/writer.h"

#include <assert.h>

#include "format/finder.h"
#include "io/compressor.h"
#include "value/number.h"

struct header_name {
    struct map_key key;
    size_t index;
};

void writer_init(struct writer *writer, enum output_format format, char delimiter, int decimal,
                 struct text_list pick)
{
    if (format == TO_TSV)
        delimiter = '\t';
    else if (format != TO_CSV)
        delimiter = ',';
    struct csv_style style = {
        .delimiter = delimiter, .defuse_formulas = format == TO_SPREADSHEET, .decimal = decimal};
    *writer = (struct writer){.format = format,
                              .style = style,
                              .pick = pick,
                              .fields.keeps_repeats = format != TO_NDJSON && format != TO_PARQUET};
    writer->picked = arena_zeroed(&writer->arena, pick.count * sizeof *writer->picked);
}

void writer_release(struct writer *writer)
{
    map_release_items(&writer->header_index);
    buffer_release(&writer->folded);
    fields_release(&writer->fields);
    fields_release(&writer->chosen);
    text_table_release(&writer->table);
    csv_protector_release(&writer->protector);
    arena_release(&writer->arena);
    json_prefixes_release(&writer->prefixes);
    json_prefixes_release(&writer->names);
}

enum output_format output_format_of_path(const char *path)
{
    static const struct {
        const char *ending;
        enum output_format format;
    } endings[] = {{".ndjson", TO_NDJSON}, {".jsonl", TO_NDJSON}, {".json", TO_NDJSON},
                   {".csv", TO_CSV},       {".tsv", TO_TSV},      {".parquet", TO_PARQUET}};
    struct slice name = compressor_strip_ending(slice_of(path));
    const char *dot = memrchr(name.data, '.', name.size);
    for (size_t i = 0; dot && i < COUNT_OF(endings); i++)
        if (slice_equal_ignoring_case(slice_between(dot, slice_end(name)),
                                      slice_of(endings[i].ending)))
            return endings[i].format;
    return TO_AUTO;
}

enum output_format output_format_asked_for(int chosen, const char *path)
{
    return chosen || !path ? (enum output_format)chosen : output_format_of_path(path);
}

static inline void note_ambiguity(struct writer *writer, const struct value *value)
{
    if (UNLIKELY(value->flags == VALUE_DECIMAL_COMMA) && writer->style.delimiter != ';' &&
        !*writer->ambiguous.text && number_is_ambiguous(value_spelling(value)))
        writer->ambiguous = phrase_quoted(value_spelling(value));
}

static struct field_list *pick_fields(struct writer *writer, const struct row *row)
{
    row_fields(row, &writer->fields);
    for (size_t i = 0; !writer->pick.count && i < writer->fields.count; i++)
        note_ambiguity(writer, &writer->fields.items[i].value);
    if (!writer->pick.count)
        return &writer->fields;
    fields_clear(&writer->chosen);
    for (size_t i = 0; i < writer->pick.count; i++) {
        struct value value = fields_at_path(&writer->fields, writer->pick.items[i]);
        writer->picked[i] |= value.type != VALUE_MISSING;
        note_ambiguity(writer, &value);
        fields_add(&writer->chosen, writer->pick.items[i], value);
    }
    return &writer->chosen;
}

const struct field_list *writer_fields(struct writer *writer, const struct row *row)
{
    struct field_list *fields = pick_fields(writer, row);
    for (size_t i = 0; i < writer->omitted.count; i++) {
        const struct field *field = fields_named(fields, writer->omitted.items[i]);
        writer->omitted_values[i] = field ? field->value : (struct value){0};
        /* JSON may have a name twice. */
        for (; field; field = fields_named(fields, writer->omitted.items[i]))
            fields_remove(fields, field->name);
    }
    return fields;
}

static void write_cells(struct writer *writer, const struct value *cells, struct buffer *out)
{
    if (writer->format == TO_TABLE) {
        text_table_add(&writer->table, cells, writer->header.count, out);
        return;
    }
    size_t start = out->size;
    bool has_quotes = false;
    for (size_t i = 0; i < writer->header.count; i++) {
        if (i)
            buffer_add_byte(out, writer->style.delimiter);
        has_quotes |= csv_write_value(out, &cells[i], writer->style);
    }
    csv_protector_end_row(&writer->protector, out, start, has_quotes);
}

static int column_of(struct writer *writer, const struct field_list *fields, size_t index)
{
    struct slice name = fields->items[index].name;
    if (index < writer->header.count && slice_equal(writer->header.items[index], name))
        return (int)index;
    struct map_key key = map_key_of(name);
    const struct header_name *found = map_find(&writer->header_index, &key);
    if (!found && fields->from_columns) {
        key = field_folded_name(name, &writer->folded);
        found = map_find(&writer->header_index, &key);
    }
    return found ? (int)found->index : NAME_ABSENT;
}

static void index_column(struct writer *writer, struct map_key key)
{
    if (map_find(&writer->header_index, &key))
        return;
    struct header_name *added = map_add_copy(&writer->header_index, key, sizeof *added);
    added->index = writer->header.count;
}

static void add_column(struct writer *writer, struct slice text)
{
    index_column(writer, map_key_of(text));
    index_column(writer, field_folded_name(text, &writer->folded));
    arena_append(&writer->arena, &writer->header, arena_copy(&writer->arena, text));
}

bool writer_expect(struct writer *writer, const struct row *row)
{
    if (writer->has_header || writer->format == TO_NDJSON)
        return false;
    const struct field_list *fields = writer_fields(writer, row);
    bool first = !writer->header.count;
    for (size_t i = 0; i < fields->count; i++)
        if (first || column_of(writer, fields, i) == NAME_ABSENT)
            add_column(writer, fields->items[i].name);
    return true;
}

void writer_add_header(struct writer *writer, const struct row *row, struct buffer *out)
{
    if (!writer_expect(writer, row))
        return;
    writer->has_header = true;
    writer->style.is_alone = (writer->format == TO_CSV || writer->format == TO_TSV) &&
                             writer->header.count == 1 && !writer->style.decimal;
    writer->cells = arena_alloc(&writer->arena, writer->header.count * sizeof *writer->cells);
    if (writer->format != TO_TABLE) {
        csv_protector_add_header(&writer->protector, writer->header, writer->style, out);
        return;
    }
    for (size_t i = 0; i < writer->header.count; i++)
        writer->cells[i] = writer->header.items[i].size
                               ? value_of(VALUE_TEXT, writer->header.items[i])
                               : value_null();
    write_cells(writer, writer->cells, out);
}

bool writer_is_settled(const struct writer *writer)
{
    if (writer->format == TO_NDJSON)
        return true;
    return writer->has_header && csv_protector_is_settled(&writer->protector);
}

void writer_init_copy(struct writer *copy, const struct writer *settled)
{
    writer_init(copy, settled->format, settled->style.delimiter, settled->style.decimal,
                settled->pick);
    copy->style = settled->style;
    copy->ambiguous = settled->ambiguous;
    copy->omitted = settled->omitted;
    copy->omitted_values =
        arena_zeroed(&copy->arena, copy->omitted.count * sizeof *copy->omitted_values);
    if (!settled->has_header)
        return;
    for (size_t i = 0; i < settled->header.count; i++)
        add_column(copy, settled->header.items[i]);
    copy->has_header = true;
    copy->cells = arena_alloc(&copy->arena, copy->header.count * sizeof *copy->cells);
    struct buffer unused_line = {0};
    copy->protector.comments = settled->protector.comments;
    csv_protector_add_header(&copy->protector, copy->header, copy->style, &unused_line);
    csv_protector_follow(&copy->protector, &settled->protector);
    buffer_release(&unused_line);
}

/* For a header that has one name twice. */
static int unfilled_namesake(const struct writer *writer, int column)
{
    for (size_t i = 0; i < writer->header.count; i++)
        if (writer->cells[i].type == VALUE_MISSING &&
            slice_equal(writer->header.items[i], writer->header.items[column]))
            return (int)i;
    return NAME_ABSENT;
}

NEVER_INLINE bool write_under_header(struct writer *writer, const struct row *row,
                                     struct buffer *out, struct error *error)
{
    const struct field_list *fields = writer_fields(writer, row);
    memset(writer->cells, 0, writer->header.count * sizeof *writer->cells);
    for (size_t i = 0; i < fields->count; i++) {
        int column = column_of(writer, fields, i);
        if (column >= 0 && fields->from_columns && writer->cells[column].type != VALUE_MISSING)
            column = unfilled_namesake(writer, column);
        if (column < 0)
            return error_data(error, "the field %s first appears after the header was written",
                              phrase_quoted(fields->items[i].name).text);
        writer->cells[column] = fields->items[i].value;
    }
    write_cells(writer, writer->cells, out);
    return true;
}

static bool header_is_record_then_set(const struct writer *writer, struct text_list names,
                                      struct text_list set)
{
    if (writer->header.count != names.count + set.count)
        return false;
    for (size_t i = 0; i < writer->header.count; i++)
        if (!slice_equal(writer->header.items[i],
                         i < names.count ? names.items[i] : set.items[i - names.count]))
            return false;
    return true;
}

static bool sets_own_field(struct writer *writer, const struct row *row)
{
    const struct shape *shape = row->first->shape;
    struct field_finder finder = {.list = &writer->fields};
    bool found = false;
    fields_clear(&writer->fields);
    if (shape == &shape_unlisted)
        fields_add_record(&writer->fields, row->first);
    for (size_t i = 0; i < shape->names.count; i++)
        fields_add(&writer->fields, shape->names.items[i], value_null());
    for (size_t i = 0; !found && i < row->edits->set.count; i++)
        found = field_finder_find(&finder, row->edits->set.items[i]);
    field_finder_release(&finder);
    return found;
}

static bool can_splice(struct writer *writer, const struct row *row)
{
    const struct shape *shape = row->first ? row->first->shape : NULL;
    struct text_list set = row->edits->set;
    if ((writer->pick.count && !row->edits->are_all_picked) || row->edits->drop.count ||
        writer->omitted.count)
        return false;
    if (writer->format == TO_NDJSON) {
        if (shape && shape->delimiter)
            return false;
        if (!shape || !set.count)
            return true;
        return !sets_own_field(writer, row);
    }
    bool plain = writer->format == TO_CSV || writer->format == TO_TSV;
    if (shape && (!plain || shape->delimiter != writer->style.delimiter))
        return false;
    if (shape && writer->style.is_alone && shape->delimiter == ';')
        return false; /* Its decimal commas would be read as delimiters. */
    return header_is_record_then_set(writer, shape ? shape->names : (struct text_list){0}, set);
}

static bool has_plan_for(const struct writer *writer, const struct row_edits *edits)
{
    return writer->edits == edits && writer->revision == edits->revision;
}

NEVER_INLINE void plan(struct writer *writer, const struct row *row, const struct shape *shape)
{
    if (!has_plan_for(writer, row->edits)) {
        json_prefixes_clear(&writer->prefixes);
        for (size_t i = 0; i < row->edits->set.count; i++)
            json_prefixes_add(&writer->prefixes, row->edits->set.items[i]);
    }
    writer->alike_rows = 0;
    writer->edits = row->edits;
    writer->revision = row->edits->revision;
    writer->shape = shape;
    writer->splices = can_splice(writer, row);
    for (size_t i = 0; writer->splices && i < writer->pick.count; i++)
        writer->picked[i] = true;
}

static void splice_json(const struct writer *writer, const struct row *row, struct buffer *out)
{
    struct slice open =
        row->first ? (struct slice){row->first->data, row->first->size - 1} : SLICE("{");
    bool is_empty = open.size == 1 || (is_blank(open.data[1]) && slice_trim(open).size == 1);
    buffer_add(out, open);
    json_write_members(out, &writer->prefixes, row->values, sizeof *row->values, is_empty);
    buffer_add(out, SLICE("}\n"));
}

static bool is_delimited_or_none(const struct shape *shape)
{
    return !shape || shape->delimiter;
}

NEVER_INLINE void write_json(struct writer *writer, const struct row *row, struct buffer *out)
{
    enum {
        ROWS_BEFORE_NAMES = 4
    };
    const struct field_list *fields = writer_fields(writer, row);
    const struct shape *second_shape = row->second ? row->second->shape : NULL;
    bool has_known_names = writer->pick.count || (is_delimited_or_none(writer->shape) &&
                                                  is_delimited_or_none(second_shape));
    if (second_shape != writer->second_shape || !has_known_names)
        writer->alike_rows = 0;
    writer->second_shape = second_shape;
    if (writer->alike_rows++ < ROWS_BEFORE_NAMES || !fields->count) {
        json_prefixes_clear(&writer->names);
        json_write_object(out, fields->items, fields->count);
        buffer_add_byte(out, '\n');
        return;
    }
    for (size_t i = writer->names.count; i < fields->count; i++)
        json_prefixes_add(&writer->names, fields->items[i].name);
    assert(writer->names.count == fields->count);
    buffer_add_byte(out, '{');
    json_write_members(out, &writer->names, &fields->items->value, sizeof *fields->items, true);
    buffer_add(out, SLICE("}\n"));
}

NEVER_INLINE void splice_csv(struct writer *writer, const struct row *row, struct buffer *out)
{
    size_t start = out->size;
    buffer_add(out, record_text(row->first));
    for (size_t i = 0; i < row->edits->set.count; i++) {
        buffer_add_byte(out, writer->style.delimiter);
        csv_write_value(out, &row->values[i], writer->style);
    }
    /* With commas, a record that spans lines need not be judged again: if it could be taken for
     * several, it had the mark of csv/judge.h in one of its cells, and splicing has kept that. */
    csv_protector_end_row(&writer->protector, out, start, writer->style.delimiter != ',');
}

bool writer_add(struct writer *writer, const struct row *row, struct buffer *out,
                struct error *error)
{
    const struct shape *shape = row->first ? row->first->shape : NULL;
    if (UNLIKELY(!writer->has_header) && writer->format != TO_NDJSON)
        writer_add_header(writer, row, out);
    if (UNLIKELY(!has_plan_for(writer, row->edits) || shape != writer->shape ||
                 shape == &shape_unlisted))
        plan(writer, row, shape);
    bool splices = writer->splices && !row->second;
    for (size_t i = 0; splices && row->first && i < row->edits->set.count; i++)
        note_ambiguity(writer, &row->values[i]);
    if (writer->format != TO_NDJSON) {
        if (!splices)
            return write_under_header(writer, row, out, error);
        if (row->first)
            splice_csv(writer, row, out);
        else
            write_cells(writer, row->values, out);
    } else if (splices) {
        splice_json(writer, row, out);
    } else {
        write_json(writer, row, out);
    }
    return true;
}

void writer_flush(struct writer *writer, struct buffer *out)
{
    text_table_flush(&writer->table, out);
}
