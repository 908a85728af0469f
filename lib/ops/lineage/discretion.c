#include "ops/lineage/discretion.h"

#include "input/plan.h"
#include "trace/conceal.h"
#include "trace/recorder.h"

static void hold(struct reporter *reporter, const char *message)
{
    struct discretion *self = (struct discretion *)reporter;
    if (self->context->reporter == reporter)
        arena_append(&self->arena, &self->held, arena_copy(&self->arena, slice_of(message)));
    else
        self->outer->warn(self->outer, message);
}

static void pass_progress(struct reporter *reporter, uint64_t records, uint64_t bytes)
{
    struct reporter *outer = ((struct discretion *)reporter)->outer;
    outer->progress(outer, records, bytes);
}

static void pass_before_output(struct reporter *reporter)
{
    struct reporter *outer = ((struct discretion *)reporter)->outer;
    outer->before_output(outer);
}

void discretion_init(struct discretion *self, struct context *context)
{
    *self = (struct discretion){
        .reporter = {.warn = hold, .progress = pass_progress, .before_output = pass_before_output},
        .outer = context->reporter,
        .context = context};
    context->reporter = &self->reporter;
    trace_hide_values(context->recorder);
}

void discretion_end_reading(struct discretion *self)
{
    self->context->reporter = self->outer;
}

static void add_names(struct discretion *self, struct text_list *names, struct text_list more)
{
    for (size_t i = 0; i < more.count; i++)
        arena_append(&self->arena, names, more.items[i]);
}

static void give_held(struct discretion *self, struct text_list names)
{
    add_names(self, &names, self->context->inputs[0].plan->scanned);
    for (size_t i = 0; i < self->held.count; i++) {
        struct error warning;
        error_write(&warning, ERROR_DATA, "%s", self->held.items[i].data);
        conceal_quoted(&warning, names);
        self->outer->warn(self->outer, warning.message);
    }
    self->held = (struct text_list){0};
}

static bool has_known_name(const struct verdicts *verdicts, struct text_list header)
{
    for (size_t i = 0; i < header.count; i++)
        if (verdicts_know_name(verdicts, header.items[i]))
            return true;
    return false;
}

void discretion_speak(struct discretion *self, const struct verdicts *verdicts,
                      struct error *refusal)
{
    const struct shape *shape = self->context->inputs[0].first_shape;
    bool has_header = shape && shape->delimiter && !self->context->settings->dialect.header.count;
    bool may_be_record = has_header && !has_known_name(verdicts, shape->names);
    struct text_list names = {0};
    for (size_t i = 0; i < verdicts->graph.tag_count; i++)
        arena_append(&self->arena, &names, verdicts->graph.tags[i].column);
    if (has_header && !may_be_record) {
        add_names(self, &names, shape->names);
        add_names(self, &names, shape->distinct);
    }
    if (refusal && refusal->kind == ERROR_DATA && may_be_record)
        conceal_quoted(refusal, names);
    give_held(self, names);
}

void discretion_release(struct discretion *self)
{
    if (!self->context)
        return;
    discretion_end_reading(self);
    give_held(self, (struct text_list){0});
    arena_release(&self->arena);
}
