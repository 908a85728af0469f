/* append, replace and merge: from records to a transaction. Where columns are to be inferred, the
 * records are held until the whole batch has been seen. Other threads prepare most rows
 * (ops/table/foresight.h): the decoders where the columns are known from the start and cannot
 * change, and otherwise tasks as the held records come back. */
#include "ops/table/verbs.h"

#include "base/machine.h"
#include "input/op_field.h"
#include "io/process/followed.h"
#include "lake/types/inference.h"
#include "operator/output/batch_files.h"
#include "operator/output/column_types.h"
#include "ops/table/columns/declaration.h"
#include "ops/table/foresight.h"
#include "ops/table/held_records.h"
#include "ops/table/merge.h"
#include "ops/table/positions.h"
#include "ops/table/writing.h"
#include "trace/recorder.h"

enum ingest_kind {
    INGEST_APPEND,
    INGEST_REPLACE,
    INGEST_MERGE
};

struct ingest {
    struct stream_operator base;
    enum ingest_kind kind;
    struct context *context;
    const struct table_config *config;
    struct table_transaction *transaction;
    struct table_declaration declaration;
    struct slice slice_text;
    size_t op_column;
    bool existed, decoders_prepare;
    uint64_t *deleted;
    struct table_positions positions;
    struct column_binder binder;
    struct table_deletion deletion;
    struct table_merge merge;
    struct arena arena;

    /* For the commit at hand. */
    struct table_schema schema;
    struct column_inference inference; /* Zero unless it is going on. */
    struct datum_caster text_caster;
    struct held_records held;
    struct foresight foresight;
    struct data_file_writer writer;
    struct row_filter slice;
    struct respeller respeller;
    bool has_records;
    uint64_t accepted;
    int64_t due;
    struct arena columns;
};

static void warn_of_unread_times(const struct ingest *self)
{
    const struct settings *settings = self->context->settings;
    const struct data_type *root = &self->schema.root;
    bool may_use = settings->input.conditions.count || settings->input.assignments.count ||
                   self->config->order.count || self->config->replace_where ||
                   table_schema_has_kind(root, TYPE_DATE) ||
                   table_schema_has_kind(root, TYPE_TIMESTAMP) ||
                   table_schema_has_kind(root, TYPE_LOCAL_TIMESTAMP);
    if (!may_use && (settings->input.time_format || settings->input_zone) &&
        !self->context->rows_stored)
        context_warn(self->context,
                     "%s: --%s has no effect, since no column is a date or a timestamp; times are "
                     "strings unless --schema says otherwise",
                     self->config->folder,
                     settings->input.time_format ? "time-format" : "input-tz");
}

static bool settle_schema(struct ingest *self, struct error *error)
{
    struct table_transaction *transaction = self->transaction;
    if (!table_writing_settle_schema(transaction, &self->schema, &self->columns, error))
        return false;
    warn_of_unread_times(self);
    column_binder_set_columns(&self->binder, &self->schema.root);
    self->writer = (struct data_file_writer){
        .transaction = transaction, .schema = &self->schema, .draft = &transaction->change.given};
    self->writer.preparer.shredder.caster.time_format = self->respeller.caster.time_format;
    if (!data_file_writer_prepare(&self->writer, error))
        return false;
    foresight_init(&self->foresight, &self->binder, &self->writer);
    if (!row_filter_init(&self->slice, "--replace-where", self->deletion.conditions,
                         &self->schema.root, &(struct time_style){0}, self->context, error))
        return false;
    return self->kind != INGEST_MERGE || table_merge_begin(&self->merge, &self->schema, error);
}

/* Lists the fields that need no column: _op, and those that give a record's offset and source. The
 * last two do get columns if the table is made from whatever the records have. */
static void spare_fields(struct ingest *self, bool takes_all)
{
    const struct table_config *config = self->config;
    self->binder.spared = (struct text_list){0};
    arena_append(&self->columns, &self->binder.spared, SLICE("_op"));
    if (takes_all || !config->offset_field)
        return;
    arena_append(&self->columns, &self->binder.spared, slice_of(config->offset_field));
    for (size_t i = 0; i < config->sources.count; i++)
        arena_append(&self->columns, &self->binder.spared, config->sources.items[i]);
}

