/* Arguments and results as doubles. */
#ifndef ETIDE_EXPR_FUNCTIONS_MATHEMATICS_H
#define ETIDE_EXPR_FUNCTIONS_MATHEMATICS_H

#include "expr/function.h"

/* The nearest double. It may use the context's scratch buffer. */
bool expr_read_real(const struct expr_call *call, size_t argument, double *real);

/* Fails if it is not finite. */
bool expr_give_real(const struct expr_call *call, double real, struct typed_value *result);

#endif
