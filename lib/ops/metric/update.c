#include "ops/metric/update.h"

#include "operator/run_lock.h"
#include "ops/metric/question.h"
#include "ops/metric/tracing.h"

struct updates {
    struct stream_operator base;
    struct context *context;
    const struct metric_config *config;
    struct model model;
    struct reading reading;
    struct update *of_source; /* One for each of the model's. Some may have no targets. */
    struct report *report;
    bool saves;
    update_reporter *write_report;
};

/* Another rollup may hold records of the file that were set aside this time. */
static void end_file(struct update *self)
{
    const json_t *former =
        json_object_get(self->file_times, self->origin->names.items[self->file].data);
    if (former) {
        self->first_time = MIN(self->first_time, json_integer_value(json_array_get(former, 0)));
        self->last_time = MAX(self->last_time, json_integer_value(json_array_get(former, 1)));
    }
    if (self->first_time <= self->last_time)
        json_object_set_new(
            self->file_times, self->origin->names.items[self->file].data,
            json_pack("[II]", (json_int_t)self->first_time, (json_int_t)self->last_time));
    self->first_time = TIME_MAX;
    self->last_time = TIME_MIN;
}

/* Files come in order, and a record's origin has the very path that was given. */
static void begin_file(struct update *self, const char *path)
{
    if (self->origin->files.items[self->file].path != path)
        end_file(self);
    while (self->origin->files.items[self->file].path != path)
        self->file++;
    for (struct target *target = self->targets; target < self->targets + self->count; target++)
        target->takes_file = !origin_has_file(self->origin, stored_part(&target->stored, "source"),
                                              self->origin->names.items[self->file]);
}

/* A table's row may come twice: as one that is new, and in a touched period. */
static bool needs(const struct update *self, const struct target *target, const struct entry *entry,
                  int64_t time)
{
    if (target->action == TARGET_FRESH)
        return false;
    bool is_touched = target_is_touched(target, time, time);
    if (!self->origin->table)
        return target->takes_file || is_touched;
    int64_t part = entry->cells[self->part_column].number.coefficient;
    bool is_of_whole_table = part < 0;
    if (target->action == TARGET_BUILT)
        return is_of_whole_table;
    if (is_of_whole_table)
        return is_touched;
    return part == target->version && !is_touched;
}

static bool is_needed(const struct update *self, const struct entry *entry, int64_t time)
{
    for (size_t i = 0; i < self->count; i++)
        if (needs(self, &self->targets[i], entry, time))
            return true;
    return false;
}

static bool take_record(struct update *self, const struct entry *entry, int64_t time,
                        struct error *error)
{
    struct target *end = self->targets + self->count;
    if (self->facts.joiner.is_needed && is_needed(self, entry, time) &&
        !joiner_join(&self->facts.joiner, &entry, time, error))
        return false;
    if (!entry)
        return true;
    bool is_used = false;
    for (struct target *target = self->targets; target < end; target++) {
        struct aggregates *aggregates = &target->stored.measures.aggregates;
        if (aggregates->needs_check && needs(self, target, entry, time) &&
            !aggregates_check(aggregates, entry, error))
            return context_refuse(self->context, entry, aggregates->clashes, error);
    }
    self->first_time = MIN(self->first_time, time);
    self->last_time = MAX(self->last_time, time);
    for (struct target *target = self->targets; target < end; target++) {
        if (!needs(self, target, entry, time))
            continue;
        cube_add(&target->cube, entry, time);
        target->records++;
        is_used = true;
    }
    *self->unneeded += !is_used;
    return true;
}

static bool take(struct stream_operator *base, size_t input, struct entries entries,
                 struct error *error)
{
    struct updates *all = (struct updates *)base;
    if (all->reading.lookup_of[input])
        return lookup_take(all->reading.lookup_of[input], entries, error);
    struct update *self = &all->of_source[all->reading.facts_of[input]->source->number];
    if (!self->origin->table)
        begin_file(self, entries_at(entries, 0)->record.origin->file);
    for (size_t i = 0; i < entries.count; i++) {
        int64_t time;
        bool is_bad;
        entries_prefetch_cells(entries, i);
        if (!facts_take(&self->facts, entries_at(entries, i), &time, &is_bad, error))
            return false;
        if (!is_bad && !take_record(self, entries_at(entries, i), time, error))
            return false;
    }
    return true;
}

static bool end_input(struct stream_operator *base, size_t input, struct error *error)
{
    return reading_end_input(&((struct updates *)base)->reading, input, base, error);
}

