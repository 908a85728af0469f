#include "operator/matching.h"
#include "operator/output/column_types.h"
#include "ops/cdc/log/digest.h"
#include "ops/cdc/prefetch.h"
#include "ops/cdc/sequence.h"
#include "trace/recorder.h"

enum {
    LOG,
    BASE
};

struct applier {
    struct stream_operator base;
    struct context *context;
    const struct cdc_config *config;
    struct log log;
    struct log_digester digester;
    struct sequence sequence;
    struct tables tables;
    struct input_settings snapshot;
    struct slice snapshot_path;
};

static bool take_record(struct applier *self, const struct entry *entry, struct error *error)
{
    struct log *log = &self->log;
    const struct digest *digest = log_take_digest(log, entry);
    if (LIKELY(digest))
        return sequence_take_prepared(&self->sequence, &entry->record, digest->prepared,
                                      digest->count, error);
    if (!log_read(log, entry, error))
        return context_reject(self->context, &entry->record, error);
    return sequence_take(&self->sequence, &entry->record, log->changes, log->count, error);
}

static bool take(struct stream_operator *base, size_t input, struct entries entries,
                 struct error *error)
{
    struct applier *self = (struct applier *)base;
    struct tables *tables = &self->tables;
    for (size_t i = 0; i < entries.count; i++) {
        const struct entry *entry = entries_at(entries, i);
        if (!workspace_relieve(&self->context->workspace, error))
            return false;
        if (input == BASE) {
            replica_add_base(tables->items[0], &entry->record);
            continue;
        }
        if (tables->count)
            prefetch_changes(&entries, i, tables->items[tables->recent]);
        if (!take_record(self, entry, error))
            return false;
    }
    return sequence_end_batch(&self->sequence, error);
}

static void declare_lineage(const struct applier *self)
{
    log_declare_lineage(&self->log);
    trace_passing(self->context->recorder, BASE);
    journal_declare_lineage(&self->tables.journal, self->config->time);
}

static bool settle(struct stream_operator *base, struct error *error)
{
    struct applier *self = (struct applier *)base;
    declare_lineage(self);
    sequence_finish(&self->sequence, context_has_state(self->context));
    return tables_settle(&self->tables, error);
}

static bool finish(struct stream_operator *base, struct error *error)
{
    return tables_write(&((struct applier *)base)->tables, error);
}

static void close_applier(struct stream_operator *base)
{
    struct applier *self = (struct applier *)base;
    log_release(&self->log);
    sequence_release(&self->sequence);
    tables_release(&self->tables);
    memory_free(self);
}

static bool check_options(struct context *context, const struct cdc_config *config,
                          struct error *error)
{
    if (config->position && !config->state.folder)
        return error_usage(error, "--position needs --state DIR");
    if (config->split && (config->table || config->base || context->settings->output))
        return error_usage(
            error,
            "--split writes every table into its folder, so --table, --base and -o cannot apply");
    if (config->time && !journal_has_times(&config->journal))
        return error_usage(error, "-t applies to --history and --scd2");
    context_describe(context)->batches = (struct batch_use){
        .advice = "add --state DIR",
        .writes_whole_table = !journal_streams(&config->journal) && !config->position};
    struct state_use use = {.needs_no_batch = !journal_streams(&config->journal),
                            .absorbs_repeats = true,
                            .only_reads = config->position};
    return context_use_state(context, &config->state, use, error);
}

static bool save_log(void *owner, struct state *state, struct error *error)
{
    struct applier *self = owner;
    if (!sequence_save(&self->sequence, state, error))
        return false;
    log_encode(&self->log, state_body(state));
    return true;
}

static bool load_log(void *owner, struct state *state, struct error *error)
{
    struct applier *self = owner;
    if (!sequence_load(&self->sequence, state, error))
        return false;
    const struct log_dialect *saved =
        log_decode(&self->log, state_reader(state), state_version(state));
    if (saved && saved != self->log.dialect)
        return error_data(error,
                          "%s: the state was made with --dialect %s, and was left as it is; use "
                          "the same, or a new --state",
                          self->config->state.folder, saved->name);
    return true;
}

