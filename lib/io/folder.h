/* Folders and their entries: making them, making them durable, and telling them apart. */
#ifndef ETIDE_IO_FOLDER_H
#define ETIDE_IO_FOLDER_H

#include <sys/stat.h>

#include "base/arena.h"
#include "base/buffer.h"
#include "base/error.h"

enum {
    PATH_MOST_LINKS = 40 /* As many as the system follows. */
};

/* Makes the folders on the way to the file `path`, and syncs those that gain one. */
bool folder_make_for(const char *path, struct error *error);

/* Syncs the folder that has `path`. False with errno set. */
bool folder_sync_for(const char *path);

/* Appends the absolute path, with no links, of a folder that is there. */
bool folder_add_real_path(struct buffer *out, const char *path, struct error *error);

/* Appends a path, after the current folder if it is relative. It need not exist. */
bool path_add_absolute(struct buffer *out, const char *path, struct error *error);

/* Makes an empty file, unless one is there. False with errno set. */
bool path_touch(const char *path);

/* Removes the files in a folder. Its path ends in a slash. */
bool folder_remove_files(const char *path, struct error *error);

/* Does nothing unless it is empty. */
void folder_remove_if_empty(const char *path);

/* Appends the paths that match a shell's pattern, in order. False if a folder cannot be read. */
bool path_expand(const char *pattern, struct text_list *paths, struct arena *arena);

/* When the local file with that inode was made, in nanoseconds; 0 if that is not known. */
int64_t path_birth_time(const char *path, uint64_t inode);

/* FOLDER/NAME, in the arena. */
const char *path_join(const char *folder, const char *name, struct arena *arena);

/* If `path` is a symbolic link, this changes it to where that points. It must have a slash. */
bool path_follow_link(struct buffer *path);

/* The descriptor that a name such as /dev/stderr or /dev/fd/5 stands for, or a link to one; or -1.
 */
int path_descriptor(const char *path);

/* Whether `path` leads to `file`. */
bool path_names(const char *path, const struct stat *file);

#endif
