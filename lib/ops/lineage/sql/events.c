#include "ops/lineage/sql/events.h"

#include <stdlib.h>

#include "ops/lineage/sql/statement.h"

struct event_writer {
    struct sql_catalog *catalog;
    const char *space;
    struct context *context;
    struct buffer *out;
    struct arena scratch;     /* For one statement. */
    struct event_index index; /* For one event. */
    struct map names;         /* Of `struct job_name`. */
};

struct job_name {
    struct map_key key;
    size_t uses;
};

/* It has no line number, so that it outlasts edits to the file. */
static json_t *start_event(struct event_writer *writer, const struct sql_statement *statement,
                           const struct sql_table *table)
{
    struct buffer text = {0};
    buffer_printf(&text, "%s:%.*s in %s", writer->space, SLICE_ARGS(table->name.bytes),
                  statement->source->identity);
    struct map_key key = map_key_of(buffer_slice(&text));
    struct job_name *name = map_find(&writer->names, &key);
    if (!name)
        name = map_add_copy(&writer->names, key, sizeof *name);
    if (++name->uses > 1)
        buffer_printf(&text, " #%zu", name->uses);
    json_t *event = event_new(buffer_slice(&text), NULL);
    buffer_release(&text);
    return event;
}

static int compare_flows(const void *first, const void *second)
{
    const struct sql_flow *a = first, *b = second;
    int order = slice_compare(a->table->name.bytes, b->table->name.bytes);
    if (!order)
        order = slice_compare(a->field, b->field);
    if (!order)
        order = COMPARE(a->use.dependency, b->use.dependency);
    if (!order)
        order = COMPARE(a->use.masks, b->use.masks);
    return order;
}

static void add_dependencies(struct event_writer *writer, json_t *event, json_t *output,
                             struct slice column, const struct sql_flow *flows)
{
    size_t count = 0;
    if (!flows)
        return;
    struct sql_flow *sorted =
        arena_alloc(&writer->scratch, sql_flows_count(flows) * sizeof *sorted);
    for (; flows; flows = flows->next)
        sorted[count++] = *flows;
    qsort(sorted, count, sizeof *sorted, compare_flows);
    for (const struct sql_flow *flow = sorted; flow < sorted + count; flow++)
        event_add_dependency(
            &writer->index, output, column,
            event_dataset(&writer->index, event, "inputs", writer->space, flow->table->name.bytes),
            flow->field, flow->use.dependency, flow->use.masks);
}

/* dbt matches documented columns whatever their case. */
static struct slice column_meant(struct sql_relation relation, struct slice name)
{
    for (size_t i = 0; i < relation.count && !sql_relation_find(relation, name); i++)
        if (slice_equal_ignoring_case(relation.columns[i].name, name))
            return relation.columns[i].name;
    return name;
}

static void add_tags(json_t *dataset, const struct sql_output *output)
{
    const struct sql_tags *tags = &output->table->tags, *labels = &output->table->labels;
    for (size_t i = 0; i < tags->names.count; i++)
        event_add_tag(dataset, column_meant(output->relation, tags->columns.items[i]),
                      tags->names.items[i]);
    for (size_t i = 0; i < labels->names.count; i++)
        event_add_label(dataset, column_meant(output->relation, labels->columns.items[i]),
                        labels->names.items[i]);
}

static void add_inputs(struct event_writer *writer, json_t *event, struct text_list names)
{
    for (size_t i = 0; i < names.count; i++)
        event_dataset(&writer->index, event, "inputs", writer->space, names.items[i]);
}

static void add_need(json_t *needs, const struct sql_need *need)
{
    json_t *column = tree_of_text(need->column), *tables = tree_of_texts(need->tables);
    if (!json_object_get(needs, json_string_value(column)))
        json_object_set_new(needs, json_string_value(column), json_array());
    json_t *reads = json_object_get(needs, json_string_value(column));
    bool is_listed = false;
    for (size_t i = 0; i < json_array_size(reads); i++)
        is_listed |= json_equal(json_array_get(reads, i), tables);
    if (!is_listed)
        json_array_append(reads, tables);
    json_decref(tables);
    json_decref(column);
}

/* With these, a query can hold what one scan reads against what another scan defines. */
static void add_expectations(json_t *dataset, const struct sql_resolver *resolver,
                             const struct sql_output *output)
{
    bool is_definition = output->table == resolver->statement->target && output->relation.count;
    if (is_definition && !output->table->is_altered)
        json_object_set_new(event_facet(dataset, EVENT_FACET), "columnsListed", json_true());
    if (!resolver->needs)
        return;
    json_t *needs = json_object();
    for (const struct sql_need *need = resolver->needs; need; need = need->next)
        add_need(needs, need);
    json_object_set_new(event_facet(dataset, EVENT_FACET), "needs", needs);
}

