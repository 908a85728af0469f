#include "operator/context.h"

#include "io/process/followed.h"

enum {
    LONGEST_BATCH_ID = 80
};

static bool check_options(const struct state_config *config, bool needs_batch, struct error *error)
{
    const char *option = NULL;
    if (config->after)
        option = "--after";
    else if (config->rewind)
        option = "--rewind";

    if (!config->folder && (option || config->batch))
        return error_usage(error, "%s needs --state DIR", option ? option : "--batch");
    if (!config->folder && config->flush)
        return error_usage(error, "--flush applies to --state; without that, all that waits is "
                                  "written at the end");
    if (config->batch && strlen(config->batch) > LONGEST_BATCH_ID)
        return error_usage(error, "--batch: the ID is longer than %d bytes", LONGEST_BATCH_ID);
    if (config->folder && !config->batch && (option || needs_batch))
        return error_usage(error,
                           "%s needs --batch ID, so that a rerun can be told from the next run",
                           option ? option : "--state");
    return true;
}

static bool take_followed_batch(struct state_config *config, struct error *error)
{
    if (config->flush)
        return error_usage(error, "under efollow --flush would end the stream with every batch; "
                                  "leave it out, and give it to efollow instead");
    if (config->rewind)
        return error_usage(error, "under efollow batches never go back; leave out --rewind");
    if (config->batch && strcmp(config->batch, followed()->batch_text) != 0)
        return error_usage(error,
                           "under efollow the batch's number is the --batch; leave that out");
    if (config->folder)
        config->batch = followed()->batch_text;
    return true;
}

bool context_use_state(struct context *context, const struct state_config *config,
                       struct state_use use, struct error *error)
{
    struct state_description *state = &context_describe(context)->state;
    state->config = *config;
    state->use = use;
    if (followed()->job && !use.only_reads && !take_followed_batch(&state->config, error))
        return false;
    return check_options(&state->config, !use.needs_no_batch && !use.only_reads, error);
}

void context_depend_on_text(struct context *context, const char *option, const char *value)
{
    struct state_description *state = &context_describe(context)->state;
    assert(state->option_count < MOST_STATE_OPTIONS);
    state->options[state->option_count++] = (struct state_option){
        .name = option, .value = arena_copy(&context->arena, slice_of(value ? value : ""))};
}

void context_depend_on_list(struct context *context, const char *option, struct text_list value)
{
    struct buffer text = {0};
    for (size_t i = 0; i < value.count; i++)
        buffer_printf(&text, "%s%.*s", i ? "," : "", SLICE_ARGS(value.items[i]));
    context_depend_on_text(context, option, buffer_text(&text));
    buffer_release(&text);
}

void context_depend_on_flag(struct context *context, const char *option, bool is_given)
{
    context_depend_on_text(context, option, is_given ? "on" : NULL);
}

void context_depend_on_duration(struct context *context, const char *option,
                                const struct duration *value)
{
    struct phrase text = duration_phrase(value->nanoseconds);
    context_depend_on_text(context, option, value->given ? text.text : NULL);
}

void context_depend_on_cells(struct context *context)
{
    const struct dialect_options *dialect = &context->settings->dialect;
    context_depend_on_list(context, "--null", dialect->nulls);
    context_depend_on_text(context, "--decimal",
                           dialect->decimal == DECIMAL_COMMA ? "comma" : NULL);
}

void context_keep(struct context *context, struct state_part part)
{
    struct state_description *state = &context_describe(context)->state;
    assert(state->part_count < MOST_STATE_PARTS);
    state->parts[state->part_count++] = part;
}

static bool save_table(void *table, struct state *state, struct error *error)
{
    return keyed_table_save(table, state, error);
}

static bool load_table(void *table, struct state *state, struct error *error)
{
    (void)error;
    keyed_table_load(table, state);
    return true;
}

void context_keep_table(struct context *context, struct keyed_table *table)
{
    context_keep(context, (struct state_part){save_table, load_table, table});
}

static bool save_integer(void *integer, struct state *state, struct error *error)
{
    (void)error;
    codec_put_integer(state_body(state), *(int64_t *)integer);
    return true;
}

static bool load_integer(void *integer, struct state *state, struct error *error)
{
    (void)error;
    *(int64_t *)integer = codec_take_integer(state_reader(state));
    return true;
}

/* NOLINTNEXTLINE(readability-non-const-parameter): loading writes through it. */
void context_keep_integer(struct context *context, int64_t *integer)
{
    context_keep(context, (struct state_part){save_integer, load_integer, integer});
}
