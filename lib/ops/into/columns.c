#include "ops/into/columns.h"

#include "base/text/base64.h"
#include "base/text/utf8.h"
#include "format/json/write.h"
#include "lake/table_format.h"
#include "lake/types/widening.h"
#include "ops/cdc/log/placeholder.h"
#include "ops/cdc/log/source_types.h"

void into_columns_set_type(struct into_columns *self, struct optional_type *slot,
                           const struct data_type *type)
{
    struct data_type copy = type_copy(type, &self->arena);
    if (self->snapshot->format->columns.stored_kind)
        table_schema_map_kinds(&copy, self->snapshot->format->columns.stored_kind);
    copy.is_omitted = false;
    type_lay_out(&(struct data_type){.kind = TYPE_STRUCT, .children = &copy, .count = 1});
    *slot = (struct optional_type){.is_set = true, .type = copy};
}

static size_t index_of(struct into_columns *self, struct slice name, size_t guess)
{
    int index = column_binder_find(&self->names, name, guess);
    if (index >= 0)
        return (size_t)index;
    struct into_column *column = arena_zeroed(&self->arena, sizeof *column);
    column->name = arena_copy(&self->arena, name);
    column_binder_add_column(&self->names, column->name);
    if (self->count == self->capacity)
        self->items = memory_grow(self->items, &self->capacity, self->count + 1, sizeof(void *));
    self->items[self->count] = column;
    return self->count++;
}

struct into_column *into_column_named(struct into_columns *self, struct slice name)
{
    size_t index = index_of(self, name, 0);
    return self->items[index];
}

void into_columns_init(struct into_columns *self, const struct log *log,
                       const struct table_snapshot *snapshot, const struct table_schema *declared)
{
    *self = (struct into_columns){
        .log = log, .snapshot = snapshot, .has_rows = file_set_count(&snapshot->files) > 0};
    self->respeller.caster.time_format = log->context->inputs[0].time_format;
    column_binder_set_columns(&self->names, &(struct data_type){0});
    for (size_t i = 0; i < declared->root.count; i++) {
        struct into_column *column = into_column_named(self, declared->root.children[i].name);
        into_columns_set_type(self, &column->stored, &declared->root.children[i]);
        column->wanted = column->stored;
    }
}

void into_columns_release(struct into_columns *self)
{
    for (size_t i = 0; i < self->count; i++)
        buffer_release(&self->items[i]->stated_name);
    memory_free(self->items);
    column_binder_release(&self->names);
    fields_release(&self->fields);
    respeller_release(&self->respeller);
    buffer_release(&self->text);
    buffer_release(&self->bytes);
    arena_release(&self->arena);
}

/* In the ledger's head. A type is its text, as in --schema. */

void into_columns_encode(const struct into_columns *self, struct buffer *head)
{
    struct buffer type = {0};
    codec_put_count(head, self->count);
    for (size_t i = 0; i < self->count; i++) {
        const struct into_column *column = self->items[i];
        type.size = 0;
        if (column->source.is_set)
            type_write(&type, &column->source.type);
        codec_put_bytes(head, column->name);
        codec_put_count(head, column->presence);
        codec_put_bytes(head, buffer_slice(&type));
    }
    buffer_release(&type);
}

void into_columns_decode(struct into_columns *self, struct byte_reader *head)
{
    for (size_t count = codec_take_length(head); count; count--) {
        struct into_column *column = into_column_named(self, codec_take_text(head));
        column->presence = (enum column_presence)(codec_take_count(head) % (COLUMN_DROPPED + 1));
        struct slice type = codec_take_text(head);
        struct data_type parsed;
        if (!type.size)
            continue;
        self->text.size = 0;
        buffer_printf(&self->text, "any %.*s", SLICE_ARGS(type));
        struct slice text = arena_copy(&self->arena, buffer_slice(&self->text));
        if (type_parse_children(text, &parsed, &self->arena, &(struct error){0}))
            into_columns_set_type(self, &column->source, parsed.children);
        else
            head->damaged = true;
    }
}

/* Respelling */

bool into_columns_pick(const struct into_columns *self, struct slice name)
{
    struct text_list picked = self->log->context->settings->fields;
    for (size_t i = 0; i < picked.count; i++)
        if (utf8_equal_ignoring_case(picked.items[i], name))
            return true;
    return !picked.count;
}

