/* What a transaction does to the table's definition: its schema, properties and protocol. It is
 * worked out for each attempt, since another writer may have made or changed the table meanwhile.
 */
#include "ops/table/transaction.h"

#include "lake/delta/protocol.h"

bool table_transaction_merges_on_read(const struct table_transaction *transaction)
{
    if (transaction->config->mode == MODE_UNSAID)
        return table_snapshot_mode(&transaction->snapshot) == MODE_MERGE_ON_READ;
    return transaction->config->mode == MODE_MERGE_ON_READ &&
           !delta_property_is_off(transaction->snapshot.metadata, DELTA_VECTORS_PROPERTY);
}

static json_t *new_metadata(const struct table_transaction *transaction)
{
    return json_pack("{s:s,s:{s:s,s:{}},s:s,s:o,s:{},s:I}", "id", transaction->run.text, "format",
                     "provider", "parquet", "options", "schemaString",
                     "{\"type\":\"struct\",\"fields\":[]}", "partitionColumns",
                     tree_of_texts(transaction->schema->partitions), "configuration", "createdTime",
                     delta_now());
}

static bool check_fit(const struct table_transaction *transaction, struct error *error)
{
    const struct table_schema *ours = transaction->schema, *theirs = &transaction->snapshot.schema;
    if (!text_list_equal(ours->partitions, theirs->partitions))
        return error_data(error, "the table now has other partition columns");
    for (const struct data_type *column = theirs->root.children;
         column < theirs->root.children + theirs->root.count; column++) {
        const struct data_type *our = type_child(&ours->root, column->name);
        if (our ? !table_schema_agrees(our, column, error)
                : column->is_required && !error_data(error, "the table's column %s may not be null",
                                                     phrase_quoted(column->name).text))
            return false;
    }
    for (size_t i = 0; !transaction->config->adds_columns && i < ours->root.count; i++)
        if (!type_child(&theirs->root, ours->root.children[i].name))
            return error_data(error, "the table has no column %s",
                              phrase_quoted(ours->root.children[i].name).text);
    return true;
}

static void add_columns(const struct table_transaction *transaction, json_t *metadata,
                        json_t *protocol)
{
    const struct data_type *ours = &transaction->schema->root,
                           *theirs = &transaction->snapshot.schema.root;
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
static void note_mode(const struct table_transaction *transaction, json_t *metadata,
                      json_t *protocol)
{
    const json_t *planned = transaction->planned.actions;
    int mode = transaction->config->mode;
    if (mode && transaction->schema && (transaction->snapshot.version < 0 || !transaction->planner))
        set_property(metadata, DELTA_MODE_PROPERTY, delete_mode_names[mode - 1]);
    for (size_t i = 0; i < json_array_size(planned); i++) {
        if (!delta_action_vector(json_object_get(json_array_get(planned, i), "add")))
            continue;
        /* A restore brings old vectors back, which is no reason to allow new ones. */
        if (!transaction->metadata)
            set_property(metadata, DELTA_VECTORS_PROPERTY, "true");
        delta_protocol_require(protocol, "deletionVectors");
        return;
    }
}

static bool removes_rows(const json_t *actions)
{
    const json_t *remove = delta_log_action(actions, "remove");
    return remove && delta_action_changes_data(remove);
}

static void append_if_changed(json_t *actions, const char *kind, json_t *next, const json_t *former)
{
    if (!json_equal(next, former))
        json_array_append_new(actions, json_pack("{s:O}", kind, next));
    json_decref(next);
}

bool table_transaction_define(const struct table_transaction *transaction, json_t *actions,
                              struct error *error)
{
    const struct table_snapshot *snapshot = &transaction->snapshot;
    bool exists = snapshot->version >= 0;
    if (!exists && !transaction->schema)
        return true;
    if (exists && !(delta_protocol_allows_writing(snapshot->protocol, snapshot->metadata,
                                                  &snapshot->schema, error) &&
                    (!removes_rows(transaction->planned.actions) ||
                     delta_protocol_allows_removing(snapshot->metadata, error))))
        return error_prefix(error, "%s: ", snapshot->folder);
    if (exists && transaction->schema && !check_fit(transaction, error))
        return error_prefix(
            error, "%s: nothing was written, because another writer changed the schema meanwhile: ",
            snapshot->folder);
    json_t *metadata = transaction->metadata ? json_deep_copy(transaction->metadata)
                       : exists              ? json_deep_copy(snapshot->metadata)
                                             : new_metadata(transaction);
    json_t *protocol = exists
                           ? json_deep_copy(snapshot->protocol)
                           : json_pack("{s:i,s:i}", "minReaderVersion", 1, "minWriterVersion", 2);
    if (transaction->schema)
        add_columns(transaction, metadata, protocol);
    note_mode(transaction, metadata, protocol);
    append_if_changed(actions, "protocol", protocol, snapshot->protocol);
    append_if_changed(actions, "metaData", metadata, snapshot->metadata);
    return true;
}
