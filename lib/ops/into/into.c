#include "ops/into/into.h"

#include "io/process/followed.h"
#include "operator/followed_table.h"
#include "ops/cdc/log/digest.h"
#include "ops/into/backlog.h"
#include "ops/into/writing.h"
#include "ops/table/writing.h"
#include "trace/recorder.h"

struct into {
    struct stream_operator base;
    struct context *context;
    const struct cdc_config *config;
    struct table_config table;
    const char *name;
    struct table_transaction *transaction;
    struct table_declaration declaration;
    struct followed_table *followed; /* NULL unless it runs under efollow. */

    struct log log;
    struct log_digester digester;
    struct sequence sequence;
    struct tables tables;
    struct replica *replica;
    struct replica_store store;
    bool has_applied;
    uint64_t *deleted;

    struct ledger ledger;
    struct backlog backlog;
    struct stamp_files stamps;
    struct into_columns columns;
    struct row_fetch fetch;
    struct into_writing writing;
};

static struct into *into_of(struct replica_store *store)
{
    return (struct into *)((char *)store - offsetof(struct into, store));
}

/* The ledger's head. The log's position comes first, so that it can be read alone. */

static void encode_head(struct into *self, struct buffer *head)
{
    bool is_used_up = !self->context->stats.rejected && !*self->sequence.after_stop;
    sequence_encode(&self->sequence, head);
    log_encode(&self->log, head);
    replica_encode(self->replica, head);
    into_columns_encode(&self->columns, head);
    stamp_files_encode(&self->stamps, head);
    backlog_encode(&self->backlog, is_used_up, head);
}

static bool decode_head(struct into *self, struct byte_reader *head, struct error *error)
{
    const uint64_t state_format = 2;
    sequence_decode(&self->sequence, head, state_format);
    const struct log_dialect *saved = log_decode(&self->log, head, state_format);
    replica_decode(self->replica, head);
    into_columns_decode(&self->columns, head);
    stamp_files_decode(&self->stamps, head);
    backlog_decode(&self->backlog, head);
    if (head->damaged || head->rest.size)
        return ledger_damaged(&self->ledger, error);
    if (saved && saved != self->log.dialect)
        return error_data(error,
                          "%s: the table follows a log of --dialect %s, and was left as it is; use "
                          "the same, or another table",
                          self->table.folder, saved->name);
    return true;
}

static bool read_head(struct into *self, struct error *error)
{
    struct buffer bytes = {0};
    struct byte_reader head;
    bool is_read = ledger_read_head(&self->ledger, &bytes, &head, error) &&
                   (!self->ledger.last_run || decode_head(self, &head, error));
    buffer_release(&bytes);
    return is_read;
}

static bool write_head(struct into *self, struct error *error)
{
    struct buffer head = {0};
    encode_head(self, &head);
    bool is_written = ledger_write_head(&self->ledger, buffer_slice(&head), error);
    buffer_release(&head);
    return is_written;
}

/* The key */

static bool is_the_key(struct into *self, struct text_list names)
{
    struct text_list key = self->replica->key;
    if (text_list_equal(names, key))
        return true;
    for (size_t i = 0; i < names.count; i++)
        if (text_list_find(key, into_column_named(&self->columns, names.items[i])->name) < 0)
            return false;
    return names.count == key.count;
}

static bool choose_key(struct into *self, struct error *error)
{
    struct replica *replica = self->replica;
    struct text_list names = self->config->keys;
    if (!names.count)
        names = replica->key.count ? replica->key : self->backlog.key;
    if (!names.count && self->backlog.has_rows)
        return error_usage(error, "--into needs a key, and the log names none; name it with -k "
                                  "A,B, or keep a table that has no key with --state");
    if (!is_the_key(self, names)) {
        if (self->stamps.count)
            return error_data(error,
                              "%s: the table tells replays by another key than that of -k, and was "
                              "left as it is; use the same, or another table",
                              self->table.folder);
        replica->key = (struct text_list){0};
        for (size_t i = 0; i < names.count; i++)
            arena_append(&replica->arena, &replica->key,
                         into_column_named(&self->columns, names.items[i])->name);
    }
    replica->has_chosen_key = replica->key.count > 0;
    for (size_t i = 0; i < replica->key.count; i++) {
        into_column_named(&self->columns, replica->key.items[i])->is_key = true;
        if (!into_columns_pick(&self->columns, replica->key.items[i]))
            return error_usage(error, "--fields leaves out %s, which is part of the key",
                               phrase_quoted(replica->key.items[i]).text);
    }
    return true;
}

