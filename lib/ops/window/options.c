/* Which of ewindow's options go together. */
#include "ops/window/engine.h"

struct given {
    const char *option;
    bool is_given;
};

/* Fails for the first option that is given, if `applies` is false. */
static bool require(bool applies, const char *complaint, const struct given *options,
                    struct error *error)
{
    for (; !applies && options->option; options++)
        if (options->is_given)
            return error_usage(error, "%s %s", options->option, complaint);
    return true;
}

#define OPTIONS(...) ((const struct given[]){__VA_ARGS__, {NULL, false}})

static bool check_kind(const struct window_config *config, struct error *error)
{
    if (config->tumble.given + config->slide.given + config->session.given > 1)
        return error_usage(error, "give just one of --tumble, --slide and --session");
    if (config->slide.given != config->every.given)
        return error_usage(error, "--slide SIZE and --every STEP go together");
    return require(config->tumble.given || config->slide.given, "applies to --tumble and --slide",
                   OPTIONS({"--offset", config->offset.given}, {"--align", config->align},
                           {"--fill", config->fill}),
                   error);
}

static struct batch_use batch_use_of(const struct window_config *config)
{
    struct batch_use use = {.needs_no_state = config->partial};
    if (config->combine) {
        use.advice = "keep each batch's results with --partial -o DIR/, and combine that folder";
    } else if (window_kind_of(config) == WINDOW_WHOLE) {
        use.ends_with_flush = !config->partial;
        use.advice = "add --partial, or keep running totals with ededup-upsert --merge aggregate "
                     "--state DIR";
    } else {
        use.advice = "add --state DIR to carry the open windows over, or --partial";
    }
    return use;
}

bool window_check_options(struct context *context, const struct window_config *config,
                          struct error *error)
{
    const struct watermark_config *watermark = &config->watermark;
    bool bounded = window_kind_of(config) != WINDOW_WHOLE;
    const struct given *closing =
        OPTIONS({"--lateness", config->lateness.given}, {"--idle", config->idle.given},
                {"--late", config->late.path}, {"--max-late", config->late.most},
                {"--until", watermark->until});
    const struct given *streaming =
        OPTIONS({"--delay", watermark->delay.given}, {"--source", watermark->source},
                {"--source-idle", watermark->source_idle.given},
                {"--max-jump", watermark->max_jump.given}, {"--interleave", watermark->interleave},
                {"--plot", watermark->plot}, {"--arrival", watermark->arrival},
                {"--early", config->early.given}, {"--fill", config->fill},
                {"--ignore-op", config->ignore_op}, {"--state", config->state.folder});
    const struct given *timed =
        OPTIONS({"--tumble", config->tumble.given}, {"--slide", config->slide.given},
                {"--session", config->session.given}, {"--early", config->early.given},
                {"--state", config->state.folder});
    const char *not_combining = "cannot apply to --combine, which merges finished results";
    if (config->keys.items && !config->keys.count && !config->combine)
        return error_usage(error,
                           "-k names no field; leave it out to put all records in one group");
    if (config->aggregates.items && !config->aggregates.count)
        return error_usage(error, "-a names no aggregate; leave it out to count");
    if (config->align == ALIGN_LOCAL && !context->settings->zone)
        return error_usage(error, "--align local needs the zone of that clock; add --tz ZONE");
    if (config->state.flush && !config->state.folder)
        return error_usage(
            error, "--flush applies to --state; without that, every window closes at the end");
    context_describe(context)->batches = batch_use_of(config);
    return context_use_state(context, &config->state, (struct state_use){0}, error) &&
           check_kind(config, error) && require(!config->combine, not_combining, closing, error) &&
           require(!config->combine, not_combining, streaming, error) &&
           require(config->combine || watermark->time,
                   "needs the event time; name its field with -t FIELD", timed, error) &&
           require(bounded, "needs windows that close; add --tumble, --slide or --session", closing,
                   error) &&
           require(bounded || config->early.given || config->state.folder || watermark->plot,
                   "has no window to close; add --tumble, --slide, --session or --early",
                   OPTIONS({"--delay", watermark->delay.given}), error) &&
           require(!config->partial,
                   "writes a window more than once, and --combine would count each; leave it out "
                   "with --partial",
                   OPTIONS({"--lateness", config->lateness.nanoseconds},
                           {"--early", config->early.given}),
                   error);
}

bool window_lay_out_grid(struct engine *engine, struct error *error)
{
    const struct window_config *config = engine->config;
    bool tumbles = config->tumble.given;
    if (!grid_init(&engine->grid, tumbles ? config->tumble : config->slide,
                   tumbles ? config->tumble : config->every, config->offset,
                   engine->context->time_style.zone, error))
        return false;
    if (config->align == ALIGN_LOCAL)
        grid_align_locally(&engine->grid);
    return true;
}
