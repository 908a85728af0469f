#include "ops/table/columns/alteration.h"

#include "base/text/utf8.h"
#include "lake/table_format.h"
#include "lake/types/widening.h"

/* A column, or a field within one, that some option names. */
struct target {
    const struct data_type *type, *parent;
    struct column_alteration change;
};

struct planning {
    const struct table_config *config;
    const struct table_snapshot *snapshot;
    struct arena *arena;
    struct error *error;
    struct target *targets;
    size_t count, capacity;
};

static struct slice step_to(const struct data_type *parent, const struct data_type *child)
{
    if (parent->kind == TYPE_STRUCT)
        return child->name;
    if (parent->kind == TYPE_ARRAY)
        return SLICE("element");
    return child == parent->children ? SLICE("key") : SLICE("value");
}

static const struct data_type *child_at(const struct data_type *parent, struct slice step)
{
    if (parent->kind == TYPE_STRUCT)
        return type_child(parent, step);
    for (size_t i = 0; i < parent->count; i++)
        if (slice_equal_ignoring_case(step, step_to(parent, &parent->children[i])))
            return &parent->children[i];
    return NULL;
}

static struct target target_within(const struct target *outer, const struct data_type *child,
                                   struct arena *arena)
{
    struct target inner = {.type = child, .parent = outer->type};
    for (size_t i = 0; i < outer->change.path.count; i++)
        arena_append(arena, &inner.change.path, outer->change.path.items[i]);
    arena_append(arena, &inner.change.path, step_to(outer->type, child));
    return inner;
}

/* A dot leads into a nested column, unless it is part of a name. The longest name wins. */
static bool find_within(const struct target *outer, struct slice path, struct target *found,
                        struct arena *arena)
{
    for (size_t size = path.size; size > 0; size--) {
        if (size < path.size && path.data[size] != '.')
            continue;
        const struct data_type *child = child_at(outer->type, (struct slice){path.data, size});
        if (!child)
            continue;
        struct target inner = target_within(outer, child, arena);
        *found = inner;
        if (size == path.size || find_within(&inner, slice_from(path, size + 1), found, arena))
            return true;
    }
    return false;
}

static bool find(struct planning *planning, const char *option, struct slice path,
                 struct target *found)
{
    const struct table_schema *schema = &planning->snapshot->schema;
    if (find_within(&(struct target){.type = &schema->root}, path, found, planning->arena))
        return true;
    table_schema_find(schema, option, path, planning->error);
    return false;
}

static struct target *noted(const struct planning *planning, const struct data_type *type)
{
    for (size_t i = 0; i < planning->count; i++)
        if (planning->targets[i].type == type)
            return &planning->targets[i];
    return NULL;
}

/* What is to become of it so far. The pointer lasts until the next call. */
static struct column_alteration *change_of(struct planning *planning, const struct target *target)
{
    if (!noted(planning, target->type)) {
        ARRAY_RESERVE(planning->targets, planning->capacity, planning->count + 1);
        planning->targets[planning->count++] = *target;
    }
    return &noted(planning, target->type)->change;
}

/* A number that gains a fraction may run out of digits, but then it is refused, and not changed. */
static bool keeps_values(const struct data_type *from, const struct data_type *to)
{
    if (from->kind == TYPE_VOID || type_widens(from, to))
        return true;
    if (to->kind == TYPE_DOUBLE)
        return type_is_whole_number(from);
    bool is_exact = type_is_whole_number(from) || from->kind == TYPE_DECIMAL;
    return is_exact && to->kind == TYPE_DECIMAL && to->scale > from->scale;
}

static bool can_convert(const struct data_type *type)
{
    return !type_is_nested(type) && type->kind != TYPE_JSON && type->kind != TYPE_BINARY;
}

static bool refuse_type(struct planning *planning, const struct target *target,
                        const struct data_type *to, const char *advice)
{
    struct buffer text = {0};
    type_write(&text, target->type);
    buffer_add(&text, SLICE(" to "));
    type_write(&text, to);
    error_write(planning->error, ERROR_DATA, "--type: for %s, %.400s is no widening; %s",
                phrase_quoted(target->change.path.items[0]).text, buffer_text(&text), advice);
    buffer_release(&text);
    return false;
}

static bool have_same_shape(const struct data_type *from, const struct data_type *to)
{
    if (from->kind != to->kind || from->count != to->count)
        return false;
    for (size_t i = 0; i < from->count; i++)
        if (!utf8_equal_ignoring_case(from->children[i].name, to->children[i].name))
            return false;
    return true;
}

