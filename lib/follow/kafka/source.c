#include "follow/kafka/source.h"

#include <poll.h>

#include "base/machine.h"
#include "follow/kafka/partition.h"
#include "io/storage.h"
#include "value/time/calendar.h"

enum {
    ALL_QUEUES = 32 << 20, /* The bytes of lines that the partitions share equally. */
    LARGEST_SHARE = 8 << 20,
    SMALLEST_FETCH = 16 << 10,
    LARGEST_FETCH = 512 << 10,
    MOST_FETCHING = 8, /* How many partitions are fetched ahead of their turn. */
    STALL_MILLISECONDS = 1000,
    LONGEST_WAIT_MILLISECONDS = 64
};

struct kafka_source {
    struct follow_source source;
    struct kafka_settings settings;
    struct schema_registry registry;
    struct kafka_topic topic;
    struct kafka_partition *partitions;
    size_t capacity;
    bool has_warned_of_fewer, has_warned_of_stall;
};

static size_t share_for(size_t partition_count)
{
    return MIN(ALL_QUEUES / MAX(partition_count, 1), LARGEST_SHARE);
}

/* A message grows when it is unpacked and spelled, and what does not fit is fetched again. */
static size_t fetch_size_for(size_t partition_count)
{
    return MAX(MIN(share_for(partition_count) / 4, LARGEST_FETCH), SMALLEST_FETCH);
}

static bool name_topic(const struct kafka_source *kafka, struct error *error)
{
    return error_prefix(error, "topic %s: ", kafka->topic.name);
}

static void add_partition(struct kafka_source *kafka, struct kafka_cursor cursor)
{
    size_t number = kafka->source.lane_count++;
    ARRAY_RESERVE(kafka->partitions, kafka->capacity, number + 1);
    kafka->partitions[number] = (struct kafka_partition){.topic = &kafka->topic,
                                                         .number = (int32_t)number,
                                                         .taken = cursor,
                                                         .fetched = cursor,
                                                         .end = cursor.next};
    kafka->topic.share = share_for(number + 1);
}

static bool read_settings_file(struct kafka_settings *settings, const char *path,
                               struct error *error)
{
    struct buffer text = {0};
    bool is_read = storage_read_all(path, &text, NULL, error);
    if (is_read && !kafka_settings_add_lines(settings, buffer_slice(&text), error))
        is_read = error_prefix(error, "%s:", path);
    buffer_release(&text);
    return is_read;
}

static bool read_settings(struct kafka_source *kafka, const struct follow_request *request,
                          struct error *error)
{
    const struct follow_config *config = request->config;
    struct kafka_settings *settings = &kafka->settings;
    if (!kafka_settings_set_address(settings, request->names.items[0], error))
        return false;
    if (config->kafka_file && !read_settings_file(settings, config->kafka_file, error))
        return false;
    for (size_t i = 0; i < config->kafka_settings.count; i++)
        if (!kafka_settings_add(settings, config->kafka_settings.items[i], error))
            return error_prefix(error, "-X: ");
    kafka->topic =
        (struct kafka_topic){.name = settings->topic,
                             .writer = {.topic = settings->topic, .reporter = request->reporter},
                             .reporter = request->reporter,
                             .accepts_loss = config->accepts_loss};
    if (!config->schema_registry)
        return true;
    kafka->topic.writer.registry = &kafka->registry;
    return registry_init(&kafka->registry, config->schema_registry, settings, error);
}

static bool connect_for(struct kafka_source *kafka, size_t partition_count, struct error *error)
{
    struct kafka_topic *topic = &kafka->topic;
    if (topic->client)
        kafka_client_close(topic->client);
    topic->client = kafka_client_open(&kafka->settings, fetch_size_for(partition_count),
                                      topic->reporter, error);
    return topic->client != NULL;
}

static bool resume(struct kafka_source *kafka, const json_t *position, struct error *error)
{
    size_t count;
    struct kafka_cursor *cursors = kafka_position_read(position, kafka->topic.name, &count, error);
    if (!cursors)
        return name_topic(kafka, error);
    for (size_t i = 0; i < count; i++)
        add_partition(kafka, cursors[i]);
    memory_free(cursors);
    return connect_for(kafka, count, error);
}

static bool begin(struct kafka_source *kafka, bool starts_at_end, struct error *error)
{
    struct kafka_survey *survey = &kafka->topic.survey;
    if (!connect_for(kafka, 1, error))
        return false;
    if (!kafka_client_first_survey(kafka->topic.client, survey, error))
        return name_topic(kafka, error);
    for (size_t i = 0; i < survey->count; i++) {
        struct kafka_bounds bounds = survey->partitions[i];
        struct kafka_cursor cursor = kafka_cursor_at(starts_at_end ? bounds.end : bounds.start);
        if (starts_at_end)
            cursor.latest = machine_wall_clock() / MILLISECOND;
        add_partition(kafka, cursor);
    }
    /* The size of a fetch is fixed when the client is made. */
    if (fetch_size_for(survey->count) != fetch_size_for(1))
        return connect_for(kafka, survey->count, error);
    return true;
}

