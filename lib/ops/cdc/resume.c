/* --position: prints where the log should resume, which is the first thing in the state. It takes
 * no lock, since the run that holds one may be waiting for a producer that asks this. */
#include "ops/cdc/apply.h"

struct position_printer {
    struct stream_operator base;
    struct context *context;
    struct buffer line;
};

static bool load_position(void *owner, struct state *state, struct error *error)
{
    struct position_printer *self = owner;
    struct slice position = codec_take_text(state_reader(state));
    (void)error;
    if (position.size)
        buffer_printf(&self->line, "%.*s\n", SLICE_ARGS(position));
    return true;
}

static bool print(struct stream_operator *base, struct error *error)
{
    struct position_printer *self = (struct position_printer *)base;
    struct buffer *out =
        context_open_document(self->context, context_output_path(self->context), error);
    if (!out)
        return false;
    buffer_add(out, buffer_slice(&self->line));
    return true;
}

static void close_printer(struct stream_operator *base)
{
    struct position_printer *self = (struct position_printer *)base;
    buffer_release(&self->line);
    memory_free(self);
}

struct stream_operator *cdc_open_position(struct context *context, struct error *error)
{
    static const struct operator_type type = {.start = print, .close = close_printer};
    if (context->settings->input.files.count || context->settings->input.command) {
        error_write(error, ERROR_USAGE, "--position only prints; it reads no log");
        return NULL;
    }
    struct position_printer *self = memory_alloc(sizeof *self);
    *self = (struct position_printer){.base = {.type = &type}, .context = context};
    context_describe(context)->reads_nothing = true;
    context_keep(context, (struct state_part){.load = load_position, .owner = self});
    return &self->base;
}
