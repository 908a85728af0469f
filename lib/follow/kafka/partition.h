/* One partition: fetching its messages into a queue of lines, and noticing any that are lost.
 *
 * librdkafka is made to fetch one reply at a time: the partition is started, the reply is spelled
 * into the queue, and the partition is stopped. Left running, librdkafka would hold a queue of its
 * own for every partition, and sleep for up to a second whenever one of those had been full. That
 * is the usual case when partitions are merged by time. */
#ifndef ETIDE_FOLLOW_KAFKA_PARTITION_H
#define ETIDE_FOLLOW_KAFKA_PARTITION_H

#include "follow/kafka/client.h"
#include "follow/kafka/line_queue.h"

/* What the partitions of a topic share. */
struct kafka_topic {
    const char *name;
    struct kafka_client *client;
    struct message_writer writer;
    struct reporter *reporter;
    bool accepts_loss;
    size_t share;    /* A partition's queue is full at this many bytes. */
    size_t fetching; /* How many partitions are started. */
    struct kafka_survey survey;
    struct buffer line;
};

/* What a partition's next fetch is to show, before any new message counts. */
enum partition_check {
    CHECK_NOTHING,
    CHECK_LAST,  /* That the last message which was read is as it was. */
    CHECK_OLDEST /* If there is no such message: that the oldest is no later than all that were. */
};

struct kafka_partition {
    struct kafka_topic *topic;
    int32_t number;
    struct kafka_cursor taken, fetched; /* The queue holds what lies between them. */
    struct line_queue lines;
    int64_t start; /* Its oldest offset, as last seen. */
    int64_t end;   /* How far it is to be read for now. */

    bool is_fetching;
    int64_t fetch_start;
    enum partition_check check;
    unsigned discards; /* How many more times to free a reply that came after it was stopped. */
};

/* Reports a loss, which is in `error`. With --accept-loss that is a warning, which ends with
 * `sequel`, and the result is true. */
bool kafka_accept_loss(const struct kafka_topic *topic, const char *sequel, struct error *error);

/* Sets the end. Fails if the partition no longer has what comes next. */
bool partition_set_bounds(struct kafka_partition *partition, struct kafka_bounds bounds,
                          struct error *error);

static inline bool partition_is_fetched(const struct kafka_partition *partition)
{
    return partition->fetched.next >= partition->end;
}

bool partition_start(struct kafka_partition *partition, struct error *error);
void partition_stop(struct kafka_partition *partition);

/* For a partition that is started. If a reply comes in that time, it is queued and the partition is
 * stopped. A reply need not hold a message. */
enum kafka_answer partition_receive(struct kafka_partition *partition, int wait_milliseconds,
                                    struct error *error);

/* Call it now and then for a partition that is stopped. */
void partition_tidy(struct kafka_partition *partition);

/* Takes the first line of the queue. */
void partition_take(struct kafka_partition *partition);

#endif
