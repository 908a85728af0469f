#include "metric/tracing.h"

#include "aggregate/aggregate.h"
#include "stream/lineage.h"

static void declare_metric(struct job *job, const struct model *model, struct slice column,
                           const struct metric *metric)
{
    lineage_bear_expression(job, column, metric->where, BEARS_CONDITIONAL, false);
    if (metric->kind == METRIC_SIMPLE && metric->expr)
        lineage_bear_expression(job, column, metric->definition, BEARS_AGGREGATION,
                                aggregate_masks(metric->type));
    if (metric->kind == METRIC_CUMULATIVE)
        lineage_bear(job, column, 0, model->time, BEARS_WINDOW, false);
    for (size_t i = 0; i < metric->parts.count; i++)
        declare_metric(job, model, column, model_metric(model, metric->parts.items[i]));
}

void metric_declare_lineage(struct job *job, const struct origin_state *origin)
{
    struct model *model = origin->model;
    struct text_list columns = {0};
    if (!job->lineage)
        return;
    if (origin->table)
        lineage_add_source(job, origin->table->snapshot.folder);
    for (size_t i = 0; i < origin->files.count; i++)
        lineage_add_source(job, origin->files.items[i].data);
    for (size_t i = 0; i < model->dimensions.count; i++) {
        arena_append(&model->arena, &columns, model->dimensions.items[i]);
        lineage_bear(job, model->dimensions.items[i], 0, model->dimensions.items[i], BEARS_IDENTITY,
                     false);
    }
    for (size_t i = 0; i < model->metric_names.count; i++) {
        arena_append(&model->arena, &columns, model->metrics[i].name);
        declare_metric(job, model, model->metrics[i].name, &model->metrics[i]);
    }
    lineage_bear(job, SLICE("window_start"), 0, model->time, BEARS_TRANSFORMATION, false);
    lineage_bear(job, SLICE("window_end"), 0, model->time, BEARS_TRANSFORMATION, false);
    lineage_add_output(job, model->path, columns, false, false);
}