static bool begin_batch(struct ingest *self, struct error *error)
{
    bool takes_all = table_declaration_takes_all(&self->declaration);
    data_file_writer_release(&self->writer);
    row_filter_release(&self->slice);
    arena_reset(&self->columns);
    self->has_records = false;
    self->accepted = 0;

    spare_fields(self, takes_all);
    if (!table_declare(&self->declaration, &self->schema, &self->columns, error))
        return false;
    if (!takes_all && !self->config->adds_columns)
        return settle_schema(self, error);
    column_binder_set_columns(&self->binder, &self->schema.root);
    self->inference = (struct column_inference){
        .schema = &self->schema, .binder = &self->binder, .arena = &self->columns};
    if (self->declaration.types_text)
        self->inference.text_caster = &self->text_caster;
    held_records_release(&self->held);
    held_records_init(&self->held, &self->inference, context_requested(self->context, 0)->count,
                      &self->context->budget);
    return true;
}

/* Refuses a record outside --replace-where. Its values are tested as the table will give them back,
 * so that the next replace finds the row in the same slice. */
static bool check_slice(struct ingest *self, struct error *error)
{
    struct row_filter *slice = &self->slice;
    bool holds;
    respeller_clear(&self->respeller);
    struct value *row =
        arena_alloc(&self->respeller.caster.arena, self->schema.root.count * sizeof *row);
    for (const int *column = slice->column_of; column < slice->column_of + slice->fields.count;
         column++)
        if (!respell(&self->respeller, &self->schema.root.children[*column],
                     &self->binder.row[*column], &row[*column], error))
            return false;
    if (!row_filter_test_values(slice, row, &holds, error))
        return false;
    if (!holds)
        return error_data(error, "this record is outside --replace-where, so a rerun would "
                                 "double it; leave such records out with --where");
    return true;
}

static bool check_row(struct ingest *self, const struct prepared_row *prepared, struct error *error)
{
    if (prepared)
        return data_file_writer_check_prepared(&self->writer, prepared, error);
    if (self->config->is_partial)
        return table_merge_check_part(&self->merge, &self->writer, error);
    return data_file_writer_check(&self->writer, self->binder.row, error);
}

static bool check_record(struct ingest *self, const struct entry *entry, bool deletes,
                         const struct prepared_row *prepared, struct error *error)
{
    if (prepared && !self->slice.count)
        return data_file_writer_check_prepared(&self->writer, prepared, error);
    const struct value *op = &entry->cells[self->op_column].value;
    if (self->kind == INGEST_MERGE && !check_op(op, error))
        return false;
    column_binder_load(&self->binder, &entry->record);
    if (!column_binder_bind(&self->binder, deletes, error))
        return false;
    if (!deletes && !check_row(self, prepared, error)) {
        if (!self->context->rejects)
            table_declaration_advise(&self->declaration, &self->schema, self->binder.row, error);
        return false;
    }
    if (self->slice.count && !check_slice(self, error))
        return false;
    return self->kind != INGEST_MERGE || table_merge_check(&self->merge, deletes, error);
}

/* What is skipped is checked too if there is --rejects, so that a rerun writes that file again. */
static bool store(void *ingest, const struct entry *entry, const void *prepared,
                  struct error *error)
{
    struct ingest *self = ingest;
    bool is_new;
    bool deletes = self->kind == INGEST_MERGE && op_is(&entry->cells[self->op_column].value, 'd');
    if (!table_positions_read(&self->positions, entry, &is_new, error))
        return context_reject(self->context, &entry->record, error);
    if ((is_new || self->context->rejects) && !check_record(self, entry, deletes, prepared, error))
        return context_reject(self->context, &entry->record, error);
    if (!is_new) {
        ++*self->positions.skipped;
        return true;
    }
    table_positions_accept(&self->positions);
    self->accepted++;
    if (self->kind == INGEST_MERGE) {
        table_merge_put(&self->merge, &entry->record, &entry->cells[self->op_column].value);
    } else {
        self->transaction->change.given.rows_added++;
        if (!data_file_writer_put(&self->writer, error))
            return false;
    }
    return workspace_relieve(&self->context->workspace, error);
}

/* A typed input says what the columns are, whichever its records have had. */
static void add_typed_fields(struct ingest *self)
{
    struct text_list picked = self->context->settings->fields;
    if (!picked.count)
        context_list_fields(self->context, !self->has_records, &self->binder.fields);
    for (size_t i = 0; i < picked.count; i++)
        fields_add(&self->binder.fields, picked.items[i], value_null());
}

