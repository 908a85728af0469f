/* Joins as SQL, by the rules of ops/metric/lookup.h. Each route is a subquery of three levels. The
 * innermost names the key and the fields. The next counts each row's copies, and finds where a
 * version is ended by another. The outermost fails if a row would multiply records; since neither
 * engine has a plain way to raise an error, it does so by casting the message to a number.
 *
 * Their columns have names with blanks, so that the record's own fields need no qualifying. */
#include "ops/metric/sql/statement.h"

struct join_writer {
    struct statement *writer;
    struct buffer *out;
    const struct route *route;
    const struct model_source *source;
    struct slice from, to; /* Its fields of validity. Each has no data if it lacks that. */
    bool has_deletes;
};

static struct slice field_if_there(const struct survey *survey, struct validity_field field)
{
    return survey_has(survey, field) ? field.name : (struct slice){0};
}

static void write_keys(const struct join_writer *join)
{
    for (size_t i = 0; i < join->source->key.count; i++)
        buffer_printf(join->out, "%s\"metric key %zu\"", i ? ", " : "", i + 1);
}

static void write_is_kept(const struct join_writer *join)
{
    if (!join->source->where.data) {
        buffer_add(join->out, SLICE("true"));
        return;
    }
    buffer_add(join->out, SLICE("coalesce("));
    statement_write_own(join->writer, join->source, join->source->where);
    buffer_add(join->out, SLICE(", false)"));
}

static void write_version_columns(const struct join_writer *join)
{
    struct buffer *out = join->out;
    buffer_add(out, SLICE(",\n          "));
    statement_write_time(join->writer, join->source, join->from);
    buffer_add(out, SLICE(" AS \"metric from\",\n          "));
    if (join->to.data)
        statement_write_time(join->writer, join->source, join->to);
    else
        buffer_add(out, SLICE("CAST(NULL AS TIMESTAMPTZ)"));
    buffer_printf(out, " AS \"metric to\",\n          %s AS \"metric deleted\"",
                  join->has_deletes ? "coalesce(CAST(\"_op\" AS TEXT) = 'd', false)" : "false");
}

static void write_rows(const struct join_writer *join, const struct reach *reach)
{
    struct buffer *out = join->out;
    buffer_add(out, SLICE("        SELECT "));
    for (size_t i = 0; i < join->source->key.count; i++) {
        sql_write_path(out, join->source->key.items[i]);
        buffer_printf(out, " AS \"metric key %zu\",\n          ", i + 1);
    }
    for (const struct term *term = reach->terms; term; term = term->next) {
        if (term->route != join->route || term->text.data)
            continue;
        sql_write_path(out, term->name);
        buffer_printf(out, " AS \"metric field %zu\",\n          ", term->number);
    }
    write_is_kept(join);
    buffer_add(out, SLICE(" AS \"metric kept\""));
    if (join->from.data)
        write_version_columns(join);
    buffer_add(out, SLICE("\n        FROM "));
    statement_write_relation(join->writer, join->source);
}

static void write_windows(const struct join_writer *join)
{
    struct buffer *out = join->out;
    if (!join->from.data) {
        buffer_add(out, SLICE("count(*) OVER (PARTITION BY "));
        write_keys(join);
        buffer_add(out, SLICE(") AS \"metric copies\""));
        return;
    }
    buffer_add(out, SLICE("count(*) FILTER (WHERE \"metric kept\" OR \"metric deleted\")\n"
                          "          OVER (PARTITION BY "));
    write_keys(join);
    buffer_add(out, SLICE(", \"metric from\") AS \"metric copies\",\n"
                          "        lead(\"metric from\") OVER (PARTITION BY "));
    write_keys(join);
    buffer_add(out, SLICE(" ORDER BY \"metric from\", \"metric kept\") AS \"metric next\""));
}

static void write_row_filter(const struct join_writer *join)
{
    struct buffer *out = join->out;
    for (size_t i = 0; i < join->source->key.count; i++)
        buffer_printf(out, "%s\"metric key %zu\" IS NOT NULL", i ? " AND " : "", i + 1);
    if (!join->from.data)
        buffer_add(out, SLICE(" AND \"metric kept\""));
    else if (join->to.data)
        buffer_add(out, SLICE(" AND (\"metric kept\" OR \"metric deleted\")\n"
                              "        AND coalesce(\"metric from\" <> \"metric to\", true)"));
}