static bool keep_untouched(void *context, int64_t start, const struct value *values,
                           struct accumulator **into, struct error *error)
{
    struct target *target = context;
    (void)error;
    if (target_is_touched(target, start, start))
        return true;
    for (size_t i = 0; i < target->cube.by.count; i++)
        target->cube.values[i] = values[i];
    *into = cube_cell(&target->cube, grain_period(&target->cube.grain, start));
    return true;
}

static bool load_cells(struct target *target, struct error *error)
{
    return stored_read(&target->stored, keep_untouched, target, target->cube.order.workspace,
                       error);
}

static bool has_same_marks(const struct update *self, const struct target *target)
{
    const struct stored *stored = &target->stored;
    return json_equal(self->origin->mark, stored_part(stored, "source")) &&
           (!stored->joined || json_equal(target->joined_marks, stored_part(stored, "joined")));
}

static bool is_all_touched(const struct target *target, int64_t first, int64_t last)
{
    for (size_t i = 0; i < target->touched_count; i++)
        if (target->touched[i].first <= first && last < target->touched[i].end)
            return true;
    return false;
}

/* A new object for the header's "unmatched". It has what this run has seen, and what earlier ones
 * saw, unless all of those records have been read again. */
static json_t *unmatched_of(const struct update *self, const struct target *target)
{
    json_t *former = stored_part(&target->stored, "unmatched"), *all = json_object();
    struct stored_unmatched known;
    const json_t *member;
    EACH_MEMBER (former, member) {
        stored_unmatched_get(former, MEMBER_NAME, &known);
        if (!is_all_touched(target, known.first_time, known.last_time))
            stored_unmatched_set(all, MEMBER_NAME, known);
    }
    const struct joiner *joiner = &self->facts.joiner;
    for (const struct route *route = joiner->reach.home.next; route; route = route->next) {
        const struct unmatched *seen = joiner_unmatched(joiner, route);
        if (!seen || !(target->stored.joined & source_bit(route->source)))
            continue;
        struct stored_unmatched both = {slice_of(seen->key.text), seen->first_time,
                                        seen->last_time};
        if (stored_unmatched_get(all, route->path, &known)) {
            both.first_time = MIN(both.first_time, known.first_time);
            both.last_time = MAX(both.last_time, known.last_time);
        }
        stored_unmatched_set(all, route->path, both);
    }
    return all;
}

/* A rollup that is fresh is still written again if a table has a newer version. Otherwise the
 * version that it names could be expired, and it could then not be updated. */
static bool save(struct update *self, struct target *target, bool saves, struct error *error)
{
    struct stored *stored = &target->stored;
    struct output *output = NULL;
    target->bytes = stored->file.mapped.size;
    if (target->action == TARGET_FRESH && has_same_marks(self, target))
        return true;
    if (saves) {
        output = output_open(stored->path, error);
        if (!output)
            return false;
        context_add_output(self->context, &output->staged, ROLE_STATE);
    }
    if (target->action == TARGET_FRESH && !load_cells(target, error))
        return false;
    bool has_rejects = target->action != TARGET_FRESH && self->context->stats.rejected;
    struct stored_source source = {.mark = self->origin->mark,
                                   .joined_marks = target->joined_marks,
                                   .file_times = self->file_times,
                                   .unmatched = unmatched_of(self, target),
                                   .matching = self->context->matching,
                                   .lacks_records = stored_lacks_records(stored) || has_rejects};
    bool is_written = stored_write(stored, &target->cube, source, output, &target->bytes, error);
    json_decref(source.unmatched);
    return is_written;
}

static bool finish(struct stream_operator *base, struct error *error)
{
    struct updates *all = (struct updates *)base;
    struct update *end = all->of_source + all->model.source_count;
    for (struct update *self = all->of_source; self < end; self++) {
        if (self->count && !self->origin->table)
            end_file(self);
        for (size_t i = 0; i < self->count; i++)
            if (!save(self, &self->targets[i], all->saves, error))
                return false;
    }
    for (struct update *self = all->of_source; self < end; self++)
        if (self->count && !all->write_report(self, all->report, error))
            return false;
    return true;
}

