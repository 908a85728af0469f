#include "output/columns.h"

#include "input/field_check.h"
#include "value/time/far.h"

/* Other programs cannot read a file with no column. */
#define PLACEHOLDER "_empty"

void output_columns_release(struct output_columns *columns)
{
    memory_free(columns->items);
    field_finder_release(&columns->finder);
    fields_release(&columns->names);
    arena_release(&columns->arena);
}

void output_columns_copy(struct output_columns *copy, const struct output_columns *original)
{
    ARRAY_RESERVE(copy->items, copy->capacity, original->count + 1);
    for (size_t i = 0; i < original->count; i++) {
        copy->items[i] = original->items[i];
        if (i >= copy->count)
            fields_add(&copy->names, original->items[i].name, value_null());
    }
    copy->count = original->count;
    copy->names.from_columns = original->names.from_columns;
    copy->is_settled = original->is_settled;
    copy->root = original->root;
    copy->is_copy = true;
    copy->has_news = false;
}

static bool has_header(const struct file_sink *sink)
{
    return *sink->first_shape && (*sink->first_shape)->delimiter;
}

/* A header's names match in any case, as they do in other options. */
static const struct data_type *declared_as(const struct file_sink *sink, struct slice name)
{
    const struct data_type *column = type_child(&sink->gathering->schema, name);
    return column && (has_header(sink) || slice_equal(column->name, name)) ? column : NULL;
}

static bool sets_field(const struct row *row, struct slice name)
{
    for (size_t i = 0; row && i < row->edits->set.count; i++)
        if (plan_set_reaches(row->edits->set.items[i], name,
                             row->first && row->first->shape->delimiter))
            return true;
    return false;
}

struct output_column output_column_describe(const struct file_sink *sink, struct slice name,
                                            const struct row *row)
{
    struct output_column column = {
        .name = name, .declared = declared_as(sink, name), .is_set = sets_field(row, name)};
    if (sink->form.has_record) /* A row that is only expected may lack the edits. */
        column.is_set |= sets_field(&(struct row){.edits = sink->form.edits}, name);
    column.known = sink->gathering->type_of(sink->gathering, name, column.is_set);
    return column;
}

int output_columns_place(struct output_columns *columns, struct slice name, const struct row *row,
                         size_t guess)
{
    if (LIKELY(guess < columns->count && map_same_bytes(columns->items[guess].name, name)))
        return (int)guess;
    columns->finder.list = &columns->names;
    if (!columns->is_copy)
        columns->names.from_columns = has_header(columns->sink);
    const struct field *found = field_finder_find(&columns->finder, name);
    if (found)
        return (int)(found - columns->names.items);
    if (columns->is_settled || columns->is_copy || columns->count >= RECORD_MOST_FIELDS)
        return -1;
    name = arena_copy(&columns->arena, name);
    fields_add(&columns->names, name, value_null());
    ARRAY_RESERVE(columns->items, columns->capacity, columns->count + 1);
    columns->items[columns->count] = output_column_describe(columns->sink, name, row);
    return (int)columns->count++;
}

static bool may_need_nanoseconds(const struct output_column *column)
{
    return !column->declared && column->known.type.kind == TYPE_TIMESTAMP &&
           !column->known.type.unit;
}

void output_columns_see(struct output_columns *columns, size_t index, const struct value *value)
{
    struct output_column *column = &columns->items[index];
    if (column->declared || value_is_null(value))
        return;
    columns->has_news |= type_evidence_add(&column->evidence, value);
    int128 time;
    if (may_need_nanoseconds(column) &&
        time_parse_exact(&columns->times->own_times, value, &time) == TIME_OK &&
        !column->has_nanoseconds && time % MICROSECOND != 0)
        column->has_nanoseconds = columns->has_news = true;
}

bool output_columns_are_certain(const struct output_columns *columns)
{
    for (size_t i = 0; i < columns->count; i++)
        if (!columns->items[i].declared && columns->items[i].known.certainty != TYPE_IS_CERTAIN)
            return false;
    return true;
}

static bool is_partition(const struct output_columns *columns, struct slice name)
{
    return shape_find_column(columns->sink->gathering->partition_by, name) >= 0;
}

static void add_unseen(struct output_columns *columns, struct field field, const struct row *row)
{
    size_t count = columns->count;
    if (!is_partition(columns, field.name))
        output_columns_place(columns, field.name, row, 0);
    if (columns->count > count)
        output_columns_see(columns, count, &field.value);
}

