/* OLD is loaded. Without --check, NEW then streams past it. A row is made `live` when NEW has its
 * key, and NEW's own table has only the keys that OLD lacks. */
#include "ops/diff/sides.h"

#include "operator/output/column_types.h"
#include "trace/recorder.h"

static struct slice op_name = {"_op", 3};
static const struct row_edits change_edits = {.set = {&op_name, 1}};

static bool write_change(struct sides *self, const struct record *record, const char *op,
                         struct error *error)
{
    struct value value = value_of(VALUE_STRING, slice_of(op));

    return sink_write(self->sink,
                      &(struct row){.edits = &change_edits, .values = &value, .first = record},
                      error);
}

/* A delete has OLD's columns and the other changes NEW's, so a header needs both. */
static void announce(struct sides *self, const struct record *record)
{
    self->is_header_open =
        self->sink->expect(self->sink, &(struct row){.edits = &no_edits, .first = record});
}

static bool type_of_column(const void *owner, struct slice name, bool is_set,
                           struct known_type *type)
{
    const struct sides *self = owner;
    *type = is_set ? known_type_of(TYPE_STRING) : context_type_in_both(self->context, name);
    return true;
}

static void meet_ignored(struct sides *self, const struct record *record)
{
    struct text_list *unmet = &self->unmet;
    self->met_shape = record->shape == &shape_unlisted ? NULL : record->shape;
    fields_clear(&self->pair.left);
    fields_add_record(&self->pair.left, record);
    for (size_t field = 0; field < self->pair.left.count; field++)
        for (size_t i = unmet->count; i--;)
            if (record_pair_names(&self->pair, field, (struct text_list){&unmet->items[i], 1}))
                unmet->items[i] = unmet->items[--unmet->count];
}

/* With --check both sides are kept whole. */
static void keep_for_check(struct sides *self, enum side side, const struct entry *entry)
{
    struct keyed_row *row = keyed_table_row(&self->tables[side], &entry->key, entry->record.size);
    ++*row_copies(row);
    keyed_table_set(&self->tables[side], row, &(struct row_contents){.record = entry->record});
    reconcile_add_totals(self, side, &entry->record);
    self->records[side]++;
}

static bool reject_repeat(struct sides *self, const struct entry *entry, struct error *error)
{
    error_write(error, ERROR_DATA,
                "an earlier record has the same key; merge them with ededup-upsert, add to -k, "
                "or see them all with --check");
    return context_reject(self->context, &entry->record, error);
}

static bool take_old(struct sides *self, const struct entry *entry, struct error *error)
{
    const struct record *record = &entry->record;
    struct keyed_row *row = keyed_table_row(&self->tables[OLD], &entry->key, record->size);
    if (row->shape)
        return reject_repeat(self, entry, error);
    keyed_table_set(&self->tables[OLD], row, &(struct row_contents){.record = *record});
    if (!self->records[OLD] || (self->is_header_open && !record->shape->delimiter))
        announce(self, record);
    self->records[OLD]++;
    return true;
}

static bool take_new(struct sides *self, const struct entry *entry, struct error *error)
{
    struct keyed_row *old = keyed_table_find(&self->tables[OLD], &entry->key);
    struct keyed_row *row = old ? old : keyed_table_row(&self->tables[NEW], &entry->key, 0);
    if (row->live)
        return reject_repeat(self, entry, error);
    row->live = true;
    if (!self->records[NEW]++)
        announce(self, &entry->record);
    if (!old)
        return write_change(self, &entry->record, "c", error);
    struct record before = keyed_row_contents(old).record;
    bool same = record_pair_same(&self->pair, &before, &entry->record, self->ignored);
    if (!same)
        warn_of_spellings(self);
    *self->unchanged += same;
    return same || write_change(self, &entry->record, "u", error);
}

