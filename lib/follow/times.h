/* Reads the field of -t from the records of a piece, as a tool would with the same options. */
#ifndef ETIDE_FOLLOW_TIMES_H
#define ETIDE_FOLLOW_TIMES_H

#include "follow/source.h"

/* Where a record with a time starts in its piece. */
struct timed_record {
    size_t start;
    int64_t time;
};

/* A zeroed list is empty. */
struct timed_records {
    struct timed_record *items;
    size_t count, capacity;
};

/* Both are borrowed. NULL on failure. */
struct time_reader *time_reader_open(const struct follow_config *config, struct reporter *reporter,
                                     struct error *error);

/* Replaces the list. A record with no time is not in it, and is left for COMMAND to judge. */
bool time_reader_read(struct time_reader *reader, const struct piece *piece,
                      struct timed_records *records, struct error *error);

void time_reader_close(struct time_reader *reader);

#endif
