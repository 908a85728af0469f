/* The types that a value can be cast to. The parser makes one the `prepared` of a cast. */
#ifndef ETIDE_EXPR_FUNCTIONS_CASTS_H
#define ETIDE_EXPR_FUNCTIONS_CASTS_H

#include "expr/function.h"

enum cast_kind {
    CAST_INTEGER,
    CAST_BIGINT,
    CAST_DECIMAL,
    CAST_DOUBLE,
    CAST_VARCHAR,
    CAST_BOOLEAN,
    CAST_DATE,
    CAST_TIMESTAMP,
};

enum {
    CAST_MOST_PRECISION = 38
};

struct cast_type {
    enum cast_kind kind;
    int32_t precision, scale; /* Of a decimal. */
};

/* In either case. A decimal has DuckDB's default of (18, 3). False if there is no such type. */
bool cast_type_named(struct slice name, struct cast_type *type);

enum expr_type cast_gives(const struct cast_type *type);

#endif
