/* Tells which of the files that are there now are which of those that were known.
 *
 *  1. A file with a known identity (its inode) is that file, if it still begins with what was taken
 *     from it. This follows a rename.
 *  2. A new file is a copy if it is named like a rotation of another, and that one begins with all
 *     of it. This is a log that is being compressed, or copied before it is truncated.
 *  3. A known file that was not found is looked for by content among the new files, and then beside
 *     where it was, among those that SOURCE does not match. This follows compression and copying.
 *  4. Any other new file is read from its start, however much it resembles another. A known file
 *     that is still missing has gone, which is a loss if it had more than was taken. */
#ifndef ETIDE_FOLLOW_FILES_MATCH_H
#define ETIDE_FOLLOW_FILES_MATCH_H

#include "follow/config.h"
#include "follow/files/tracked.h"

/* What is to be said, once the listing has proved sound. Zero it to begin. */
struct findings {
    struct text_list warnings, losses;
    struct text_list edits; /* The paths of files that were changed where they had been read. */
    bool has_surprises;     /* Some file is new, or was not where it had been. */
    struct arena arena;
};

/* Fills in `found`, a listing, from `known`; and adds to it the strays, and the files that have
 * gone. */
enum content_result match_files(struct tracked_list *found, const struct tracked_list *known,
                                const struct follow_config *config, struct findings *findings,
                                struct error *error);

#endif
