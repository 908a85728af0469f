/* --combine: merges the rows of --partial. They describe themselves, so keys, windows and
 * aggregates default to theirs; options that are given choose among them or must agree. */
#include "ops/window/engine.h"

#include "value/key.h"

struct combiner {
    struct stream_operator base;
    struct engine engine;
    size_t column;
    struct formulas chosen; /* Those of -a, if it is given. */
    struct aggregates chosen_calls;
    struct partial_header asked;  /* What the options describe. */
    struct partial_header first;  /* What the first row describes. */
    struct partial_header merged; /* What the output is. */
    bool started;
    struct matching matching;   /* The merged keys, and then the arguments of distinct. */
    struct key_form *key_forms; /* Keys are respelled as the first row's types say; or NULL. */
    struct buffer checked;      /* The last header found to fit. */
    struct buffer bytes, key;
    struct field_list fields;
};

static bool regroups(const struct combiner *self, const struct partial_header *header)
{
    return self->asked.kind == WINDOW_TUMBLING && header->kind == WINDOW_TUMBLING;
}

static bool start(struct combiner *self, struct slice encoded, struct error *error)
{
    struct engine *engine = &self->engine;
    const struct window_config *config = engine->config;
    struct arena *arena = &engine->results.arena;
    partial_decode_header(arena_copy(arena, encoded), &self->first, arena);
    self->started = true;
    self->merged = self->first;
    if (regroups(self, &self->first))
        self->merged.windows = self->asked.windows;
    if (config->keys.items)
        self->merged.keys = config->keys;
    struct formula_options options = engine_formula_options(engine);
    if (!formulas_parse_described(&engine->formulas, &engine->aggregates, self->first.specs,
                                  &options, error))
        return error_set(error, ERROR_DATA,
                         PARTIAL_FIELD ": it holds an aggregate that this etide does not know");
    for (size_t i = 0; i < self->merged.keys.count; i++)
        matching_field(&self->matching, engine->context, MATCHED_KEY, self->merged.keys.items[i]);
    matching_add_distinct(&self->matching, engine->context, 0, &engine->aggregates);
    engine_set_up_groups(engine, self->merged.keys.count);
    engine->spans_merge = self->merged.kind == WINDOW_SESSION;
    spill_allow(engine);
    struct result_layout layout = {.keys = self->merged.keys,
                                   .has_bounds = self->merged.kind != WINDOW_WHOLE,
                                   .partial = config->partial ? &self->merged : NULL,
                                   .matching = &self->matching,
                                   .formulas =
                                       self->chosen.count ? &self->chosen : &engine->formulas,
                                   .chosen = self->chosen.count ? &self->chosen_calls : NULL,
                                   .time = SLICE("window_start"),
                                   .is_combined = true};
    /* With -t, the options are those that made the partial results. */
    struct time_use times = {.is_known = true,
                             .reads = config->watermark.time,
                             .writes = layout.has_bounds || formulas_compute_time(layout.formulas)};
    context_check_time_options(engine->context, times);
    return results_lay_out(&engine->results, &engine->groups, layout, error);
}

/* A row that does not fit is no bad record to set aside: the wrong things are being combined. */
static bool check_fit(struct combiner *self, const struct partial_header *header,
                      struct error *error)
{
    const struct partial_header *expected = self->started ? &self->first : header;
    if (self->asked.kind != WINDOW_WHOLE)
        expected = &self->asked;
    if (!regroups(self, header) && !slice_equal(header->windows, expected->windows))
        return error_data(error,
                          "this partial result is for the windows %s, not %s; only tumbling ones "
                          "can be merged into others, with --tumble",
                          phrase_quoted(header->windows).text,
                          phrase_quoted(expected->windows).text);
    if (self->asked.time_field.size && !slice_equal(header->time_field, self->asked.time_field))
        return error_data(error, "this partial result was made with -t %s; leave out -t",
                          phrase_quoted(header->time_field).text);
    if (self->started && !text_list_equal(header->specs, self->first.specs))
        return error_data(error, "this partial result holds other aggregates than the first; make "
                                 "them all with the same -a");
    if (self->started && !self->engine.config->keys.items &&
        !text_list_equal(header->keys, self->first.keys))
        return error_data(
            error, "this partial result has other keys than the first; name those to keep with -k");
    return true;
}