static bool save_tables(void *owner, struct state *state, struct error *error)
{
    return tables_save(&((struct applier *)owner)->tables, state, error);
}

static bool load_tables(void *owner, struct state *state, struct error *error)
{
    struct applier *self = owner;
    (void)error;
    tables_load(&self->tables, state, self->log.dialect == &fivetran_dialect);
    return true;
}

static void describe_state(struct applier *self)
{
    const struct cdc_config *config = self->config;
    struct context *context = self->context;
    context_depend_on_list(context, "--key", config->keys);
    context_depend_on_cells(context);
    context_depend_on_text(context, "--table", config->table);
    context_depend_on_flag(context, "--split", config->split != NULL);
    context_depend_on_flag(context, "--scd2", config->journal.scd2);
    context_depend_on_text(context, "--time", config->journal.scd2 ? config->time : NULL);
    context_keep(context, (struct state_part){save_log, load_log, self});
    context_keep(context, (struct state_part){save_tables, load_tables, self});
}

static bool set_up(struct applier *self, struct error *error)
{
    const struct cdc_config *config = self->config;
    struct context *context = self->context;
    /* A snapshot that waits in the state may be settled by a run that needs its times. */
    bool wants_times = config->as_of || journal_has_times(&config->journal) || config->state.folder;
    log_init(&self->log, context, config->dialect, config->keys, wants_times);
    self->log.ignores_named_keys = config->keys.count && !config->split;
    /* The log's request has the key inside an envelope, and a flat log has it at the top. */
    for (size_t i = 0; i < config->keys.count; i++)
        context_match_values(context, LOG, config->keys.items[i]);
    if (!sequence_init(&self->sequence, context, &self->tables, config, error) ||
        !tables_init(&self->tables, context, config, error))
        return false;
    self->sequence.gaps.is_watching = true;
    context_describe(context)->times = (struct time_use){
        .is_known = true, .reads = true, .writes = journal_has_times(&config->journal)};
    describe_state(self);
    return true;
}

/* The state may have said what the dialect is. With a state, --base is not read again. */
static bool start(struct stream_operator *base, struct error *error)
{
    struct applier *self = (struct applier *)base;
    struct context *context = self->context;
    if (!tables_open_outputs(&self->tables, error))
        return false;
    context_request(context, LOG)->writes_records = false;
    log_digester_init(&self->digester, &self->log);
    self->digester.prepares_for = self->config;
    if (!self->config->base || context->is_resumed)
        return true;
    self->snapshot_path = slice_of(self->config->base);
    self->snapshot = (struct input_settings){
        .files = {&self->snapshot_path, 1}, .is_carried = true, .is_export = true};
    self->base.wanted_input = BASE;
    if (!context_add_input(context, &self->snapshot, error))
        return false;
    /* Only so that the runtime warns of a key whose type would spell it otherwise than the log. */
    request_key(context_request(context, BASE), self->config->keys, NEED_OPTIONAL);
    return true;
}

static bool type_of_column(const void *owner, struct slice name, bool is_set,
                           struct known_type *type)
{
    const struct context *context = owner;
    *type = context_field_type(context, BASE, name);
    if (!type->certainty)
        *type = log_column_type(context, name);
    return !is_set;
}

/* The log's own fields are not the rows'. */
static struct slice name_of_field(const void *owner, struct slice field)
{
    (void)owner, (void)field;
    return SLICE("");
}

struct stream_operator *cdc_open(struct context *context, const void *options, struct error *error)
{
    static const struct operator_type type = {
        .start = start, .take = take, .settle = settle, .finish = finish, .close = close_applier};
    static const struct column_typer typer = {type_of_column, name_of_field};
    const struct cdc_config *config = options;
    if (!check_options(context, config, error))
        return NULL;
    if (config->position)
        return cdc_open_position(context, error);
    struct applier *self = memory_alloc(sizeof *self);
    *self = (struct applier){.base = {.type = &type}, .context = context, .config = config};
    context_use_typer(context, &typer, context);
    context->budget.advice = "keep one table with --table";
    if (set_up(self, error))
        return &self->base;
    close_applier(&self->base);
    return NULL;
}
