#include "operator/context.h"

static const char *option_that_needs_time(const struct watermark_config *config)
{
    if (config->delay.given)
        return "--delay";
    if (config->source)
        return "--source";
    if (config->until)
        return "--until";
    return config->plot ? "--plot" : NULL;
}

static bool check(const struct watermark_config *config, struct watermark_use use, size_t files,
                  struct error *error)
{
    bool timed = config->time || use.clock_is_time;
    const char *needs_time = option_that_needs_time(config);
    if (!timed && needs_time)
        return error_usage(error, "%s needs the event time; name its field with -t FIELD",
                           needs_time);
    if (!timed && !use.is_optional)
        return error_usage(error, "name the event time's field with -t FIELD");
    if ((!config->time || use.clock_is_time) && (config->max_jump.given || config->interleave))
        return error_usage(error,
                           "%s needs an event time in the records; name its field with -t FIELD",
                           config->interleave ? "--interleave" : "--max-jump");
    if (config->source && use.follows_field && !config->delay.given)
        return error_usage(error,
                           "--source needs --delay; without it the watermark is the input's own");
    if (config->source_idle.given && !config->source)
        return error_usage(error, "--source-idle needs --source FIELD");
    if (config->arrival && !config->plot)
        return error_usage(error, "--arrival needs --plot FILE.svg");
    return !config->interleave || files ||
           error_usage(error, "--interleave needs files to read side by side");
}

static size_t request_named(struct context *context, const char *name, enum column_type type,
                            enum column_need need)
{
    return request_column(context_request(context, 0),
                          (struct column){.name = slice_of(name), .type = type, .need = need});
}

static void choose_basis(struct context *context, struct event_time *event_time)
{
    const struct watermark_config *config = &event_time->config;
    if (config->source) {
        event_time->basis = FOLLOW_SOURCES;
        event_time->source_column =
            request_named(context, config->source, COLUMN_VALUE, NEED_PRESENT);
    } else if (config->delay.given || !event_time->use.follows_field) {
        event_time->basis = FOLLOW_TIMES;
    } else if (config->time) {
        event_time->basis = FOLLOW_FIELD;
        event_time->field_column =
            request_named(context, WATERMARK_FIELD, COLUMN_WRITTEN_TIME, NEED_OPTIONAL);
        struct request *request = context_request(context, 0);
        request->watermark_column = event_time->field_column;
        /* With --max-jump the field is refused, so it must not close windows before that. */
        request->follows_watermark = !config->max_jump.given;
    }
}

static bool open_plot(struct context *context, struct event_time *event_time, struct error *error)
{
    static const char *const usual_fates[PLOT_CLASSES] = {"on time", "late but accepted", "late"};
    const struct watermark_config *config = &event_time->config;
    if (config->arrival)
        event_time->arrival_column =
            request_named(context, config->arrival, COLUMN_WRITTEN_TIME, NEED_VALUE);
    struct plot_labels labels = {.time_field = config->time ? config->time : "arrival",
                                 .arrival_field = config->arrival,
                                 .zone = context->time_style.zone};
    for (size_t i = 0; i < PLOT_CLASSES; i++)
        labels.classes[i] = event_time->use.fates[i] ? event_time->use.fates[i] : usual_fates[i];
    context->plot = plot_open(labels);
    context->plot_file = context_open_document(context, config->plot, error);
    return context->plot_file != NULL;
}

/* A time that fits an explicit --time-format is read by that, as the records' are. */
static bool read_until(struct context *context, struct event_time *event_time, struct error *error)
{
    const char *text = event_time->config.until;
    if (!text)
        return true;
    struct value value = value_of(VALUE_TEXT, slice_of(text));
    const struct time_format *format = &context->inputs[0].time_format;
    bool fits_format = (format->unit || format->pattern) &&
                       time_parse(format, NULL, &value, &event_time->until) == TIME_OK;
    if (!fits_format && !context_read_time(context, "--until", text, &event_time->until, error))
        return false;
    if (!time_is_near(event_time->until))
        return error_usage(error,
                           "--until: %s is outside the years 1678 to 2261; --flush closes all "
                           "that is open",
                           phrase_quoted(slice_of(text)).text);
    return true;
}

bool context_follow_time(struct context *context, const struct watermark_config *config,
                         struct watermark_use use, struct error *error)
{
    if (!check(config, use, context->settings->input.files.count, error))
        return false;
    struct description *description = context_describe(context);
    struct input_description *input = &description->inputs[0];
    description->event_time = (struct event_time){.is_wanted = true, .config = *config, .use = use};
    if (config->time && !use.clock_is_time)
        input->time_column = (int)request_named(context, config->time, COLUMN_TIME, NEED_VALUE);
    if (config->interleave)
        input->merge_column = input->time_column;
    choose_basis(context, &description->event_time);
    if (!read_until(context, &description->event_time, error))
        return false;
    return !config->plot || open_plot(context, &description->event_time, error);
}

static const char *option_for_one_input(const struct watermark_config *config)
{
    if (config->source)
        return "--source";
    if (config->source_idle.given)
        return "--source-idle";
    if (config->max_jump.given)
        return "--max-jump";
    if (config->interleave)
        return "--interleave";
    if (config->arrival)
        return "--arrival";
    return config->plot ? "--plot" : NULL;
}

bool context_follow_both_inputs(struct context *context, const struct watermark_config *config,
                                struct watermark_use use, int first_column, int second_column,
                                struct error *error)
{
    struct description *description = context_describe(context);
    assert(description->input_count == 2);
    const char *refused = option_for_one_input(config);
    if (refused)
        return error_usage(error,
                           "%s cannot apply where the watermark follows two sides; give it to an "
                           "ewatermark in front of one",
                           refused);
    description->event_time = (struct event_time){
        .is_wanted = true, .basis = FOLLOW_INPUTS, .config = *config, .use.idle = use.idle};
    description->inputs[0].time_column = first_column;
    description->inputs[1].time_column = second_column;
    return read_until(context, &description->event_time, error);
}

void context_read_second_time(struct context *context, time_reader *read, void *owner)
{
    struct event_time *event_time = &context_describe(context)->event_time;
    assert(event_time->basis == FOLLOW_INPUTS);
    event_time->read_second_time = read;
    event_time->time_owner = owner;
}
