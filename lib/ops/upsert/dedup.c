#include "ops/upsert/intake.h"

#include "aggregate/formula_types.h"
#include "operator/matching.h"
#include "operator/output/column_types.h"
#include "operator/run_lock.h"
#include "ops/upsert/dedup_state.h"
#include "ops/upsert/returns.h"
#include "ops/upsert/scd2.h"
#include "store/spool.h"
#include "trace/formula.h"
#include "value/key.h"

enum {
    INPUT,
    CARRIED
};

struct dedup {
    struct stream_operator base;
    struct context *context;
    const struct dedup_config *config;
    struct intake intakes[2];
    struct formulas formulas;
    struct aggregates aggregates; /* The formulas' calls. */
    struct upsert upsert;
    struct journal journal;
    bool has_state;
    bool only_ranks_keys; /* The journal has all the records, and the table just orders them. */
    struct dedup_memory memory;
    struct input_settings carried;
    struct sink *table_sink; /* Where the table goes at the end, if anywhere. */
    struct sink *into_sink;
    struct keyed_table replaced; /* The values of --replace's field in the input, */
    struct spool waiting;        /* which is held until the file has been read. */
    struct key_spellings replaced_spellings;
    struct keyed_table returned; /* See returns.h. */
    struct buffer packed;
    uint64_t keyless_rows;
    uint64_t *superseded, *deletes, *dropped;
    struct dedup *whole; /* Itself, unless it is a shard. */
    bool has_doubted;
    struct arena arena;
};

/* A version that is stale in the table is still an update in the history. */
static enum upsert_effect effect_of_version(const struct upsert_change *change,
                                            enum upsert_effect effect)
{
    if (change->deletes)
        return EFFECT_DELETED;
    return effect == EFFECT_CREATED ? EFFECT_CREATED : EFFECT_UPDATED;
}

/* Engines other than `last` have no version but the merged row, which is as new as its newest part.
 */
static bool note_version(struct dedup *self, struct upsert_change *change,
                         enum upsert_effect effect, struct version_times times, bool carried,
                         struct error *error)
{
    struct journal *journal = &self->journal;
    struct upsert *upsert = &self->upsert;
    if (upsert->engine > MERGE_LAST && !carried) {
        if (effect <= EFFECT_NONE)
            return true;
        change->deletes = effect == EFFECT_DELETED;
        change->contents.record =
            change->deletes ? upsert->previous : upsert_current(upsert, upsert->row);
        change->contents.version = keyed_row_contents(upsert->row).version;
    }
    if (upsert->engine > MERGE_LAST)
        times.valid_from = journal_not_before_newest(journal, change->key.bytes, times.valid_from);
    if (self->config->journal.scd2) {
        journal_keep_version(journal, change, times.valid_from, false);
        return true;
    }
    bool is_latest = journal->orders_by_time && effect != EFFECT_STALE && !upsert->was_tie;
    bool news = journal_is_news(journal, change, times.valid_from, is_latest);
    if (carried)
        return sink_write(journal->sink,
                          &(struct row){.edits = &no_edits, .first = &change->entry->record},
                          error);
    *self->superseded += !news;
    returns_note(&self->returned, upsert, &change->key, effect, news);
    return !news || journal_write_change(journal, &change->contents.record,
                                         effect_of_version(change, effect), times, error);
}

static bool report(struct dedup *self, struct upsert_change *change, enum upsert_effect effect,
                   size_t input, struct error *error)
{
    const struct journal_config *config = &self->config->journal;
    const struct intake *intake = &self->intakes[input];
    const struct entry *entry = change->entry;
    if (journal_has_times(config)) {
        struct version_times times = {intake_time(entry, intake->time_column),
                                      config->available_at && input == INPUT
                                          ? intake_time(entry, intake->available_column)
                                          : TIME_MIN};
        if (!note_version(self, change, effect, times, input == CARRIED, error))
            return false;
        /* An SCD2 row that ends where no other begins stands for a delete. */
        if (input == CARRIED && config->scd2 && intake_time(entry, intake->end_column) != TIME_MIN)
            journal_keep_version(&self->journal,
                                 &(struct upsert_change){.key = change->key, .deletes = true},
                                 intake_time(entry, intake->end_column), true);
        return true;
    }
    *self->superseded += effect == EFFECT_STALE && input == INPUT;
    if (!config->changes || input == CARRIED || effect <= EFFECT_NONE)
        return true;
    struct record record = effect == EFFECT_DELETED
                               ? self->upsert.previous
                               : upsert_current(&self->upsert, self->upsert.row);
    return journal_write_change(&self->journal, &record, effect,
                                (struct version_times){TIME_MIN, TIME_MIN}, error);
}

