/* What efollow knows of a batch's file that its bytes do not show.
 *
 * A batch starts anywhere in its source, so its first line may be a bad one, or no header. Its
 * format is therefore the one that efollow found at the source's start. And lineage names the
 * source, not the copy. */
#ifndef ETIDE_INPUT_FOLLOWED_BATCH_H
#define ETIDE_INPUT_FOLLOWED_BATCH_H

#include "format/dialect.h"
#include "format/json/tree.h"

/* Zeroed, it is for a file that is no batch. */
struct followed_batch {
    const char *format;        /* The ending of its name. */
    const char *source;        /* An absolute path or glob, or a URL; or NULL. */
    const char *heading_lines; /* How many lines every batch starts with, in digits; or NULL. */
};

struct followed_batch followed_batch_of(int descriptor);

/* Fills in the format, unless the user has said how to read the input. */
void followed_batch_advise(const struct followed_batch *batch, struct dialect_options *options);

/* Fails if efollow and this tool disagree on where the records start, since every batch would then
 * lose or repeat one. `lines` is how many the tool has passed over. */
bool followed_batch_check(const struct followed_batch *batch, const struct dialect *dialect,
                          uint64_t lines, struct error *error);

/* As in place.h. It must have a source. */
json_t *followed_batch_place(const struct followed_batch *batch);

#endif
