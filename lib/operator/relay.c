#include "operator/relay.h"

#include "input/plan.h"
#include "operator/output/column_types.h"

struct relay {
    struct stream_operator base;
    struct context *context;
    struct relay_source *source;
    struct sink *sink;
    struct row_edits form;
    struct arena arena;
};

static bool take(struct stream_operator *base, size_t input, struct entries entries,
                 struct error *error)
{
    struct relay *self = (struct relay *)base;
    (void)input;
    for (size_t i = 0; i < entries.count; i++) {
        entries_prefetch(entries, i);
        if (!sink_write(self->sink,
                        &(struct row){&no_edits, .first = &entries_at(entries, i)->record}, error))
            return false;
    }
    return true;
}

static void close_relay(struct stream_operator *base)
{
    struct relay *self = (struct relay *)base;
    self->source->close(self->source);
    arena_release(&self->arena);
    memory_free(self);
}

static void add_name(struct relay *self, struct slice name)
{
    if (text_list_find(self->form.set, name) < 0)
        arena_append(&self->arena, &self->form.set, name);
}

/* Those that --fields may name: the source's, those of --set, and paths into either. */
static void list_names(struct relay *self)
{
    const struct settings *settings = self->context->settings;
    for (size_t i = 0; i < self->source->names.count; i++)
        arena_append(&self->arena, &self->form.set, self->source->names.items[i]);
    for (size_t i = 0; i < settings->input.assignments.count; i++)
        add_name(self, plan_assigned_name(settings->input.assignments.items[i]));
    for (size_t i = 0; i < settings->fields.count; i++)
        for (size_t j = 0; j < self->form.set.count; j++)
            if (plan_set_reaches(self->form.set.items[j], settings->fields.items[i], false))
                add_name(self, settings->fields.items[i]);
}

/* The names in its form are the records' own, and are not set by it. */
static bool type_of_column(const void *owner, struct slice name, bool is_set,
                           struct known_type *type)
{
    (void)is_set;
    *type = context_field_type(owner, 0, name);
    return true;
}

struct stream_operator *relay_open(struct context *context, struct relay_source *source,
                                   struct error *error)
{
    static const struct operator_type type = {.take = take, .close = close_relay};
    static const struct column_typer typer = {.type_of = type_of_column};
    struct relay *self = memory_alloc(sizeof *self);
    *self = (struct relay){.base = {.type = &type}, .context = context, .source = source};
    /* It holds nothing, and the source minds its own memory. */
    context_describe(context)->limits_itself = true;
    context_supply_files(context, &source->files);
    context_request(context, 0)->picked = context->settings->fields;
    context_request(context, 0)->writes_records = true;
    list_names(self);
    context_use_typer(context, &typer, context);
    self->sink = context_open_main(context, (struct row_form){&self->form, false}, error);
    if (self->sink)
        return &self->base;
    close_relay(&self->base);
    return NULL;
}