static void warn_of_doubt(struct dedup *self, size_t input, const struct record *record)
{
    static const char *const messages[] = {
        [DOUBT_DROPPED_SUCCESSOR] =
            "this delete came after newer records, which --merge first had passed over, so their "
            "key is left without them; sort the input by --order",
        [DOUBT_KEPT_PREDECESSORS] =
            "this delete came after newer records, so their aggregates still include the older "
            "ones; sort the input by --order",
        [DOUBT_FIELD_ORDER] =
            "this record is older than its row in the file of --into, which cannot tell whether "
            "each of its fields is as new, so they were kept; --state DIR --batch ID remembers "
            "that",
    };
    enum upsert_doubt doubt = self->upsert.doubt;
    self->upsert.doubt = DOUBT_NONE;
    if (self->has_doubted || input == CARRIED)
        return;
    context_warn_once(self->context, &self->whole->has_doubted, "%s:%llu: %s", record->origin->file,
                      record_line(record), messages[doubt]);
    self->has_doubted = true;
}

/* A run that starts from nothing cannot know that the reader of its changes lacks the row too. */
static bool passes_unseen_deletes(const struct dedup *self)
{
    return self->config->journal.changes && !self->has_state && !self->config->into;
}

ALWAYS_INLINE bool apply(struct dedup *self, size_t input, const struct entry *entry,
                         struct error *error)
{
    struct intake *intake = &self->intakes[input];
    struct upsert_change change;
    if (UNLIKELY(!intake_read(intake, entry, &change, error)))
        return context_refuse(self->context, entry, intake->fatal || input == CARRIED, error);
    if (self->aggregates.needs_check && !aggregates_check(&self->aggregates, entry, error))
        return context_refuse(self->context, entry, self->aggregates.clashes, error);
    if (!self->config->keys.count) {
        self->keyless_rows++;
        change.key = map_key_of(
            (struct slice){(const char *)&self->keyless_rows, sizeof self->keyless_rows});
    }
    *self->deletes += change.deletes && input == INPUT;
    change.is_merged = input == CARRIED && !self->has_state;
    if (self->only_ranks_keys) {
        keyed_table_row(&self->upsert.table, &change.key, 0);
        return report(self, &change, EFFECT_NONE, input, error);
    }
    uint64_t keys_before = self->upsert.table.count;
    enum upsert_effect effect = upsert_apply(&self->upsert, &change);
    if (UNLIKELY(change.deletes) && self->upsert.aggregates && effect != EFFECT_STALE &&
        self->upsert.row->live)
        self->upsert.doubt = DOUBT_KEPT_PREDECESSORS;
    if (UNLIKELY(self->upsert.doubt))
        warn_of_doubt(self, input, &entry->record);
    if (UNLIKELY(change.deletes) && self->upsert.table.count > keys_before &&
        passes_unseen_deletes(self))
        return journal_write_change(&self->journal, &change.contents.record, EFFECT_DELETED,
                                    (struct version_times){TIME_MIN, TIME_MIN}, error);
    return report(self, &change, effect, input, error);
}

