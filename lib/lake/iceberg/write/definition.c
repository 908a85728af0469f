#include "lake/iceberg/write/definition.h"

#include "lake/iceberg/upkeep/properties.h"
#include "lake/iceberg/write/alteration.h"
#include "lake/iceberg/write/columns.h"
#include "lake/iceberg/write/document.h"
#include "lake/iceberg/write/partitioning.h"
#include "lake/iceberg/write/positions.h"

struct definition {
    const struct table_snapshot *snapshot;
    const struct table_change *change;
    const struct iceberg_metadata *base;
    const json_t *document;
    json_t *requirements, *updates;
    json_t *schema, *spec_fields; /* As they are to be. */
    int64_t last_id;
};

static bool check_rows(const struct definition *self, struct error *error)
{
    const struct table_change *change = self->change;
    if (!change->schema)
        return true;
    if (!iceberg_check_types(&change->schema->root, error))
        return false;
    if (!self->base)
        return true;
    bool fits =
        change->replaces_schema ||
        table_schema_fits(change->schema, &self->snapshot->schema, change->adds_columns, error);
    if (!fits || !iceberg_check_ids(self->snapshot, change, error))
        return error_prefix(
            error, "nothing was written, because another writer changed the schema meanwhile: ");
    return true;
}

static bool choose_schema(struct definition *self, struct error *error)
{
    const struct table_change *change = self->change;
    bool is_fresh = !self->base || (change->replaces_schema && change->schema);
    self->last_id = iceberg_last_column_id(self->snapshot);
    self->schema = is_fresh ? json_pack("{s:s,s:[]}", "type", "struct", "fields")
                            : json_deep_copy(self->base->schema->json);
    if (change->alteration)
        return iceberg_alter(self->snapshot, change->alteration, self->schema, &self->last_id,
                             error);
    if (!change->schema)
        return true;
    const struct data_type *root = &change->schema->root;
    for (size_t i = 0; i < root->count; i++)
        if (is_fresh || !type_child(&self->snapshot->schema.root, root->children[i].name))
            json_array_append_new(json_object_get(self->schema, "fields"),
                                  iceberg_field_json(&root->children[i]));
    int32_t highest = iceberg_highest_id(root);
    self->last_id = MAX(self->last_id, highest);
    return true;
}

/* Rows that were written under the spec of a moment ago are still good, so only a new table or a
 * new schema needs the option read again. */
static bool choose_spec(struct definition *self, struct error *error)
{
    const struct table_change *change = self->change;
    if (self->base && !(change->replaces_schema && change->schema))
        self->spec_fields = json_incref((json_t *)self->base->spec->json);
    else
        self->spec_fields =
            iceberg_spec_fields(self->snapshot, change, &change->schema->root, error);
    return self->spec_fields != NULL;
}

/* Other engines refuse a table where a column has the name of another column's partition field. */
static bool check_names(const struct definition *self, struct error *error)
{
    const json_t *columns = json_object_get(self->schema, "fields");
    for (size_t i = 0; i < json_array_size(self->spec_fields); i++) {
        const json_t *field = json_array_get(self->spec_fields, i);
        for (size_t j = 0; j < json_array_size(columns); j++) {
            const json_t *column = json_array_get(columns, j);
            if (slice_equal(tree_text_at(column, "name"), tree_text_at(field, "name")) &&
                tree_integer_at(column, "id", 0) != tree_integer_at(field, "source-id", 0))
                return error_data(error, "a column cannot be called %s, as a partition field is",
                                  phrase_quoted(tree_text_at(field, "name")).text);
        }
    }
    return true;
}

static void require_member(const struct definition *self, const char *type, const char *name,
                           const char *member)
{
    json_t *value = json_object_get(self->document, member);
    if (json_is_integer(value))
        requirements_add(self->requirements, type, name, json_incref(value));
}

