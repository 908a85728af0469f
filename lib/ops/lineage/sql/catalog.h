/* What one scan knows: its statements, and the tables and views that they name. A zeroed catalog
 * is empty, and it owns all that is added to it. */
#ifndef ETIDE_OPS_LINEAGE_SQL_CATALOG_H
#define ETIDE_OPS_LINEAGE_SQL_CATALOG_H

#include "base/containers/map.h"
#include "ops/lineage/sql/tree.h"

/* A file of SQL, or a node of a dbt project. */
struct sql_source {
    const char *file;            /* For messages. */
    const char *identity;        /* For the names of jobs: the same in every scan. */
    struct slice model;          /* What a bare SELECT in it defines. */
    bool is_model;               /* Of dbt's, so it defines that table whatever its text is. */
    struct text_list depends_on; /* The tables that dbt says it needs. */
    /* A struct's members may get the names of another's, in a way that its SQL does not show. */
    bool may_rename_members;
};

/* Columns, and a tag for each. */
struct sql_tags {
    struct text_list columns, names;
};

struct sql_table {
    struct map_key name;
    struct sql_statement *definition; /* The last. */
    bool is_altered;                  /* So its definition no longer tells its columns. */
    struct text_list declared;        /* Its columns in dbt's catalog. */
    struct sql_tags tags, labels;     /* From dbt; see dbt/tags.h. */
    struct text_list bases;       /* Of a view: the relations that may get what is written to it. */
    struct sql_table *stands_for; /* If this names the CTE that dbt makes of a model. */
};

enum sql_progress {
    SQL_WAITING,
    SQL_STARTED,
    SQL_DONE
};

/* With neither text nor a failure, it only declares its target, such as a source of dbt's. */
struct sql_statement {
    const struct sql_source *source;
    struct slice text;
    uint64_t line;
    bool is_translated;  /* From another dialect. Once it is added, `text` is its tree as JSON. */
    json_t *tree;        /* Far larger than the text, so it is held only while it is resolved. */
    const char *failure; /* Why it cannot be resolved. */
    struct sql_table *target; /* What it defines; after a failure, what it may write. */
    struct text_list reads;   /* Tables that it may read if it cannot be followed. */

    size_t index;
    struct sql_statement *earlier; /* The definition of the target before this one. */
    enum sql_progress progress;
    struct text_list columns; /* Of the target, once it is done. */
};

struct sql_statements {
    struct sql_statement **items;
    size_t count, capacity;
};

struct sql_catalog {
    struct arena arena;
    struct map tables;
    struct sql_routine *routines; /* These two lists are routines.c's. */
    struct sql_trigger *triggers;
    struct sql_statements statements;
    struct sql_statements agenda; /* The last is to be resolved first. */
};

/* It is added if need be. */
struct sql_table *sql_catalog_table(struct sql_catalog *catalog, struct slice name);
struct sql_table *sql_catalog_table_at(struct sql_catalog *catalog, const json_t *range);

struct sql_source *sql_catalog_source(struct sql_catalog *catalog, struct slice file,
                                      struct slice identity, struct slice model);

/* Adds a copy of `draft`, and takes over its tree. It `defines` its target, or only writes it. */
void sql_catalog_add(struct sql_catalog *catalog, struct sql_statement draft, bool defines);

/* The table's columns as `reader` sees them; EVERY_COLUMN stands for any that are unknown.
 * Definitions that have yet to be resolved go on the agenda, and the answer is then provisional. */
struct text_list sql_catalog_columns(struct sql_catalog *catalog, const struct sql_table *table,
                                     const struct sql_statement *reader);

void sql_statements_add(struct sql_statements *list, struct sql_statement *statement);
void sql_catalog_release(struct sql_catalog *catalog);

#endif
