#include "output/partition_names.h"

#include "format/hive.h"
#include "output/columns.h"
#include "store/codec.h"
#include "value/exact.h"

enum {
    LONGEST_NAME = 255
};

struct partition_type {
    bool is_known;
    struct data_type type; /* Laid out. */
    const struct time_format *times;
};

static bool check_columns(struct text_list columns, struct error *error)
{
    for (size_t i = 0; i < columns.count; i++) {
        struct slice name = columns.items[i];
        if (text_list_find(columns, name) < (int)i)
            return error_usage(error, "--partition-by: %s is named twice",
                               phrase_quoted(name).text);
        if (partition_name_is_hidden(name))
            return error_usage(error,
                               "--partition-by: readers skip a folder whose name starts as %s "
                               "does; give the field another name",
                               phrase_quoted(name).text);
    }
    return true;
}

static bool bind_slice(struct partition_names *names, struct error *error)
{
    const struct gathering *gathering = names->sink->gathering;
    struct slice condition = slice_of(gathering->replace_where);
    struct time_format format = gathering->input_times;
    format.also_auto = true;
    predicate_init(&names->slice, &format, gathering->zone);
    if (!predicate_bind(&names->slice, "--replace-where", (struct text_list){&condition, 1}, error))
        return false;
    struct text_list fields = names->slice.binder.fields;
    names->slice_columns = arena_alloc(&names->arena, fields.count * sizeof *names->slice_columns);
    names->slice_values =
        arena_alloc(&names->arena, names->columns.count * sizeof *names->slice_values);
    for (size_t i = 0; i < fields.count; i++) {
        int column = text_list_find(names->columns, fields.items[i]);
        if (column < 0)
            return error_usage(error,
                               "--replace-where: %s is not in --partition-by, and only whole "
                               "partitions are replaced. Text goes in single quotes",
                               phrase_quoted(fields.items[i]).text);
        names->slice_columns[i] = (size_t)column;
    }
    return true;
}

bool partition_names_init(struct partition_names *names, const struct file_sink *sink,
                          struct error *error)
{
    *names = (struct partition_names){.sink = sink, .columns = sink->gathering->partition_by};
    names->respeller.speller.time_style.zone = sink->gathering->zone;
    if (!check_columns(names->columns, error))
        return false;
    return !sink->gathering->replace_where || bind_slice(names, error);
}

void partition_names_release(struct partition_names *names)
{
    respeller_release(&names->respeller);
    predicate_release(&names->slice);
    map_release_items(&names->known);
    buffer_release(&names->spellings);
    buffer_release(&names->text);
    arena_release(&names->arena);
}

void partition_names_begin(struct partition_names *names, const struct row *row)
{
    names->types = arena_zeroed(&names->arena, names->columns.count * sizeof *names->types);
    for (size_t i = 0; names->sink->format == TO_PARQUET && i < names->columns.count; i++) {
        struct output_column column =
            output_column_describe(names->sink, names->columns.items[i], row);
        if (!column.declared && column.known.certainty != TYPE_IS_CERTAIN)
            continue;
        struct data_type type =
            column.declared ? *column.declared
                            : known_type_stored(&column.known, STORED_IN_FILE, &names->arena);
        if (type_is_nested(&type) || column.known.rounds)
            continue;
        type.name = column.name;
        type_lay_out(&(struct data_type){.kind = TYPE_STRUCT, .children = &type, .count = 1});
        names->types[i] = (struct partition_type){
            true, type, output_column_times(&column, names->sink->gathering)};
    }
}

/* 1.0, 1.00 and 1e0 are all 1. */
static struct slice shortest_number(struct partition_names *names, const struct value *value)
{
    struct number number;
    if (number_parse(value, &number) != NUMBER_OK)
        return value_spelling(value);
    struct exact exact = exact_of_number(&number, value);
    exact_trim(&exact, 0);
    names->text.size = 0;
    exact_write(&names->text, &exact);
    exact_release(&exact);
    return buffer_slice(&names->text);
}

/* `value` is not null. The text lasts until the next call. */
static bool spell(struct partition_names *names, size_t column, const struct value *value,
                  struct slice *text, struct error *error)
{
    const struct partition_type *known = &names->types[column];
    struct value spelled = *value;
    names->respeller.caster.other_format = known->times;
    if (known->is_known && !respell(&names->respeller, &known->type, value, &spelled, error)) {
        error_write_note(error, "--schema can give the column another type");
        return false;
    }
    if (spelled.type == VALUE_NESTED)
        return error_data(error, "%.*s: %s is nested, so it cannot name a partition",
                          SLICE_ARGS(names->columns.items[column]),
                          phrase_quoted(value_spelling(value)).text);
    bool is_untyped_number = !known->is_known && spelled.type == VALUE_NUMBER;
    *text = is_untyped_number ? shortest_number(names, &spelled)
                              : value_text(&spelled, &names->respeller.caster.arena);
    return true;
}

