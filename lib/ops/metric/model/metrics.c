/* Reads a model's metrics, and checks how they are built on each other. */
#include "aggregate/aggregate.h"
#include "ops/metric/model/loader.h"

enum {
    MOST_SIZE = 1000
};

/* The keys of a metric. Those up to KEY_OFFSET are its types. */
enum {
    KEY_MEAN = 4,
    KEY_AVERAGE,
    KEY_PERCENTILE = 8,
    KEY_RATIO,
    KEY_DERIVED,
    KEY_CUMULATIVE,
    KEY_OFFSET,
    KEY_FROM,
    KEY_WINDOW,
    KEY_BY,
    KEY_CONDITION,
    KEY_DESCRIPTION,
    METRIC_KEY_COUNT
};

/* A ratio is a derived metric whose definition is "a" / "b". */
static bool take_ratio(struct loader *loader, struct metric *metric, const yaml_node_t *node)
{
    struct text_list pair = {0};
    if (!document_list(&loader->document, node, "ratio", &pair) || pair.count != 2)
        return document_fail(&loader->document, node,
                             "ratio needs two metrics, as in [revenue, orders]");
    struct buffer text = {0};
    sql_write_quoted(&text, pair.items[0], '"');
    buffer_add(&text, SLICE(" / "));
    sql_write_quoted(&text, pair.items[1], '"');
    metric->definition = arena_copy(&loader->model->arena, buffer_slice(&text));
    buffer_release(&text);
    return true;
}

/* Reads the definition of a metric that is made from other metrics, which are its parts. */
static bool take_parts(struct loader *loader, struct metric *metric, const yaml_node_t *node)
{
    struct model *model = loader->model;
    const char *key = metric->type.data;
    bool is_defined = slice_equal(metric->type, SLICE("ratio"))
                          ? take_ratio(loader, metric, node)
                          : document_text(&loader->document, node, key, &metric->definition);
    if (!is_defined)
        return false;
    if (metric->kind != METRIC_COMPUTED) {
        arena_append(&model->arena, &metric->parts, metric->definition);
    } else {
        metric->expr = expr_parse(metric->definition, &metric->parts, &model->arena, loader->error);
        if (!metric->expr)
            return loader_locate_value(loader, key, node);
    }
    for (size_t i = 0; i < metric->parts.count; i++)
        if (model_find(model->metric_names, "metric", metric->parts.items[i], loader->error) < 0)
            return loader_locate_value(loader, key, node);
    if (!metric->parts.count)
        return document_fail(&loader->document, node,
                             "derived names no metric; compute it from some, as in revenue / 1000");
    return true;
}

/* `key` is the metric's type as the model spells it, and `node` that key's value. */
static bool take_definition(struct loader *loader, struct metric *metric, const char *key,
                            const yaml_node_t *node)
{
    if (metric->kind != METRIC_SIMPLE)
        return take_parts(loader, metric, node);
    if (!document_text(&loader->document, node, key, &metric->definition))
        return false;
    bool counts_rows = strcmp(key, "count") == 0 && slice_equal(metric->definition, SLICE("*"));
    return counts_rows ||
           loader_take_expression(loader, node, key, &metric->definition, &metric->expr);
}

/* A length of time, which is a cumulative metric's window or an offset's `by`. */
static bool take_length(struct loader *loader, struct metric *metric, const char *key,
                        const yaml_node_t *node)
{
    struct slice text = {0};
    if (!document_text(&loader->document, node, key, &text))
        return false;
    if (!duration_parse(text.data, &metric->window, loader->error))
        return loader_locate_value(loader, key, node);
    if (metric->window.months <= 0 && metric->window.nanoseconds <= 0)
        return document_fail(&loader->document, node, "%s must be more than zero, such as 7d", key);
    return true;
}

static bool take_lengths(struct loader *loader, struct metric *metric, const yaml_node_t *name,
                         const yaml_node_t *const *values)
{
    struct document *document = &loader->document;
    if (values[KEY_WINDOW] && metric->kind != METRIC_CUMULATIVE)
        return document_fail(
            document, values[KEY_WINDOW],
            "window goes with cumulative, as in {cumulative: revenue, window: 7d}");
    if ((values[KEY_BY] != NULL) != (metric->kind == METRIC_OFFSET))
        return document_fail(document, name,
                             "offset and by go together, as in {offset: revenue, by: 1mo}");
    if (values[KEY_BY])
        return take_length(loader, metric, "by", values[KEY_BY]);
    return !values[KEY_WINDOW] || take_length(loader, metric, "window", values[KEY_WINDOW]);
}

