/* What a followed table's metadata says now: whether it has moved on, whether it is still the same
 * table with the same past, and which of its changes can no longer be read. */
#ifndef ETIDE_FOLLOW_TABLE_VERSIONS_H
#define ETIDE_FOLLOW_TABLE_VERSIONS_H

#include "follow/table/position.h"
#include "lake/history.h"

/* Begin one with `folder`, which is borrowed. */
struct table_versions {
    const char *folder;
    /* As of the last look. Its commits are listed only where that is cheap, or has been needed. */
    struct table_history history;
    bool has_checked; /* A look has compared the stamp of a position with the table's. */
};

/* Sets *newest to the table's newest version, or to NO_MARK if it has no commit yet. Fails if the
 * table is not the one that `position` is in, or has lost the commit that that has reached. The
 * position may gain the table's id. */
bool table_versions_look(struct table_versions *versions, struct table_position *position,
                         struct table_mark *newest, struct error *error);

bool table_versions_mark(struct table_versions *versions, int64_t version, struct table_mark *mark,
                         struct error *error);

/* Gives a mark the number that its commit has now. Iceberg's first format numbers commits by their
 * times, and an upgrade numbers them anew. */
void table_versions_renumber(const struct table_versions *versions, struct table_mark *mark);

/* After a failure: whether the table is in a store that does not answer. */
bool table_versions_are_unreachable(const struct table_versions *versions);

/* Fails if the mark's number has been given to another commit. */
bool table_versions_check(struct table_versions *versions, struct table_mark mark,
                          struct error *error);

/* How many commits lie between two versions. */
int64_t table_versions_count(const struct table_versions *versions, int64_t after, int64_t until);

/* Consecutive versions whose changes have expired. */
struct table_loss {
    bool is_found;
    int64_t before; /* The changes up to this version can still be read. */
    int64_t last;   /* So can those after this one, as far as this loss goes. */
};

/* Finds the first loss between two versions. It takes a request for each file that has changed. */
bool table_versions_find_loss(struct table_versions *versions, int64_t after, int64_t until,
                              struct table_loss *loss, struct error *error);

void table_versions_release(struct table_versions *versions);

#endif