/* A CSV file with only a header still says what the columns are. */
static bool end_inference(struct ingest *self, struct error *error)
{
    const struct shape *header = self->context->inputs[0].first_shape;
    struct text_list names = self->context->settings->fields;
    if (!names.count && header)
        names = header->names;
    bool typed = self->context->inputs[0].columns != NULL;
    struct buffer untyped = {0}, doubtful = {0};
    if (!held_records_settle(&self->held, error))
        return false;
    fields_clear(&self->binder.fields);
    for (size_t i = 0; !self->has_records && header && header->delimiter && i < names.count; i++)
        fields_add(&self->binder.fields, names.items[i], value_null());
    if (typed)
        add_typed_fields(self);
    column_inference_add(&self->inference);
    struct input_typer typer = context_input_typer(self->context, 0);
    column_inference_finish(&self->inference, typed ? &typer.base : NULL, &untyped, &doubtful);
    if (untyped.size && !(header && header->delimiter))
        context_warn(
            self->context,
            "%s: no record had a value for %.500s, so the type is string; --schema gives another",
            self->config->folder, buffer_text(&untyped));
    if (doubtful.size)
        context_warn(self->context,
                     "%s: values such as 1e3 in %.500s may be numbers or codes, so the type is "
                     "string; --schema or etable alter --type gives another",
                     self->config->folder, buffer_text(&doubtful));
    buffer_release(&doubtful);
    buffer_release(&untyped);
    if (!self->schema.root.count && !self->has_records)
        return true;
    struct held_record_taker taker = {.take = store, .self = self};
    if (self->kind != INGEST_MERGE)
        taker.digester = &self->foresight.digester;
    return settle_schema(self, error) && held_records_replay(&self->held, taker, error);
}

/* Under efollow a batch with no rows changes nothing, unless it is meant to empty the table. */
static bool has_changes(struct ingest *self)
{
    if (self->accepted)
        return true;
    bool may_empty = self->kind == INGEST_REPLACE && self->context->settings->allow_empty &&
                     self->positions.followed && followed_table_try_once(self->positions.followed);
    return may_empty && file_set_count(&self->transaction->snapshot.files);
}

static bool end_batch(struct ingest *self, struct error *error)
{
    struct table_transaction *transaction = self->transaction;
    if (self->inference.schema && !end_inference(self, error))
        return false;
    if (!data_file_writer_flush(&self->writer, error))
        return false;
    if (!self->schema.root.count && !followed()->job)
        context_warn(self->context, "%s: there were no records and no --schema, so %s",
                     self->config->folder,
                     self->existed ? "nothing was changed" : "no table was made");
    table_positions_report(&self->positions);
    if (!self->schema.root.count)
        return true;
    bool is_to_commit;
    if (!table_positions_hand_over(&self->positions, has_changes(self), &is_to_commit, error))
        return false;
    if (!is_to_commit)
        return true;
    transaction->change.schema = &self->schema;
    if (!table_transaction_plan(transaction, error))
        return false;
    if (!transaction->change.schema) /* Another run has committed this batch. */
        *self->positions.skipped += self->accepted;
    if (self->kind == INGEST_MERGE)
        table_merge_report(&self->merge);
    self->context->rows_stored +=
        transaction->change.given.rows_added + transaction->change.planned.rows_added;
    if (self->deleted)
        *self->deleted += transaction->change.planned.rows_deleted;
    return true;
}

/* Dead letters go first: a crash in between must not lose what the offsets have passed. */
static bool commit_if_due(struct stream_operator *base, int64_t silence, struct error *error)
{
    struct ingest *self = (struct ingest *)base;
    (void)silence;
    if (!self->config->commit_every.given || !self->has_records ||
        machine_steady_clock() < self->due)
        return true;
    return end_batch(self, error) && context_show_dead_letters(self->context, error) &&
           table_transaction_commit(self->transaction, error) && begin_batch(self, error);
}

static bool take_record(struct ingest *self, const struct entry *entry, struct error *error)
{
    if (self->kind != INGEST_MERGE && !self->config->ignore_op &&
        !check_is_fact(entry, &entry->cells[self->op_column].value, error))
        return false;
    if (self->inference.schema)
        return held_records_add(&self->held, entry, error);
    return store(self, entry, self->decoders_prepare ? entry->cells->digest : NULL, error);
}

