/* SQL of other engines than PostgreSQL. The Python in cmd/elineage/dialects parses it with sqlglot,
 * and gives trees like libpg_query's, so that one resolver serves every dialect. */
#ifndef ETIDE_OPS_LINEAGE_SQL_DIALECT_H
#define ETIDE_OPS_LINEAGE_SQL_DIALECT_H

#include "io/process/coprocess.h"
#include "ops/lineage/sql/tree.h"

/* A zeroed one is closed. */
struct sql_dialect {
    struct coprocess parser;
    bool ignores_case; /* Even names in quotes are in lower case in its trees. */
    bool folds_up;     /* Names in upper case are in lower case in its trees. */
};

/* Whether this is a name for the dialect that needs no sqlglot. */
bool sql_dialect_is_native(const char *name);

/* `name` is sqlglot's, or that of an adapter of dbt's. If it is unknown, that is a usage error. On
 * any failure the dialect is left closed. */
bool sql_dialect_open(struct sql_dialect *dialect, const char *name, struct error *error);
void sql_dialect_close(struct sql_dialect *dialect);

/* The statements in `text`, which is UTF-8, as dialects/script.py describes them. The caller owns
 * the list. It is NULL if the parser itself has failed. */
json_t *sql_dialect_parse(struct sql_dialect *dialect, struct slice text, struct error *error);

/* Sets *name to what lineage calls the relation with this spelling. Its data is NULL if the
 * spelling is not a name. */
bool sql_dialect_relation_name(struct sql_dialect *dialect, struct arena *arena,
                               struct slice spelling, struct slice *name, struct error *error);

#endif
