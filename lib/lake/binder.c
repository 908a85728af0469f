#include "lake/binder.h"

#include "base/text/utf8.h"
#include "value/shape.h"

struct folded_name {
    struct map_key key;
    int column;
};

static bool is_ascii(struct slice name)
{
    for (size_t i = 0; i < name.size; i++)
        if (name.data[i] & 0x80)
            return false;
    return true;
}

static struct map_key fold(struct column_binder *binder, struct slice name)
{
    binder->folded.size = 0;
    utf8_add_in_case(&binder->folded, name, CASE_FOLDED);
    return map_key_of(buffer_slice(&binder->folded));
}

void column_binder_add_column(struct column_binder *binder, struct slice name)
{
    struct map_key key = fold(binder, name);
    if (!map_find(&binder->by_folded_name, &key)) {
        struct folded_name *added = map_add_copy(&binder->by_folded_name, key, sizeof *added);
        added->column = (int)binder->columns.count;
    }
    binder->has_wide_names |= !is_ascii(name);
    fields_add(&binder->columns, name, value_null());
    binder->row = memory_resize(binder->row, binder->columns.capacity * sizeof *binder->row);
    binder->sources = memory_resize(binder->sources, binder->columns.capacity * sizeof(void *));
}

void column_binder_set_columns(struct column_binder *binder, const struct data_type *root)
{
    field_finder_release(&binder->finder);
    binder->finder = (struct field_finder){.list = &binder->columns};
    map_release_items(&binder->by_folded_name);
    binder->by_folded_name = (struct map){0};
    binder->columns.count = 0;
    binder->plain_shape = NULL;
    binder->columns.from_columns = true;
    for (size_t i = 0; i < root->count; i++)
        column_binder_add_column(binder, root->children[i].name);
}

void column_binder_release(struct column_binder *binder)
{
    field_finder_release(&binder->finder);
    map_release_items(&binder->by_folded_name);
    buffer_release(&binder->folded);
    fields_release(&binder->fields);
    fields_release(&binder->whole);
    fields_release(&binder->columns);
    memory_free(binder->row);
    memory_free(binder->sources);
    memory_free(binder->columns_of_shape);
}

void column_binder_load(struct column_binder *binder, const struct record *record)
{
    struct text_list picked = binder->picked;
    struct field_list *fields = &binder->fields;
    fields_clear(fields);
    if (picked.count)
        fields_clear(&binder->whole);
    fields_add_record(picked.count ? &binder->whole : fields, record);
    for (size_t i = 0; i < picked.count; i++)
        fields_add(fields, picked.items[i], fields_at_path(&binder->whole, picked.items[i]));
    fields_apply_nulls(fields, binder->nulls);
}

int column_binder_find(struct column_binder *binder, struct slice name, size_t guess)
{
    if (LIKELY(guess < binder->columns.count &&
               map_same_bytes(binder->columns.items[guess].name, name)))
        return (int)guess;
    const struct field *column = field_finder_find(&binder->finder, name);
    if (column)
        return (int)(column - binder->columns.items);
    if (!binder->has_wide_names && is_ascii(name))
        return -1;
    struct map_key key = fold(binder, name);
    const struct folded_name *found = map_find(&binder->by_folded_name, &key);
    return found ? found->column : -1;
}

bool column_binder_spares(const struct column_binder *binder, struct slice name)
{
    for (size_t i = 0; i < binder->spared.count; i++)
        if (binder->fields.from_columns ? slice_equal_ignoring_case(binder->spared.items[i], name)
                                        : slice_equal(binder->spared.items[i], name))
            return true;
    return false;
}

static bool refuse_field(const struct column_binder *binder, struct slice name, struct error *error)
{
    struct nearest nearest = {.wanted = name};
    if (!name.size)
        return error_data(error, "a field with a value has no name; name the columns with "
                                 "--header, or pick those to store with --fields");
    for (size_t i = 0; i < binder->columns.count; i++)
        nearest_offer(&nearest, binder->columns.items[i].name);
    return error_data(error,
                      "the table has no column %s%s --add-columns adds it, and --fields picks the "
                      "fields to store",
                      phrase_quoted(name).text,
                      nearest_is_slip(&nearest) ? nearest_advice(&nearest).text : ";");
}

bool column_binder_bind(struct column_binder *binder, bool is_lenient, struct error *error)
{
    binder->plain_shape = NULL; /* Its records rely on the nulls that are in `row`. */
    for (size_t i = 0; i < binder->columns.count; i++) {
        binder->row[i] = value_null();
        binder->sources[i] = NULL;
    }
    size_t guess = 0;
    for (const struct field *field = binder->fields.items;
         field < binder->fields.items + binder->fields.count; field++) {
        int column = column_binder_find(binder, field->name, guess);
        if (column < 0) {
            if (!is_lenient && !value_is_null(&field->value) &&
                !column_binder_spares(binder, field->name))
                return refuse_field(binder, field->name, error);
            continue;
        }
        const struct field *earlier = binder->sources[column];
        if (UNLIKELY(earlier && !slice_equal(earlier->name, field->name)))
            return error_data(error,
                              "%s and %s would be one column, since case does not count in a "
                              "table; pick one with --fields, or rename it with --header",
                              phrase_quoted(earlier->name).text, phrase_quoted(field->name).text);
        binder->sources[column] = field;
        binder->row[column] = field->value;
        guess = (size_t)column + 1;
    }
    return true;
}

/* A shape is plain if each of its fields has a column to itself. The fields have just been bound.
 */
static void remember_shape(struct column_binder *binder, const struct shape *shape)
{
    size_t count = binder->fields.count, found = 0;
    if (binder->picked.count || shape == &shape_unlisted || shape->names.count != count)
        return;
    binder->columns_of_shape = memory_resize(binder->columns_of_shape, count * sizeof(size_t));
    for (size_t column = 0; column < binder->columns.count; column++) {
        if (!binder->sources[column])
            continue;
        binder->columns_of_shape[binder->sources[column] - binder->fields.items] = column;
        found++;
    }
    if (found == count)
        binder->plain_shape = shape;
}

static bool bind_plainly(struct column_binder *binder, const struct shape *shape,
                         const struct field_list *fields)
{
    if (shape != binder->plain_shape || fields->count != shape->names.count)
        return false;
    for (size_t i = 0; i < fields->count; i++)
        binder->row[binder->columns_of_shape[i]] = fields->items[i].value;
    return true;
}

bool column_binder_bind_record(struct column_binder *binder, const struct record *record,
                               const struct field_list *members, struct error *error)
{
    if (members && !binder->nulls.count && bind_plainly(binder, record->shape, members))
        return true;
    column_binder_load(binder, record);
    if (bind_plainly(binder, record->shape, &binder->fields))
        return true;
    if (!column_binder_bind(binder, false, error))
        return false;
    remember_shape(binder, record->shape);
    return true;
}
