/* query: answers for each source from the smallest rollup that can, or else from its records. */
#include <assert.h>

#include "expr/predicate.h"
#include "ops/metric/answer.h"
#include "ops/metric/choice.h"
#include "ops/metric/facts.h"
#include "ops/metric/tracing.h"
#include "ops/metric/types.h"

/* What the question asks of one source. */
struct part {
    const struct question *question;
    struct facts facts;
    struct stored *chosen; /* NULL if the records are read. */
    struct measures measures;
    struct cube cube;
    uint64_t source_bytes;

    /* For testing a rollup's cells. */
    struct predicate where;
    size_t *dimension_of; /* For each of its fields, the place among the rollup's dimensions. */
};

struct query {
    struct stream_operator base;
    struct context *context;
    const struct metric_config *config;
    struct model model;
    struct question question;
    struct reading reading;
    struct part *parts;  /* One for each of the model's sources; zeroed if it is not asked. */
    struct cube **cubes; /* Theirs. */
    struct stored *rollups;
    struct slice *misses; /* For each rollup, why it cannot answer; or nothing. */
    size_t rollup_count;
    struct report *report;
    uint64_t *out_of_range;
};

static bool is_in_range(const struct question *question, int64_t time)
{
    return time >= question->read_since && time < question->until;
}

static bool add_record(struct part *part, const struct entry *entry, int64_t time,
                       struct error *error)
{
    struct aggregates *aggregates = &part->measures.aggregates;
    if (part->facts.joiner.is_needed && !joiner_join(&part->facts.joiner, &entry, time, error))
        return false;
    if (!entry)
        return true;
    if (aggregates->needs_check && !aggregates_check(aggregates, entry, error))
        return context_refuse(part->facts.context, entry, aggregates->clashes, error);
    cube_add(&part->cube, entry, time);
    return true;
}

static bool take(struct stream_operator *base, size_t input, struct entries entries,
                 struct error *error)
{
    struct query *self = (struct query *)base;
    if (self->reading.lookup_of[input])
        return lookup_take(self->reading.lookup_of[input], entries, error);
    struct part *part = &self->parts[self->reading.facts_of[input]->source->number];
    for (size_t i = 0; i < entries.count; i++) {
        const struct entry *entry = entries_at(entries, i);
        int64_t time;
        bool is_bad;
        entries_prefetch_cells(entries, i);
        if (!facts_take(&part->facts, entry, &time, &is_bad, error))
            return false;
        if (is_bad)
            continue;
        if (!is_in_range(&self->question, time))
            ++*self->out_of_range;
        else if (!add_record(part, entry, time, error))
            return false;
    }
    return true;
}

static bool end_input(struct stream_operator *base, size_t input, struct error *error)
{
    return reading_end_input(&((struct query *)base)->reading, input, base, error);
}

static bool choose_cell(void *context, int64_t start, const struct value *values,
                        struct accumulator **into, struct error *error)
{
    struct part *part = context;
    const struct question *question = part->question;
    bool holds = is_in_range(question, start);
    for (size_t i = 0; i < part->where.binder.fields.count; i++)
        part->where.cells[i].value = values[part->dimension_of[i]];
    if (holds && !predicate_test(&part->where, &holds, error))
        return error_prefix(error, "%s: ", part->chosen->path);
    for (size_t i = 0; holds && i < question->by.count; i++)
        part->cube.values[i] = values[part->cube.columns[i]];
    if (holds)
        *into = cube_cell(&part->cube, grain_period(&part->cube.grain, start));
    return true;
}

static bool bind_to_dimensions(struct part *part, struct text_list dimensions, struct error *error)
{
    struct predicate *where = &part->where;
    struct context *context = part->facts.context;
    struct text_list tested = part->question->tested;
    struct time_format format = context->inputs[0].time_format;
    /* Times are read as the joiner would read them, if it would have tested the records. */
    for (size_t i = 0; i < tested.count; i++)
        format.also_auto |=
            !term_is_own_field(reach_name(&part->facts.names, tested.items[i], NAMES_DIMENSIONS));
    predicate_init(where, &format, context->time_style.zone);
    if (!predicate_bind(where, "--where", part->question->conditions, error))
        return false;
    struct text_list fields = where->binder.fields;
    part->dimension_of = arena_alloc(&where->arena, fields.count * sizeof *part->dimension_of);
    for (size_t i = 0; i < fields.count; i++) {
        int place = text_list_find(dimensions, fields.items[i]);
        assert(place >= 0); /* Otherwise this rollup would not have been chosen. */
        part->dimension_of[i] = (size_t)place;
    }
    return true;
}

