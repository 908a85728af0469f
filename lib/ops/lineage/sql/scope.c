#include "ops/lineage/sql/scope.h"

#include <stdarg.h>
#include <stdio.h>

#include "ops/lineage/sql/routines.h"

/* The columns that a name could mean. */
struct search {
    struct sql_resolver *resolver;
    struct slice name;
    const struct sql_flow *flows;
    size_t candidates;
    struct text_list tables; /* Those among whose unknown columns it may be. */
    bool has_other_meaning;  /* So none of `tables` need have it. */
};

/* Returns the message with its file and line. A recursive CTE is resolved several times. */
static const char *warn(struct sql_resolver *resolver, const json_t *place, const char *message)
{
    const struct sql_statement *statement = resolver->statement;
    size_t offset = (size_t)MAX(tree_integer_at(place, "location", 0), 0);
    struct slice before = {statement->text.data, MIN(offset, statement->text.size)};
    uint64_t line =
        statement->line + slice_count(before, '\n') + (uint64_t)tree_integer_at(place, "line", 0);
    struct buffer text = {0};
    buffer_printf(&text, "%s:%llu: %s", statement->source->file, (unsigned long long)line, message);
    struct slice warning = arena_copy(resolver->arena, buffer_slice(&text));
    buffer_release(&text);
    if (text_list_find(resolver->warnings, warning) < 0)
        arena_append(resolver->arena, &resolver->warnings, warning);
    return warning.data;
}

/* Only the first reason is told, since the rest often follow from it. */
void sql_break(struct sql_resolver *resolver, const json_t *place, const char *format, ...)
{
    if (resolver->broken)
        return;
    char message[1024] = "lineage is broken: ";
    size_t used = strlen(message);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message + used, sizeof message - used, format, arguments);
    va_end(arguments);
    resolver->broken = warn(resolver, place, message);
}

void sql_warn(struct sql_resolver *resolver, const json_t *place, const char *message)
{
    warn(resolver, place, message);
}

struct sql_relation sql_read_table(struct sql_resolver *resolver, const struct sql_table *table)
{
    struct text_list names = sql_catalog_columns(resolver->catalog, table, resolver->statement);
    struct sql_relation relation = {0};
    for (size_t i = 0; i < names.count; i++) {
        const struct sql_flow *flows = NULL;
        sql_flow_add(resolver->arena, &flows,
                     (struct sql_flow){.table = table, .field = names.items[i]});
        sql_relation_add(resolver->arena, &relation, names.items[i], flows);
    }
    if (text_list_find(resolver->inputs, table->name.bytes) < 0)
        arena_append(resolver->arena, &resolver->inputs, table->name.bytes);
    return relation;
}

void sql_flows_add_tables(struct sql_resolver *resolver, const struct sql_flow **set,
                          struct text_list tables, struct sql_use use)
{
    for (size_t i = 0; i < tables.count; i++) {
        const struct sql_table *table = sql_catalog_table(resolver->catalog, tables.items[i]);
        sql_flow_add(resolver->arena, set,
                     (struct sql_flow){.table = table, .field = SLICE(EVERY_COLUMN), .use = use});
    }
}

struct sql_relation sql_rename(struct sql_resolver *resolver, struct sql_relation relation,
                               const json_t *names)
{
    struct sql_relation renamed = {0};
    size_t placed = sql_relation_placed(relation), count = json_array_size(names);
    sql_relation_extend(resolver->arena, &renamed, relation);
    for (size_t i = 0; i < MIN(placed, count); i++)
        renamed.columns[i].name = sql_string(json_array_get(names, i));
    if (count <= placed)
        return renamed;
    sql_break(resolver, NULL,
              "the name %s is given by position to a column that is unknown; list the columns, or "
              "scan the definition of their table too",
              phrase_quoted(sql_string(json_array_get(names, placed))).text);
    renamed.count = placed;
    for (size_t i = placed; i < count; i++)
        sql_relation_add(resolver->arena, &renamed, sql_string(json_array_get(names, i)), NULL);
    sql_relation_add(resolver->arena, &renamed, SLICE(EVERY_COLUMN), NULL);
    return renamed;
}

struct sql_range *sql_range_add(struct sql_resolver *resolver, struct sql_range **list,
                                struct slice name, struct sql_relation relation)
{
    struct sql_range *range = arena_alloc(resolver->arena, sizeof *range);
    *range = (struct sql_range){.next = *list, .name = name, .relation = relation};
    *list = range;
    return range;
}

