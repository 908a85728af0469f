/* Evaluates an expression for up to 64 records at once, a node at a time.
 *
 * It knows only the commonest work: arithmetic on small decimals, comparing a field with a
 * number, a word, a time or a pattern, and choosing by that. It settles a record only where the
 * general evaluator would give the same answer with no error and no doubt. The caller gives the
 * others to that. Sets of records are words, with the first record in the lowest bit. */
#ifndef ETIDE_EXPR_RUN_H
#define ETIDE_EXPR_RUN_H

#include "expr/expr.h"

enum {
    EXPR_MOST_RUN = 64
};

/* One that is `wide` is not known. */
struct expr_numbers {
    struct number items[EXPR_MOST_RUN];
};

/* The records' cells are as a scanner left them, so eight bytes past a value may be read. */
struct expr_run {
    const struct cell *first; /* The fields of the first record. */
    size_t stride, count;     /* The bytes from one record to the next, and how many there are. */
    /* For each field: the numbers that have replaced its cells, or NULL. */
    const struct expr_numbers *const *assigned;
    const struct expr_context *context;
};

/* Returns the records whose result is known. */
uint64_t expr_compute_run(const struct expr *expr, const struct expr_run *run,
                          struct expr_numbers *results);

/* One known result, as expr_evaluate gives it. */
struct value expr_spell_number(const struct expr_numbers *results, size_t index,
                               struct arena *arena);

struct expr_truths {
    uint64_t yes, no;
};

/* As expr_test, for those of the records that are `wanted`. */
struct expr_truths expr_test_run(const struct expr *expr, const struct expr_run *run,
                                 uint64_t wanted);

/* As expr_evaluate, for those that are wanted. The results lie as far apart as the records do.
 * Returns the records whose result it has set. */
uint64_t expr_evaluate_run(const struct expr *expr, const struct expr_run *run, uint64_t wanted,
                           struct value *results);

#endif