static bool note_type(struct planning *planning, const struct target *target,
                      const struct data_type *to)
{
    const struct data_type *from = target->type;
    if (to->is_required && !from->is_required)
        return error_data(planning->error, "--type: a column cannot be made not null");
    if (type_is_nested(from) && have_same_shape(from, to)) {
        for (size_t i = 0; i < from->count; i++) {
            struct target inner = target_within(target, &from->children[i], planning->arena);
            if (!note_type(planning, &inner, &to->children[i]))
                return false;
        }
        return true;
    }
    if (!type_is_nested(from) && type_is_same(from, to))
        return true;
    if (!can_convert(from) || !can_convert(to))
        return refuse_type(planning, target, to,
                           "pipe etable read into etable replace --overwrite-schema");
    if (!keeps_values(from, to) && !planning->config->rewrites)
        return refuse_type(planning, target, to,
                           "--rewrite writes the files again, if every value fits");
    struct column_alteration *change = change_of(planning, target);
    if (change->new_type)
        return error_usage(planning->error, "--type: %s is given two types",
                           phrase_quoted(target->change.path.items[0]).text);
    change->new_type = to;
    return true;
}

/* Lets NAME=TYPE stand for NAME TYPE. */
static struct slice without_equals_signs(struct slice text, struct arena *arena)
{
    struct slice copy = arena_copy(arena, text);
    char quote = 0;
    for (char *at = (char *)copy.data; at < slice_end(copy); at++) {
        if (*at == quote)
            quote = 0;
        else if (!quote && (*at == '"' || *at == '`'))
            quote = *at;
        else if (!quote && *at == '=')
            *at = ' ';
    }
    return copy;
}

static bool note_types(struct planning *planning, struct slice text)
{
    struct data_type wanted;
    if (!type_parse_children(without_equals_signs(text, planning->arena), &wanted, planning->arena,
                             planning->error))
        return error_prefix(planning->error, "--type: ");
    for (size_t i = 0; i < wanted.count; i++) {
        struct target target;
        if (!find(planning, "--type", wanted.children[i].name, &target) ||
            !note_type(planning, &target, &wanted.children[i]))
            return false;
    }
    return true;
}

static bool find_field(struct planning *planning, const char *option, struct slice path,
                       struct target *found)
{
    if (!find(planning, option, path, found))
        return false;
    if (found->parent->kind != TYPE_STRUCT)
        return error_data(planning->error, "%s: %s is no column, and no field of a struct", option,
                          phrase_quoted(path).text);
    return true;
}

static bool note_rename(struct planning *planning, struct slice text)
{
    const char *equals = memchr(text.data, '=', text.size);
    struct slice new_name = equals ? slice_trim(slice_between(text.data, equals)) : SLICE("");
    if (!new_name.size || !utf8_valid(new_name))
        return error_usage(planning->error, "--rename %s: expected NEW=OLD, as in cost=price",
                           phrase_quoted(text).text);
    struct slice path = slice_trim(slice_between(equals + 1, slice_end(text)));
    struct target target;
    if (!find_field(planning, "--rename", path, &target)) {
        if (type_child(&planning->snapshot->schema.root, new_name))
            error_write_note(planning->error, "the new name comes first, as in NEW=OLD");
        return false;
    }
    /* In address.town=address.city, the new name is town. */
    size_t outer_size = path.size - MIN(target.type->name.size, path.size);
    if (new_name.size > outer_size &&
        slice_starts_with(new_name, (struct slice){path.data, outer_size}))
        new_name = slice_from(new_name, outer_size);
    if (slice_equal(new_name, target.type->name))
        return true;
    struct column_alteration *change = change_of(planning, &target);
    if (change->new_name.data)
        return error_usage(planning->error, "--rename: %s is given two names",
                           phrase_quoted(path).text);
    change->new_name = arena_copy(planning->arena, new_name);
    return true;
}

static bool is_within(const struct data_type *outer, const struct data_type *type)
{
    for (size_t i = 0; i < outer->count; i++)
        if (is_within(&outer->children[i], type))
            return true;
    return outer == type;
}

static bool note_drop(struct planning *planning, struct slice path)
{
    struct target target;
    if (!find_field(planning, "--drop", path, &target))
        return false;
    if (target.type->is_omitted)
        return error_data(planning->error,
                          "--drop: %s is a partition column; pipe etable read into etable replace "
                          "--overwrite-schema",
                          phrase_quoted(path).text);
    for (size_t i = 0; i < planning->count; i++) {
        const struct target *other = &planning->targets[i];
        bool is_in_dropped = other->change.is_dropped && is_within(other->type, target.type);
        if (is_in_dropped || is_within(target.type, other->type))
            return error_usage(planning->error, "--drop: %s is named more than once",
                               phrase_quoted(path).text);
    }
    change_of(planning, &target)->is_dropped = true;
    return true;
}

