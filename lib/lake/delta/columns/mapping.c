#include "lake/delta/columns/mapping.h"

#include "base/hash.h"
#include "lake/delta/protocol.h"
#include "lake/types/widening.h"

enum delta_mapping delta_mapping_of(const struct table_snapshot *snapshot)
{
    const struct delta_state *state = delta_state_of(snapshot);
    return delta_protocol_mapping(state->protocol, state->metadata);
}

static int64_t greatest_id_in(const struct data_type *type)
{
    int64_t greatest = type->id;
    for (size_t i = 0; i < type->count; i++) {
        int64_t within = greatest_id_in(&type->children[i]);
        greatest = MAX(greatest, within);
    }
    return greatest;
}

static int64_t stated_greatest_id(const json_t *metadata)
{
    int64_t stated = delta_property_number(metadata, DELTA_GREATEST_ID, 0);
    return MIN(MAX(stated, 0), INT32_MAX / 2);
}

/* Not every writer has kept the property up. */
static int64_t greatest_id(const struct table_snapshot *snapshot)
{
    int64_t in_schema = greatest_id_in(&snapshot->schema.root);
    int64_t stated = stated_greatest_id(delta_state_of(snapshot)->metadata);
    return MAX(in_schema, stated);
}

void delta_mapping_note_ids(json_t *metadata, const struct data_type *type)
{
    int64_t greatest = greatest_id_in(type);
    if (greatest > stated_greatest_id(metadata))
        delta_property_set_number(metadata, DELTA_GREATEST_ID, greatest);
}

static void map_fields(json_t *type, int64_t *last_id)
{
    static const char *const members[] = {"elementType", "keyType", "valueType"};
    if (!json_is_object(type))
        return;
    for (size_t i = 0; i < COUNT_OF(members); i++)
        map_fields(json_object_get(type, members[i]), last_id);
    json_t *fields = json_object_get(type, "fields");
    for (size_t i = 0; i < json_array_size(fields); i++) {
        json_t *field = json_array_get(fields, i), *marks = delta_schema_marks(field);
        json_object_set_new(marks, DELTA_ID_MARK, json_integer(++*last_id));
        json_object_set(marks, DELTA_NAME_MARK, json_object_get(field, "name"));
        map_fields(json_object_get(field, "type"), last_id);
    }
}

void delta_mapping_turn_on(json_t *metadata, json_t *document)
{
    int64_t last_id = stated_greatest_id(metadata);
    map_fields(document, &last_id);
    delta_property_set(metadata, DELTA_MAPPING_MODE, "name");
    delta_property_set_number(metadata, DELTA_GREATEST_ID, last_id);
}

/* What a new field is called in files follows from the table and the id, so that two writers who
 * add the same column at once agree. */
struct naming {
    uint64_t table;
    int64_t last_id;
    bool is_by_id;
    struct arena *arena;
};

/* The child of `former`, which may be NULL, that has the place of this child of `type`. */
static const struct data_type *former_child(const struct data_type *former,
                                            const struct data_type *type, size_t index)
{
    if (!former || former->kind != type->kind)
        return NULL;
    if (type->kind == TYPE_STRUCT)
        return type_child(former, type->children[index].name);
    return &former->children[index];
}

static void name_field(struct naming *naming, struct data_type *field,
                       const struct data_type *former)
{
    field->is_found_by_id = naming->is_by_id;
    if (former) {
        field->id = former->id;
        field->stored_name = former->stored_name;
        return;
    }
    struct buffer name = {0};
    field->id = (int32_t)++naming->last_id;
    buffer_printf(&name, "col-%016llx-%d", (unsigned long long)naming->table, field->id);
    field->stored_name = arena_copy(naming->arena, buffer_slice(&name));
    buffer_release(&name);
}

static void name_children(struct naming *naming, struct data_type *type,
                          const struct data_type *former, size_t first)
{
    for (size_t i = first; i < type->count; i++) {
        const struct data_type *was = former_child(former, type, i);
        if (type->kind == TYPE_STRUCT)
            name_field(naming, &type->children[i], was);
        name_children(naming, &type->children[i], was, 0);
    }
}

void delta_mapping_identify(const struct table_snapshot *snapshot, struct table_schema *schema,
                            struct arena *arena)
{
    const json_t *metadata = delta_state_of(snapshot)->metadata;
    enum delta_mapping mode = delta_mapping_of(snapshot);
    if (mode == MAPPING_NONE)
        return;
    struct naming naming = {.table = hash_checksum(tree_text_at(metadata, "id")),
                            .last_id = greatest_id(snapshot),
                            .is_by_id = mode == MAPPING_BY_ID,
                            .arena = arena};
    name_children(&naming, &schema->root, &snapshot->schema.root, schema->copied_count);
}

