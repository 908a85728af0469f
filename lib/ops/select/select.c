/* The runtime has done --set and --where before a record comes here. The workers also rename and
 * drop its fields and work out its place in the order, so that the ordered stage only copies it:
 * to the output, or into the ranking. */
#include "ops/select/select.h"

#include "input/op_field.h"
#include "input/plan.h"
#include "operator/narrowing.h"
#include "ops/select/plan.h"

struct selection {
    struct stream_operator base;
    struct context *context;
    const struct select_config *config;
    struct select_plan plan;
    struct digester digester;
    bool is_digested;
    /* Few of the records will be written, so they are reshaped only then. */
    bool reshapes_last;
    struct reshaper reshaper;
    struct row_edits header_edits;
    struct narrowing narrowing;
    struct sink *main;
    const struct row_edits *narrowed_edits;
    struct ranking ranking;
    uint64_t open_group; /* Under --grouped, the number of the last record's. */
    uint64_t *past_limit;
    bool has_warned_of_changes;
};

/* On the workers */

/* What a worker has made of an entry. */
struct prepared {
    struct record record;
    struct slice place;
    bool is_narrowed;
};

struct preparer {
    const struct selection *selection;
    struct reshaper reshaper;
    struct narrower narrower;
    struct buffer place;
};

static void *open_preparer(const struct digester *digester)
{
    const struct selection *self =
        (const struct selection *)((const char *)digester - offsetof(struct selection, digester));
    struct preparer *preparer = memory_alloc(sizeof *preparer);
    *preparer = (struct preparer){
        .selection = self,
        .narrower = {.narrowing = &self->narrowing},
        .reshaper = {.reshaping = &self->plan.reshaping, .shapes = &self->context->shapes}};
    return preparer;
}

static void close_preparer(void *own)
{
    struct preparer *preparer = own;
    reshaper_release(&preparer->reshaper);
    narrower_release(&preparer->narrower);
    buffer_release(&preparer->place);
    memory_free(preparer);
}

static bool has_watermark_to_drop(const struct select_plan *plan, const struct entry *entry)
{
    return plan->watermark_column >= 0 &&
           entry->cells[plan->watermark_column].value.type != VALUE_MISSING;
}

static const void *prepare(void *own, const struct entry *entry, struct arena *arena)
{
    struct preparer *preparer = own;
    const struct select_plan *plan = &preparer->selection->plan;
    preparer->place.size = 0;
    ordering_add_place(&plan->ordering, entry, &preparer->place, arena);
    struct slice place = buffer_slice(&preparer->place);
    struct prepared *prepared = arena_alloc(arena, sizeof *prepared + place.size);
    char *copy = (char *)(prepared + 1);
    slice_copy(copy, place);
    *prepared = (struct prepared){.record = entry->record, .place = {copy, place.size}};

    bool needs_reshaping = plan->reshapes || has_watermark_to_drop(plan, entry);
    const struct record *narrowed = narrow(&preparer->narrower, entry, arena);
    if (narrowed) {
        prepared->record = *narrowed;
        prepared->is_narrowed = true;
    } else if (needs_reshaping && !preparer->selection->reshapes_last) {
        prepared->record = reshape(&preparer->reshaper, &entry->record);
        prepared->record.data = arena_copy(arena, record_text(&prepared->record)).data;
    }
    return prepared;
}

/* In the ordered stage */

static inline bool write_record(struct selection *self, const struct record *record,
                                struct error *error)
{
    if (UNLIKELY(record->shape->delimiter && !record->shape->names.count))
        return error_data(error, "no column is left to write; --drop fewer of them");
    return context_emit(self->context, self->main,
                        &(struct row){.edits = &no_edits, .first = record}, error);
}

static inline bool write_entry(struct selection *self, const struct entry *entry,
                               struct error *error)
{
    if (!self->is_digested)
        return write_record(self, &entry->record, error);
    const struct prepared *prepared = entry->cells[0].digest;
    if (!prepared->is_narrowed)
        return write_record(self, &prepared->record, error);
    struct row row = {.edits = self->narrowed_edits, .first = &prepared->record};
    return context_emit(self->context, self->main, &row, error);
}

static bool write_held(void *owner, const struct record *record, struct error *error)
{
    struct selection *self = owner;
    if (!self->reshapes_last)
        return write_record(self, record, error);
    struct record reshaped = reshape(&self->reshaper, record);
    return write_record(self, &reshaped, error);
}

