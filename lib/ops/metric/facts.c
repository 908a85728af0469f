#include "ops/metric/facts.h"

#include "base/text/utf8.h"
#include "input/field_check.h"
#include "input/op_field.h"
#include "operator/matching.h"
#include "ops/cdc/log/log.h"

enum {
    MOST_STRETCHES = 200
};

static struct slice markers_of_dms[] = {{"Op", 2}, {"op", 2}, {"OP", 2}};

static void add_condition(struct facts *facts, struct slice text, enum naming naming)
{
    if (term_is_local(reach_expression(&facts->names, text, naming)))
        arena_append(&facts->origin->model->arena, &facts->settings.conditions, text);
    else
        joiner_add_condition(&facts->joiner, text, naming);
}

bool facts_init(struct facts *facts, struct reading *reading, struct model_source *source,
                struct text_list conditions, struct error *error)
{
    struct context *context = reading->context;
    const struct input_settings *given = &context->settings->input;
    struct origin_state *origin = reading_origin(reading, source, error);
    if (!origin)
        return false;
    *facts = (struct facts){.context = context,
                            .origin = origin,
                            .source = source,
                            .settings.time_format = given->time_format,
                            .files.dataset_count = origin->files.dataset_count,
                            .ignores_op = reading->ignores_op};
    if (!reading_add_facts(reading, facts, error))
        return false;
    if (origin->table) {
        origin->table->input = facts->input;
    } else {
        facts->settings.unwrap = given->unwrap;
        facts->settings.explode = given->explode;
    }
    if (given->filename && !*given->filename)
        return error_usage(error, "--filename needs the name of a field");
    reach_init(&facts->names, reading->model, source);
    joiner_init(&facts->joiner, reading, source, facts->input);

    struct request *request = context_request(context, facts->input);
    /* Other change logs are known by their fields' names, but DMS's by a value. */
    if (!facts->ignores_op && !origin->table)
        request->picked = (struct text_list){markers_of_dms, COUNT_OF(markers_of_dms)};
    request->skips_changes = !facts->ignores_op;
    if (!facts->ignores_op)
        request->op_column = facts->op_column = request_op(request);
    if (source->where.data)
        add_condition(facts, source->where, NAMES_FIELDS);
    for (size_t i = 0; i < conditions.count; i++)
        add_condition(facts, conditions.items[i], NAMES_DIMENSIONS);
    enum column_type type = origin->table ? COLUMN_WRITTEN_TIME : COLUMN_TIME;
    if (source->time.data)
        facts->time_column =
            request_column(request, (struct column){source->time, type, NEED_PRESENT});
    return true;
}

void facts_release(struct facts *facts)
{
    joiner_release(&facts->joiner);
    row_filter_release(&facts->timely);
    file_list_release(&facts->files);
}

/* The name of the source's field that the term is, or is just another name for; or no data. */
static struct slice own_field_of(const struct term *term)
{
    if (term->text.data && expr_field_name(term->expr).size)
        term = term->parts[0];
    return term_is_own_field(term) ? term->name : (struct slice){0};
}

static void match_term(struct facts *facts, const struct term *term)
{
    struct slice field = own_field_of(term);
    if (!field.size)
        return;
    context_match_values(facts->context, facts->input, field);
    arena_append(&facts->origin->model->arena, &facts->matched, field);
}

void facts_match(struct facts *facts, const struct cube *cube)
{
    for (size_t i = 0; i < cube->by.count; i++)
        match_term(facts, reach_name(&facts->names, cube->by.items[i], NAMES_DIMENSIONS));
    for (size_t i = 0; i < cube->measures->count; i++) {
        const struct metric *metric = cube->measures->items[i].metric;
        if (metric->expr && aggregate_is_distinct(metric->type))
            match_term(facts, reach_expression(&facts->names, metric->definition, NAMES_FIELDS));
    }
}

/* Has the workers fill the columns of this name. */
static void assign(struct facts *facts, struct slice name, struct slice expression)
{
    struct arena *arena = &facts->origin->model->arena;
    struct buffer text = {0};
    buffer_printf(&text, "%.*s=%.*s", SLICE_ARGS(name), SLICE_ARGS(expression));
    if (text_list_find(facts->settings.assignments, buffer_slice(&text)) < 0)
        arena_append(arena, &facts->settings.assignments, arena_copy(arena, buffer_slice(&text)));
    buffer_release(&text);
}

static size_t request_dimension(struct facts *facts, struct slice name)
{
    struct request *request = context_request(facts->context, facts->input);
    const struct term *term = reach_name(&facts->names, name, NAMES_DIMENSIONS);
    struct slice field = own_field_of(term);
    if (field.data)
        return request_column(request, (struct column){field, COLUMN_VALUE, NEED_EXPECTED});
    /* The column has a name of its own, so that it hides no field. */
    struct buffer text = {0};
    buffer_printf(&text, "etide dimension %zu", term->number);
    field = arena_copy(&facts->origin->model->arena, buffer_slice(&text));
    buffer_release(&text);
    size_t column = request_column(request, (struct column){field, COLUMN_VALUE, NEED_OPTIONAL});
    assign(facts, field, term_is_local(term) ? term->text : SLICE("null"));
    if (!term_is_local(term))
        joiner_add_dimension(&facts->joiner, column, name);
    return column;
}

