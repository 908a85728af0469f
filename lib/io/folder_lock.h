/* Locks on a local folder. They end with their process, so a crash leaves nothing to clear. Where
 * the file system has none they do nothing, so nothing may rely on them alone.
 *
 * There are two kinds, which do not affect each other: one lock on the whole folder, and marks,
 * which are numbers that a process shows to the others for as long as it has the folder open. */
#ifndef ETIDE_IO_FOLDER_LOCK_H
#define ETIDE_IO_FOLDER_LOCK_H

#include "base/error.h"

/* A zeroed one is closed. */
struct folder_lock {
    bool is_open;
    int descriptor;
};

enum lock_mode {
    LOCK_RELEASED,
    LOCK_SHARED,
    LOCK_ALONE
};

/* `folder` ends in a slash, and is made if need be. */
bool folder_lock_open(struct folder_lock *lock, const char *folder, struct error *error);
void folder_lock_close(struct folder_lock *lock);

/* folder_lock_try gives up after about a second, and returns false. folder_lock_wait never does. */
bool folder_lock_try(struct folder_lock *lock, enum lock_mode mode);
void folder_lock_wait(struct folder_lock *lock, enum lock_mode mode);

void folder_lock_mark(struct folder_lock *lock, uint64_t mark);

/* Whether another process may show this mark, or any. */
bool folder_lock_has_mark(const struct folder_lock *lock, uint64_t mark);
bool folder_lock_has_marks(const struct folder_lock *lock);

#endif