/* Stands in for the joiner's warning, for the joins and the times that the question concerns. */
static void warn_of_unmatched(const struct part *part)
{
    const struct question *question = part->question;
    const struct rollup *rollup = part->chosen->rollup;
    const json_t *all = stored_part(part->chosen, "unmatched");
    struct reach reach;
    reach_init(&reach, part->facts.origin->model, rollup->source);
    question_reach(question, &reach);
    for (const struct route *route = reach.home.next; route; route = route->next) {
        struct stored_unmatched unmatched;
        if (!stored_unmatched_get(all, route->path, &unmatched) ||
            unmatched.last_time < question->read_since || unmatched.first_time >= question->until)
            continue;
        context_warn(part->facts.context,
                     "for some records of %s in the rollup %s, %s had no row, so all of %s is null "
                     "for them; one had the key %.*s",
                     rollup->source->name.data, rollup->name.data, route->source->name.data,
                     route->path.data, SLICE_ARGS(unmatched.key));
    }
}

static bool read_rollup(struct part *part, struct error *error)
{
    const struct question *question = part->question;
    struct text_list by = part->chosen->rollup->by;
    if (stored_lacks_records(part->chosen))
        context_warn(part->facts.context,
                     "%s leaves out records that were bad for some metric when it was refreshed",
                     part->chosen->path);
    warn_of_unmatched(part);
    if (!bind_to_dimensions(part, by, error))
        return false;
    cube_init(&part->cube, &part->chosen->measures, question->by, question->grain,
              &part->facts.context->workspace);
    for (size_t i = 0; i < question->by.count; i++)
        part->cube.columns[i] = (size_t)text_list_find(by, question->by.items[i]);
    facts_match(&part->facts, &part->cube);
    stored_load_matching(part->chosen, part->facts.origin, part->facts.context);
    return stored_read(part->chosen, choose_cell, part, &part->facts.context->workspace, error);
}

static bool explain_rollup(struct query *self, size_t index, struct error *error)
{
    struct report *report = self->report;
    const struct stored *stored = &self->rollups[index];
    const struct part *part = &self->parts[stored->rollup->source->number];
    struct slice reason = self->misses[index];
    bool is_open = part->question && !reason.data;
    const char *use = "unused";
    if (stored == part->chosen)
        use = "read";
    else if (reason.data)
        use = "missed";
    else
        reason = is_open ? SLICE("another is smaller") : SLICE("it is of another source");
    report_text(report, stored->rollup->name);
    report_text(report, SLICE("rollup"));
    report_text(report, slice_of(use));
    report_count(report, is_open ? (int64_t)stored->file.mapped.size : -1);
    report_text(report, reason);
    return report_write(report, error);
}

static bool explain_source(struct report *report, const struct origin_state *origin,
                           const char *kind, const char *use, uint64_t bytes, struct error *error)
{
    report_text(report, origin->source->path);
    report_text(report, slice_of(kind));
    report_text(report, slice_of(use));
    report_count(report, (int64_t)bytes);
    return report_write(report, error);
}

static bool explain(struct query *self, struct error *error)
{
    for (size_t i = 0; i < self->rollup_count; i++)
        if (!explain_rollup(self, i, error))
            return false;
    for (size_t i = 0; i < self->model.source_count; i++) {
        const struct part *part = &self->parts[i];
        const struct origin_state *origin = &self->reading.uses[i].origin;
        uint64_t bytes = origin->table && !part->chosen ? part->source_bytes : origin->bytes;
        const char *use = part->chosen ? "unused" : "read";
        if (part->question && !explain_source(self->report, origin, "source", use, bytes, error))
            return false;
        if (self->reading.uses[i].lookup &&
            !explain_source(self->report, origin, "join", "read", origin->bytes, error))
            return false;
    }
    return true;
}

static bool finish(struct stream_operator *base, struct error *error)
{
    struct query *self = (struct query *)base;
    if (self->config->explain)
        return explain(self, error);
    for (size_t i = 0; i < self->model.source_count; i++)
        if (self->parts[i].chosen && !read_rollup(&self->parts[i], error))
            return false;
    return answer_write(&self->question, self->cubes, self->report, self->context, error);
}

static void choose_rollups(struct query *self)
{
    struct model *model = &self->model;
    self->rollups = arena_alloc(&model->arena, model->rollup_count * sizeof *self->rollups);
    self->misses = arena_zeroed(&model->arena, model->rollup_count * sizeof *self->misses);
    for (size_t i = 0; i < model->rollup_count; i++) {
        struct stored *stored = &self->rollups[self->rollup_count++];
        struct part *part = &self->parts[model->rollups[i].source->number];
        struct error reason = {.message = "--no-rollup was given"};
        stored_init(stored, &model->rollups[i], &self->reading);
        if (!part->question)
            continue;
        if (self->config->no_rollup ||
            !rollup_answers(stored, &self->question, &self->reading, &reason))
            self->misses[i] = arena_copy(&model->arena, slice_of(reason.message));
        else if (!part->chosen || stored->file.mapped.size < part->chosen->file.mapped.size)
            part->chosen = stored;
    }
}

