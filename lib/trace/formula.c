#include "trace/formula.h"

enum dependency dependency_of_source(const struct formula_source *source)
{
    if (source->use == SOURCE_AGGREGATED)
        return DEPENDENCY_AGGREGATION;
    return source->use == SOURCE_FILTERS ? DEPENDENCY_CONDITIONAL : DEPENDENCY_TRANSFORMATION;
}

void trace_formula(struct recorder *recorder, struct slice column, size_t input,
                   const struct formula *formula)
{
    for (size_t i = 0; i < formula->source_count; i++) {
        const struct formula_source *source = &formula->sources[i];
        trace_dependency(recorder, column, source->use == SOURCE_OUTSIDE ? 0 : input, source->field,
                         dependency_of_source(source), source->masks);
    }
}
