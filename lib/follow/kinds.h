/* Tells from a SOURCE what kind it is. To add a kind, fill in a `struct follow_source_type` and
 * give it a row in kinds.c. */
#ifndef ETIDE_FOLLOW_KINDS_H
#define ETIDE_FOLLOW_KINDS_H

#include "follow/source.h"

/* The kind of all of `names`. NULL on failure, and the message then has no password. */
const struct follow_source_type *follow_kind_of(struct text_list names, struct error *error);

/* Fails if an option was given that none of these kinds has. The second may be NULL. */
bool follow_check_options(const struct follow_config *config, const struct follow_source_type *main,
                          const struct follow_source_type *with, struct error *error);

#endif