void into_columns_trim_key(struct value *value)
{
    struct slice text = value_spelling(value);
    if (value->type != VALUE_NUMBER || !slice_count(text, '.') || slice_count(text, 'e') ||
        slice_count(text, 'E'))
        return;
    while (value->data[value->size - 1] == '0')
        value->size--;
    value->size -= value->data[value->size - 1] == '.';
}

static void read_types(struct into_columns *self, const struct change *change)
{
    struct byte_reader reader = {.rest = change->types};
    for (size_t next = 0; reader.rest.size;) {
        struct slice name = codec_take_bytes(&reader), type_name = codec_take_bytes(&reader);
        next = index_of(self, name, next) + 1;
        struct into_column *column = self->items[next - 1];
        if (slice_equal(buffer_slice(&column->stated_name), type_name))
            continue;
        column->stated_name.size = 0;
        buffer_add(&column->stated_name, type_name);
        struct data_type type = source_type_named(type_name);
        into_columns_set_type(self, &column->stated, &type);
    }
}

/* The log may be a file with types of its own, such as Parquet. */
static void read_file_type(struct into_columns *self, struct into_column *column, struct slice name)
{
    const struct context *context = self->log->context;
    if (column->stated.is_set || column->in_row || !context->inputs[0].columns)
        return;
    struct known_type known = log_column_type(context, name);
    if (known.certainty != TYPE_IS_CERTAIN || known.rounds || known.type.kind == TYPE_VOID)
        return;
    struct data_type type = known_type_stored(&known, STORED_IN_TABLE, &self->arena);
    into_columns_set_type(self, &column->stated, &type);
}

/* PostgreSQL spells bytes in hex, and a record spells them in base64. */
static bool recode_hex(struct into_columns *self, struct value *value, struct error *error)
{
    struct arena *arena = &self->respeller.caster.arena;
    struct slice digits = value_text(value, arena);
    if (slice_starts_with(digits, SLICE("\\x")))
        digits = slice_from(digits, strlen("\\x"));
    self->bytes.size = self->text.size = 0;
    for (size_t i = 0; i < digits.size; i += 2) {
        int32_t byte = -1;
        if (i + 1 < digits.size)
            byte = value_hex_escape((char[]){'0', '0', digits.data[i], digits.data[i + 1]});
        if (byte < 0)
            return value_error(value, "is not bytes in hex; set bytea_output to hex", error);
        buffer_add_byte(&self->bytes, (char)byte);
    }
    base64_encode(&self->text, buffer_slice(&self->bytes));
    *value = value_of(VALUE_STRING, arena_copy(arena, buffer_slice(&self->text)));
    return true;
}

static bool respell_as(struct into_columns *self, const struct into_column *column,
                       const struct data_type *type, struct value *value, struct error *error)
{
    struct respeller *respeller = &self->respeller;
    struct value given = *value;
    struct datum datum;
    if (type_is_nested(type) || (type->kind == TYPE_STRING && value->type == VALUE_STRING))
        return true;
    if (type->kind == TYPE_BINARY && self->log->dialect == &wal2json_dialect &&
        !recode_hex(self, &given, error))
        return false;
    /* A source may show more digits of a float than tell it from its neighbours. */
    respeller->caster.rounds_reals =
        column->stated.is_set && column->stated.type.kind == type->kind;
    return datum_cast(&respeller->caster, type, &given, &datum, error) &&
           respell_datum(respeller, type, datum_bytes(&datum), value, error);
}

/* --set and --null see the log's envelope, so advice to use them is of no use here. */
static bool explain_misfit(const struct into_columns *self, const struct into_column *column,
                           const struct value *value, struct error *error)
{
    if (slice_ends_with(value_spelling(value), SLICE("infinity")))
        value_error(value, "is no time that a table can hold", error);
    char *advice = strstr(error->message, "; correct it with --set");
    if (!advice && !self->log->context->inputs[0].has_cells)
        advice = strstr(error->message, "; if it means no value");
    if (advice)
        *advice = '\0';
    bool is_in_table = type_child(&self->snapshot->schema.root, column->name);
    error_write_note(error, "%s gives the column another type, such as string",
                     is_in_table ? "etable alter --type with --rewrite" : "--schema");
    return error_prefix(error, "%.*s: ", SLICE_ARGS(column->name));
}

