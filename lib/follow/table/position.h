/* How far a table has been followed, and its JSON in efollow's state. */
#ifndef ETIDE_FOLLOW_TABLE_POSITION_H
#define ETIDE_FOLLOW_TABLE_POSITION_H

#include "follow/copy.h"

#define NO_STAMP INT64_MAX
#define NO_MARK ((struct table_mark){-1, NO_STAMP})

/* One version of a table. After a rollback its number may be given to another commit, and so it
 * also has a stamp: the commit's id if the format has those, or else its time. */
struct table_mark {
    int64_t version, stamp;
};

struct table_position {
    struct buffer id;       /* Empty until the table has been seen. */
    struct table_mark done; /* All up to this has been taken. NO_MARK before the first rows have. */
    /* The version that the copy in hand leads to, or NO_MARK; and how much of it has been taken. */
    struct table_mark copied;
    struct copy_place copy;
};

/* `saved` is NULL for a new job. Release `id` in any case. */
bool table_position_read(struct table_position *position, const json_t *saved, struct error *error);
json_t *table_position_write(const struct table_position *position);

#endif
