#include "ops/lineage/sql/statement.h"

#include "ops/lineage/sql/query.h"

/* The IntoClause of CREATE TABLE AS, CREATE MATERIALIZED VIEW or SELECT INTO. */
static const json_t *into_of(const json_t *node)
{
    const json_t *select = json_object_get(node, "SelectStmt");
    return select ? json_object_get(sql_first_branch(select), "intoClause")
                  : sql_field(node, "CreateTableAsStmt", "into");
}

static const json_t *creation_of(const json_t *node)
{
    const json_t *body = json_object_get(node, "CreateStmt");
    return body ? body : sql_field(node, "CreateForeignTableStmt", "base");
}

static bool is_relation_kind(const json_t *body, const char *field)
{
    return sql_word_in(tree_text_at(body, field),
                       " OBJECT_TABLE OBJECT_VIEW OBJECT_MATVIEW OBJECT_FOREIGN_TABLE ");
}

static bool renames_column(const json_t *node)
{
    return sql_field_is(json_object_get(node, "RenameStmt"), "renameType", "OBJECT_COLUMN");
}

/* The body of a statement that gives a relation another name or schema. */
static const json_t *move_of(const json_t *node)
{
    const json_t *rename = json_object_get(node, "RenameStmt"),
                 *move = json_object_get(node, "AlterObjectSchemaStmt");
    if (is_relation_kind(rename, "renameType"))
        return rename;
    return is_relation_kind(move, "objectType") ? move : NULL;
}

static struct sql_table *moved_to(struct sql_catalog *catalog, const json_t *move)
{
    json_t *range = json_copy(json_object_get(move, "relation")),
           *name = json_object_get(move, "newname");
    json_object_set(range, name ? "relname" : "schemaname",
                    name ? name : json_object_get(move, "newschema"));
    struct sql_table *table = sql_catalog_table_at(catalog, range);
    json_decref(range);
    return table;
}

/* The RangeVar of the table or view that a statement creates, or NULL. */
static const json_t *created_range(const json_t *node)
{
    if (into_of(node))
        return json_object_get(into_of(node), "rel");
    if (creation_of(node))
        return json_object_get(creation_of(node), "relation");
    return sql_field(node, "ViewStmt", "view");
}

static struct sql_table *defined_by(struct sql_catalog *catalog,
                                    const struct sql_statement *statement)
{
    const json_t *node = statement->tree;
    const json_t *range = created_range(node);
    if (range)
        return sql_catalog_table_at(catalog, range);
    if (move_of(node))
        return moved_to(catalog, move_of(node));
    return json_object_get(node, "SelectStmt")
               ? sql_catalog_table(catalog, statement->source->model)
               : NULL;
}

/* Which statements come before such a change and which after is not known across files. */
static void note_altered_columns(struct sql_catalog *catalog, const json_t *node)
{
    const json_t *command;
    if (renames_column(node))
        sql_catalog_table_at(catalog, sql_field(node, "RenameStmt", "relation"))->is_altered = true;
    EACH_NODE (sql_field(node, "AlterTableStmt", "cmds"), command)
        if (sql_word_in(tree_text(sql_field(command, "AlterTableCmd", "subtype")),
                        " AT_AddColumn AT_DropColumn "))
            sql_catalog_table_at(catalog, sql_field(node, "AlterTableStmt", "relation"))
                ->is_altered = true;
}

static const json_t *formula_of(const json_t *definition)
{
    const json_t *constraint;
    EACH_NODE (json_object_get(definition, "constraints"), constraint)
        if (sql_field_is(json_object_get(constraint, "Constraint"), "contype", "CONSTR_GENERATED"))
            return sql_field(constraint, "Constraint", "raw_expr");
    return json_object_get(definition, "raw_default"); /* Only that of USING is kept there. */
}

static const json_t *definition_in(const json_t *command)
{
    return json_object_get(sql_field(command, "AlterTableCmd", "def"), "ColumnDef");
}

/* The RangeVar of the partition that a command of ALTER TABLE attaches, or NULL. */
static const json_t *attached_by(const json_t *command)
{
    if (!sql_field_is(json_object_get(command, "AlterTableCmd"), "subtype", "AT_AttachPartition"))
        return NULL;
    return sql_field(sql_field(command, "AlterTableCmd", "def"), "PartitionCmd", "name");
}

/* Likewise of the parent that INHERIT gives the table. */
static const json_t *inherited_by(const json_t *command)
{
    if (!sql_field_is(json_object_get(command, "AlterTableCmd"), "subtype", "AT_AddInherit"))
        return NULL;
    return json_object_get(sql_field(command, "AlterTableCmd", "def"), "RangeVar");
}