static void close_source(struct follow_source *source)
{
    struct kafka_source *kafka = (struct kafka_source *)source;
    for (size_t i = 0; i < source->lane_count; i++) {
        partition_stop(&kafka->partitions[i]);
        line_queue_clear(&kafka->partitions[i].lines);
    }
    if (kafka->topic.client)
        kafka_client_close(kafka->topic.client);
    message_writer_release(&kafka->topic.writer);
    memory_free(kafka->topic.survey.partitions);
    buffer_release(&kafka->topic.line);
    registry_release(&kafka->registry);
    kafka_settings_release(&kafka->settings);
    memory_free(kafka->partitions);
    memory_free(kafka);
}

static struct follow_source *open_source(const struct follow_request *request, struct error *error)
{
    struct kafka_source *kafka = memory_zeroed(1, sizeof *kafka);
    kafka->source.type = &kafka_source_type;
    bool is_open = read_settings(kafka, request, error);
    if (is_open && request->position)
        is_open = resume(kafka, request->position, error);
    else if (is_open)
        is_open = begin(kafka, request->config->start == START_END, error);
    if (is_open)
        return &kafka->source;
    close_source(&kafka->source);
    return NULL;
}

/* The lanes of the missing partitions stay, empty, so that they are checked if they come back. */
static bool accept_fewer_partitions(struct kafka_source *kafka, struct error *error)
{
    size_t count = kafka->topic.survey.count;
    error_write(error, ERROR_DATA, "it has been made anew: it had %zu partitions, and now has %zu",
                kafka->source.lane_count, count);
    if (!kafka->has_warned_of_fewer &&
        !kafka_accept_loss(&kafka->topic, "going on with those", error))
        return false;
    kafka->has_warned_of_fewer = true;
    for (size_t i = count; i < kafka->source.lane_count; i++) {
        partition_stop(&kafka->partitions[i]);
        kafka->partitions[i].end = kafka->partitions[i].fetched.next;
    }
    return true;
}

static bool look(struct follow_source *source, struct error *error)
{
    struct kafka_source *kafka = (struct kafka_source *)source;
    struct kafka_survey *survey = &kafka->topic.survey;
    enum kafka_answer answer = kafka_client_survey(kafka->topic.client, survey, &source->trouble);
    source->is_end_confirmed = answer == KAFKA_ANSWERED;
    if (answer != KAFKA_ANSWERED) {
        name_topic(kafka, &source->trouble);
        if (answer == KAFKA_FAILED)
            *error = source->trouble;
        return answer == KAFKA_AWAY;
    }
    registry_forget_unusable(&kafka->registry);
    if (survey->count < source->lane_count && !accept_fewer_partitions(kafka, error))
        return name_topic(kafka, error);
    while (source->lane_count < survey->count)
        add_partition(kafka, kafka_cursor_at(0));
    for (size_t i = 0; i < survey->count; i++)
        if (!partition_set_bounds(&kafka->partitions[i], survey->partitions[i], error))
            return name_topic(kafka, error);
    return true;
}

/* Starts the partitions after `lane` that are running low, so that their fetches overlap. One that
 * has been started stays so until its turn comes. */
static bool fetch_ahead(struct kafka_source *kafka, size_t lane, struct error *error)
{
    size_t count = kafka->source.lane_count;
    for (size_t i = 1; i <= count; i++) {
        struct kafka_partition *partition = &kafka->partitions[(lane + i) % count];
        if (partition->is_fetching)
            continue;
        partition_tidy(partition);
        bool is_low = partition->lines.bytes < kafka->topic.share / 2;
        if (is_low && !partition_is_fetched(partition) && kafka->topic.fetching < MOST_FETCHING &&
            !partition_start(partition, error))
            return false;
    }
    return true;
}

/* Fetches until the partition has a line, or is at its end. One that is still silent at the
 * deadline stays started, so that a slow reply is not thrown away. */
