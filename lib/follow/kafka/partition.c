#include "follow/kafka/partition.h"

#include <inttypes.h>

enum {
    DISCARDS = 8
};

/* What to do after one event of a fetch. */
enum step {
    STEP_ON,
    STEP_STOP,
    STEP_AWAY,
    STEP_FAILED
};

bool kafka_accept_loss(const struct kafka_topic *topic, const char *sequel, struct error *error)
{
    if (!topic->accepts_loss) {
        error_write_note(error, "to go on all the same, give --accept-loss");
        return false;
    }
    reporter_warn(topic->reporter, "topic %s: %s; %s", topic->name, error->message, sequel);
    return true;
}

/* Offsets with no message, such as the markers of transactions, are taken with what precedes them.
 */
static void catch_up(struct kafka_partition *partition)
{
    if (!partition->lines.first)
        partition->taken = partition->fetched;
}

/* `error` says how the partition is known not to be the one that was read. */
static bool start_over(struct kafka_partition *partition, struct kafka_bounds bounds,
                       struct error *error)
{
    error_write_prefix(error, "partition %" PRId32 " has been truncated, or the topic made anew: ",
                       partition->number);
    if (!kafka_accept_loss(partition->topic,
                           "going on from its first message that is later than all that were read",
                           error))
        return false;
    partition_stop(partition);
    line_queue_clear(&partition->lines);
    const struct kafka_cursor *old = &partition->taken;
    partition->fetched = kafka_cursor_at(bounds.start);
    partition->fetched.latest = old->latest;
    partition->fetched.old_until = MIN(MAX(old->next, old->old_until), bounds.end);
    partition->check = CHECK_NOTHING;
    partition->end = MIN(partition->end, bounds.end);
    catch_up(partition);
    return true;
}

static bool pass_expired(struct kafka_partition *partition, int64_t start, struct error *error)
{
    error_write(error, ERROR_DATA,
                "offsets %" PRId64 " to %" PRId64 " of partition %" PRId32
                " expired or were deleted before they were read",
                partition->fetched.next, start - 1, partition->number);
    if (!kafka_accept_loss(partition->topic, "going on after them", error))
        return false;
    partition_stop(partition);
    partition->fetched.next = start;
    catch_up(partition);
    return true;
}

static bool check_bounds(struct kafka_partition *partition, struct kafka_bounds bounds,
                         struct error *error)
{
    partition->start = bounds.start;
    if (partition->check && bounds.start >= partition->fetched.next)
        partition->check = CHECK_NOTHING;
    else if (partition->check && partition->fetched.last < bounds.start)
        partition->check = CHECK_OLDEST;
    if (bounds.end < partition->fetched.next) {
        error_write(error, ERROR_DATA, "it ends at offset %" PRId64 ", but was read to %" PRId64,
                    bounds.end, partition->fetched.next);
        return start_over(partition, bounds, error);
    }
    if (bounds.start > partition->fetched.next)
        return pass_expired(partition, bounds.start, error);
    return true;
}

bool partition_set_bounds(struct kafka_partition *partition, struct kafka_bounds bounds,
                          struct error *error)
{
    partition->end = bounds.end;
    if (!partition->is_fetching)
        partition->check = CHECK_LAST;
    return check_bounds(partition, bounds, error);
}

bool partition_start(struct kafka_partition *partition, struct error *error)
{
    const int64_t offsets[] = {[CHECK_NOTHING] = partition->fetched.next,
                               [CHECK_LAST] = partition->fetched.last,
                               [CHECK_OLDEST] = partition->start};
    partition->fetch_start = offsets[partition->check];
    if (!kafka_client_start(partition->topic->client, partition->number, partition->fetch_start,
                            error))
        return false;
    partition->is_fetching = true;
    partition->topic->fetching++;
    return true;
}

void partition_stop(struct kafka_partition *partition)
{
    if (!partition->is_fetching)
        return;
    kafka_client_stop(partition->topic->client, partition->number);
    partition->is_fetching = false;
    partition->topic->fetching--;
    partition->discards = DISCARDS;
}

void partition_tidy(struct kafka_partition *partition)
{
    if (!partition->discards)
        return;
    partition->discards--;
    kafka_client_discard(partition->topic->client, partition->number);
}

/* Asks for the partition's bounds as they are now, and leaves `error` alone if it gets them. */
static enum step ask_bounds(struct kafka_partition *partition, struct kafka_bounds *bounds,
                            struct error *error)
{
    struct kafka_topic *topic = partition->topic;
    enum kafka_answer answer = kafka_client_survey(topic->client, &topic->survey, error);
    if (answer != KAFKA_ANSWERED)
        return answer == KAFKA_AWAY ? STEP_AWAY : STEP_FAILED;
    if ((size_t)partition->number >= topic->survey.count) {
        error_write(error, ERROR_DATA, "partition %" PRId32 " is gone", partition->number);
        return STEP_AWAY;
    }
    *bounds = topic->survey.partitions[partition->number];
    return STEP_ON;
}

static enum step handle_out_of_range(struct kafka_partition *partition, struct error *error)
{
    struct kafka_bounds bounds;
    enum step step = ask_bounds(partition, &bounds, error);
    if (step != STEP_ON)
        return step;
    if (!check_bounds(partition, bounds, error))
        return STEP_FAILED;
    bool is_explained =
        partition->fetch_start < bounds.start || partition->fetch_start > bounds.end;
    return is_explained ? STEP_STOP : STEP_AWAY;
}