static bool check_key(struct into *self, const struct change *change, struct error *error)
{
    if (!change->key.count || self->config->keys.count || is_the_key(self, change->key))
        return true;
    return error_data(error,
                      "the log names another key here, starting with %s, than the one that the "
                      "table has had; if every row has the new one, name it with -k",
                      phrase_quoted(change->key.items[0]).text);
}

/* The replica's store */

static enum replica_result fail_at(const struct delivery *delivery, struct error *error)
{
    record_locate(delivery->record, error);
    return REPLICA_FAILED;
}

static enum replica_result apply(struct replica_store *store, const struct delivery *given,
                                 struct error *error)
{
    struct into *self = into_of(store);
    struct change change = *given->change;
    struct delivery delivery = *given;
    delivery.change = &change;
    delivery.as_read = given->change;
    if (!change.print && !given->is_framed)
        change.print = change_print(&change);
    if (!check_key(self, &change, error))
        return fail_at(given, error);
    if (!into_columns_respell(&self->columns, &change, error)) {
        bool is_of_record = into_columns_check_types(&self->columns, given->is_framed, error);
        return is_of_record ? REPLICA_BAD : fail_at(given, error);
    }
    enum replica_result result = replica_apply(self->replica, &delivery, error);
    if (result != REPLICA_APPLIED)
        return result;
    self->has_applied = true;
    if (!into_columns_follow(&self->columns, &change, given->is_framed, error))
        return fail_at(given, error);
    return REPLICA_APPLIED;
}

static bool fetch_all(struct replica_store *store, struct error *error)
{
    return row_fetch_all(&into_of(store)->fetch, error);
}

/* The steps of a run */

static bool is_repeat(const struct into *self)
{
    return self->followed && self->followed->is_repeat;
}

static bool take_record(struct into *self, const struct entry *entry, struct error *error)
{
    struct log *log = &self->log;
    if (self->followed)
        followed_table_see(self->followed, &entry->record);
    if (is_repeat(self)) {
        ++*self->sequence.replayed;
        return true;
    }
    const struct digest *digest = log_take_digest(log, entry);
    if (digest)
        return backlog_add(&self->backlog, &entry->record, digest->changes, digest->count, error);
    if (!log_read(log, entry, error))
        return context_reject(self->context, &entry->record, error);
    return backlog_add(&self->backlog, &entry->record, log->changes, log->count, error);
}

static bool take(struct stream_operator *base, size_t input, struct entries entries,
                 struct error *error)
{
    (void)input;
    for (size_t i = 0; i < entries.count; i++)
        if (!take_record((struct into *)base, entries_at(entries, i), error))
            return false;
    return true;
}

static bool note_record(void *context, const struct backlog_record *record, struct error *error)
{
    struct into *self = context;
    (void)error;
    for (size_t i = 0; i < record->count; i++)
        if (tables_picks(&self->tables, &record->changes[i]))
            row_fetch_note(&self->fetch, &record->changes[i]);
    return true;
}

static bool fetch_rows(struct into *self, struct error *error)
{
    self->store.has_rows = self->columns.has_rows || self->stamps.count;
    if (!row_fetch_begin(&self->fetch, error))
        return false;
    if (!self->store.has_rows)
        return true;
    return backlog_each(&self->backlog, note_record, self, error) &&
           row_fetch_noted(&self->fetch, error);
}

