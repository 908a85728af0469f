#include "ops/over/plan.h"

static const char *option_that_needs_right(const struct over_config *config)
{
    if (config->availability.field && strcmp(config->availability.field, "none") != 0)
        return "--available-at";
    if (config->availability.refresh.given)
        return "--refresh";
    return config->availability.lag.given ? "--lag" : right_stray_option(&config->right);
}

static const char *option_that_needs_delay(const struct over_config *config)
{
    const struct watermark_config *watermark = &config->watermark;
    const struct {
        bool is_given;
        const char *name;
    } options[] = {{config->state.folder, "--state"},
                   {config->late.path, "--late"},
                   {config->late.most, "--max-late"},
                   {config->idle.given, "--idle"},
                   {watermark->until, "--until"},
                   {watermark->source, "--source"},
                   {watermark->max_jump.given, "--max-jump"},
                   {watermark->interleave, "--interleave"},
                   {watermark->plot, "--plot"}};
    for (size_t i = 0; i < COUNT_OF(options); i++)
        if (options[i].is_given)
            return options[i].name;
    return NULL;
}

static bool check_combination(const struct over_plan *plan, struct error *error)
{
    const struct over_config *config = plan->config;
    const char *of_right = option_that_needs_right(config);
    const char *of_stream = option_that_needs_delay(config);
    if (of_right && !plan->has_right)
        return error_usage(error,
                           "%s is about the records that are counted; name their file with -w "
                           "FILE, even if it is the input itself",
                           of_right);
    if (of_stream && !config->watermark.delay.given)
        return error_usage(error,
                           "%s needs -t FIELD and --delay D; without them there is no watermark",
                           of_stream);
    if (config->ranges.items && config->rows)
        return error_usage(error, "give just one of --range and --rows; for both, pipe two eovers");
    if (!config->watermark.time && (config->ranges.items || plan->has_right))
        return error_usage(error, "%s needs the event time; name its field with -t FIELD",
                           plan->has_right ? "-w" : "--range");
    if (config->ranges.items && !config->ranges.count)
        return error_usage(error, "--range names no duration; give one, as in 7d or 7d,30d");
    return true;
}

static bool read_range(struct arena *arena, struct slice text, struct frame_bounds *frame,
                       struct error *error)
{
    struct duration duration;
    frame->spelling = arena_copy(arena, slice_trim(text));
    if (!duration_parse(frame->spelling.data, &duration, error))
        return error_prefix(error, "--range: ");
    if (duration.months)
        return error_usage(error, "--range: %s has no fixed length; give it in days, as in 30d",
                           phrase_quoted(text).text);
    if (duration.nanoseconds < 0)
        return error_usage(error, "--range: %s is negative; it is how far a frame reaches back",
                           phrase_quoted(text).text);
    frame->range = MIN(duration.nanoseconds, NO_RANGE - 1);
    return true;
}

static bool read_rows(const char *text, struct frame_bounds *frame, struct error *error)
{
    struct value value = value_of(VALUE_TEXT, slice_of(text));
    struct number number;
    if (strcmp(text, "all") == 0)
        return true;
    if (number_parse(&value, &number) != NUMBER_OK || number.wide || number.scale ||
        number.coefficient < 1)
        return error_usage(error, "--rows: %s is not a whole number from 1, or all",
                           phrase_quoted(slice_of(text)).text);
    frame->rows = (uint64_t)number.coefficient;
    return true;
}

bool over_read_options(struct over_plan *plan, struct error *error)
{
    const struct over_config *config = plan->config;
    struct arena *arena = &plan->context->arena;
    if (!check_combination(plan, error))
        return false;
    plan->frame_count = MAX(config->ranges.count, 1);
    plan->frames = arena_alloc(arena, plan->frame_count * sizeof *plan->frames);
    for (size_t i = 0; i < plan->frame_count; i++)
        plan->frames[i] = (struct frame_bounds){.range = NO_RANGE, .rows = ALL_THE_ROWS};
    for (size_t i = 0; i < config->ranges.count; i++)
        if (!read_range(arena, config->ranges.items[i], &plan->frames[i], error))
            return false;
    return !config->rows || read_rows(config->rows, &plan->frames[0], error);
}
