/* query: answers from the smallest rollup that can, or else from the source. */
#include <assert.h>

#include "expr/predicate.h"
#include "ops/metric/answer.h"
#include "ops/metric/choice.h"
#include "ops/metric/facts.h"
#include "ops/metric/types.h"

struct query {
    struct stream_operator base;
    struct context *context;
    const struct metric_config *config;
    struct model model;
    struct question question;
    struct origin_state origin;
    struct stored *rollups, *chosen;
    struct slice *misses; /* For each rollup, why it cannot answer; or nothing. */
    size_t rollup_count;
    struct facts facts;
    struct cube cube;
    struct report *report;
    uint64_t *out_of_range, source_bytes;

    /* For testing a rollup's cells. */
    struct predicate where;
    size_t *dimension_of; /* For each of its fields, the place among the rollup's dimensions. */
};

static bool is_in_range(const struct question *question, int64_t time)
{
    return time >= question->read_since && time < question->until;
}

static bool take(struct stream_operator *base, size_t input, struct entries entries,
                 struct error *error)
{
    struct query *self = (struct query *)base;
    struct aggregates *aggregates = &self->question.measures.aggregates;
    (void)input;
    for (size_t i = 0; i < entries.count; i++) {
        const struct entry *entry = entries_at(entries, i);
        int64_t time;
        bool is_bad;
        entries_prefetch_cells(entries, i);
        if (!facts_take(&self->facts, entry, &time, &is_bad, error))
            return false;
        if (is_bad)
            continue;
        if (!is_in_range(&self->question, time))
            ++*self->out_of_range;
        else if (!aggregates->needs_check || aggregates_check(aggregates, entry, error))
            cube_add(&self->cube, entry, time);
        else if (!context_refuse(self->context, entry, aggregates->clashes, error))
            return false;
    }
    return true;
}

static bool choose_cell(void *context, int64_t start, const struct value *values,
                        struct accumulator **into, struct error *error)
{
    struct query *self = context;
    const struct question *question = &self->question;
    bool holds = is_in_range(question, start);
    for (size_t i = 0; i < self->where.binder.fields.count; i++)
        self->where.cells[i].value = values[self->dimension_of[i]];
    if (holds && !predicate_test(&self->where, &holds, error))
        return error_prefix(error, "%s: ", self->chosen->path);
    for (size_t i = 0; holds && i < question->by.count; i++)
        self->cube.values[i] = values[self->cube.columns[i]];
    if (holds)
        *into = cube_cell(&self->cube, grain_period(&self->cube.grain, start));
    return true;
}

static bool bind_to_dimensions(struct query *self, struct text_list dimensions, struct error *error)
{
    struct predicate *where = &self->where;
    predicate_init(where, &self->context->inputs[0].time_format, self->context->time_style.zone);
    if (!predicate_bind(where, "--where", self->question.conditions, error))
        return false;
    struct text_list fields = where->binder.fields;
    self->dimension_of = arena_alloc(&where->arena, fields.count * sizeof *self->dimension_of);
    for (size_t i = 0; i < fields.count; i++) {
        int place = text_list_find(dimensions, fields.items[i]);
        assert(place >= 0); /* Otherwise this rollup would not have been chosen. */
        self->dimension_of[i] = (size_t)place;
    }
    return true;
}

static bool read_rollup(struct query *self, struct error *error)
{
    const struct question *question = &self->question;
    struct text_list by = self->chosen->rollup->by;
    if (stored_lacks_records(self->chosen))
        context_warn(self->context,
                     "%s leaves out records that were bad for some metric when it was refreshed",
                     self->chosen->path);
    if (!bind_to_dimensions(self, by, error))
        return false;
    cube_init(&self->cube, &self->chosen->measures, question->by, question->grain,
              &self->context->workspace);
    for (size_t i = 0; i < question->by.count; i++)
        self->cube.columns[i] = (size_t)text_list_find(by, question->by.items[i]);
    cube_match(&self->cube, self->context);
    stored_load_matching(self->chosen, &self->origin, self->context);
    return stored_read(self->chosen, choose_cell, self, &self->context->workspace, error);
}

static bool explain(struct query *self, struct error *error)
{
    struct report *report = self->report;
    for (size_t i = 0; i < self->rollup_count; i++) {
        const struct stored *stored = &self->rollups[i];
        struct slice reason = self->misses[i];
        bool is_missed = reason.data;
        const char *use = "unused";
        if (stored == self->chosen)
            use = "read";
        else if (is_missed)
            use = "missed";
        else
            reason = SLICE("another is smaller");
        report_text(report, stored->rollup->name);
        report_text(report, SLICE("rollup"));
        report_text(report, slice_of(use));
        report_count(report, is_missed ? -1 : (int64_t)stored->file.mapped.size);
        report_text(report, reason);
        if (!report_write(report, error))
            return false;
    }
    report_text(report, self->model.source);
    report_text(report, SLICE("source"));
    report_text(report, slice_of(self->chosen ? "unused" : "read"));
    report_count(report, (int64_t)(self->origin.table && !self->chosen ? self->source_bytes
                                                                       : self->origin.bytes));
    return report_write(report, error);
}

