/* The work in hand of match_files, which match.c and missing.c share. */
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
};

struct matching {
    struct tracked_list *found;
    struct file_index by_identity, by_path; /* Of `found`. */
    struct findings *findings;
    struct inspector inspector;

    struct newcomer *newcomers;
    size_t newcomer_count;
    const struct tracked_file **missing; /* Known files that have not been found. */
    size_t missing_count;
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

#endif