static void consider(struct search *search, const struct sql_column *column)
{
    const struct sql_flow *before = search->flows;
    if (!sql_is_star(column->name) || !column->flows)
        search->has_other_meaning = true;
    for (const struct sql_flow *flow = column->flows; flow; flow = flow->next) {
        struct sql_flow found = *flow;
        if (sql_is_star(flow->field) && flow->use.dependency == DEPENDENCY_IDENTITY) {
            found.field = search->name;
            arena_append(search->resolver->arena, &search->tables, flow->table->name.bytes);
        } else {
            search->has_other_meaning = true;
        }
        sql_flow_add(search->resolver->arena, &search->flows, found);
    }
    /* A further column is a rival only if it comes from somewhere new. */
    if (!search->candidates || search->flows != before)
        search->candidates++;
}

/* True if the name is certainly there. Other engines ignore case, so a near name is a candidate. */
static bool search_in(struct search *search, struct sql_relation relation)
{
    bool is_certain = sql_relation_find(relation, search->name);
    for (size_t i = 0; i < relation.count; i++) {
        struct slice name = relation.columns[i].name;
        bool may_be_it = sql_is_star(name) || sql_is_unnamed(name) ||
                         slice_equal_ignoring_case(name, search->name);
        if (is_certain ? slice_equal(name, search->name) : may_be_it)
            consider(search, &relation.columns[i]);
    }
    return is_certain;
}

/* A statement that replaces a table may read columns that its new definition no longer has. */
static void note_need(const struct search *search)
{
    struct sql_resolver *resolver = search->resolver;
    const struct sql_table *target = resolver->statement->target;
    if (target && text_list_find(search->tables, target->name.bytes) >= 0)
        return;
    struct sql_need *need = arena_alloc(resolver->arena, sizeof *need);
    *need = (struct sql_need){.next = resolver->needs,
                              .column = arena_copy(resolver->arena, search->name),
                              .tables = search->tables};
    resolver->needs = need;
}

static const struct sql_flow *conclude(const struct search *search, const json_t *place)
{
    bool is_optional = json_object_get(place, "is_optional");
    if (search->tables.count && !search->has_other_meaning && !is_optional)
        note_need(search);
    if (!search->candidates && !is_optional)
        sql_break(search->resolver, place,
                  "no relation here is known to have a column %s; check the name and the "
                  "definitions that were scanned",
                  phrase_quoted(search->name).text);
    if (search->candidates > 1) {
        char message[512];
        snprintf(message, sizeof message,
                 "%s could be in several relations, and is attributed to each; qualify it, or scan "
                 "their definitions too",
                 phrase_quoted(search->name).text);
        warn(search->resolver, place, message);
    }
    return search->flows;
}

const struct sql_flow *sql_column_flows(struct sql_resolver *resolver, struct sql_relation relation,
                                        struct slice name, const json_t *place)
{
    struct search search = {.resolver = resolver, .name = name};
    search_in(&search, relation);
    return conclude(&search, place);
}

const struct sql_flow *sql_possible_flows(struct sql_resolver *resolver,
                                          struct sql_relation relation, struct slice name)
{
    struct search search = {.resolver = resolver, .name = name};
    search_in(&search, relation);
    return search.flows;
}

/* Whether the first `count` fields could name the table, which either may qualify further. */
static bool names_table(const json_t *fields, size_t count, const struct sql_table *table)
{
    struct slice rest = table->name.bytes;
    while (count-- && rest.size) {
        struct slice part = sql_string(json_array_get(fields, count));
        if (!slice_ends_with(rest, part))
            return false;
        rest.size -= part.size;
        if (rest.size && rest.data[--rest.size] != '.')
            return false;
    }
    return true;
}

/* The range that the first `count` fields name, or NULL. */
static const struct sql_range *find_range(const struct sql_scope *scope, const json_t *fields,
                                          size_t count)
{
    struct slice name = sql_string(json_array_get(fields, count - 1));
    for (; scope; scope = scope->outer)
        for (const struct sql_range *range = scope->ranges; range; range = range->next)
            if (slice_equal(range->name, name) &&
                (count == 1 || (range->table && names_table(fields, count, range->table))))
                return range;
    return NULL;
}

static const struct sql_flow *whole_row(struct arena *arena, const struct sql_range *range)
{
    const struct sql_flow *flows = NULL;
    if (range->table)
        sql_flow_add(arena, &flows,
                     (struct sql_flow){.table = range->table,
                                       .field = SLICE(EVERY_COLUMN),
                                       .use = USED_AS(TRANSFORMATION)});
    for (size_t i = 0; !range->table && i < range->relation.count; i++)
        sql_flows_add(arena, &flows, range->relation.columns[i].flows, USED_AS(TRANSFORMATION));
    return flows;
}

