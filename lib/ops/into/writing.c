#include "ops/into/writing.h"

#include "lake/types/widening.h"
#include "ops/table/verbs.h"
#include "ops/table/writing.h"

static struct context *context_of(const struct into_writing *self)
{
    return self->fetch->replica->context;
}

static struct keyed_cursor all_rows(const struct into_writing *self)
{
    return (struct keyed_cursor){.table = &self->fetch->replica->upsert.table};
}

static bool is_emptied(const struct into_writing *self)
{
    return self->fetch->replica->store->is_emptied;
}

static bool has_changed(const struct into_writing *self, struct keyed_row *row)
{
    uint64_t former = is_emptied(self) ? 0 : former_row_of(row)->record;
    if (!row->live || !former)
        return row->live || former;
    struct record record = keyed_row_contents(row).record;
    return former != (hash_checksum(record_text(&record)) | 1);
}

bool into_writing_has_changes(struct into_writing *self)
{
    struct keyed_cursor cursor = all_rows(self);
    for (struct keyed_row *row; (row = keyed_next(&cursor));)
        if (has_changed(self, row))
            return true;
    return false;
}

/* Columns */

static void review_rows(struct into_writing *self)
{
    struct into_columns *columns = self->fetch->columns;
    do {
        struct keyed_cursor cursor = all_rows(self);
        for (struct keyed_row *row; (row = keyed_next(&cursor));) {
            struct record record = keyed_row_contents(row).record;
            if (row->live && has_changed(self, row))
                into_columns_review(columns, &record);
        }
    } while (into_columns_end_review(columns));
}

/* A Delta table that widens a column in place shuts out some readers, which is its owner's choice.
 */
static bool may_widen_in_place(struct into_writing *self)
{
    const struct table_snapshot *snapshot = &self->transaction->snapshot;
    struct text_list features = table_snapshot_facts(snapshot, &self->arena).features;
    return snapshot->format != &delta_format ||
           text_list_find(features, SLICE("typeWidening")) >= 0;
}

static bool widen_columns(struct into_writing *self, struct error *error)
{
    struct table_snapshot *snapshot = &self->transaction->snapshot;
    struct table_config config = {.folder = self->config.folder,
                                  .compression = self->config.compression};
    struct data_type wider = {.kind = TYPE_STRUCT};
    for (size_t i = 0; i < snapshot->schema.root.count; i++) {
        const struct into_column *column =
            into_column_named(self->fetch->columns, snapshot->schema.root.children[i].name);
        if (type_is_same(&column->stored.type, &column->wanted.type))
            continue;
        struct data_type *type = type_add_child(&wider, &self->arena);
        *type = column->wanted.type;
        type->name = column->name;
        config.rewrites |= !type_widens(&column->stored.type, type);
    }
    if (!wider.count)
        return true;
    config.rewrites |= !may_widen_in_place(self);
    struct buffer text = {0};
    type_write_children(&text, &wider);
    arena_append(&self->arena, &config.types, arena_copy(&self->arena, buffer_slice(&text)));
    buffer_release(&text);
    if (!table_alter_now(context_of(self), &config, error))
        return error_prefix(error, "the log needs %s: ", phrase_quoted(*config.types.items).text);
    return table_snapshot_refresh(snapshot, error);
}

static void add_column(struct into_writing *self, const struct into_column *column)
{
    if (!column->wanted.is_set || type_child(&self->schema.root, column->name))
        return;
    struct data_type *added = type_add_child(&self->schema.root, &self->arena);
    *added = column->wanted.type;
    added->name = column->name;
}

/* New columns come in the log's order, those of --schema too. */
static bool choose_schema(struct into_writing *self, struct error *error)
{
    struct into_columns *columns = self->fetch->columns;
    struct table_declaration partitions = *self->declaration;
    partitions.columns.count = 0;
    if (!table_declare(&partitions, &self->schema, &self->arena, error))
        return false;
    for (size_t i = 0; i < columns->listed.count; i++)
        add_column(self, into_column_named(columns, columns->listed.items[i]));
    for (size_t i = 0; i < columns->count; i++)
        add_column(self, columns->items[i]);
    return true;
}

static bool has_key_columns(const struct into_writing *self)
{
    for (size_t i = 0; i < self->config.keys.count; i++)
        if (!type_child(&self->schema.root, self->config.keys.items[i]))
            return false;
    return true;
}

/* Rows */

static bool merge_row(struct into_writing *self, struct keyed_row *row, struct error *error)
{
    struct record record =
        row->live ? keyed_row_contents(row).record : row_fetch_key_of(self->fetch, row);
    struct value op = value_of(VALUE_TEXT, row->live ? SLICE("c") : SLICE("d"));
    if (!workspace_check(&context_of(self)->workspace, error))
        return false;
    column_binder_load(&self->binder, &record);
    /* A patch may have set a field that --fields leaves out. */
    bool is_lenient = context_of(self)->settings->fields.count > 0;
    if (!column_binder_bind(&self->binder, is_lenient, error) ||
        !table_merge_check(&self->merge, !row->live, error))
        return error_prefix(error,
                            "%s: nothing was written, because of the row %s: ", self->config.folder,
                            phrase_quoted(record_text(&record)).text);
    table_merge_put(&self->merge, &record, &op);
    return true;
}

static bool merge_rows(struct into_writing *self, struct error *error)
{
    table_merge_init(&self->merge, self->transaction, context_of(self), &self->config,
                     &self->binder);
    self->merge.removes_all = is_emptied(self);
    self->merge.unconcerned = &self->fetch->unconcerned;
    column_binder_set_columns(&self->binder, &self->schema.root);
    if (!table_merge_begin(&self->merge, &self->schema, error))
        return false;
    struct keyed_cursor cursor = all_rows(self);
    for (struct keyed_row *row; (row = keyed_next(&cursor));)
        if (has_changed(self, row) && !merge_row(self, row, error))
            return false;
    return workspace_check(&context_of(self)->workspace, error);
}

bool into_writing_prepare(struct into_writing *self, struct error *error)
{
    struct into_columns *columns = self->fetch->columns;
    self->config = *self->declaration->config;
    self->config.keys = self->fetch->replica->key;
    if (columns->needs_review)
        review_rows(self);
    if (!widen_columns(self, error) || !choose_schema(self, error))
        return false;
    bool exists = self->transaction->snapshot.version >= 0;
    if (!exists && !(columns->listed.count && has_key_columns(self)))
        return true;
    if (!has_key_columns(self)) /* Then it has no rows, and gets none. */
        self->config.keys.count = 0;
    if (!table_writing_settle_schema(self->transaction, &self->schema, &self->arena, error))
        return false;
    self->transaction->change.schema = &self->schema;
    return merge_rows(self, error);
}

void into_writing_release(struct into_writing *self)
{
    table_merge_release(&self->merge);
    column_binder_release(&self->binder);
    arena_release(&self->arena);
}
