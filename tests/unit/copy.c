#include "copy.h"

struct copy {
    struct stream_operator base;
    struct sink *sink;
};

static bool pass_on(struct stream_operator *base, size_t input, struct entries entries,
                    struct error *error)
{
    (void)input;
    for (size_t i = 0; i < entries.count; i++)
        if (!sink_write(((struct copy *)base)->sink,
                        &(struct row){.edits = &no_edits, .first = &entries_at(entries, i)->record},
                        error))
            return false;
    return true;
}

static bool finish_nothing(struct stream_operator *base, struct error *error)
{
    (void)base, (void)error;
    return true;
}

static void close_copy(struct stream_operator *base)
{
    memory_free(base);
}

struct stream_operator *copy_open(struct context *context, const void *config, struct error *error)
{
    static const struct operator_type type = {
        .take = pass_on, .finish = finish_nothing, .close = close_copy};
    struct sink *sink = context_open_main(context, (struct row_form){&no_edits, true}, error);
    (void)config;
    if (!sink)
        return NULL;
    struct copy *self = memory_alloc(sizeof *self);
    *self = (struct copy){{.type = &type}, sink};
    return &self->base;
}
