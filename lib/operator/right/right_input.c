#include "operator/right/right_input.h"

const char *right_stray_option(const struct right_config *config)
{
    if (config->keys.items)
        return "--right-key";
    if (config->time)
        return "--right-time";
    if (config->time_format)
        return "--right-time-format";
    if (config->assignments.count)
        return "--right-set";
    return config->conditions.count ? "--right-where" : NULL;
}

static bool check(const struct right_config *config, struct text_list left_keys,
                  const char *left_time, struct error *error)
{
    if (!right_is_given(config))
        return error_usage(error, "name the right side's file with -w FILE");
    if (config->files.count && config->command)
        return error_usage(error, "--right-exec is the right side; give it no -w as well");
    if (config->keys.count && config->keys.count != left_keys.count)
        return error_usage(error, "--right-key needs as many fields as -k has, %zu",
                           left_keys.count);
    if (!left_time && (config->time || config->time_format))
        return error_usage(error,
                           "--right-time%s needs the left's time too; name its field with -t FIELD",
                           config->time ? "" : "-format");
    return true;
}

bool context_add_right_input(struct context *context, const struct right_config *config,
                             struct text_list left_keys, const char *left_time, struct error *error)
{
    if (!check(config, left_keys, left_time, error))
        return false;
    struct input_settings *settings = arena_alloc(&context->arena, sizeof *settings);
    *settings = (struct input_settings){.files = config->files,
                                        .command = config->command,
                                        .time_format = config->time_format,
                                        .assignments = config->assignments,
                                        .conditions = config->conditions,
                                        .is_right = true};
    if (!settings->time_format)
        settings->time_format = context->settings->input.time_format;
    if (input_reads_stdin(settings) && input_reads_stdin(context->inputs[LEFT].settings))
        return error_usage(error, "both sides would be stdin; name the left side's file");
    if (!context_add_input(context, settings, error))
        return false;
    request_key(context_request(context, RIGHT), right_key_names(config, left_keys), NEED_PRESENT);
    context_depend_on_list(context, "--right-key", config->keys);
    context_depend_on_text(context, "--right-time", config->time);
    return true;
}
