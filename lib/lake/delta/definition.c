#include "lake/delta/definition.h"

#include "lake/delta/protocol.h"

static json_t *new_metadata(const struct table_change *change)
{
    return json_pack("{s:s,s:{s:s,s:{}},s:s,s:o,s:{},s:I}", "id", change->run.text, "format",
                     "provider", "parquet", "options", "schemaString",
                     "{\"type\":\"struct\",\"fields\":[]}", "partitionColumns",
                     tree_of_texts(change->schema->partitions), "configuration", "createdTime",
                     delta_now());
}

static void add_columns(const struct table_snapshot *snapshot, const struct table_change *change,
                        json_t *metadata, json_t *protocol)
{
    const struct data_type *ours = &change->schema->root, *theirs = &snapshot->schema.root;
    json_t *document = delta_schema_document(metadata),
           *fields = json_object_get(document, "fields");
    struct buffer text = {0};
    for (const struct data_type *column = ours->children; column < ours->children + ours->count;
         column++) {
        if (type_child(theirs, column->name))
            continue;
        json_array_append_new(fields, delta_schema_field(column));
        if (table_schema_has_kind(column, TYPE_LOCAL_TIMESTAMP))
            delta_protocol_require(protocol, "timestampNtz");
    }
    if (json_array_size(fields) > theirs->count) {
        tree_write(&text, document);
        json_object_set_new(metadata, "schemaString", tree_of_text(buffer_slice(&text)));
    }
    json_decref(document);
    buffer_release(&text);
}

static void set_property(json_t *metadata, const char *name, const char *value)
{
    if (!json_is_object(json_object_get(metadata, "configuration")))
        json_object_set_new(metadata, "configuration", json_object());
    json_object_set_new(json_object_get(metadata, "configuration"), name, json_string(value));
}

/* Where --mode has no rows to delete, it says how later runs are to. */
static void note_mode(const struct table_snapshot *snapshot, const struct table_change *change,
                      json_t *metadata, json_t *protocol)
{
    bool deletes_nothing = snapshot->version < 0 || change->operation == OPERATION_APPEND;
    if (change->mode != MODE_UNSAID && change->schema && deletes_nothing)
        set_property(metadata, DELTA_MODE_PROPERTY, delete_mode_names[change->mode - 1]);
    for (size_t i = 0; i < change->planned.count; i++) {
        const struct file_edit *edit = &change->planned.edits[i];
        if (edit->kind != FILE_ADDED || !edit->file->has_deletes)
            continue;
        /* A restore brings old vectors back, which is no reason to allow new ones. */
        if (!change->restored)
            set_property(metadata, DELTA_VECTORS_PROPERTY, "true");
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

static bool check_allowed(const struct table_snapshot *snapshot, const struct table_change *change,
                          struct error *error)
{
    const struct delta_state *state = delta_state_of(snapshot);
    if (!delta_protocol_allows_writing(state->protocol, state->metadata, &snapshot->schema, error))
        return error_prefix(error, "%s: ", snapshot->folder);
    if (removes_rows(&change->planned) && !delta_protocol_allows_removing(state->metadata, error))
        return error_prefix(error, "%s: ", snapshot->folder);
    if (change->schema &&
        !table_schema_fits(change->schema, &snapshot->schema, change->adds_columns, error))
        return error_prefix(
            error, "%s: nothing was written, because another writer changed the schema meanwhile: ",
            snapshot->folder);
    return true;
}

static void restore_columns(json_t *metadata, const struct table_snapshot *restored)
{
    static const char *const members[] = {"schemaString", "partitionColumns"};
    for (size_t i = 0; i < COUNT_OF(members); i++)
        json_object_set(metadata, members[i],
                        json_object_get(delta_state_of(restored)->metadata, members[i]));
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
        restore_columns(metadata, change->restored);
    if (change->schema)
        add_columns(snapshot, change, metadata, protocol);
    note_mode(snapshot, change, metadata, protocol);
    append_if_changed(actions, "protocol", protocol, state->protocol);
    append_if_changed(actions, "metaData", metadata, state->metadata);
    return true;
}