static bool matches_members_by_position(const struct sql_statement *statement)
{
    const json_t *tree = statement->tree;
    if (statement->source->may_rename_members)
        return true;
    return tree && sql_field(tree, sql_kind_of(tree).data, "members_by_position");
}

static void write_event(struct event_writer *writer, const struct sql_resolver *resolver,
                        const struct sql_output *output)
{
    json_t *event = start_event(writer, resolver->statement, output->table);
    json_t *dataset =
        event_dataset(&writer->index, event, "outputs", writer->space, output->table->name.bytes);
    add_inputs(writer, event, resolver->inputs);
    if (resolver->broken) {
        add_inputs(writer, event, resolver->statement->reads);
        add_inputs(writer, event, resolver->statement->source->depends_on);
    }
    for (size_t i = 0; i < output->relation.count; i++) {
        const struct sql_column *column = &output->relation.columns[i];
        if (sql_relation_find(output->relation, column->name) == column)
            event_add_field(dataset, column->name);
        event_add_column(dataset, column->name);
        add_dependencies(writer, event, dataset, column->name, column->flows);
    }
    add_dependencies(writer, event, dataset, (struct slice){0}, output->relation.rows);
    event_index_release(&writer->index);
    add_tags(dataset, output);
    if (resolver->broken)
        event_mark_broken(dataset, resolver->broken);
    else
        add_expectations(dataset, resolver, output);
    if (resolver->inputs.count && matches_members_by_position(resolver->statement))
        json_object_set_new(event_facet(dataset, EVENT_FACET), "membersByPosition", json_true());
    tree_write(writer->out, event);
    buffer_add_byte(writer->out, '\n');
    writer->context->rows_stored++;
    json_decref(event);
}

/* Parses the statement again. It has parsed once, so this can fail only for want of memory. */
static void start(struct sql_statement *statement)
{
    struct error ignored;
    size_t offset;
    statement->progress = SQL_STARTED;
    if (!statement->text.size)
        return;
    if (statement->is_translated)
        statement->tree = json_loadb(statement->text.data, statement->text.size, 0, NULL);
    else
        statement->tree = sql_parse(statement->text, &offset, &ignored);
    if (!statement->tree)
        memory_exhausted();
}

static void conclude(struct event_writer *writer, const struct sql_resolver *resolver,
                     struct sql_statement *statement)
{
    struct arena *arena = &writer->catalog->arena;
    for (size_t i = 0; i < resolver->warnings.count; i++)
        context_warn(writer->context, "%s", resolver->warnings.items[i].data);
    for (const struct sql_output *output = resolver->outputs; output; output = output->next) {
        write_event(writer, resolver, output);
        for (size_t i = 0; output->table == statement->target && i < output->relation.count; i++)
            arena_append(arena, &statement->columns,
                         arena_copy(arena, output->relation.columns[i].name));
    }
    statement->progress = SQL_DONE;
    json_decref(statement->tree);
    statement->tree = NULL;
}

/* Resolving a statement is how its dependencies are found: if it puts any on the agenda, it is
 * resolved again after them. One that is reached again in a cycle has unknown columns. */
static void work_through_agenda(struct event_writer *writer)
{
    struct sql_statements *agenda = &writer->catalog->agenda;
    while (agenda->count) {
        size_t count = agenda->count;
        struct sql_statement *statement = agenda->items[count - 1];
        if (statement->progress == SQL_DONE) {
            agenda->count--;
            continue;
        }
        struct sql_resolver resolver = {
            .arena = &writer->scratch, .catalog = writer->catalog, .statement = statement};
        if (statement->progress == SQL_WAITING)
            start(statement);
        sql_statement_resolve(&resolver);
        if (agenda->count == count)
            conclude(writer, &resolver, statement);
        arena_reset(&writer->scratch);
    }
}

void sql_events_write(struct sql_catalog *catalog, const char *space, struct context *context,
                      struct buffer *out)
{
    struct event_writer writer = {
        .catalog = catalog, .space = space, .context = context, .out = out};
    for (size_t i = 0; i < catalog->statements.count; i++) {
        sql_statements_add(&catalog->agenda, catalog->statements.items[i]);
        work_through_agenda(&writer);
    }
    map_release_items(&writer.names);
    arena_release(&writer.scratch);
}
