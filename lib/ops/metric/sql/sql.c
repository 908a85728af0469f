/* sql: a question as one SELECT. `facts` has each record's dimensions (d1...), period and measures
 * (m1...); `totals` aggregates those (t1...); the last step applies the formulas. A period is its
 * start on the clock that the grain counts by.
 *
 * A formula has its parts written out in it, and may use each many times. So that it cannot double
 * at every level, a long part is computed once, as a column (f1...) of a step of its own. */

#include "operator/command.h"
#include "ops/metric/sql/statement.h"

enum {
    LONGEST_PART = 4096
};

static void write_interval(struct statement *writer, int64_t periods)
{
    const struct duration *size = &writer->question.grain.grid.size;
    if (size->months)
        buffer_printf(writer->out, "INTERVAL '%lld month'", (long long)periods * size->months);
    else if (size->in_days)
        buffer_printf(writer->out, "INTERVAL '%lld day'",
                      (long long)periods * (size->nanoseconds / DAY));
    else
        buffer_printf(writer->out, "INTERVAL '%lld minute'",
                      (long long)periods * (size->nanoseconds / MINUTE));
}

/* Writes `before` and a list of the dimensions, each qualified by `owner`, and then `period` if
 * that is given and there is a grain. If the list would be empty it writes nothing. */
static void write_keys(struct statement *writer, const char *before, const char *owner,
                       const char *period)
{
    for (size_t i = 0; i < writer->question.by.count; i++, before = ", ")
        buffer_printf(writer->out, "%s%sd%zu", before, owner, i + 1);
    if (period && writer->question.grain.number)
        buffer_printf(writer->out, "%s%s", before, period);
}

/* Every period, for every group. */
static void write_spine(struct statement *writer)
{
    const struct question *question = &writer->question;
    buffer_add(writer->out, SLICE(", metric_bounds AS (\n  SELECT "));
    if (question->since == TIME_MIN)
        buffer_add(writer->out, SLICE("(SELECT min(period) FROM metric_facts)"));
    else
        statement_write_period(writer, question->since);
    buffer_add(writer->out, SLICE(" AS earliest,\n    "));
    if (question->until == TIME_MAX)
        buffer_add(writer->out, SLICE("(SELECT max(period) FROM metric_facts)"));
    else
        statement_write_period(writer, question->until - MICROSECOND);
    buffer_add(writer->out, SLICE(" AS latest"));
    buffer_add(writer->out, SLICE("\n), metric_spine AS (\n  SELECT "));
    write_keys(writer, "", "g.", "s.period");
    buffer_add(writer->out,
               SLICE("\n  FROM metric_bounds AS b, generate_series(b.earliest, b.latest, "));
    write_interval(writer, 1);
    buffer_add(writer->out, SLICE(") AS s(period)"));
    write_keys(writer, ",\n    (SELECT DISTINCT ", "", NULL);
    buffer_add(writer->out, slice_of(question->by.count ? " FROM metric_facts) AS g\n)" : "\n)"));
}

/* Finds or adds the total that a simple formula needs, and returns its number, from 1. */
static size_t total_of(struct statement *writer, const struct formula *formula)
{
    for (size_t i = 0; i < writer->total_count; i++)
        if (writer->totals[i]->measure == formula->measure &&
            writer->totals[i]->periods == formula->periods &&
            writer->totals[i]->shift == formula->shift)
            return i + 1;
    if (writer->total_count == writer->total_capacity)
        writer->totals = memory_grow(writer->totals, &writer->total_capacity,
                                     writer->total_count + 1, sizeof(void *));
    writer->totals[writer->total_count++] = formula;
    return writer->total_count;
}

static void list_totals(struct statement *writer, const struct formula *formula)
{
    for (size_t i = 0; i < formula->metric->parts.count; i++)
        list_totals(writer, &formula->parts[i]);
    if (!formula->parts)
        total_of(writer, formula);
}

static void write_look_back(struct statement *writer, const char *before, int64_t periods)
{
    buffer_printf(writer->out, "%sf.period > s.period - ", before);
    write_interval(writer, periods);
}

static void write_aggregate(struct statement *writer, const struct formula *formula)
{
    const char *function = formula->metric->type.data;
    size_t measure = formula->measure + 1;
    if (strcmp(function, "median") == 0)
        function = "p50";
    if (strcmp(function, "distinct") == 0)
        buffer_printf(writer->out, "count(DISTINCT f.m%zu)", measure);
    else if (strcmp(function, "mean") == 0)
        buffer_printf(writer->out, "avg(f.m%zu)", measure);
    else if (function[0] == 'p') /* DuckDB would round a percentile of decimals to their scale. */
        buffer_printf(writer->out,
                      "percentile_cont(%se-2) WITHIN GROUP (ORDER BY CAST(f.m%zu AS DOUBLE "
                      "PRECISION))",
                      function + 1, measure);
    else
        buffer_printf(writer->out, "%s(f.m%zu)", function, measure);
}

