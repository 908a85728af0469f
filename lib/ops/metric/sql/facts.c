/* The first step of the SQL: a row for each record that counts.
 *
 * With several sources it is the union of a step for each, in which the others' measures are null.
 * No record is then joined to one of another source, and the metrics meet only in the totals. */
#include "ops/metric/sql/statement.h"
#include "value/time/far.h"

static void write_instant(struct statement *writer, int128 time)
{
    struct time_text text = {0};
    buffer_add(writer->out, SLICE("TIMESTAMPTZ '"));
    time_far_write(&(struct time_style){0}, time, &text, writer->out);
    buffer_add_byte(writer->out, '\'');
}

void statement_write_zone(struct statement *writer)
{
    buffer_add(writer->out, SLICE(" AT TIME ZONE "));
    if (grain_follows_zone(&writer->question.grain))
        sql_write_zone(&writer->sql);
    else
        buffer_add(writer->out, SLICE("'UTC'"));
}

static void begin_period(struct statement *writer)
{
    buffer_printf(writer->out, "CAST(date_trunc('%s', ", grain_name(writer->question.grain.number));
}

static void end_period(struct statement *writer)
{
    statement_write_zone(writer);
    buffer_add(writer->out, SLICE(") AS TIMESTAMP)"));
}

void statement_write_period(struct statement *writer, int64_t time)
{
    begin_period(writer);
    write_instant(writer, time);
    end_period(writer);
}

static void begin_condition(struct statement *writer, bool *is_first)
{
    buffer_add(writer->out, slice_of(*is_first ? "\n  WHERE " : "\n    AND "));
    *is_first = false;
}

static void write_bound(struct statement *writer, const struct model_source *source,
                        const char *comparison, int128 bound, bool *is_first)
{
    if (bound == TIME_MIN || bound == TIME_MAX)
        return;
    begin_condition(writer, is_first);
    statement_write_time(writer, source, source->time);
    buffer_printf(writer->out, " %s ", comparison);
    write_instant(writer, bound);
}

/* `conditions` ends with NULL. */
static void write_conditions(struct statement *writer, const struct model_source *source,
                             const struct term *const *conditions)
{
    const struct question *question = &writer->question;
    bool is_first = true;
    for (; *conditions; conditions++) {
        begin_condition(writer, &is_first);
        statement_write_term(writer, *conditions);
    }

    int128 since = question->read_since, until = question->until;
    /* A cumulative metric reads back before its range. */
    if (question->far_bounds[0] && !question->most_periods)
        since = question->far_bounds[0];
    if (question->far_bounds[1])
        until = question->far_bounds[1];
    write_bound(writer, source, ">=", since, &is_first);
    write_bound(writer, source, "<", until, &is_first);
}

static const struct term **resolve_conditions(struct statement *writer, struct reach *reach)
{
    struct text_list asked = writer->question.conditions;
    struct slice own = reach->home.source->where;
    const struct term **terms =
        arena_zeroed(&writer->model.arena, (asked.count + 2) * sizeof(void *));
    size_t count = 0;
    if (own.data)
        terms[count++] = reach_expression(reach, own, NAMES_FIELDS);
    for (size_t i = 0; i < asked.count; i++)
        terms[count++] = reach_expression(reach, asked.items[i], NAMES_DIMENSIONS);
    return terms;
}

static void write_source(struct statement *writer, struct model_source *source)
{
    const struct question *question = &writer->question;
    struct reach reach;
    reach_init(&reach, &writer->model, source);
    buffer_add(writer->out, SLICE("  SELECT"));
    for (size_t i = 0; i < question->by.count; i++) {
        buffer_add(writer->out, SLICE("\n    "));
        statement_write_term(writer, reach_name(&reach, question->by.items[i], NAMES_DIMENSIONS));
        buffer_printf(writer->out, " AS d%zu,", i + 1);
    }
    if (question->grain.number) {
        buffer_add(writer->out, SLICE("\n    "));
        begin_period(writer);
        statement_write_time(writer, source, source->time);
        end_period(writer);
        buffer_add(writer->out, SLICE(" AS period,"));
    }
    const char *separator = "\n    ";
    for (size_t i = 0; i < question->measures.count; i++) {
        const struct measure *measure = &question->measures.items[i];
        if (measure->metric->source != source)
            continue;
        struct slice text = measure->text.size ? measure->text : SLICE("1");
        buffer_add(writer->out, slice_of(separator));
        statement_write_term(writer, reach_expression(&reach, text, NAMES_FIELDS));
        buffer_printf(writer->out, " AS m%zu", i + 1);
        separator = ",\n    ";
    }
    /* The conditions may need joins too, and those are written before them. */
    const struct term **conditions = resolve_conditions(writer, &reach);
    buffer_add(writer->out, SLICE("\n  FROM "));
    statement_write_relation(writer, source);
    statement_write_joins(writer, &reach);
    write_conditions(writer, source, conditions);
}

/* Selects the dimensions and the period from one source's step. Its measures come from there too,
 * and the others are null; or with `has_all`, each comes from the step of its own source. */
static void write_branch(struct statement *writer, const struct model_source *source, bool has_all)
{
    const struct question *question = &writer->question;
    buffer_add(writer->out, SLICE("  SELECT "));
    for (size_t i = 0; i < question->by.count; i++)
        buffer_printf(writer->out, "metric_source_%zu.d%zu, ", source->number + 1, i + 1);
    if (question->grain.number)
        buffer_printf(writer->out, "metric_source_%zu.period, ", source->number + 1);
    for (size_t i = 0; i < question->measures.count; i++) {
        bool is_there = has_all || question->measures.items[i].metric->source == source;
        buffer_printf(writer->out, "%s%sm%zu", i ? ", " : "", is_there ? "" : "NULL AS ", i + 1);
    }
    buffer_printf(writer->out, " FROM metric_source_%zu", source->number + 1);
}

/* The first branch has no rows. It gives each measure its type, which PostgreSQL would otherwise
 * take to be text after two nulls. */
static void write_union(struct statement *writer)
{
    const struct model *model = &writer->model;
    const struct model_source *first = writer->question.measures.items->metric->source;
    write_branch(writer, first, true);
    for (size_t i = 0; i < model->source_count; i++)
        if (question_reads(&writer->question, &model->sources[i]) && i != first->number)
            buffer_printf(writer->out, ", metric_source_%zu", i + 1);
    buffer_add(writer->out, SLICE(" WHERE false"));
    for (size_t i = 0; i < model->source_count; i++) {
        if (!question_reads(&writer->question, &model->sources[i]))
            continue;
        buffer_add(writer->out, SLICE("\n  UNION ALL\n"));
        write_branch(writer, &model->sources[i], false);
    }
}

void statement_write_facts(struct statement *writer)
{
    struct model *model = &writer->model;
    struct model_source *first = writer->question.measures.items->metric->source;
    bool has_several = writer->question.sources != source_bit(first);
    buffer_add(writer->out, SLICE("WITH "));
    for (size_t i = 0; has_several && i < model->source_count; i++) {
        if (!question_reads(&writer->question, &model->sources[i]))
            continue;
        buffer_printf(writer->out, "metric_source_%zu AS (\n", i + 1);
        write_source(writer, &model->sources[i]);
        buffer_add(writer->out, SLICE("\n), "));
    }
    buffer_add(writer->out, SLICE("metric_facts AS (\n"));
    if (has_several)
        write_union(writer);
    else
        write_source(writer, first);
    buffer_add(writer->out, SLICE("\n)"));
}