/* Most of the work on a record has been done on another core, which has the result. */
static void prefetch(const struct ingest *self, struct entries entries, size_t index)
{
    enum {
        AHEAD = 6
    };
    if (!self->decoders_prepare) {
        entries_prefetch(entries, index);
        return;
    }
    entries_prefetch_cells(entries, index);
    const char *row =
        index + AHEAD < entries.count ? entries_at(entries, index + AHEAD)->cells->digest : NULL;
    for (size_t line = 0; row && line < 4; line++)
        __builtin_prefetch(row + line * CACHE_LINE);
}

static bool take(struct stream_operator *base, size_t input, struct entries entries,
                 struct error *error)
{
    struct ingest *self = (struct ingest *)base;
    (void)input;
    if (!commit_if_due(base, 0, error))
        return false;
    if (!self->has_records)
        self->due = time_add(machine_steady_clock(), self->config->commit_every.nanoseconds);
    self->has_records = true;
    for (size_t i = 0; i < entries.count; i++) {
        prefetch(self, entries, i);
        if (!take_record(self, entries_at(entries, i), error))
            return false;
    }
    return true;
}

/* Any old version can be restored, so a table keeps the lineage of all that was ever put in it. */
static void declare_lineage(struct ingest *self)
{
    struct text_list columns = {0};
    for (size_t i = 0; i < self->schema.root.count; i++)
        arena_append(&self->columns, &columns, self->schema.root.children[i].name);
    for (size_t i = 0; i < self->config->keys.count; i++)
        trace_dependency(self->context->recorder, ALL_ROWS, 0, self->config->keys.items[i],
                         DEPENDENCY_GROUP_BY, false);
    for (size_t i = 0; i < self->config->order.count; i++)
        trace_dependency(self->context->recorder, ALL_ROWS, 0, self->config->order.items[i],
                         DEPENDENCY_FILTER, false);
    if (columns.count)
        trace_output(self->context->recorder, self->config->folder, columns, true, self->existed);
}

/* Under efollow, replace is for a table that is written whole, or a slice that is the batch's. */
static void warn_of_replaced_batches(const struct ingest *self)
{
    struct context *context = self->context;
    const struct table_transaction *transaction = self->transaction;
    if (!followed()->job || self->kind != INGEST_REPLACE || self->positions.is_repeat)
        return;
    uint64_t deleted = transaction->change.planned.rows_deleted;
    if (context->reads_batch && deleted && !batch_is_named_in(self->slice_text))
        context_warn(context,
                     "%s: this batch alone has replaced %s rows; unless each batch is all of "
                     "them, use etable append or etable merge",
                     self->config->folder, phrase_count(deleted).text);
    bool is_stale = !self->accepted && file_set_count(&transaction->snapshot.files);
    if (!context->reads_batch && is_stale && !context->settings->allow_empty)
        context_warn(context,
                     "%s: there were no records, so the table keeps its old rows; to remove them, "
                     "add --allow-empty",
                     self->config->folder);
}

static bool finish(struct stream_operator *base, struct error *error)
{
    struct ingest *self = (struct ingest *)base;
    if (!end_batch(self, error))
        return false;
    table_positions_report_rejects(&self->positions);
    warn_of_replaced_batches(self);
    declare_lineage(self);
    uint64_t deleted = self->transaction->change.planned.rows_deleted;
    if (self->accepted || !deleted || self->context->settings->allow_empty)
        return true;
    if (!self->context->inputs[0].has_content)
        return context_allows_empty(self->context, self->config->folder, error);
    context_warn(
        self->context,
        "%s: no record was kept, so %s rows were replaced with none; etable restore brings "
        "them back",
        self->config->folder, phrase_count(deleted).text);
    return true;
}