/* It has no data if the field is dropped. */
static struct slice name_afterwards(const struct planning *planning, const struct data_type *field)
{
    const struct target *target = noted(planning, field);
    if (target && (target->change.is_dropped || target->change.new_name.data))
        return target->change.new_name;
    return field->name;
}

/* Its struct must be left with something to store, and with no other field of its new name. */
static bool check_siblings(const struct planning *planning, const struct target *target)
{
    const struct data_type *parent = target->parent;
    struct slice new_name = target->change.new_name;
    bool stores_any = false;
    for (size_t i = 0; i < parent->count; i++) {
        const struct data_type *field = &parent->children[i];
        struct slice name = name_afterwards(planning, field);
        if (!name.data)
            continue;
        stores_any |= !field->is_omitted && field->kind != TYPE_VOID;
        if (new_name.data && field != target->type && utf8_equal_ignoring_case(name, new_name))
            return error_data(planning->error, "--rename: two columns would be called %s",
                              phrase_quoted(name).text);
    }
    if (target->change.is_dropped && !stores_any)
        return error_data(planning->error, "--drop: nothing would be left to store beside %s",
                          phrase_quoted(target->type->name).text);
    return true;
}

static bool note_columns(struct planning *planning)
{
    const struct table_config *config = planning->config;
    for (size_t i = 0; i < config->types.count; i++)
        if (!note_types(planning, config->types.items[i]))
            return false;
    for (size_t i = 0; i < config->renames.count; i++)
        if (!note_rename(planning, config->renames.items[i]))
            return false;
    for (size_t i = 0; i < config->drops.count; i++)
        if (!note_drop(planning, config->drops.items[i]))
            return false;
    for (size_t i = 0; i < planning->count; i++)
        if (!check_siblings(planning, &planning->targets[i]))
            return false;
    return true;
}

static bool list_properties(struct planning *planning, struct table_alteration *alteration)
{
    struct text_list texts = planning->config->properties;
    alteration->properties =
        arena_zeroed(planning->arena, (texts.count + 1) * sizeof *alteration->properties);
    for (size_t i = 0; i < texts.count; i++) {
        struct slice text = texts.items[i];
        const char *equals = memchr(text.data, '=', text.size);
        struct slice name = equals ? slice_trim(slice_between(text.data, equals)) : SLICE("");
        if (!name.size || !utf8_valid(text))
            return error_usage(planning->error,
                               "--property %s: expected NAME=VALUE, or NAME= to remove it",
                               phrase_quoted(text).text);
        struct slice value = slice_trim(slice_between(equals + 1, slice_end(text)));
        struct property_setting *setting = &alteration->properties[alteration->property_count++];
        setting->name = arena_copy(planning->arena, name);
        if (value.size)
            setting->value = arena_copy(planning->arena, value);
    }
    return true;
}

static void list_columns(const struct planning *planning, struct planned_alteration *planned)
{
    const struct table_snapshot *snapshot = planning->snapshot;
    struct table_alteration *whole = &planned->whole;
    size_t size = (planning->count + 1) * sizeof *whole->columns;
    struct column_alteration *for_reading = arena_alloc(planning->arena, size);
    whole->columns = arena_alloc(planning->arena, size);
    whole->column_count = planning->count;
    whole->rewrites_files = planning->config->rewrites;
    for (size_t i = 0; i < planning->count; i++) {
        const struct target *target = &planning->targets[i];
        const struct data_type *to = target->change.new_type;
        whole->columns[i] = for_reading[i] = target->change;
        if (!to)
            continue;
        if (!snapshot->format->columns.widens_in_place(snapshot, target->type, to))
            whole->rewrites_files = true;
        if (!keeps_values(target->type, to)) {
            for_reading[i].new_type = NULL;
            planned->converts = true;
        }
    }
    planned->for_reading = *whole;
    planned->for_reading.columns = for_reading;
    planned->for_reading.rewrites_files = false;
}

bool table_alteration_plan(struct planned_alteration *planned, const struct table_config *config,
                           const struct table_snapshot *snapshot, struct arena *arena,
                           struct error *error)
{
    struct planning planning = {
        .config = config, .snapshot = snapshot, .arena = arena, .error = error};
    *planned = (struct planned_alteration){0};
    bool is_valid = note_columns(&planning) && list_properties(&planning, &planned->whole);
    if (is_valid)
        list_columns(&planning, planned);
    memory_free(planning.targets);
    return is_valid;
}