static enum step refuse_offset(struct kafka_partition *partition, int64_t offset,
                               struct error *error)
{
    struct kafka_bounds bounds;
    enum step step = ask_bounds(partition, &bounds, error);
    if (step != STEP_ON)
        return step;
    error_write(error, ERROR_DATA, "offset %" PRId64 " does not hold what it held before", offset);
    return start_over(partition, bounds, error) ? STEP_STOP : STEP_FAILED;
}

/* For a message below `next`. The last one that was read may be missing, after compaction, but must
 * not differ; and there was none between that and `next`. */
static enum step verify_last(struct kafka_partition *partition, const struct kafka_message *message,
                             struct error *error)
{
    const struct kafka_cursor *fetched = &partition->fetched;
    if (message->offset != fetched->last || message_checksum(message) != fetched->checksum)
        return refuse_offset(partition, message->offset, error);
    partition->check = CHECK_NOTHING;
    return STEP_ON;
}

/* For the oldest message, if that is below `next`. It has then been read, or was there before a job
 * that started at the end. */
static enum step verify_oldest(struct kafka_partition *partition,
                               const struct kafka_message *message, struct error *error)
{
    if (message->timestamp > partition->fetched.latest)
        return refuse_offset(partition, message->offset, error);
    partition->check = CHECK_NOTHING;
    return STEP_STOP;
}

static enum step queue_message(struct kafka_partition *partition,
                               const struct kafka_message *message, struct error *error)
{
    struct kafka_topic *topic = partition->topic;
    struct kafka_cursor after = {.next = message->offset + 1,
                                 .last = message->offset,
                                 .checksum = message_checksum(message),
                                 .latest = MAX(partition->fetched.latest, message->timestamp)};
    partition->check = CHECK_NOTHING;
    if (message->offset < partition->fetched.old_until &&
        message->timestamp <= partition->fetched.latest) {
        after.old_until = partition->fetched.old_until;
        partition->fetched = after;
        return STEP_ON;
    }
    topic->line.size = 0;
    enum registry_result result = message_write(&topic->writer, message, &topic->line, error);
    if (result != REGISTRY_DONE)
        return result == REGISTRY_AWAY ? STEP_AWAY : STEP_FAILED;
    /* One with no timestamp stays with those before it. */
    int64_t timestamp = message->timestamp >= 0 ? message->timestamp : after.latest;
    line_queue_add(&partition->lines, buffer_slice(&topic->line), timestamp, after);
    partition->fetched = after;
    return partition->lines.bytes < topic->share ? STEP_ON : STEP_STOP;
}

/* Every offset below this one has been fetched. */
static void pass_to(struct kafka_partition *partition, int64_t offset)
{
    partition->check = CHECK_NOTHING;
    partition->fetched.next = MAX(partition->fetched.next, offset);
}

static enum step handle_event(struct kafka_partition *partition, enum fetch_event event,
                              const struct kafka_message *message, struct error *error)
{
    bool is_old_message = event == FETCH_MESSAGE && message->offset < partition->fetched.next;
    if (is_old_message && partition->check == CHECK_OLDEST)
        return verify_oldest(partition, message, error);
    if (is_old_message)
        return verify_last(partition, message, error);
    bool is_reply = event == FETCH_MESSAGE || event == FETCH_NOTHING || event == FETCH_END;
    if (is_reply && partition->check == CHECK_LAST) { /* The last message has not come. */
        partition->check = CHECK_OLDEST;
        return STEP_STOP;
    }
    switch (event) {
    case FETCH_MESSAGE:
        return queue_message(partition, message, error);
    case FETCH_NOTHING:
        pass_to(partition, message->offset);
        return STEP_STOP;
    case FETCH_END:
        /* It is below our end if the broker counted an open transaction in that. */
        pass_to(partition, message->offset);
        partition->end = MIN(partition->end, message->offset);
        return STEP_STOP;
    case FETCH_OUT_OF_RANGE:
        return handle_out_of_range(partition, error);
    case FETCH_TROUBLE:
    case FETCH_FAILED:
        break;
    }
    error_write_prefix(error, "partition %" PRId32 ": ", partition->number);
    return event == FETCH_TROUBLE ? STEP_AWAY : STEP_FAILED;
}

enum kafka_answer partition_receive(struct kafka_partition *partition, int wait_milliseconds,
                                    struct error *error)
{
    struct kafka_client *client = partition->topic->client;
    struct kafka_message message;
    enum fetch_event event =
        kafka_client_next(client, partition->number, wait_milliseconds, &message, error);
    if (event == FETCH_NOTHING && message.offset <= partition->fetch_start)
        return KAFKA_ANSWERED;
    enum step step;
    while ((step = handle_event(partition, event, &message, error)) == STEP_ON)
        event = kafka_client_next(client, partition->number, 0, &message, error);
    partition_stop(partition);
    catch_up(partition);
    if (step == STEP_STOP)
        return KAFKA_ANSWERED;
    return step == STEP_AWAY ? KAFKA_AWAY : KAFKA_FAILED;
}

void partition_take(struct kafka_partition *partition)
{
    partition->taken = partition->lines.first->after;
    line_queue_drop_first(&partition->lines);
    catch_up(partition);
}
