/* A model: its sources and their joins, its metrics and their rollups, checked as it is read. See
 * emetric(5). */
#ifndef ETIDE_OPS_METRIC_MODEL_MODEL_H
#define ETIDE_OPS_METRIC_MODEL_MODEL_H

#include "expr/expr.h"
#include "value/time/duration.h"

/* In all of these, each text ends in NUL, or its data is NULL. */

struct dimension {
    struct slice definition; /* With no data, the dimension is the field of its own name. */
    size_t line;
};

/* Leads from each record of one source to at most one row of another. */
struct model_join {
    struct slice name;
    struct model_source *to;
    struct text_list key; /* The fields here that hold the key of `to`. */
    size_t line;
};

struct model_source {
    size_t number;     /* Its place in the model. */
    struct slice name; /* No data in a model that has `source` and not `sources`. */
    struct slice path, time, where;
    struct text_list key;
    struct slice valid_from, valid_to; /* As the model gives them; see source_validity. */
    size_t line, time_line, where_line, key_line;
    struct text_list dimension_names, join_names;
    struct dimension *dimensions;
    struct model_join *joins;
    bool is_joined;                /* Some join leads to it. */
    struct text_list fields;       /* All of its fields that the model names, */
    struct text_list field_places; /* and the FILE:LINE where each first is. */
};

enum metric_kind {
    METRIC_SIMPLE,
    METRIC_COMPUTED,
    METRIC_CUMULATIVE,
    METRIC_OFFSET
};

struct metric {
    struct slice name, type, definition, where, description;
    size_t line, definition_line, where_line;
    enum metric_kind kind;
    struct model_source *source; /* Of a simple one. */
    uint64_t sources;            /* A bit for each source that it or a part reads. */
    const struct expr *expr; /* Over the source's fields, or over `parts`; NULL for count "*". */
    struct text_list parts;  /* The metrics that it is made of. */
    struct duration window;  /* Of a cumulative one; or how far back an offset looks. */
    size_t size;             /* How many metrics it comes to, itself among them. */
    bool accumulates;        /* It or a part is cumulative. */
};

/* What one of the model's rollups holds of one source. If its metrics have several sources, there
 * is one of these for each, and `name` is ROLLUP.SOURCE. */
struct rollup {
    struct slice name, given_name;
    struct model_source *source;
    struct text_list metrics, by;
    int grain;
    size_t line;
};

/* A zeroed one is ready for model_load, and can be released without that call. */
struct model {
    const char *path;
    struct slice folder; /* With its slash; or empty. */
    struct text_list source_names, metric_names, rollup_names;
    struct model_source *sources;
    struct metric *metrics;
    struct rollup *rollups;
    size_t source_count, rollup_count;
    struct text_list computed, computed_names; /* For measure.c. */
    struct arena arena;
};

/* Release it even if this fails. */
bool model_load(struct model *model, const char *path, struct error *error);
void model_release(struct model *model);

/* The index of `name` in one of the model's lists; or -1, and an error that suggests another. */
int model_find(struct text_list names, const char *what, struct slice name, struct error *error);

static inline struct metric *model_metric(const struct model *model, struct slice name)
{
    return &model->metrics[text_list_find(model->metric_names, name)];
}

static inline uint64_t source_bit(const struct model_source *source)
{
    return UINT64_C(1) << source->number;
}

/* What messages call it. */
static inline const char *source_label(const struct model_source *source)
{
    return source->name.data ? source->name.data : "the model";
}

/* Fails unless each of the sources, which are bits, has a time. `what` is what needs that. */
bool model_check_times(const struct model *model, uint64_t sources, const char *what,
                       struct error *error);

/* Where a path in the model leads. It is in the model's arena. */
struct slice model_path(struct model *model, struct slice relative);

/* What that puts before the path: the model's folder, or with no data if the path is whole. */
struct slice model_base(const struct model *model, struct slice path);

/* The rest is in sources.c. */

/* The join that a name such as customer.country starts with, or NULL. */
const struct model_join *source_join_of(const struct model_source *source, struct slice name);

/* The expression of the source's own dimension of that name; or no data if there is none. */
struct slice source_computed_dimension(const struct model_source *source, struct slice name);

/* Fails unless the source's metrics can be grouped by `name`, perhaps through joins. */
bool source_check_dimension(const struct model_source *source, struct slice name,
                            struct error *error);

/* The fields that say when a row of a joined source holds. Unless the model names one, it has the
 * usual name, and counts only if the records have it. */
struct validity_field {
    struct slice name; /* No data if the model turns it off. */
    bool is_named;
};

struct validity {
    struct validity_field from, to;
};

struct validity source_validity(const struct model_source *source);

/* The fields that a join to the source reads if they are there, though the model need not name
 * them. */
struct text_list source_unnamed_fields(const struct model_source *source);

#endif