static enum kafka_answer fill(struct kafka_source *kafka, struct kafka_partition *partition,
                              struct error *error)
{
    int64_t deadline = machine_steady_clock() + STALL_MILLISECONDS * MILLISECOND;
    int wait = 1; /* It starts short, since a reply that has only markers does not end a wait. */
    while (!partition->lines.first && !partition_is_fetched(partition)) {
        if (!partition->is_fetching && !partition_start(partition, error))
            return KAFKA_FAILED;
        enum kafka_answer answer = partition_receive(partition, wait, error);
        if (answer == KAFKA_FAILED)
            return answer;
        int64_t now = machine_steady_clock();
        if (answer == KAFKA_AWAY && !partition->lines.first) {
            poll(NULL, 0, (int)MAX((deadline - now) / MILLISECOND, 0));
            return answer;
        }
        if (!partition->is_fetching) {
            deadline = now + STALL_MILLISECONDS * MILLISECOND;
            wait = 1;
        } else if (now < deadline) {
            if (wait == 1 || wait == LONGEST_WAIT_MILLISECONDS / 4)
                kafka_client_wake(kafka->topic.client, partition->number);
            wait = MIN(2 * wait, LONGEST_WAIT_MILLISECONDS);
        } else {
            kafka_client_explain_silence(kafka->topic.client, error);
            error_write_prefix(error, "partition %d: ", partition->number);
            return KAFKA_AWAY;
        }
    }
    return fetch_ahead(kafka, (size_t)partition->number, error) ? KAFKA_ANSWERED : KAFKA_FAILED;
}

static enum peek_result stall(struct kafka_source *kafka, const struct error *reason)
{
    kafka->source.trouble = *reason;
    name_topic(kafka, &kafka->source.trouble);
    /* If the last look failed too, the driver has said so. */
    if (!kafka->has_warned_of_stall && kafka->source.is_end_confirmed)
        reporter_warn(kafka->topic.reporter, "%s; trying again", kafka->source.trouble.message);
    kafka->has_warned_of_stall = true;
    return PEEK_STALLED;
}

static enum peek_result peek(struct follow_source *source, size_t lane, struct piece *piece,
                             struct error *error)
{
    struct kafka_source *kafka = (struct kafka_source *)source;
    struct kafka_partition *partition = &kafka->partitions[lane];
    if (!partition->lines.first && !partition_is_fetched(partition)) {
        enum kafka_answer answer = fill(kafka, partition, error);
        if (answer == KAFKA_AWAY)
            return stall(kafka, error);
        if (answer == KAFKA_FAILED) {
            name_topic(kafka, error);
            return PEEK_FAILED;
        }
        kafka->has_warned_of_stall = false;
    }
    const struct queued_line *line = partition->lines.first;
    if (!line || line->after.last >= partition->end)
        return PEEK_END;
    *piece = (struct piece){.text = {line->text, line->size},
                            .has_time = true,
                            .time = MIN(line->timestamp, INT64_MAX / MILLISECOND) * MILLISECOND};
    return PEEK_PIECE;
}

/* A piece is one message, so it is taken whole. */
static void take(struct follow_source *source, size_t lane, size_t size)
{
    if (size)
        partition_take(&((struct kafka_source *)source)->partitions[lane]);
}

static json_t *position(struct follow_source *source)
{
    const struct kafka_source *kafka = (struct kafka_source *)source;
    json_t *json = kafka_position_new(kafka->topic.name);
    for (size_t i = 0; i < source->lane_count; i++)
        kafka_position_add(json, &kafka->partitions[i].taken);
    return json;
}

static bool confirm(struct follow_source *source, struct error *error)
{
    (void)error;
    const struct kafka_source *kafka = (struct kafka_source *)source;
    int64_t *offsets = memory_zeroed(source->lane_count, sizeof *offsets);
    for (size_t i = 0; i < source->lane_count; i++)
        offsets[i] = kafka->partitions[i].taken.next;
    kafka_client_commit(kafka->topic.client, offsets, source->lane_count);
    memory_free(offsets);
    return true;
}

static void keep_alive(struct follow_source *source)
{
    kafka_client_poll(((struct kafka_source *)source)->topic.client);
}

static void describe(struct follow_source *source, json_t *lanes)
{
    const struct kafka_source *kafka = (struct kafka_source *)source;
    for (size_t i = 0; i < source->lane_count; i++) {
        const struct kafka_partition *partition = &kafka->partitions[i];
        json_int_t next = partition->taken.next;
        bool has_end = source->is_end_confirmed;
        json_t *lane = json_object();
        json_object_set_new(lane, "source", json_sprintf("%s/%zu", kafka->topic.name, i));
        json_object_set_new(lane, "position", json_integer(next));
        json_object_set_new(lane, "end", has_end ? json_integer(partition->end) : json_null());
        json_object_set_new(lane, "lag",
                            has_end ? json_integer(partition->end - next) : json_null());
        json_object_set_new(lane, "unit", json_string("offsets"));
        json_array_append_new(lanes, lane);
    }
}

const struct follow_source_type kafka_source_type = {.name = "kafka",
                                                     .open = open_source,
                                                     .look = look,
                                                     .peek = peek,
                                                     .take = take,
                                                     .position = position,
                                                     .confirm = confirm,
                                                     .keep_alive = keep_alive,
                                                     .describe = describe,
                                                     .close = close_source};