static bool take_from(struct loader *loader, struct metric *metric, const yaml_node_t *name,
                      const yaml_node_t *node)
{
    struct model *model = loader->model;
    struct slice from = {0};
    if (metric->kind != METRIC_SIMPLE && node)
        return document_fail(&loader->document, node,
                             "%s is made of other metrics, which have their own sources; "
                             "remove from",
                             metric->name.data);
    if (metric->kind != METRIC_SIMPLE)
        return true;
    if (!node && model->source_count > 1)
        return document_fail(&loader->document, name,
                             "%s must say which source it is of, as in `from: %s`",
                             metric->name.data, model->source_names.items->data);
    if (!document_text(&loader->document, node, "from", &from))
        return false;
    int index = node ? model_find(model->source_names, "source", from, loader->error) : 0;
    if (index < 0)
        return loader_locate_value(loader, "from", node);
    metric->source = &model->sources[index];
    metric->sources = source_bit(metric->source);
    return true;
}

static bool check_metric_name(struct loader *loader, const yaml_node_t *node, struct slice name)
{
    bool is_taken =
        slice_equal(name, SLICE("window_start")) || slice_equal(name, SLICE("window_end"));
    for (size_t i = 0; i < loader->model->source_count; i++)
        is_taken |= text_list_find(loader->model->sources[i].dimension_names, name) >= 0;
    if (is_taken)
        return document_fail(&loader->document, node,
                             "%s would be in the output twice, as a metric and as a dimension or "
                             "time; rename the metric",
                             phrase_quoted(name).text);
    return true;
}

/* Sets *key to the metric's key that looks like p95, if it has one. */
static bool find_percentile(struct loader *loader, const yaml_node_t *node, const char **key)
{
    struct document_pairs pairs;
    if (!document_pairs(&loader->document, node, "a metric", &pairs))
        return false;
    for (size_t i = 0; i < pairs.keys.count; i++) {
        struct slice name = pairs.keys.items[i];
        if (slice_equal(name, SLICE("pNN")))
            return document_fail(&loader->document, pairs.key_nodes[i],
                                 "put a number in place of NN, as in p95");
        if (name.data[0] != 'p' || !is_digit(name.data[1]) ||
            strspn(name.data + 1, "0123456789.") != name.size - 1)
            continue;
        struct buffer spec = {0};
        struct aggregates trial = {0};
        buffer_printf(&spec, "%s:x", name.data);
        struct slice text = buffer_slice(&spec);
        bool is_known = aggregates_parse(&trial, (struct text_list){&text, 1}, loader->error);
        aggregates_release(&trial);
        buffer_release(&spec);
        *key = name.data;
        if (!is_known)
            return document_locate(&loader->document, pairs.key_nodes[i]);
        return true;
    }
    return true;
}

static enum metric_kind kind_of(int type)
{
    if (type < KEY_RATIO)
        return METRIC_SIMPLE;
    if (type == KEY_OFFSET)
        return METRIC_OFFSET;
    return type == KEY_CUMULATIVE ? METRIC_CUMULATIVE : METRIC_COMPUTED;
}

