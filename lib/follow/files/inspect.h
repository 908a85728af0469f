/* The questions that are answered by reading a file's content. Each gives CONTENT_CHANGED if the
 * file is no longer as it was listed. */
#ifndef ETIDE_FOLLOW_FILES_INSPECT_H
#define ETIDE_FOLLOW_FILES_INSPECT_H

#include "follow/files/tracked.h"

/* Begin one with a designated initialiser that sets `encoding` and `error`. */
struct inspector {
    const char *encoding;
    struct error *error;
    struct buffer first, second; /* Scratch */
};

void inspector_release(struct inspector *inspector);

/* Sets *start to the first MARK_SAMPLE bytes, or to all that there are. They last until the next
 * call. */
enum content_result inspect_start(struct inspector *inspector, const struct tracked_file *file,
                                  struct slice *start);

/* Sets `seen` and `seen_head`, or else `is_unfinished`. It reads a compressed file to its end. */
enum content_result inspect_size(struct inspector *inspector, struct tracked_file *file);

/* Sets *is_same if `file` begins with what `earlier` was known to have. */
enum content_result inspect_sameness(struct inspector *inspector, const struct tracked_file *file,
                                     const struct tracked_file *earlier, enum mark_check check,
                                     bool *is_same);

/* Sets *whole to the mark of all of `file` if `original` begins with that, and else to zero. */
enum content_result inspect_copy(struct inspector *inspector, const struct tracked_file *file,
                                 const struct tracked_file *original, struct mark *whole);

/* Sets *until_line to the mark of the file up to the end of the first line with that hash, and to
 * zero if it has none. */
enum content_result inspect_line(struct inspector *inspector, const struct tracked_file *file,
                                 uint64_t line_hash, struct mark *until_line);

#endif
