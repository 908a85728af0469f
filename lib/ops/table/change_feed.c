#include "ops/table/change_feed.h"

#define TYPE_COLUMN "_change_type"

bool change_feed_init(struct change_feed *feed, struct table_transaction *transaction,
                      const struct table_schema *schema, const struct time_format *format,
                      struct error *error)
{
    const struct table_snapshot *snapshot = &transaction->snapshot;
    const struct snapshot_operations *operations = &snapshot->format->snapshots;
    *feed = (struct change_feed){0};
    if (snapshot->version < 0 || !operations->keeps_changes || !operations->keeps_changes(snapshot))
        return true;
    if (type_child(&schema->root, SLICE(TYPE_COLUMN)))
        return error_data(error, "%s keeps change data, and so cannot have a column " TYPE_COLUMN,
                          snapshot->folder);
    if (!table_schema_holds_all(schema, &snapshot->schema, error))
        return error_prefix(error, "%s: ", snapshot->folder);
    feed->is_kept = true;
    feed->schema = table_schema_copy(schema, &feed->arena);
    struct data_type *root = &feed->schema.root;
    *type_add_child(root, &feed->arena) =
        (struct data_type){.name = SLICE(TYPE_COLUMN), .kind = TYPE_STRING};
    type_lay_out(root);
    feed->row = arena_alloc(&feed->arena, root->count * sizeof *feed->row);
    feed->scanned = arena_alloc(&feed->arena, root->count * sizeof *feed->scanned);
    feed->writer = (struct data_file_writer){.transaction = transaction,
                                             .schema = &feed->schema,
                                             .draft = &transaction->change.planned,
                                             .holds_changes = true,
                                             .preparer.shredder.caster.time_format = *format};
    return true;
}

void change_feed_release(struct change_feed *feed)
{
    data_file_writer_release(&feed->writer);
    arena_release(&feed->arena);
    *feed = (struct change_feed){0};
}

bool change_feed_add(struct change_feed *feed, const struct value *row, enum row_change change,
                     struct error *error)
{
    static const char *const names[] = {[ROW_INSERTED] = "insert",
                                        [ROW_DELETED] = "delete",
                                        [ROW_BEFORE_UPDATE] = "update_preimage",
                                        [ROW_AFTER_UPDATE] = "update_postimage"};
    if (!feed->is_kept)
        return true;
    size_t last = feed->schema.root.count - 1;
    memcpy(feed->row, row, last * sizeof *row);
    feed->row[last] = value_of(VALUE_TEXT, slice_of(names[change]));
    return data_file_writer_check(&feed->writer, feed->row, error) &&
           data_file_writer_put(&feed->writer, error);
}

bool change_feed_add_scanned(struct change_feed *feed, struct file_scan *scan,
                             enum row_change change, struct error *error)
{
    if (!feed->is_kept)
        return true;
    struct data_type columns = feed->schema.root;
    columns.count--;
    return file_scan_row(scan, &columns, feed->scanned, error) &&
           change_feed_add(feed, feed->scanned, change, error);
}

bool change_feed_add_given(struct change_feed *feed, struct error *error)
{
    if (!feed->is_kept)
        return true;
    const struct table_transaction *transaction = feed->writer.transaction;
    const struct table_draft *given = &transaction->change.given;
    if (!given->count)
        return true;
    struct file_scan scan = {.folder = transaction->options.folder,
                             .columns = &transaction->change.schema->root};
    bool added = true;
    for (size_t i = 0; added && i < given->count; i++) {
        added = file_scan_open(&scan, given->edits[i].file, error);
        while (added && file_scan_next(&scan))
            added = change_feed_add_scanned(feed, &scan, ROW_INSERTED, error);
    }
    file_scan_release(&scan);
    return added;
}

bool change_feed_flush(struct change_feed *feed, struct error *error)
{
    return !feed->is_kept || data_file_writer_flush(&feed->writer, error);
}