static bool apply_record(void *context, const struct backlog_record *record, struct error *error)
{
    struct into *self = context;
    stats_add_resumed(&self->context->stats, record->is_resumed);
    *self->sequence.replayed += record->is_repeated;
    return record->is_repeated ||
           sequence_take(&self->sequence, &record->record, record->changes, record->count, error);
}

static bool apply_backlog(struct into *self, struct error *error)
{
    struct sequence *sequence = &self->sequence;
    uint64_t commits = sequence->commits;
    if (!backlog_each(&self->backlog, apply_record, self, error) ||
        !transaction_end_open(sequence, error) ||
        !backlog_settle(&self->backlog, sequence->commits > commits, error))
        return false;
    sequence_finish(sequence, true);
    return tables_settle(&self->tables, error);
}

/* A log that marks its transactions is judged by their commits, and needs no stamps for its keys.
 */
static bool save_stamps(struct into *self, bool *has_changed, struct error *error)
{
    if (!self->sequence.is_framed)
        return stamp_files_save(&self->stamps, has_changed, error);
    stamp_files_forget(&self->stamps);
    return true;
}

static bool follow_log(struct into *self, bool *has_changed, struct error *error)
{
    const struct snapshots before = self->replica->snapshots, *after = &self->replica->snapshots;
    if (!choose_key(self, error) || !fetch_rows(self, error) || !apply_backlog(self, error))
        return false;
    *has_changed = self->has_applied || self->backlog.has_changed ||
                   before.is_open != after->is_open || before.is_unsettled != after->is_unsettled ||
                   into_writing_has_changes(&self->writing);
    return save_stamps(self, has_changed, error);
}

/* Until a catalog has the table, it may offer another folder each time that it is asked. One that
 * is named after the table is taken to stay. */
static bool check_folder_stays(const struct into *self, struct error *error)
{
    if (!self->table.catalog)
        return true;
    const char *dot = strrchr(self->name, '.'), *slash = strrchr(self->table.folder, '/');
    if (dot && slash && strcmp(dot + 1, slash + 1) == 0)
        return true;
    return error_data(error,
                      "%s: no whole transaction has had a row yet to make the table of, and this "
                      "catalog has no lasting place for the log's position until then; make the "
                      "table first, with etable append --schema",
                      self->name);
}

static bool stage_commit(struct into *self, bool has_changed, struct error *error)
{
    struct table_change *change = &self->transaction->change;
    if (has_changed && !into_writing_prepare(&self->writing, error))
        return false;
    if (self->followed && !followed_table_settle(self->followed, change->schema != NULL, error))
        return false;
    if (!has_changed)
        return true;
    if (!change->schema && !check_folder_stays(self, error))
        return false;
    ledger_move(&self->ledger, change->schema ? change : NULL);
    if (change->schema && !table_transaction_plan(self->transaction, error))
        return false;
    self->context->rows_stored += change->planned.rows_added;
    *self->deleted += change->planned.rows_deleted;
    return write_head(self, error);
}

/* Any old version can be restored, so a table keeps the lineage of all that was ever put in it. */
static void declare_lineage(struct into *self, bool existed)
{
    const struct table_transaction *transaction = self->transaction;
    const struct data_type *root = transaction->change.schema ? &transaction->change.schema->root
                                                              : &transaction->snapshot.schema.root;
    struct text_list names = {0};
    for (size_t i = 0; i < root->count; i++)
        arena_append(&self->context->arena, &names, root->children[i].name);
    log_declare_lineage(&self->log);
    if (names.count)
        trace_output(self->context->recorder, self->table.folder, names, true, existed);
}

static bool finish(struct stream_operator *base, struct error *error)
{
    struct into *self = (struct into *)base;
    struct context *context = self->context;
    bool existed = self->transaction->snapshot.version >= 0, has_changed = false;
    if (!is_repeat(self) && !follow_log(self, &has_changed, error))
        return false;
    if (!stage_commit(self, has_changed, error))
        return false;
    /* A record that an earlier run set aside is a replay now, and is not set aside again. */
    if (is_repeat(self) && context->rejects)
        context_withdraw_output(context, context->rejects);
    else if (self->ledger.last_run && !self->followed)
        context_continue_dead_letters(context);
    declare_lineage(self, existed);
    return true;
}

