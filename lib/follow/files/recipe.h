/* Which bytes of which files a batch has, so that it can be made again. A file is named by the mark
 * of what had been taken from it when the batch ended, and so is found however it has been rotated.
 */
#ifndef ETIDE_FOLLOW_FILES_RECIPE_H
#define ETIDE_FOLLOW_FILES_RECIPE_H

#include "follow/batch_file.h"
#include "follow/files/tracked.h"

struct taken_range {
    const struct tracked_file *file;
    uint64_t from, until;
    char added_end; /* The line end that followed it and is not the file's; or 0. */
};

/* A zeroed one is empty. */
struct recipe {
    struct taken_range *ranges;
    size_t count, capacity;
    bool is_incomplete; /* The ranges do not say all, as when there are too many. */
    uint32_t crc;       /* Of all the bytes, even then. */
};

/* The CRCs are those of the file's content up to the start and the end of the range. */
void recipe_add(struct recipe *recipe, struct taken_range range, uint32_t crc_before,
                uint32_t crc_after);
void recipe_clear(struct recipe *recipe);

/* Empties it. NULL if it was incomplete. */
json_t *recipe_take(struct recipe *recipe);

bool recipe_follow(const json_t *stored, const struct tracked_list *files, const char *encoding,
                   struct batch_file *out, struct error *error);

#endif