static bool are_same_schemas(const json_t *a, const json_t *b)
{
    const json_t *a_ids = json_object_get(a, "identifier-field-ids");
    const json_t *b_ids = json_object_get(b, "identifier-field-ids");
    bool has_no_ids = !json_array_size(a_ids) && !json_array_size(b_ids);
    return (has_no_ids || json_equal(a_ids, b_ids)) &&
           json_equal(json_object_get(a, "fields"), json_object_get(b, "fields"));
}

/* A catalog would give a schema that it already has its old id, so we do too. */
static void update_schema(const struct definition *self)
{
    int64_t id = -1;
    for (size_t i = 0; self->base && i < self->base->schema_count; i++)
        if (are_same_schemas(self->schema, self->base->schemas[i].json))
            id = self->base->schemas[i].id;
    if (id < 0) {
        int64_t new_id = document_highest(self->document, "schemas", "schema-id") + 1;
        json_object_set_new(self->schema, "schema-id", json_integer(new_id));
        updates_add(self->updates, "add-schema",
                    json_pack("{s:O,s:I}", "schema", self->schema, "last-column-id",
                              (json_int_t)self->last_id));
        require_member(self, "assert-last-assigned-field-id", "last-assigned-field-id",
                       "last-column-id");
    }
    updates_add(self->updates, "set-current-schema",
                json_pack("{s:I}", "schema-id", (json_int_t)id));
}

static void update_spec(const struct definition *self)
{
    const struct iceberg_spec *known =
        self->base ? iceberg_spec_like(self->base, self->spec_fields) : NULL;
    if (known && known == self->base->spec)
        return;
    if (!known) {
        int64_t id = document_highest(self->document, "partition-specs", "spec-id") + 1;
        updates_add(self->updates, "add-spec",
                    json_pack("{s:{s:I,s:O}}", "spec", "spec-id", (json_int_t)id, "fields",
                              self->spec_fields));
        require_member(self, "assert-last-assigned-partition-id", "last-assigned-partition-id",
                       "last-partition-id");
    }
    updates_add(self->updates, "set-default-spec",
                json_pack("{s:i}", "spec-id", known ? known->id : -1));
    require_member(self, "assert-default-spec-id", "default-spec-id", "default-spec-id");
}

/* We do not sort, and the order of a schema that is replaced may name columns that are gone. */
static void drop_sort_order(const struct definition *self)
{
    if (self->base && !tree_integer_at(self->document, "default-sort-order-id", 0))
        return;
    bool is_known = document_find(self->document, "sort-orders", "order-id", 0);
    if (!is_known)
        updates_add(self->updates, "add-sort-order",
                    json_pack("{s:{s:i,s:[]}}", "sort-order", "order-id", 0, "fields"));
    updates_add(self->updates, "set-default-sort-order",
                json_pack("{s:i}", "sort-order-id", is_known ? 0 : -1));
}

static bool check_setting(const struct property_setting *setting, struct error *error)
{
    static const char *const modes[] = {"write.delete.mode", "write.update.mode",
                                        "write.merge.mode"};
    static const char *const kept[] = {"format-version",
                                       "uuid",
                                       "write.metadata.path",
                                       "write.data.path",
                                       "encryption.key-id",
                                       "schema.name-mapping.default",
                                       "write.metadata.compression-codec"};
    bool is_kept = slice_starts_with(setting->name, SLICE("etide.")) &&
                   !iceberg_upkeep_has_property(setting->name);
    for (size_t i = 0; i < COUNT_OF(kept); i++)
        is_kept |= slice_equal(setting->name, slice_of(kept[i]));
    if (is_kept)
        return error_data(error, "--property: %s cannot be changed with etable",
                          phrase_quoted(setting->name).text);
    for (size_t i = 0; setting->value.data && i < COUNT_OF(modes); i++)
        if (slice_equal(setting->name, slice_of(modes[i])) &&
            !slice_equal(setting->value, slice_of(delete_mode_names[0])) &&
            !slice_equal(setting->value, slice_of(delete_mode_names[1])))
            return error_data(error, "--property: %s is %s or %s", modes[i], delete_mode_names[0],
                              delete_mode_names[1]);
    return iceberg_upkeep_check(setting, error);
}

