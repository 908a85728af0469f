/* Which state files a folder has, and which of them a batch starts from and replaces. */
#ifndef ETIDE_STORE_STATE_FOLDER_H
#define ETIDE_STORE_STATE_FOLDER_H

#include "base/arena.h"
#include "base/error.h"

/* The IDs that have a state, oldest first. A run without --batch has the empty ID. */
bool state_folder_list(const char *folder, struct text_list *batches, struct arena *arena,
                       struct error *error);

const char *state_folder_path(const char *folder, struct slice batch, struct arena *arena);

/* Runs of digits compare as numbers, so 9 is before 10, and the same as 09. */
int state_folder_compare(struct slice a, struct slice b);

#endif