/* With --replace or --replace-where. */
static bool take_sliced(struct dedup *self, size_t input, const struct entry *entry,
                        struct error *error)
{
    struct intake *intake = &self->intakes[input];
    bool inside;
    if (!condition_test(&intake->slice, entry, &inside, error))
        return context_refuse(self->context, entry, input == CARRIED, error);
    if (self->config->replace) {
        /* A record that will be set aside must not drop its slice. */
        if (!intake_read(intake, entry, &(struct upsert_change){0}, error))
            return context_refuse(self->context, entry, intake->fatal || input == CARRIED, error);
        struct map_key value =
            map_key_of(key_of_value(&entry->cells[intake->replace_column].value, &intake->scratch));
        /* The job itself watches the fields of the key. */
        if (self->replaced_spellings.names.count)
            key_spellings_see_value(&self->replaced_spellings, self->context, value.bytes,
                                    &entry->record);
        inside = input == INPUT ? keyed_table_row(&self->replaced, &value, 0)
                                : keyed_table_find(&self->replaced, &value);
    }
    if (input == CARRIED) {
        *self->dropped += inside;
        return inside || apply(self, CARRIED, entry, error);
    }
    if (!inside && !self->config->keys.count) {
        error_write(error, ERROR_DATA,
                    "this record is outside --replace-where, so with no key a rerun would add it "
                    "again; keep it out with --where, or add -k");
        return context_reject(self->context, &entry->record, error);
    }
    if (!self->config->replace)
        return apply(self, INPUT, entry, error);
    size_t cell_count = context_requested(self->context, INPUT)->count;
    return spool_add(&self->waiting, entry_pack(entry, cell_count, &self->packed), error);
}

static bool apply_waiting(struct dedup *self, struct error *error)
{
    struct spool_reader reader = {.spool = &self->waiting};
    size_t cell_count = context_requested(self->context, INPUT)->count;
    bool applied = true;
    for (struct slice packed; applied && spool_has_more(&reader);)
        applied = spool_read(&reader, &packed, error) &&
                  apply(self, INPUT, entry_unpack(packed, cell_count, &self->packed), error) &&
                  workspace_relieve(&self->context->workspace, error);
    spool_reader_release(&reader);
    return applied;
}

static bool take_one(struct stream_operator *base, struct arrival *arrival, struct error *error)
{
    struct dedup *self = (struct dedup *)base;
    if (UNLIKELY(self->config->replace || self->config->replace_where))
        return take_sliced(self, arrival->input, arrival->entry, error);
    return apply(self, arrival->input, arrival->entry, error);
}

static bool count_forgotten_deletes(struct dedup *self, uint64_t *count, struct error *error)
{
    const struct dedup_config *config = self->config;
    if (config->journal.scd2)
        return scd2_count_traceless_deletes(&self->journal, &self->upsert.table, count, error);
    if (config->journal.history || !config->order.count)
        return true;
    /* Unless the newest record wins, a delete matters even after its key has come back. */
    if (config->merge > MERGE_LAST) {
        *count = *self->deletes;
        return true;
    }
    struct keyed_cursor cursor = {.table = &self->upsert.table};
    for (const struct keyed_row *row; (row = keyed_next(&cursor));)
        *count += !row->live;
    return true;
}

static bool warn_of_forgotten_deletes(struct dedup *self, struct error *error)
{
    uint64_t count = 0;
    if (!self->config->into || self->has_state || !*self->deletes)
        return true;
    if (!count_forgotten_deletes(self, &count, error))
        return false;
    if (count)
        context_warn(self->context,
                     "%s cannot remember its deletes (%s), so an older record in a later run would "
                     "bring a key back; --state DIR --batch ID remembers them",
                     self->config->into, phrase_count(count).text);
    return true;
}

static void warn_of_returns(struct dedup *self)
{
    uint64_t count = returns_count(&self->returned, &self->upsert);
    if (count)
        context_warn(
            self->context,
            "some keys (%s) went back to a version that they had at the very same time, which "
            "looks like a replay and was not written again, so their history ends with another; "
            "name a field that tells such versions apart with --order",
            phrase_count(count).text);
}

/* A rerun finds its records in the file of --into already, so it has no changes to write. */
static void warn_of_erased_changes(struct dedup *self)
{
    struct context *context = self->context;
    if (!self->into_sink || !self->config->journal.changes || self->has_state ||
        !context->stats.records || context->main->rows)
        return;
    const char *erased = context_erased_output(context);
    if (erased && strcmp(erased, self->config->into) != 0)
        context_warn(context,
                     "the input changes nothing in %s, so %s loses the changes of an earlier run; "
                     "with --state DIR --batch ID a rerun writes the same changes again",
                     self->config->into, erased);
}

