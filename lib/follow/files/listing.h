/* The files that a SOURCE stands for at one moment. */
#ifndef ETIDE_FOLLOW_FILES_LISTING_H
#define ETIDE_FOLLOW_FILES_LISTING_H

#include "follow/files/tracked.h"
#include "follow/source.h"

/* A zeroed one is empty. A file that has several names is in it once. */
struct listing {
    struct tracked_list files; /* With only their paths and statuses, in natural order. */
    bool has_folder_fields;    /* Some are below NAME=VALUE folders. */
};

/* Release its files in any case. */
bool listing_make(struct listing *listing, const struct follow_request *request,
                  struct error *error);

#endif
