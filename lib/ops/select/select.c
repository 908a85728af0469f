#include "ops/select/select.h"

struct selection {
    struct stream_operator base;
    struct context *context;
    struct sink *main;
};

static bool take(struct stream_operator *base, size_t input, struct entries entries,
                 struct error *error)
{
    struct selection *self = (struct selection *)base;
    (void)input;
    for (size_t i = 0; i < entries.count; i++) {
        entries_prefetch(entries, i);
        struct row row = {.edits = &no_edits, .first = &entries_at(entries, i)->record};
        if (!context_emit(self->context, self->main, &row, error))
            return false;
    }
    return true;
}

static void close_selection(struct stream_operator *base)
{
    memory_free(base);
}

struct stream_operator *select_open(struct context *context, const void *config,
                                    struct error *error)
{
    static const struct operator_type type = {.take = take, .close = close_selection};
    (void)config;
    struct sink *main = context_open_main(context, (struct row_form){&no_edits, true}, error);
    if (!main)
        return NULL;
    struct selection *self = memory_alloc(sizeof *self);
    *self = (struct selection){.base.type = &type, .context = context, .main = main};
    return &self->base;
}