static bool finish(struct stream_operator *base, struct error *error)
{
    struct dedup *self = (struct dedup *)base;
    struct context *context = self->context;
    if (!apply_waiting(self, error))
        return false;
    if (*self->dropped && !context->inputs[INPUT].has_content &&
        !context_allows_empty(context, self->config->into, error))
        return false;
    warn_of_returns(self);
    if (!warn_of_forgotten_deletes(self, error))
        return false;
    /* With state the file is only a copy of it, which a crash may have left out of date. */
    if (self->into_sink && !context->stats.records && !*self->dropped && !self->has_state)
        context_withdraw_output(context, self->into_sink);
    if (self->table_sink &&
        !journal_write_table(&self->journal, &self->upsert, self->table_sink, error))
        return false;
    warn_of_erased_changes(self);
    return true;
}

static void close_dedup(struct stream_operator *base)
{
    struct dedup *self = (struct dedup *)base;
    spool_release(&self->waiting);
    buffer_release(&self->packed);
    keyed_table_release(&self->replaced);
    key_spellings_release(&self->replaced_spellings);
    keyed_table_release(&self->returned);
    upsert_release(&self->upsert);
    journal_release(&self->journal);
    aggregates_release(&self->aggregates);
    formulas_release(&self->formulas);
    intake_release(&self->intakes[INPUT]);
    intake_release(&self->intakes[CARRIED]);
    arena_release(&self->arena);
    memory_free(self);
}

static bool check_formula(const struct dedup *self, const struct formula *formula,
                          struct text_list earlier_names, struct error *error)
{
    if (text_list_find(earlier_names, formula->name) >= 0 ||
        text_list_find(self->config->keys, formula->name) >= 0)
        return error_usage(error,
                           "-a: %s is a key, or has an aggregate already; name this one with "
                           "NAME=FUNCTION:FIELD",
                           phrase_quoted(formula->name).text);
    for (size_t i = 0; i < formula->source_count; i++) {
        const struct formula_source *source = &formula->sources[i];
        for (size_t j = 0; source->use == SOURCE_AGGREGATED && j < self->upsert.groups.count; j++)
            if (text_list_find(self->upsert.groups.items[j], source->field) >= 0)
                return error_usage(error,
                                   "-a: %s follows a --group, so it cannot be aggregated too",
                                   phrase_quoted(source->field).text);
    }
    return true;
}

/* Here an aggregate takes its field's place unless it is named. */
static bool set_up_aggregates(struct dedup *self, struct error *error)
{
    struct context *context = self->context;
    struct formulas *formulas = &self->formulas;
    struct formula_options options = {.time_format = context->inputs[INPUT].time_format,
                                      .zone = context->time_style.zone,
                                      .time_unit = context->time_style.unit,
                                      .takes_outputs = true,
                                      .keeps_field_names = true};
    if (!formulas_parse(formulas, &self->aggregates, self->config->aggregates, &options, error))
        return error_prefix(error, "-a: ");
    struct text_list names = {0};
    for (size_t i = 0; i < formulas->count; i++) {
        const struct formula *formula = &formulas->items[i];
        if (!check_formula(self, formula, names, error))
            return false;
        arena_append(&self->arena, &names, formula->name);
        trace_formula(context->recorder, formula->name, INPUT, formula);
    }
    context_describe(context)->times.writes |= formulas_compute_time(formulas);
    formulas_request(formulas, &self->aggregates, context_request(context, INPUT));
    matching_add_distinct(context->matching, context, INPUT, &self->aggregates);
    if (formulas->count)
        upsert_aggregate(&self->upsert, formulas, &self->aggregates);
    return true;
}