/* The table's type comes first, even where it is to be widened, since the stored rows have that. */
static bool respell_value(struct into_columns *self, const struct into_column *column,
                          struct value *value, struct error *error)
{
    const struct data_type *stated = &column->stated.type;
    const struct data_type *type = column->stored.is_set ? &column->stored.type : stated;
    if (!column->stored.is_set && !column->stated.is_set) {
        self->needs_review = true;
        return true;
    }
    if (respell_as(self, column, type, value, error))
        return true;
    self->needs_review = true;
    struct error unused;
    if (column->stated.is_set && type_widens(type, stated) &&
        respell_as(self, column, stated, value, &unused))
        return true;
    struct data_type wider;
    if (!type_to_make_room(type, value, &wider))
        return explain_misfit(self, column, value, error);
    type_lay_out(&(struct data_type){.kind = TYPE_STRUCT, .children = &wider, .count = 1});
    return respell_as(self, column, &wider, value, error);
}

enum row_role {
    NEW_ROW,
    OLD_ROW, /* A value that fits no column stays as it is, and matches nothing. */
    KEY_ONLY
};

static bool check_name(const struct into_columns *self, const struct into_column *column,
                       struct slice name, struct error *error)
{
    if (!name.size)
        return error_data(error, "a column has no name; pick the others with --fields");
    if (column->in_row != self->rows)
        return true;
    return error_data(error,
                      "more than one column is called %s, since case does not count in a table",
                      phrase_quoted(name).text);
}

static bool respell_row(struct into_columns *self, const struct change *change, struct record *row,
                        enum row_role role, struct error *error)
{
    struct field_list *fields = &self->fields;
    size_t kept = 0, next = 0;
    if (!row->data)
        return true;
    self->rows++;
    fields_clear(fields);
    fields_add_record(fields, row);
    for (size_t i = 0; i < fields->count; i++) {
        struct field field = fields->items[i];
        bool is_blank = !field.name.size && value_is_null(&field.value);
        if (is_blank || !into_columns_pick(self, field.name))
            continue;
        next = index_of(self, field.name, next) + 1;
        struct into_column *column = self->items[next - 1];
        if (role == KEY_ONLY && !column->is_key)
            continue;
        if (role == NEW_ROW && !check_name(self, column, field.name, error))
            return false;
        read_file_type(self, column, field.name);
        column->in_row = self->rows;
        if (role == NEW_ROW)
            column->in_after = self->rows;
        else /* An old row may supply a value that no new row has had. */
            self->needs_review |= !column->wanted.is_set;
        bool is_unsaid = change->flags & CHANGE_HAS_PLACEHOLDERS && is_placeholder(&field.value);
        if (!value_is_null(&field.value) && !is_unsaid &&
            !respell_value(self, column, &field.value, error) && role == NEW_ROW)
            return false;
        if (column->is_key)
            into_columns_trim_key(&field.value);
        fields->items[kept++] = (struct field){column->name, field.value};
    }
    fields->count = kept;
    self->text.size = 0;
    json_write_object(&self->text, fields->items, kept);
    *row = record_of_json(arena_copy(&self->respeller.caster.arena, buffer_slice(&self->text)));
    return true;
}

static void respell_old_row(struct into_columns *self, struct change *change)
{
    struct error unused;
    respeller_clear(&self->respeller);
    read_types(self, change);
    respell_row(self, change, &change->before, OLD_ROW, &unused);
}

/* It leaves the new row's fields in `fields`, for into_columns_follow. */
bool into_columns_respell(struct into_columns *self, struct change *change, struct error *error)
{
    respell_old_row(self, change);
    self->needs_review |= change->patch.size > 0;
    self->last_after = self->rows + 1;
    return respell_row(self, change, &change->after, NEW_ROW, error);
}

void into_columns_respell_keys(struct into_columns *self, struct change *change)
{
    struct error unused;
    respell_old_row(self, change);
    respell_row(self, change, &change->after, KEY_ONLY, &unused);
}
