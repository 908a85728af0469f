/* Reading SQL text into a catalog, statement by statement, so that every bad one is found. */
#ifndef ETIDE_OPS_LINEAGE_SQL_SCRIPT_H
#define ETIDE_OPS_LINEAGE_SQL_SCRIPT_H

#include "operator/context.h"
#include "ops/lineage/sql/catalog.h"
#include "ops/lineage/sql/dialect.h"

/* It borrows what it points to, and needs no release. */
struct sql_reader {
    struct context *context;
    struct sql_catalog *catalog;
    struct sql_dialect *dialect; /* NULL for PostgreSQL's. */
    uint64_t *ignored;           /* Counts the statements that have no lineage. */

    uint64_t failures; /* Without --rejects. */
    struct error last_failure;
};

/* Appends the text of a file, or with "-" of stdin, with blanks for a BOM. `encoding` may be NULL.
 */
bool sql_reader_load(struct sql_reader *reader, const char *path, const char *encoding,
                     struct buffer *out, struct error *error);

/* A bad statement makes neither of these fail; only being unable to set it aside does. */
bool sql_reader_take(struct sql_reader *reader, const struct sql_source *source, struct slice text,
                     struct error *error);

/* `error` says what is wrong with `statement`. What it may write gets a broken event. */
bool sql_reader_refuse(struct sql_reader *reader, struct sql_statement statement,
                       struct error *error);

/* For sound text that is not followed: what it may write gets a broken event, and a warning. */
void sql_reader_pass_over(struct sql_reader *reader, struct sql_statement statement,
                          const char *what);

/* The same for text in the reader's dialect that has not been parsed, such as a hook of dbt's. */
bool sql_reader_pass_over_script(struct sql_reader *reader, struct sql_statement statement,
                                 const char *what, struct error *error);

/* Fails if a statement was bad and there is no --rejects. */
bool sql_reader_finish(struct sql_reader *reader, struct error *error);

#endif
