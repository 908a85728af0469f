/* What SQL that is not followed may write, as far as its words tell: a statement that does not
 * parse, a template, or the body of a procedure. Such a table's lineage is marked as broken. */
#ifndef ETIDE_LINEAGE_SQL_GUESS_H
#define ETIDE_LINEAGE_SQL_GUESS_H

#include "lineage/sql_catalog.h"

/* Adds `statement`, which has a failure, for each table that its text may write. It looks inside
 * quotes too, where bodies are. Returns how many there were. */
size_t sql_guess_writes(struct sql_catalog *catalog, struct sql_statement statement);

/* Whether the text opens as a query, which would define its file's dataset. */
bool sql_guess_is_query(struct slice text);

#endif
