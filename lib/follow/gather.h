/* Takes one batch from the sources: merges their lanes by time, and cuts that order at its size.
 *
 * Each lane's next record is in a heap. The lane on top gives records until one is later than the
 * next lane's, so a lane's own order never changes. A record with no time goes as soon as it can,
 * and lanes that tie go in their own order, those of -w first. */
#ifndef ETIDE_FOLLOW_GATHER_H
#define ETIDE_FOLLOW_GATHER_H

#include "follow/batch_file.h"
#include "follow/batch_size.h"
#include "follow/source.h"

/* One source's part of the batch. Begin one with a designated initialiser that sets `source`,
 * `path_stem` and `spare`. */
struct gathered_part {
    struct follow_source *source;
    const char *path_stem; /* The file's path is this and the format. */
    const char *spare;     /* For batch_file_open. */

    struct batch_file file; /* Opened for the first record, and left for the caller to finish. */
    struct buffer path, heading, format;
    bool is_closed; /* It holds a whole file, and nothing may follow. */
};

struct gathering {
    struct gathered_part *parts;
    size_t part_count;
    struct time_reader *times; /* NULL without -t. */
    struct batch_size size;

    /* Results */
    uint64_t bytes; /* Of records. */
    bool has_reached_ends, is_stalled;
};

bool gather(struct gathering *gathering, struct error *error);

/* Opens the part's file, and writes the heading. gather does this for a part that has records. */
bool gathered_part_begin(struct gathered_part *part, struct slice heading, struct slice format,
                         enum batch_sum sum, struct error *error);

void gathered_part_release(struct gathered_part *part);

#endif