/* `text` is NULL for a null. */
static void add_name(struct buffer *folder, struct slice column, const struct slice *text)
{
    hive_add_escaped(folder, column);
    buffer_add_byte(folder, '=');
    if (text)
        hive_add_escaped(folder, *text);
    else
        buffer_add(folder, SLICE(HIVE_NULL));
    buffer_add_byte(folder, '/');
}

static bool spell_folder(struct partition_names *names, const struct value *values,
                         struct buffer *folder, struct error *error)
{
    respeller_clear(&names->respeller);
    for (size_t i = 0; i < names->columns.count; i++) {
        struct slice column = names->columns.items[i], text = SLICE("");
        bool is_null = value_is_null(&values[i]);
        if (is_null && names->types[i].type.is_required)
            return error_data(error, "%.*s: has no value, and --schema says not null",
                              SLICE_ARGS(column));
        if (!is_null && !spell(names, i, &values[i], &text, error))
            return false;
        size_t start = folder->size;
        add_name(folder, column, is_null ? NULL : &text);
        if (folder->size - start > LONGEST_NAME + strlen("/"))
            return error_data(error,
                              "%.*s: %s is too long to name a partition, since a folder's name has "
                              "at most %d bytes; shorten it with --set",
                              SLICE_ARGS(column), phrase_quoted(text).text, LONGEST_NAME);
    }
    return true;
}

struct known_folder {
    struct map_key key;
    struct slice folder;
};

bool partition_names_add(struct partition_names *names, const struct value *values,
                         struct buffer *folder, struct error *error)
{
    enum {
        MOST_KNOWN = 4096,
        LONGEST_KNOWN = 256
    };
    names->spellings.size = 0;
    for (size_t i = 0; i < names->columns.count; i++)
        codec_put_value(&names->spellings, &values[i]);
    struct map_key key = map_key_of(buffer_slice(&names->spellings));
    struct known_folder *known = map_find(&names->known, &key);
    if (known) {
        buffer_add(folder, known->folder);
        return true;
    }
    size_t start = folder->size;
    if (!spell_folder(names, values, folder, error))
        return false;
    if (names->known.count < MOST_KNOWN && key.bytes.size <= LONGEST_KNOWN) {
        known = map_add_copy(&names->known, key, sizeof *known);
        known->folder = arena_copy(&names->arena, slice_from(buffer_slice(folder), start));
    }
    return true;
}

/* The text after the equals sign. A folder has no types, so its value is like a CSV cell. */
static struct value value_in_name(struct partition_names *names, struct slice escaped)
{
    if (slice_equal(escaped, SLICE(HIVE_NULL)))
        return value_null();
    names->text.size = 0;
    hive_add_unescaped(&names->text, escaped);
    return value_of(VALUE_CELL,
                    arena_copy(&names->respeller.caster.arena, buffer_slice(&names->text)));
}

bool partition_names_translate(struct partition_names *names, size_t column, struct slice found,
                               struct buffer *folder)
{
    const char *equals = memchr(found.data, '=', found.size);
    if (!equals)
        return false;
    names->text.size = 0;
    hive_add_unescaped(&names->text, slice_between(found.data, equals));
    if (!slice_equal(buffer_slice(&names->text), names->columns.items[column]))
        return false;
    respeller_clear(&names->respeller);
    struct value value = value_in_name(names, slice_between(equals + 1, slice_end(found)));
    struct slice text;
    if (value_is_null(&value) || !spell(names, column, &value, &text, &(struct error){0}))
        text = value_spelling(&value);
    add_name(folder, names->columns.items[column], value_is_null(&value) ? NULL : &text);
    return true;
}

bool partition_names_test(struct partition_names *names, struct slice folder, bool *holds,
                          struct error *error)
{
    *holds = false;
    if (!names->slice.count)
        return true;
    respeller_clear(&names->respeller);
    for (size_t i = 0; i < names->columns.count; i++) {
        const char *equals = memchr(folder.data, '=', folder.size);
        const char *slash = memchr(folder.data, '/', folder.size);
        names->slice_values[i] = value_in_name(names, slice_between(equals + 1, slash));
        folder = slice_between(slash + 1, slice_end(folder));
    }
    for (size_t i = 0; i < names->slice.binder.fields.count; i++)
        names->slice.cells[i] =
            (struct cell){.value = names->slice_values[names->slice_columns[i]]};
    return predicate_test(&names->slice, holds, error) || error_prefix(error, "--replace-where: ");
}
