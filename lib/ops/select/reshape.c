#include "ops/select/reshape.h"

#include "format/json/members.h"
#include "format/json/write.h"

/* Where the record at hand has the old name of one rename. */
struct rename_source {
    const struct field *field; /* The top-level one, or NULL. */
    bool is_inside;            /* The old name is a path into that field. */
    struct value value;
};

static bool add_rename(struct reshaping *reshaping, struct slice text, struct arena *arena,
                       struct error *error)
{
    const char *equals = memchr(text.data, '=', text.size);
    struct slice new_name = equals ? slice_trim(slice_between(text.data, equals)) : SLICE("");
    struct slice old_name =
        equals ? slice_trim(slice_between(equals + 1, slice_end(text))) : SLICE("");
    if (!new_name.size || !old_name.size)
        return error_usage(error, "--rename %s: expected NEW=OLD, as in cost=price",
                           phrase_quoted(text).text);
    if (text_list_find(reshaping->new_names, new_name) >= 0)
        return error_usage(error, "--rename: two fields would be called %s",
                           phrase_quoted(new_name).text);
    if (text_list_find(reshaping->old_names, old_name) >= 0)
        return error_usage(error, "--rename: %s is given two names; copy a field with --set",
                           phrase_quoted(old_name).text);
    if (text_list_find(reshaping->drops, old_name) >= 0)
        return error_usage(error,
                           "%s is in both --rename and --drop; a renamed field is gone already",
                           phrase_quoted(old_name).text);
    arena_append(arena, &reshaping->new_names, new_name);
    arena_append(arena, &reshaping->old_names, old_name);
    return true;
}

bool reshaping_parse(struct reshaping *reshaping, struct text_list renames, struct text_list drops,
                     struct arena *arena, struct error *error)
{
    *reshaping = (struct reshaping){0};
    for (size_t i = 0; i < drops.count; i++)
        arena_append(arena, &reshaping->drops, drops.items[i]);
    for (size_t i = 0; i < renames.count; i++)
        if (!add_rename(reshaping, renames.items[i], arena, error))
            return false;
    return true;
}

struct slice reshaping_source(const struct reshaping *reshaping, struct slice name)
{
    int rename = text_list_find(reshaping->new_names, name);
    return rename < 0 ? name : reshaping->old_names.items[rename];
}

bool reshaping_removes(const struct reshaping *reshaping, struct slice name)
{
    return text_list_find(reshaping->drops, name) >= 0 ||
           text_list_find(reshaping->old_names, name) >= 0 ||
           text_list_find(reshaping->new_names, name) >= 0;
}

/* The field that `path` names or leads into, or NULL. The longest literal name wins. `inside` gets
 * the rest of the path, which is empty for the field itself. */
static struct field *field_on_path(const struct field_list *fields, struct slice path,
                                   struct slice *inside)
{
    struct slice name = path;
    for (;;) {
        struct field *field = fields_named(fields, name);
        if (field) {
            *inside = slice_from(path, MIN(name.size + 1, path.size));
            return field;
        }
        const char *dot = memrchr(name.data, '.', name.size);
        if (!dot)
            return NULL;
        name.size = (size_t)(dot - name.data);
    }
}

static struct value remove_path(struct reshaper *reshaper, struct field_list *fields,
                                struct slice path);

/* Takes what is at `path` out of `object`, and returns it or a missing value. */
static struct value remove_inside(struct reshaper *reshaper, struct value *object,
                                  struct slice path)
{
    if (!value_is_object(object))
        return (struct value){0};
    struct field_list members = {0};
    json_add_members(&members, value_spelling(object));
    struct value removed = remove_path(reshaper, &members, path);
    if (removed.type != VALUE_MISSING) {
        reshaper->object.size = 0;
        json_write_object(&reshaper->object, members.items, members.count);
        *object = value_of(VALUE_NESTED,
                           arena_copy(&reshaper->before.arena, buffer_slice(&reshaper->object)));
    }
    fields_release(&members);
    return removed;
}

/* JSON may have a name twice. The last value counts, and all of them go. */
static struct value remove_path(struct reshaper *reshaper, struct field_list *fields,
                                struct slice path)
{
    struct slice inside;
    struct field *field = field_on_path(fields, path, &inside);
    if (!field)
        return (struct value){0};
    if (inside.size)
        return remove_inside(reshaper, &field->value, inside);
    struct field removed = *field;
    size_t kept = 0;
    for (size_t i = 0; i < fields->count; i++)
        if (!slice_equal(fields->items[i].name, removed.name))
            fields->items[kept++] = fields->items[i];
    fields->count = kept;
    return removed.value;
}

/* Returns whether the record has any of the old names. */
static bool find_sources(struct reshaper *reshaper)
{
    struct text_list old_names = reshaper->reshaping->old_names;
    bool has_any = false;
    if (!reshaper->sources)
        reshaper->sources = memory_alloc((old_names.count + 1) * sizeof *reshaper->sources);
    for (size_t i = 0; i < old_names.count; i++) {
        struct slice inside;
        struct field *field = field_on_path(&reshaper->before, old_names.items[i], &inside);
        struct rename_source *source = &reshaper->sources[i];
        *source = (struct rename_source){.field = field, .is_inside = field && inside.size};
        if (source->is_inside)
            source->value = remove_inside(reshaper, &field->value, inside);
        has_any |= field != NULL;
    }
    return has_any;
}

