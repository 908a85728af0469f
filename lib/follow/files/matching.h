/* The work in hand of match_files, which the files of its steps share. */
#ifndef ETIDE_FOLLOW_FILES_MATCHING_H
#define ETIDE_FOLLOW_FILES_MATCHING_H

#include "follow/files/index.h"
#include "follow/files/inspect.h"
#include "follow/files/match.h"

/* A file of the listing that no known file has claimed. */
struct newcomer {
    struct tracked_file *file;
    struct slice start; /* Its first bytes, once they have been read. */
    bool is_claimed;
    struct newcomer *next_alike; /* For the index in missing.c. */
};

/* The files beside a missing one. The last folder is kept, since most are in the same. */
struct neighbours {
    struct buffer folder;
    struct storage_listing listing;
};

struct matching {
    const struct follow_config *config;
    struct tracked_list *found;
    struct file_index by_identity, by_path; /* Of `found`. */
    struct findings *findings;
    struct inspector inspector;

    struct newcomer *newcomers;
    size_t newcomer_count;
    const struct tracked_file **missing; /* Known files that have not been found. */
    size_t missing_count;
    struct neighbours neighbours;
    struct arena arena;
};

void matching_note(struct matching *matching, struct text_list *list, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Step 1, for one file and the known one of its identity. */
enum content_result matching_recognise(struct matching *matching, struct tracked_file *file,
                                       const struct tracked_file *earlier, bool *is_same);

/* `file` goes on where `earlier` was left. */
void matching_take_over(struct matching *matching, struct tracked_file *file,
                        const struct tracked_file *earlier);

/* Steps 3 and 4, in missing.c. */
enum content_result matching_find_missing(struct matching *matching);

/* Also there. `start` is of some file's content. The second asks whether the old name is now that
 * of a file which nothing has been taken from. */
bool matching_starts_alike(struct slice start, const struct tracked_file *earlier);
bool matching_is_replaced(const struct matching *matching, const struct tracked_file *earlier);

/* In strays.c: the second half of step 3. */
enum content_result matching_find_stray(struct matching *matching,
                                        const struct tracked_file *earlier, bool *is_found);

/* In gone.c: step 4, for the files that are still missing. */
enum content_result matching_settle_gone(struct matching *matching);

#endif
