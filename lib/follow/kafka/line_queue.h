/* The messages of one partition that have been fetched and not yet taken, as lines of JSON. A line
 * never moves, so it may be lent out while more are added. A zeroed queue is empty. */
#ifndef ETIDE_FOLLOW_KAFKA_LINE_QUEUE_H
#define ETIDE_FOLLOW_KAFKA_LINE_QUEUE_H

#include "follow/kafka/position.h"

struct queued_line {
    struct queued_line *next;
    struct kafka_cursor after; /* Where the partition stands once this is taken. */
    int64_t timestamp;
    size_t size;
    char text[];
};

struct line_queue {
    struct queued_line *first, *last;
    size_t bytes; /* Of memory. */
};

void line_queue_add(struct line_queue *queue, struct slice text, int64_t timestamp,
                    struct kafka_cursor after);
void line_queue_drop_first(struct line_queue *queue);
void line_queue_clear(struct line_queue *queue);

#endif
