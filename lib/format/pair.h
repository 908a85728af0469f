/* Two records with their fields lined up by name, to compare them. */
#ifndef ETIDE_FORMAT_PAIR_H
#define ETIDE_FORMAT_PAIR_H

#include "format/fields.h"

/* Zero it to begin. Both lists have the same names; a field that one record lacks is missing. */
struct record_pair {
    struct field_list left, right, unsorted;
    struct text_list nulls; /* Optional: the markers of --null, for record_pair_same. Borrowed. */
};

void record_pair_load(struct record_pair *pair, const struct record *left,
                      const struct record *right);
void record_pair_release(struct record_pair *pair);

/* Whether they say the same, apart from the `ignored` fields. */
bool record_pair_same(struct record_pair *pair, const struct record *left,
                      const struct record *right, struct text_list ignored);

/* A quick test that record_pair_same would be false, if it has no `nulls`. It may miss that. */
bool records_plainly_differ(const struct record *left, const struct record *right);

/* Whether field `index` of a loaded pair is one of `names`. */
bool record_pair_names(const struct record_pair *pair, size_t index, struct text_list names);

#endif