struct fitting {
    bool is_mapped, needs_ids;
    int64_t greatest_id;
};

/* `theirs` is the table's field of the same name, or NULL. Files from before the table was mapped
 * have no ids, and need none. */
static bool field_fits(const struct fitting *fitting, const struct data_type *ours,
                       const struct data_type *theirs)
{
    if (!fitting->is_mapped)
        return slice_equal(type_stored_name(ours), ours->name);
    if (!theirs)
        return ours->id > fitting->greatest_id;
    if (ours->id != theirs->id && (ours->id || fitting->needs_ids))
        return false;
    return slice_equal(type_stored_name(ours), type_stored_name(theirs));
}

static bool children_fit(const struct fitting *fitting, const struct data_type *ours,
                         const struct data_type *theirs, struct error *error)
{
    for (size_t i = 0; i < ours->count; i++) {
        const struct data_type *child = &ours->children[i], *their = former_child(theirs, ours, i);
        if (ours->kind == TYPE_STRUCT && !field_fits(fitting, child, their))
            return error_data(error, "the table's column mapping has changed for %s",
                              phrase_quoted(child->name).text);
        if (!children_fit(fitting, child, their, error))
            return false;
    }
    return true;
}

bool delta_mapping_fits(const struct table_snapshot *snapshot, const struct table_schema *ours,
                        bool replaces_schema, struct error *error)
{
    enum delta_mapping mode = delta_mapping_of(snapshot);
    struct fitting fitting = {.is_mapped = mode != MAPPING_NONE,
                              .needs_ids = mode == MAPPING_BY_ID || replaces_schema,
                              .greatest_id = greatest_id(snapshot)};
    return children_fit(&fitting, &ours->root, fitting.is_mapped ? &snapshot->schema.root : NULL,
                        error);
}

/* A number is given as its file has it, if the column's type is no wider. */
static bool is_readable_as(const struct data_type *past, const struct data_type *now)
{
    if (past->kind == TYPE_VOID || (type_is_number(past) && type_is_number(now)))
        return true;
    if (past->kind != now->kind)
        return type_widens(past, now) || type_widens(now, past);
    struct table_schema fields = {.root = *now};
    for (size_t i = 0; i < past->count; i++) {
        const struct data_type *child = &past->children[i];
        const struct data_type *other = past->kind == TYPE_STRUCT
                                            ? table_schema_counterpart(&fields, child)
                                            : &now->children[i];
        if (other && !is_readable_as(child, other))
            return false;
    }
    return true;
}

bool delta_mapping_can_read_past(const struct table_snapshot *snapshot,
                                 const struct table_schema *past, struct error *error)
{
    bool has_any = false;
    for (size_t i = 0; i < past->root.count; i++) {
        const struct data_type *column = &past->root.children[i];
        const struct data_type *now = table_schema_counterpart(&snapshot->schema, column);
        if (!now)
            continue;
        has_any = true;
        if (!is_readable_as(column, now))
            return error_data(error, "%s had another type", phrase_quoted(now->name).text);
        if (column->is_omitted != now->is_omitted)
            return error_data(error, "the table had other partition columns");
    }
    if (!has_any)
        return error_data(error, "the table had other columns");
    return true;
}

static bool has_stored_name(const struct data_type *type, struct slice name)
{
    for (size_t i = 0; i < type->count; i++)
        if (slice_equal(type_stored_name(&type->children[i]), name))
            return true;
    return false;
}

/* A file from before the table was mapped may have a column's name in another case. */
static void follow_case(struct data_type *type, const struct data_type *stored)
{
    if (type->kind != stored->kind)
        return;
    for (size_t i = 0; i < type->count; i++) {
        struct data_type *child = &type->children[i];
        if (type->kind != TYPE_STRUCT) {
            follow_case(child, &stored->children[i]);
            continue;
        }
        const struct data_type *found = type_child(stored, type_stored_name(child));
        if (!found || child->is_omitted)
            continue;
        if (!slice_equal(found->name, child->stored_name) && !has_stored_name(type, found->name))
            child->stored_name = found->name;
        follow_case(child, found);
    }
}

bool delta_mapping_fit_columns(const struct data_file *file, struct data_type *columns,
                               struct data_type *stored, struct arena *arena, struct error *error)
{
    (void)file, (void)arena;
    if (!columns->count || !columns->children->stored_name.data)
        return true;
    if (!columns->children->is_found_by_id) {
        follow_case(columns, stored);
        return true;
    }
    if (stored->count && !greatest_id_in(stored))
        return error_data(error, "the table's columnMapping goes by id, and this file has no ids");
    return true;
}