static bool take_record(struct sides *self, enum side side, const struct entry *entry,
                        struct error *error)
{
    if (self->unmet.count && entry->record.shape != self->met_shape)
        meet_ignored(self, &entry->record);
    if (!self->config->check)
        return side == OLD ? take_old(self, entry, error) : take_new(self, entry, error);
    keep_for_check(self, side, entry);
    return true;
}

static bool take(struct stream_operator *base, size_t input, struct entries entries,
                 struct error *error)
{
    struct sides *self = (struct sides *)base;
    for (size_t i = 0; i < entries.count; i++) {
        keyed_table_prefetch(&self->tables[self->config->check ? input : OLD], entries, i);
        if (!take_record(self, (enum side)input, entries_at(entries, i), error) ||
            !workspace_relieve(&self->context->workspace, error))
            return false;
    }
    return true;
}

static bool end_input(struct stream_operator *base, size_t input, struct error *error)
{
    struct sides *self = (struct sides *)base;
    (void)error;
    if (input == OLD)
        self->rejected_before_new = self->context->stats.rejected;
    return true;
}

static void warn_of_unknown_ignored(struct sides *self)
{
    struct input_facts *inputs = self->context->inputs;
    struct field_list sample = {0};
    for (size_t side = OLD; side <= NEW; side++)
        if (inputs[side].sample)
            fields_add_record(&sample, &inputs[side].sample->record);
    for (size_t i = 0; sample.count && i < self->unmet.count; i++) {
        struct nearest nearest = {.wanted = self->unmet.items[i]};
        for (size_t field = 0; field < sample.count; field++)
            nearest_offer(&nearest, sample.items[field].name);
        context_warn(self->context, "--ignore: no record has a top-level field %s%s",
                     phrase_quoted(nearest.wanted).text, nearest_advice(&nearest).text);
    }
    fields_release(&sample);
}

static bool finish(struct stream_operator *base, struct error *error)
{
    struct sides *self = (struct sides *)base;
    warn_of_unknown_ignored(self);
    if (self->config->check)
        return reconcile_finish(self, error);
    if (self->records[OLD] && !self->context->inputs[NEW].has_content &&
        !context_allows_empty(self->context, self->inputs[OLD].files.items[0].data, error))
        return false;
    if (self->rejected_before_new < self->context->stats.rejected) {
        context_warn(
            self->context,
            "no deletes were written, since a row that seems gone may be among NEW's bad records");
        return true;
    }
    struct keyed_cursor cursor = {.table = &self->tables[OLD]};
    for (const struct keyed_row *row; (row = keyed_next(&cursor));) {
        struct record record = keyed_row_contents(row).record;
        if (!row->live && !write_change(self, &record, "d", error))
            return false;
    }
    return true;
}

static void close_diff(struct stream_operator *base)
{
    struct sides *self = (struct sides *)base;
    keyed_table_release(&self->tables[OLD]);
    keyed_table_release(&self->tables[NEW]);
    record_pair_release(&self->pair);
    arena_release(&self->arena);
    exact_release(&self->tolerance);
    reconcile_release(self);
    memory_free(self);
}

static bool parse_tolerance(struct sides *self, struct error *error)
{
    struct value value = value_of(VALUE_TEXT, slice_of(self->config->tolerance));
    struct number number;
    if (!self->config->check)
        return error_usage(error, "--tolerance applies to --check; changes are always exact");
    if (number_parse(&value, &number) == NUMBER_OK) {
        self->tolerance = exact_of_number(&number, &value);
        if (exact_sign(&self->tolerance) >= 0)
            return true;
    }
    return error_usage(error, "--tolerance: %s is not a number of 0 or more, such as 0.01",
                       phrase_quoted(value_spelling(&value)).text);
}