/* Whether it is an ALTER TABLE that brings values into a column. */
static bool alters_values(const json_t *node)
{
    const json_t *command;
    EACH_NODE (sql_field(node, "AlterTableStmt", "cmds"), command)
        if (formula_of(definition_in(command)) || attached_by(command) || inherited_by(command))
            return true;
    return false;
}

/* A subquery in an expression only filters or computes, so nothing is written through it. */
static void list_relations(struct arena *arena, const json_t *node, struct text_list *relations,
                           struct text_list *ctes)
{
    const json_t *part;
    EACH_NODE (node, part)
        list_relations(arena, part, relations, ctes);
    EACH_MEMBER ((json_t *)node, part) {
        if (slice_equal(MEMBER_NAME, SLICE("RangeVar")))
            arena_append(arena, relations, sql_relation_name(arena, part));
        else if (slice_equal(MEMBER_NAME, SLICE("ctename")))
            arena_append(arena, ctes, tree_text(part));
        else if (!slice_equal(MEMBER_NAME, SLICE("SubLink")))
            list_relations(arena, part, relations, ctes);
    }
}

static void note_bases(struct sql_catalog *catalog, const struct sql_statement *draft)
{
    struct text_list relations = {0}, ctes = {0};
    list_relations(&catalog->arena, sql_field(draft->tree, "ViewStmt", "query"), &relations, &ctes);
    for (size_t i = 0; i < relations.count; i++)
        if (text_list_find(ctes, relations.items[i]) < 0)
            arena_append(&catalog->arena, &draft->target->bases, relations.items[i]);
}

bool sql_statement_add(struct sql_catalog *catalog, struct sql_statement draft)
{
    note_altered_columns(catalog, draft.tree);
    draft.target = defined_by(catalog, &draft);
    note_bases(catalog, &draft);
    bool has_lineage = draft.target || renames_column(draft.tree) || alters_values(draft.tree) ||
                       sql_field(draft.tree, "DeleteStmt", "withClause") ||
                       sql_word_in(sql_kind_of(draft.tree), " InsertStmt UpdateStmt MergeStmt ");
    if (has_lineage)
        sql_catalog_add(catalog, draft, draft.target);
    else
        json_decref(draft.tree);
    return has_lineage;
}

static void add_bare_columns(struct arena *arena, struct sql_relation *relation,
                             struct text_list names)
{
    for (size_t i = 0; i < names.count; i++)
        if (!sql_relation_find(*relation, names.items[i]))
            sql_relation_add(arena, relation, names.items[i], NULL);
}

/* A parent shows the rows of its children, and a partition gets those written to its parent. */
static void inherit(struct sql_resolver *resolver, const json_t *body, const json_t *range,
                    struct sql_relation *created)
{
    struct sql_table *parent = sql_catalog_table_at(resolver->catalog, range);
    struct text_list names = sql_catalog_columns(resolver->catalog, parent, resolver->statement);
    if (json_object_get(body, "partbound"))
        sql_relation_extend(resolver->arena, created, sql_read_table(resolver, parent));
    else
        add_bare_columns(resolver->arena, created, names);
    for (size_t i = 0; i < names.count; i++) {
        const struct sql_flow *flows = NULL;
        sql_flow_add(
            resolver->arena, &flows,
            (struct sql_flow){.table = resolver->statement->target, .field = names.items[i]});
        sql_relation_add(resolver->arena, sql_output_to(resolver, parent), names.items[i], flows);
    }
}

/* Adds to `flows` what a column's formula takes from others of its own table, if it has one. */
static void add_formula(struct sql_resolver *resolver, const json_t *range,
                        const json_t *definition, const struct sql_flow **flows)
{
    struct sql_scope scope = {.resolver = resolver};
    const struct sql_flow *own = NULL;
    sql_flow_add(resolver->arena, &own,
                 (struct sql_flow){.table = sql_catalog_table_at(resolver->catalog, range),
                                   .field = SLICE(EVERY_COLUMN)});
    sql_relation_add(resolver->arena, &scope.from, SLICE(EVERY_COLUMN), own);
    sql_range_add(resolver, &scope.ranges, tree_text_at(range, "relname"), scope.from);
    sql_expression(&scope, formula_of(definition), USED_AS(IDENTITY), flows);
}

