#include "lake/delta/definition.h"

#include "lake/delta/columns/alteration.h"
#include "lake/delta/columns/mapping.h"
#include "lake/delta/columns/settings.h"
#include "lake/delta/protocol.h"
#include "lake/rules.h"

static json_t *new_metadata(const struct table_change *change)
{
    return json_pack("{s:s,s:{s:s,s:{}},s:s,s:o,s:{},s:I}", "id", change->run.text, "format",
                     "provider", "parquet", "options", "schemaString",
                     "{\"type\":\"struct\",\"fields\":[]}", "partitionColumns",
                     tree_of_texts(change->schema->partitions), "configuration", "createdTime",
                     delta_now());
}

/* Adds the change's columns that `kept` lacks. If that has none, they are all that is left. */
static void add_columns(const struct data_type *kept, const struct table_change *change,
                        json_t *metadata, json_t *protocol)
{
    const struct data_type *ours = &change->schema->root;
    json_t *document = delta_schema_document(metadata),
           *fields = json_object_get(document, "fields");
    if (!kept->count)
        json_array_clear(fields);
    for (const struct data_type *column = ours->children; column < ours->children + ours->count;
         column++) {
        if (type_child(kept, column->name))
            continue;
        json_array_append_new(fields, delta_schema_field(column));
        delta_mapping_note_ids(metadata, column);
        if (table_schema_has_kind(column, TYPE_LOCAL_TIMESTAMP))
            delta_protocol_require(protocol, "timestampNtz");
    }
    if (json_array_size(fields) > kept->count)
        delta_schema_store(metadata, document);
    json_decref(document);
}

/* The ids of the columns that go must never be used again. */
static void replace_columns(const struct table_snapshot *snapshot,
                            const struct table_change *change, json_t *metadata, json_t *protocol)
{
    if (table_schema_is_same(&snapshot->schema, change->schema))
        return;
    delta_mapping_note_ids(metadata, &snapshot->schema.root);
    add_columns(&(struct data_type){.kind = TYPE_STRUCT}, change, metadata, protocol);
    json_object_set_new(metadata, "partitionColumns", tree_of_texts(change->schema->partitions));
}

/* Where --mode has no rows to delete, it says how later runs are to. */
static void note_mode(const struct table_snapshot *snapshot, const struct table_change *change,
                      json_t *metadata, json_t *protocol)
{
    bool deletes_nothing = snapshot->version < 0 || change->operation == OPERATION_APPEND;
    if (change->mode != MODE_UNSAID && change->schema && deletes_nothing)
        delta_property_set(metadata, DELTA_MODE_PROPERTY, delete_mode_names[change->mode - 1]);
    for (size_t i = 0; i < change->planned.count; i++) {
        const struct file_edit *edit = &change->planned.edits[i];
        if (edit->kind != FILE_ADDED || !edit->file->has_deletes)
            continue;
        /* A restore brings old vectors back, which is no reason to allow new ones. */
        if (!change->restored)
            delta_property_set(metadata, DELTA_VECTORS_PROPERTY, "true");
        delta_protocol_require(protocol, "deletionVectors");
        return;
    }
}

static bool removes_rows(const struct table_draft *draft)
{
    for (size_t i = 0; i < draft->count; i++)
        if (draft->edits[i].kind == FILE_REMOVED && !draft->edits[i].only_moves)
            return true;
    return false;
}

static bool check_schema_fits(const struct table_snapshot *snapshot,
                              const struct table_change *change, struct error *error)
{
    if (!change->replaces_schema &&
        !table_schema_fits(change->schema, &snapshot->schema, change->adds_columns, error))
        return false;
    struct arena arena = {0};
    struct table_rules now =
        table_rules_for(snapshot, change->schema, change->replaces_schema, &arena);
    bool is_checked = table_rules_cover(change->schema->rules, now, error);
    arena_release(&arena);
    return is_checked &&
           delta_mapping_fits(snapshot, change->schema, change->replaces_schema, error);
}

/* A column's rule is SQL that may name any column, and we do not rewrite it. */
static bool check_alterable(const struct table_snapshot *snapshot, struct error *error)
{
    struct table_rules rules = snapshot->schema.rules;
    for (size_t i = 0; i < rules.count; i++)
        if (rules.items[i].is_of_column)
            return error_data(error, "etable cannot alter the columns of a table that has %s",
                              rules.items[i].title);
    return true;
}

/* Whether the properties can do without each column that is to go, or to get another type. */
static bool check_replaceable(const struct table_snapshot *snapshot,
                              const struct table_schema *schema, struct error *error)
{
    const struct data_type *root = &snapshot->schema.root;
    for (size_t i = 0; i < root->count; i++) {
        const struct data_type *column = &root->children[i];
        const struct data_type *next = type_child(&schema->root, column->name);
        if (next && table_schema_agrees(next, column, &(struct error){0}))
            continue;
        if (!delta_settings_spare_column(delta_state_of(snapshot)->metadata, column->name, !next,
                                         error))
            return false;
    }
    return true;
}

