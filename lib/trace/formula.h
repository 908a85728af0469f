/* Lineage of the outputs of -a. */
#ifndef ETIDE_TRACE_FORMULA_H
#define ETIDE_TRACE_FORMULA_H

#include "aggregate/formulas.h"
#include "trace/recorder.h"

enum dependency dependency_of_source(const struct formula_source *source);

/* Declares that `column` holds the formula's value. The fields inside its calls are those of
 * `input`, and any others are the first input's. */
void trace_formula(struct recorder *recorder, struct slice column, size_t input,
                   const struct formula *formula);

#endif
