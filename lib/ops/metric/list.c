/* list: a model's metrics. It does not look at the source. */
#include "operator/command.h"
#include "operator/report.h"
#include "ops/metric/config.h"
#include "ops/metric/model/model.h"

#define COLUMNS "name type definition window where description"

static void report_sources(struct report *report, const struct model *model, uint64_t sources)
{
    struct buffer text = {0};
    for (size_t i = 0; i < model->source_count; i++)
        if (sources & source_bit(&model->sources[i]))
            buffer_printf(&text, "%s%s", text.size ? ", " : "", model->sources[i].name.data);
    report_text(report, buffer_slice(&text));
    buffer_release(&text);
}

static void report_window(struct report *report, const struct duration *window)
{
    struct buffer text = {0};
    if (window->months)
        buffer_printf(&text, "%dmo", window->months);
    else if (window->given)
        buffer_add(&text, slice_of(duration_phrase(window->nanoseconds).text));
    report_text(report, (struct slice){text.data, text.size});
    buffer_release(&text);
}

static bool write_list(struct command *command, struct error *error)
{
    struct model model = {0};
    struct report *report = NULL;
    if (model_load(&model, ((const struct metric_config *)command->config)->model, error))
        report = report_open(command->context, model.source_names.count ? COLUMNS " from" : COLUMNS,
                             true, error);
    bool written = report;
    for (const struct metric *metric = model.metrics;
         written && metric < model.metrics + model.metric_names.count; metric++) {
        report_text(report, metric->name);
        report_text(report, metric->type);
        report_text(report, metric->definition);
        report_window(report, &metric->window);
        report_text(report, metric->where);
        report_text(report, metric->description);
        if (model.source_names.count)
            report_sources(report, &model, metric->sources);
        written = report_write(report, error);
    }
    model_release(&model);
    return written;
}

struct stream_operator *metric_list_open(struct context *context, const void *config,
                                         struct error *error)
{
    (void)error;
    return command_open(context, config, sizeof(struct command), write_list, NULL);
}