static bool set_up_carried(struct dedup *self, struct error *error)
{
    const char *path = self->config->into;
    struct storage_status status;
    if (!storage_stat(path, &status, error))
        return false;
    if (status.kind == STORAGE_ABSENT)
        return true;
    if (status.kind != STORAGE_FILE)
        return error_usage(error, "--into: %s is not a file that can be read and replaced", path);
    if (!status.size)
        return true;
    const struct context *context = self->context;
    bool has_written_numbers =
        context->time_style.unit && journal_has_times(&self->config->journal);
    self->carried = (struct input_settings){
        .time_format = has_written_numbers ? time_output_names[context->settings->time_output - 1]
                                           : context->settings->input.time_format,
        .is_carried = true};
    arena_append(&self->arena, &self->carried.files, slice_of(path));
    self->base.wanted_input = self->config->replace ? INPUT : CARRIED;
    return context_add_input(self->context, &self->carried, error) &&
           intake_init(&self->intakes[CARRIED], self->context, self->config, self->upsert.groups,
                       &self->intakes[INPUT], error);
}

static bool type_of_column(const void *owner, struct slice name, bool is_set,
                           struct known_type *type)
{
    const struct dedup *self = owner;
    struct input_typer fields = context_input_typer(self->context, INPUT);
    struct formula_typing typing = {&self->formulas, &self->aggregates, .inside = &fields.base};
    (void)is_set;
    if (!formula_named_type(&typing, name, type))
        *type = context_type_in_both(self->context, name);
    return true;
}

static bool open_sinks(struct dedup *self, struct error *error)
{
    static const struct column_typer typer = {.type_of = type_of_column};
    const struct dedup_config *config = self->config;
    const struct journal_config *journal = &config->journal;
    struct context *context = self->context;
    struct row_form form = journal_form(&self->journal);
    context_use_typer(context, &typer, self);
    /* The changes are published first: once the file has them, a rerun would find none. */
    if ((!config->into || journal->changes) && !context_open_main(context, form, error))
        return false;
    if (config->into) {
        self->into_sink = context_open_carried(context, CARRIED, config->into,
                                               journal->changes ? table_form : form, error);
        if (!self->into_sink)
            return false;
    }
    if (!context->main)
        context->main = self->into_sink;
    self->journal.sink = context->main;
    if (!journal->history)
        self->table_sink = journal->changes ? self->into_sink : context->main;
    return true;
}

static bool set_up(struct dedup *self, struct error *error)
{
    const struct dedup_config *config = self->config;
    struct context *context = self->context;
    if (!dedup_parse_groups(config, &self->upsert.groups, &self->arena, error) ||
        !intake_init(&self->intakes[INPUT], context, config, self->upsert.groups, NULL, error) ||
        !set_up_aggregates(self, error))
        return false;
    if (config->replace && text_list_find(config->keys, slice_of(config->replace)) < 0)
        arena_append(&self->arena, &self->replaced_spellings.names, slice_of(config->replace));
    self->journal.orders_by_time = !config->order.count && config->merge <= MERGE_LAST;
    journal_declare_lineage(&self->journal, config->time);
    self->superseded = stats_counter(&context->stats, "superseded", COUNTER_REASON);
    self->deletes = stats_counter(&context->stats, "deletes", COUNTER_NOTE);
    self->dropped = stats_counter(&context->stats, "replaced", COUNTER_NOTE);
    context_use_table(context, &self->upsert.table, NULL, NULL);
    dedup_depend_on_options(context, config, &self->formulas);
    dedup_keep(&self->memory);
    return true;
}

/* Once there is a state, the file of --into is only a copy of that, and is not read. */
static bool start(struct stream_operator *base, struct error *error)
{
    struct dedup *self = (struct dedup *)base;
    const char *into = self->config->into;
    if (into && !context_lock_file(self->context, into, error))
        return false;
    if (into && !self->context->is_resumed && !set_up_carried(self, error))
        return false;
    return open_sinks(self, error);
}

/* The slices of --replace and the keys that have returned are in tables of their own. */
static enum division division(const struct stream_operator *base, size_t input)
{
    const struct dedup *self = (const struct dedup *)base;
    const struct dedup_config *config = self->config;
    if (input != INPUT || !journal_can_divide(&self->journal) || config->replace ||
        self->returned.count)
        return DIVIDE_NOT;
    if (!intake_knows_kinds(&self->intakes[INPUT]) || !aggregates_know_kinds(&self->aggregates))
        return DIVIDE_NOT;
    return DIVIDE_BY_KEY;
}

