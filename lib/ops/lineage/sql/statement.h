/* Whole statements: which of them have lineage, what each defines, and what it writes. */
#ifndef ETIDE_OPS_LINEAGE_SQL_STATEMENT_H
#define ETIDE_OPS_LINEAGE_SQL_STATEMENT_H

#include "ops/lineage/sql/scope.h"

/* Takes over the tree of `draft`. False if the statement has no lineage, and so was not added. */
bool sql_statement_add(struct sql_catalog *catalog, struct sql_statement draft);

/* Finds the outputs of the resolver's statement. */
void sql_statement_resolve(struct sql_resolver *resolver);

#endif
