/* What efollow knows of each file. The whole list is the position of a source of files. */
#ifndef ETIDE_FOLLOW_FILES_TRACKED_H
#define ETIDE_FOLLOW_FILES_TRACKED_H

#include <jansson.h>

#include "follow/files/mark.h"

struct tracked_file {
    /* These are stored. */
    char *path;
    struct storage_status status; /* As it was listed. */
    /* When it was made, which tells it from an earlier file of its inode. 0 if that is unknown. */
    int64_t born;
    struct mark taken;
    uint64_t seen;         /* The size of its content. What is past `taken` is still to be read. */
    uint64_t seen_head;    /* mark_head_of that content. */
    char format[16];       /* Fixed by its first record; see layout.h. */
    struct buffer heading; /* If its lines have changed the heading that it began with. */
    bool is_copy;          /* Of what has been taken from another file. */
    bool is_stray;         /* It has been rotated to a name that SOURCE does not match. */
    /* Unless it is 0, the file has gone, and is remembered in case it comes back. It numbers the
     * looks that have missed files. */
    uint64_t gone;
    bool is_succeeded; /* Since it went, another file has had its name. */

    /* A copy of more than has yet been taken from this other file is not stored. */
    const struct tracked_file *original;
    bool is_unfinished;  /* Compressed, and not to its end. Nor is this stored. */
    bool has_grown;      /* Since the last look, under the same name. */
    bool is_replacement; /* Of a file that had its name; and that has been said. */
    bool has_warned;
    /* It did not read as it was seen, so the next look must not go by its status. */
    bool is_suspect;
};

/* A zeroed list is empty. Its files never move. */
struct tracked_list {
    struct tracked_file **items;
    size_t count, capacity;
};

/* The new file is otherwise zeroed. */
struct tracked_file *tracked_add(struct tracked_list *list, const char *path,
                                 const struct storage_status *status);

/* Gives `file` what has been taken from `earlier`, which is the same content. */
void tracked_inherit(struct tracked_file *file, const struct tracked_file *earlier);

/* Whether it is to be stored, and so counts as known at the next look. */
bool tracked_is_settled(const struct tracked_file *file);

static inline bool tracked_has_more(const struct tracked_file *file)
{
    return !file->gone && file->seen > file->taken.size;
}

json_t *tracked_list_store(const struct tracked_list *list);

/* False if it is malformed. */
bool tracked_list_load(struct tracked_list *list, const json_t *files);

void tracked_file_free(struct tracked_file *file);
void tracked_list_release(struct tracked_list *list);

#endif