/* A row is joined to the records of as many periods as any total needs, so others filter them. */
static void write_total(struct statement *writer, size_t index)
{
    const struct formula *formula = writer->totals[index];
    int64_t periods_back = time_add(formula->periods, formula->shift);
    bool starts_later = periods_back < writer->question.most_periods;
    buffer_add(writer->out, slice_of(index ? ",\n    " : "\n    "));
    write_aggregate(writer, formula);
    if (starts_later)
        write_look_back(writer, " FILTER (WHERE ", periods_back);
    if (formula->shift) {
        buffer_printf(writer->out, "%sf.period <= s.period - ",
                      starts_later ? " AND " : " FILTER (WHERE ");
        write_interval(writer, formula->shift);
    }
    buffer_printf(writer->out, "%s AS t%zu", starts_later || formula->shift ? ")" : "", index + 1);
}

static void write_totals(struct statement *writer)
{
    const struct question *question = &writer->question;
    const char *owner = question->most_periods ? "s." : "f.",
               *period = question->most_periods ? "s.period" : "f.period";
    for (size_t i = 0; i < question->metrics.count; i++)
        list_totals(writer, &question->formulas[i]);
    buffer_add(writer->out, SLICE(", metric_totals AS (\n  SELECT"));
    write_keys(writer, " ", owner, period);
    buffer_repeat(writer->out, ',', question->by.count || question->grain.number);
    for (size_t i = 0; i < writer->total_count; i++)
        write_total(writer, i);
    buffer_add(writer->out,
               slice_of(question->most_periods ? "\n  FROM metric_spine AS s\n  LEFT JOIN "
                                                 "metric_facts AS f ON f.period <= s.period"
                                               : "\n  FROM metric_facts AS f"));
    if (question->most_periods && question->most_periods != ALL_PERIODS)
        write_look_back(writer, " AND ", question->most_periods);
    for (size_t i = 1; question->most_periods && i <= question->by.count; i++)
        buffer_printf(writer->out, "\n    AND f.d%zu IS NOT DISTINCT FROM s.d%zu", i, i);
    write_keys(writer, "\n  GROUP BY ", owner, period);
    buffer_add(writer->out, SLICE("\n)"));
}

static void write_formula(struct statement *writer, const struct formula *formula)
{
    if (!formula->parts) {
        buffer_printf(writer->sql.out, "t.t%zu", total_of(writer, formula));
        return;
    }
    const struct formula *outer = writer->formula;
    struct slice *outer_texts = writer->part_texts;
    writer->formula = formula;
    writer->part_texts =
        arena_zeroed(&writer->model.arena, formula->metric->parts.count * sizeof(struct slice));
    expr_write_sql(&writer->sql, formula->metric->expr);
    writer->formula = outer;
    writer->part_texts = outer_texts;
}

static void write_last_step(const struct statement *writer, struct buffer *out)
{
    if (writer->step_count)
        buffer_printf(out, "FROM metric_step_%zu AS t", writer->step_count);
    else
        buffer_add(out, SLICE("FROM metric_totals AS t"));
}

/* Replaces the text with the name of a column that has its value. PostgreSQL would write out a step
 * that is not materialized. */
static void add_step(struct statement *writer, struct buffer *text)
{
    size_t number = writer->step_count + 1;
    buffer_printf(&writer->steps, ", metric_step_%zu AS MATERIALIZED (\n  SELECT t.*, ", number);
    buffer_add(&writer->steps, buffer_slice(text));
    buffer_printf(&writer->steps, " AS f%zu\n  ", number);
    write_last_step(writer, &writer->steps);
    buffer_add(&writer->steps, SLICE("\n)"));
    writer->step_count = number;
    text->size = 0;
    buffer_printf(text, "t.f%zu", number);
}

static void write_part(struct expr_sql *sql, size_t index)
{
    struct statement *writer = (struct statement *)sql;
    struct slice *known = &writer->part_texts[index];
    if (!known->data) {
        struct buffer text = {0}, *out = sql->out;
        sql->out = &text;
        write_formula(writer, &writer->formula->parts[index]);
        sql->out = out;
        if (text.size > LONGEST_PART && sql->refusal.kind == ERROR_NONE)
            add_step(writer, &text);
        *known = sql->refusal.kind == ERROR_NONE
                     ? arena_copy(&writer->model.arena, buffer_slice(&text))
                     : SLICE("");
        buffer_release(&text);
    }
    buffer_add(sql->out, *known);
}

