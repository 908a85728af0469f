/* What SQL that is not followed may write, as far as its words tell: a statement that does not
 * parse, a template, or the body of a procedure. Such a table's lineage is marked as broken. */
#ifndef ETIDE_OPS_LINEAGE_SQL_GUESS_H
#define ETIDE_OPS_LINEAGE_SQL_GUESS_H

#include "ops/lineage/sql/catalog.h"

/* Adds `statement`, which has a failure, for each table that its text may write. It looks inside
 * quotes too, where bodies are. Returns how many there were. */
size_t sql_guess_writes(struct sql_catalog *catalog, struct sql_statement statement);

/* Each appends the names that are not in the list yet: of the tables that the text may read, and of
 * the functions that it may call. */
void sql_guess_reads(struct arena *arena, struct slice text, struct text_list *tables);
void sql_guess_calls(struct arena *arena, struct slice text, struct text_list *functions);

/* Whether it runs SQL that it puts together, with EXECUTE. */
bool sql_guess_is_dynamic(struct slice text);

/* Whether a trigger's function may put some other column's value into the row that is written. */
bool sql_guess_copies_into_row(struct slice text);

/* Whether the text opens as a query, which would define its file's dataset. */
bool sql_guess_is_query(struct slice text);

#endif