static void declare_lineage(const struct sides *self, size_t side)
{
    struct recorder *recorder = self->context->recorder;
    trace_passing(recorder, side);
    trace_requested(recorder, side, context_requested(self->context, side), DEPENDENCY_JOIN,
                    DEPENDENCY_JOIN);
    if (!self->config->check)
        return;

    /* A report shows keys, and the values of any field. */
    for (size_t i = 0; i < self->config->keys.count; i++)
        trace_dependency(recorder, SLICE("key"), side, self->config->keys.items[i],
                         DEPENDENCY_TRANSFORMATION, false);
    trace_dependency(recorder, side == OLD ? SLICE("old") : SLICE("new"), side, SLICE(EVERY_COLUMN),
                     DEPENDENCY_TRANSFORMATION, false);
    trace_dependency(recorder, SLICE("note"), side, SLICE(EVERY_COLUMN), DEPENDENCY_TRANSFORMATION,
                     false);
}

/* The two sides are in different files, so the field of --filename would make every row differ. */
static void list_ignored(struct sides *self)
{
    const char *filename = self->context->settings->input.filename;
    for (size_t i = 0; i < self->config->ignored.count; i++) {
        arena_append(&self->arena, &self->ignored, self->config->ignored.items[i]);
        arena_append(&self->arena, &self->unmet, self->config->ignored.items[i]);
    }
    if (filename)
        arena_append(&self->arena, &self->ignored, slice_of(filename));
}

static bool set_up(struct sides *self, struct error *error)
{
    const struct diff_config *config = self->config;
    struct context *context = self->context;
    const struct input_settings *given = &context->settings->input;
    if (!config->keys.count)
        return error_usage(error, "name the key's fields with -k A,B");
    if (given->files.count != (given->command ? 1 : 2))
        return error_usage(error, "give two files, OLD and NEW; or OLD, and --exec for NEW");
    if (config->tolerance && !parse_tolerance(self, error))
        return false;
    self->pair.nulls = context->settings->dialect.nulls;
    self->inputs[OLD] = self->inputs[NEW] = *given;
    self->inputs[OLD].files.count = 1;
    self->inputs[OLD].command = NULL;
    self->inputs[NEW].files = (struct text_list){given->files.items + 1, given->files.count - 1};
    context->inputs[OLD].settings = &self->inputs[OLD];
    if (!context_add_input(context, &self->inputs[NEW], error))
        return false;
    for (size_t side = OLD; side <= NEW; side++) {
        self->tables[side] = (struct keyed_table){
            .workspace = &context->workspace, .payload_size = config->check ? sizeof(uint64_t) : 0};
        context_request(context, side)->writes_records = true;
        request_key(context_request(context, side), config->keys, NEED_VALUE);
        declare_lineage(self, side);
    }
    list_ignored(self);
    context_describe(context)->times =
        (struct time_use){.is_known = true, .reads = config->check, .writes = config->check};
    context_describe(context)->needs_types |= !config->check;
    context_describe(context)->batches.advice =
        "a batch is no whole snapshot, so use ededup-upsert --changes --state DIR";
    self->unchanged = stats_counter(&context->stats, "unchanged", COUNTER_NOTE);
    if (config->check) {
        self->sink = context_open_output(context, context_output_path(context), ROLE_REPORT,
                                         (struct row_form){&report_edits, false}, error);
        context->main = self->sink;
    } else {
        static const struct column_typer typer = {.type_of = type_of_column};
        context_use_typer(context, &typer, self);
        self->sink = context_open_main(context, (struct row_form){&change_edits, true}, error);
    }
    return self->sink != NULL;
}

struct stream_operator *diff_open(struct context *context, const void *options, struct error *error)
{
    static const struct operator_type type = {
        .take = take, .finish = finish, .close = close_diff, .end_input = end_input};
    struct sides *self = memory_alloc(sizeof *self);
    *self = (struct sides){.base = {.type = &type, .wanted_input = OLD},
                           .context = context,
                           .config = options,
                           .total_finder.list = &self->total_names};

    if (set_up(self, error))
        return &self->base;
    close_diff(&self->base);
    return NULL;
}
