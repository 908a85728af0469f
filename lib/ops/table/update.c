/* update: takes out the rows for which --where is true, and adds each again as --set makes it. */
#include "ops/table/verbs.h"

#include "input/plan.h"
#include "operator/command.h"
#include "ops/table/positions.h"
#include "ops/table/removal.h"
#include "ops/table/writing.h"
#include "trace/recorder.h"

struct update {
    struct command command;
    struct table_removal removal;
    const struct table_config *config;
    struct text_list names, formulas; /* The two sides of each --set. */

    /* For the plan at hand. */
    struct table_schema schema;
    struct row_filter filter;
    struct row_filter sources; /* It has the formulas in place of conditions, and is not tested. */
    size_t *targets;           /* The column of each name. */
    struct value *before, *after;
    struct data_file_writer writer;
    struct respeller rounder;
    struct arena arena;
};

static struct update *update_of(struct table_planner *planner)
{
    return (struct update *)((char *)planner - offsetof(struct update, removal));
}

/* Our arithmetic is exact, and its result is seldom just what a float or a double can hold. */
static bool round_if_real(struct update *self, size_t index, struct error *error)
{
    const struct data_type *column = &self->schema.root.children[index];
    struct value exact = self->after[index];
    if (column->kind != TYPE_FLOAT && column->kind != TYPE_DOUBLE)
        return true;
    return respell(&self->rounder, column, &exact, &self->after[index], error);
}

static bool make_row(struct update *self, struct error *error)
{
    struct predicate *formulas = &self->sources.predicate;
    memcpy(self->after, self->before, self->schema.root.count * sizeof *self->after);
    row_filter_load(&self->sources, self->before);
    arena_reset(&formulas->results);
    respeller_clear(&self->rounder);
    for (size_t i = 0; i < formulas->count; i++) {
        size_t column = self->targets[i];
        if (!expr_evaluate(formulas->conditions[i], &formulas->context, &self->after[column],
                           error))
            return error_prefix(error, "--set %.*s: ", SLICE_ARGS(self->names.items[i]));
        if (!round_if_real(self, column, error))
            return false;
    }
    return data_file_writer_check(&self->writer, self->after, error);
}

static bool picks(struct table_removal *removal, struct file_scan *scan, bool *picked,
                  struct error *error)
{
    struct update *self = update_of(&removal->planner);
    if (!row_filter_test(&self->filter, scan, picked, error))
        return false;
    if (!*picked)
        return true;
    if (!file_scan_row(scan, &self->schema.root, self->before, error))
        return false;
    if (!make_row(self, error)) {
        file_scan_locate(scan, error);
        return error_prefix(error, "nothing was updated: ");
    }
    self->writer.draft->rows_added++;
    return data_file_writer_put(&self->writer, error) &&
           change_feed_add(&removal->feed, self->before, ROW_BEFORE_UPDATE, error) &&
           change_feed_add(&removal->feed, self->after, ROW_AFTER_UPDATE, error);
}

static bool concerns(struct table_planner *planner, const struct data_file *file)
{
    return row_filter_may_match(&update_of(planner)->filter, file);
}

static bool find_targets(struct update *self, struct error *error)
{
    self->targets = arena_alloc(&self->arena, self->names.count * sizeof *self->targets);
    for (size_t i = 0; i < self->names.count; i++) {
        int column = table_schema_find(&self->schema, "--set", self->names.items[i], error);
        if (column < 0)
            return false;
        self->targets[i] = (size_t)column;
        for (size_t j = 0; j < i; j++)
            if (self->targets[j] == self->targets[i])
                return error_usage(error, "--set: the column %s is set twice",
                                   phrase_quoted(self->names.items[i]).text);
    }
    return true;
}

