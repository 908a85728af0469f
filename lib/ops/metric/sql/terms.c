/* The values of a record as SQL. A joined field is a column of its route's subquery (joins.c). */
#include "ops/metric/sql/statement.h"

void statement_plan_surveys(struct statement *writer)
{
    struct model *model = &writer->model;
    const struct question *question = &writer->question;
    writer->surveys = surveys_of(model);
    for (size_t i = 0; i < model->source_count; i++) {
        if (!question_reads(question, &model->sources[i]))
            continue;
        struct reach reach;
        reach_init(&reach, model, &model->sources[i]);
        for (size_t j = 0; j < question->tested.count; j++)
            reach_name(&reach, question->tested.items[j], NAMES_DIMENSIONS);
        for (const struct term *term = reach.terms; term; term = term->next)
            if (!term->text.data)
                arena_append(&model->arena, &writer->surveys[term->route->source->number].fields,
                             term->name);
    }
}

const struct survey *statement_survey(struct statement *writer, const struct model_source *source)
{
    struct survey *survey = &writer->surveys[source->number];
    if (!survey->is_done)
        survey_run(survey, writer->context);
    return survey;
}

/* The names in the term's expression that stand for times. */
static struct text_list time_names(struct statement *writer, const struct term *term)
{
    struct text_list names = {0};
    for (size_t i = 0; i < term->names.count; i++)
        if (statement_is_time(writer, term->parts[i]))
            arena_append(&writer->model.arena, &names, term->names.items[i]);
    return names;
}

bool statement_is_time(struct statement *writer, const struct term *term)
{
    if (term->text.data)
        return expr_gives_time(term->expr, time_names(writer, term));
    return text_list_find(statement_survey(writer, term->route->source)->times, term->name) >= 0;
}

static void write_name(struct expr_sql *sql, struct slice name)
{
    struct statement *writer = (struct statement *)sql;
    const struct term *term = writer->term;
    statement_write_term(writer, term->parts[text_list_find(term->names, name)]);
}

static void write_expression(struct statement *writer, const struct term *term)
{
    const struct term *outer = writer->term;
    struct text_list outer_times = writer->sql.time_fields;
    writer->term = term;
    writer->sql.write_name = write_name;
    writer->sql.time_fields = time_names(writer, term);
    expr_write_sql(&writer->sql, term->expr);
    writer->term = outer;
    writer->sql.write_name = outer ? write_name : NULL;
    writer->sql.time_fields = outer_times;
}

void statement_write_term(struct statement *writer, const struct term *term)
{
    struct buffer *out = writer->sql.out;
    size_t route = term->route->number;
    if (term_is_own_field(term)) {
        sql_write_path(out, term->name);
    } else if (!term->text.data) {
        buffer_printf(out, "metric_join_%zu.\"metric field %zu\"", route, term->number);
    } else if (!route) {
        write_expression(writer, term);
    } else {
        buffer_printf(out, "(CASE WHEN metric_join_%zu.\"metric key 1\" IS NOT NULL THEN ", route);
        write_expression(writer, term);
        buffer_add(out, SLICE(" END)"));
    }
}

void statement_write_own(struct statement *writer, const struct model_source *source,
                         struct slice expression)
{
    writer->sql.time_fields = statement_survey(writer, source)->times;
    expr_write_sql(&writer->sql, expr_parse(expression, &(struct text_list){0},
                                            &writer->model.arena, &(struct error){0}));
}

void statement_write_time(struct statement *writer, const struct model_source *source,
                          struct slice field)
{
    writer->sql.time_fields = statement_survey(writer, source)->times;
    sql_write_time_field(&writer->sql, field);
}