/* A typed input's column belongs in the output even if no row has it, and with no rows all do. */
static void add_expected(struct output_columns *columns, bool has_rows)
{
    const struct file_sink *sink = columns->sink;
    const struct row_edits *edits = sink->form.edits;
    const struct row form = {.edits = edits};
    struct field_list fields = {0};
    if (sink->form.has_record)
        sink->gathering->list_fields(sink->gathering, !has_rows, &fields);
    for (size_t i = 0; i < sink->pick.count; i++)
        add_unseen(
            columns,
            (struct field){sink->pick.items[i], fields_at_path(&fields, sink->pick.items[i])},
            &form);
    for (size_t i = 0; !sink->pick.count && i < fields.count; i++)
        if (text_list_find(edits->drop, fields.items[i].name) < 0)
            add_unseen(columns, fields.items[i], &form);
    for (size_t i = 0; !sink->pick.count && !has_rows && i < edits->set.count; i++)
        add_unseen(columns, (struct field){edits->set.items[i], value_null()}, &form);
    fields_release(&fields);
}

/* Where the output's fields are all known, a name that is not among them is a mistake. Elsewhere it
 * may be a field that only some batches have. */
static bool add_declared(struct output_columns *columns, bool has_rows, struct error *error)
{
    const struct file_sink *sink = columns->sink;
    const struct data_type *schema = &sink->gathering->schema;
    bool are_all_known = columns->count && (!sink->form.has_record || sink->pick.count);
    for (size_t i = 0; i < schema->count; i++) {
        struct slice name = schema->children[i].name;
        if (is_partition(columns, name) || fields_named(&columns->names, name))
            continue;
        if (are_all_known) {
            struct nearest nearest = {.wanted = name};
            fields_offer_names(&columns->names, &nearest);
            return error_usage(error, "--schema: the output has no field %s%s",
                               phrase_quoted(name).text, nearest_advice(&nearest).text);
        }
        if (has_rows && !field_check_judge(NULL, name, NEED_EXPECTED, &columns->names, error) &&
            !sink->is_one_batch)
            return error_prefix(error, "--schema: ");
        if (has_rows)
            reporter_warn(sink->reporter, "--schema: %s", error->message);
        add_unseen(columns, (struct field){name, value_null()}, NULL);
    }
    return true;
}

static struct data_type choose_type(struct output_columns *columns, struct output_column *column)
{
    const struct gathering *gathering = columns->sink->gathering;
    /* The operator may have learnt more since the column's first row. */
    column->known = gathering->type_of(gathering, column->name, column->is_set);
    if (column->declared)
        return type_copy(column->declared, &columns->arena);
    struct data_type type =
        type_evidence_choose(&column->evidence, &column->known, STORED_IN_FILE, &columns->arena);
    if (column->has_nanoseconds && type.kind == TYPE_TIMESTAMP)
        type.unit = 1;
    return type;
}

static void warn_of_untyped(const struct output_columns *columns)
{
    struct buffer names = {0};
    for (size_t i = 0; i < columns->count; i++) {
        const struct output_column *column = &columns->items[i];
        if (!column->declared && !column->known.certainty && !column->evidence.first)
            buffer_printf(&names, "%s%s", names.size ? ", " : "", phrase_quoted(column->name).text);
    }
    if (names.size)
        reporter_warn(columns->sink->reporter,
                      "%s: no row had a value for %.500s, so the type is string; --schema gives "
                      "another",
                      columns->sink->output->name, buffer_text(&names));
    buffer_release(&names);
}

bool output_columns_settle(struct output_columns *columns, bool has_rows, struct error *error)
{
    add_expected(columns, has_rows);
    if (!add_declared(columns, has_rows, error))
        return false;
    if (has_rows && !has_header(columns->sink))
        warn_of_untyped(columns);
    if (!columns->count)
        output_columns_place(columns, SLICE(PLACEHOLDER), NULL, 0);
    columns->root = (struct data_type){.kind = TYPE_STRUCT};
    for (size_t i = 0; i < columns->count; i++) {
        struct data_type type = choose_type(columns, &columns->items[i]);
        type.name = columns->items[i].name;
        *type_add_child(&columns->root, &columns->arena) = type;
    }
    type_lay_out(&columns->root);
    columns->is_settled = true;
    return true;
}

const struct time_format *output_column_times(const struct output_column *column,
                                              const struct gathering *gathering)
{
    enum type_kind kind = column->known.type.kind;
    bool has_own_times =
        type_is_nested(&column->known.type) || (kind >= TYPE_DATE && kind <= TYPE_LOCAL_TIMESTAMP);
    return has_own_times ? &gathering->own_times : &gathering->input_times;
}