/* Each key has a counter of its own, and the readings of two make no sense as one. */
static bool check_counters(const struct combiner *self, const struct partial_header *header,
                           struct error *error)
{
    for (size_t i = 0; self->engine.results.shown.has_increase && i < header->keys.count; i++)
        if (text_list_find(self->merged.keys, header->keys.items[i]) < 0)
            return error_usage(error,
                               "increase cannot be merged over the key %s, since each of its "
                               "values has its own counter; keep it in -k, and sum the results "
                               "with a second ewindow",
                               phrase_quoted(header->keys.items[i]).text);
    return true;
}

static void choose_key_forms(struct combiner *self, const json_t *matched)
{
    struct context *context = self->engine.context;
    struct text_list keys = self->merged.keys;
    self->key_forms = arena_alloc(&context->arena, keys.count * sizeof *self->key_forms);
    for (size_t i = 0; i < keys.count; i++) {
        struct key_form *form = &self->key_forms[i];
        *form = matching_saved_form(
            matched, matching_field(&self->matching, context, MATCHED_KEY, keys.items[i]));
        form->is_mixed = form->kind > KEY_TEXT;
    }
}

static void match_header(struct combiner *self, const struct partial_header *header,
                         const char *file)
{
    json_t *matched = json_loadb(header->matched.data, header->matched.size, 0, NULL);
    if (matched && !self->checked.size)
        choose_key_forms(self, matched);
    for (size_t i = 0; i < self->matching.count; i++) {
        struct matched_field *field = &self->matching.items[i];
        struct key_form form = matching_saved_form(matched, field);
        if (self->key_forms && field->role == MATCHED_KEY)
            form = key_form_after(self->key_forms[text_list_find(self->merged.keys, field->name)],
                                  form);
        matching_see(&self->matching, self->engine.context, field, form, file);
    }
    json_decref(matched);
}

static bool adopt_header(struct combiner *self, const struct entry *entry, struct slice encoded,
                         struct error *error)
{
    struct partial_header header;
    fields_clear(&self->fields);
    if (!partial_decode_header(encoded, &header, &self->fields.arena))
        return partial_damaged(&entry->cells[self->column].value, error);
    if (!check_fit(self, &header, error) || (!self->started && !start(self, encoded, error)))
        return false;
    if (!check_counters(self, &header, error))
        return false;
    match_header(self, &header, entry->record.origin->file);
    self->checked.size = 0;
    buffer_add(&self->checked, encoded);
    return true;
}

/* The values that the key is made of. */
static const struct value *respell(struct combiner *self, const struct value *values)
{
    if (!self->key_forms)
        return values;
    struct arena *arena = &self->fields.arena;
    const struct time_format *format = &self->engine.context->inputs[0].time_format;
    struct value *respelled = arena_alloc(arena, self->merged.keys.count * sizeof *respelled);
    for (size_t i = 0; i < self->merged.keys.count; i++)
        respelled[i] = key_form_apply(self->key_forms[i], &values[i], format, arena);
    return respelled;
}

static struct group *group_of(struct combiner *self, const struct entry *entry)
{
    struct engine *engine = &self->engine;
    const struct request *request = context_requested(engine->context, 0);
    struct text_list keys = self->merged.keys;
    fields_clear(&self->fields);
    if (!request->key_count)
        fields_add_record(&self->fields, &entry->record);
    for (size_t i = 0; i < keys.count; i++) {
        engine->key_values[i] = request->key_count ? entry->cells[request->keys[i]].value
                                                   : fields_at_path(&self->fields, keys.items[i]);
    }
    struct map_key key = map_key_of(key_of_values(respell(self, engine->key_values), keys.count,
                                                  &self->key, &self->fields.arena));
    return engine_group_of(engine, &key);
}

