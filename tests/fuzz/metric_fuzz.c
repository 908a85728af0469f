/* emetric's models. The input is one, whose sources may be the two small files that are made here.
 * Each of its first metrics is asked for, and printed as SQL. */
#include "ops/metric/config.h"
#include "ops/metric/model/model.h"
#include "trial.h"

enum {
    MOST_METRICS = 3
};

static void write_sources(void)
{
    write_file(path_of("f.csv"), SLICE("t,k,v\n"
                                       "2026-01-01T00:00:00Z,1,2.50\n"
                                       "2026-02-01T00:00:00Z,1,4\n"
                                       "2026-02-02T00:00:00Z,2,\n"
                                       "2026-03-01T00:00:00Z,,x\n"));
    write_file(path_of("d.csv"), SLICE("k,valid_from,v\n"
                                       "1,2025-01-01T00:00:00Z,2\n"
                                       "1,2026-01-15T00:00:00Z,1\n"
                                       "2,2026-03-01T00:00:00Z,1\n"));
}

/* Any other path could lead anywhere on the machine, or off it. */
static bool reads_only_our_files(const struct model *model)
{
    for (size_t i = 0; i < model->source_count; i++)
        if (!slice_equal(model->sources[i].path, SLICE("f.csv")) &&
            !slice_equal(model->sources[i].path, SLICE("d.csv")))
            return false;
    return true;
}

static void ask(struct settings settings, struct metric_config config, const struct model *model)
{
    config.by = model->sources->dimension_names;
    for (size_t i = 0; i < MIN(model->metric_names.count, MOST_METRICS); i++) {
        settings.input.files = (struct text_list){&model->metric_names.items[i], 1};
        trial_run(settings, metric_query_open, &config, SLICE(""));
        struct settings for_sql = {.input.files = settings.input.files, .jobs = 1};
        trial_run(for_sql, metric_sql_open, &config, SLICE(""));
    }
}

void fuzz(struct slice choices, struct slice input)
{
    static const int grains[] = {5, 0, 3}; /* Month, none and day. */
    struct settings settings = trial_settings(&choices);
    struct metric_config config = {.model = path_of("model.yaml"),
                                   .grain = CHOOSE(&choices, grains)};
    struct model model = {0};
    write_file(config.model, input);
    if (model_load(&model, config.model, &(struct error){0}) && reads_only_our_files(&model)) {
        write_sources();
        ask(settings, config, &model);
    }
    model_release(&model);
}