static bool finish(struct stream_operator *base, struct error *error)
{
    struct query *self = (struct query *)base;
    if (self->config->explain)
        return explain(self, error);
    return (!self->chosen || read_rollup(self, error)) &&
           answer_write(&self->question, &self->cube, self->report, self->context, error);
}

static void choose_rollup(struct query *self)
{
    struct model *model = &self->model;
    self->rollups = arena_alloc(&model->arena, model->rollup_names.count * sizeof *self->rollups);
    self->misses = arena_zeroed(&model->arena, model->rollup_names.count * sizeof *self->misses);
    for (size_t i = 0; i < model->rollup_names.count; i++) {
        struct stored *stored = &self->rollups[self->rollup_count++];
        struct error reason = {.message = "--no-rollup was given"};
        stored_init(stored, &model->rollups[i], model, self->context, self->config->ignore_op);
        if (self->config->no_rollup ||
            !rollup_answers(stored, &self->question, &self->origin, &reason))
            self->misses[i] = arena_copy(&model->arena, slice_of(reason.message));
        else if (!self->chosen || stored->file.mapped.size < self->chosen->file.mapped.size)
            self->chosen = stored;
    }
}

static bool plan_scan(struct query *self, struct error *error)
{
    struct question *question = &self->question;
    struct table_source *table = self->origin.table;
    const struct data_file *file;
    measures_settle(&question->measures);
    cube_init(&self->cube, &question->measures, question->by, question->grain,
              &self->context->workspace);
    facts_feed(&self->facts, &self->cube);
    cube_match(&self->cube, self->context);
    for (size_t i = 0; i < self->origin.files.count; i++)
        file_list_borrow(&self->facts.files, &self->origin.files.items[i]);
    if (!table)
        return true;
    if (!facts_plan_table(&self->facts, error) ||
        !facts_limit(&self->facts, &(struct stretch){question->read_since, question->until}, 1,
                     error))
        return false;
    EACH_FILE (&table->snapshot.files, file) {
        if (!facts_may_have(&self->facts, file))
            continue;
        self->source_bytes += (uint64_t)MAX(file->size, 0);
        if (!table_source_add_file(table, file, (struct constants){0}, error))
            return false;
    }
    return true;
}

static bool set_up(struct query *self, struct error *error)
{
    const struct metric_config *config = self->config;
    struct context *context = self->context;
    if (!model_load(&self->model, config->model, error) ||
        !question_init(&self->question, &self->model, config, context, error) ||
        !origin_open(&self->origin, &self->model, context, error) ||
        !facts_check_options(context, &self->origin, error))
        return false;
    facts_init(&self->facts, context, &self->origin, self->question.conditions, config->ignore_op);
    self->out_of_range = stats_counter(&context->stats, "out_of_range", COUNTER_REASON);
    context_describe(context)->times =
        (struct time_use){.is_known = true, .reads = true, .writes = config->grain};
    choose_rollup(self);
    context_describe(context)->reads_nothing = self->chosen || config->explain;
    if (!config->explain)
        metric_declare_types(context, &self->model, &self->question);
    self->report =
        config->explain
            ? report_open(context, "name kind status bytes reason", false, error)
            : report_open_named(context, question_columns(&self->question, &self->model.arena),
                                true, error);
    return self->report && (self->chosen || plan_scan(self, error));
}

static void close_query(struct stream_operator *base)
{
    struct query *self = (struct query *)base;
    cube_release(&self->cube);
    for (size_t i = 0; i < self->rollup_count; i++)
        stored_release(&self->rollups[i]);
    facts_release(&self->facts);
    origin_release(&self->origin);
    question_release(&self->question);
    model_release(&self->model);
    predicate_release(&self->where);
    memory_free(self);
}

struct stream_operator *metric_query_open(struct context *context, const void *config,
                                          struct error *error)
{
    static const struct operator_type type = {.take = take, .finish = finish, .close = close_query};
    struct query *self = memory_alloc(sizeof *self);
    *self = (struct query){.base.type = &type, .context = context, .config = config};
    if (set_up(self, error))
        return &self->base;
    close_query(&self->base);
    return NULL;
}
