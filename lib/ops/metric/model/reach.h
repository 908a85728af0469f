/* What names mean, as seen from the records of one source.
 *
 * A route is a chain of joins, such as order.customer; the home route has none. A term is a value
 * that a record has: a field at the end of a route, or an expression over other terms. Both are
 * added as names are resolved, and each comes after those that it needs. The joiner, the SQL, the
 * lineage, the types and a rollup's definition are all made from these, so that they agree. */
#ifndef ETIDE_OPS_METRIC_MODEL_REACH_H
#define ETIDE_OPS_METRIC_MODEL_REACH_H

#include "ops/metric/model/measure.h"

struct route {
    size_t number;     /* 0 for home. */
    struct slice path; /* Such as "order.customer"; empty for home. */
    struct model_source *source;
    const struct route *before;    /* These three are not for home. */
    const struct model_join *join; /* The last one. */
    const struct term **key;       /* Fields at the end of `before`. */
    size_t depth;
    struct route *next;
};

struct term {
    size_t number;
    const struct route *route;
    struct slice name; /* Of the field or dimension in its source; or no data. */
    struct slice text; /* The expression; no data for a field. Then the next three are not set. */
    const struct expr *expr;
    struct text_list names;    /* Those in the expression, */
    const struct term **parts; /* and what each means. */
    struct term *next;
};

/* It must not move. All that it has is in the model's arena. */
struct reach {
    struct model *model;
    struct route home, *last_route;
    struct term *terms, *last_term;
    size_t route_count, term_count;
    /* While a model is read: new fields are noted in their sources as being on this line. */
    size_t line;
    bool is_too_far;
};

/* Where a name is both a field and a computed dimension. After a join, the dimension is meant. */
enum naming {
    NAMES_FIELDS,    /* In the model's expressions. */
    NAMES_DIMENSIONS /* In --by and --where. */
};

void reach_init(struct reach *reach, struct model *model, struct model_source *source);

const struct term *reach_name(struct reach *reach, struct slice name, enum naming naming);

/* The text must be known to parse. */
const struct term *reach_expression(struct reach *reach, struct slice text, enum naming naming);

/* Resolves all that a cube of these needs: also the source's where. */
void reach_cube(struct reach *reach, const struct measures *measures, struct text_list by);

/* Fails if the names so far go through too many joins. What they were resolved to is then wrong. */
bool reach_check(const struct reach *reach, struct error *error);

/* Fails, for a route whose source turns out to have versions, where home has no time. */
bool route_refuse_timeless(const struct reach *reach, const struct route *route,
                           struct error *error);

static inline bool term_is_own_field(const struct term *term)
{
    return !term->text.data && !term->route->number;
}

/* Whether it is an expression over nothing but the home source's fields. */
bool term_is_local(const struct term *term);

#endif