static bool start(struct stream_operator *base, struct error *error)
{
    struct into *self = (struct into *)base;
    (void)error;
    context_request(self->context, 0)->writes_records = false;
    log_digester_init(&self->digester, &self->log);
    return true;
}

/* Opening */

static void close_into(struct stream_operator *base)
{
    struct into *self = (struct into *)base;
    into_writing_release(&self->writing);
    row_fetch_release(&self->fetch);
    into_columns_release(&self->columns);
    stamp_files_release(&self->stamps);
    backlog_release(&self->backlog);
    ledger_release(&self->ledger);
    log_release(&self->log);
    sequence_release(&self->sequence);
    tables_release(&self->tables);
}

static bool open_table(struct into *self, struct error *error)
{
    struct context *context = self->context;
    struct table_schema declared;
    if (!table_declaration_parse(&self->declaration, &self->table, &context->arena, error))
        return false;
    if (self->declaration.types_text)
        return error_usage(error, "--schema auto cannot apply to a log; name the columns' types");
    self->transaction = table_writing_begin(context, &self->table, OPERATION_MERGE, error);
    if (!self->transaction)
        return false;
    struct table_snapshot *snapshot = &self->transaction->snapshot;
    self->declaration.snapshot = snapshot;
    if (!table_declare(&self->declaration, &declared, &context->arena, error))
        return false;
    into_columns_init(&self->columns, &self->log, snapshot, &declared);
    ledger_init(&self->ledger, snapshot, context->reporter);
    context_add_output(context, &self->ledger.staged, ROLE_STATE);
    if (!followed()->job)
        return true;
    self->followed = followed_table_open(context, self->transaction, "ecdc-apply", error);
    return self->followed != NULL;
}

static bool set_up(struct into *self, struct error *error)
{
    struct context *context = self->context;
    const struct cdc_config *config = self->config;
    context_describe(context)->needs_types = true;
    context_describe(context)->limits_itself = true; /* Files are cut to fit. */
    context_describe(context)->times = (struct time_use){.is_known = true, .reads = true};
    log_init(&self->log, context, config->dialect, config->keys, true);
    self->log.wants_types = true;
    if (!sequence_init(&self->sequence, context, &self->tables, config, error) ||
        !tables_init(&self->tables, context, config, error) || !open_table(self, error))
        return false;
    self->deleted = stats_counter(&context->stats, "deleted", COUNTER_NOTE);
    self->store = (struct replica_store){.apply = apply, .fetch_all = fetch_all};
    self->replica = tables_keep_in(&self->tables, &self->store);
    self->replica->upsert.table.payload_size = sizeof(struct former_row);
    self->replica->ties.payload_size = sizeof(struct former_row);
    backlog_init(&self->backlog, &self->sequence, &self->ledger);
    self->stamps = (struct stamp_files){.replica = self->replica, .ledger = &self->ledger};
    self->fetch = (struct row_fetch){.replica = self->replica,
                                     .columns = &self->columns,
                                     .stamps = &self->stamps,
                                     .snapshot = &self->transaction->snapshot};
    self->writing = (struct into_writing){
        .fetch = &self->fetch, .transaction = self->transaction, .declaration = &self->declaration};
    return read_head(self, error);
}

struct stream_operator *into_open_table(struct context *context, const struct into_config *config,
                                        struct error *error)
{
    static const struct operator_type type = {
        .start = start, .take = take, .finish = finish, .close = close_into};
    struct into *self = arena_alloc(&context->arena, sizeof *self);
    *self = (struct into){
        .base.type = &type, .context = context, .config = &config->cdc, .table = config->table};
    self->name = config->name;
    self->table.adds_columns = true;
    self->table.schema = context->settings->schema;
    self->table.partitions = context->settings->partition_by;
    if (set_up(self, error))
        return &self->base;
    close_into(&self->base);
    return NULL;
}