/* The next refresh cures a stale rollup, but never one that is built with other options. */
static void warn_of_other_options(const struct query *self)
{
    for (size_t i = 0; i < self->rollup_count; i++) {
        const struct stored *stored = &self->rollups[i];
        if (!stored->other_option || self->parts[stored->rollup->source->number].chosen)
            continue;
        context_warn(self->context,
                     "the rollup %s was built with another --%s, so the source is read instead; "
                     "give this query the options of the refresh, or --no-rollup",
                     stored->rollup->name.data, stored->other_option);
        return;
    }
}

static bool plan_scan(struct part *part, struct error *error)
{
    const struct question *question = part->question;
    struct facts *facts = &part->facts;
    struct table_source *table = facts->origin->table;
    const struct data_file *file;
    measures_select(&part->measures, &question->measures, facts->source);
    measures_settle(&part->measures);
    cube_init(&part->cube, &part->measures, question->by, question->grain,
              &facts->context->workspace);
    facts_feed(facts, &part->cube);
    facts_match(facts, &part->cube);
    if (!joiner_open(&facts->joiner, error))
        return false;
    for (size_t i = 0; i < facts->origin->files.count; i++)
        facts_add_file(facts, &facts->origin->files.items[i]);
    if (!table)
        return true;
    if (!facts_plan_table(facts, error) ||
        !facts_limit(facts, &(struct stretch){question->read_since, question->until}, 1, error))
        return false;
    EACH_FILE (&table->snapshot.files, file) {
        if (!facts_may_have(facts, file))
            continue;
        part->source_bytes += (uint64_t)MAX(file->size, 0);
        if (!table_source_add_file(table, file, (struct constants){0}, error))
            return false;
    }
    return true;
}

static bool open_parts(struct query *self, struct error *error)
{
    struct model *model = &self->model;
    reading_init(&self->reading, self->context, model, self->config->ignore_op);
    self->parts = memory_zeroed(model->source_count, sizeof *self->parts);
    self->cubes = arena_alloc(&model->arena, model->source_count * sizeof(void *));
    for (size_t i = 0; i < model->source_count; i++) {
        struct part *part = &self->parts[i];
        self->cubes[i] = &part->cube;
        if (!question_reads(&self->question, &model->sources[i]))
            continue;
        part->question = &self->question;
        if (!facts_init(&part->facts, &self->reading, &model->sources[i], self->question.conditions,
                        error))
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
        !open_parts(self, error))
        return false;
    self->out_of_range = stats_counter(&context->stats, "out_of_range", COUNTER_REASON);
    context_describe(context)->times =
        (struct time_use){.is_known = true, .reads = true, .writes = config->grain};
    choose_rollups(self);
    if (!config->explain) {
        warn_of_other_options(self);
        metric_declare_types(&self->reading, &self->question);
    }
    self->report =
        config->explain
            ? report_open(context, "name kind status bytes reason", false, error)
            : report_open_named(context, question_columns(&self->question, &self->model.arena),
                                true, error);
    if (!self->report)
        return false;
    bool scans = false;
    for (struct part *part = self->parts; part < self->parts + self->model.source_count; part++) {
        if (part->chosen) /* Its input has no files, but the source is not therefore empty. */
            context->inputs[part->facts.input].has_content = true;
        if (!part->question || part->chosen)
            continue;
        scans = true;
        if (!plan_scan(part, error))
            return false;
    }
    context_describe(context)->reads_nothing = !scans || config->explain;
    metric_declare_lineage(&self->reading, &self->question);
    return reading_start(&self->reading, &self->base, error);
}

static void close_query(struct stream_operator *base)
{
    struct query *self = (struct query *)base;
    for (size_t i = 0; self->parts && i < self->model.source_count; i++) {
        struct part *part = &self->parts[i];
        cube_release(&part->cube);
        measures_release(&part->measures);
        facts_release(&part->facts);
        predicate_release(&part->where);
    }
    memory_free(self->parts);
    for (size_t i = 0; i < self->rollup_count; i++)
        stored_release(&self->rollups[i]);
    reading_release(&self->reading);
    question_release(&self->question);
    model_release(&self->model);
    memory_free(self);
}

struct stream_operator *metric_query_open(struct context *context, const void *config,
                                          struct error *error)
{
    static const struct operator_type type = {
        .take = take, .end_input = end_input, .finish = finish, .close = close_query};
    struct query *self = memory_alloc(sizeof *self);
    *self = (struct query){.base.type = &type, .context = context, .config = config};
    if (set_up(self, error))
        return &self->base;
    close_query(&self->base);
    return NULL;
}
