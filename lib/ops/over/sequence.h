/* What one key remembers for the calls that go by the order of its records: lag, row_number and
 * ewma, and the last reading of each increase. Zeroed bytes are a key with no records. lead needs
 * the records to come, and so is batch.c's own. */
#ifndef ETIDE_OPS_OVER_SEQUENCE_H
#define ETIDE_OPS_OVER_SEQUENCE_H

#include "ops/over/plan.h"

struct sequence;

size_t sequence_size(const struct over_plan *plan);

/* Replaces each counter's reading in `fact` by its growth since the last. That lasts until `arena`
 * is reset. */
void sequence_take_steps(const struct over_plan *plan, struct sequence *sequence, struct fact *fact,
                         struct arena *arena);

/* With -w: a fact has become known. */
void sequence_add(const struct over_plan *plan, struct sequence *sequence, const struct fact *fact);

/* Appends the result of one call for the next subject. Without -w that is `own`, which then joins
 * the sequence; with it, `own` is NULL. */
void sequence_answer(const struct over_plan *plan, struct sequence *sequence, size_t index,
                     const struct fact *own, struct buffer *answer);

/* Frees what it holds, and leaves it empty. */
void sequence_clear(const struct over_plan *plan, struct sequence *sequence);

/* Decoding fills an empty sequence, and leaves damage for the caller to find in `reader`. */
void over_sequence_encode(const struct over_plan *plan, struct sequence *sequence,
                          struct buffer *out);
void over_sequence_decode(const struct over_plan *plan, struct sequence *sequence,
                          struct byte_reader *reader);

#endif
