/* The resolving of one statement: what it has found so far, and what a name means at each place in
 * it. Where lineage cannot be known the resolver is marked broken, and goes on with what it has. */
#ifndef ETIDE_OPS_LINEAGE_SQL_SCOPE_H
#define ETIDE_OPS_LINEAGE_SQL_SCOPE_H

#include "ops/lineage/sql/flow.h"

/* What a statement writes to one table. */
struct sql_output {
    struct sql_output *next;
    struct sql_table *table;
    struct sql_relation relation;
};

/* A column that a statement reads from tables whose columns are unknown. One of them must have it.
 */
struct sql_need {
    struct sql_need *next;
    struct slice column;
    struct text_list tables;
};

/* It borrows `arena`, `catalog` and `statement`. All that it finds is kept in the arena. */
struct sql_resolver {
    struct arena *arena;
    struct sql_catalog *catalog;
    const struct sql_statement *statement;

    struct sql_output *outputs;
    struct sql_need *needs;
    struct text_list inputs, warnings;
    const char *broken; /* The first reason. */
    size_t queries;
    bool has_reshaped_star; /* So two stars over one table need not have the same columns. */
    bool has_moved_key;     /* USING has taken a column out of a star, and put it first. */
};

/* A name for a relation: an item of FROM, or a CTE. */
struct sql_range {
    struct sql_range *next;
    struct slice name;
    const struct sql_table *table; /* If it is one. */
    struct sql_relation relation;
    bool is_pending, is_read; /* For a CTE. */
};

struct sql_scope {
    struct sql_resolver *resolver;
    const struct sql_scope *outer;
    struct sql_range *ranges, *ctes;
    struct sql_relation from;            /* What `*` gives, and all that affects the rows. */
    const struct sql_relation *selected; /* The select list, so far. */
    bool is_selecting;
    const json_t *windows;
};

static inline struct sql_scope sql_scope_within(const struct sql_scope *outer)
{
    return (struct sql_scope){.resolver = outer->resolver, .outer = outer};
}

/* Marks the lineage broken, and warns. `place` is the body of a node, for its line, or NULL. */
void sql_break(struct sql_resolver *resolver, const json_t *place, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Only warns. */
void sql_warn(struct sql_resolver *resolver, const json_t *place, const char *message);

/* Reading a table makes it an input. */
struct sql_relation sql_read_table(struct sql_resolver *resolver, const struct sql_table *table);

/* Adds a flow from every column of the tables with these names. */
void sql_flows_add_tables(struct sql_resolver *resolver, const struct sql_flow **set,
                          struct text_list tables, struct sql_use use);

/* A copy whose first columns have the `names`, a list of String nodes. */
struct sql_relation sql_rename(struct sql_resolver *resolver, struct sql_relation relation,
                               const json_t *names);

struct sql_range *sql_range_add(struct sql_resolver *resolver, struct sql_range **list,
                                struct slice name, struct sql_relation relation);

/* The flows into the column of that name, which must be among those of `relation`. */
const struct sql_flow *sql_column_flows(struct sql_resolver *resolver, struct sql_relation relation,
                                        struct slice name, const json_t *place);

/* The same for a name that need not be among them. */
const struct sql_flow *sql_possible_flows(struct sql_resolver *resolver,
                                          struct sql_relation relation, struct slice name);

/* Whether a ColumnRef begins with the name of a range, or of a column that is known. */
bool sql_starts_in_scope(const struct sql_scope *scope, const json_t *reference);

/* The flows into the value of a ColumnRef. */
const struct sql_flow *sql_reference_flows(const struct sql_scope *scope, const json_t *reference);

/* If `node` is `*` or `t.*`, appends its columns to `out`. */
bool sql_expand_star(const struct sql_scope *scope, const json_t *node, struct sql_relation *out);

#endif