/* Whether `known` has a flow from the same column, or from a star of its table. */
static bool is_covered(const struct sql_flow *flow, const struct sql_flow *known)
{
    for (; known; known = known->next)
        if (known->table == flow->table &&
            (sql_is_star(known->field) || slice_equal(known->field, flow->field)))
            return true;
    return false;
}

/* The flows that `known` does not cover. */
static const struct sql_flow *flows_beyond(struct arena *arena, const struct sql_flow *flows,
                                           const struct sql_flow *known)
{
    const struct sql_flow *rest = NULL;
    for (; flows; flows = flows->next)
        if (!is_covered(flows, known))
            sql_flow_add(arena, &rest, *flows);
    return rest;
}

static bool is_known_column(const struct sql_scope *scope, struct slice name)
{
    for (; scope; scope = scope->outer)
        if (sql_relation_find(scope->from, name))
            return true;
    return false;
}

bool sql_starts_in_scope(const struct sql_scope *scope, const json_t *reference)
{
    const json_t *fields = json_object_get(reference, "fields");
    return find_range(scope, fields, 1) ||
           is_known_column(scope, sql_string(json_array_get(fields, 0)));
}

/* Other engines let an alias be used later in its select list, in any clause, and in subqueries.
 * Within the list a column of that name comes first; after it, they differ. Both then count. */
static const struct sql_flow *dialect_flows(const struct sql_scope *scope, const json_t *reference)
{
    struct arena *arena = scope->resolver->arena;
    const json_t *fields = json_object_get(reference, "fields");
    struct search search = {.resolver = scope->resolver,
                            .name = sql_string(json_array_get(fields, 0))};
    const struct sql_flow *others = NULL;
    bool is_certain = false, has_other = false;
    for (const struct sql_scope *level = scope; level && !is_certain; level = level->outer) {
        is_certain = search_in(&search, level->from);
        if (!level->selected || (is_certain && level->is_selecting) ||
            !sql_relation_find(*level->selected, search.name))
            continue;
        has_other = true;
        sql_flows_add(arena, &others,
                      sql_possible_flows(scope->resolver, *level->selected, search.name),
                      USED_AS(IDENTITY));
    }
    const struct sql_range *range = find_range(scope, fields, 1);
    if (range && (!is_certain || json_object_get(reference, "may_be_row"))) {
        has_other = true;
        sql_flows_add(arena, &others, whole_row(arena, range), USED_AS(IDENTITY));
    }
    if (!has_other)
        return conclude(&search, reference);
    sql_flows_add(arena, &search.flows, others, USED_AS(IDENTITY));
    return search.flows;
}

/* A column at any level comes before a whole row. Last comes an alias in the same select list,
 * which PostgreSQL does not allow but other engines do. */
static const struct sql_flow *unqualified_flows(const struct sql_scope *scope,
                                                const json_t *reference)
{
    if (scope->resolver->statement->is_translated)
        return dialect_flows(scope, reference);
    struct arena *arena = scope->resolver->arena;
    const json_t *fields = json_object_get(reference, "fields");
    struct search search = {.resolver = scope->resolver,
                            .name = sql_string(json_array_get(fields, 0))};
    for (const struct sql_scope *level = scope; level; level = level->outer)
        if (search_in(&search, level->from))
            return conclude(&search, reference);
    const struct sql_range *range = find_range(scope, fields, 1);
    const struct sql_column *alias =
        scope->selected ? sql_relation_find(*scope->selected, search.name) : NULL;
    if (range || alias)
        search.has_other_meaning = true;
    if (range) {
        const struct sql_flow *row = whole_row(arena, range);
        search.flows = flows_beyond(arena, search.flows, row);
        search.candidates = search.flows ? 2 : 1;
        sql_flows_add(arena, &search.flows, row, USED_AS(IDENTITY));
    }
    if (alias && (!search.candidates ||
                  (scope->is_selecting && flows_beyond(arena, alias->flows, search.flows))))
        consider(&search, alias);
    return conclude(&search, reference);
}

/* In other dialects, what comes before .* may be a struct. */
static const struct sql_flow *struct_flows(const struct sql_scope *scope, const json_t *reference)
{
    json_t *path = json_deep_copy(reference), *fields = json_object_get(path, "fields");
    json_array_remove(fields, json_array_size(fields) - 1);
    const struct sql_flow *flows = NULL;
    for (const struct sql_flow *flow = sql_reference_flows(scope, path); flow; flow = flow->next)
        sql_flow_add(scope->resolver->arena, &flows,
                     (struct sql_flow){.table = flow->table,
                                       .field = arena_copy(scope->resolver->arena, flow->field),
                                       .use = sql_use_within(USED_AS(TRANSFORMATION), flow->use)});
    json_decref(path);
    scope->resolver->has_reshaped_star = true;
    return flows;
}

