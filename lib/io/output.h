/* An output file. A regular file is staged without a name beside its target, so that not even
 * kill -9 leaves anything behind. Stdout, devices and pipes are written in place, and an
 * s3:// path is an upload. A name that ends
 * in .gz or .zst is compressed. Finish it, and free it, through `staged`. */
#ifndef ETIDE_IO_OUTPUT_H
#define ETIDE_IO_OUTPUT_H

#include <sys/stat.h>

#include "base/buffer.h"
#include "io/pipe_ring.h"
#include "io/staged.h"

struct output {
    struct staged staged;
    const char *name; /* For messages. Borrowed from the path. */
    char *target;     /* The absolute path to replace; NULL when written in place. */
    char *temporary;  /* The staged file's name, while it has one. */
    int descriptor;
    bool visible;     /* Others can read what is written: in place, or published. */
    bool is_in_doubt; /* Publishing failed, and whether it took effect could not be found out. */
    bool may_grow;    /* Set it before any write, if more may be written after it is published. */
    struct pipe_ring ring;
    struct compressor *compressor;
    struct remote_output *remote; /* For an s3:// path, which has no descriptor; else NULL. */
};

/* "-" is stdout. Returns NULL on failure. */
struct output *output_open(const char *path, struct error *error);

/* Finds out now, before any work, whether a bucket can be reached and the name is no folder's.
 * For a local file, opening has done that. */
bool output_check_place(const struct output *output, struct error *error);

/* A new local file that is written in place, for a caller that hides it and syncs it. Messages call
 * it `name`. NULL on failure. */
struct output *output_create(const char *path, const char *name, struct error *error);

/* Gives a staged local file another path in the same folder, for one that is named for what it
 * holds. `path` is borrowed. */
void output_rename(struct output *output, const char *path);

/* As output_open, but if there is a file at `spare`, that is what is staged. It is written over
 * from its start, which is much quicker than filling new pages. Call output_cut once all is
 * written. */
struct output *output_open_over(const char *path, const char *spare, struct error *error);
bool output_cut(struct output *output, struct error *error);

/* Makes a file that is no longer needed such a spare. */
bool output_keep_as_spare(const char *path, const char *spare, struct error *error);

/* Prepares and publishes it, unless its name is taken: of several that race for one, just one gets
 * it. Even if this fails, `visible` says whether it did, unless `is_in_doubt` is set. */
bool output_publish_new(struct output *output, bool *is_taken, struct error *error);

/* The absolute path of the file that writing to `path` would write, which need not exist yet.
 * The caller frees it. NULL, with errno set, if its folder is not there. */
char *output_target(const char *path);

/* Gives a staged file the owner and mode of one that it is to replace, as far as is allowed. False,
 * with errno set, on failure. output_open does this for the file at its own path. */
bool output_keep_access(struct output *output, const struct stat *existing);

/* Appends any text as a file name that is plain and visible, with %XX for what would not be. */
void output_add_safe_name(struct buffer *out, struct slice text);

bool output_write(struct output *output, struct slice bytes, struct error *error);

/* Makes all that was written readable, by emptying the compressor. */
bool output_flush(struct output *output, struct error *error);

#endif
