/* The SELECT that is being written. This is private to the folder; sql.c explains its steps. */
#ifndef ETIDE_OPS_METRIC_SQL_STATEMENT_H
#define ETIDE_OPS_METRIC_SQL_STATEMENT_H

#include "ops/metric/model/reach.h"
#include "ops/metric/question.h"
#include "ops/metric/survey.h"

struct statement {
    struct expr_sql sql;
    struct buffer *out;
    struct model model;
    struct question question;
    struct context *context;
    const char **tables;     /* For each source, what --table calls it; or NULL. */
    struct survey *surveys;  /* For each source. */
    const struct term *term; /* The one whose parts an expression over records names, or NULL. */

    const struct formula *formula; /* The one whose parts an expression over metrics names. */
    struct slice *part_texts;      /* The SQL of each of those, once it has been written. */
    struct buffer steps;
    size_t step_count;
    const struct formula **totals;
    size_t total_count, total_capacity;
};

/* In terms.c. Call the first before any other. */
void statement_plan_surveys(struct statement *writer);
const struct survey *statement_survey(struct statement *writer, const struct model_source *source);
void statement_write_term(struct statement *writer, const struct term *term);
bool statement_is_time(struct statement *writer, const struct term *term);

/* These are about the relation of `source`, and name only its own fields. */
void statement_write_own(struct statement *writer, const struct model_source *source,
                         struct slice expression);
void statement_write_time(struct statement *writer, const struct model_source *source,
                          struct slice field);

/* In relations.c. The first takes the values of --table. */
bool statement_name_tables(struct statement *writer, struct text_list given, struct error *error);
void statement_write_relation(struct statement *writer, const struct model_source *source);

/* In joins.c. A LEFT JOIN for each route. */
void statement_write_joins(struct statement *writer, const struct reach *reach);

/* In facts.c. The first begins the statement, with the step metric_facts. */
void statement_write_facts(struct statement *writer);
void statement_write_zone(struct statement *writer);
void statement_write_period(struct statement *writer, int64_t time);

#endif