/* Where --mode has no rows to delete, it says how later runs are to. */
static void add_own_properties(const struct definition *self, json_t *properties)
{
    const struct table_change *change = self->change;
    bool deletes_nothing = !self->base || change->operation == OPERATION_APPEND;
    if (change->mode != MODE_UNSAID && change->schema && deletes_nothing) {
        const char *mode = delete_mode_names[change->mode - 1];
        json_object_update_new(properties,
                               json_pack("{s:s,s:s,s:s}", "write.delete.mode", mode,
                                         "write.update.mode", mode, "write.merge.mode", mode));
    }
    if (!self->base)
        iceberg_upkeep_add_defaults(properties);
    if (!self->base && !table_catalog_keeps(self->snapshot->folder))
        json_object_set_new(properties, ICEBERG_CATALOG_PROPERTY, json_string("none"));
    iceberg_positions_set(change, properties);
}

static bool update_properties(const struct definition *self, struct error *error)
{
    const struct table_alteration *alteration = self->change->alteration;
    for (size_t i = 0; alteration && i < alteration->property_count; i++)
        if (!check_setting(&alteration->properties[i], error))
            return false;
    json_t *former = json_object_get(self->document, "properties");
    json_t *wanted = json_object(), *changed = json_object(), *removed = json_array(), *value;
    add_own_properties(self, wanted);
    for (size_t i = 0; alteration && i < alteration->property_count; i++) {
        const struct property_setting *setting = &alteration->properties[i];
        if (setting->value.data)
            json_object_set_new(wanted, setting->name.data, tree_of_text(setting->value));
        else if (json_object_get(former, setting->name.data))
            json_array_append_new(removed, tree_of_text(setting->name));
    }
    EACH_MEMBER (wanted, value)
        if (!json_equal(value, SAME_MEMBER_OF(former)))
            json_object_setn_nocheck(changed, MEMBER_NAME.data, MEMBER_NAME.size, value);
    if (json_object_size(changed))
        updates_add(self->updates, "set-properties", json_pack("{s:O}", "updates", changed));
    if (json_array_size(removed))
        updates_add(self->updates, "remove-properties", json_pack("{s:O}", "removals", removed));
    json_decref(wanted);
    json_decref(changed);
    json_decref(removed);
    return true;
}

static bool define(struct definition *self, struct error *error)
{
    if (!check_rows(self, error) || !choose_schema(self, error) || !choose_spec(self, error))
        return false;
    bool keeps_schema = self->base && are_same_schemas(self->schema, self->base->schema->json);
    bool keeps_spec = self->base && self->spec_fields == self->base->spec->json;
    if (!(keeps_schema && keeps_spec) && !check_names(self, error))
        return false;
    require_member(self, "assert-current-schema-id", "current-schema-id", "current-schema-id");
    if (!keeps_schema)
        update_schema(self);
    update_spec(self);
    if (!self->base || (self->change->replaces_schema && !keeps_schema))
        drop_sort_order(self);
    return update_properties(self, error);
}

bool iceberg_define(const struct table_snapshot *snapshot, const struct table_change *change,
                    struct proposal *proposal, struct error *error)
{
    if (!proposal->base && !change->schema)
        return true;
    struct definition self = {.snapshot = snapshot,
                              .change = change,
                              .base = proposal->base,
                              .document = document_of(snapshot),
                              .requirements = proposal->commit.requirements,
                              .updates = proposal->commit.updates};
    bool is_defined = define(&self, error);
    json_decref(self.schema);
    json_decref(self.spec_fields);
    if (!is_defined)
        return error_prefix(error, "%s: ", snapshot->folder);
    return true;
}
