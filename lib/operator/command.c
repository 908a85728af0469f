#include "operator/command.h"

static bool finish(struct stream_operator *base, struct error *error)
{
    return ((struct command *)base)->run((struct command *)base, error);
}

static void close_command(struct stream_operator *base)
{
    struct command *command = (struct command *)base;
    if (command->release)
        command->release(command);
    memory_free(command);
}

struct stream_operator *command_open(struct context *context, const void *config, size_t size,
                                     bool (*run)(struct command *command, struct error *error),
                                     void (*release)(struct command *command))
{
    static const struct operator_type type = {.finish = finish, .close = close_command};
    struct command *command = memory_zeroed(1, size);
    *command = (struct command){
        .base.type = &type, .context = context, .config = config, .run = run, .release = release};
    context_describe(context)->reads_nothing = true;
    context_describe(context)->limits_itself = true;
    return &command->base;
}