/* In a formula the fields are metrics, and the least or greatest of times is a time. */
static struct text_list time_metrics(struct statement *writer)
{
    struct model *model = &writer->model;
    struct text_list names = {0};
    for (size_t i = 0; i < model->metric_names.count; i++) {
        const struct metric *metric = &model->metrics[i];
        while (metric->kind == METRIC_CUMULATIVE || metric->kind == METRIC_OFFSET)
            metric = model_metric(model, metric->definition);
        bool is_extreme =
            slice_equal(metric->type, SLICE("min")) || slice_equal(metric->type, SLICE("max"));
        if (!is_extreme || !question_reads(&writer->question, metric->source))
            continue;
        struct reach reach;
        reach_init(&reach, model, metric->source);
        if (statement_is_time(writer, reach_expression(&reach, metric->definition, NAMES_FIELDS)))
            arena_append(&model->arena, &names, model->metrics[i].name);
    }
    return names;
}

static void write_select(struct statement *writer)
{
    const struct question *question = &writer->question;
    struct text_list columns = question_columns(question, &writer->model.arena);
    size_t first_metric = columns.count - question->metrics.count;
    size_t start = writer->out->size;
    writer->sql.write_field = write_part;
    writer->sql.time_fields = time_metrics(writer);
    for (size_t i = 0; i < columns.count; i++) {
        buffer_add(writer->out, slice_of(i ? ",\n  " : "\nSELECT\n  "));
        if (i < question->by.count) {
            buffer_printf(writer->out, "t.d%zu", i + 1);
        } else if (i >= first_metric) {
            write_formula(writer, &question->formulas[i - first_metric]);
        } else {
            buffer_add(writer->out,
                       slice_of(i == question->by.count ? "(t.period" : "(t.period + "));
            if (i > question->by.count)
                write_interval(writer, 1);
            buffer_add_byte(writer->out, ')');
            statement_write_zone(writer);
        }
        buffer_add(writer->out, SLICE(" AS "));
        sql_write_quoted(writer->out, columns.items[i], '"');
    }
    buffer_add_byte(writer->out, '\n');
    write_last_step(writer, writer->out);
    if (question->grain.number)
        buffer_add(writer->out, SLICE("\nORDER BY t.period"));
    write_keys(writer, question->grain.number ? ", " : "\nORDER BY ", "t.", NULL);
    buffer_add_byte(writer->out, '\n');

    /* The steps were found on the way, and belong before all that. */
    buffer_add(&writer->steps, slice_from(buffer_slice(writer->out), start));
    writer->out->size = start;
    buffer_add(writer->out, buffer_slice(&writer->steps));
}

static bool write_sql(struct command *command, struct error *error)
{
    const struct metric_config *config = command->config;
    struct context *context = command->context;
    if (context->inputs[0].time_format.pattern)
        return error_usage(error, "--time-format: SQL has no pattern that both engines read; load "
                                  "the time as a timestamp");
    struct buffer *out = context_open_document(context, context_output_path(context), error);
    struct statement writer = {
        .sql = {.out = out, .zone = context->settings->zone ? context->settings->zone : "UTC"},
        .out = out,
        .context = context};
    bool asked = out && model_load(&writer.model, config->model, error) &&
                 question_init(&writer.question, &writer.model, config, context, error) &&
                 statement_name_tables(&writer, config->tables, error);
    if (asked) {
        statement_plan_surveys(&writer);
        writer.sql.time_format = context->inputs[0].time_format;
        statement_write_facts(&writer);
        if (writer.question.most_periods)
            write_spine(&writer);
        write_totals(&writer);
        write_select(&writer);
    }
    if (writer.sql.refusal.kind != ERROR_NONE) {
        *error = writer.sql.refusal;
        out->size = 0;
        asked = false;
    }
    if (asked && writer.sql.only_in_duckdb)
        context_warn(context, "this SQL is for DuckDB alone, since PostgreSQL has no such %s",
                     writer.sql.only_in_duckdb);
    buffer_release(&writer.steps);
    memory_free(writer.totals);
    question_release(&writer.question);
    model_release(&writer.model);
    return asked;
}

struct stream_operator *metric_sql_open(struct context *context, const void *config,
                                        struct error *error)
{
    (void)error;
    return command_open(context, config, sizeof(struct command), write_sql, NULL);
}
