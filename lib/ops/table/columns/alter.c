/* alter: changes a table's columns and properties, and writes its files again if that needs it. */
#include "ops/table/verbs.h"

#include "lake/rules.h"
#include "operator/command.h"
#include "ops/table/columns/alteration.h"
#include "ops/table/columns/renames.h"
#include "ops/table/removal.h"
#include "ops/table/writing.h"
#include "trace/recorder.h"

struct alter {
    struct command command;
    struct table_planner planner;
    struct table_transaction *transaction;

    /* The plan. */
    struct planned_alteration alteration;
    struct table_schema schema, read_as; /* Afterwards; and that with the types that files have. */
    struct table_rules new_rules;
    struct arena arena;
};

static struct alter *alter_of(struct table_planner *planner)
{
    return (struct alter *)((char *)planner - offsetof(struct alter, planner));
}

static bool schema_after(struct alter *self, const struct table_alteration *alteration,
                         struct table_schema *schema, struct error *error)
{
    const struct table_snapshot *snapshot = &self->transaction->snapshot;
    struct table_change change = self->transaction->change;
    change.alteration = alteration;
    if (!snapshot->format->columns.altered_schema(snapshot, &change, schema, &self->arena, error))
        return error_prefix(error, "%s: ", snapshot->folder);
    return true;
}

/* A value that does not fit is refused as a record's would be, but here there is no --set. */
static bool explain_misfit(const char *folder, struct error *error)
{
    char *advice = strstr(error->message, "; correct it with --set");
    if (advice) {
        *advice = '\0';
        error_write_note(error, "choose a type that holds it, or change that row first");
    }
    return error_prefix(error, "%s: nothing was changed: ", folder);
}

/* Widened values are the same values, so to `etable changes` this is like a compaction. */
static bool rewrite_files(struct alter *self, struct error *error)
{
    struct table_transaction *transaction = self->transaction;
    struct table_draft *planned = &transaction->change.planned;
    struct table_copier copier = {.transaction = transaction,
                                  .read_as = &self->read_as,
                                  .written_as = &self->schema,
                                  .writer.only_moves = !self->alteration.converts};
    copier.writer.preparer.shredder.caster.time_format =
        self->command.context->inputs[0].time_format;
    const struct data_file *file;
    bool is_copied = true;
    uint64_t rows = 0;
    EACH_FILE (&transaction->snapshot.files, file) {
        is_copied = is_copied && table_copier_move(&copier, file, NULL, error);
        rows += copier.scan.file.rows - copier.scan.deleted.count;
    }
    is_copied = is_copied && data_file_writer_flush(&copier.writer, error);
    table_copier_release(&copier);
    if (self->alteration.converts)
        planned->rows_added = planned->rows_deleted = rows;
    if (!is_copied)
        return explain_misfit(transaction->snapshot.folder, error);
    return true;
}

static bool is_same_rule(const struct table_rule *a, const struct table_rule *b)
{
    if (a->condition && b->condition)
        return strcmp(a->condition, b->condition) == 0;
    return !a->condition && !b->condition && strcmp(a->title, b->title) == 0;
}

static void find_new_rules(struct alter *self)
{
    struct table_rules before = self->transaction->snapshot.schema.rules,
                       after = self->schema.rules;
    self->new_rules =
        (struct table_rules){arena_alloc(&self->arena, after.count * sizeof *after.items), 0};
    for (size_t i = 0; i < after.count; i++) {
        bool is_new = !after.items[i].is_of_column;
        for (size_t j = 0; j < before.count; j++)
            is_new &= !is_same_rule(&after.items[i], &before.items[j]);
        if (is_new)
            self->new_rules.items[self->new_rules.count++] = after.items[i];
    }
}

static bool check_rows(struct alter *self, struct error *error)
{
    const struct table_snapshot *snapshot = &self->transaction->snapshot;
    const struct time_format *format = &self->command.context->inputs[0].time_format;
    struct rule_checker *checker =
        rule_checker_open(self->new_rules, &self->schema.root, format, error);
    struct file_scan scan = {.folder = snapshot->folder, .columns = &self->read_as.root};
    const struct data_file *file;
    bool holds = checker != NULL;
    EACH_FILE (&snapshot->files, file)
        holds = holds && rule_checker_test_file(checker, &scan, file, error);
    file_scan_release(&scan);
    rule_checker_close(checker);
    return holds;
}

static bool plan(struct table_planner *planner, struct error *error)
{
    struct alter *self = alter_of(planner);
    struct table_transaction *transaction = self->transaction;
    arena_reset(&self->arena);
    if (!table_alteration_plan(&self->alteration, self->command.config, &transaction->snapshot,
                               &self->arena, error))
        return error_prefix(error, "%s: ", transaction->snapshot.folder);
    if (!schema_after(self, &self->alteration.whole, &self->schema, error) ||
        !schema_after(self, &self->alteration.for_reading, &self->read_as, error))
        return false;
    find_new_rules(self);
    if (self->new_rules.count && !check_rows(self, error))
        return error_prefix(error, "%s: nothing was changed: ", transaction->snapshot.folder);
    transaction->change.alteration = &self->alteration.whole;
    return !self->alteration.whole.rewrites_files || rewrite_files(self, error);
}

static bool concerns(struct table_planner *planner, const struct data_file *file)
{
    (void)file;
    const struct alter *self = alter_of(planner);
    return self->alteration.whole.rewrites_files || self->new_rules.count;
}

static bool run(struct command *command, struct error *error)
{
    struct alter *self = (struct alter *)command;
    struct context *context = command->context;
    struct table_transaction *transaction =
        table_writing_begin(context, command->config, OPERATION_ALTER, error);
    if (!transaction || !table_snapshot_exists(&transaction->snapshot, error))
        return false;
    const struct table_snapshot *snapshot = &transaction->snapshot;
    const struct column_operations *columns = &snapshot->format->columns;
    if (!columns->altered_schema || !columns->widens_in_place)
        return error_data(error, "%s: etable cannot alter a table of the format %s",
                          snapshot->folder, snapshot->format->name);
    self->transaction = transaction;
    self->planner = (struct table_planner){.plan = plan, .concerns = concerns};
    transaction->planner = &self->planner;
    if (!table_transaction_plan(transaction, error))
        return false;
    if (columns->warn)
        columns->warn(snapshot, &transaction->change, context->reporter);
    table_trace_renames(context->recorder, snapshot, &self->schema);
    return true;
}

static void release(struct command *command)
{
    arena_release(&((struct alter *)command)->arena);
}

bool table_alter_now(struct context *context, const struct table_config *config,
                     struct error *error)
{
    struct alter self = {.command = {.context = context, .config = config}};
    bool is_committed =
        run(&self.command, error) && table_transaction_commit(self.transaction, error);
    if (self.transaction) /* The job keeps it, and will find it empty. */
        self.transaction->planner = NULL;
    release(&self.command);
    return is_committed;
}

struct stream_operator *table_alter_open(struct context *context, const void *options,
                                         struct error *error)
{
    const struct table_config *config = options;
    if (!table_writing_check_unfollowed(error))
        return NULL;
    if (config->types.count || config->renames.count || config->drops.count ||
        config->properties.count || config->rewrites)
        return command_open(context, config, sizeof(struct alter), run, release);
    error_write(error, ERROR_USAGE,
                "say what to change with --type, --rename, --drop or --property");
    return NULL;
}