/* With neither a key nor an order. */
static bool pass_on(struct stream_operator *base, size_t input, struct entries entries,
                    struct error *error)
{
    struct selection *self = (struct selection *)base;
    size_t count = MIN(entries.count, self->plan.limit - self->main->rows);
    (void)input;
    for (size_t i = 0; i < count; i++) {
        entries_prefetch(entries, i);
        if (!write_entry(self, entries_at(entries, i), error))
            return false;
    }
    *self->past_limit += entries.count - count;
    base->has_enough = self->main->rows == self->plan.limit;
    return true;
}

/* With no limit either, shards can do that. Each is a selection with just enough for it. */

static enum division division(const struct stream_operator *base, size_t input)
{
    (void)input;
    return ((const struct selection *)base)->plan.limit == NO_LIMIT ? DIVIDE_ANYHOW : DIVIDE_NOT;
}

static bool pass_all_on(struct stream_operator *base, size_t input, struct entries entries,
                        struct error *error)
{
    (void)input;
    for (size_t i = 0; i < entries.count; i++)
        if (!write_entry((struct selection *)base, entries_at(entries, i), error))
            return false;
    return true;
}

static struct stream_operator *open_shard(struct stream_operator *base, struct context *context)
{
    static const struct operator_type type = {.take = pass_all_on};
    const struct selection *whole = (const struct selection *)base;
    struct selection *self = arena_alloc(&context->arena, sizeof *self);
    *self = (struct selection){.base.type = &type,
                               .context = context,
                               .is_digested = whole->is_digested,
                               .main = whole->main,
                               .narrowed_edits = whole->narrowed_edits};
    return &self->base;
}

static void warn_of_changes(struct selection *self, const struct entry *entry)
{
    const struct value *op = &entry->cells[self->plan.op_column].value;
    if (LIKELY(!op_changes(op)) || self->has_warned_of_changes)
        return;
    self->has_warned_of_changes = true;
    context_warn(self->context,
                 "%s:%llu: _op: %s changes an earlier record, and is sorted as a record of its "
                 "own; merge the changes first, or say that this is meant with --ignore-op",
                 entry->record.origin->file, record_line(&entry->record),
                 phrase_quoted(value_spelling(op)).text);
}

/* Records of that key have been written, so this is no bad record to set aside. */
static bool refuse_scattered_key(const struct selection *self, const struct entry *entry,
                                 struct error *error)
{
    const struct request *request = context_requested(self->context, 0);
    struct buffer key = {0};
    for (size_t i = 0; i < request->key_count; i++) {
        const struct value *value = &entry->cells[request->keys[i]].value;
        buffer_printf(&key, "%s%.*s: %s", i ? ", " : "",
                      SLICE_ARGS(request->columns[request->keys[i]].name),
                      value_is_null(value) ? "null" : phrase_quoted(value_spelling(value)).text);
    }
    error_write(error, ERROR_DATA,
                "%.600s comes again after another key, so the records are not grouped by it; "
                "leave out --grouped",
                buffer_text(&key));
    buffer_release(&key);
    return record_locate(&entry->record, error);
}

/* Under --grouped a new key ends the one before. */
static bool follow_groups(struct selection *self, const struct entry *entry, struct error *error)
{
    uint64_t number = ranked_group_in(ranking_group_of(&self->ranking, &entry->key))->number;
    if (LIKELY(number == self->open_group))
        return true;
    if (number < self->open_group)
        return refuse_scattered_key(self, entry, error);
    self->open_group = number;
    return !self->plan.holds || ranking_write(&self->ranking, write_held, self, error);
}

static bool rank_one(struct selection *self, const struct entry *entry, struct error *error)
{
    struct select_plan *plan = &self->plan;
    bool is_fatal = false;
    if (!ordering_check(&plan->ordering, entry, &is_fatal, error))
        return context_refuse(self->context, entry, is_fatal, error);
    if (plan->ordering.count && plan->op_column >= 0)
        warn_of_changes(self, entry);
    if (self->config->grouped && !follow_groups(self, entry, error))
        return false;

    struct keyed_row *row = ranking_group_of(&self->ranking, &entry->key);
    struct ranked_group *group = ranked_group_in(row);
    bool is_full = group->records == plan->limit && (!plan->ordering.count || !plan->limit);
    if (is_full) {
        ++*self->past_limit;
        return true;
    }
    if (!plan->holds) {
        group->records++;
        return write_entry(self, entry, error);
    }
    const struct prepared *prepared = entry->cells[0].digest;
    return ranking_add(&self->ranking, row, prepared->place, &prepared->record, error);
}