static bool take_metric(struct loader *loader, struct metric *metric, const yaml_node_t *name,
                        const yaml_node_t *node)
{
    const char *keys[METRIC_KEY_COUNT + 1] = {
        "sum",      "count",  "min",    "max",   "mean",    "avg",
        "distinct", "median", "pNN",    "ratio", "derived", "cumulative",
        "offset",   "from",   "window", "by",    "where",   "description"};
    struct document *document = &loader->document;
    const yaml_node_t *values[METRIC_KEY_COUNT];
    int type = -1;
    if (!loader_check_name(loader, name, metric->name) ||
        !find_percentile(loader, node, &keys[KEY_PERCENTILE]) ||
        !document_members(document, node, "a metric", keys, values) ||
        !check_metric_name(loader, name, metric->name))
        return false;
    for (int i = 0; i <= KEY_OFFSET; i++) {
        if (!values[i])
            continue;
        if (type >= 0)
            return document_fail(document, name, "%s has both %s and %s; make it two metrics",
                                 metric->name.data, keys[type], keys[i]);
        type = i;
    }
    if (type < 0)
        return document_fail(document, name,
                             "%s needs one of sum, count, min, max, mean, distinct, median, pNN, "
                             "ratio, derived, cumulative and offset",
                             metric->name.data);
    metric->line = node_line(name);
    metric->definition_line = node_line(values[type]);
    metric->where_line = node_line(values[KEY_CONDITION] ? values[KEY_CONDITION] : name);
    metric->type = slice_of(keys[type == KEY_AVERAGE ? KEY_MEAN : type]);
    metric->kind = kind_of(type);
    return take_from(loader, metric, name, values[KEY_FROM]) &&
           take_definition(loader, metric, keys[type], values[type]) &&
           take_lengths(loader, metric, name, values) &&
           loader_take_expression(loader, values[KEY_CONDITION], "where", &metric->where, NULL) &&
           document_text(document, values[KEY_DESCRIPTION], "description", &metric->description);
}

/* `trail` has the metrics on the way here, the nearest first. */
struct trail {
    const struct metric *metric;
    const struct trail *before;
    size_t length;
};

static bool refuse_cycle(const struct model *model, const struct metric *metric,
                         const struct trail *trail, struct error *error)
{
    error_write(error, ERROR_DATA,
                "%s, which is a cycle; define one of them from the source's fields",
                metric->name.data);
    for (const struct trail *step = trail; step; step = step->before) {
        error_write_prefix(error, "%s -> ", step->metric->name.data);
        if (step->metric == metric)
            break;
    }
    return error_prefix(error, "%s:%zu: ", model->path, metric->line);
}

static bool measure_size(struct model *model, struct metric *metric, const struct trail *trail,
                         struct error *error)
{
    struct trail here = {metric, trail, trail ? trail->length + 1 : 1};
    size_t size = 1;
    if (metric->size)
        return true;
    for (const struct trail *step = trail; step; step = step->before)
        if (step->metric == metric)
            return refuse_cycle(model, metric, trail, error);
    for (size_t i = 0; i < metric->parts.count && here.length <= MOST_SIZE; i++) {
        struct metric *part = model_metric(model, metric->parts.items[i]);
        if (!measure_size(model, part, &here, error))
            return false;
        size += part->size;
        metric->accumulates |= part->accumulates;
        metric->sources |= part->sources;
    }
    if (MAX(size, here.length) > MOST_SIZE)
        return error_data(error,
                          "%s:%zu: %s is built on over %d uses of other metrics; simplify it",
                          model->path, metric->line, metric->name.data, MOST_SIZE);
    if (metric->accumulates && metric->kind == METRIC_CUMULATIVE)
        return error_data(error,
                          "%s:%zu: %s is cumulative already; name the metric that it is made from",
                          model->path, metric->line, metric->definition.data);
    metric->accumulates |= metric->kind == METRIC_CUMULATIVE;
    metric->size = size;
    return true;
}

bool loader_take_metrics(struct loader *loader, const yaml_node_t *root, const yaml_node_t *node)
{
    struct model *model = loader->model;
    struct document_pairs pairs;
    if (!document_pairs(&loader->document, node, "metrics", &pairs))
        return false;
    if (!pairs.keys.count)
        return document_fail(
            &loader->document, node ? node : root,
            "the model has no metrics; under `metrics:` add one such as `orders: {count: \"*\"}`");
    model->metric_names = pairs.keys;
    model->metrics = arena_zeroed(&model->arena, pairs.keys.count * sizeof *model->metrics);
    for (size_t i = 0; i < pairs.keys.count; i++) {
        model->metrics[i].name = pairs.keys.items[i];
        if (!take_metric(loader, &model->metrics[i], pairs.key_nodes[i], pairs.values[i]))
            return false;
    }
    for (size_t i = 0; i < pairs.keys.count; i++) {
        struct metric *metric = &model->metrics[i];
        if (!measure_size(model, metric, NULL, loader->error))
            return false;
        bool needs_time = metric->kind == METRIC_CUMULATIVE || metric->kind == METRIC_OFFSET;
        if (needs_time &&
            !loader_check_times(loader, pairs.key_nodes[i], metric->sources, metric->type.data))
            return false;
    }
    return true;
}