static struct sql_relation create_table(struct sql_resolver *resolver, const json_t *body)
{
    struct sql_relation created = {0};
    const json_t *node;
    if (json_object_get(body, "ofTypename"))
        sql_relation_add(resolver->arena, &created, SLICE(EVERY_COLUMN), NULL);
    EACH_NODE (json_object_get(body, "inhRelations"), node)
        inherit(resolver, body, json_object_get(node, "RangeVar"), &created);
    EACH_NODE (json_object_get(body, "tableElts"), node) {
        struct slice name = tree_text(sql_field(node, "ColumnDef", "colname"));
        const json_t *model = sql_field(node, "TableLikeClause", "relation");
        struct text_list names = {&name, name.data ? 1 : 0};
        if (model) {
            struct sql_table *like = sql_catalog_table_at(resolver->catalog, model);
            names = sql_catalog_columns(resolver->catalog, like, resolver->statement);
        }
        add_bare_columns(resolver->arena, &created, names);
        if (formula_of(json_object_get(node, "ColumnDef")))
            add_formula(resolver, json_object_get(body, "relation"),
                        json_object_get(node, "ColumnDef"),
                        &sql_relation_find(created, name)->flows);
    }
    return created;
}

static struct sql_relation define(const struct sql_scope *scope, const json_t *node)
{
    struct sql_resolver *resolver = scope->resolver;
    const json_t *view = json_object_get(node, "ViewStmt"),
                 *query = sql_field(node, "CreateTableAsStmt", "query");
    if (creation_of(node))
        return create_table(resolver, creation_of(node));
    if (move_of(node))
        return sql_read_table(
            resolver,
            sql_catalog_table_at(resolver->catalog, json_object_get(move_of(node), "relation")));
    if (view)
        return sql_rename(resolver, sql_query(scope, json_object_get(view, "query")),
                          json_object_get(view, "aliases"));
    return sql_rename(resolver, sql_query(scope, query ? query : node),
                      json_object_get(into_of(node), "colNames"));
}

static void rename_column(struct sql_resolver *resolver, const json_t *body)
{
    struct sql_table *table =
        sql_catalog_table_at(resolver->catalog, json_object_get(body, "relation"));
    const struct sql_flow *flows = NULL;
    sql_flow_add(resolver->arena, &flows,
                 (struct sql_flow){.table = table, .field = tree_text_at(body, "subname")});
    sql_relation_add(resolver->arena, sql_output_to(resolver, table), tree_text_at(body, "newname"),
                     flows);
}

/* The rows of the table `from` are also seen in the table `to`. Both are bodies of RangeVars. */
static void share_rows(struct sql_resolver *resolver, const json_t *from, const json_t *to)
{
    struct sql_catalog *catalog = resolver->catalog;
    struct sql_relation rows = sql_read_table(resolver, sql_catalog_table_at(catalog, from));
    sql_relation_extend(resolver->arena, sql_output_to(resolver, sql_catalog_table_at(catalog, to)),
                        rows);
}

static void alter_table(struct sql_resolver *resolver, const json_t *body)
{
    const json_t *range = json_object_get(body, "relation"), *command;
    EACH_NODE (json_object_get(body, "cmds"), command) {
        const json_t *definition = definition_in(command),
                     *name = sql_field(command, "AlterTableCmd", "name");
        const struct sql_flow *flows = NULL;
        if (attached_by(command)) {
            share_rows(resolver, attached_by(command), range);
            share_rows(resolver, range, attached_by(command));
        }
        if (inherited_by(command))
            share_rows(resolver, range, inherited_by(command));
        if (!formula_of(definition))
            continue;
        add_formula(resolver, range, definition, &flows);
        sql_relation_add(resolver->arena,
                         sql_output_to(resolver, sql_catalog_table_at(resolver->catalog, range)),
                         tree_text(name ? name : json_object_get(definition, "colname")), flows);
    }
}

void sql_statement_resolve(struct sql_resolver *resolver)
{
    const struct sql_statement *statement = resolver->statement;
    struct sql_scope scope = {.resolver = resolver};
    struct sql_relation *defined =
        statement->target ? sql_output_to(resolver, statement->target) : NULL;
    resolver->broken = statement->failure;
    if (defined && !statement->tree)
        add_bare_columns(resolver->arena, defined, statement->target->declared);
    else if (defined)
        sql_relation_extend(resolver->arena, defined, define(&scope, statement->tree));
    else if (renames_column(statement->tree))
        rename_column(resolver, json_object_get(statement->tree, "RenameStmt"));
    else if (alters_values(statement->tree))
        alter_table(resolver, json_object_get(statement->tree, "AlterTableStmt"));
    else
        sql_change(&scope, statement->tree);
    if (defined)
        sql_spread_unnamed(resolver, defined);
}
