/* A connection to the brokers of one topic: asking what it holds, fetching from its partitions, and
 * committing offsets. It joins no group. Nothing here waits for more than a few seconds. */
#ifndef ETIDE_FOLLOW_KAFKA_CLIENT_H
#define ETIDE_FOLLOW_KAFKA_CLIENT_H

#include "follow/kafka/message.h"

/* Unless it is the first, the error says why. */
enum kafka_answer {
    KAFKA_ANSWERED,
    KAFKA_AWAY, /* It may work later. */
    KAFKA_FAILED
};

/* A partition holds the offsets from `start` to just before `end`. The end is where the first open
 * transaction begins, if there is one. */
struct kafka_bounds {
    int64_t start, end;
};

/* Zero it to begin, and free `partitions` with memory_free. */
struct kafka_survey {
    struct kafka_bounds *partitions;
    size_t count, capacity;
};

/* It borrows the settings. One fetch asks for `fetch_size` bytes of a partition. NULL on failure.
 */
struct kafka_client *kafka_client_open(const struct kafka_settings *settings, size_t fetch_size,
                                       struct reporter *reporter, struct error *error);

/* Stop every partition first. */
void kafka_client_close(struct kafka_client *client);

enum kafka_answer kafka_client_survey(struct kafka_client *client, struct kafka_survey *survey,
                                      struct error *error);

/* The same, for a topic that is not known to be there. It tries for as long as a connection may
 * take, and does not name the topic to a broker before it has seen it listed. */
bool kafka_client_first_survey(struct kafka_client *client, struct kafka_survey *survey,
                               struct error *error);

/* Starts fetching. librdkafka holds one reply for the partition, and asks for no more until that
 * has been read. */
bool kafka_client_start(struct kafka_client *client, int32_t partition, int64_t offset,
                        struct error *error);
void kafka_client_stop(struct kafka_client *client, int32_t partition);

/* For a partition that has been started, and is silent. A reply that was out of date may have
 * filled its queue, and librdkafka would then not look at that again for a second. */
void kafka_client_wake(struct kafka_client *client, int32_t partition);

/* Frees any reply that has come since the partition was stopped. */
void kafka_client_discard(struct kafka_client *client, int32_t partition);

enum fetch_event {
    FETCH_NOTHING, /* The offset is just past the last message or marker so far, or negative. */
    FETCH_MESSAGE,
    FETCH_END,          /* The offset is the partition's end. */
    FETCH_OUT_OF_RANGE, /* This and the following fill in the error. */
    FETCH_TROUBLE,
    FETCH_FAILED
};

/* The message lasts until the next call on the client. For the other events, only its offset is
 * set. */
enum fetch_event kafka_client_next(struct kafka_client *client, int32_t partition,
                                   int wait_milliseconds, struct kafka_message *message,
                                   struct error *error);

/* Fills in why no broker has replied, as far as that is known. */
void kafka_client_explain_silence(struct kafka_client *client, struct error *error);

/* If there is a group.id, sends it an offset for each partition. A failure only warns. */
void kafka_client_commit(struct kafka_client *client, const int64_t *offsets, size_t count);

/* Takes in librdkafka's complaints, and the results of commits. */
void kafka_client_poll(struct kafka_client *client);

#endif
