#include "ops/cdc/log/digest.h"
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
    struct state *state;
    struct input_settings snapshot;
    struct slice snapshot_path;
};

static bool take_record(struct applier *self, const struct entry *entry, struct error *error)
{
    struct log *log = &self->log;
    const struct digest *digest = log_take_digest(log, entry);
    if (LIKELY(digest))
        return sequence_take(&self->sequence, &entry->record, digest->changes, digest->count,
                             error);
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
        log_prefetch_digests(entries, i);
        if (tables->count)
            keyed_table_prefetch_rows(&tables->items[tables->recent]->upsert.table, entries, i);
        if (!take_record(self, entry, error))
            return false;
    }
    return true;
}

static void declare_lineage(const struct applier *self)
{
    const struct log_dialect *dialect = self->log.dialect;
    bool is_flat =
        !dialect || (dialect == &debezium_dialect && !debezium_is_enveloped(self->log.debezium));
    trace_envelope(self->context->recorder, is_flat ? NULL : dialect->envelopes);
    trace_passing(self->context->recorder, BASE);
    journal_declare_lineage(&self->tables.journal, self->config->time);
    for (size_t i = 0; i < self->config->keys.count; i++)
        trace_dependency(self->context->recorder, ALL_ROWS, LOG, self->config->keys.items[i],
                         DEPENDENCY_GROUP_BY, false);
}

static bool finish(struct stream_operator *base, struct error *error)
{
    struct applier *self = (struct applier *)base;
    if (!self->config->position)
        declare_lineage(self);
    if (self->config->position)
        return true;
    sequence_finish(&self->sequence, self->state);
    if (self->state) {
        if (!sequence_save(&self->sequence, self->state, error))
            return false;
        codec_put_bytes(state_body(self->state),
                        slice_of(self->log.dialect ? self->log.dialect->name : ""));
        debezium_save(self->log.debezium, state_body(self->state));
        codec_put_count(state_body(self->state), self->log.has_metadata);
    }
    return tables_finish(&self->tables, self->state, error);
}

static void close_applier(struct stream_operator *base)
{
    struct applier *self = (struct applier *)base;
    log_release(&self->log);
    sequence_release(&self->sequence);
    tables_release(&self->tables);
    memory_free(self);
}

static bool check_options(const struct cdc_config *config, const struct settings *settings,
                          struct error *error)
{
    if (config->position && !config->state.folder)
        return error_usage(error, "--position needs --state DIR");
    if (config->split && (config->table || config->base || settings->output))
        return error_usage(
            error,
            "--split writes every table into its folder, so --table, --base and -o cannot apply");
    if (config->time && !journal_has_times(&config->journal))
        return error_usage(error, "-t applies to --history and --scd2");
    return state_check_options(&config->state,
                               journal_streams(&config->journal) && !config->position, error);
}

/* It takes no lock, since the run that holds one may be waiting for a producer that asks this. */
static bool print_position(struct applier *self, struct error *error)
{
    struct context *context = self->context;
    if (context->settings->input.files.count || context->settings->input.command)
        return error_usage(error, "--position only prints; it reads no log");
    struct state *state = state_peek(context, self->config->state.folder, "ecdc-apply", error);
    struct buffer *out =
        state ? context_open_document(context, context_output_path(context), error) : NULL;
    if (!out)
        return false;
    struct slice position = state_reader(state) ? codec_take_text(state_reader(state)) : SLICE("");
    if (position.size)
        buffer_printf(out, "%.*s\n", SLICE_ARGS(position));
    context_describe(context)->reads_nothing = true;
    return state_loaded(state, error);
}

static struct state *open_state(struct applier *self, struct error *error)
{
    const struct cdc_config *config = self->config;
    struct arena arena = {0};
    const struct state_option options[] = {
        {"--key", config->keys},
        {"--null", self->context->settings->dialect.nulls},
        {"--decimal",
         state_text(self->context->settings->dialect.decimal == DECIMAL_COMMA ? "comma" : NULL,
                    &arena)},
        {"--table", state_text(config->table, &arena)},
        {"--split", state_text(config->split ? "on" : NULL, &arena)},
        {"--scd2", state_text(config->journal.scd2 ? "on" : NULL, &arena)},
        {"--time", state_text(config->journal.scd2 ? config->time : NULL, &arena)},
    };
    struct state *state =
        state_open(self->context, &config->state,
                   (struct state_owner){"ecdc-apply", options, COUNT_OF(options), false}, error);
    arena_release(&arena);
    return state;
}

/* Positions mean something only within one log, so the dialect must stay what it was. */
static bool load_dialect(struct applier *self, struct byte_reader *reader, struct error *error)
{
    const struct log_dialect *saved = log_dialect_named(codec_take_bytes(reader));
    debezium_load(self->log.debezium, reader);
    if (state_version(self->state) > 1)
        self->log.has_metadata = codec_take_count(reader);
    if (saved && self->log.dialect && saved != self->log.dialect)
        return error_data(error,
                          "%s: the state was made with --dialect %s, and was left as it is; use "
                          "the same, or a new --state",
                          self->config->state.folder, saved->name);
    if (saved)
        self->log.dialect = saved;
    return true;
}

static bool set_up(struct applier *self, struct error *error)
{
    const struct cdc_config *config = self->config;
    struct context *context = self->context;
    if (!check_options(config, context->settings, error))
        return false;
    if (config->position)
        return print_position(self, error);
    /* A snapshot that waits in the state may be settled by a run that needs its times. */
    bool wants_times = config->as_of || journal_has_times(&config->journal) || config->state.folder;
    log_init(&self->log, context, config->dialect, config->keys, wants_times);
    if (!sequence_init(&self->sequence, config, error) ||
        (config->state.folder && !(self->state = open_state(self, error))))
        return false;
    struct byte_reader *reader = self->state ? state_reader(self->state) : NULL;
    if ((reader && !(sequence_load(&self->sequence, self->state, error) &&
                     load_dialect(self, reader, error))) ||
        !tables_init(&self->tables, context, config, self->state,
                     self->log.dialect == &fivetran_dialect, error) ||
        (self->state && !state_loaded(self->state, error)))
        return false;
    context_describe(context)->times = (struct time_use){
        .is_known = true, .reads = true, .writes = journal_has_times(&config->journal)};
    context_request(context, LOG)->writes_records = false;
    log_digester_init(&self->digester, &self->log);
    if (!config->base || reader)
        return true;
    self->snapshot_path = slice_of(config->base);
    self->snapshot = (struct input_settings){
        .files = {&self->snapshot_path, 1}, .is_carried = true, .is_export = true};
    self->base.wanted_input = BASE;
    return context_add_input(context, &self->snapshot, error);
}

struct stream_operator *cdc_open(struct context *context, const void *options, struct error *error)
{
    static const struct operator_type type = {
        .take = take, .finish = finish, .close = close_applier};
    struct applier *self = memory_alloc(sizeof *self);
    *self = (struct applier){.base = {.type = &type},
                             .context = context,
                             .config = options,
                             .sequence = {context, &self->tables, .as_of = TIME_MAX}};
    context->budget.advice = "keep one table with --table";
    if (set_up(self, error))
        return &self->base;
    close_applier(&self->base);
    return NULL;
}
