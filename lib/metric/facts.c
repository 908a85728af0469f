#include "metric/facts.h"

#include "cdc/log.h"
#include "io/folder.h"
#include "metric/tracing.h"
#include "stream/facts.h"
#include "stream/presence.h"

enum {
    MOST_STRETCHES = 200
};

/* The first option given that cannot apply to a table, or NULL. */
static const char *option_for_files(const struct settings *settings)
{
    const struct dialect_options *dialect = &settings->dialect;
    const struct {
        const char *name;
        bool is_given;
    } options[] = {{"from", dialect->format != 0},
                   {"delimiter", dialect->delimiter != 0},
                   {"header", dialect->header.count > 0},
                   {"quote", dialect->quote != 0},
                   {"escape", dialect->escape != 0},
                   {"comment", dialect->comments.count > 0},
                   {"skip", dialect->skip > 0},
                   {"null", dialect->nulls.count > 0},
                   {"totals", settings->totals != 0},
                   {"encoding", settings->encoding != NULL},
                   {"unwrap", settings->input.unwrap != NULL}};
    for (size_t i = 0; i < COUNT_OF(options); i++)
        if (options[i].is_given)
            return options[i].name;
    return NULL;
}

bool facts_check_options(const struct job *job, const struct origin_state *origin,
                         struct error *error)
{
    const struct settings *settings = job->settings;
    const char *option = option_for_files(settings);
    struct stat output;
    bool replaces =
        settings->output && stat(settings->output, &output) == 0 && S_ISREG(output.st_mode);
    for (size_t i = 0; replaces && i <= origin->files.count; i++)
        if (path_names(i ? origin->files.items[i - 1].data : origin->model->path, &output))
            return error_usage(error, "-o %s would replace %s; give it another name",
                               settings->output, i ? "a file of the source" : "the model");
    return !option || !origin->table ||
           error_usage(error, "--%s applies to files, and the source is a table", option);
}

void facts_init(struct facts *facts, struct job *job, struct origin_state *origin,
                struct text_list conditions, bool ignores_op)
{
    struct model *model = origin->model;
    struct request *request = job_request(job, 0);
    const struct input_settings *given = &job->settings->input;
    *facts = (struct facts){job,
                            origin,
                            {.time_format = given->time_format, .unwrap = given->unwrap},
                            .ignores_op = ignores_op};
    job->inputs[0].settings = &facts->settings;
    job->inputs[0].first_shape =
        &shape_unlisted; /* The output is alike from a rollup and from CSV. */
    job->budget.can_spill = request->computes = true;
    request->written = model->fields;
    request->places = model->field_places;
    metric_declare_lineage(job, origin);
    request_column(request, (struct column){ignores_op ? SLICE("\xFF") : SLICE("_op"), COLUMN_VALUE,
                                            NEED_OPTIONAL}); /* No field has that byte. */
    if (model->where.data)
        arena_append(&model->arena, &facts->settings.conditions, model->where);
    for (size_t i = 0; i < conditions.count; i++)
        arena_append(&model->arena, &facts->settings.conditions, conditions.items[i]);
    if (model->time.data)
        facts->time_column = request_column(
            request, (struct column){model->time, origin->table ? COLUMN_WRITTEN_TIME : COLUMN_TIME,
                                     NEED_PRESENT});
}

void facts_release(struct facts *facts)
{
    delta_filter_release(&facts->timely);
}

void facts_feed(struct facts *facts, struct cube *cube)
{
    struct arena *arena = &facts->origin->model->arena;
    struct buffer text = {0};
    cube_request(cube, job_request(facts->job, 0));
    for (const struct measure *measure = cube->measures->items;
         measure < cube->measures->items + cube->measures->count; measure++, text.size = 0) {
        buffer_printf(&text, "%.*s=%.*s", SLICE_ARGS(measure->field), SLICE_ARGS(measure->text));
        if (measure->is_computed &&
            text_list_find(facts->settings.assignments, buffer_slice(&text)) < 0)
            arena_append(arena, &facts->settings.assignments,
                         arena_copy(arena, buffer_slice(&text)));
    }
    buffer_release(&text);
}

bool facts_plan_table(struct facts *facts, struct error *error)
{
    const struct request *request = job_request(facts->job, 0);
    struct delta_source *table = facts->origin->table;
    struct text_list needed = {0};
    for (size_t i = 0; i < request->count; i++)
        arena_append(&facts->origin->model->arena, &needed, request->columns[i].name);
    job_make_input(facts->job, &table->base.maker);
    return delta_source_plan(table, needed, (struct text_list){0}, error);
}

static void add_bound(struct buffer *text, struct slice field, const char *comparison, int64_t time)
{
    if (time == TIME_MIN || time == TIME_MAX)
        return;
    struct time_text spelled = {0};
    struct value value = time_write(&(struct time_style){0}, time, &spelled);
    buffer_add(text, SLICE(" and "));
    sql_write_quoted(text, field, '"');
    buffer_printf(text, " %s '%.*s'", comparison, SLICE_ARGS(value_spelling(&value)));
}

/* They are in order. Very many are taken as one. */
bool facts_limit(struct facts *facts, const struct stretch *stretches, size_t count,
                 struct error *error)
{
    const struct model *model = facts->origin->model;
    struct buffer text = {0};
    size_t step = count > MOST_STRETCHES ? count : 1;
    buffer_add(&text, SLICE("false"));
    for (size_t i = 0; i < count; i += step) {
        buffer_add(&text, SLICE(" or true"));
        add_bound(&text, model->time, ">=", stretches[i].first);
        add_bound(&text, model->time, "<", stretches[i + step - 1].end);
    }
    struct slice condition = buffer_slice(&text);
    delta_filter_release(&facts->timely);
    bool made = delta_filter_init(&facts->timely, "time", (struct text_list){&condition, 1},
                                  facts->origin->table->scan.columns, &(struct time_style){0},
                                  facts->job, error);
    buffer_release(&text);
    return made;
}

bool facts_may_have(struct facts *facts, const json_t *add)
{
    return delta_filter_may_match(&facts->timely, add) &&
           delta_filter_may_match(&facts->origin->table->filter, add);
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
    const struct cell *cell = &entry->cells[facts->time_column];
    if (UNLIKELY(facts->file != entry->record.origin->file && !facts->ignores_op &&
                 !facts->origin->table)) {
        const struct log_dialect *dialect = log_dialect_of(facts->job, entry);
        if (dialect && dialect != &etide_dialect)
            return refuse_log(entry, dialect->name, error);
    }
    facts->file = entry->record.origin->file;
    if (UNLIKELY(!op_is_fact(&entry->cells->value)))
        return refuse_log(entry, "its _op is not c", error);
    *time = facts->time_column ? cell->time : 0;
    if (LIKELY(!(*is_bad = facts->time_column && value_is_null(&cell->value))))
        return true;
    if (cell->value.type == VALUE_MISSING)
        presence_explain_missing(&entry->record, facts->origin->model->time, error);
    else
        error_write(error, ERROR_DATA, "has no value; leave such records out in the model's where");
    presence_trace(&facts->job->inputs[0].plan, facts->origin->model->time, error);
    error_write_prefix(error, "%s: ", facts->origin->model->time.data);
    return job_reject(facts->job, &entry->record, error);
}

void facts_finish(struct facts *facts)
{
    uint64_t filtered = facts->origin->table ? facts->origin->table->base.filtered : 0;
    facts->job->stats.records += filtered;
    facts->job->stats.filtered += filtered;
}