/* What the star at the end of a ColumnRef ranges over. */
static struct sql_range range_of_star(const struct sql_scope *scope, const json_t *reference)
{
    const json_t *fields = json_object_get(reference, "fields");
    size_t count = json_array_size(fields) - 1;
    if (!count)
        return (struct sql_range){.relation = scope->from};
    const struct sql_range *range = find_range(scope, fields, count);
    if (range)
        return *range;
    const struct sql_flow *flows = NULL;
    if (scope->resolver->statement->is_translated)
        flows = struct_flows(scope, reference);
    else
        sql_break(scope->resolver, reference, "%s before .* is no relation here",
                  phrase_quoted(sql_string(json_array_get(fields, count - 1))).text);
    struct sql_range unknown = {0};
    sql_relation_add(scope->resolver->arena, &unknown.relation, SLICE(EVERY_COLUMN), flows);
    return unknown;
}

/* The flows into any known column of this name in a subquery within the range's query. */
static const struct sql_flow *shadowing_flows(const struct sql_scope *scope,
                                              const struct sql_range *range, struct slice name)
{
    const struct sql_flow *flows = NULL;
    for (; scope; scope = scope->outer) {
        bool has_range = false;
        for (const struct sql_range *each = scope->ranges; each; each = each->next)
            has_range |= each == range;
        if (has_range)
            break;
        const struct sql_column *column = sql_relation_find(scope->from, name);
        if (column)
            sql_flows_add(scope->resolver->arena, &flows, column->flows, USED_AS(TRANSFORMATION));
    }
    return flows;
}

/* PostgreSQL takes t.f for f(t) where t has no column f. NULL if no function is known by the name.
 */
static const struct sql_flow *row_function_flows(struct sql_resolver *resolver,
                                                 const struct sql_range *range, struct slice name)
{
    struct text_list tables = {0};
    if (sql_relation_find(range->relation, name))
        return NULL;
    bool is_scanned = !resolver->statement->is_translated &&
                      sql_routine_reads(resolver->catalog, name, resolver->arena, &tables);
    if (!is_scanned && !sql_word_in(name, " to_json to_jsonb row_to_json "))
        return NULL;
    const struct sql_flow *flows = whole_row(resolver->arena, range);
    sql_flows_add_tables(resolver, &flows, tables, USED_AS(TRANSFORMATION));
    return flows;
}

const struct sql_flow *sql_reference_flows(const struct sql_scope *scope, const json_t *reference)
{
    struct sql_resolver *resolver = scope->resolver;
    const json_t *fields = json_object_get(reference, "fields");
    if (json_object_get(sql_last(fields), "A_Star")) {
        struct sql_range range = range_of_star(scope, reference);
        return whole_row(resolver->arena, &range);
    }
    size_t last = json_array_size(fields) - 1, column = last;
    const struct sql_range *range = NULL;
    /* The longest prefix that names a range is the qualifier, and the column comes after it. */
    for (; column > 0; column--) {
        range = find_range(scope, fields, column);
        if (range)
            break;
    }
    struct slice name = sql_string(json_array_get(fields, column));
    const struct sql_flow *flows = range ? row_function_flows(resolver, range, name) : NULL;
    if (flows)
        return flows;
    /* In other dialects the qualifier may also be a struct that a subquery's own table has. */
    if (range && resolver->statement->is_translated) {
        flows = shadowing_flows(scope, range, sql_string(json_array_get(fields, 0)));
        if (flows && !sql_possible_flows(resolver, range->relation, name))
            return flows;
    }
    const struct sql_flow *found =
        range ? sql_column_flows(resolver, range->relation, name, reference)
              : unqualified_flows(scope, reference);
    /* Any names after the column's reach inside its value. */
    sql_flows_add(resolver->arena, &flows, found,
                  column == last ? USED_AS(IDENTITY) : USED_AS(TRANSFORMATION));
    return flows;
}

bool sql_expand_star(const struct sql_scope *scope, const json_t *node, struct sql_relation *out)
{
    struct sql_resolver *resolver = scope->resolver;
    if (json_object_get(sql_last(sql_field(node, "A_Indirection", "indirection")), "A_Star")) {
        sql_break(resolver, NULL, "the fields that (...).* gives are unknown; list them");
        sql_relation_add(resolver->arena, out, SLICE(EVERY_COLUMN), NULL);
        return true;
    }
    if (!json_object_get(sql_last(sql_field(node, "ColumnRef", "fields")), "A_Star"))
        return false;
    struct sql_relation all = range_of_star(scope, json_object_get(node, "ColumnRef")).relation;
    sql_relation_extend(resolver->arena, out, sql_relation_part(all, 0, all.count));
    return true;
}
