/* Which paths in a record a tag's column means. Besides the column itself, those are the names that
 * a second column of that name gets, and its places in the envelopes of change logs and Kafka.
 * Letter case and padding never count. */
#ifndef ETIDE_OPS_LINEAGE_PATHS_H
#define ETIDE_OPS_LINEAGE_PATHS_H

#include "base/slice.h"

enum cover {
    COVERS_NOTHING,
    COVERS_MAYBE, /* It is named like an envelope, so the column may be somewhere inside. */
    COVERS_PART,  /* The column is inside, and has stayed in its place. */
    COVERS_ALL
};

/* With `numbered`, a name such as email_2 is taken for a second email too. */
enum cover path_cover(struct slice column, struct slice path, bool numbered);

/* What is left of a path without the envelopes that it starts with. Empty if it is only those. */
struct slice path_unwrapped(struct slice path);

/* Whether `name`, which is one step of a path, is `wanted` or a second column of that name. */
bool path_name_is(struct slice wanted, struct slice name, bool numbered);

#endif