static void write_guard(const struct join_writer *join)
{
    struct buffer *out = join->out;
    buffer_add(out, SLICE("CAST(CASE"));
    if (join->from.data && join->to.data)
        buffer_printf(out,
                      " WHEN \"metric to\" < \"metric from\"\n"
                      "      THEN 'a version of %s ends before it begins, at the key ' || "
                      "CAST(\"metric key 1\" AS TEXT)\n     ",
                      join->source->name.data);
    buffer_add(out, SLICE(" WHEN \"metric copies\" > 1"));
    if (join->from.data)
        buffer_add(out, SLICE(" OR \"metric from\" IS NULL\n"
                              "      OR (\"metric to\" > \"metric next\" AND \"metric to\" < "
                              "TIMESTAMPTZ '2262-01-01T00:00:00Z')"));
    buffer_printf(out,
                  "\n      THEN 'a join to %s would multiply rows, at the key ' || "
                  "CAST(\"metric key 1\" AS TEXT)\n      ELSE '1' END AS INTEGER) = 1",
                  join->source->name.data);
    if (join->from.data)
        buffer_add(out, SLICE("\n      AND \"metric kept\" AND NOT \"metric deleted\""));
}

static void write_match(const struct join_writer *join, const struct model_source *home)
{
    struct buffer *out = join->out;
    size_t number = join->route->number;
    for (size_t i = 0; i < join->source->key.count; i++) {
        buffer_printf(out, "%smetric_join_%zu.\"metric key %zu\" = ", i ? " AND " : "", number,
                      i + 1);
        statement_write_term(join->writer, join->route->key[i]);
    }
    if (!join->from.data)
        return;
    buffer_printf(out, "\n    AND metric_join_%zu.\"metric from\" <= ", number);
    statement_write_time(join->writer, home, home->time);
    buffer_printf(out,
                  "\n    AND least(metric_join_%zu.\"metric to\", metric_join_%zu.\"metric next\", "
                  "TIMESTAMPTZ 'infinity') > ",
                  number, number);
    statement_write_time(join->writer, home, home->time);
}

static void write_join(struct statement *writer, const struct reach *reach,
                       const struct route *route)
{
    const struct survey *survey = statement_survey(writer, route->source);
    struct validity validity = source_validity(route->source);
    struct join_writer join = {.writer = writer,
                               .out = writer->out,
                               .route = route,
                               .source = route->source,
                               .from = field_if_there(survey, validity.from),
                               .to = field_if_there(survey, validity.to),
                               .has_deletes = text_list_find(survey->present, SLICE("_op")) >= 0};
    if (join.from.data && !reach->home.source->time.data) {
        route_refuse_timeless(reach, route, &writer->sql.refusal);
        return;
    }
    if (!survey->present.count && validity.from.name.data && !validity.from.is_named)
        context_warn(writer->context,
                     "%s could not be read, so this SQL takes it to have no versions; say which "
                     "is so in the model, with `valid_from: FIELD` or `valid_from: none`",
                     route->source->name.data);
    buffer_add(join.out, SLICE("\n  LEFT JOIN (\n    SELECT * FROM (\n      SELECT *, "));
    write_windows(&join);
    buffer_add(join.out, SLICE("\n      FROM (\n"));
    write_rows(&join, reach);
    buffer_add(join.out, SLICE("\n      ) AS metric_rows\n      WHERE "));
    write_row_filter(&join);
    buffer_add(join.out, SLICE("\n    ) AS metric_counted\n    WHERE "));
    write_guard(&join);
    buffer_printf(join.out, "\n  ) AS metric_join_%zu ON ", route->number);
    write_match(&join, reach->home.source);
}

void statement_write_joins(struct statement *writer, const struct reach *reach)
{
    for (const struct route *route = reach->home.next; route; route = route->next)
        write_join(writer, reach, route);
}