static bool has_source_inside(const struct reshaper *reshaper)
{
    for (size_t i = 0; i < reshaper->reshaping->old_names.count; i++)
        if (reshaper->sources[i].is_inside)
            return true;
    return false;
}

/* Whether a field gives way to a renamed one, or is renamed itself. */
static bool loses_name(const struct reshaper *reshaper, const struct field *field)
{
    struct text_list new_names = reshaper->reshaping->new_names;
    for (size_t i = 0; i < new_names.count; i++) {
        const struct rename_source *source = &reshaper->sources[i];
        if (!source->field)
            continue;
        if (!source->is_inside && slice_equal(source->field->name, field->name))
            return true;
        bool clashes = reshaper->before.from_columns
                           ? shape_names_are_alike(field->name, new_names.items[i])
                           : slice_equal(field->name, new_names.items[i]);
        if (clashes)
            return true;
    }
    return false;
}

/* What comes out of an object goes just after it. */
static void rename_fields(struct reshaper *reshaper)
{
    struct text_list new_names = reshaper->reshaping->new_names;
    fields_clear(&reshaper->after);
    for (size_t at = 0; at < reshaper->before.count; at++) {
        const struct field *field = &reshaper->before.items[at];
        if (!loses_name(reshaper, field))
            fields_add(&reshaper->after, field->name, field->value);
        for (size_t i = 0; i < new_names.count; i++) {
            const struct rename_source *source = &reshaper->sources[i];
            if (source->field == field)
                fields_add(&reshaper->after, new_names.items[i],
                           source->is_inside ? source->value : field->value);
        }
    }
}

/* The fields that are left of `before`, and what has been done to them. */
static struct field_list *edit_fields(struct reshaper *reshaper, struct reshape_effect *effect)
{
    struct text_list drops = reshaper->reshaping->drops;
    *effect = (struct reshape_effect){.only_loses_cells = true};
    for (size_t i = 0; i < drops.count; i++)
        effect->has_changed |=
            remove_path(reshaper, &reshaper->before, drops.items[i]).type != VALUE_MISSING;
    if (!find_sources(reshaper))
        return &reshaper->before;
    *effect = (struct reshape_effect){.has_changed = true,
                                      .only_loses_cells = !has_source_inside(reshaper)};
    rename_fields(reshaper);
    return &reshaper->after;
}

static bool has_path(struct text_list names)
{
    for (size_t i = 0; i < names.count; i++)
        if (slice_count(names.items[i], '.'))
            return true;
    return false;
}

/* Without paths, what happens to a row depends only on its header. So this edits one whose values
 * are just their places, and keeps the result. */
static void plan_for_shape(struct reshaper *reshaper, const struct record *record)
{
    struct field_list *before = &reshaper->before, *planned = &reshaper->planned;
    if (has_path(reshaper->reshaping->drops) || has_path(reshaper->reshaping->old_names))
        return;
    fields_clear(before);
    fields_add_record(before, record);
    for (size_t i = 0; i < before->count; i++)
        before->items[i].value = (struct value){.type = VALUE_NULL, .size = (uint32_t)i};
    const struct field_list *left = edit_fields(reshaper, &reshaper->planned_effect);
    fields_clear(planned);
    for (size_t i = 0; i < left->count; i++)
        fields_add(planned, arena_copy(&planned->arena, left->items[i].name), left->items[i].value);
    reshaper->planned_shape = record->shape;
}

static struct field_list *follow_plan(struct reshaper *reshaper)
{
    const struct field_list *planned = &reshaper->planned;
    struct field_list *after = &reshaper->after;
    fields_clear(after);
    ARRAY_RESERVE(after->items, after->capacity, planned->count + 1);
    for (size_t i = 0; i < planned->count; i++)
        after->items[i] = (struct field){
            planned->items[i].name, reshaper->before.items[planned->items[i].value.size].value};
    after->count = planned->count;
    return after;
}

struct record reshape(struct reshaper *reshaper, const struct record *record)
{
    enum {
        RECORDS_BEFORE_PLAN = 8
    };
    const struct shape *shape = record->shape;
    reshaper->alike_records = shape == reshaper->last_shape ? reshaper->alike_records + 1 : 0;
    reshaper->last_shape = shape;
    if (reshaper->alike_records == RECORDS_BEFORE_PLAN && shape != reshaper->planned_shape &&
        shape->delimiter)
        plan_for_shape(reshaper, record);

    struct reshape_effect effect = reshaper->planned_effect;
    fields_clear(&reshaper->before);
    fields_add_record(&reshaper->before, record);
    struct field_list *fields =
        shape == reshaper->planned_shape ? follow_plan(reshaper) : edit_fields(reshaper, &effect);
    if (!effect.has_changed)
        return *record;
    struct record kept;
    if (effect.only_loses_cells && shape->delimiter &&
        record_keep_fields(&reshaper->rebuilder, record, fields, &kept))
        return kept;
    return record_rebuild(&reshaper->rebuilder, record, fields, reshaper->shapes);
}

void reshaper_release(struct reshaper *reshaper)
{
    fields_release(&reshaper->before);
    fields_release(&reshaper->after);
    fields_release(&reshaper->planned);
    memory_free(reshaper->sources);
    buffer_release(&reshaper->object);
    rebuilder_release(&reshaper->rebuilder);
}
