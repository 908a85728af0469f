/* Making folders, and making their entries durable. */
#ifndef ETIDE_IO_FOLDER_H
#define ETIDE_IO_FOLDER_H

#include "base/error.h"

/* Makes the folders on the way to the file `path`, and syncs those that gain one. */
bool folder_make_for(const char *path, struct error *error);

/* Syncs the folder that has `path`. False with errno set. */
bool folder_sync_for(const char *path);

#endif