static bool prepare(struct update *self, struct error *error)
{
    struct table_transaction *transaction = self->removal.transaction;
    const struct context *context = self->command.context;
    const struct time_format *format = &context->inputs[0].time_format;
    const struct data_type *root = &self->schema.root;
    struct time_style style = {0};
    row_filter_release(&self->filter);
    row_filter_release(&self->sources);
    arena_reset(&self->arena);
    self->schema = transaction->snapshot.schema;
    self->before = arena_alloc(&self->arena, root->count * sizeof *self->before);
    self->after = arena_alloc(&self->arena, root->count * sizeof *self->after);
    self->writer = (struct data_file_writer){.transaction = transaction,
                                             .schema = &self->schema,
                                             .draft = &transaction->change.planned,
                                             .preparer.shredder.caster.time_format = *format};
    return find_targets(self, error) &&
           row_filter_init(&self->filter, "--where", self->config->conditions, root, &style,
                           context, error) &&
           row_filter_init(&self->sources, "--set", self->formulas, root, &style, context, error) &&
           data_file_writer_prepare(&self->writer, error) &&
           change_feed_init(&self->removal.feed, transaction, &self->schema, format, error);
}

static bool plan(struct table_planner *planner, struct error *error)
{
    struct update *self = update_of(planner);
    bool planned = prepare(self, error) && table_remove_rows(&self->removal, error) &&
                   data_file_writer_flush(&self->writer, error) &&
                   change_feed_flush(&self->removal.feed, error);
    data_file_writer_release(&self->writer);
    change_feed_release(&self->removal.feed);
    return planned;
}

static bool split_assignments(struct update *self, struct error *error)
{
    struct arena *arena = &self->command.context->arena;
    for (size_t i = 0; i < self->config->assignments.count; i++) {
        struct slice text = self->config->assignments.items[i], name = plan_assigned_name(text);
        if (!name.size)
            return error_usage(error, "--set %s: expected NAME=EXPR, as in 'net=amount - tax'",
                               phrase_quoted(text).text);
        const char *equals = memchr(text.data, '=', text.size);
        arena_append(arena, &self->names, name);
        arena_append(arena, &self->formulas, slice_between(equals + 1, slice_end(text)));
    }
    return true;
}

/* The table is its own input, and keeps the lineage that it had. */
static void declare_lineage(struct update *self)
{
    struct context *context = self->command.context;
    struct text_list columns = {0}, conditions = self->config->conditions;
    trace_source(context->recorder, self->config->folder);
    for (size_t i = 0; i < self->names.count; i++) {
        struct slice column = self->schema.root.children[self->targets[i]].name;
        arena_append(&self->arena, &columns, column);
        trace_expression(context->recorder, column, self->formulas.items[i],
                         DEPENDENCY_TRANSFORMATION, false);
        for (size_t j = 0; j < conditions.count; j++)
            trace_expression(context->recorder, column, conditions.items[j], DEPENDENCY_CONDITIONAL,
                             false);
    }
    trace_output(context->recorder, self->config->folder, columns, false, true);
}

static bool run(struct command *command, struct error *error)
{
    struct update *self = (struct update *)command;
    struct context *context = command->context;
    self->config = command->config;
    self->rounder.caster.rounds_reals = true;
    if (!split_assignments(self, error))
        return false;
    struct table_transaction *transaction =
        table_writing_begin(context, self->config, OPERATION_UPDATE, error);
    if (!transaction || !table_snapshot_exists(&transaction->snapshot, error))
        return false;
    self->removal = (struct table_removal){.planner = {.plan = plan, .concerns = concerns},
                                           .transaction = transaction,
                                           .picks = picks};
    transaction->planner = &self->removal.planner;
    table_change_note_conditions(&transaction->change, self->config->conditions);
    bool is_repeat;
    if (!table_positions_plan_once(transaction, context, self->config, &is_repeat, error))
        return false;
    if (is_repeat)
        return true;
    declare_lineage(self);
    context->rows_stored = transaction->change.planned.rows_added;
    if (!context->rows_stored)
        context_warn(context, "%s: no row matched, so nothing was updated", self->config->folder);
    return true;
}

static void release(struct command *command)
{
    struct update *self = (struct update *)command;
    row_filter_release(&self->filter);
    row_filter_release(&self->sources);
    respeller_release(&self->rounder);
    arena_release(&self->arena);
}

struct stream_operator *table_update_open(struct context *context, const void *options,
                                          struct error *error)
{
    const struct table_config *config = options;
    if (!config->assignments.count)
        error_write(error, ERROR_USAGE, "say what to change with --set NAME=EXPR");
    else if (!config->conditions.count)
        error_write(error, ERROR_USAGE,
                    "say which rows with --where EXPR; --where true updates them all");
    else
        return command_open(context, config, sizeof(struct update), run, release);
    return NULL;
}
