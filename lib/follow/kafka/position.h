/* How far each partition of a topic has been read, and that as the JSON that the state holds. */
#ifndef ETIDE_FOLLOW_KAFKA_POSITION_H
#define ETIDE_FOLLOW_KAFKA_POSITION_H

#include <jansson.h>

#include "base/error.h"

enum {
    KAFKA_NONE = -1 /* For an offset or a timestamp. */
};

/* A place in one partition. */
struct kafka_cursor {
    int64_t next; /* Every offset below it has been read. */

    /* The offset of the last message that was read, and a checksum of it. Offsets alone would not
     * show that a topic has been made anew and has grown past `next` again. */
    int64_t last, checksum;

    /* After such a change, --accept-loss reads the partition from its start. Below `old_until`,
     * messages are then passed over until one is later than `latest`, which is the latest
     * timestamp that had been read. So none of those that survived is read twice. */
    int64_t latest, old_until;
};

static inline struct kafka_cursor kafka_cursor_at(int64_t offset)
{
    return (struct kafka_cursor){.next = offset, .last = KAFKA_NONE, .latest = KAFKA_NONE};
}

/* A new position, with no partitions yet. Add them in order. */
json_t *kafka_position_new(const char *topic);
void kafka_position_add(json_t *position, const struct kafka_cursor *cursor);

/* A cursor for each partition, to be freed with memory_free. NULL if the position is malformed, or
 * of another topic. */
struct kafka_cursor *kafka_position_read(const json_t *position, const char *topic, size_t *count,
                                         struct error *error);

#endif