/* Constraints stay, so the columns that they name must too. */
static bool check_restorable(const struct table_snapshot *snapshot,
                             const struct table_schema *restored, struct error *error)
{
    const struct data_type *root = &snapshot->schema.root;
    for (size_t i = 0; snapshot->schema.rules.count && i < root->count; i++) {
        const struct data_type *column = &root->children[i];
        const struct data_type *then = type_child(&restored->root, column->name);
        bool stays = then && then == table_schema_counterpart(restored, column) &&
                     table_schema_agrees(then, column, &(struct error){0});
        if (!stays && !delta_settings_spare_column(delta_state_of(snapshot)->metadata, column->name,
                                                   false, error))
            return false;
    }
    return true;
}

static bool check_allowed(const struct table_snapshot *snapshot, const struct table_change *change,
                          struct error *error)
{
    const struct delta_state *state = delta_state_of(snapshot);
    if (!delta_protocol_allows_writing(state->protocol, &snapshot->schema, error))
        return error_prefix(error, "%s: ", snapshot->folder);
    if (removes_rows(&change->planned) && !delta_protocol_allows_removing(state->metadata, error))
        return error_prefix(error, "%s: ", snapshot->folder);
    if (change->alteration && change->alteration->column_count && !check_alterable(snapshot, error))
        return error_prefix(error, "%s: ", snapshot->folder);
    if (change->restored && !check_restorable(snapshot, &change->restored->schema, error))
        return error_prefix(error, "%s: that version had other columns: ", snapshot->folder);
    if (change->schema && change->replaces_schema &&
        !check_replaceable(snapshot, change->schema, error))
        return error_prefix(error, "%s: ", snapshot->folder);
    if (change->schema && !check_schema_fits(snapshot, change, error))
        return error_prefix(
            error, "%s: nothing was written, because another writer changed the schema meanwhile: ",
            snapshot->folder);
    return true;
}

/* The way that columns are found goes back with them. The greatest id does not. */
static void restore_columns(const struct table_snapshot *restored, json_t *metadata,
                            json_t *protocol)
{
    static const char *const members[] = {"schemaString", "partitionColumns"};
    static const char *const features[] = {"columnMapping", "typeWidening", "timestampNtz"};
    const struct delta_state *then = delta_state_of(restored);
    for (size_t i = 0; i < COUNT_OF(members); i++)
        json_object_set(metadata, members[i], json_object_get(then->metadata, members[i]));
    struct slice mode = delta_property(then->metadata, DELTA_MAPPING_MODE);
    enum delta_mapping mapping = delta_mapping_of(restored);
    if (delta_property_mapping(metadata) != mapping)
        delta_property_set(metadata, DELTA_MAPPING_MODE,
                           mapping == MAPPING_NONE ? NULL : mode.data);
    delta_mapping_note_ids(metadata, &restored->schema.root);
    for (size_t i = 0; i < COUNT_OF(features); i++)
        if (delta_protocol_has(then->protocol, features[i]))
            delta_protocol_require(protocol, features[i]);
}

static void append_if_changed(json_t *actions, const char *kind, json_t *next, const json_t *former)
{
    if (!json_equal(next, former))
        json_array_append_new(actions, json_pack("{s:O}", kind, next));
    json_decref(next);
}

bool delta_define(const struct table_snapshot *snapshot, const struct table_change *change,
                  json_t *actions, struct error *error)
{
    const struct delta_state *state = delta_state_of(snapshot);
    bool exists = snapshot->version >= 0;
    if (!exists && !change->schema)
        return true;
    if (exists && !check_allowed(snapshot, change, error))
        return false;
    json_t *metadata = exists ? json_deep_copy(state->metadata) : new_metadata(change);
    json_t *protocol = exists
                           ? json_deep_copy(state->protocol)
                           : json_pack("{s:i,s:i}", "minReaderVersion", 1, "minWriterVersion", 2);
    if (change->restored)
        restore_columns(change->restored, metadata, protocol);
    if (change->schema && change->replaces_schema)
        replace_columns(snapshot, change, metadata, protocol);
    else if (change->schema)
        add_columns(&snapshot->schema.root, change, metadata, protocol);
    bool is_allowed =
        !change->alteration || delta_alter(snapshot, change->alteration, metadata, protocol, error);
    note_mode(snapshot, change, metadata, protocol);
    append_if_changed(actions, "protocol", protocol, state->protocol);
    append_if_changed(actions, "metaData", metadata, state->metadata);
    if (!is_allowed)
        return error_prefix(error, "%s: ", snapshot->folder);
    return true;
}
