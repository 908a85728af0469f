/* What the functions write their SQL with. In a pattern:
 *
 *     $1 to $4   an operand as it is
 *     $s1 $i1    an operand as text, and as an integer
 *     $d1        as a double
 *     $t1 $l1    as a TIMESTAMPTZ, and as what the zone's clock shows then
 *     $*         all operands after the last one named
 *     $z, $$     the zone, and a dollar sign
 *     {...}      is written only if the call has as many operands as its function can take
 */
#ifndef ETIDE_EXPR_SQL_H
#define ETIDE_EXPR_SQL_H

#include "expr/tree.h"

void sql_write_pattern(struct expr_sql *sql, const struct expr *expr, const char *pattern);

void sql_write_field(struct expr_sql *sql, struct slice name);
void sql_write_cast(struct expr_sql *sql, const struct expr *operand, const char *type);

/* One of several operands that may become the result, as in coalesce. */
void sql_write_alternative(struct expr_sql *sql, const struct expr *operand);

/* As $s does. It refuses a time, which each engine spells in its own way. */
void sql_write_text(struct expr_sql *sql, const struct expr *operand);

/* Notes that `what` has no SQL, unless something else has been refused already. */
void sql_refuse(struct expr_sql *sql, const char *what);

enum expr_type sql_type_of(const struct expr_sql *sql, const struct expr *expr);

/* The rest is in sql_times.c. The first two are $t and $l. */
void sql_write_instant(struct expr_sql *sql, const struct expr *operand);
void sql_write_local(struct expr_sql *sql, const struct expr *operand);
void sql_write_sum(struct expr_sql *sql, const struct expr *call);
void sql_write_epoch(struct expr_sql *sql, const struct expr *call);
void sql_write_epoch_ms(struct expr_sql *sql, const struct expr *call);
void sql_write_date_trunc(struct expr_sql *sql, const struct expr *call);
void sql_write_date_diff(struct expr_sql *sql, const struct expr *call);

#endif