static bool regroup(struct combiner *self, struct bounds *bounds, struct error *error)
{
    const struct grid *grid = &self->engine.grid;
    int64_t window = grid_last(grid, MAX(bounds->start, TIME_MIN + 1)), end = bounds->end;
    *bounds = (struct bounds){grid_start(grid, window), grid_end(grid, window)};
    if (end <= bounds->end)
        return true;
    return error_data(error,
                      "this partial result does not lie within one window of %.*s; use a multiple "
                      "of its size, and the --tz, --align and --offset that made it",
                      SLICE_ARGS(self->asked.windows));
}

static bool take_record(struct combiner *self, const struct entry *entry, struct error *error)
{
    struct engine *engine = &self->engine;
    const struct value *value = &entry->cells[self->column].value;
    struct partial partial;
    if (!partial_read(value, &self->bytes, &partial, error))
        return context_reject(engine->context, &entry->record, error);
    bool known = self->started && slice_equal(partial.header, buffer_slice(&self->checked));
    struct bounds bounds = {partial.start, partial.end};
    if (!known && !adopt_header(self, entry, partial.header, error))
        return record_locate(&entry->record, error);
    if (regroups(self, &self->first) && !regroup(self, &bounds, error))
        return record_locate(&entry->record, error);
    accumulator_clear(&engine->aggregates, engine->scratch);
    if (!accumulator_decode(&engine->aggregates, engine->scratch, &partial.accumulator,
                            &engine->stored_arrivals, error))
        return context_refuse(engine->context, entry, engine->aggregates.clashes, error);
    if (partial.accumulator.damaged || partial.accumulator.rest.size) {
        partial_damaged(value, error);
        return context_reject(engine->context, &entry->record, error);
    }
    struct span *span = sessions_span(engine, group_of(self, entry), bounds, error);
    if (span)
        accumulator_merge(&engine->aggregates, span_accumulator(span), engine->scratch);
    return span;
}

static bool take(struct stream_operator *base, size_t input, struct entries entries,
                 struct error *error)
{
    (void)input;
    for (size_t i = 0; i < entries.count; i++)
        if (!take_record((struct combiner *)base, entries_at(entries, i), error))
            return false;
    return true;
}

static bool before_timers(struct stream_operator *base, int64_t until, struct error *error)
{
    (void)until;
    return spill_finish(&((struct combiner *)base)->engine, error);
}

static void close_combiner(struct stream_operator *base)
{
    struct combiner *self = (struct combiner *)base;
    engine_release(&self->engine);
    aggregates_release(&self->chosen_calls);
    formulas_release(&self->chosen);
    buffer_release(&self->checked);
    buffer_release(&self->bytes);
    buffer_release(&self->key);
    fields_release(&self->fields);
    memory_free(self);
}

static bool set_up(struct combiner *self, struct error *error)
{
    struct engine *engine = &self->engine;
    const struct window_config *config = engine->config;
    struct request *request = context_request(engine->context, 0);
    self->asked =
        partial_header_of(config, engine->context->settings->zone, &engine->results.arena);
    self->column =
        request_column(request, (struct column){SLICE(PARTIAL_FIELD), COLUMN_VALUE, NEED_VALUE});
    request_key(request, config->keys, NEED_PRESENT);
    request->keeps_key_text = true;
    struct formula_options options = engine_formula_options(engine);
    if (!formulas_parse(&self->chosen, &self->chosen_calls, config->aggregates, &options, error))
        return error_prefix(error, "-a: ");
    if (config->tumble.given && !window_lay_out_grid(engine, error))
        return false;
    return results_open(&engine->results, error);
}

struct stream_operator *combine_open(struct context *context, const struct window_config *config,
                                     struct error *error)
{
    static const struct operator_type type = {
        .take = take, .before_timers = before_timers, .close = close_combiner};
    struct combiner *self = memory_alloc(sizeof *self);
    *self = (struct combiner){.base = {.type = &type}};
    engine_init(&self->engine, context, config, &session_windows);
    if (set_up(self, error))
        return &self->base;
    close_combiner(&self->base);
    return NULL;
}
