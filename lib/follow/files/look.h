/* Brings the list of tracked files up to date, in a folder that may be changing meanwhile. */
#ifndef ETIDE_FOLLOW_FILES_LOOK_H
#define ETIDE_FOLLOW_FILES_LOOK_H

#include "follow/files/tracked.h"
#include "follow/source.h"

/* CONTENT_CHANGED means that the files never held still, and leaves the list as it was. A loss is a
 * failure, unless --accept-loss is given. */
enum content_result look_at_files(struct tracked_list *files, const struct follow_request *request,
                                  struct error *error);

#endif