void facts_feed(struct facts *facts, struct cube *cube)
{
    struct measures *measures = cube->measures;
    aggregates_request(&measures->aggregates, context_request(facts->context, facts->input));
    for (size_t i = 0; i < cube->by.count; i++)
        cube->columns[i] = request_dimension(facts, cube->by.items[i]);
    for (size_t i = 0; i < measures->count; i++) {
        const struct measure *measure = &measures->items[i];
        if (!measure->is_computed)
            continue;
        bool is_local = term_is_local(reach_expression(&facts->names, measure->text, NAMES_FIELDS));
        assign(facts, measure->field, is_local ? measure->text : SLICE("null"));
        size_t state = measures->aggregates.items[i].state;
        if (!is_local)
            joiner_add_measure(&facts->joiner, measures->aggregates.states[state].column, measure);
    }
}

/* The path is as the model has it, so a rollup does not depend on where the command is run. */
void facts_add_file(struct facts *facts, const struct input_file *file)
{
    const char *field = facts->context->settings->input.filename;
    file_list_borrow(&facts->files, file);
    if (!field)
        return;
    struct slice base = model_base(facts->origin->model, facts->source->path);
    struct slice path = slice_from(slice_of(file->path), base.size);
    struct buffer printable = {0};
    if (!utf8_valid(path)) {
        utf8_add_printable(&printable, path);
        path = buffer_slice(&printable);
    }
    file_list_set_constant(&facts->files, &facts->files.items[facts->files.count - 1],
                           slice_of(field), value_of(VALUE_TEXT, path));
    buffer_release(&printable);
}

bool facts_plan_table(struct facts *facts, struct error *error)
{
    const struct request *request = context_requested(facts->context, facts->input);
    struct table_source *table = facts->origin->table;
    struct text_list needed = {0};
    for (size_t i = 0; i < request->count; i++)
        arena_append(&facts->origin->model->arena, &needed, request->columns[i].name);
    return table_source_plan(table, needed, (struct text_list){0}, error);
}

/* The stretches are in order. If there are very many, one that spans them all is used instead. */
bool facts_limit(struct facts *facts, const struct stretch *stretches, size_t count,
                 struct error *error)
{
    const struct context *context = facts->context;
    struct predicate *predicate = &facts->timely.predicate;
    row_filter_release(&facts->timely);
    predicate_init(predicate, &context->inputs[facts->input].time_format, context->time_style.zone);

    const struct expr *choices[MOST_STRETCHES];
    size_t choice_count = 0;
    size_t step = count > MOST_STRETCHES ? count : 1;
    for (size_t i = 0; i < count; i += step)
        choices[choice_count++] = expr_bind_within(&predicate->binder, facts->source->time,
                                                   stretches[i].first, stretches[i + step - 1].end);
    predicate_adopt(predicate, expr_bind_any(&predicate->binder, choices, choice_count));
    return row_filter_attach(&facts->timely, "time", facts->origin->table->scan.columns,
                             &(struct time_style){0}, error);
}

bool facts_may_have(struct facts *facts, const struct data_file *file)
{
    return row_filter_may_match(&facts->timely, file) &&
           row_filter_may_match(&facts->origin->table->filter, file);
}

/* A field is watched in one input at a time, and another source may have one of the same name. */
bool facts_begin(struct facts *facts, struct error *error)
{
    for (size_t i = 0; i < facts->matched.count; i++)
        context_match_values(facts->context, facts->input, facts->matched.items[i]);
    return joiner_begin(&facts->joiner, error);
}

static bool refuse_log(const struct entry *entry, const char *what, struct error *error)
{
    error_write(error, ERROR_DATA,
                "the source is a change log (%s), so superseded rows would be counted; apply it "
                "with ecdc-apply or etable merge, and make the result the source, or count every "
                "record with --ignore-op",
                what);
    return record_locate(&entry->record, error);
}

bool facts_take(struct facts *facts, const struct entry *entry, int64_t *time, bool *is_bad,
                struct error *error)
{
    if (UNLIKELY(facts->file != entry->record.origin->file && !facts->ignores_op &&
                 !facts->origin->table)) {
        const struct log_dialect *dialect = log_dialect_of(facts->context, entry);
        if (dialect && dialect != &etide_dialect)
            return refuse_log(entry, dialect->name, error);
    }
    facts->file = entry->record.origin->file;
    if (!facts->ignores_op && UNLIKELY(!op_is_fact(&entry->cells[facts->op_column].value)))
        return refuse_log(entry, "its _op is not c", error);
    *time = 0;
    *is_bad = false;
    if (!facts->source->time.data)
        return true;
    const struct cell *cell = &entry->cells[facts->time_column];
    *time = cell->time;
    *is_bad = value_is_null(&cell->value);
    if (LIKELY(!*is_bad))
        return true;
    const struct plan *plan = facts->context->inputs[facts->input].plan;
    if (cell->value.type == VALUE_MISSING)
        field_check_explain_missing(plan, &entry->record, facts->source->time, error);
    else
        error_write(error, ERROR_DATA, "has no value; leave such records out in the model's where");
    field_check_trace(plan, facts->source->time, error);
    error_write_prefix(error, "%s: ", facts->source->time.data);
    return context_reject(facts->context, &entry->record, error);
}
