#include "format/parquet/write/shred.h"

#include "format/json/members.h"

void shredder_begin(struct shredder *shredder)
{
    shredder->count = 0;
    if (shredder->caster.arena.used)
        arena_reset(&shredder->caster.arena);
}

void shredder_release(struct shredder *shredder)
{
    datum_caster_release(&shredder->caster);
    memory_free(shredder->items);
}

bool shredder_refuse_null(struct error *error)
{
    return error_data(error, "has no value, and the table says not null; give it one with --set");
}

static inline struct shred *add_shred(struct shredder *shredder, size_t leaf, unsigned repetition,
                                      unsigned definition)
{
    ARRAY_RESERVE(shredder->items, shredder->capacity, shredder->count + 1);
    struct shred *shred = &shredder->items[shredder->count++];
    shred->leaf = (uint32_t)leaf;
    shred->repetition = (uint16_t)repetition;
    shred->definition = (uint16_t)definition;
    return shred;
}

static void add_gap(struct shredder *shredder, const struct data_type *type, unsigned repetition,
                    unsigned definition)
{
    for (size_t i = 0; i < type->leaf_count; i++)
        add_shred(shredder, type->leaf + i, repetition, definition)->datum = (struct datum){0};
}

static bool shred(struct shredder *shredder, const struct data_type *type,
                  const struct value *value, unsigned repetition, struct error *error);

static bool shred_child(struct shredder *shredder, const struct data_type *child,
                        const struct value *value, unsigned repetition, struct error *error)
{
    return shred(shredder, child, value, repetition, error) ||
           error_prefix(error, "%.*s: ", SLICE_ARGS(child->name));
}

static bool shred_struct(struct shredder *shredder, const struct data_type *type,
                         const struct field_list *members, unsigned repetition, struct error *error)
{
    struct field *given = arena_zeroed(&shredder->caster.arena, type->count * sizeof *given);
    for (const struct field *member = members->items; member < members->items + members->count;
         member++) {
        const struct data_type *child = type_child(type, member->name);
        if (!child && !value_is_null(&member->value) && !shredder->drops_unknown)
            return error_data(error, "the column's struct has no field %s",
                              phrase_quoted(member->name).text);
        if (!child)
            continue;
        struct field *earlier = &given[child - type->children];
        if (UNLIKELY(earlier->name.size && !slice_equal(earlier->name, member->name)))
            return error_data(error,
                              "%s and %s would be one field of the struct, since case does not "
                              "count in a table",
                              phrase_quoted(earlier->name).text, phrase_quoted(member->name).text);
        *earlier = *member;
    }
    for (size_t i = 0; i < type->count; i++)
        if (!shred_child(shredder, &type->children[i], &given[i].value, repetition, error))
            return false;
    return true;
}

static bool shred_items(struct shredder *shredder, const struct data_type *type,
                        const struct field_list *members, unsigned repetition, struct error *error)
{
    if (!members->count)
        add_gap(shredder, type, repetition, type->defined);
    for (size_t i = 0; i < members->count; i++) {
        if (i) /* The first item has the repetition level of whatever the list starts. */
            repetition = type->repeats;
        if (type->kind == TYPE_MAP) {
            struct value key =
                value_of(VALUE_TEXT, arena_copy(&shredder->caster.arena, members->items[i].name));
            if (!shred(shredder, type->children, &key, repetition, error))
                return false;
        }
        if (!shred(shredder, &type->children[type->count - 1], &members->items[i].value, repetition,
                   error))
            return false;
    }
    return true;
}

/* A CSV cell holds a nested value as JSON text, which no scanner has checked. */
static bool holds_json(const struct value *value, struct arena *arena, struct value *nested)
{
    struct json_checker checker;
    struct slice text = arena_copy(arena, slice_trim(value_text(value, arena)));
    json_checker_init(&checker);
    bool valid = value->type == VALUE_CELL && json_checker_accepts(&checker, text);
    json_checker_release(&checker);
    if (valid)
        *nested = json_value_of(text);
    return valid;
}

NEVER_INLINE bool shred_nested(struct shredder *shredder, const struct data_type *type,
                               const struct value *value, unsigned repetition, struct error *error)
{
    struct value nested = *value;
    struct field_list members = {0};
    bool is_array = type->kind == TYPE_ARRAY;
    bool is_json =
        value->type == VALUE_NESTED || holds_json(value, &shredder->caster.arena, &nested);
    if (!is_json || nested.type != VALUE_NESTED || value_is_object(&nested) == is_array)
        return datum_misfit(type, value, is_array ? "it is not an array" : "it is not an object",
                            error);
    if (is_array)
        json_add_elements(&members, value_spelling(&nested));
    else
        json_add_members(&members, value_spelling(&nested));
    bool shredded = type->kind == TYPE_STRUCT
                        ? shred_struct(shredder, type, &members, repetition, error)
                        : shred_items(shredder, type, &members, repetition, error);
    fields_release(&members);
    return shredded;
}

static bool shred(struct shredder *shredder, const struct data_type *type,
                  const struct value *value, unsigned repetition, struct error *error)
{
    if (value_is_null(value)) {
        add_gap(shredder, type, repetition, type->defined - 1);
        return !type->is_required || shredder_refuse_null(error);
    }
    if (type_is_nested(type))
        return shred_nested(shredder, type, value, repetition, error);
    return datum_cast(&shredder->caster, type, value,
                      &add_shred(shredder, type->leaf, repetition, type->defined)->datum, error);
}

bool shredder_add(struct shredder *shredder, const struct data_type *column,
                  const struct value *value, struct error *error)
{
    if (UNLIKELY(value_is_null(value) || type_is_nested(column)))
        return shred_child(shredder, column, value, 0, error);
    struct datum *datum = &add_shred(shredder, column->leaf, 0, column->defined)->datum;
    if (column->kind == TYPE_STRING && value->type != VALUE_NESTED && !value->flags) {
        datum->borrowed = value->data;
        datum->size = value->size;
        return true;
    }
    return datum_cast(&shredder->caster, column, value, datum, error) ||
           error_prefix(error, "%.*s: ", SLICE_ARGS(column->name));
}
