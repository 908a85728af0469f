/* --set, in two steps, so that a record that --where drops is never rebuilt. */
#ifndef ETIDE_INPUT_ASSIGN_H
#define ETIDE_INPUT_ASSIGN_H

#include "input/decoder.h"

/* Computes each value, and brings the entry's cells up to date. */
bool assign_cells(struct decoder *decoder, struct entry *entry, struct error *error);

/* Replaces the entry's record by one that has those values, in the batch's arena. */
void assign_record(struct decoder *decoder, struct entry *entry);

#endif