static struct stream_operator *open_shard(struct stream_operator *base, struct context *context)
{
    struct dedup *whole = (struct dedup *)base;
    struct dedup *self = (struct dedup *)dedup_open(context, whole->config, &(struct error){0});
    self->whole = whole;
    self->journal.whole = &whole->journal;
    self->journal.sink = whole->journal.sink;
    intake_copy_kinds(&self->intakes[INPUT], &whole->intakes[INPUT]);
    aggregates_copy_kinds(&self->aggregates, &whole->aggregates);
    self->upsert.accumulators.arrivals = whole->upsert.accumulators.arrivals;
    return &self->base;
}

static void absorb(struct stream_operator *base, struct stream_operator *other)
{
    struct dedup *whole = (struct dedup *)base, *shard = (struct dedup *)other;
    /* Aggregates such as collect and last order a key's values by these, which must only rise. */
    uint64_t *arrivals = &whole->upsert.accumulators.arrivals;
    *arrivals = MAX(*arrivals, shard->upsert.accumulators.arrivals);
    journal_absorb(&whole->journal, &shard->journal);
    upsert_copy_rows(&whole->returned, &shard->returned);
}

static struct stream_operator *open_merging(struct context *context,
                                            const struct dedup_config *config,
                                            struct journal journal, struct error *error)
{
    static const struct sharding sharding = {
        .division = division, .open = open_shard, .absorb = absorb};
    static const struct operator_type type = {.start = start,
                                              .take_one = take_one,
                                              .finish = finish,
                                              .close = close_dedup,
                                              .sharding = &sharding};
    struct dedup *self = memory_alloc(sizeof *self);
    bool merges_versions = journal_has_times(&config->journal) && config->merge > MERGE_LAST;
    *self = (struct dedup){
        .base = {.type = &type},
        .context = context,
        .config = config,
        .whole = self,
        .has_state = context_has_state(context),
        .only_ranks_keys = config->journal.scd2 && !merges_versions && !context_has_state(context),
        .upsert = {.engine = (enum merge_engine)config->merge,
                   .compares = config->journal.changes || merges_versions,
                   .compares_ties = config->journal.history,
                   .order = config->order,
                   .pair.nulls = context->settings->dialect.nulls,
                   .table = {.workspace = &context->workspace,
                             .is_read_whole = config->into || !journal_streams(&config->journal)}},
        .returned.workspace = &context->workspace,
        .replaced.workspace = &context->workspace,
        .waiting.patience = budget_share(&context->budget, 16),
        .journal = journal,
        .memory = {&self->upsert, &self->journal, &self->intakes[INPUT], &self->aggregates},
    };

    if (set_up(self, error))
        return &self->base;
    close_dedup(&self->base);
    return NULL;
}

/* With --partition-by and no --into, --replace-where means what it does in every other tool. */
static const struct dedup_config *hand_over_slice(struct context *context,
                                                  const struct dedup_config *config)
{
    if (config->into || !context->settings->partition_by.count)
        return config;
    struct dedup_config *rest = arena_alloc(&context->arena, sizeof *rest);
    *rest = *config;
    rest->replace_where = NULL;
    context->replace_where = config->replace_where;
    return rest;
}

struct stream_operator *dedup_open(struct context *context, const void *options,
                                   struct error *error)
{
    const struct dedup_config *config = hand_over_slice(context, options);
    struct journal journal;
    if (!dedup_check_options(context, config, error) ||
        !journal_init(&journal, context, &config->journal, false, error))
        return NULL;
    context_describe(context)->times =
        (struct time_use){.is_known = true,
                          .reads = config->delete_when || config->replace_where,
                          .writes = journal_has_times(&config->journal)};
    if (dedup_streams_firsts(config))
        return firsts_open(context, config, error);
    return open_merging(context, config, journal, error);
}