static bool rank(struct stream_operator *base, size_t input, struct entries entries,
                 struct error *error)
{
    struct selection *self = (struct selection *)base;
    (void)input;
    for (size_t i = 0; i < entries.count; i++) {
        entries_prefetch_cells(entries, i);
        if (self->plan.has_keys)
            ranking_prefetch(&self->ranking, entries, i);
        if (!rank_one(self, entries_at(entries, i), error) ||
            !workspace_relieve(&self->context->workspace, error))
            return false;
    }
    return true;
}

/* Delimited output has a header even with no rows. The sink would take it from the input. */
static void expect_header(struct selection *self)
{
    const struct input_facts *input = &self->context->inputs[0];
    if (!input->first_shape || !input->first_shape->delimiter)
        return;
    struct record nulls = {.data = "", .shape = input->first_shape};
    const struct row_edits *set = &input->plan->set_edits;
    struct value *values = arena_zeroed(&self->plan.arena, set->set.count * sizeof *values);
    struct field_list fields = {0};
    struct rebuilder rebuilder = {0};
    row_fields(&(struct row){.edits = set, .values = values, .first = &nulls}, &fields);
    struct record assigned = record_rebuild(&rebuilder, &nulls, &fields, &self->context->shapes);
    struct record reshaped = reshape(&self->reshaper, &assigned);
    self->main->expect(self->main, &(struct row){.edits = &no_edits, .first = &reshaped});
    self->header_edits.drop = input->first_shape->names;
    rebuilder_release(&rebuilder);
    fields_release(&fields);
}

static bool finish(struct stream_operator *base, struct error *error)
{
    struct selection *self = (struct selection *)base;
    if (self->plan.holds && !ranking_write(&self->ranking, write_held, self, error))
        return false;
    if (!self->main->rows)
        expect_header(self);
    return true;
}

static void close_selection(struct stream_operator *base)
{
    struct selection *self = (struct selection *)base;
    ranking_release(&self->ranking);
    reshaper_release(&self->reshaper);
    arena_release(&self->plan.arena);
    memory_free(self);
}

/* ewindow writes all the windows that end at one time in one batch. */
static struct batch_use batch_use_of(const struct select_config *config)
{
    bool is_by_window = text_list_find(config->keys, SLICE("window_start")) >= 0 ||
                        text_list_find(config->keys, SLICE("window_end")) >= 0;
    return (struct batch_use){
        .needs_no_state = !config->sort.count && !config->limit && !config->keys.count,
        .needs_no_state_after_tool = config->grouped && is_by_window,
        .advice = "--sort and --limit would see one batch, so append the batches to a table and "
                  "select from that; or after ewindow, rank each window with -k window_end "
                  "--grouped"};
}

static bool set_up(struct selection *self, struct error *error)
{
    static const struct sharding sharding = {.division = division, .open = open_shard};
    static const struct operator_type passing = {
        .take = pass_on, .sharding = &sharding, .finish = finish, .close = close_selection};
    static const struct operator_type ranking = {
        .take = rank, .finish = finish, .close = close_selection};
    struct context *context = self->context;
    struct select_plan *plan = &self->plan;
    if (!select_plan_make(plan, context, self->config, error))
        return false;
    self->base.type = plan->holds || plan->has_keys ? &ranking : &passing;
    self->base.has_enough = !plan->limit;
    context_describe(context)->batches = batch_use_of(self->config);
    self->reshaper = (struct reshaper){.reshaping = &plan->reshaping, .shapes = &context->shapes};
    self->reshapes_last = plan->holds && plan->limit != NO_LIMIT;
    if (!plan->reshapes && !self->reshapes_last)
        narrowing_open(&self->narrowing, context, &no_edits);
    self->narrowed_edits = &self->narrowing.edits;
    self->is_digested = plan->holds || plan->reshapes || self->narrowing.is_on;
    self->digester =
        (struct digester){.open = open_preparer, .digest = prepare, .close = close_preparer};
    if (self->is_digested)
        context_request(context, 0)->digester = &self->digester;
    self->past_limit = stats_counter(&context->stats, "past_limit", COUNTER_REASON);
    ranking_init(&self->ranking, &context->workspace, plan->limit, self->past_limit);
    if (plan->has_keys && !self->config->grouped)
        ranking_expect_mixed_keys(&self->ranking);
    select_declare_types(plan, context);
    self->main = context_open_main(context, (struct row_form){&self->header_edits, true}, error);
    return self->main != NULL;
}

struct stream_operator *select_open(struct context *context, const void *config,
                                    struct error *error)
{
    struct selection *self = memory_alloc(sizeof *self);
    *self = (struct selection){.context = context, .config = config};
    if (set_up(self, error))
        return &self->base;
    close_selection(&self->base);
    return NULL;
}