static bool list_targets(struct updates *all, struct error *error)
{
    struct model *model = &all->model;
    struct text_list names = question_operands(all->context, &model->arena);
    if (!model->rollup_count)
        return error_data(error,
                          "%s has no rollups; under `rollups:` add one such as `daily: {metrics: "
                          "[%s], grain: day}`",
                          model->path, model->metric_names.items->data);
    for (size_t i = 0; i < names.count; i++)
        if (model_find(model->rollup_names, "rollup", names.items[i], error) < 0)
            return error_prefix(error, "%s: ", model->path);
    all->of_source = arena_zeroed(&model->arena, model->source_count * sizeof *all->of_source);
    for (const struct rollup *rollup = model->rollups;
         rollup < model->rollups + model->rollup_count; rollup++) {
        if (names.count && text_list_find(names, rollup->given_name) < 0)
            continue;
        struct update *self = &all->of_source[rollup->source->number];
        if (!self->count)
            *self = (struct update){
                .context = all->context,
                .config = all->config,
                .reading = &all->reading,
                .targets = arena_zeroed(&model->arena, model->rollup_count * sizeof *self->targets),
                .file_times = json_object(),
                .first_time = TIME_MAX,
                .last_time = TIME_MIN};
        struct target *target = &self->targets[self->count++];
        stored_init(&target->stored, rollup, &all->reading);
        cube_init(&target->cube, &target->stored.measures, rollup->by, target->stored.grain,
                  &all->context->workspace);
    }
    return true;
}

static bool open_sources(struct update *self, struct error *error)
{
    if (!facts_init(&self->facts, self->reading, self->targets->stored.rollup->source,
                    (struct text_list){0}, error))
        return false;
    self->origin = self->facts.origin;
    for (struct target *target = self->targets; target < self->targets + self->count; target++) {
        target->joined_marks = stored_joined_marks(&target->stored, self->reading, error);
        if (!target->joined_marks)
            return false;
    }
    return true;
}

/* The stored cells are loaded before the new records, which must agree with them on what kind of
 * value a field has. */
static bool prepare(struct update *self, struct error *error)
{
    struct description *description = context_describe(self->context);
    if (!update_plan(self, error))
        return false;
    description->reads_nothing &= !self->origin->table && !self->files_read;
    for (struct target *target = self->targets; target < self->targets + self->count; target++) {
        description->reads_part &= target->action != TARGET_BUILT;
        facts_match(&self->facts, &target->cube);
        if (target->action != TARGET_BUILT)
            stored_load_matching(&target->stored, self->origin, self->context);
        if (target->action == TARGET_UPDATED && !load_cells(target, error))
            return false;
    }
    return true;
}

/* The lock comes before the look at the sources, so that an older state never replaces a newer. */
static bool set_up(struct updates *all, const char *columns, struct error *error)
{
    struct context *context = all->context;
    if (!model_load(&all->model, all->config->model, error))
        return false;
    reading_init(&all->reading, context, &all->model, all->config->ignore_op);
    if (!list_targets(all, error))
        return false;
    if (all->saves && !context_lock_folder(context, stored_folder(&all->model), error))
        return false;
    struct update *end = all->of_source + all->model.source_count;
    uint64_t *unneeded = stats_counter(&context->stats, "unneeded", COUNTER_REASON);
    for (struct update *self = all->of_source; self < end; self++) {
        self->unneeded = unneeded;
        if (self->count && !open_sources(self, error))
            return false;
    }
    all->report = report_open(context, columns, true, error);
    if (!all->report)
        return false;
    context_describe(context)->reads_nothing = true;
    context_describe(context)->reads_part = true;
    for (struct update *self = all->of_source; self < end; self++)
        if (self->count && !prepare(self, error))
            return false;
    metric_declare_lineage(&all->reading, NULL);
    return reading_start(&all->reading, &all->base, error);
}

static void release_update(struct update *self)
{
    for (size_t i = 0; i < self->count; i++) {
        struct target *target = &self->targets[i];
        cube_release(&target->cube);
        stored_release(&target->stored);
        json_decref(target->joined_marks);
        memory_free(target->touched);
    }
    json_decref(self->file_times);
    facts_release(&self->facts);
}

static void close_updates(struct stream_operator *base)
{
    struct updates *all = (struct updates *)base;
    for (size_t i = 0; all->of_source && i < all->model.source_count; i++)
        release_update(&all->of_source[i]);
    reading_release(&all->reading);
    model_release(&all->model);
    memory_free(all);
}

struct stream_operator *update_open(struct context *context, const struct metric_config *config,
                                    bool saves, const char *columns, update_reporter *write_report,
                                    struct error *error)
{
    static const struct operator_type type = {
        .take = take, .end_input = end_input, .finish = finish, .close = close_updates};
    struct updates *all = memory_alloc(sizeof *all);
    *all = (struct updates){.base.type = &type,
                            .context = context,
                            .config = config,
                            .saves = saves,
                            .write_report = write_report};
    if (set_up(all, columns, error))
        return &all->base;
    close_updates(&all->base);
    return NULL;
}
