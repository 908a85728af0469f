#include "ops/table/removal.h"

#include "lake/delta/vector.h"

/* A json column is copied as the string that it is. */
static void start_copier(struct table_copier *copier)
{
    struct table_transaction *transaction = copier->transaction;
    struct data_type *root = &copier->schema.root;
    copier->schema = table_schema_copy(&transaction->snapshot.schema, &copier->arena);
    for (size_t i = 0; i < root->count; i++)
        if (root->children[i].kind == TYPE_JSON)
            root->children[i].kind = TYPE_STRING;
    type_lay_out(root);
    copier->row = arena_alloc(&copier->arena, root->count * sizeof *copier->row);
    copier->scan = (struct file_scan){.folder = transaction->config->folder, .columns = root};
    copier->writer.transaction = transaction;
    copier->writer.schema = &copier->schema;
    copier->writer.draft = &transaction->planned;
}

static bool copy_row(struct table_copier *copier, struct error *error)
{
    for (size_t i = 0; i < copier->schema.root.count; i++) {
        const struct value *value = file_scan_value(&copier->scan, i, error);
        if (!value)
            return false;
        copier->row[i] = *value;
    }
    return (data_file_writer_check(&copier->writer, copier->row, error) ||
            file_scan_locate(&copier->scan, error)) &&
           data_file_writer_put(&copier->writer, error);
}

bool table_copier_move(struct table_copier *copier, const json_t *add,
                       const struct row_set *skipped, struct error *error)
{
    if (!copier->row)
        start_copier(copier);
    delta_action_remove(copier->transaction->planned.actions, add, !copier->writer.only_moves);
    bool copied = file_scan_open(&copier->scan, add, error);
    while (copied && file_scan_next(&copier->scan))
        copied = (skipped && row_set_has(skipped, copier->scan.row)) || copy_row(copier, error);
    return copied;
}

void table_copier_release(struct table_copier *copier)
{
    data_file_writer_release(&copier->writer);
    file_scan_release(&copier->scan);
    arena_release(&copier->arena);
}

static void add_with_vector(json_t *actions, const json_t *add, const struct file_scan *scan)
{
    json_t *again = json_deep_copy(add);
    json_object_set_new(again, "dataChange", json_true());
    json_object_set_new(again, "stats", delta_statistics_loosened(add, scan->file.rows));
    json_object_set_new(again, "deletionVector", delta_vector_describe(&scan->deleted));
    json_array_append_new(actions, json_pack("{s:o}", "add", again));
}

static bool remove_from(struct table_removal *removal, const json_t *add, struct file_scan *scan,
                        struct table_copier *copier, struct error *error)
{
    struct table_draft *planned = &removal->transaction->planned;
    if (!file_scan_open(scan, add, error))
        return false;
    uint64_t before = scan->deleted.count;
    for (bool picked; file_scan_next(scan);) {
        if (!removal->picks(removal, scan, &picked, error))
            return false;
        if (picked)
            row_set_add(&scan->deleted, scan->row);
    }
    planned->rows_deleted += scan->deleted.count - before;
    if (scan->deleted.count == before)
        return true;
    bool has_rest = scan->deleted.count < scan->file.rows;
    if (has_rest && !table_transaction_merges_on_read(removal->transaction))
        return table_copier_move(copier, add, &scan->deleted, error) &&
               data_file_writer_flush(&copier->writer, error);
    delta_action_remove(planned->actions, add, true);
    if (has_rest)
        add_with_vector(planned->actions, add, scan);
    return true;
}

bool table_remove_rows(struct table_removal *removal, struct error *error)
{
    struct table_snapshot *snapshot = &removal->transaction->snapshot;
    struct file_scan scan = {.folder = snapshot->folder, .columns = &snapshot->schema.root};
    struct table_copier copier = {.transaction = removal->transaction};
    const json_t *add;
    bool removed = true;
    EACH_MEMBER (snapshot->files, add)
        removed = removed && (!removal->planner.concerns(&removal->planner, add) ||
                              remove_from(removal, add, &scan, &copier, error));
    table_copier_release(&copier);
    file_scan_release(&scan);
    return removed;
}

static bool deletion_picks(struct table_removal *removal, struct file_scan *scan, bool *picked,
                           struct error *error)
{
    return row_filter_test(&((struct table_deletion *)removal)->filter, scan, picked, error);
}

static bool deletion_concerns(struct table_planner *planner, const json_t *add)
{
    return row_filter_may_match(&((struct table_deletion *)planner)->filter, add);
}

static bool plan_deletion(struct table_planner *planner, struct error *error)
{
    struct table_deletion *self = (struct table_deletion *)planner;
    const struct table_transaction *transaction = self->removal.transaction;
    row_filter_release(&self->filter);
    self->schema = transaction->snapshot.schema;
    return transaction->snapshot.version < 0 ||
           (row_filter_init(&self->filter, self->option, self->conditions, &self->schema.root,
                            &(struct time_style){0}, transaction->context, error) &&
            table_remove_rows(&self->removal, error));
}

void table_deletion_init(struct table_deletion *deletion, struct table_transaction *transaction,
                         const char *option, struct text_list conditions)
{
    struct buffer text = {0};
    *deletion =
        (struct table_deletion){{{plan_deletion, deletion_concerns}, transaction, deletion_picks},
                                option,
                                .conditions = conditions};
    transaction->planner = &deletion->removal.planner;
    for (size_t i = 0; i < conditions.count; i++)
        buffer_printf(&text, conditions.count > 1 ? "%s(%.*s)" : "%s%.*s", i ? " and " : "",
                      SLICE_ARGS(conditions.items[i]));
    if (text.size)
        json_object_set_new(transaction->parameters, "predicate",
                            json_stringn(text.data, text.size));
    buffer_release(&text);
}
