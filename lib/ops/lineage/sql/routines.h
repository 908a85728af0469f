/* Functions, procedures and triggers. Their bodies are not parsed, so what they read and write is
 * judged from their words, on the safe side. */
#ifndef ETIDE_OPS_LINEAGE_SQL_ROUTINES_H
#define ETIDE_OPS_LINEAGE_SQL_ROUTINES_H

#include "ops/lineage/sql/script.h"

/* Notes a statement that creates a function, a procedure or a trigger. It ignores any other. */
void sql_routines_add(struct sql_reader *reader, const struct sql_statement *statement);

/* Whether a function of this name, less its schema, has been scanned. If so, appends the tables
 * that it may read, itself or through others, to `tables`, which grows in `arena`. */
bool sql_routine_reads(const struct sql_catalog *catalog, struct slice name, struct arena *arena,
                       struct text_list *tables);

/* Once every file has been read: marks what the triggers may write as broken. */
void sql_routines_finish(struct sql_reader *reader);

#endif