static bool set_up(struct ingest *self, struct error *error)
{
    static const enum table_operation operations[] = {[INGEST_APPEND] = OPERATION_APPEND,
                                                      [INGEST_REPLACE] = OPERATION_REPLACE,
                                                      [INGEST_MERGE] = OPERATION_MERGE};
    const struct table_config *config = self->config;
    struct context *context = self->context;
    struct request *request = context_request(context, 0);
    if (self->kind == INGEST_MERGE && !config->keys.count)
        return error_usage(error, "name the key's columns with -k A,B");
    if (self->kind == INGEST_REPLACE && config->offset_field)
        return error_usage(
            error, "--offset-field would skip part of the new slice; number the batch with --txn");
    if (!table_declaration_parse(&self->declaration, config, &self->arena, error))
        return false;
    context_describe(context)->limits_itself = true; /* Files are cut to fit. */
    context_describe(context)->needs_types = true;
    context_describe(context)->batches.adds_up = self->kind == INGEST_APPEND;
    self->transaction = table_writing_begin(context, config, operations[self->kind], error);
    if (!self->transaction ||
        !table_positions_init(&self->positions, self->transaction, context, config, error))
        return false;
    self->declaration.snapshot = &self->transaction->snapshot;
    if (!table_declaration_check(&self->declaration, context->reporter, error))
        return false;
    self->transaction->change.replaces_schema = config->overwrites_schema;
    self->existed = self->transaction->snapshot.version >= 0;
    if (followed()->job && self->kind == INGEST_APPEND && !self->existed && !config->schema)
        return error_usage(error,
                           "%s: under efollow a new table needs --schema, as in 'id long, at "
                           "timestamp', since its first batch may not show every column and type",
                           config->folder);
    request->writes_records = true;
    self->op_column = request_op(request);
    for (size_t i = 0; i < context->settings->fields.count; i++)
        request_column(request, (struct column){context->settings->fields.items[i], COLUMN_VALUE,
                                                NEED_EXPECTED});
    self->slice_text = slice_of(config->replace_where ? config->replace_where : "");
    if (config->replace_where &&
        !expr_parse(self->slice_text, &(struct text_list){0}, &self->arena, error))
        return error_prefix(error, "--replace-where: ");
    if (self->kind == INGEST_MERGE)
        table_merge_init(&self->merge, self->transaction, context, config, &self->binder);
    if (self->kind == INGEST_REPLACE)
        table_deletion_init(&self->deletion, self->transaction, context, "--replace-where",
                            (struct text_list){&self->slice_text, config->replace_where != NULL});
    if (self->kind != INGEST_APPEND)
        self->deleted = stats_counter(&context->stats, "deleted", COUNTER_NOTE);
    if (config->commit_every.given)
        self->base.idle_interval = MAX(config->commit_every.nanoseconds / 8, MILLISECOND);
    self->respeller.caster.time_format = context->inputs[0].time_format;
    /* Times are only tried here, so any doubts about them wait until they are stored. */
    self->text_caster.time_format = context->inputs[0].time_format;
    self->text_caster.time_format.doubts = NULL;
    self->text_caster.time_format.watch = NULL;
    self->text_caster.time_format.digits = NULL;
    if (!begin_batch(self, error))
        return false;
    self->decoders_prepare =
        self->kind != INGEST_MERGE && !self->inference.schema && !config->commit_every.given;
    if (self->decoders_prepare)
        request->digester = &self->foresight.digester;
    return true;
}

static void close_ingest(struct stream_operator *base)
{
    struct ingest *self = (struct ingest *)base;
    held_records_release(&self->held);
    memory_free(self->inference.columns);
    data_file_writer_release(&self->writer);
    row_filter_release(&self->slice);
    row_filter_release(&self->deletion.filter);
    table_merge_release(&self->merge);
    table_positions_release(&self->positions);
    column_binder_release(&self->binder);
    respeller_release(&self->respeller);
    datum_caster_release(&self->text_caster);
    arena_release(&self->columns);
    arena_release(&self->arena);
    memory_free(self);
}

static struct stream_operator *open_ingest(enum ingest_kind kind, struct context *context,
                                           const void *config, struct error *error)
{
    static const struct operator_type type = {
        .take = take, .finish = finish, .close = close_ingest, .idle = commit_if_due};
    struct ingest *self = memory_alloc(sizeof *self);
    *self = (struct ingest){
        .base.type = &type,
        .kind = kind,
        .context = context,
        .config = config,
        .binder = {.picked = context->settings->fields, .nulls = context->settings->dialect.nulls}};
    if (set_up(self, error))
        return &self->base;
    close_ingest(&self->base);
    return NULL;
}

struct stream_operator *table_append_open(struct context *context, const void *config,
                                          struct error *error)
{
    return open_ingest(INGEST_APPEND, context, config, error);
}

struct stream_operator *table_replace_open(struct context *context, const void *config,
                                           struct error *error)
{
    return open_ingest(INGEST_REPLACE, context, config, error);
}

struct stream_operator *table_merge_open(struct context *context, const void *config,
                                         struct error *error)
{
    return open_ingest(INGEST_MERGE, context, config, error);
}
