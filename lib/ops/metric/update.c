#include "ops/metric/update.h"

#include "operator/run_lock.h"
#include "ops/metric/question.h"

/* Another rollup may hold records of the file that were set aside this time. */
static void end_file(struct update *self)
{
    const json_t *former =
        json_object_get(self->file_times, self->origin.names.items[self->file].data);
    if (former) {
        self->first_time = MIN(self->first_time, json_integer_value(json_array_get(former, 0)));
        self->last_time = MAX(self->last_time, json_integer_value(json_array_get(former, 1)));
    }
    if (self->first_time <= self->last_time)
        json_object_set_new(
            self->file_times, self->origin.names.items[self->file].data,
            json_pack("[II]", (json_int_t)self->first_time, (json_int_t)self->last_time));
    self->first_time = TIME_MAX;
    self->last_time = TIME_MIN;
}

/* Files come in order, and a record's origin has the very path that was given. */
static void begin_file(struct update *self, const char *path)
{
    if (self->origin.files.items[self->file].path != path)
        end_file(self);
    while (self->origin.files.items[self->file].path != path)
        self->file++;
    for (struct target *target = self->targets; target < self->targets + self->count; target++)
        target->takes_file = !origin_has_file(&self->origin, stored_part(&target->stored, "source"),
                                              self->origin.names.items[self->file]);
}

/* A table's row may come twice: as one that is new, and in a touched period. */
static bool needs(const struct update *self, const struct target *target, const struct entry *entry,
                  int64_t time)
{
    if (target->action == TARGET_FRESH)
        return false;
    bool is_touched = target_is_touched(target, time, time);
    if (!self->origin.table)
        return target->takes_file || is_touched;
    int64_t part = entry->cells[self->part_column].number.coefficient;
    bool is_of_whole_table = part < 0;
    if (target->action == TARGET_BUILT)
        return is_of_whole_table;
    if (is_of_whole_table)
        return is_touched;
    return part == target->version && !is_touched;
}

static bool take_record(struct update *self, const struct entry *entry, int64_t time,
                        struct error *error)
{
    struct target *end = self->targets + self->count;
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
    struct update *self = (struct update *)base;
    (void)input;
    if (!self->origin.table)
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

/* A rollup that is fresh is still written again if its table has a newer version. Otherwise the
 * version that it names could be expired, and it could then not be updated. */
static bool save(struct update *self, struct target *target, struct error *error)
{
    struct stored *stored = &target->stored;
    struct output *output = NULL;
    target->bytes = stored->file.mapped.size;
    if (target->action == TARGET_FRESH &&
        json_equal(self->origin.mark, stored_part(stored, "source")))
        return true;
    if (self->saves) {
        output = output_open(stored->path, error);
        if (!output)
            return false;
        context_add_output(self->context, &output->staged, ROLE_STATE);
    }
    bool has_rejects = target->action != TARGET_FRESH && self->context->stats.rejected;
    struct stored_source source = {.mark = self->origin.mark,
                                   .file_times = self->file_times,
                                   .matching = self->context->matching,
                                   .lacks_records = stored_lacks_records(stored) || has_rejects};
    if (target->action == TARGET_FRESH && !load_cells(target, error))
        return false;
    return stored_write(stored, &target->cube, source, output, &target->bytes, error);
}

static bool finish(struct stream_operator *base, struct error *error)
{
    struct update *self = (struct update *)base;
    if (!self->origin.table)
        end_file(self);
    for (size_t i = 0; i < self->count; i++)
        if (!save(self, &self->targets[i], error))
            return false;
    return self->write_report(self, error);
}

static bool list_targets(struct update *self, struct error *error)
{
    struct model *model = &self->model;
    struct text_list names = question_operands(self->context, &model->arena);
    if (!model->rollup_names.count)
        return error_data(error,
                          "%s has no rollups; under `rollups:` add one such as `daily: {metrics: "
                          "[%s], grain: day}`",
                          model->path, model->metric_names.items->data);
    for (size_t i = 0; i < names.count; i++)
        if (model_find(model->rollup_names, "rollup", names.items[i], error) < 0)
            return error_prefix(error, "%s: ", model->path);
    self->targets = arena_zeroed(&model->arena, model->rollup_names.count * sizeof *self->targets);
    for (const struct rollup *rollup = model->rollups;
         rollup < model->rollups + model->rollup_names.count; rollup++) {
        if (names.count && text_list_find(names, rollup->name) < 0)
            continue;
        struct target *target = &self->targets[self->count++];
        stored_init(&target->stored, rollup, model, self->context, self->config->ignore_op);
        cube_init(&target->cube, &target->stored.measures, rollup->by, target->stored.grain,
                  &self->context->workspace);
    }
    return true;
}

/* The lock comes before the look at the source, so that an older state never replaces a newer. */
static bool set_up(struct update *self, const char *columns, struct error *error)
{
    struct context *context = self->context;
    if (!model_load(&self->model, self->config->model, error) || !list_targets(self, error))
        return false;
    if (self->saves && !context_lock_folder(context, stored_folder(&self->model), error))
        return false;
    if (!origin_open(&self->origin, &self->model, context, error) ||
        !facts_check_options(context, &self->origin, error))
        return false;
    facts_init(&self->facts, context, &self->origin, (struct text_list){0},
               self->config->ignore_op);
    self->unneeded = stats_counter(&context->stats, "unneeded", COUNTER_REASON);
    self->report = report_open(context, columns, true, error);
    if (!self->report || !update_plan(self, error))
        return false;
    /* The stored cells are loaded before the new records, which must agree with them on what kind
     * of value a field has. */
    context_describe(context)->reads_part = true;
    for (struct target *target = self->targets; target < self->targets + self->count; target++) {
        context_describe(context)->reads_part &= target->action != TARGET_BUILT;
        cube_match(&target->cube, context);
        if (target->action != TARGET_BUILT)
            stored_load_matching(&target->stored, &self->origin, context);
        if (target->action == TARGET_UPDATED && !load_cells(target, error))
            return false;
    }
    return true;
}

static void close_update(struct stream_operator *base)
{
    struct update *self = (struct update *)base;
    for (struct target *target = self->targets; target < self->targets + self->count; target++) {
        cube_release(&target->cube);
        stored_release(&target->stored);
        memory_free(target->touched);
    }
    json_decref(self->file_times);
    facts_release(&self->facts);
    origin_release(&self->origin);
    model_release(&self->model);
    memory_free(self);
}

struct stream_operator *update_open(struct context *context, const struct metric_config *config,
                                    bool saves, const char *columns,
                                    bool (*write_report)(struct update *, struct error *),
                                    struct error *error)
{
    static const struct operator_type type = {
        .take = take, .finish = finish, .close = close_update};
    struct update *self = memory_alloc(sizeof *self);
    *self = (struct update){.base.type = &type,
                            .context = context,
                            .config = config,
                            .file_times = json_object(),
                            .first_time = TIME_MAX,
                            .last_time = TIME_MIN,
                            .saves = saves,
                            .write_report = write_report};
    if (set_up(self, columns, error))
        return &self->base;
    close_update(&self->base);
    return NULL;
}
